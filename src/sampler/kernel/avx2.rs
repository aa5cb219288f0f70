//! The kernel for AVX2. It also enables FMA, and BMI1 and POPCNT for working on masks of lanes.
#![allow(unsafe_code, reason = "vector intrinsics")]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::shorts::{ROTATE_LEFT_24, ShortRow, Shorts};
use super::vector::Vector;

/// Proof that the processor has these instructions: only [`Self::detect`] can make one.
#[derive(Debug, Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt");
        found.then_some(Self(()))
    }

    /// Runs `f` with the instructions enabled.
    pub fn enable<R>(self, f: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,popcnt")]
        fn enabled<R>(f: impl FnOnce() -> R) -> R {
            f()
        }
        // SAFETY: `self` exists only where `detect` found these extensions.
        unsafe { enabled(f) }
    }
}

/// For each mask of eight lanes, the numbers of those that are set, a byte each from the lowest up.
static PACKINGS: [u64; 256] = {
    let (mut table, mut bits) = ([0; 256], 1_usize);
    while bits < 256 {
        table[bits] = table[bits & (bits - 1)] << 8 | bits.trailing_zeros() as u64;
        bits += 1;
    }
    table
};

impl Vector for Avx2 {
    const WIDTH: usize = 8;
    type Ints = __m256i;
    type Words = __m256i;

    intrinsics! {
        fn splat(value: u32) -> __m256i { _mm256_set1_epi32(value as i32) }
        fn add(a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi32(a, b) }
        fn sub(a: __m256i, b: __m256i) -> __m256i { _mm256_sub_epi32(a, b) }
        fn mul(a: __m256i, b: __m256i) -> __m256i { _mm256_mullo_epi32(a, b) }
        fn min(a: __m256i, b: __m256i) -> __m256i { _mm256_min_epu32(a, b) }
        fn apply_sign(value: __m256i, high: __m256i, low: __m256i) -> __m256i {
            // `sign` negates, zeroes or keeps `value` as its second operand is negative, zero or
            // positive. `low` is capped, so that it cannot change that operand's sign.
            let capped = _mm256_min_epu32(low, _mm256_set1_epi32(i32::MAX));
            _mm256_sign_epi32(value, _mm256_or_si256(high, capped))
        }
        fn below(a: __m256i, limit: u32) -> u32 {
            let reaches = _mm256_cmpeq_epi32(_mm256_max_epu32(a, _mm256_set1_epi32(limit as i32)), a);
            _mm256_movemask_ps(cast(reaches)) as u32 ^ 0xff
        }
        fn pack(a: __m256i, bits: u32) -> __m256i {
            let order = _mm_cvtsi64_si128(PACKINGS[bits as usize % 256] as i64);
            _mm256_permutevar8x32_epi32(a, _mm256_cvtepu8_epi32(order))
        }
        fn widen(a: __m256i) -> [__m256i; 2] {
            let zero = _mm256_setzero_si256();
            [_mm256_unpacklo_epi32(a, zero), _mm256_unpackhi_epi32(a, zero)]
        }
        fn low_halves(words: [__m256i; 2]) -> __m256i {
            cast(_mm256_shuffle_ps::<0x88>(cast(words[0]), cast(words[1])))
        }
        fn high_halves(words: [__m256i; 2]) -> __m256i {
            cast(_mm256_shuffle_ps::<0xdd>(cast(words[0]), cast(words[1])))
        }
        fn splat_word(value: u64) -> __m256i { _mm256_set1_epi64x(value as i64) }
        fn add_words(a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi64(a, b) }
        fn xor(a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn shift_right(a: __m256i, bits: i32) -> __m256i { _mm256_srl_epi64(a, _mm_cvtsi32_si128(bits)) }
        fn mul_words(a: __m256i, factor: u64) -> __m256i {
            // AVX2 has no such instruction, so this is long multiplication. One 32-bit
            // multiplication gives both cross products, whose sum belongs in the high half.
            let crossed = _mm256_mullo_epi32(a, _mm256_set1_epi64x(factor.rotate_left(32) as i64));
            let low = _mm256_mul_epu32(a, _mm256_set1_epi64x(factor as i64));
            let upper = _mm256_and_si256(crossed, _mm256_set1_epi64x(-1 << 32));
            _mm256_add_epi64(_mm256_add_epi64(low, upper), _mm256_slli_epi64::<32>(crossed))
        }
        fn mul_halves(a: __m256i, factor: u64) -> __m256i {
            mul_halves(a, _mm256_set1_epi64x(factor as i64))
        }
        fn with_high_half(a: __m256i, word: u64) -> __m256i {
            _mm256_blend_epi32::<0xaa>(a, _mm256_set1_epi64x(word as i64))
        }
        fn mul_add_doubles(a: __m256i, factor: f64, term: f64) -> __m256i {
            cast(_mm256_fmadd_pd(cast(a), _mm256_set1_pd(factor), _mm256_set1_pd(term)))
        }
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
            for (half, [a, b]) in cast::<_, [[__m256i; 2]; 2]>(row.0).into_iter().enumerate() {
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
            _mm256_shuffle_epi8(a, cast([ROTATE_LEFT_24; 2]))
        }
    }
}

multiplications!("avx2", __m256i, ymm_reg);
