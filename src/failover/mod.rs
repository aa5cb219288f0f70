//! A seeded discrete-event simulation of a whole election, from a failure to a stable commit.
//!
//! ```
//! use splitvote::Run;
//! use splitvote::failover::{Cluster, Distribution, Failure, Latency, Simulation};
//!
//! let cluster = Cluster::new(3, Latency::Uniform(Distribution::constant(25.0)?))?;
//! let simulation = Simulation::new(cluster, Failure::Crash, 1)?;
//! let failovers = simulation.run(0..1_000, &mut Run::default())?;
//! // Finding peers, pre-voting, voting and publishing take twelve one-way trips at the least.
//! assert!(failovers.iter().all(|failover| failover.stable_commit > 12.0 * 25.0));
//! # Ok::<(), splitvote::Error>(())
//! ```

pub(crate) mod cluster;
mod engine;
mod opensearch;
pub(crate) mod outcome;
pub(crate) mod tune;

use std::ops::Range;

pub use cluster::{Cluster, Down, Failure};
pub use distribution::Distribution;
pub use engine::Latency;
pub(crate) use engine::distribution;
pub use opensearch::events::{Event, EventKind};
pub use outcome::Outcome;
pub use tune::{Advice, Goal, Prediction, Verdict, tune};

use crate::error::{Result, require};
use crate::limits::{self, Limit};
use crate::run::{Batch, Run, Watch};
use crate::seed::Seed;
use opensearch::trial::{Storage, Trial};
use opensearch::voters_among;

/// Rises whenever a seed's failovers change. Store it with outcomes that you mean to replay.
pub const MODEL_VERSION: u32 = 1;
/// Ten minutes.
pub(crate) const HORIZON: f64 = 600_000.0;

/// A cluster, a failure and a seed: an endless, numbered sequence of failovers.
#[derive(Debug, Clone)]
pub struct Simulation {
    cluster: Cluster,
    failure: Failure,
    down: Down,
    pub(crate) horizon: f64,
    pub(crate) seed: u64,
}

impl Simulation {
    /// Ranges given to [`Self::run`] must start at a multiple of this.
    pub const ALIGNMENT: u64 = 8;

    /// With no further nodes down, and a horizon of ten minutes.
    pub fn new(cluster: Cluster, failure: Failure, seed: u64) -> Result<Self> {
        cluster.check()?;
        require!(
            failure != Failure::Rejoin || cluster.nodes > 1,
            "nodes must be at least 2 for a follower to rejoin, got 1"
        );
        Ok(Self { cluster, failure, down: Down::Any(0), horizon: HORIZON, seed })
    }

    /// Has further nodes crash at the same moment.
    pub fn down(self, down: Down) -> Result<Self> {
        let others = self.cluster.nodes - 1 - usize::from(self.failure == Failure::Rejoin);
        Limit::new(0, others as u64).check("the number of nodes down", down.count() as u64)?;
        if let Down::Nodes(nodes) = &down {
            for (index, &node) in nodes.iter().enumerate() {
                Limit::new(0, self.cluster.nodes as u64 - 1)
                    .check("each node in down", node as u64)?;
                require!(!nodes[..index].contains(&node), "down names node {node} twice");
                require!(
                    self.cluster.leader != Some(node),
                    "down must not name the leader, node {node}"
                );
            }
        }
        Ok(Self { down, ..self })
    }

    /// Counts a trial as unsettled if its stable commit has not come after this many milliseconds.
    pub fn horizon(self, horizon: f64) -> Result<Self> {
        distribution::check_time("horizon", horizon)?;
        require!(horizon > 0.0, "horizon must be above 0, got {horizon}");
        Ok(Self { horizon, ..self })
    }

    /// Whether enough voters are left to elect anybody. If not, every trial ends at once.
    pub fn has_quorum(&self) -> bool {
        let lost = self.down.count() + usize::from(self.failure != Failure::Rejoin);
        voters_among(self.cluster.nodes) >= self.cluster.quorum() + lost
    }

    /// The outcome of each of these trials.
    pub fn run(&self, trials: Range<u64>, run: &mut Run) -> Result<Vec<Outcome>> {
        limits::FAILOVERS.check("trials", trials.end)?;
        if !self.has_quorum() {
            return Ok(trials.map(|_| Outcome::NOT_REACHED).collect());
        }
        type Share = (Storage, Vec<(u64, Vec<Outcome>)>);
        let play = |(storage, batches): &mut Share, batch: Batch, watch: &mut Watch| {
            let trials = (batch.start..).take(batch.len);
            let outcomes = trials.map(|trial| self.trial(trial, storage, None, watch));
            batches.push((batch.index, outcomes.collect::<Result<_>>()?));
            Ok(())
        };
        let shares = run.batches(trials, Self::ALIGNMENT, Share::default, play)?;
        let mut batches: Vec<_> = shares.into_iter().flat_map(|share| share.1).collect();
        batches.sort_unstable_by_key(|batch| batch.0);
        Ok(batches.into_iter().flat_map(|batch| batch.1).collect())
    }

    /// Replays one trial, and returns its events in order of time.
    pub fn trace(&self, trial: u64, run: &mut Run) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.trial(trial, &mut Storage::default(), Some(&mut events), &mut run.watch())?;
        events.sort_by(|a, b| a.time.total_cmp(&b.time));
        Ok(events)
    }

    fn trial(
        &self,
        trial: u64,
        storage: &mut Storage,
        trace: Option<&mut Vec<Event>>,
        watch: &mut Watch,
    ) -> Result<Outcome> {
        let world = Trial::new(self, Seed::new(self.seed).child(trial).generator(), storage, trace);
        if self.has_quorum() { world.run(watch) } else { Ok(Outcome::NOT_REACHED) }
    }

    /// The most events that one trial may take. A term's traffic grows with the square of the nodes.
    fn allowance(&self) -> u32 {
        1_000_000 + 2_000 * (self.cluster.nodes as u32).pow(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trial_inherits_nothing_from_the_one_before() {
        let latency = Latency::Uniform(Distribution::log_normal(25.0, 500.0).unwrap());
        let (cluster, run) = (Cluster::new(5, latency).unwrap(), &mut Run::default());
        for failure in [Failure::Crash, Failure::Silent, Failure::Rejoin] {
            // A short horizon cuts trials off with probes and joins under way.
            for horizon in [300.0, 1_000.0, HORIZON] {
                let simulation =
                    Simulation { horizon, ..Simulation::new(cluster.clone(), failure, 1).unwrap() };
                for (trial, outcome) in (0..).zip(simulation.run(0..200, run).unwrap()) {
                    let alone =
                        simulation.trial(trial, &mut Storage::default(), None, &mut run.watch());
                    assert_eq!(alone.unwrap(), outcome);
                }
            }
        }
    }
}
