//! The fast generator's random bits. Seeded counts depend on this file, so its results must never
//! change.
//!
//! Every timer's head comes from the generators in `streams.rs`, which are seeded here. Its tail is
//! a hash of the trial and candidate, so any one tail can be made without making the others.

use crate::sampler::Sampler;
use crate::seed::Seed;

pub const TAIL_BITS: u32 = 47;

/// The ranks of one round of one batch. Trials are numbered within the batch.
#[derive(Debug, Clone, Copy)]
pub struct Ranks {
    heads: Seed,
    tails: Seed,
    /// Whether this is the first round, whose heads come from a `Stream` and not `QuadStreams`.
    pub is_first: bool,
}

impl Ranks {
    pub fn new(seed: Seed, batch: u64, round: usize) -> Self {
        // The other generators use the child of `seed` that has the batch's number. No batch has
        // the number u64::MAX, so the seeds below it are unrelated to theirs.
        let seed = seed.child(u64::MAX).child(batch);
        // Generators of heads are seeded for the first round and the second, and then run on
        // through all later ones. Tails have a seed for each round.
        let (heads, tails) = (seed.child(round.min(1) as u64), seed.child(round as u64));
        Self { heads: heads.child(0), tails: tails.child(1), is_first: round == 0 }
    }

    /// A timer's whole rank: `head`, followed by its tail.
    #[inline(always)]
    pub fn rank(&self, trial: usize, candidate: usize, head: u16) -> u64 {
        u64::from(head) << TAIL_BITS | self.whole_draw(trial, candidate) >> (64 - TAIL_BITS)
    }

    /// The 64-bit hash whose top bits are a timer's tail. An adaptive schedule has no use for
    /// ranks, and takes the whole hash as an ordinary draw.
    #[inline(always)]
    pub fn whole_draw(&self, trial: usize, candidate: usize) -> u64 {
        self.tails.word(index(trial, candidate))
    }

    /// What is hashed for a candidate's draw in trial 0. Each further trial adds `INCREMENT`.
    #[inline(always)]
    pub fn first_counter(&self, candidate: usize) -> u64 {
        self.tails.counter(index(0, candidate))
    }

    /// Word `part` (0 to 2) of the initial state of the SFC64 generator for `quad`.
    #[inline(always)]
    pub fn start(&self, quad: usize, part: usize) -> u64 {
        self.heads.word((3 * quad + part) as u64)
    }
}

/// A batch has at most `ALIGNMENT` trials, so no two timers share an index.
#[inline(always)]
fn index(trial: usize, candidate: usize) -> u64 {
    candidate as u64 * Sampler::ALIGNMENT + trial as u64
}
