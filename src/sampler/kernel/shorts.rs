//! Vectors of 16-bit lanes.

use bytemuck::Pod;

use super::{LANES, Row};

/// A row of 16-bit values, placed so that no vector of them straddles two cache lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(align(64))]
pub struct ShortRow(pub Row<u16>);

impl ShortRow {
    pub const ZERO: Self = Self([0; LANES]);

    /// Sets lanes 4i to 4i + 3 to the quarters of word i.
    #[inline(always)]
    pub fn set_words(&mut self, word: impl Fn(usize) -> u64) {
        let words: [u64; LANES / 4] = std::array::from_fn(|i| lowest_first(word(i)));
        self.0 = bytemuck::cast(words);
    }
}

/// The word whose quarters, as they lie in memory, are those of `word` from the lowest up.
#[inline(always)]
pub fn lowest_first(word: u64) -> u64 {
    if cfg!(target_endian = "little") {
        return word;
    }
    bytemuck::cast([0, 16, 32, 48].map(|shift| (word >> shift) as u16))
}

/// The operations that the fast sampler needs. Lanes are unsigned.
///
/// A value of the implementing type is proof that the processor has the instructions.
pub trait Shorts: Copy {
    /// The 16-bit lanes in a vector.
    const SHORTS: usize;
    /// The vectors of generators to step at once: 2 hide more latency, if they fit the registers.
    const GENERATORS: usize = 2;
    type Short: Pod;
    /// The same space as 64-bit lanes, whose arithmetic wraps.
    type Word: Pod;

    fn repeat(self, value: u16) -> Self::Short;
    fn saturating_add(self, a: Self::Short, b: Self::Short) -> Self::Short;
    fn saturating_sub(self, a: Self::Short, b: Self::Short) -> Self::Short;
    fn lesser(self, a: Self::Short, b: Self::Short) -> Self::Short;
    fn greater(self, a: Self::Short, b: Self::Short) -> Self::Short;
    /// The low 16 bits of the product.
    fn mul_low(self, a: Self::Short, b: Self::Short) -> Self::Short;
    /// The high 16 bits of the product.
    fn mul_high(self, a: Self::Short, b: Self::Short) -> Self::Short;
    /// Bit i tells whether lane i is at most `limit`.
    fn at_most(self, row: &ShortRow, limit: u16) -> u64;

    fn repeat_word(self, value: u64) -> Self::Word;
    fn add_words(self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// a ^ (a >> 11)
    fn xor_shift_11(self, a: Self::Word) -> Self::Word;
    fn shift_left_3(self, a: Self::Word) -> Self::Word;
    fn rotate_left_24(self, a: Self::Word) -> Self::Word;

    /// The quarters of each word, from the lowest up.
    #[inline(always)]
    fn split(self, words: Self::Word) -> Self::Short {
        bytemuck::cast(words)
    }

    /// Vector number `index` of the row.
    #[inline(always)]
    fn load(self, row: &ShortRow, index: usize) -> Self::Short {
        let lanes = &row.0[index * Self::SHORTS..][..Self::SHORTS];
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(lanes))
    }

    #[inline(always)]
    fn store(self, row: &mut ShortRow, index: usize, vector: Self::Short) {
        let lanes = &mut row.0[index * Self::SHORTS..][..Self::SHORTS];
        lanes.copy_from_slice(bytemuck::cast_slice(&[vector]));
    }
}

/// The shuffle of bytes that rotates two words, for processors that have no rotation of their own.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub const ROTATE_LEFT_24: [u8; 16] = [5, 6, 7, 0, 1, 2, 3, 4, 13, 14, 15, 8, 9, 10, 11, 12];
