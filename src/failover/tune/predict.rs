//! The figures that advice shows for one set of settings, and the variants of a simulation that
//! tuning tries. The figures come from trials that play no part in the search, so that a winner's
//! luck there does not flatter them.

use super::{Goal, STRESS};
use crate::error::Result;
use crate::estimate::quantile::quantile;
use crate::failover::engine::distribution::{Distribution, LONGEST};
use crate::failover::failure::FaultPlan;
use crate::failover::headroom::cliff;
use crate::failover::opensearch::steadiness::Checks;
use crate::failover::outcome::Outcome;
use crate::failover::{Cluster, Cost, Failure, Fault, Simulation};
use crate::model::settings::{Setting, Settings};
use crate::run::Run;
use crate::seed::Seed;

/// About the most events to spend on a prediction's own `outcomes`.
const EVENTS: u64 = 6_000_000;
/// The same for each further figure, such as `stressed` or `cold_start`.
const SIDE_EVENTS: u64 = 1_500_000;
/// If at least this many trials have run and none has ended, more would say nothing new.
const HOPELESS: usize = 8;

/// How a cluster fares with one set of settings, in trials that played no part in the search. Times
/// are in milliseconds, and infinite if the trials at the quantile did not end.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Prediction {
    /// The simulation with these settings, which can replay any of the trials.
    pub simulation: Simulation,
    /// The outcomes of that simulation's first trials, in order.
    pub outcomes: Vec<Outcome>,
    /// The outage at the goal's quantile in those trials.
    pub value: f64,
    /// The same quantile in further trials, with latency and local costs tripled.
    pub stressed: f64,
    /// The same quantile after a cold start.
    pub cold_start: f64,
    /// How slow the nodes may get before elections loop after a crash.
    pub headroom: Headroom,
    /// How slow the nodes may get before elections loop in a cold start.
    pub cold_start_headroom: Headroom,
    /// The longest pause, such as a garbage collection, that a healthy leader is sure to survive
    /// without its followers giving up on it.
    pub pause: f64,
}

/// The largest median, in milliseconds, that a cost may have before one election in ten loops. It
/// is infinite if that is over 10 s, and NaN if no quorum is left.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Headroom {
    /// For computing a state.
    pub compute: f64,
    /// For a write.
    pub disk: f64,
}

impl Headroom {
    fn after(failure: Failure, simulation: &Simulation, run: &mut Run) -> Result<Self> {
        Ok(Self {
            compute: cliff(simulation, failure, Cost::Compute, run)?,
            disk: cliff(simulation, failure, Cost::Disk, run)?,
        })
    }
}

pub fn predict(simulation: &Simulation, goal: Goal, run: &mut Run) -> Result<Prediction> {
    let (outcomes, own) = sized(simulation, goal, EVENTS, run)?;
    Ok(Prediction {
        simulation: simulation.clone(),
        outcomes,
        value: own,
        stressed: value(&simulation.stressed().reseeded(2), goal, run)?,
        cold_start: value(&simulation.after(Failure::ColdStart).reseeded(3), goal, run)?,
        headroom: Headroom::after(Failure::Crash, simulation, run)?,
        cold_start_headroom: Headroom::after(Failure::ColdStart, simulation, run)?,
        pause: Checks::ON_LEADER.longest_pause(&simulation.cluster),
    })
}

/// The outage at the goal's quantile, without the other figures of a prediction.
pub fn value(simulation: &Simulation, goal: Goal, run: &mut Run) -> Result<f64> {
    Ok(sized(simulation, goal, SIDE_EVENTS, run)?.1)
}

/// Runs trials until about 100 lie beyond the goal's quantile (or the p99, if that is higher), or
/// about that many `events` are spent. Returns their outcomes and the outage at the quantile.
fn sized(
    simulation: &Simulation,
    goal: Goal,
    events: u64,
    run: &mut Run,
) -> Result<(Vec<Outcome>, f64)> {
    let outage = |outcome: &Outcome| simulation.outage(outcome);
    let is_hopeless = |outcomes: &[Outcome]| {
        outcomes.len() >= HOPELESS && outcomes.iter().all(|outcome| outage(outcome).is_infinite())
    };
    let outcomes =
        simulation.sample((goal.trials(100.0).round() as u64, events), run, is_hopeless)?;
    let value = quantile_of(&outcomes, goal.quantile, outage);
    Ok((outcomes, value))
}

pub fn quantile_of(outcomes: &[Outcome], level: f64, measure: impl Fn(&Outcome) -> f64) -> f64 {
    quantile(&mut outcomes.iter().map(measure).collect::<Vec<_>>(), level)
}

/// A horizon that suits the simulation, in milliseconds, rounded up to whole minutes. It leaves
/// time for many elections and, if a leader may fall silent, for noticing that and for the
/// publications that wait on it, which a term bump repeats.
pub fn horizon(simulation: &Simulation) -> f64 {
    use Setting::*;
    let get = |setting| simulation.cluster.settings.get(setting) as f64;
    let mut time = (100.0 * simulation.cluster.election_time())
        .max(5.0 * (get(InitialTimeout) + get(Duration)));
    time += simulation.span() + 10.0 * simulation.cluster.apply.median();
    if simulation.faults.is_silent() || matches!(simulation.faults, FaultPlan::Script(_)) {
        time += get(LeaderCheckRetryCount) * (get(LeaderCheckTimeout) + get(LeaderCheckInterval));
        time += 3.0 * get(PublishTimeout).min(60_000.0);
    }
    // In minutes: eight hours after the script's end.
    let longest = 480.0 + (simulation.span() / 60_000.0).ceil();
    ((time / 60_000.0).ceil().clamp(1.0, longest) * 60_000.0).min(LONGEST)
}

/// The variants of a simulation that tuning tries.
impl Simulation {
    /// With the script moved forward to begin at 0, which saves simulating the routine checks
    /// before its first fault. Further nodes that are down crash at 0, so then it stays as it is.
    pub(super) fn without_idle_start(&self) -> Self {
        let (mut early, idle) = (self.clone(), self.faults.onset());
        if let (FaultPlan::Script(steps), 0) = (&mut early.faults, self.down.count()) {
            steps.iter_mut().for_each(|step| step.0 -= idle);
            early.horizon -= idle;
        }
        early
    }

    pub(in crate::failover) fn with_settings(&self, settings: Settings) -> Self {
        let mut changed = self.clone();
        changed.cluster.settings = settings;
        changed
    }

    /// With another cluster, and a longer horizon if that needs one.
    pub(super) fn with_cluster(&self, cluster: Cluster) -> Self {
        let changed = Self { cluster, ..self.clone() };
        Self { horizon: horizon(&changed).max(self.horizon), ..changed }
    }

    /// With this failure in place of its own failure or script.
    pub(super) fn after(&self, failure: Failure) -> Self {
        let changed = Self { faults: FaultPlan::Named(failure), ..self.clone() };
        Self { horizon: horizon(&changed).max(self.horizon - self.span()), ..changed }
    }

    /// With latency, local costs and the horizon multiplied by [`STRESS`], the costs that a script
    /// gives to slow nodes included.
    pub(super) fn stressed(&self) -> Self {
        let mut faults = self.faults.clone();
        if let FaultPlan::Script(steps) = &mut faults {
            for (_, fault) in steps {
                if let Fault::Slow { compute, disk, apply, .. } = fault {
                    let costs = [compute, disk, apply].into_iter().flatten();
                    costs.for_each(|cost: &mut Distribution| *cost = cost.scaled(STRESS));
                }
            }
        }
        Self {
            faults,
            cluster: self.cluster.slowed(STRESS),
            horizon: self.horizon * STRESS,
            ..self.clone()
        }
    }

    /// With a seed derived from its own and from `label`. Each use has its own label, so that their
    /// trials are independent.
    pub(super) fn reseeded(&self, label: u64) -> Self {
        Self { seed: Seed::new(self.seed).word(label), ..self.clone() }
    }
}
