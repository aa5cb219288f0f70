//! Counts how many trials of an adaptive schedule are still contested after each round.

use std::ops::Range;

use super::Sampler;
use super::adversary::Choice;
use super::draws::Draws;
use super::schedule::Kind;
use crate::error::{Error, Result};
use crate::run::{Batch, Run, Watch};

/// Entry k counts the trials whose first k + 1 rounds are all contested. A fixed schedule is an
/// error, since its answer can be computed exactly.
pub(super) fn count(
    sampler: &Sampler,
    delta: u64,
    trials: Range<u64>,
    run: &mut Run,
) -> Result<Vec<u64>> {
    let rounds = sampler.schedule.rounds;
    let Kind::Adaptive { adversary, n, .. } = &sampler.schedule.kind else {
        let why = "these rounds are independent, so RoundsUntilUncontested has the exact answer";
        return Err(Error::Invalid(why.into()));
    };
    if sampler.schedule.is_empty() {
        return Ok(vec![trials.end.saturating_sub(trials.start); rounds]);
    }
    let play = |counts: &mut Vec<u64>, batch: Batch, watch: &mut Watch| {
        let (mut game, mut choice) = (adversary.start(batch.len)?, Choice::default());
        let (mut draws, mut contested) = (Draws::default(), Vec::from_iter(0..batch.len));
        for (k, count) in counts.iter_mut().enumerate() {
            watch.check()?;
            choice.ask(&mut *game, batch.len, *n)?;
            let draws = draws.next(sampler, batch, k, *n);
            contested.retain(|&trial| choice.gap(trial, &draws[trial * n..]) < delta);
            *count += contested.len() as u64;
            if contested.is_empty() || k + 1 == rounds {
                break;
            }
            game.reveal(draws)?;
        }
        Ok(())
    };
    let by_thread = run.batches(trials, sampler.batch_size(), || vec![0; rounds], play)?;
    Ok((0..rounds).map(|k| by_thread.iter().map(|counts| counts[k]).sum()).collect())
}
