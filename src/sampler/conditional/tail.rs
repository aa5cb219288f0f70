//! The chance that the first k rounds of an adaptive schedule are all contested, for every k at
//! once and however small it is.
//!
//! It is a particle filter, like `adaptive.rs`, in which each batch is one island whose estimate is
//! noted after every round. The batches are doubled until a round's estimate is precise. A batch's
//! course does not depend on how many rounds are asked for, so neither does any estimate.

use rand::Rng;

use super::completion::contested_draws;
use super::island::Island;
use super::strata::pick_from_every_stratum;
use super::weights::SMALLEST;
use super::{Weights, runner_up};
use crate::error::{Result, require};
use crate::estimate::Estimate;
use crate::exact::contest::Contest;
use crate::run::{Batch, Run, Watch};
use crate::sampler::Sampler;
use crate::sampler::adversary::{Adversary, Choice};

const ISLAND: u64 = 512;
const FIRST_TRIALS: u64 = 64 * ISLAND;
/// The largest standard error, as a share of the estimate. An error of 10% is four of them.
const PRECISION: f64 = 0.025;
/// The most trials × rounds × candidates for a back-off, which is up to a minute of work. A user's
/// adversary may be slow, and gets a tenth.
const MOST_DRAWS: u64 = 2_000_000_000;
/// An island is left once its estimate is this small, since it can no longer show in any mean.
const NEGLIGIBLE: f64 = SMALLEST * 1e-6;
/// The trials that are tried out to choose a round's [`Method`].
const PILOTS: usize = 16;
/// See [`follow`].
const LEEWAY: f64 = 0.05;

/// See [`Sampler::estimate_tail`].
pub(crate) fn estimate(
    sampler: &Sampler,
    delta: u64,
    (known, mut last): (usize, f64),
    run: &mut Run,
) -> Result<Vec<Estimate>> {
    let (adversary, n) = sampler.schedule.adaptive()?;
    sampler.check_ideal_draws()?;
    require!((0.0..=1.0).contains(&last), "a probability must be from 0 to 1, got {last}");
    let (mut found, mut totals, mut trials) = (Vec::new(), Vec::new(), 0..FIRST_TRIALS);
    let most_draws = MOST_DRAWS / if sampler.schedule.as_back_off().is_some() { 1 } else { 10 };
    loop {
        let affordable = most_draws / (trials.end * (n as u64).max(1));
        let rounds = sampler.schedule.rounds.min(affordable as usize);
        if rounds <= known + found.len() {
            return Ok(found);
        }
        let filter = Filter { adversary, n, delta };
        let play = |totals: &mut Vec<Weights>, batch: Batch, watch: &mut Watch| {
            // No batch of another method has a number this large.
            let rng = &mut sampler.seed.child(u64::MAX - 1).child(batch.index).generator();
            filter.play(totals, rng, watch)
        };
        // Entry k of the totals is for the first k rounds.
        let blank = || vec![Weights::default(); rounds + 1];
        totals.resize(rounds + 1, Weights::default());
        for more in run.batches(trials.clone(), ISLAND, blank, play)? {
            totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
        }
        for pair in totals[known + found.len()..].windows(2) {
            // A mean that is too small for a float to hold well counts as 0.
            let [before, mean] = [&pair[0], &pair[1]].map(|total| total.mean().unwrap_or(0.0));
            let error = if mean > 0.0 { pair[1].standard_error()? } else { 0.0 };
            if error > PRECISION * mean {
                // Do not double on towards a precision that is clearly out of reach.
                let lacking = (error / (PRECISION * mean)).powi(2);
                let room = affordable as f64 / (known + found.len() + 1) as f64;
                if lacking.is_finite() && lacking > 4.0 * room {
                    return Ok(found);
                }
                break;
            }
            last = if mean > 0.0 { follow(last, before, mean) } else { 0.0 };
            let error = error.hypot(last - mean);
            found.push(Estimate::from_weights(last, error, trials.end).by(sampler.generator));
            if last == 0.0 {
                return Ok(found);
            }
        }
        trials = trials.end..2 * trials.end;
    }
}

/// The next value of a curve that is at `last`, where the filter falls from `before` to `mean`.
///
/// `last` may come from other trials than `before`. Going straight to `mean` would put all of their
/// difference into one step, which swamps a small step and can even rise. So the step stays within
/// [`LEEWAY`] of the filter's own, and the curve closes in over several rounds if it must.
fn follow(last: f64, before: f64, mean: f64) -> f64 {
    let stays = (mean / before).min(1.0);
    let leeway = LEEWAY * (1.0 - stays);
    mean.clamp(last * (stays - leeway), last * (stays + leeway))
}

/// How a trial is made to play a contested round. Each is unbiased, so the choice affects only the
/// variance and the cost.
#[derive(Clone, Copy)]
enum Method {
    /// Ordinary draws, with a weight of 1 if they are contested. The steadiest for a likely contest.
    Plain,
    RunnerUp,
    /// For timers whose ranges barely overlap, or not at all.
    Strata,
}

struct Filter<'a> {
    adversary: &'a dyn Adversary,
    n: usize,
    delta: u64,
}

impl Filter<'_> {
    /// Plays one island, and adds its estimate after k rounds to entry k of `totals`.
    fn play(&self, totals: &mut [Weights], rng: &mut impl Rng, watch: &mut Watch) -> Result<()> {
        let (trials, n) = (ISLAND as usize, self.n);
        let (mut game, mut choice) = (self.adversary.start(trials)?, Choice::default());
        let (mut weights, mut draws) = (vec![1.0; trials], vec![0; trials * n]);
        let (mut island, last) = (Island::new(0..trials), totals.len() - 1);
        for (played, total) in totals.iter_mut().enumerate() {
            if island.estimate <= NEGLIGIBLE {
                island.estimate = 0.0;
            } else if played > 0 {
                choice.ask(&mut *game, trials, n)?;
                let method = self.choose(&choice, &mut draws[..n], rng);
                for (trial, weight) in weights.iter_mut().enumerate() {
                    *weight *=
                        self.contest(method, &choice, trial, &mut draws[trial * n..][..n], rng);
                    if trial * n % 256 < n {
                        watch.check()?;
                    }
                }
                let mut parents: Vec<usize> = (0..trials).collect();
                let resampled = island.absorb(&mut weights, &mut parents, rng);
                if played < last {
                    game.reveal(&draws)?;
                    if resampled {
                        game.inherit(&parents)?;
                    }
                }
            }
            *total += Weights::of(std::slice::from_ref(&island));
        }
        Ok(())
    }

    /// The pilots' draws play no part in the estimate, so the choice adds no bias.
    fn choose(&self, choice: &Choice, draws: &mut [u64], rng: &mut impl Rng) -> Method {
        let mut works = |method, often: usize| {
            let pilots = (0..ISLAND as usize).step_by(ISLAND as usize / PILOTS);
            pilots.filter(|&trial| self.contest(method, choice, trial, draws, rng) > 0.0).count()
                >= often
        };
        if works(Method::Plain, PILOTS / 2) {
            Method::Plain
        } else if works(Method::RunnerUp, PILOTS / 4) {
            Method::RunnerUp
        } else {
            Method::Strata
        }
    }

    /// Fills one trial's `draws`, and returns the factor for its weight.
    fn contest(
        &self,
        method: Method,
        choice: &Choice,
        trial: usize,
        draws: &mut [u64],
        rng: &mut impl Rng,
    ) -> f64 {
        match method {
            Method::Plain => {
                draws.fill_with(|| rng.next_u64());
                f64::from(self.n == 0 || choice.gap(trial, draws) < self.delta)
            }
            _ if self.delta == 0 => 0.0,
            Method::RunnerUp => runner_up::contest(choice.timers(trial), self.delta, draws, rng),
            Method::Strata => {
                let contest = Contest::new(choice.timers(trial), self.delta);
                let (time, weight) = pick_from_every_stratum(&contest, rng);
                if weight > 0.0 {
                    contested_draws(&contest, time, draws, rng);
                }
                weight
            }
        }
    }
}
