//! Samples the time of a round's first firing, with a *weight*: a random number whose mean is the
//! probability that the round is contested.
//!
//! That probability is the sum of [`Contest::contested_at`] over all times. The times are cut into
//! *strata*, stretches over which the summand varies little. A *probe* evaluates it at one uniform
//! time in a stratum and multiplies by the stratum's length, which estimates that part of the sum.

use rand::{Rng, RngExt};

use crate::exact::contest::{Contest, Piece};

/// Up to this bound, the step that modulo bias makes in a timer's distribution is too slight to
/// start a new stratum at. The weights still include the bias: strata affect only the variance.
const SMOOTH_BOUND: u64 = 1 << 53;

/// Visits the strata: stretches over which [`Contest::contested_at`] is fairly flat or already small.
///
/// Within a [`Piece`], that value decays with the chance that no timer has fired yet. So a piece's
/// first stratum is as long as the mean wait for a firing, and each further one is twice as long.
pub(super) fn for_each_stratum(contest: &Contest, mut visit: impl FnMut(Piece)) {
    let (deadline, n) = (contest.deadline(), contest.runners.len() as i128);
    for Piece { mut start, len: mut left } in contest.pieces(SMOOTH_BOUND) {
        let mut len = left;
        // A runner's hazard, its chance of firing now if it has not yet, is at most
        // 2 / (deadline − start). A piece that fails this test is thus no longer than the mean
        // wait, and stays whole without the hazards being computed.
        if 2 * n * i128::from(left) > deadline - start {
            let hazards = contest.runners.iter().map(|runner| {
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

/// Returns a uniform time in the stratum, and an unbiased estimate of the probability that the
/// first firing falls in the stratum and is contested.
pub(super) fn probe(contest: &Contest, stratum: Piece, rng: &mut impl Rng) -> (i128, f64) {
    let time = stratum.start + i128::from(rng.random_range(0..stratum.len));
    (time, stratum.len as f64 * contest.contested_at(time))
}

/// Probes every stratum once. Returns one of the probed times, chosen in proportion to its weight,
/// and the total weight.
///
/// This serves adaptive schedules, where each trial has a round of its own. Fixed rounds are probed
/// many times, so `fixed.rs` builds a table of their strata instead.
pub(super) fn pick_from_every_stratum(contest: &Contest, rng: &mut impl Rng) -> (i128, f64) {
    let (mut chosen, mut total) = (0, 0.0);
    for_each_stratum(contest, |stratum| {
        let (time, weight) = probe(contest, stratum, rng);
        total += weight;
        // Reservoir sampling, which makes the weighted choice in one pass.
        if rng.random::<f64>() * total < weight {
            chosen = time;
        }
    });
    (chosen, total)
}
