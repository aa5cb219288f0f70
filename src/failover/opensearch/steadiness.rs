//! Whether the checks between healthy nodes pass.
//!
//! A trial ends once the cluster is at rest, so it would never see that checks go on failing because
//! a round trip takes longer than their timeout. That is worked out here from the latencies. A link
//! is *steady* unless most checks across it time out, so that one end keeps giving up on the other.
//! A leader counts as in power only with a quorum on steady links.

use super::node::set::{Id, NodeSet};
use super::steps;
use super::trial::LONG_ENOUGH;
use crate::failover::{Cluster, Cost, Latency};
use crate::model::settings::Setting::{self, *};
use crate::model::settings::Settings;
use crate::seed::Seed;

/// The round trips that are drawn to learn how often a check times out. They have a fixed seed, so
/// the answer depends on the cluster alone.
const DRAWS: u32 = 4_096;

/// The settings of the followers' checks on the leader, or of its checks on them.
#[derive(Clone, Copy)]
pub struct Checks {
    pub interval: Setting,
    pub timeout: Setting,
    pub retry_count: Setting,
}

/// How checks fare across one link between healthy nodes.
#[derive(Clone, Copy)]
pub struct Reliability {
    /// The share of checks that time out.
    late: f64,
    /// The mean milliseconds until they give up on the node. Infinite if they hardly ever do.
    pub lifetime: f64,
}

impl Reliability {
    pub fn is_steady(self) -> bool {
        self.late <= 0.5 || self.lifetime >= LONG_ENOUGH
    }
}

impl Checks {
    pub const ON_LEADER: Self = Self {
        interval: LeaderCheckInterval,
        timeout: LeaderCheckTimeout,
        retry_count: LeaderCheckRetryCount,
    };
    pub const ON_FOLLOWER: Self = Self {
        interval: FollowerCheckInterval,
        timeout: FollowerCheckTimeout,
        retry_count: FollowerCheckRetryCount,
    };
    pub const BOTH: [Self; 2] = [Self::ON_LEADER, Self::ON_FOLLOWER];

    fn values(self, settings: &Settings) -> [f64; 3] {
        [self.interval, self.timeout, self.retry_count].map(|setting| settings.get(setting) as f64)
    }

    /// The longest pause, in milliseconds, that the checked node is sure to survive. At worst a check
    /// leaves just as the pause begins, and the node must then answer the last retry in time.
    pub fn longest_pause(self, cluster: &Cluster) -> f64 {
        let [interval, timeout, retries] = self.values(&cluster.settings);
        let trip = 2.0 * cluster.cost(Cost::Latency).p99();
        (retries * (timeout + interval) - interval - trip).max(0.0)
    }

    /// The timeout at which they wait that many milliseconds: [`Self::longest_pause`], solved for it.
    pub fn timeout_to_outlast(self, settings: &Settings, silence: f64) -> f64 {
        let [interval, _, retries] = self.values(settings);
        (silence - (retries - 1.0) * interval) / retries
    }

    fn across(self, cluster: &Cluster, (a, b): (usize, usize)) -> Reliability {
        let [interval, timeout, retries] = self.values(&cluster.settings);
        let trips = [cluster.latency.between(a, b), cluster.latency.between(b, a)];
        let work = std::iter::repeat_n(&cluster.processing, steps::during_check(cluster.nodes));
        let parts = trips.into_iter().chain(work);
        if parts.clone().map(|part| part.longest()).sum::<f64>() <= timeout {
            return Reliability { late: 0.0, lifetime: f64::INFINITY };
        }
        let (rng, mut late, mut waited) = (&mut Seed::new(0).generator(), 0, 0.0);
        for _ in 0..DRAWS {
            let time: f64 = parts.clone().map(|part| part.sample(rng)).sum();
            (late, waited) = (late + u32::from(time > timeout), waited + time.min(timeout));
        }
        // The mean number of checks until `retries` in a row fail, if each does with this chance.
        let chance = f64::from(late) / f64::from(DRAWS);
        let checks =
            if late == DRAWS { retries } else { (chance.powf(-retries) - 1.0) / (1.0 - chance) };
        Reliability { late: chance, lifetime: checks * (interval + waited / f64::from(DRAWS)) }
    }

    /// Each pair of eligible nodes, with how these checks fare between them.
    pub fn links(self, cluster: &Cluster) -> impl Iterator<Item = ((usize, usize), Reliability)> {
        let everywhere =
            matches!(cluster.latency, Latency::Uniform(_)).then(|| self.across(cluster, (0, 0)));
        let pairs = (0..cluster.nodes).flat_map(|a| (0..a).map(move |b| (a, b)));
        pairs.map(move |pair| (pair, everywhere.unwrap_or_else(|| self.across(cluster, pair))))
    }
}

/// For each eligible node, itself and the eligible nodes to which its link is steady.
pub fn steady_peers(cluster: &Cluster) -> Vec<NodeSet> {
    let mut peers = vec![NodeSet::all(cluster.nodes); cluster.nodes];
    for checks in Checks::BOTH {
        for ((a, b), _) in checks.links(cluster).filter(|link| !link.1.is_steady()) {
            peers[a].remove(b as Id);
            peers[b].remove(a as Id);
        }
    }
    peers
}
