//! The kernels for AVX-512, which need its F, DQ and BW extensions.
#![allow(unsafe_code, reason = "vector intrinsics")]

use std::arch::asm;
use std::arch::x86_64::*;

use super::avx2::Avx2;
use super::shorts::{ShortRow, Shorts, pack_by_lane};
use super::vector::{MULTIPLIER, Vector, shuffled_lane};

/// Proof that the processor has these instructions: only [`Self::detect`] can make one.
///
/// `FUSED` also requires VBMI2 and VNNI, which have single instructions for what otherwise takes
/// several, such as multiplying and adding, or packing 16-bit lanes.
#[derive(Debug, Clone, Copy)]
pub struct Avx512<const FUSED: bool>(());

impl<const FUSED: bool> Avx512<FUSED> {
    pub fn detect() -> Option<Self> {
        let found = Avx2::detect().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512bw");
        let fused =
            is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("avx512vnni");
        (found && (fused || !FUSED)).then_some(Self(()))
    }

    /// Runs `f` with the instructions enabled.
    pub fn enable<R>(self, f: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "bmi1,popcnt,avx512f,avx512dq,avx512bw")]
        fn enabled<R>(f: impl FnOnce() -> R) -> R {
            f()
        }
        #[target_feature(enable = "bmi1,popcnt,avx512f,avx512dq,avx512bw,avx512vbmi2,avx512vnni")]
        fn fused<R>(f: impl FnOnce() -> R) -> R {
            f()
        }
        // SAFETY: `self` exists only where `detect` found the first list of extensions, or with
        // `FUSED`, the second.
        unsafe { if FUSED { fused(f) } else { enabled(f) } }
    }
}

#[derive(Clone, Copy)]
pub struct Pcg {
    state: [__m512i; 2],
    increment: [__m512i; 2],
}

/// Floats near 1.5 × 2^23 are spaced 1 apart. So adding this to a small float of either sign rounds
/// it to an integer, which can be read from the low bits of the sum.
const ROUNDER: f32 = (3 << 22) as f32;

impl<const FUSED: bool> Vector for Avx512<FUSED> {
    const WIDTH: usize = 16;
    // Four vectors spill registers, which makes two faster on the older processors that lack the
    // fused instructions, such as Skylake.
    const FOUR_IN_FLIGHT: bool = FUSED;
    type Int = __m512i;
    type Float = __m512;
    type Pcg = Pcg;

    #[inline(always)]
    fn generators(self, lane: impl Fn(usize) -> [u64; 2]) -> Pcg {
        let gather = |part: usize| {
            let slots = |half| std::array::from_fn(|slot| lane(shuffled_lane(half, slot))[part]);
            bytemuck::cast::<[[u64; 8]; 2], _>([0, 1].map(slots))
        };
        Pcg { state: gather(0), increment: gather(1) }
    }

    /// The remainder fits 16 bits, so only the low 16 bits of the quotient matter, and a 16-bit
    /// multiplication can replace the 32-bit one. The final mask clears each lane's high half.
    #[inline(always)]
    fn add_short_remainder(self, sum: i32, value: __m512i, bound: i32, inverse: f32) -> __m512i {
        // SAFETY: as in `intrinsics!`.
        unsafe {
            let (inverse, rounder) = (_mm512_set1_ps(inverse), _mm512_set1_ps(ROUNDER));
            let quotient = _mm512_fmadd_ps(_mm512_cvtepi32_ps(value), inverse, rounder);
            let signed =
                self.add_dot(value, _mm512_castps_si512(quotient), self.splat(-bound & 0xffff));
            let wrapped = _mm512_add_epi16(signed, self.splat(bound));
            self.add(self.splat(sum), _mm512_maskz_min_epu16(0x5555_5555, signed, wrapped))
        }
    }

    intrinsics! {
        fn next_u32(pcg: &mut Pcg) -> __m512i {
            let [a, b] = pcg.state;
            let multiplier = _mm512_set1_epi64(MULTIPLIER as i64);
            pcg.state = [
                _mm512_add_epi64(_mm512_mullo_epi64(a, multiplier), pcg.increment[0]),
                _mm512_add_epi64(_mm512_mullo_epi64(b, multiplier), pcg.increment[1]),
            ];
            let (a, b) = (_mm512_castsi512_ps(a), _mm512_castsi512_ps(b));
            let low = _mm512_castps_si512(_mm512_shuffle_ps::<0x88>(a, b));
            let high = _mm512_castps_si512(_mm512_shuffle_ps::<0xdd>(a, b));
            // PCG's output, from the old state: the low 32 bits of (state >> 45) ^ (state >> 27),
            // rotated right by the state's top five bits.
            let middle = _mm512_or_si512(_mm512_slli_epi32::<5>(high), _mm512_srli_epi32::<27>(low));
            let mixed = _mm512_xor_si512(_mm512_srli_epi32::<13>(high), middle);
            _mm512_rorv_epi32(mixed, _mm512_srli_epi32::<27>(high))
        }
        fn splat(value: i32) -> __m512i { _mm512_set1_epi32(value) }
        fn add(a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi32(a, b) }
        fn sub(a: __m512i, b: __m512i) -> __m512i { _mm512_sub_epi32(a, b) }
        fn mul(a: __m512i, b: __m512i) -> __m512i { _mm512_mullo_epi32(a, b) }
        fn xor(a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn min_unsigned(a: __m512i, b: __m512i) -> __m512i { _mm512_min_epu32(a, b) }
        fn max_unsigned(a: __m512i, b: __m512i) -> __m512i { _mm512_max_epu32(a, b) }
        fn add_dot(sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
            if FUSED { _mm512_dpwssd_epi32(sum, a, b) } else { _mm512_add_epi32(sum, _mm512_madd_epi16(a, b)) }
        }
        fn apply_sign(value: __m512i, high: __m512i, low: __m512i) -> __m512i {
            let either = _mm512_or_si512(high, low);
            let value = _mm512_maskz_mov_epi32(_mm512_test_epi32_mask(either, either), value);
            _mm512_mask_sub_epi32(value, _mm512_movepi32_mask(high), _mm512_setzero_si512(), value)
        }
        fn scale(a: __m512i, factor: f32) -> __m512 {
            _mm512_mul_ps(_mm512_cvtepi32_ps(a), _mm512_set1_ps(factor))
        }
        fn add_floats(a: __m512, b: __m512) -> __m512 { _mm512_add_ps(a, b) }
        fn round(a: __m512) -> __m512i { _mm512_cvtps_epi32(a) }
    }
}

impl<const FUSED: bool> Shorts for Avx512<FUSED> {
    const SHORTS: usize = 32;
    const SHUFFLES: bool = FUSED;
    type Short = __m512i;
    type Word = __m512i;

    intrinsics! {
        fn repeat(value: u16) -> __m512i { _mm512_set1_epi16(value as i16) }
        fn saturating_add(a: __m512i, b: __m512i) -> __m512i { _mm512_adds_epu16(a, b) }
        fn saturating_sub(a: __m512i, b: __m512i) -> __m512i { _mm512_subs_epu16(a, b) }
        fn lesser(a: __m512i, b: __m512i) -> __m512i { _mm512_min_epu16(a, b) }
        fn greater(a: __m512i, b: __m512i) -> __m512i { _mm512_max_epu16(a, b) }
        fn mul_low(a: __m512i, b: __m512i) -> __m512i { _mm512_mullo_epi16(a, b) }
        fn mul_high(a: __m512i, b: __m512i) -> __m512i { mul_high(a, b) }
        fn at_most(row: &ShortRow, limit: u16) -> u64 {
            let ([low, high], limit) = (bytemuck::cast(row.0), _mm512_set1_epi16(limit as i16));
            let (low, high) = (_mm512_cmple_epu16_mask(low, limit), _mm512_cmple_epu16_mask(high, limit));
            u64::from(high) << 32 | u64::from(low)
        }
        fn pick(row: &ShortRow, indices: __m512i) -> __m512i {
            let [low, high] = bytemuck::cast(row.0);
            _mm512_permutex2var_epi16(low, indices, high)
        }
        fn pack(vector: __m512i, bits: u64) -> __m512i {
            if !FUSED {
                return pack_by_lane(vector, bits);
            }
            // Merging into `vector` avoids waiting for whatever the result's register last held.
            _mm512_mask_compress_epi16(vector, bits as u32, vector)
        }
        fn repeat_word(value: u64) -> __m512i { _mm512_set1_epi64(value as i64) }
        fn add_words(a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi64(a, b) }
        fn xor_shift_11(a: __m512i) -> __m512i { _mm512_xor_si512(a, _mm512_srli_epi64::<11>(a)) }
        fn shift_left_3(a: __m512i) -> __m512i { _mm512_slli_epi64::<3>(a) }
        fn rotate_left_24(a: __m512i) -> __m512i { _mm512_rol_epi64::<24>(a) }
    }
}

/// `_mm512_mulhi_epu16` in assembly, so that the compiler cannot split it into slower 32-bit steps.
/// `avx2.rs` does the same.
#[inline]
#[target_feature(enable = "avx512bw")]
fn mul_high(a: __m512i, b: __m512i) -> __m512i {
    let product;
    // SAFETY: the instruction is enabled here, and touches only these registers.
    unsafe {
        asm!("vpmulhuw {}, {}, {}", lateout(zmm_reg) product, in(zmm_reg) a, in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags));
    }
    product
}
