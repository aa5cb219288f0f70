//! A batch's draws written out, for the paths that cannot consume them inside a kernel.

use super::Sampler;
use super::fast::Ranks;
use super::kernel::LANES;
use crate::model::delay::{to_draw, to_long};
use crate::model::java::JavaRandom;
use crate::run::Batch;

/// Where draws come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generator {
    /// `rand_pcg::Pcg32`, standing in for the model's ideal draws.
    Pcg,
    /// A `java.util.Random` for each candidate of each trial, drawn from in sequence across rounds.
    /// Like a node's, it is seeded with a random long.
    Java,
    /// The same law as [`Self::Pcg`], and every trial decided exactly, but several times as fast:
    /// only 16 random bits are made for a timer unless more are needed.
    Fast,
}

#[derive(Default)]
pub(super) struct Draws {
    draws: Vec<u64>,
    java: Vec<JavaRandom>,
}

impl Draws {
    /// `n` draws a trial, one trial after another. A batch's rounds must be asked for in order.
    pub fn next(&mut self, sampler: &Sampler, batch: Batch, round: usize, n: usize) -> &[u64] {
        if sampler.generator == Generator::Pcg {
            self.fill(sampler, batch, round, n);
            return &self.draws;
        }
        if sampler.generator == Generator::Fast {
            let ranks = Ranks::new(sampler.seed, batch.index, round);
            self.draws.clear();
            for trial in 0..batch.len {
                self.draws.extend((0..n).map(|candidate| ranks.whole_draw(trial, candidate)));
            }
            return &self.draws;
        }
        let nodes = sampler.schedule.candidates();
        if round == 0 {
            self.fill(sampler, batch, 0, nodes);
            self.java.clear();
            self.java.extend(self.draws.iter().map(|&draw| JavaRandom::new(to_long(draw))));
        }
        self.draws.clear();
        for trial in self.java.chunks_exact_mut(nodes) {
            self.draws.extend(trial[..n].iter_mut().map(|java| to_draw(java.next_long())));
        }
        &self.draws
    }

    fn fill(&mut self, sampler: &Sampler, batch: Batch, round: usize, n: usize) {
        self.draws.clear();
        let (lanes, rows) = (sampler.lanes(batch, round), batch.len.div_ceil(LANES));
        sampler.kernel.draws(&lanes, rows, n, &mut |block| {
            (0..LANES).for_each(|lane| self.draws.extend(block.iter().map(|draws| draws[lane])));
        });
        self.draws.truncate(batch.len * n);
    }
}
