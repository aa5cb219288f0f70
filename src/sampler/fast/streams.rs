//! The SFC64 generators that heads come from. Seeded counts depend on this file, so its results
//! must never change.
//!
//! One 64-bit output holds one candidate's heads in four consecutive trials, which are called a
//! *quad*.

use bytemuck::{cast_slice, cast_slice_mut};

use super::ranks::Ranks;
use crate::sampler::kernel::{LANES, ShortRow, Shorts};

/// The quads in a row.
pub const QUADS: usize = LANES / 4;

/// The source of the first round's heads. Every trial plays that round, so no rows are skipped, and
/// 16 generators, one for each quad of a row, can serve all the rows in turn.
#[derive(Debug, Clone)]
pub struct Stream {
    /// SFC64's state words a, b and c, for each generator.
    state: [[u64; QUADS]; 3],
    counter: u64,
}

impl Stream {
    pub fn new(ranks: &Ranks) -> Self {
        let words = |part| std::array::from_fn(|quad| ranks.start(quad, part));
        Self { state: [0, 1, 2].map(words), counter: 1 }
    }

    /// Fills `rows` with the next heads. A row of trials takes one of them for each candidate.
    #[inline(always)]
    pub fn fill<S: Shorts>(&mut self, s: S, rows: &mut [ShortRow]) {
        step(s, self.state.each_mut(), self.counter, rows);
        self.counter += rows.len() as u64;
    }
}

/// The source of the heads of all later rounds. Each quad has a generator of its own, so a quad
/// whose trials are over can be dropped without changing the heads of any other.
#[derive(Default)]
pub struct QuadStreams {
    /// SFC64's state words a, b and c, indexed by the quad's current place (see `live.rs`).
    pub state: [Vec<u64>; 3],
    /// SFC64's counter at the start of this round, and of the next. All generators take one step
    /// for each candidate, so they share it.
    counters: [u64; 2],
}

impl QuadStreams {
    /// Seeds the generators. `quads` gives the number of the quad at each place.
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

    /// Fills `heads` for the rows of trials from row `first` on, with a row for each candidate.
    #[inline(always)]
    pub fn fill<S: Shorts>(&mut self, s: S, first: usize, heads: &mut [ShortRow]) {
        let [now, next] = self.counters;
        let [a, b, c] = self.state.each_mut().map(|words| &mut words.as_chunks_mut().0[first..]);
        for (row, heads) in heads.chunks_exact_mut((next - now) as usize).enumerate() {
            step(s, [&mut a[row], &mut b[row], &mut c[row]], now, heads);
        }
    }
}

/// Steps a row's 16 generators once for each of `rows`, and stores their outputs there as heads.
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
