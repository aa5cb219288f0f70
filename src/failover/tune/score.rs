//! A cheap score for ranking settings: a smoothed quantile of the outage.
//!
//! Trials that loop are by far the most costly, so they are stopped early and their lengths are
//! extrapolated.

use crate::error::Result;
use crate::estimate::quantile::quantile_rank;
use crate::failover::simulation::work;
use crate::failover::{Outcome, Simulation};
use crate::run::Run;

/// A quantile needs at least this many trials beyond it. With fewer, a lower quantile stands in.
const BEYOND: f64 = 4.0;
/// With fewer trials than this, the smoothing reaches up to the longest outage.
const FEW: usize = 100;
/// A loop is followed for at least this many terms before it is stopped. Many end by themselves
/// before that, and their true lengths rank settings better than extrapolated ones.
const FOLLOWED: u32 = 40;

#[derive(Debug, Clone, Copy)]
pub struct Score {
    /// The outage at the quantile. It is infinite once it is sure to exceed the cutoff.
    pub outage: f64,
    /// By how much, on average, the rare outages above that and above the p99 exceed them.
    pub excess: f64,
    /// The share of trials that looped or did not end.
    pub lost: f64,
    /// Whether no election even began, so that the timers played no part.
    pub is_idle: bool,
    pub trials: u64,
    pub events: u64,
}

/// The wanted `quantile`, or the highest one that so many trials can estimate if that is lower.
pub fn reach(quantile: f64, trials: u64) -> f64 {
    quantile.min((1.0 - BEYOND / trials as f64).max(0.5))
}

/// Scores a simulation within an `effort` of at most so many trials, and about so many events.
///
/// `level` picks the quantile once the number of trials is known. Sampling stops early if that
/// quantile is clearly above `cutoff`.
pub fn score(
    simulation: &Simulation,
    effort: (u64, u64),
    level: impl Fn(u64) -> f64,
    cutoff: f64,
    run: &mut Run,
) -> Result<Score> {
    // If packet loss never ends, terms pile up over separate outages, and are no sign of a loop.
    let most_terms = match simulation.faults.stays_lossy() {
        true => u32::MAX,
        false => simulation
            .looping_terms()
            .max(FOLLOWED * simulation.faults.elections(&simulation.cluster)),
    };
    let simulation = Simulation { most_terms, ..simulation.clone() }.cut_off(2.0 * cutoff);
    let is_beaten = |outcomes: &[Outcome]| {
        // A loop that was stopped might still have ended before the cutoff. So it counts as late only
        // by the chance that it would have lasted that long, under the assumption made in `tail`.
        let stopped = outcomes.iter().filter(|outcome| outcome.abandoned).count();
        let odds = |outcome: &Outcome| {
            let spans = cutoff / (outcome.stopped - simulation.faults.onset());
            let share = stopped as f64 / outcomes.len() as f64;
            if outcome.abandoned { share.powf((spans - 1.0).max(0.0)) } else { 1.0 }
        };
        let late: f64 = outcomes.iter().filter(|o| simulation.outage(o) > cutoff).map(odds).sum();
        let expected = (1.0 - level(effort.0)) * outcomes.len() as f64;
        late > expected + 3.0 * expected.sqrt() + 2.0
    };
    let outcomes = simulation.sample(effort, run, is_beaten)?;
    let trials = outcomes.len() as u64;
    let (outage, excess) = if is_beaten(&outcomes) {
        (f64::INFINITY, 0.0)
    } else {
        tail(&simulation, &outcomes, level(trials))
    };
    let lost = outcomes.iter().filter(|outcome| simulation.outage(outcome).is_infinite()).count();
    Ok(Score {
        outage,
        excess,
        lost: lost as f64 / trials as f64,
        is_idle: outcomes.iter().all(|outcome| outcome.terms == 0),
        trials,
        events: work(&outcomes),
    })
}

/// The mean of the outages around a quantile. Outages cluster by their number of elections, so the
/// quantile itself jumps from cluster to cluster, and would rank settings by luck. Also returns
/// [`Score::excess`].
fn tail(simulation: &Simulation, outcomes: &[Outcome], level: f64) -> (f64, f64) {
    let count = outcomes.len() as f64;
    let stopped: Vec<_> = outcomes.iter().filter(|outcome| outcome.abandoned).collect();
    let share = (stopped.len() as f64 / count).min(1.0 - 0.5 / count);
    let mut outages: Vec<_> =
        outcomes.iter().filter(|o| !o.abandoned).map(|o| simulation.outage(o)).collect();
    // A loop is about as likely to end in one second as in the next, so its length is exponential.
    // The share of trials that were stopped, and when, fix the rate. Each stopped trial then gets an
    // evenly spaced quantile of that tail.
    let since = simulation.faults.onset();
    let time =
        stopped.iter().map(|outcome| outcome.stopped - since).sum::<f64>() / stopped.len() as f64;
    let left = |place: usize| share * (place as f64 + 0.5) / stopped.len() as f64;
    outages.extend((0..stopped.len()).map(|place| time * left(place).ln() / share.ln()));
    outages.sort_by(f64::total_cmp);
    let width = (1.0 - level).min(level / 2.0).min(0.1);
    // A small sample has hardly any tail, so its longest outages must not be left out.
    let top = if outages.len() < FEW && level >= reach(1.0, count as u64) {
        1.0
    } else {
        level + width / 2.0
    };
    let [first, last] = [level - width, top].map(|level| quantile_rank(outages.len(), level));
    let mean = |times: &[f64]| times.iter().sum::<f64>() / times.len() as f64;
    let rare = &outages[last.max(quantile_rank(outages.len(), 0.99))..];
    let rare: Vec<_> = rare.iter().map(|outage| outage.min(simulation.horizon)).collect();
    (mean(&outages[first..=last]), mean(&rare) - rare[0])
}
