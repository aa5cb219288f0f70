//! The fast generator's random bits. Seeded counts depend on this file, so its results never change.
//!
//! Each timer of each trial has a uniform 63-bit *rank*. The top 16 bits, its *head*, are made for
//! every timer. The other 47, its *tail*, are a hash that is worked out only if they matter.

use crate::sampler::Sampler;
use crate::seed::Seed;

pub const TAIL_BITS: u32 = 47;

/// The ranks of one round of one batch. Trials are numbered within the batch.
#[derive(Debug, Clone, Copy)]
pub struct Ranks {
    heads: Seed,
    tails: Seed,
    /// The first round gets its heads in another way than later ones.
    pub is_first: bool,
}

impl Ranks {
    pub fn new(seed: Seed, batch: u64, round: usize) -> Self {
        // No batch has this number, so the other generators' seeds are unrelated.
        let seed = seed.child(u64::MAX).child(batch);
        // All later rounds share their generators.
        let (heads, tails) = (seed.child(round.min(1) as u64), seed.child(round as u64));
        Self { heads: heads.child(0), tails: tails.child(1), is_first: round == 0 }
    }

    #[inline(always)]
    pub fn rank(&self, trial: usize, candidate: usize, head: u16) -> u64 {
        u64::from(head) << TAIL_BITS | self.whole_draw(trial, candidate) >> (64 - TAIL_BITS)
    }

    /// The hash that a tail is cut from. A schedule that must see its draws takes all 64 bits.
    #[inline(always)]
    pub fn whole_draw(&self, trial: usize, candidate: usize) -> u64 {
        self.tails.word(candidate as u64 * Sampler::ALIGNMENT + trial as u64)
    }

    /// Word `part` of the state that this quad's generator of heads starts with.
    #[inline(always)]
    pub fn start(&self, quad: usize, part: usize) -> u64 {
        self.heads.word((3 * quad + part) as u64)
    }
}
