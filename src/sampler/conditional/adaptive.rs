//! The conditional method for rounds that depend on earlier draws. It is a particle filter.
//!
//! The adversary needs actual draws to choose the next round. So each trial is given draws under
//! which its round is contested (`completion.rs`), and its weight is multiplied by an estimate of
//! the chance of that contest (`strata.rs`).
//!
//! In a long schedule, a likely contest is estimated by *plain tries* instead: playing the round
//! with ordinary draws several times, and taking the share of tries that are contested.

use rand::Rng;

use super::completion::contested_draws;
use super::is_long;
use super::island::Island;
use super::strata::pick_from_every_stratum;
use crate::error::Result;
use crate::exact::contest::Contest;
use crate::run::Watch;
use crate::sampler::adversary::{Adversary, Choice};

/// The plain tries that decide whether a contest is likely: it is if at least half are contested.
const PILOT_TRIES: u32 = 4;
/// The further plain tries that estimate the chance of a likely contest.
pub(super) const TRIES: u32 = 16;

pub(super) struct Adaptive<'a> {
    pub adversary: &'a dyn Adversary,
    pub n: usize,
    pub rounds: usize,
    pub delta: u64,
}

impl Adaptive<'_> {
    /// Plays a batch of `trials` through the schedule, and leaves the results in `islands`.
    pub fn play(
        &self,
        trials: usize,
        islands: &mut [Island],
        rng: &mut impl Rng,
        watch: &mut Watch,
    ) -> Result<()> {
        let (mut game, mut choice) = (self.adversary.start(trials)?, Choice::default());
        let (mut weights, mut draws) = (vec![1.0; trials], vec![0; trials * self.n]);
        let mut tried = vec![0; self.n];
        for round in 1..=self.rounds {
            choice.ask(&mut *game, trials, self.n)?;
            for (trial, (weight, draws)) in
                weights.iter_mut().zip(draws.chunks_exact_mut(self.n)).enumerate()
            {
                watch.check()?;
                // A probe's weight varies even when a contest is all but certain, and over a long
                // schedule that noise piles up. Plain tries are then far steadier. The pilot's
                // tries do not count towards the weight, so the choice of method adds no bias. The
                // trial plays on from the last contested try.
                let mut contests = |tries| {
                    let mut contested = 0;
                    for _ in 0..tries {
                        tried.fill_with(|| rng.next_u64());
                        if choice.gap(trial, &tried) < self.delta {
                            draws.copy_from_slice(&tried);
                            contested += 1;
                        }
                    }
                    f64::from(contested) / f64::from(tries)
                };
                if is_long(self.rounds) && contests(PILOT_TRIES) >= 0.5 {
                    *weight *= contests(TRIES);
                    continue;
                }
                let contest = Contest::new(choice.timers(trial), self.delta);
                let (time, factor) = pick_from_every_stratum(&contest, rng);
                *weight *= factor;
                if *weight == 0.0 {
                    // The trial adds nothing any more, but the adversary still expects its draws.
                    draws.fill_with(|| rng.next_u64());
                } else if round < self.rounds {
                    contested_draws(&contest, time, draws, rng);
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
