//! The kernel for NEON, on 64-bit Arm.
#![allow(unsafe_code, reason = "vector intrinsics")]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::shorts::{ROTATE_LEFT_24, ShortRow, Shorts};

#[derive(Debug, Clone, Copy)]
pub struct Neon(());

impl Neon {
    /// NEON is part of the target itself, so no code needs to be compiled specially for it.
    pub fn detect() -> Option<Self> {
        cfg!(target_feature = "neon").then_some(Self(()))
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
