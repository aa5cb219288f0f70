//! The default generator: a 64-bit PCG draw for each timer, taken through the server's reduction.
//!
//! [`narrow`] and [`timer`] do that in vectors of 32-bit lanes, and [`wide`] takes over for large
//! bounds. [`scalar`] is the portable path, whose draws come from `rand_pcg` itself.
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
    /// `rows` times over, shows `visit` the next `n` draws of every lane.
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

    /// Fills `gaps` with the gap of each trial, or returns false on the portable path.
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
