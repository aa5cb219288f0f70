//! The interface to vectors of 32-bit and 64-bit lanes, which the back-off is written against.

use bytemuck::Pod;

/// The operations that the back-off needs. Lanes are unsigned, and arithmetic wraps.
///
/// A value of the implementing type is proof that the processor has the instructions.
pub trait Vector: Copy {
    /// The 32-bit lanes in a vector.
    const WIDTH: usize;
    type Ints: Pod;
    /// A vector of the same size with 64-bit lanes.
    type Words: Pod;

    fn splat(self, value: u32) -> Self::Ints;
    fn add(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn sub(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn mul(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn min(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    /// `value`, negated if the top bit of `high` is set, and 0 if `high` and `low` are both 0.
    fn apply_sign(self, value: Self::Ints, high: Self::Ints, low: Self::Ints) -> Self::Ints;
    /// Bit i tells whether lane i is below `limit`.
    fn below(self, a: Self::Ints, limit: u32) -> u32;
    /// Moves the lanes whose `bits` are set to the front, in order. The rest are unspecified.
    fn pack(self, a: Self::Ints, bits: u32) -> Self::Ints;

    /// Gives each lane a word, in whatever order the two functions below turn back into lanes.
    fn widen(self, a: Self::Ints) -> [Self::Words; 2];
    fn low_halves(self, words: [Self::Words; 2]) -> Self::Ints;
    fn high_halves(self, words: [Self::Words; 2]) -> Self::Ints;

    fn splat_word(self, value: u64) -> Self::Words;
    fn add_words(self, a: Self::Words, b: Self::Words) -> Self::Words;
    fn xor(self, a: Self::Words, b: Self::Words) -> Self::Words;
    fn shift_right(self, a: Self::Words, bits: i32) -> Self::Words;
    fn mul_words(self, a: Self::Words, factor: u64) -> Self::Words;
    /// The whole product of the low halves of `a` and `factor`.
    fn mul_halves(self, a: Self::Words, factor: u64) -> Self::Words;
    /// The low half of `a`, under the high half of `word`.
    fn with_high_half(self, a: Self::Words, word: u64) -> Self::Words;
    /// `a` × `factor` + `term`, rounded only once. Both vectors hold the bits of doubles.
    fn mul_add_doubles(self, a: Self::Words, factor: f64, term: f64) -> Self::Words;

    /// Loads a vector from the start of `lanes`, which need not be aligned.
    #[inline(always)]
    fn read(self, lanes: &[u32]) -> Self::Ints {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&lanes[..Self::WIDTH]))
    }

    #[inline(always)]
    fn write(self, lanes: &mut [u32], vector: Self::Ints) {
        lanes[..Self::WIDTH].copy_from_slice(bytemuck::cast_slice(&[vector]));
    }
}
