//! Derives every random stream from the user's seed.
//!
//! Seeded results and checkpoints depend on these functions, so their outputs must never change.

use rand_pcg::Pcg64Mcg;

/// The step between the counters of consecutive words, and the two factors of [`mix`]. They are
/// SplitMix64's.
pub(crate) const INCREMENT: u64 = 0x9e37_79b9_7f4a_7c15;
pub(crate) const MIX_FACTORS: [u64; 2] = [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb];

/// A node in a tree of seeds. Each part of a job, such as a batch or a round, takes the child with
/// its own number, so its draws do not depend on the order in which the parts run.
///
/// Children are hashed, rather than taken as streams or jumps of one PCG generator, because PCG
/// streams that differ only in their stream id, or by a power-of-two jump, are correlated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Seed(u64);

impl Seed {
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    pub fn child(self, label: u64) -> Self {
        Self(self.word(mix(label)))
    }

    /// Word `index` of the SplitMix64 sequence that starts from this seed. Any word can be computed
    /// without those before it.
    #[inline]
    pub fn word(self, index: u64) -> u64 {
        mix(self.counter(index))
    }

    /// What [`mix`] turns into word `index`.
    #[inline]
    pub fn counter(self, index: u64) -> u64 {
        self.0.wrapping_add(index.wrapping_add(1).wrapping_mul(INCREMENT))
    }

    pub fn generator(self) -> Pcg64Mcg {
        Pcg64Mcg::new(u128::from(self.word(0)) << 64 | u128::from(self.word(1)))
    }
}

/// SplitMix64's finaliser: a bijection in which every input bit reaches every output bit.
#[inline]
pub(crate) fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(MIX_FACTORS[0]);
    let word = (word ^ word >> 27).wrapping_mul(MIX_FACTORS[1]);
    word ^ word >> 31
}
