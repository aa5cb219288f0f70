//! The choice of generator, and a batch's draws written out in memory.
//!
//! The fastest paths turn random bits into gaps without storing them. This is for the callers that
//! need the draws themselves: adversaries, Java's generator and `Round::sample`.

use super::Sampler;
use super::fast::Ranks;
use super::kernel::LANES;
use crate::model::delay::{to_draw, to_long};
use crate::model::java::JavaRandom;
use crate::run::Batch;

/// The source of a sampler's random numbers. Each gives different trials for the same seed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generator {
    /// `rand_pcg::Pcg32`, standing in for the independent, uniform draws that the model assumes.
    /// This is the default.
    Pcg,
    /// The server's own generator: a `java.util.Random` for each candidate of each trial, drawn
    /// from in sequence across rounds. Like a real node's, it is seeded with a random long.
    Java,
    /// Exactly the same distribution of delays as [`Self::Pcg`], but several times as fast. It
    /// makes only 16 random bits for a timer, unless the rest could change the trial's outcome. A
    /// back-off or an adversary needs whole draws, and so gains nothing.
    Fast,
}

/// A reusable buffer of draws, with the Java generators that last from one round to the next.
#[derive(Default)]
pub(super) struct Draws {
    draws: Vec<u64>,
    java: Vec<JavaRandom>,
}

impl Draws {
    /// One round's draws: `n` for each trial, trial after trial. A batch's rounds must be asked for
    /// in order, because Java's generators are seeded in round 0 and then carry on.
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

    /// Fills `draws` from PCG. The kernel gives a row of trials for each candidate, so this
    /// transposes them.
    fn fill(&mut self, sampler: &Sampler, batch: Batch, round: usize, n: usize) {
        self.draws.clear();
        let (lanes, rows) = (sampler.lanes(batch, round), batch.len.div_ceil(LANES));
        sampler.kernel.draws(&lanes, rows, n, &mut |block| {
            (0..LANES).for_each(|lane| self.draws.extend(block.iter().map(|draws| draws[lane])));
        });
        self.draws.truncate(batch.len * n);
    }
}
