//! How large a cost may get before failovers take too long, or elections loop.

use super::cluster::Cost;
use super::engine::distribution::{LONGEST, check_time};
use super::failure::FaultPlan;
use super::outcome::Outcome;
use super::{Failure, Simulation};
use crate::error::{Result, require};
use crate::estimate::quantile::{check_reach, quantile_rank};
use crate::limits;
use crate::run::Run;

/// The smallest cost that is tried, in milliseconds. It stands for no cost at all.
const LEAST: f64 = 0.01;
/// Bisection stops when its two ends are within this ratio.
const PRECISION: f64 = 1.02;
/// A cost that does no harm at this many times the limit plays no part in the failover.
const FARTHEST: f64 = 64.0;
/// To save work, a cost is judged before all its trials have run. That happens once the number of
/// trials over the limit is `CLEAR` standard deviations from the number that the quantile allows,
/// provided that one of the two numbers is above `FEW`.
const CLEAR: f64 = 3.5;
const FEW: usize = 5;

/// A cluster is said to loop if more than this share of its elections do.
pub(crate) const LOOPING: f64 = 0.1;
/// The *cliff* is the cost at which a cluster starts to loop. It is bracketed by these costs in
/// milliseconds, and then bisected to `CLIFF_PRECISION`.
pub(crate) const CLIFF_STEPS: [f64; 6] = [2.0, 30.0, 130.0, 550.0, 2_400.0, 10_000.0];
const CLIFF_PRECISION: f64 = 1.12;
/// The most trials, and roughly the most events, for each cost that is tried.
const CLIFF_EFFORT: (u64, u64) = (200, 400_000);

/// The largest median of `cost` up to which that `quantile` of the outage stays within `limit`.
///
/// It is 0 if the limit is passed even without that cost, and infinite if it is not passed at 64
/// times the limit. A cost keeps its shape, but one that is only a guess is taken as constant. The
/// outage is `serving`, or `leaderless` if there are several faults, in up to that many `trials` at each step.
///
/// The limit and the answer are milliseconds. It is an error if `limit` is not above 0 and at most a
/// day, `quantile` not above 0 and below 1, or `trials` not from 1 to 10⁷ or far too few for it.
pub fn headroom(
    simulation: &Simulation,
    cost: Cost,
    limit: f64,
    quantile: f64,
    trials: u64,
    run: &mut Run,
) -> Result<f64> {
    check_time("limit", limit)?;
    limits::FAILOVERS.check("trials", trials)?;
    require!(limit > 0.0, "limit must be above 0, got {limit}");
    require!(
        0.0 < quantile && quantile < 1.0,
        "quantile must be above 0 and below 1, got {quantile}"
    );
    check_reach(quantile, trials)?;
    let allowed = trials as usize - 1 - quantile_rank(trials as usize, quantile);
    let mut holds = |median| {
        let cluster = simulation.cluster.with_median(cost, median);
        let horizon = simulation.horizon.max(simulation.span() + limit);
        let changed = Simulation { cluster, horizon, ..simulation.clone() }.cut_off(limit);
        let verdict = |outcomes: &[Outcome]| {
            let late = outcomes.iter().filter(|outcome| changed.outage(outcome) > limit).count();
            let expected = (1.0 - quantile) * outcomes.len() as f64;
            // The square root of a count has a standard deviation of about a half.
            let deviations = 2.0 * ((late as f64).sqrt() - expected.sqrt());
            let is_clear = deviations.abs() > CLEAR && late.max(expected as usize) > FEW;
            let is_over = late > allowed || outcomes.len() as u64 == trials;
            if is_over { Some(late <= allowed) } else { is_clear.then_some(deviations < 0.0) }
        };
        let outcomes = changed.sample((trials, u64::MAX >> 32), run, |o| verdict(o).is_some())?;
        Ok(verdict(&outcomes) == Some(true))
    };
    if !holds(LEAST)? {
        return Ok(0.0);
    }
    let (start, last) = ((limit / 4_096.0).max(LEAST), LONGEST.min(FARTHEST * limit));
    let steps =
        std::iter::successors(Some(start), |&step| (step < last).then(|| last.min(2.0 * step)));
    last_to_hold(LEAST, steps, PRECISION, holds)
}

/// The largest median of `cost` at which elections after that `failure` do not loop. It is
/// infinite if they loop at none of the [`CLIFF_STEPS`], 0 if they always loop, and NaN if the
/// failure leaves no quorum.
pub(crate) fn cliff(
    simulation: &Simulation,
    failure: Failure,
    cost: Cost,
    run: &mut Run,
) -> Result<f64> {
    let struck = Simulation { faults: FaultPlan::Named(failure), ..simulation.clone() };
    if !struck.has_quorum() {
        return Ok(f64::NAN);
    }
    climb(|median| {
        let cluster = struck.cluster.with_median(cost, median).thinned();
        let horizon =
            (simulation.horizon + struck.span() + 100.0 * cluster.election_time()).min(LONGEST);
        let changed =
            Simulation { cluster, horizon, most_terms: struck.looping_terms(), ..struck.clone() };
        let loops = |outcomes: &[Outcome]| {
            outcomes.iter().filter(|o| o.serving.is_infinite()).count() as f64
        };
        let is_plain =
            |outcomes: &[Outcome]| loops(outcomes) > 3.0 + 2.0 * LOOPING * outcomes.len() as f64;
        let outcomes = changed.sample(CLIFF_EFFORT, run, is_plain)?;
        Ok(loops(&outcomes) <= LOOPING * outcomes.len() as f64)
    })
}

/// The largest of the costs that a cliff is looked for among, up to which all `holds`.
pub(super) fn climb(mut holds: impl FnMut(f64) -> Result<bool>) -> Result<f64> {
    if !holds(CLIFF_STEPS[0])? {
        return Ok(0.0);
    }
    last_to_hold(CLIFF_STEPS[0], CLIFF_STEPS[1..].iter().copied(), CLIFF_PRECISION, holds)
}

/// The largest value that `holds`, starting from `below`, which does. A larger cost is not always
/// worse, so bisecting the whole range could skip the first trouble. This climbs the `steps` until
/// one fails, and bisects only that last stretch.
fn last_to_hold(
    mut below: f64,
    steps: impl Iterator<Item = f64>,
    precision: f64,
    mut holds: impl FnMut(f64) -> Result<bool>,
) -> Result<f64> {
    for mut above in steps {
        if holds(above)? {
            below = above;
            continue;
        }
        while above > below * precision {
            let middle = (below * above).sqrt();
            *(if holds(middle)? { &mut below } else { &mut above }) = middle;
        }
        return Ok(below);
    }
    Ok(f64::INFINITY)
}
