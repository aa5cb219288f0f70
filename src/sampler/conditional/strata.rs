//! Choosing the time of the first firing, with a weight whose mean is the contested probability.

use rand::{Rng, RngExt};

use crate::error::Result;
use crate::exact::race::{Piece, Race};
use crate::model::round::Round;
use crate::run::Watch;

/// Below this bound, modulo bias is too slight to deserve strata of its own. It is still in every
/// weight: the strata affect only the variance.
const SMOOTH_BOUND: u64 = 1 << 53;

/// Visits stretches of time over which [`Race::contested_at`] is either fairly flat or already small.
///
/// Within a piece it decays with the chance that nobody has fired yet. So the first stratum is as
/// long as the mean wait for a firing, and each further one is twice as long as the last.
fn for_each_stratum(race: &Race, mut visit: impl FnMut(Piece)) {
    let (deadline, n) = (race.deadline(), race.runners.len() as i128);
    for Piece { mut start, len: mut left } in race.pieces(SMOOTH_BOUND) {
        let mut len = left;
        // No runner's hazard exceeds 2 / (deadline − start), so a short piece needs no cutting.
        if 2 * n * i128::from(left) > deadline - start {
            let hazards = race.runners.iter().map(|runner| {
                let waiting = runner.from(start);
                (waiting - runner.from(start + 1)) as f64 / waiting as f64
            });
            len = (1.0 / hazards.sum::<f64>()).ceil() as u64;
        }
        while left > 0 {
            len = len.min(left);
            visit(Piece { start, len });
            (start, left, len) = (start + i128::from(len), left - len, len.saturating_mul(2));
        }
    }
}

/// A uniform time in the stratum, and an unbiased estimate of the stratum's probability.
fn probe(race: &Race, stratum: Piece, rng: &mut impl Rng) -> (i128, f64) {
    let time = stratum.start + i128::from(rng.random_range(0..stratum.len));
    (time, stratum.len as f64 * race.contested_at(time))
}

/// For a round that is played once: probes every stratum, and returns the total weight with one of
/// the times, chosen in proportion to its part in that total.
pub(super) fn pick_from_every_stratum(race: &Race, rng: &mut impl Rng) -> (i128, f64) {
    let (mut chosen, mut total) = (0, 0.0);
    for_each_stratum(race, |stratum| {
        let (time, weight) = probe(race, stratum, rng);
        total += weight;
        if rng.random::<f64>() * total < weight {
            chosen = time;
        }
    });
    (chosen, total)
}

/// For a round that is played many times: probes one stratum, chosen by its rough probability.
pub(super) enum Proposal {
    Foregone(bool),
    /// Each stratum comes with the chance of choosing it or an earlier one.
    Strata(Race, Vec<(Piece, f64)>),
}

impl Proposal {
    pub fn new(round: &Round, delta: u64, rounds: usize, watch: &mut Watch) -> Result<Self> {
        if let Some(contested) = Race::foregone(&round.timers, delta) {
            return Ok(Self::Foregone(contested));
        }
        let race = Race::new(round.timers.iter().copied(), delta);
        let mut pieces = Vec::new();
        for_each_stratum(&race, |stratum| pieces.push(stratum));
        let mut strata = Vec::new();
        for stratum @ Piece { start, len } in pieces {
            watch.check()?;
            // Simpson's rule. A product of linear factors that is 0 at all three points is 0 throughout.
            let [a, b, c] = [0, len / 2, len - 1].map(|x| race.contested_at(start + i128::from(x)));
            if a + b + c > 0.0 {
                strata.push((stratum, len as f64 * (a + 4.0 * b + c) / 6.0));
            }
        }
        if strata.is_empty() {
            return Ok(Self::Foregone(false));
        }
        // Some choices are spread evenly. A stratum that was never probed could otherwise hide an
        // error that is tiny, yet larger than the standard error seen in the rest.
        let even = 0.1 / rounds as f64;
        let (total, count) =
            (strata.iter().map(|(_, mass)| mass).sum::<f64>(), strata.len() as f64);
        let mut reached = 0.0;
        for (_, mass) in &mut strata {
            reached += (1.0 - even) * *mass / total + even / count;
            *mass = reached;
        }
        Ok(Self::Strata(race, strata))
    }

    pub fn weight(&self, rng: &mut impl Rng) -> f64 {
        let (race, strata) = match self {
            Self::Foregone(contested) => return f64::from(*contested),
            Self::Strata(race, strata) => (race, strata),
        };
        let point: f64 = rng.random();
        let index = strata.partition_point(|&(_, reached)| reached <= point).min(strata.len() - 1);
        let (stratum, reached) = strata[index];
        let chance = reached - index.checked_sub(1).map_or(0.0, |before| strata[before].1);
        probe(race, stratum, rng).1 / chance
    }
}
