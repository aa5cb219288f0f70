//! The rare-event estimator: sample only the time of the first firing, and integrate the rest.
//!
//! Given that time, the chance of a contest is known exactly, for all candidates at once. So nothing
//! rare is left to chance, whatever the bounds and offsets. Over several rounds, trials work in
//! *islands*: each round's mean weight multiplies the island's estimate, and the variance grows with
//! the number of rounds rather than exponentially. Islands are independent, which gives the error.

mod completion;
mod island;
mod strata;
mod weights;

use std::ops::Range;

use rand::Rng;
pub use weights::Weights;

use super::Sampler;
use super::adversary::{Adversary, Choice};
use super::schedule::Kind;
use crate::error::Result;
use crate::exact::race::Race;
use crate::limits;
use crate::run::{Batch, Run, Watch};
use island::Island;
use strata::{Proposal, pick_from_every_stratum};

pub(crate) const BATCH: u64 = 1024;
/// So that even a short run has some independent estimates to compare.
pub(crate) const ISLANDS_AT_LEAST: usize = 8;

pub(super) fn weigh(
    sampler: &Sampler,
    delta: u64,
    trials: Range<u64>,
    run: &mut Run,
) -> Result<Weights> {
    let schedule = &sampler.schedule;
    limits::CONDITIONAL_CANDIDATES
        .check("n, with method \"conditional\",", schedule.candidates() as u64)?;
    if schedule.is_empty() || delta == 0 {
        return Ok(Weights::certain(schedule.is_empty(), trials.end.saturating_sub(trials.start)));
    }
    let mut proposals = Vec::new();
    if let Kind::Fixed(rounds) = &schedule.kind {
        for round in rounds {
            proposals.push(Proposal::new(round, delta, schedule.rounds, &mut run.watch())?);
        }
    }
    let play = |total: &mut Weights, batch: Batch, watch: &mut Watch| {
        let rng = &mut sampler.seed.child(batch.index).generator();
        let size = schedule.rounds.min(batch.len.div_ceil(ISLANDS_AT_LEAST));
        let island = |start| Island::new(start..batch.len.min(start + size));
        let mut islands: Vec<_> = (0..batch.len).step_by(size).map(island).collect();
        match &schedule.kind {
            Kind::Fixed(_) => play_fixed(&proposals, schedule.rounds, &mut islands, rng, watch)?,
            Kind::Adaptive { adversary, n, .. } => {
                let game =
                    Adaptive { adversary: &**adversary, n: *n, rounds: schedule.rounds, delta };
                game.play(batch.len, &mut islands, rng, watch)?;
            }
        }
        *total += Weights::of(&islands);
        Ok(())
    };
    Ok(run.batches(trials, BATCH, Weights::default, play)?.into_iter().sum())
}

fn play_fixed(
    proposals: &[Proposal],
    rounds: usize,
    islands: &mut [Island],
    rng: &mut impl Rng,
    watch: &mut Watch,
) -> Result<()> {
    for proposal in proposals.iter().cycle().take(rounds) {
        watch.check()?;
        for island in islands.iter_mut().filter(|island| island.estimate > 0.0) {
            let total: f64 = island.trials.clone().map(|_| proposal.weight(rng)).sum();
            island.multiply(total / island.trials.len() as f64);
        }
    }
    Ok(())
}

struct Adaptive<'a> {
    adversary: &'a dyn Adversary,
    n: usize,
    rounds: usize,
    delta: u64,
}

impl Adaptive<'_> {
    /// The adversary must see real draws, so each round is completed to a contested one.
    fn play(
        &self,
        trials: usize,
        islands: &mut [Island],
        rng: &mut impl Rng,
        watch: &mut Watch,
    ) -> Result<()> {
        let (mut game, mut choice) = (self.adversary.start(trials)?, Choice::default());
        let (mut weights, mut draws) = (vec![1.0; trials], vec![0; trials * self.n]);
        for round in 1..=self.rounds {
            choice.ask(&mut *game, trials, self.n)?;
            for (trial, (weight, draws)) in
                weights.iter_mut().zip(draws.chunks_exact_mut(self.n)).enumerate()
            {
                watch.check()?;
                let race = Race::new(choice.timers(trial), self.delta);
                let (time, factor) = pick_from_every_stratum(&race, rng);
                *weight *= factor;
                if *weight == 0.0 {
                    draws.fill_with(|| rng.next_u64());
                } else if round < self.rounds {
                    completion::contested_draws(&race, time, draws, rng);
                }
            }
            let mut parents: Vec<usize> = (0..trials).collect();
            let mut resampled = false;
            for island in islands.iter_mut() {
                resampled |= island.absorb(&mut weights, &mut parents, rng);
            }
            if round == self.rounds || islands.iter().all(|island| island.estimate == 0.0) {
                break;
            }
            game.reveal(&draws)?;
            if resampled {
                game.inherit(&parents)?;
            }
        }
        Ok(())
    }
}
