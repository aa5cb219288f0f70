//! The interface to vectors of 16-bit lanes, which the fast generator is written against.

use bytemuck::Pod;

use super::{LANES, Row};

/// A row of 16-bit values, placed so that no vector of them straddles two cache lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(align(64))]
pub struct ShortRow(pub Row<u16>);

impl ShortRow {
    pub const ZERO: Self = Self([0; LANES]);
}

/// The operations that the fast sampler needs. Lanes are unsigned.
///
/// A value of the implementing type is proof that the processor has the instructions.
pub trait Shorts: Copy {
    /// The 16-bit lanes in a vector.
    const SHORTS: usize;
    /// How many vectors of SFC64 generators to step at once, 1 or 2. Two hide more latency, if
    /// their states fit the registers.
    const GENERATORS: usize = 2;
    /// Whether [`Self::pick`] and [`Self::pack`] take only an instruction or two. If not, the fast
    /// generator does without them.
    const SHUFFLES: bool = false;
    type Short: Pod;
    /// A vector of the same size with 64-bit lanes, whose arithmetic wraps. The operations on it
    /// are the steps of the SFC64 generator.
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

    /// Reads each word as four 16-bit lanes, its lowest quarter first.
    #[inline(always)]
    fn split(self, words: Self::Word) -> Self::Short {
        bytemuck::cast(words)
    }

    /// A table look-up in each lane: `row[index % 64]`.
    #[inline(always)]
    fn pick(self, row: &ShortRow, mut indices: Self::Short) -> Self::Short {
        lanes_of(&mut indices)
            .iter_mut()
            .for_each(|lane| *lane = row.0[usize::from(*lane) % LANES]);
        indices
    }

    /// Moves the lanes whose `bits` are set to the front, in order. The rest are unspecified.
    #[inline(always)]
    fn pack(self, vector: Self::Short, bits: u64) -> Self::Short {
        pack_by_lane(vector, bits)
    }

    /// Loads a vector from the start of `lanes`, which need not be aligned.
    #[inline(always)]
    fn read(self, lanes: &[u16]) -> Self::Short {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&lanes[..Self::SHORTS]))
    }

    #[inline(always)]
    fn write(self, lanes: &mut [u16], vector: Self::Short) {
        lanes[..Self::SHORTS].copy_from_slice(bytemuck::cast_slice(&[vector]));
    }

    /// Vector number `index` of the row.
    #[inline(always)]
    fn load(self, row: &ShortRow, index: usize) -> Self::Short {
        self.read(&row.0[index * Self::SHORTS..])
    }

    #[inline(always)]
    fn store(self, row: &mut ShortRow, index: usize, vector: Self::Short) {
        self.write(&mut row.0[index * Self::SHORTS..], vector);
    }
}

/// [`Shorts::pack`] without an instruction for it.
pub fn pack_by_lane<T: Pod>(mut vector: T, bits: u64) -> T {
    let lanes = lanes_of(&mut vector);
    let chosen = (0..lanes.len()).filter(|lane| bits >> lane & 1 == 1);
    chosen.enumerate().for_each(|(to, from)| lanes[to] = lanes[from]);
    vector
}

fn lanes_of(vector: &mut impl Pod) -> &mut [u16] {
    bytemuck::cast_slice_mut(std::slice::from_mut(vector))
}

/// The byte shuffle that rotates each of two 64-bit words left by 24 bits, for AVX2 and NEON, which
/// have no instruction to rotate.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub const ROTATE_LEFT_24: [u8; 16] = [5, 6, 7, 0, 1, 2, 3, 4, 13, 14, 15, 8, 9, 10, 11, 12];
