//! The rare-event estimator: sample only the time of the first firing, and integrate the rest.
//!
//! Given that time, the chance of a contest is known exactly, for all candidates at once. So nothing
//! rare is left to chance, whatever the bounds and offsets. Over several rounds, trials work in
//! *islands*: each round's mean weight multiplies the island's estimate, and the variance grows with
//! the number of rounds rather than exponentially. Islands are independent, which gives the error.
//!
//! [`tail`] uses the same islands to follow an adaptive schedule round by round.

mod adaptive;
pub(crate) mod completion;
mod fixed;
mod island;
mod runner_up;
mod strata;
pub(super) mod tail;
mod weights;

use std::ops::Range;

#[cfg(feature = "python")]
pub(crate) use weights::SMALLEST;
pub use weights::Weights;

use super::Sampler;
use super::schedule::Kind;
use crate::error::Result;
use crate::limits;
use crate::run::{Batch, Run, Watch};
use adaptive::Adaptive;
use fixed::Proposal;
use island::Island;

pub(crate) const BATCH: u64 = 1024;
/// A batch is cut into at least this many islands, so that even a short run has independent
/// estimates whose spread shows the error.
pub(crate) const ISLANDS_AT_LEAST: usize = 8;
pub(crate) const LARGEST_ISLAND: usize = BATCH as usize / ISLANDS_AT_LEAST;
/// Fewer trials than this can all miss an unlikely range of first firings. They then agree on a
/// wrong value, with a small error.
const FEWEST_TRIALS: u64 = 1000;

/// An island has as many trials as there are rounds, which keeps the variance of its product the
/// same for any number of rounds. A long schedule has more rounds than the largest island has
/// trials, so there each round must be estimated with less noise instead.
fn is_long(rounds: usize) -> bool {
    rounds > LARGEST_ISLAND
}

/// Whether a run that is asked to stop at trial `end` goes on to the end of that batch. It does where
/// islands cut from only a part of a batch would be too small to trust.
pub(crate) fn plays_whole_batches(rounds: usize, end: u64) -> bool {
    is_long(rounds) || end < FEWEST_TRIALS
}

pub(super) fn weigh(
    sampler: &Sampler,
    delta: u64,
    trials: Range<u64>,
    run: &mut Run,
) -> Result<Weights> {
    let schedule = &sampler.schedule;
    limits::CONDITIONAL_CANDIDATES
        .check("n, with method \"conditional\",", schedule.candidates() as u64)?;
    let whole_batches = plays_whole_batches(schedule.rounds, trials.end);
    let played = |asked: u64| if whole_batches { asked.next_multiple_of(BATCH) } else { asked };
    if schedule.is_empty() || delta == 0 {
        let asked = trials.end.saturating_sub(trials.start);
        return Ok(Weights::certain(schedule.is_empty(), played(asked)));
    }
    let mut proposals = Vec::new();
    if let Kind::Fixed(rounds) = &schedule.kind {
        for round in rounds {
            proposals.push(Proposal::new(round, delta, schedule.rounds, &mut run.watch())?);
        }
    }
    if let Kind::Inverted(rounds) = &schedule.kind {
        // A table has few enough times to add them all up, which leaves nothing to sample.
        for timers in rounds {
            proposals.push(Proposal::Known(timers.contested_probability(delta, run)?));
        }
    }
    let play = |total: &mut Weights, batch: Batch, watch: &mut Watch| {
        let rng = &mut sampler.seed.child(batch.index).generator();
        let len = played(batch.len as u64) as usize;
        let size = schedule.rounds.min(len.div_ceil(ISLANDS_AT_LEAST));
        let island = |start| Island::new(start..len.min(start + size));
        let mut islands: Vec<_> = (0..len).step_by(size).map(island).collect();
        match &schedule.kind {
            Kind::Fixed(_) | Kind::Inverted(_) => {
                fixed::play(&proposals, schedule.rounds, &mut islands, rng, watch)?
            }
            Kind::Adaptive { adversary, n, .. } => {
                let game =
                    Adaptive { adversary: &**adversary, n: *n, rounds: schedule.rounds, delta };
                game.play(len, &mut islands, rng, watch)?;
            }
        }
        *total += Weights::of(&islands);
        Ok(())
    };
    Ok(run.batches(trials, BATCH, Weights::default, play)?.into_iter().sum())
}
