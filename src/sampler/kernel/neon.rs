//! The kernel for NEON, on 64-bit Arm.
#![allow(unsafe_code, reason = "vector intrinsics")]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::shorts::{ROTATE_LEFT_24, ShortRow, Shorts};
use super::vector::{MULTIPLIER, Vector};

#[derive(Debug, Clone, Copy)]
pub struct Neon(());

impl Neon {
    /// NEON is part of the target itself, so no code needs to be compiled specially for it.
    pub fn detect() -> Option<Self> {
        cfg!(target_feature = "neon").then_some(Self(()))
    }
}

/// Four PCG generators. NEON has no 64-bit multiplication, so each state is kept as two 32-bit
/// halves, and stepped by long multiplication.
#[derive(Clone, Copy)]
pub struct Pcg {
    low: uint32x4_t,
    high: uint32x4_t,
    increment: [uint64x2_t; 2],
}

impl Vector for Neon {
    const WIDTH: usize = 4;
    const FOUR_IN_FLIGHT: bool = false;
    type Int = uint32x4_t;
    type Float = float32x4_t;
    type Pcg = Pcg;

    #[inline(always)]
    fn generators(self, lane: impl Fn(usize) -> [u64; 2]) -> Pcg {
        let lanes = [0, 1, 2, 3].map(lane);
        Pcg {
            low: cast(lanes.map(|[state, _]| state as u32)),
            high: cast(lanes.map(|[state, _]| (state >> 32) as u32)),
            increment: cast(lanes.map(|[_, increment]| increment)),
        }
    }

    intrinsics! {
        fn next_u32(pcg: &mut Pcg) -> uint32x4_t {
            let Pcg { low, high, increment } = *pcg;
            let (by_low, by_high) = (MULTIPLIER as u32, (MULTIPLIER >> 32) as u32);
            let a = cast(vmlal_n_u32(increment[0], vget_low_u32(low), by_low));
            let b = cast(vmlal_high_n_u32(increment[1], low, by_low));
            pcg.low = vuzp1q_u32(a, b);
            pcg.high = vmlaq_n_u32(vmlaq_n_u32(vuzp2q_u32(a, b), low, by_high), high, by_low);

            // PCG's output, from the old state: the low 32 bits of (state >> 45) ^ (state >> 27),
            // rotated right by the state's top five bits.
            let middle = vsliq_n_u32::<5>(vshrq_n_u32::<27>(low), high);
            let mixed = veorq_u32(vshrq_n_u32::<13>(high), middle);
            // NEON shifts by a variable count only to the left, but a negative count shifts right.
            let right = vnegq_s32(cast(vshrq_n_u32::<27>(high)));
            let left = vaddq_s32(right, vdupq_n_s32(32));
            vorrq_u32(vshlq_u32(mixed, right), vshlq_u32(mixed, left))
        }
        fn splat(value: i32) -> uint32x4_t { vdupq_n_u32(value as u32) }
        fn add(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vaddq_u32(a, b) }
        fn sub(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vsubq_u32(a, b) }
        fn mul(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vmulq_u32(a, b) }
        fn xor(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { veorq_u32(a, b) }
        fn min_unsigned(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vminq_u32(a, b) }
        fn max_unsigned(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vmaxq_u32(a, b) }
        fn add_dot(sum: uint32x4_t, a: uint32x4_t, b: uint32x4_t) -> uint32x4_t {
            let (a, b) = (cast(a), cast(b));
            let dot = vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
            vaddq_u32(sum, cast(dot))
        }
        fn apply_sign(value: uint32x4_t, high: uint32x4_t, low: uint32x4_t) -> uint32x4_t {
            let signed = vbslq_u32(vcltzq_s32(cast(high)), cast(vnegq_s32(cast(value))), value);
            vbicq_u32(signed, vceqzq_u32(vorrq_u32(high, low)))
        }
        fn scale(a: uint32x4_t, factor: f32) -> float32x4_t { vmulq_n_f32(vcvtq_f32_s32(cast(a)), factor) }
        fn add_floats(a: float32x4_t, b: float32x4_t) -> float32x4_t { vaddq_f32(a, b) }
        fn round(a: float32x4_t) -> uint32x4_t { cast(vcvtnq_s32_f32(a)) }
    }
}

impl Shorts for Neon {
    const SHORTS: usize = 8;
    type Short = uint16x8_t;
    type Word = uint64x2_t;

    intrinsics! {
        fn repeat(value: u16) -> uint16x8_t { vdupq_n_u16(value) }
        fn saturating_add(a: uint16x8_t, b: uint16x8_t) -> uint16x8_t { vqaddq_u16(a, b) }
        fn saturating_sub(a: uint16x8_t, b: uint16x8_t) -> uint16x8_t { vqsubq_u16(a, b) }
        fn lesser(a: uint16x8_t, b: uint16x8_t) -> uint16x8_t { vminq_u16(a, b) }
        fn greater(a: uint16x8_t, b: uint16x8_t) -> uint16x8_t { vmaxq_u16(a, b) }
        fn mul_low(a: uint16x8_t, b: uint16x8_t) -> uint16x8_t { vmulq_u16(a, b) }
        fn mul_high(a: uint16x8_t, b: uint16x8_t) -> uint16x8_t {
            vuzp2q_u16(cast(vmull_u16(vget_low_u16(a), vget_low_u16(b))), cast(vmull_high_u16(a, b)))
        }
        fn at_most(row: &ShortRow, limit: u16) -> u64 {
            // NEON cannot turn a comparison into a bit mask directly. So lane i becomes a byte with
            // bit i mod 8 set if it passes, and three pairwise additions merge each eight bytes.
            let (limit, places) = (vdupq_n_u16(limit), cast([[1u8, 2, 4, 8, 16, 32, 64, 128]; 2]));
            let [a, b, c, d] = cast::<_, [[uint16x8_t; 2]; 4]>(row.0).map(|[a, b]| {
                vandq_u8(vuzp1q_u8(cast(vcleq_u16(a, limit)), cast(vcleq_u16(b, limit))), places)
            });
            let fours = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
            vgetq_lane_u64::<0>(cast(vpaddq_u8(fours, fours)))
        }
        fn repeat_word(value: u64) -> uint64x2_t { vdupq_n_u64(value) }
        fn add_words(a: uint64x2_t, b: uint64x2_t) -> uint64x2_t { vaddq_u64(a, b) }
        fn xor_shift_11(a: uint64x2_t) -> uint64x2_t { veorq_u64(a, vshrq_n_u64::<11>(a)) }
        fn shift_left_3(a: uint64x2_t) -> uint64x2_t { vshlq_n_u64::<3>(a) }
        fn rotate_left_24(a: uint64x2_t) -> uint64x2_t { cast(vqtbl1q_u8(cast(a), cast(ROTATE_LEFT_24))) }
    }
}
