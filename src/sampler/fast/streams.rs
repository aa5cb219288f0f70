//! The generators that heads come from. Seeded counts depend on this file, so its results never
//! change.

use bytemuck::{cast_slice, cast_slice_mut};

use super::ranks::Ranks;
use crate::sampler::kernel::{LANES, ShortRow, Shorts};

/// A 64-bit word holds the heads of a *quad*: four trials in a row. This many make up a row.
pub const QUADS: usize = LANES / 4;

/// The heads of a first round. Every trial plays it, so one row of generators serves row after row.
#[derive(Debug, Clone)]
pub struct Stream {
    /// SFC64's a, b and c.
    state: [[u64; QUADS]; 3],
    counter: u64,
}

impl Stream {
    pub fn new(ranks: &Ranks) -> Self {
        let words = |part| std::array::from_fn(|quad| ranks.start(quad, part));
        Self { state: [0, 1, 2].map(words), counter: 1 }
    }

    #[inline(always)]
    pub fn fill<S: Shorts>(&mut self, s: S, rows: &mut [ShortRow]) {
        step(s, self.state.each_mut(), self.counter, rows);
        self.counter += rows.len() as u64;
    }
}

/// The heads of all later rounds. Each quad has a generator of its own, so that trials that are over
/// cost nothing and make no difference to the others.
#[derive(Default)]
pub struct QuadStreams {
    /// SFC64's a, b and c, for each place that a quad can be in.
    pub state: [Vec<u64>; 3],
    /// SFC64's counter in this round, and in the next.
    counters: [u64; 2],
}

impl QuadStreams {
    /// Gives each place the generator of the quad that is there.
    #[inline(always)]
    pub fn start(&mut self, ranks: &Ranks, quads: &[u16]) {
        for (part, words) in self.state.iter_mut().enumerate() {
            words.resize(words.len().max(quads.len()), 0);
            for (word, &quad) in words.iter_mut().zip(quads) {
                *word = ranks.start(quad.into(), part);
            }
        }
        self.counters = [1; 2];
    }

    pub fn begin_round(&mut self, candidates: usize) {
        self.counters = [self.counters[1], self.counters[1] + candidates as u64];
    }

    /// The round's heads from row `first` on: for each row of quads, a row for each candidate.
    #[inline(always)]
    pub fn fill<S: Shorts>(&mut self, s: S, first: usize, heads: &mut [ShortRow]) {
        let [now, next] = self.counters;
        let [a, b, c] = self.state.each_mut().map(|words| &mut words.as_chunks_mut().0[first..]);
        for (row, heads) in heads.chunks_exact_mut((next - now) as usize).enumerate() {
            step(s, [&mut a[row], &mut b[row], &mut c[row]], now, heads);
        }
    }
}

/// Steps an SFC64 generator for each quad of a row. Each step gives one candidate's heads.
#[inline(always)]
fn step<S: Shorts>(s: S, mut state: [&mut [u64; QUADS]; 3], counter: u64, rows: &mut [ShortRow]) {
    for first in (0..LANES / S::SHORTS).step_by(S::GENERATORS) {
        let quads = first * S::SHORTS / 4..(first + S::GENERATORS) * S::SHORTS / 4;
        let mut loaded = [[s.repeat_word(0); 2]; 3];
        for (vectors, words) in loaded.iter_mut().zip(&state) {
            let bytes: &mut [u8] = cast_slice_mut(&mut vectors[..S::GENERATORS]);
            bytes.copy_from_slice(cast_slice(&words[quads.clone()]));
        }
        let ([mut a, mut b, mut c], mut counter) = (loaded, s.repeat_word(counter));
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
        for (words, vectors) in state.iter_mut().zip([a, b, c]) {
            words[quads.clone()].copy_from_slice(cast_slice(&vectors[..S::GENERATORS]));
        }
    }
}
