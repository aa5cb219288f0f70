//! Draws candidates in proportion to how likely they make the logs, by sequential Monte Carlo.
//!
//! The gaps are cheap to score, so a random walk first draws candidates by those alone. The elections
//! then gain weight step by step. After each step, likely candidates replace unlikely ones, and each
//! tries a nearby place.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::candidate::{Candidate, Place, Prior};
use super::elections::Elections;
use super::sums::Sums;
use crate::error::Result;
use crate::run::{Batch, Run, Watch};
use crate::seed::Seed;

/// How many candidates are drawn.
const COUNT: usize = 64;
/// The steps of the first walk, and of the walk to a nearby place.
const FIRST_WALK: usize = 4_000;
const SHORT_WALK: usize = 18;
/// The most rounds of simulation, and about the most events in them all. Counting events instead of
/// seconds makes the result depend on the seed alone.
const ROUNDS: u64 = 16;
const EVENTS: u64 = 60_000_000;
/// The rounds in which the elections have their full weight, which spread copies apart again. Two
/// are run even if the events are used up.
const SETTLING: u64 = 3;

#[derive(Clone, Copy)]
struct Draw {
    place: Place,
    /// The logarithm of the elections' likelihood.
    score: f64,
}

pub struct Search<'s> {
    pub prior: &'s Prior<'s>,
    pub sums: &'s Sums,
    pub elections: &'s Elections<'s>,
    pub seed: Seed,
}

impl Search<'_> {
    /// The candidates, in random order.
    pub fn run(&self, run: &mut Run) -> Result<Vec<Candidate>> {
        let (mut draws, mut events) = self.round(0, run, |_, rng| {
            let start = std::array::from_fn(|_| rng.random());
            // Strides of every size, since the gaps may leave anything from a percent to all open.
            self.walk(start, FIRST_WALK, rng, |_, rng| 0.001f64.powf(rng.random()))
        })?;
        let (mut spent, mut weight, mut settled) = (events, 0.0, 0);
        let rng = &mut self.seed.child(ROUNDS + 1).generator();
        for round in (1..=ROUNDS).take_while(|_| !self.elections.is_empty()) {
            let rounds_left = (ROUNDS - round + 1).min(EVENTS.saturating_sub(spent) / events);
            let step = next_step(&draws, 1.0 - weight, rounds_left <= SETTLING);
            (draws, weight) = (resampled(&draws, step, rng), weight + step);
            if settled == SETTLING || settled > 1 && rounds_left == 0 {
                break;
            }
            settled += u64::from(weight >= 1.0);

            let spreads = spreads(&draws);
            let tried;
            (tried, events) = self.round(round, run, |index, rng| {
                let reach = 0.4 * 6f64.powf(rng.random());
                self.walk(draws[index].place, SHORT_WALK, rng, |axis, _| reach * spreads[axis])
            })?;
            spent += events;
            for (draw, other) in draws.iter_mut().zip(tried) {
                if rng.random::<f64>().ln() < weight * (other.score - draw.score) {
                    *draw = other;
                }
            }
        }
        draws.shuffle(rng);
        Ok(draws.iter().map(|draw| self.prior.candidate(&draw.place)).collect())
    }

    /// Scores the elections at a new place for each candidate. Returns those, and the events spent.
    fn round(
        &self,
        round: u64,
        run: &mut Run,
        place: impl Fn(usize, &mut rand_pcg::Pcg64Mcg) -> Place + Sync,
    ) -> Result<(Vec<Draw>, u64)> {
        let work = |done: &mut Vec<_>, Batch { index, .. }, watch: &mut Watch| {
            let rng = &mut self.seed.child(round).child(index).generator();
            let place = place(index as usize, rng);
            let cluster = self.prior.cluster_of(&self.prior.candidate(&place))?;
            let (score, events) = self.elections.score(&cluster, rng.random(), watch)?;
            done.push((index, Draw { place, score }, events));
            Ok(())
        };
        let mut done = run.batches(0..COUNT as u64, 1, Vec::new, work)?.concat();
        done.sort_by_key(|one| one.0);
        Ok((
            done.iter().map(|one| one.1).collect(),
            done.iter().map(|one| one.2).sum::<u64>().max(1),
        ))
    }

    /// A Metropolis walk by the gaps, along one random axis at a time. `stride` gives the longest step.
    fn walk<R: Rng>(
        &self,
        mut place: Place,
        steps: usize,
        rng: &mut R,
        stride: impl Fn(usize, &mut R) -> f64,
    ) -> Place {
        let score_at = |place: &Place| self.sums.score(&self.prior.candidate(place));
        let mut score = score_at(&place);
        for _ in 0..steps {
            let (mut other, axis) = (place, rng.random_range(0..place.len()));
            other[axis] += stride(axis, rng) * rng.random_range(-1.0..1.0);
            if (0.0..1.0).contains(&other[axis]) {
                let found = score_at(&other);
                if rng.random::<f64>().ln() < found - score {
                    (place, score) = (other, found);
                }
            }
        }
        place
    }
}

/// How much each draw counts once the elections' weight has risen by `step`. The best counts 1.
fn shares(draws: &[Draw], step: f64) -> Vec<f64> {
    let best = draws.iter().map(|draw| draw.score).fold(f64::NEG_INFINITY, f64::max);
    draws.iter().map(|draw| (step * (draw.score - best)).exp()).collect()
}

/// The largest step, up to what is `left`, after which the draws are still worth half their number.
fn next_step(draws: &[Draw], left: f64, is_last: bool) -> f64 {
    let is_gentle = |&step: &f64| {
        let shares = shares(draws, step);
        let [sum, squares] = [1, 2].map(|power| shares.iter().map(|s| s.powi(power)).sum::<f64>());
        is_last || sum * sum / squares >= COUNT as f64 / 2.0
    };
    (0..50).map(|tries| left * 0.85f64.powi(tries)).find(is_gentle).unwrap_or(0.0)
}

/// Copies of the draws in proportion to their shares, picked at even intervals.
fn resampled(draws: &[Draw], step: f64, rng: &mut impl Rng) -> Vec<Draw> {
    let mut total = 0.0;
    let totals: Vec<f64> =
        shares(draws, step).iter().map(|share| (total += share, total).1).collect();
    let offset: f64 = rng.random();
    let pick = |index| {
        let mark = total * (index as f64 + offset) / COUNT as f64;
        draws[totals.partition_point(|&sum| sum <= mark).min(COUNT - 1)]
    };
    (0..COUNT).map(pick).collect()
}

/// The draws' standard deviation along each axis, with a floor so that equal draws can part.
fn spreads(draws: &[Draw]) -> Place {
    std::array::from_fn(|axis| {
        let mean =
            |power| draws.iter().map(|d| d.place[axis].powi(power)).sum::<f64>() / COUNT as f64;
        (mean(2) - mean(1).powi(2)).max(0.0).sqrt().max(0.005)
    })
}
