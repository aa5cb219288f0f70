//! The kernels for AVX-512, which need its F, DQ and BW extensions.
#![allow(unsafe_code, reason = "vector intrinsics")]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::avx2::Avx2;
use super::shorts::{ShortRow, Shorts, pack_by_lane};
use super::vector::Vector;

/// Proof that the processor has these instructions: only [`Self::detect`] can make one.
///
/// `VBMI2` also requires that extension, which packs 16-bit lanes in a single instruction.
#[derive(Debug, Clone, Copy)]
pub struct Avx512<const VBMI2: bool>(());

impl<const VBMI2: bool> Avx512<VBMI2> {
    pub fn detect() -> Option<Self> {
        let found = Avx2::detect().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512bw");
        (found && (!VBMI2 || is_x86_feature_detected!("avx512vbmi2"))).then_some(Self(()))
    }

    /// Runs `f` with the instructions enabled.
    pub fn enable<R>(self, f: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "bmi1,popcnt,avx512f,avx512dq,avx512bw")]
        fn enabled<R>(f: impl FnOnce() -> R) -> R {
            f()
        }
        #[target_feature(enable = "bmi1,popcnt,avx512f,avx512dq,avx512bw,avx512vbmi2")]
        fn with_vbmi2<R>(f: impl FnOnce() -> R) -> R {
            f()
        }
        // SAFETY: `self` exists only where `detect` found the first list of extensions, or with
        // `VBMI2`, the second.
        unsafe { if VBMI2 { with_vbmi2(f) } else { enabled(f) } }
    }
}

impl<const VBMI2: bool> Vector for Avx512<VBMI2> {
    const WIDTH: usize = 16;
    type Ints = __m512i;
    type Words = __m512i;

    intrinsics! {
        fn splat(value: u32) -> __m512i { _mm512_set1_epi32(value as i32) }
        fn add(a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi32(a, b) }
        fn sub(a: __m512i, b: __m512i) -> __m512i { _mm512_sub_epi32(a, b) }
        fn mul(a: __m512i, b: __m512i) -> __m512i { _mm512_mullo_epi32(a, b) }
        fn min(a: __m512i, b: __m512i) -> __m512i { _mm512_min_epu32(a, b) }
        fn apply_sign(value: __m512i, high: __m512i, low: __m512i) -> __m512i {
            let either = _mm512_or_si512(high, low);
            let value = _mm512_maskz_mov_epi32(_mm512_test_epi32_mask(either, either), value);
            _mm512_mask_sub_epi32(value, _mm512_movepi32_mask(high), _mm512_setzero_si512(), value)
        }
        fn below(a: __m512i, limit: u32) -> u32 {
            _mm512_cmplt_epu32_mask(a, _mm512_set1_epi32(limit as i32)).into()
        }
        // Merging into `a` avoids waiting for whatever the result's register last held.
        fn pack(a: __m512i, bits: u32) -> __m512i { _mm512_mask_compress_epi32(a, bits as u16, a) }
        fn widen(a: __m512i) -> [__m512i; 2] {
            let zero = _mm512_setzero_si512();
            [_mm512_unpacklo_epi32(a, zero), _mm512_unpackhi_epi32(a, zero)]
        }
        fn low_halves(words: [__m512i; 2]) -> __m512i {
            cast(_mm512_shuffle_ps::<0x88>(cast(words[0]), cast(words[1])))
        }
        fn high_halves(words: [__m512i; 2]) -> __m512i {
            cast(_mm512_shuffle_ps::<0xdd>(cast(words[0]), cast(words[1])))
        }
        fn splat_word(value: u64) -> __m512i { _mm512_set1_epi64(value as i64) }
        fn add_words(a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi64(a, b) }
        fn xor(a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn shift_right(a: __m512i, bits: i32) -> __m512i { _mm512_srl_epi64(a, _mm_cvtsi32_si128(bits)) }
        fn mul_words(a: __m512i, factor: u64) -> __m512i {
            _mm512_mullo_epi64(a, _mm512_set1_epi64(factor as i64))
        }
        fn mul_halves(a: __m512i, factor: u64) -> __m512i {
            mul_halves(a, _mm512_set1_epi64(factor as i64))
        }
        fn with_high_half(a: __m512i, word: u64) -> __m512i {
            _mm512_mask_blend_epi32(0xaaaa, a, _mm512_set1_epi64(word as i64))
        }
        fn mul_add_doubles(a: __m512i, factor: f64, term: f64) -> __m512i {
            cast(_mm512_fmadd_pd(cast(a), _mm512_set1_pd(factor), _mm512_set1_pd(term)))
        }
    }
}

impl<const VBMI2: bool> Shorts for Avx512<VBMI2> {
    const SHORTS: usize = 32;
    const SHUFFLES: bool = VBMI2;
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
            let ([low, high], limit) = (cast(row.0), _mm512_set1_epi16(limit as i16));
            let (low, high) = (_mm512_cmple_epu16_mask(low, limit), _mm512_cmple_epu16_mask(high, limit));
            u64::from(high) << 32 | u64::from(low)
        }
        fn pick(row: &ShortRow, indices: __m512i) -> __m512i {
            let [low, high] = cast(row.0);
            _mm512_permutex2var_epi16(low, indices, high)
        }
        fn pack(vector: __m512i, bits: u64) -> __m512i {
            if !VBMI2 {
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

multiplications!("avx512bw", __m512i, zmm_reg);
