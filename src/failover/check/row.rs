//! One failure's verdict, in every zone that it can strike and at all the costs that may be true.

use super::doubt::{Doubt, variants};
use super::judge::{Judge, Judged};
use super::{Criteria, Standing};
use crate::error::Result;
use crate::failover::headroom::{LOOPING, cliff, climb};
use crate::failover::simulation::HORIZON;
use crate::failover::tune::quantile_of;
use crate::failover::{Cluster, Cost, Failure, Outcome, Simulation};
use crate::run::Run;

/// Other costs, zones and settings are first tried with at most this many data nodes. More make
/// little difference to an election, and take much longer to simulate.
const FEW_DATA_NODES: usize = 4;
/// The most trials, and about the most events, for each cost that the headroom's search tries.
const HEADROOM_EFFORT: (u64, u64) = (1_000, 1_000_000);

/// How a cluster fares after one kind of failure. Times are milliseconds.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Row {
    /// What goes wrong.
    pub failure: Failure,
    /// The verdict.
    pub standing: Standing,
    /// The simulation at the stated costs. For a zone, its leader is in the one whose loss is worst.
    pub simulation: Simulation,
    /// The outcomes of that simulation's first trials, in order.
    pub outcomes: Vec<Outcome>,
    /// The highest upper end of the quantile's 95% interval, at any of the costs that were tried.
    pub high: f64,
    /// The costs that make the verdict unknown, if any do.
    pub doubt: Option<Doubt>,
    /// Roughly the longest that computing a state may take before the limit is missed or elections
    /// loop. It is infinite if that is over 10 s, and NaN if no quorum is left.
    pub headroom: f64,
}

impl Row {
    /// Takes what its verdict needs from the `events`.
    pub(super) fn of(
        cluster: &Cluster,
        failure: Failure,
        criteria: &Criteria,
        (seed, events): (u64, &mut u64),
        run: &mut Run,
    ) -> Result<Self> {
        let judge = &mut Judge::of(criteria, failure, *events);
        let cases = cases(cluster, failure, judge.limit, seed)?;
        let (mut standing, cases) = match cases.len() {
            1 => (Standing::Holds, cases),
            _ => worst_of_each_size(cases, judge, run)?,
        };
        let own = judge.measure(cases[0].clone(), run)?;
        standing = if own.standing == Standing::Holds { standing } else { own.standing };
        let has_quorum = own.outcomes.iter().all(|outcome| outcome.has_quorum);
        let (mut high, mut doubt, mut headroom) = (own.high, None, f64::NAN);
        if has_quorum {
            if standing != Standing::Unknown {
                (standing, high, doubt) = across_costs(&cases, &own, standing, judge, run)?;
            }
            let limit = criteria.limit(failure).map(|limit| thinned_limit(&own, limit, judge, run));
            let limit = limit.transpose()?;
            for case in &cases {
                headroom = headroom.min(room(case, failure, limit, criteria.quantile, run)?);
            }
            // The search is rough, and a row that is missed at its own cost has no room above it.
            if own.standing == Standing::Missed && headroom >= cluster.compute.median() {
                headroom = 0.0;
            }
        }
        let Judged { simulation, outcomes, .. } = own;
        *events = judge.events;
        Ok(Self { failure, standing, simulation, outcomes, high, doubt, headroom })
    }
}

impl Judge {
    pub(super) fn of(criteria: &Criteria, failure: Failure, events: u64) -> Self {
        let limit = criteria.limit(failure).unwrap_or(HORIZON);
        Self { limit, quantile: criteria.quantile, events }
    }
}

/// The simulations of a failure: one, or for a zone one with the leader in each.
pub(super) fn cases(
    cluster: &Cluster,
    failure: Failure,
    limit: f64,
    seed: u64,
) -> Result<Vec<Simulation>> {
    let first_in = |(zone, _)| cluster.zones.iter().position(|other| other == zone);
    let leaders = match failure {
        Failure::Zone => cluster.zone_sizes().into_iter().map(first_in).collect(),
        _ => vec![None],
    };
    let case = |leader| {
        let simulation = Simulation::new(Cluster { leader, ..cluster.clone() }, failure, seed)?;
        Ok(Simulation { horizon: simulation.span() + limit.max(HORIZON), ..simulation })
    };
    leaders.into_iter().map(case).collect()
}

/// The gravest standing of these zones, and the worst zone of each size, the worst of all first.
/// Slower nodes can change which size is worst, since the more are left, the sooner they loop.
fn worst_of_each_size(
    cases: Vec<Simulation>,
    judge: &mut Judge,
    run: &mut Run,
) -> Result<(Standing, Vec<Simulation>)> {
    let judged = |case: Simulation| Ok((judge.decide(thinned(&case), run)?.gravity(), case));
    let mut ranked = cases.into_iter().map(judged).collect::<Result<Vec<_>>>()?;
    ranked.sort_by(|(a, _), (b, _)| b.partial_cmp(a).expect("an outage is never NaN"));
    let (standing, mut sizes) = (ranked[0].0.0, Vec::new());
    let is_new = |Simulation { cluster, .. }: &Simulation| {
        let own = cluster.leader.map(|leader| &cluster.zones[leader]);
        let size = cluster.zones.iter().filter(|&zone| Some(zone) == own).count();
        sizes.push(size);
        sizes.iter().filter(|&&other| other == size).count() == 1
    };
    Ok((standing, ranked.into_iter().map(|(_, case)| case).filter(is_new).collect()))
}

/// Tries the costs that could overturn the `standing`: slower ones if it holds, and faster ones if it
/// is missed. Returns the standing then, the highest upper end that it saw, and any costs that
/// overturn it.
///
/// Each is tried with few data nodes. The one that comes closest is tried again with them all,
/// unless it uses under half of the limit.
fn across_costs(
    cases: &[Simulation],
    own: &Judged,
    standing: Standing,
    judge: &mut Judge,
    run: &mut Run,
) -> Result<(Standing, f64, Option<Doubt>)> {
    let holds = standing == Standing::Holds;
    let (mut high, mut closest, limit) = (own.high, None, judge.limit);
    // Costs at which the events ran out before any trial was late are not to blame.
    let unknown = |found: &Judged, high, doubt| {
        let is_late = |outcome| found.simulation.outage(outcome) > limit;
        (Standing::Unknown, high, (!holds || found.outcomes.iter().any(is_late)).then_some(doubt))
    };
    // A row is missed as long as one zone is, so faster costs need to be tried in the worst alone.
    for case in &cases[..if holds { cases.len() } else { 1 }] {
        for (doubt, cluster) in variants(&case.cluster, holds) {
            let variant = Simulation { cluster, ..case.clone() };
            let mut found = judge.decide(thinned(&variant), run)?;
            // Fewer data nodes can only flatter it, so a miss is overturned only with them all.
            if !holds && found.standing != standing && is_thinned(&variant) {
                found = judge.decide(variant.clone(), run)?;
            }
            high = if holds { high.max(found.high) } else { high };
            if found.standing != standing {
                return Ok(unknown(&found, high, doubt));
            }
            if holds && closest.as_ref().is_none_or(|&(value, _, _)| found.value > value) {
                closest = Some((found.value, doubt, variant));
            }
        }
    }
    if let Some((_, doubt, variant)) = closest
        && is_thinned(&variant)
        && 2.0 * high > limit
    {
        let found = judge.decide(variant, run)?;
        high = high.max(found.high);
        if found.standing != standing {
            return Ok(unknown(&found, high, doubt));
        }
    }
    Ok((standing, high, None))
}

pub(super) fn thinned(simulation: &Simulation) -> Simulation {
    let mut thinned = simulation.clone();
    thinned.cluster.data_nodes = thinned.cluster.data_nodes.min(FEW_DATA_NODES);
    thinned
}

pub(super) fn is_thinned(simulation: &Simulation) -> bool {
    simulation.cluster.data_nodes > FEW_DATA_NODES
}

/// The limit that stands for this one when data nodes are left out. It is lower by the share of the
/// outage that they add.
fn thinned_limit(own: &Judged, limit: f64, judge: &Judge, run: &mut Run) -> Result<f64> {
    if !is_thinned(&own.simulation) || own.value.is_infinite() {
        return Ok(limit);
    }
    let few = thinned(&own.simulation);
    let outcomes = few.sample(HEADROOM_EFFORT, run, |_| false)?;
    let value = quantile_of(&outcomes, judge.quantile, |outcome| few.outage(outcome));
    Ok(limit * (value / own.value).min(1.0))
}

/// [`Row::headroom`] for one case.
fn room(
    case: &Simulation,
    failure: Failure,
    limit: Option<f64>,
    quantile: f64,
    run: &mut Run,
) -> Result<f64> {
    let Some(limit) = limit else { return cliff(case, failure, Cost::Compute, run) };
    climb(|median| {
        let cluster = case.cluster.with_median(Cost::Compute, median);
        let changed = thinned(&Simulation { cluster, ..case.clone() }).cut_off(limit);
        // By how many trials the late ones, or the looping ones, exceed what is allowed.
        let excess = |outcomes: &[Outcome], leeway: f64| {
            let late = outcomes.iter().filter(|o| changed.outage(o) > limit).count();
            let loops = outcomes.iter().filter(|o| o.terms >= changed.looping_terms()).count();
            let over = |count, share| count as f64 - leeway * share * outcomes.len() as f64;
            over(late, 1.0 - quantile).max(over(loops, LOOPING))
        };
        let outcomes = changed.sample(HEADROOM_EFFORT, run, |some| excess(some, 2.0) > 3.0)?;
        Ok(excess(&outcomes, 1.0) <= 0.0)
    })
}
