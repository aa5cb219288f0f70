//! The kernel for AVX2. It also enables BMI1 and POPCNT, for scanning and counting masks of lanes.
#![allow(unsafe_code, reason = "vector intrinsics")]

use std::arch::asm;
use std::arch::x86_64::*;

use super::shorts::{ROTATE_LEFT_24, ShortRow, Shorts};
use super::vector::{MULTIPLIER, Vector, shuffled_lane};

/// Proof that the processor has these instructions: only [`Self::detect`] can make one.
#[derive(Debug, Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt");
        found.then_some(Self(()))
    }

    /// Runs `f` with the instructions enabled.
    pub fn enable<R>(self, f: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,popcnt")]
        fn enabled<R>(f: impl FnOnce() -> R) -> R {
            f()
        }
        // SAFETY: `self` exists only where `detect` found these extensions.
        unsafe { enabled(f) }
    }
}

/// Eight PCG generators. AVX2 has no 64-bit multiplication, so each state is kept as two 32-bit
/// halves. The low halves sit in 64-bit slots, where the widening multiplication needs them, and
/// the high halves fill one vector.
#[derive(Clone, Copy)]
pub struct Pcg {
    low: [__m256i; 2],
    high: __m256i,
    increment: [__m256i; 2],
}

impl Vector for Avx2 {
    const WIDTH: usize = 8;
    const FOUR_IN_FLIGHT: bool = false;
    type Int = __m256i;
    type Float = __m256;
    type Pcg = Pcg;

    #[inline(always)]
    fn generators(self, lane: impl Fn(usize) -> [u64; 2]) -> Pcg {
        let gather = |part: usize| {
            let slots = |half| std::array::from_fn(|slot| lane(shuffled_lane(half, slot))[part]);
            bytemuck::cast::<[[u64; 4]; 2], _>([0, 1].map(slots))
        };
        let high: [u32; 8] = std::array::from_fn(|index| (lane(index)[0] >> 32) as u32);
        Pcg { low: gather(0), high: bytemuck::cast(high), increment: gather(1) }
    }

    intrinsics! {
        fn next_u32(pcg: &mut Pcg) -> __m256i {
            let [a, b] = pcg.low;
            let low = _mm256_shuffle_ps::<0x88>(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b));
            let (low, high) = (_mm256_castps_si256(low), pcg.high);

            // The step state × MULTIPLIER + increment, by long multiplication of the halves.
            let by_low = _mm256_set1_epi32(MULTIPLIER as i32);
            let by_high = _mm256_set1_epi32((MULTIPLIER >> 32) as i32);
            let a = _mm256_add_epi64(_mm256_mul_epu32(a, by_low), pcg.increment[0]);
            let b = _mm256_add_epi64(_mm256_mul_epu32(b, by_low), pcg.increment[1]);
            let carry = _mm256_shuffle_ps::<0xdd>(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b));
            let carry = _mm256_add_epi32(_mm256_castps_si256(carry), _mm256_mullo_epi32(low, by_high));
            pcg.low = [a, b];
            pcg.high = _mm256_add_epi32(carry, _mm256_mullo_epi32(high, by_low));

            // PCG's output, from the old state: the low 32 bits of (state >> 45) ^ (state >> 27),
            // rotated right by the state's top five bits.
            let middle = _mm256_or_si256(_mm256_slli_epi32::<5>(high), _mm256_srli_epi32::<27>(low));
            let mixed = _mm256_xor_si256(_mm256_srli_epi32::<13>(high), middle);
            let right = _mm256_srli_epi32::<27>(high);
            let left = _mm256_sub_epi32(_mm256_set1_epi32(32), right);
            _mm256_or_si256(_mm256_srlv_epi32(mixed, right), _mm256_sllv_epi32(mixed, left))
        }
        fn splat(value: i32) -> __m256i { _mm256_set1_epi32(value) }
        fn add(a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi32(a, b) }
        fn sub(a: __m256i, b: __m256i) -> __m256i { _mm256_sub_epi32(a, b) }
        fn mul(a: __m256i, b: __m256i) -> __m256i { _mm256_mullo_epi32(a, b) }
        fn xor(a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn min_unsigned(a: __m256i, b: __m256i) -> __m256i { _mm256_min_epu32(a, b) }
        fn max_unsigned(a: __m256i, b: __m256i) -> __m256i { _mm256_max_epu32(a, b) }
        fn add_dot(sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
            _mm256_add_epi32(sum, _mm256_madd_epi16(a, b))
        }
        fn apply_sign(value: __m256i, high: __m256i, low: __m256i) -> __m256i {
            // `sign` negates, zeroes or keeps `value` as its second operand is negative, zero or
            // positive. Only one bit stands for `low`, so that it cannot change that operand's
            // sign.
            let low_is_set = _mm256_min_epu32(low, _mm256_set1_epi32(1));
            _mm256_sign_epi32(value, _mm256_or_si256(high, low_is_set))
        }
        fn scale(a: __m256i, factor: f32) -> __m256 {
            _mm256_mul_ps(_mm256_cvtepi32_ps(a), _mm256_set1_ps(factor))
        }
        fn add_floats(a: __m256, b: __m256) -> __m256 { _mm256_add_ps(a, b) }
        fn round(a: __m256) -> __m256i { _mm256_cvtps_epi32(a) }
    }
}

impl Shorts for Avx2 {
    const SHORTS: usize = 16;
    type Short = __m256i;
    type Word = __m256i;

    intrinsics! {
        fn repeat(value: u16) -> __m256i { _mm256_set1_epi16(value as i16) }
        fn saturating_add(a: __m256i, b: __m256i) -> __m256i { _mm256_adds_epu16(a, b) }
        fn saturating_sub(a: __m256i, b: __m256i) -> __m256i { _mm256_subs_epu16(a, b) }
        fn lesser(a: __m256i, b: __m256i) -> __m256i { _mm256_min_epu16(a, b) }
        fn greater(a: __m256i, b: __m256i) -> __m256i { _mm256_max_epu16(a, b) }
        fn mul_low(a: __m256i, b: __m256i) -> __m256i { _mm256_mullo_epi16(a, b) }
        fn mul_high(a: __m256i, b: __m256i) -> __m256i { mul_high(a, b) }
        fn at_most(row: &ShortRow, limit: u16) -> u64 {
            let (limit, mut bits) = (_mm256_set1_epi16(limit as i16), 0);
            for (half, [a, b]) in bytemuck::cast::<_, [[__m256i; 2]; 2]>(row.0).into_iter().enumerate() {
                // A lane is at most `limit` if its saturating excess is 0. Packing to bytes keeps
                // that distinction but interleaves the two vectors, so the permutation restores the
                // order.
                let excess = _mm256_packs_epi16(_mm256_subs_epu16(a, limit), _mm256_subs_epu16(b, limit));
                let in_order = _mm256_permute4x64_epi64::<0b11_01_10_00>(excess);
                let flags = _mm256_movemask_epi8(_mm256_cmpeq_epi8(in_order, _mm256_setzero_si256()));
                bits |= u64::from(flags as u32) << (32 * half);
            }
            bits
        }
        fn repeat_word(value: u64) -> __m256i { _mm256_set1_epi64x(value as i64) }
        fn add_words(a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi64(a, b) }
        fn xor_shift_11(a: __m256i) -> __m256i { _mm256_xor_si256(a, _mm256_srli_epi64::<11>(a)) }
        fn shift_left_3(a: __m256i) -> __m256i { _mm256_slli_epi64::<3>(a) }
        fn rotate_left_24(a: __m256i) -> __m256i {
            _mm256_shuffle_epi8(a, bytemuck::cast([ROTATE_LEFT_24; 2]))
        }
    }
}

/// `_mm256_mulhi_epu16` in assembly. The compiler takes the intrinsic apart into 32-bit steps,
/// which are several times as slow, whenever one factor stays the same through a loop.
#[inline]
#[target_feature(enable = "avx2")]
fn mul_high(a: __m256i, b: __m256i) -> __m256i {
    let product;
    // SAFETY: the instruction is enabled here, and touches only these registers.
    unsafe {
        asm!("vpmulhuw {}, {}, {}", lateout(ymm_reg) product, in(ymm_reg) a, in(ymm_reg) b,
            options(pure, nomem, nostack, preserves_flags));
    }
    product
}
