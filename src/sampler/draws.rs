//! The choice of generator, and a batch's draws written out in memory.

use super::fast::Ranks;
use super::{Sampler, pcg};
use crate::model::delay::{to_draw, to_long};
use crate::model::java::JavaRandom;
use crate::run::Batch;

/// The source of a sampler's random numbers. Each gives different trials for the same seed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Generator {
    /// The Lean definition read literally: a 64-bit draw from `rand_pcg::Pcg32` for each timer,
    /// reduced as the server does. It is plain, slow code, for checking [`Self::Fast`] against.
    Pcg,
    /// The server's own generator: a `java.util.Random` for each candidate of each trial, drawn
    /// from in sequence across rounds. Like a real node's, it is seeded with a random long.
    Java,
    /// The default. It has exactly the same distribution of delays as [`Self::Pcg`], and uses the
    /// processor's vector instructions.
    #[default]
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
        let Self { draws, java } = self;
        let pcg_seed = sampler.seed.child(batch.index).child(round as u64);
        match sampler.generator {
            Generator::Pcg => pcg::fill(draws, pcg_seed, batch.len, n),
            Generator::Fast => {
                let ranks = Ranks::new(sampler.seed, batch.index, round);
                draws.clear();
                for trial in 0..batch.len {
                    draws.extend((0..n).map(|candidate| ranks.whole_draw(trial, candidate)));
                }
            }
            Generator::Java => {
                let nodes = sampler.schedule.candidates();
                if round == 0 {
                    pcg::fill(draws, pcg_seed, batch.len, nodes);
                    java.clear();
                    java.extend(draws.iter().map(|&draw| JavaRandom::new(to_long(draw))));
                }
                draws.clear();
                for trial in java.chunks_exact_mut(nodes) {
                    draws.extend(trial[..n].iter_mut().map(|java| to_draw(java.next_long())));
                }
            }
        }
        draws
    }
}
