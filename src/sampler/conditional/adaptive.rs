//! Rounds that depend on earlier draws. The adversary must see real draws, so each trial plays on
//! from a contested round, and carries the chance of that as its weight.

use rand::Rng;

use super::completion::contested_draws;
use super::is_long;
use super::island::Island;
use super::strata::pick_from_every_stratum;
use crate::error::Result;
use crate::exact::race::Race;
use crate::run::Watch;
use crate::sampler::adversary::{Adversary, Choice};

/// Plain tries that show whether a contest is likely: it is if half of them have one.
const PILOT_TRIES: u32 = 4;
/// Plain tries that then estimate its chance.
pub(super) const TRIES: u32 = 16;

pub(super) struct Adaptive<'a> {
    pub adversary: &'a dyn Adversary,
    pub n: usize,
    pub rounds: usize,
    pub delta: u64,
}

impl Adaptive<'_> {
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
                // tries are thrown away, so that the choice of method biases nothing.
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
                let race = Race::new(choice.timers(trial), self.delta);
                let (time, factor) = pick_from_every_stratum(&race, rng);
                *weight *= factor;
                if *weight == 0.0 {
                    draws.fill_with(|| rng.next_u64());
                } else if round < self.rounds {
                    contested_draws(&race, time, draws, rng);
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
