//! The cluster to simulate: its nodes, network and settings, and how long the nodes' work takes.

use super::engine::Latency;
use super::engine::distribution::Distribution;
use super::opensearch::voters_among;
use crate::error::{Result, require};
use crate::limits;
use crate::model::settings::Settings;

/// A local cost that the user did not give, in milliseconds.
pub(crate) struct DefaultCost {
    pub median: f64,
    pub p99: f64,
    /// The largest median that real clusters reach, if they differ much in this cost. Tuning
    /// assumes that it may be anything up to that.
    pub slowest: Option<f64>,
}

// These were fitted once, to recordings of real clusters taken together (`docs/validation.md`).
pub(crate) const DISK: DefaultCost = DefaultCost { median: 1.5, p99: 9.0, slowest: Some(500.0) };
pub(crate) const COMPUTE: DefaultCost = DefaultCost { median: 2.0, p99: 9.0, slowest: Some(2e3) };
pub(crate) const APPLY: DefaultCost = DefaultCost { median: 0.3, p99: 2.0, slowest: Some(2e3) };
pub(crate) const PROCESSING: DefaultCost = DefaultCost { median: 0.2, p99: 3.8, slowest: None };

impl DefaultCost {
    pub fn is(&self, time: &Distribution) -> bool {
        time.median() == self.median && (time.p99() - self.p99).abs() < 1e-9
    }

    fn distribution(&self) -> Result<Distribution> {
        let time = Distribution::log_normal(self.median, self.p99)?;
        self.slowest.into_iter().try_fold(time, |time, slowest| time.uncertain(0.0, slowest))
    }
}

pub(crate) const DEFAULT_PROBE_ROUND_TRIPS: u64 = 3;

/// One of the durations that describe a cluster, for choosing which to vary.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cost {
    /// Computing a cluster state.
    Compute,
    /// A durable write.
    Disk,
    /// Applying a committed state.
    Apply,
    /// Sending or handling a message.
    Processing,
    /// The one-way latency of the slowest link. The other links change in proportion.
    Latency,
}

impl Cost {
    /// The costs that differ much between clusters, and that can be estimated from logs.
    pub(crate) const WORK: [Self; 3] = [Self::Compute, Self::Disk, Self::Apply];
}

/// The nodes of a cluster, and what their work costs. All times are in milliseconds.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cluster {
    /// How many nodes are cluster-manager-eligible, the lost leader included.
    pub nodes: usize,
    /// The one-way latency between nodes.
    pub latency: Latency,
    /// The server's settings, which are the same on every node.
    pub settings: Settings,
    /// The time for a durable write.
    pub disk: Distribution,
    /// The time to compute a new cluster state.
    pub compute: Distribution,
    /// The time for one step of sending or handling a message. A message takes several.
    pub processing: Distribution,
    /// The round trips that it takes to open a connection to a peer: one for TCP, two for the
    /// server's handshakes, and more with TLS.
    pub probe_round_trips: u64,
    /// The leader before the failure. With none given, each trial draws one.
    pub leader: Option<usize>,
    /// The time to apply a committed state.
    pub apply: Distribution,
    /// How many further members are not eligible. They are numbered after the eligible nodes, and
    /// data node k has the latencies and zone of eligible node k mod `nodes`.
    pub data_nodes: usize,
    /// The zone of each eligible node. Empty if the cluster has no zones.
    pub zones: Vec<String>,
    /// The time that writing a whole state takes on top of `disk`. Each node does that for the first
    /// state of a term. It grows with the number of indices, and is 0 by default.
    pub full_write: Distribution,
}

impl Cluster {
    /// A cluster of `nodes` eligible nodes, with the default settings and local costs. The costs of
    /// computing, writing and applying are marked [uncertain](Distribution::uncertain).
    ///
    /// Returns an error if `nodes` is not from 1 to 100, or a latency matrix is not `nodes` by
    /// `nodes`.
    pub fn new(nodes: usize, latency: Latency) -> Result<Self> {
        let cluster = Self {
            nodes,
            latency,
            settings: Settings::default(),
            disk: DISK.distribution()?,
            compute: COMPUTE.distribution()?,
            processing: PROCESSING.distribution()?,
            probe_round_trips: DEFAULT_PROBE_ROUND_TRIPS,
            leader: None,
            apply: APPLY.distribution()?,
            data_nodes: 0,
            zones: Vec::new(),
            full_write: Distribution::constant(0.0)?,
        };
        cluster.check().map(|()| cluster)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let nodes = self.nodes;
        limits::NODES.check("nodes", nodes as u64)?;
        limits::DATA_NODES.check("data_nodes", self.data_nodes as u64)?;
        require!(
            self.zones.is_empty() || self.zones.len() == nodes,
            "zones must name a zone for each of the {nodes} eligible nodes, got {}",
            self.zones.len()
        );
        limits::PROBE_ROUND_TRIPS.check("probe_round_trips", self.probe_round_trips)?;
        limits::Limit::new(0, nodes as u64 - 1).check("leader", self.leader.unwrap_or(0) as u64)?;
        if let Latency::Matrix(rows) = &self.latency {
            let mut lengths = rows.iter().map(Vec::len).chain([rows.len()]);
            require!(
                lengths.all(|length| length == nodes),
                "a latency matrix must be {nodes} by {nodes}, with a row and a column for each node"
            );
        }
        Ok(())
    }

    /// How many nodes there are in all.
    pub(crate) fn size(&self) -> usize {
        self.nodes + self.data_nodes
    }

    /// Each zone, with the number of its eligible nodes.
    pub(super) fn zone_sizes(&self) -> Vec<(&str, usize)> {
        let places = self.zones.iter().enumerate();
        let firsts = places.filter(|&(node, zone)| !self.zones[..node].contains(zone));
        let size = |zone| self.zones.iter().filter(|other| *other == zone).count();
        firsts.map(|(_, zone)| (zone.as_str(), size(zone))).collect()
    }

    /// The zones whose loss can leave no quorum, each with whether it always does. In a cluster of
    /// even size, that may depend on which zone has the one node without a vote.
    #[cfg(feature = "python")]
    pub(crate) fn vital_zones(&self) -> Vec<(&str, bool)> {
        let spare = self.nodes - voters_among(self.nodes);
        let left = self.zone_sizes().into_iter().map(|(zone, size)| (zone, self.nodes - size));
        left.filter(|&(_, left)| left < self.quorum() + spare)
            .map(|(zone, left)| (zone, left < self.quorum()))
            .collect()
    }

    /// How many nodes make a quorum.
    pub(super) fn quorum(&self) -> usize {
        voters_among(self.nodes) / 2 + 1
    }

    /// The distribution of that cost. For the latency, it is that of the link with the highest
    /// median.
    pub(crate) fn cost(&self, cost: Cost) -> &Distribution {
        match cost {
            Cost::Compute => &self.compute,
            Cost::Disk => &self.disk,
            Cost::Apply => &self.apply,
            Cost::Processing => &self.processing,
            Cost::Latency => {
                let links =
                    (0..self.nodes).flat_map(|from| (0..self.nodes).map(move |to| (from, to)));
                let links = links
                    .filter(|(from, to)| from != to)
                    .map(|(from, to)| self.latency.between(from, to));
                links
                    .max_by(|a, b| a.median().total_cmp(&b.median()))
                    .unwrap_or(self.latency.between(0, 0))
            }
        }
    }

    /// This cluster with `time` for that cost. For the latency, every link keeps its shape and is
    /// scaled so that the slowest has the median of `time`.
    pub(crate) fn with(mut self, cost: Cost, time: Distribution) -> Self {
        match (cost, self.cost(cost).median()) {
            (Cost::Compute, _) => self.compute = time,
            (Cost::Disk, _) => self.disk = time,
            (Cost::Apply, _) => self.apply = time,
            (Cost::Processing, _) => self.processing = time,
            // A latency of zero cannot be scaled.
            (Cost::Latency, 0.0) => self.latency = Latency::Uniform(time),
            (Cost::Latency, own) => self.latency = self.latency.scaled(time.median() / own),
        }
        self
    }

    pub(crate) fn with_median(&self, cost: Cost, median: f64) -> Self {
        self.clone().with(cost, self.cost(cost).with_median(median))
    }

    /// Of the clusters that fit some logs, the one that the trial with this number has.
    pub(crate) fn in_trial(&self, trial: u64) -> Self {
        let latency = self.latency.in_trial(trial).into_owned();
        Self { latency, ..self.with_each_cost(|cost| cost.in_trial(trial).clone()) }
    }

    fn with_each_cost(&self, change: impl Fn(&Distribution) -> Distribution) -> Self {
        let [disk, compute, apply, processing, full_write] =
            [&self.disk, &self.compute, &self.apply, &self.processing, &self.full_write]
                .map(change);
        Self { disk, compute, apply, processing, full_write, ..self.clone() }
    }

    /// This cluster with at most 20 data nodes, for searches that run many trials. More would make
    /// little difference to an election, and take much longer to simulate.
    pub(crate) fn thinned(self) -> Self {
        Self { data_nodes: self.data_nodes.min(20), ..self }
    }

    /// Roughly the milliseconds from an election timer's firing to the commit, with no rival in the
    /// way: a round trip each to pre-vote, vote and publish, plus the local work. It serves as a
    /// scale for horizons and searches.
    pub(crate) fn election_time(&self) -> f64 {
        6.0 * self.cost(Cost::Latency).median()
            + self.compute.median()
            + 3.0 * self.disk.median()
            + self.full_write.median()
            + 60.0 * self.processing.median()
    }

    /// With latency and local costs multiplied by `factor`.
    pub(super) fn slowed(&self, factor: f64) -> Self {
        let latency = self.latency.scaled(factor);
        Self { latency, ..self.with_each_cost(|cost| cost.scaled(factor)) }
    }
}
