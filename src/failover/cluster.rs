//! The cluster to simulate, and how it fails.

use super::engine::Latency;
use super::engine::distribution::Distribution;
use super::opensearch::voters_among;
use crate::error::{Result, require};
use crate::limits;
use crate::model::settings::Settings;

/// The default local costs as (median, p99), fitted once to all the recorded scenarios together.
pub(crate) const DISK: (f64, f64) = (1.5, 9.0);
pub(crate) const COMPUTE: (f64, f64) = (2.0, 9.0);
pub(crate) const PROCESSING: (f64, f64) = (0.2, 3.8);
pub(crate) const DEFAULT_PROBE_ROUND_TRIPS: u64 = 3;

/// The cluster-manager-eligible nodes of a cluster, and what their work costs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cluster {
    /// How many there are, the lost leader included.
    pub nodes: usize,
    /// Between them.
    pub latency: Latency,
    /// The same on every node.
    pub settings: Settings,
    /// A durable write.
    pub disk: Distribution,
    /// Computing a new cluster state.
    pub compute: Distribution,
    /// Sending or handling a message.
    pub processing: Distribution,
    /// To find a peer: 2 handshakes, 1 for the TCP connection, and more with TLS.
    pub probe_round_trips: u64,
    /// The leader before the failure. With none given, each trial draws one.
    pub leader: Option<usize>,
}

impl Cluster {
    /// A cluster with the default settings and local costs.
    pub fn new(nodes: usize, latency: Latency) -> Result<Self> {
        let cost = |(median, p99)| Distribution::log_normal(median, p99);
        let cluster = Self {
            nodes,
            latency,
            settings: Settings::default(),
            disk: cost(DISK)?,
            compute: cost(COMPUTE)?,
            processing: cost(PROCESSING)?,
            probe_round_trips: DEFAULT_PROBE_ROUND_TRIPS,
            leader: None,
        };
        cluster.check().map(|()| cluster)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let nodes = self.nodes;
        limits::NODES.check("nodes", nodes as u64)?;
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

    /// How many nodes make a quorum.
    pub(super) fn quorum(&self) -> usize {
        voters_among(self.nodes) / 2 + 1
    }

    /// Roughly how long an election takes from its timer to its commit, with no rival in the way.
    pub(super) fn election_time(&self) -> f64 {
        let links = (0..self.nodes).flat_map(|from| (0..self.nodes).map(move |to| (from, to)));
        let latencies = links
            .filter(|(from, to)| from != to)
            .map(|(from, to)| self.latency.between(from, to).median());
        6.0 * latencies.fold(0.0, f64::max)
            + self.compute.median()
            + 3.0 * self.disk.median()
            + 60.0 * self.processing.median()
    }

    /// With latency and local costs multiplied by `factor`.
    pub(super) fn slowed(&self, factor: f64) -> Self {
        let slow = |time: &Distribution| time.scaled(factor);
        let latency = match &self.latency {
            Latency::Uniform(latency) => Latency::Uniform(slow(latency)),
            Latency::Matrix(rows) => {
                Latency::Matrix(rows.iter().map(|row| row.iter().map(slow).collect()).collect())
            }
        };
        let [disk, compute, processing] = [&self.disk, &self.compute, &self.processing].map(slow);
        Self { latency, disk, compute, processing, ..*self }
    }
}

/// What goes wrong at time 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// The leader dies and its connections close.
    Crash,
    /// The leader stops answering, which only timeouts reveal.
    Silent,
    /// A follower is cut off, and later returns.
    Rejoin,
}

/// Further nodes that crash at time 0.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Down {
    /// This many, drawn for each trial.
    Any(usize),
    /// These, counted from 0.
    Nodes(Vec<usize>),
}

impl Down {
    pub(super) fn count(&self) -> usize {
        match self {
            Self::Any(count) => *count,
            Self::Nodes(nodes) => nodes.len(),
        }
    }
}
