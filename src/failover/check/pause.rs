//! Whether a leader or a follower that pauses, as in a garbage collection, keeps its place.

use super::Standing;
use crate::error::Result;
use crate::failover::engine::distribution::LONGEST;
use crate::failover::opensearch::steadiness::Checks;
use crate::failover::{Cluster, Cost, Fault, Outcome, Simulation, Who};
use crate::run::Run;

/// The most trials, and about the most events, to show what the leader's pause costs.
const EFFORT: (u64, u64) = (1_000, 8_000_000);

/// The longest pauses that nodes are sure to survive, in milliseconds. They follow from the health
/// checks' settings, and are 0 if those checks fail at least daily with no pause at all.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pause {
    /// The verdict, which no cost decides.
    pub standing: Standing,
    /// Before its followers give up on a leader.
    pub leader: f64,
    /// Before the leader removes a follower.
    pub follower: f64,
    /// The simulation in which the leader pauses for as long as it must survive.
    pub simulation: Simulation,
    /// The outcomes of that simulation's first trials, in order.
    pub outcomes: Vec<Outcome>,
}

impl Pause {
    pub(super) fn of(cluster: &Cluster, pause: f64, seed: u64, run: &mut Run) -> Result<Self> {
        let [leader, follower] = Checks::BOTH.map(|checks| survived(checks, cluster));
        let script = [(0.0, Fault::Freeze(vec![Who::Leader])), (pause, Fault::Heal)];
        let simulation = Simulation::scripted(cluster.clone(), script, seed)?;
        let outcomes = simulation.sample(EFFORT, run, |_| false)?;
        let holds = outlasts(leader.min(follower), pause);
        let standing = if holds { Standing::Holds } else { Standing::Missed };
        Ok(Self { standing, leader, follower, simulation, outcomes })
    }
}

/// Whether the `longest` pause that is [`survived`] is enough.
pub(super) fn outlasts(longest: f64, pause: f64) -> bool {
    longest > 0.0 && longest >= pause
}

/// The longest pause that these checks are sure to outlast.
pub(crate) fn survived(checks: Checks, cluster: &Cluster) -> f64 {
    if cluster.size() == 1 {
        return f64::INFINITY;
    }
    let cluster = with_slowest_latency(cluster);
    let fails_anyway = checks.links(&cluster).any(|(_, link)| link.lifetime < LONGEST);
    if fails_anyway { 0.0 } else { checks.longest_pause(&cluster) }
}

/// With the latency at the top of its range, if it was fitted to logs.
pub(super) fn with_slowest_latency(cluster: &Cluster) -> Cluster {
    let range = cluster.cost(Cost::Latency).range();
    range.map_or_else(|| cluster.clone(), |(_, high)| cluster.with_median(Cost::Latency, high))
}
