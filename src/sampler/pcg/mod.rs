//! The default generator: a 64-bit PCG draw for each timer, turned into a delay as the server does.
//!
//! That *reduction* is a remainder by the timer's bound. Division is slow and has no vector
//! instruction for integers, so there are three ways round it, which all give the same gaps:
//!
//! - [`narrow`] and [`timer`] work in vectors of 32-bit lanes, for bounds up to 2^22.
//! - [`wide`] works in 64-bit lanes, for larger bounds and offsets.
//! - [`scalar`] plays one trial at a time, with draws from `rand_pcg` itself. It serves the
//!   portable kernel, and takes the place of [`wide`] on NEON.
//!
//! [`gaps`] chooses among them for a round, and [`lanes`] seeds the 64 generators of a batch.
#![cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    allow(dead_code, unused_variables, reason = "other processors have only the portable path")
)]

mod gaps;
mod lanes;
mod narrow;
mod scalar;
#[cfg(test)]
mod tests;
mod timer;
mod wide;

pub(super) use gaps::{GapBuffer, Gaps, PreparedRound};
pub(crate) use lanes::Lanes;
use rand::Rng;
use timer::VectorRound;
use wide::WideRound;

use super::kernel::{Kernel, LANES, Row, dispatch};

impl Kernel {
    /// Calls `visit` once for each of `rows` rows of trials, with a row of draws for each of `n`
    /// candidates.
    pub fn draws(self, lanes: &Lanes, rows: usize, n: usize, visit: &mut dyn FnMut(&[Row<u64>])) {
        let block = &mut vec![[0; LANES]; n];
        dispatch!(self, simd => narrow::draws(simd, lanes, rows, block, visit), portable => {
            let mut generators = lanes.generators();
            for _ in 0..rows {
                for draws in block.iter_mut() {
                    for (draw, generator) in draws.iter_mut().zip(&mut generators) {
                        *draw = generator.next_u64();
                    }
                }
                visit(block);
            }
        })
    }

    /// Fills `gaps` with the gap of each trial and returns true. The portable kernel has no 32-bit
    /// vectors, so it does nothing and returns false.
    fn gaps(self, lanes: &Lanes, round: &VectorRound, gaps: &mut [Row<i32>]) -> bool {
        dispatch!(self, simd => narrow::gaps(simd, lanes, round, gaps), portable => ());
        !matches!(self, Self::Portable)
    }

    /// Appends the gaps of `rows` rows of trials to `gaps`.
    fn wide_gaps(self, lanes: &Lanes, round: &WideRound, rows: usize, gaps: &mut Vec<Row<u64>>) {
        if !self.multiplies_words() {
            let (timers, mut generators) = (round.scalar(), lanes.generators());
            return gaps.extend(
                (0..rows).map(|_| generators.each_mut().map(|pcg| scalar::gap(&timers, pcg))),
            );
        }
        self.draws(lanes, rows, round.candidates(), &mut |block| {
            gaps.push(dispatch!(self, _simd => round.gaps(block)));
        });
    }
}
