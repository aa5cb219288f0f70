//! Choosing the time of the first firing, with a weight whose mean is the contested probability.

use rand::{Rng, RngExt};

use crate::exact::race::{Piece, Race};

/// Below this bound, modulo bias is too slight to deserve strata of its own. It is still in every
/// weight: the strata affect only the variance.
const SMOOTH_BOUND: u64 = 1 << 53;

/// Visits stretches of time over which [`Race::contested_at`] is either fairly flat or already small.
///
/// Within a piece it decays with the chance that nobody has fired yet. So the first stratum is as
/// long as the mean wait for a firing, and each further one is twice as long as the last.
pub(super) fn for_each_stratum(race: &Race, mut visit: impl FnMut(Piece)) {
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
pub(super) fn probe(race: &Race, stratum: Piece, rng: &mut impl Rng) -> (i128, f64) {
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
