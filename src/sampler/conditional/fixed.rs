//! The conditional method for rounds that are known beforehand.
//!
//! Such rounds are independent, so each one's contested probability is estimated separately, from
//! probes (see `strata.rs`), and an island multiplies the results. No draws are needed.

use rand::{Rng, RngExt};

use super::is_long;
use super::island::Island;
use super::strata::{for_each_stratum, probe};
use crate::error::Result;
use crate::exact::contest::{Contest, Piece};
use crate::model::round::Round;
use crate::run::Watch;

/// Multiplies each island's estimate by one factor for each round, with a probe for each of its
/// trials. `proposals` are used in a cycle, as the rounds of a fixed schedule are.
pub(super) fn play(
    proposals: &[Proposal],
    rounds: usize,
    islands: &mut [Island],
    rng: &mut impl Rng,
    watch: &mut Watch,
) -> Result<()> {
    for proposal in proposals.iter().cycle().take(rounds) {
        watch.check()?;
        for island in islands.iter_mut().filter(|island| island.estimate > 0.0) {
            island.multiply(proposal.estimate(island.trials.len(), rng));
        }
    }
    Ok(())
}

/// How one round's contested probability is estimated. The name is that of importance sampling,
/// where a proposal is the distribution that samples are taken from.
pub(super) enum Proposal {
    /// The probability is known, so nothing is sampled.
    Known(f64),
    /// From independent probes.
    Scattered(Strata),
    /// From one probe in each of several equal parts of the range 0 to 1, so that their errors
    /// mostly cancel. A long schedule needs that, since every round adds its error to the product.
    Spread(Strata),
}

impl Proposal {
    pub fn new(round: &Round, delta: u64, rounds: usize, watch: &mut Watch) -> Result<Self> {
        if let Some(contested) = Contest::foregone(&round.timers, delta) {
            return Ok(Self::Known(contested.into()));
        }
        let contest = Contest::new(round.timers.iter().copied(), delta);
        let contests = Strata::new(contest, Outcome::Contested, rounds, watch)?;
        Ok(if contests.strata.is_empty() {
            Self::Known(0.0)
        } else if !is_long(rounds) {
            Self::Scattered(contests)
        } else if contests.rough_total <= 0.5 {
            Self::Spread(contests)
        } else {
            // The error is proportional to the probability that is estimated. A contest is likely
            // here, so estimate the chance of none and subtract it from 1.
            Self::Spread(Strata::new(contests.contest, Outcome::Uncontested, rounds, watch)?)
        })
    }

    fn estimate(&self, probes: usize, rng: &mut impl Rng) -> f64 {
        match self {
            Self::Known(probability) => *probability,
            Self::Scattered(strata) => {
                (0..probes).map(|_| strata.weight_anywhere(rng)).sum::<f64>() / probes as f64
            }
            Self::Spread(strata) => {
                let points = (0..probes).map(|k| (k as f64 + rng.random::<f64>()) / probes as f64);
                let mean = points.map(|point| strata.weight_at(point)).sum::<f64>() / probes as f64;
                match strata.outcome {
                    Outcome::Contested => mean,
                    Outcome::Uncontested => 1.0 - mean,
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Outcome {
    Contested,
    Uncontested,
}

impl Outcome {
    /// The probability that the first firing is at `time`, with this outcome.
    fn at(self, contest: &Contest, time: i128) -> f64 {
        match self {
            Self::Contested => contest.contested_at(time),
            Self::Uncontested => contest.standing_at(time).lone,
        }
    }
}

/// A table for importance sampling of the time of the first firing.
///
/// The strata are laid along 0 to 1, each about as wide as its share of the outcome's probability.
/// A uniform point picks a stratum, and a probe of it divided by its width is an unbiased estimate
/// of that probability.
pub(super) struct Strata {
    contest: Contest,
    outcome: Outcome,
    /// Each stratum, with the point from 0 to 1 at which it ends.
    strata: Vec<(Piece, f64)>,
    /// The outcome's probability by Simpson's rule. It guides the sampling, and is no part of the
    /// estimate.
    rough_total: f64,
}

impl Strata {
    fn new(contest: Contest, outcome: Outcome, rounds: usize, watch: &mut Watch) -> Result<Self> {
        let mut pieces = Vec::new();
        for_each_stratum(&contest, |stratum| pieces.push(stratum));
        let mut strata = Vec::new();
        for stratum @ Piece { start, len } in pieces {
            watch.check()?;
            // Simpson's rule gives the stratum's rough probability. The summand is built from
            // non-negative linear factors, so if it is 0 at all three points it is 0 throughout,
            // and dropping the stratum loses nothing.
            let [a, b, c] =
                [0, len / 2, len - 1].map(|x| outcome.at(&contest, start + i128::from(x)));
            if a + b + c > 0.0 {
                strata.push((stratum, len as f64 * (a + 4.0 * b + c) / 6.0));
            }
        }
        // This share of the width is divided equally, so that unlikely strata are probed too. One
        // that was never probed could hide an error that is tiny, yet larger than the standard
        // error seen in the rest.
        let even = 0.1 / rounds as f64;
        let rough_total = strata.iter().map(|(_, mass)| mass).sum::<f64>();
        let (count, mut reached) = (strata.len() as f64, 0.0);
        for (_, mass) in &mut strata {
            reached += (1.0 - even) * *mass / rough_total + even / count;
            *mass = reached;
        }
        Ok(Self { contest, outcome, strata, rough_total })
    }

    /// The stratum that holds `point`, with where it starts and how wide it is.
    fn locate(&self, point: f64) -> (Piece, f64, f64) {
        let index =
            self.strata.partition_point(|&(_, end)| end <= point).min(self.strata.len() - 1);
        let start = index.checked_sub(1).map_or(0.0, |before| self.strata[before].1);
        let (stratum, end) = self.strata[index];
        (stratum, start, end - start)
    }

    /// The weight of one independent probe. It is only for [`Outcome::Contested`].
    fn weight_anywhere(&self, rng: &mut impl Rng) -> f64 {
        let (stratum, _, width) = self.locate(rng.random());
        probe(&self.contest, stratum, rng).1 / width
    }

    /// The weight at `point`, from 0 to 1, which picks both the stratum and the time within it.
    fn weight_at(&self, point: f64) -> f64 {
        // Only an outcome that is too rare for a float has no strata.
        if self.strata.is_empty() {
            return 0.0;
        }
        let (stratum, start, width) = self.locate(point);
        let len = stratum.len as f64;
        let step = (((point - start) / width * len) as u64).min(stratum.len - 1);
        len * self.outcome.at(&self.contest, stratum.start + i128::from(step)) / width
    }
}
