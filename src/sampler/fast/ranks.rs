//! The fast generator's random bits. Seeded counts depend on this file, so its results never change.
//!
//! Each timer of each trial has a uniform 63-bit *rank*. The top 16 bits, its *head*, are made for
//! every timer. The other 47, its *tail*, are a hash that is worked out only if they matter.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::sampler::Sampler;
use crate::sampler::kernel::{LANES, ShortRow, Shorts};
use crate::seed::Seed;

pub const TAIL_BITS: u32 = 47;

/// A 64-bit word holds the heads of a *quad*: four trials in a row. This many make up a row.
pub const QUADS: usize = LANES / 4;

/// The ranks of one round of one batch. Trials are numbered within the batch.
#[derive(Debug, Clone, Copy)]
pub struct Ranks {
    heads: Seed,
    tails: Seed,
    /// Whether heads come from [`Self::stream`], and not from [`Self::hash_heads`].
    pub is_first: bool,
}

impl Ranks {
    pub fn new(seed: Seed, batch: u64, round: usize) -> Self {
        // No batch has this number, so the other generators' seeds are unrelated.
        let seed = seed.child(u64::MAX).child(batch).child(round as u64);
        Self { heads: seed.child(0), tails: seed.child(1), is_first: round == 0 }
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

    /// The heads of a first round, which every trial plays. A stream is the cheapest way to them.
    pub fn stream(&self) -> Stream {
        let words = |part| std::array::from_fn(|quad| self.heads.word((3 * quad + part) as u64));
        Stream { state: [0, 1, 2].map(words), counter: 1 }
    }

    /// The heads of a later round: for each row of quads, a row for each of `n` candidates. They
    /// are hashes, so that trials that are over cost nothing and make no difference to the others.
    #[inline(always)]
    pub fn hash_heads(&self, quads: &[[u16; QUADS]], n: usize, heads: &mut [ShortRow]) {
        for (quads, rows) in quads.iter().zip(heads.chunks_exact_mut(n)) {
            let starts: [Seed; QUADS] = std::array::from_fn(|i| self.heads.skip(quads[i].into()));
            for (candidate, row) in (0..).zip(rows) {
                row.set_words(
                    #[inline(always)]
                    |quad| starts[quad].word(candidate * Sampler::ALIGNMENT),
                );
            }
        }
    }
}

/// An SFC64 generator for each quad of a row. Each step gives one candidate's heads.
#[derive(Debug, Clone)]
pub struct Stream {
    /// SFC64's a, b and c.
    state: [[u64; QUADS]; 3],
    counter: u64,
}

impl Stream {
    #[inline(always)]
    pub fn fill<S: Shorts>(&mut self, s: S, rows: &mut [ShortRow]) {
        for first in (0..LANES / S::SHORTS).step_by(S::GENERATORS) {
            let quads = first * S::SHORTS / 4..(first + S::GENERATORS) * S::SHORTS / 4;
            let mut state = [[s.repeat_word(0); 2]; 3];
            for (vectors, words) in state.iter_mut().zip(&self.state) {
                let bytes: &mut [u8] = cast_slice_mut(&mut vectors[..S::GENERATORS]);
                bytes.copy_from_slice(cast_slice(&words[quads.clone()]));
            }
            let ([mut a, mut b, mut c], mut counter) = (state, s.repeat_word(self.counter));
            for row in rows.iter_mut() {
                for i in 0..S::GENERATORS {
                    let output = s.add_words(s.add_words(a[i], counter), b[i]);
                    a[i] = s.xor_shift_11(b[i]);
                    b[i] = s.add_words(c[i], s.shift_left_3(c[i]));
                    c[i] = s.add_words(s.rotate_left_24(c[i]), output);
                    s.store(row, first + i, s.split(output));
                }
                counter = s.add_words(counter, s.repeat_word(1));
            }
            for (words, vectors) in self.state.iter_mut().zip([a, b, c]) {
                words[quads.clone()].copy_from_slice(cast_slice(&vectors[..S::GENERATORS]));
            }
        }
        self.counter += rows.len() as u64;
    }
}
