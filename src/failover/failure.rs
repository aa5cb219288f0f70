//! What goes wrong in a trial: a named failure or a user's script, and further nodes down.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::cluster::Cluster;
use super::engine::distribution::check_time;
use super::engine::fault::{Fault, Who};
use super::engine::script::named;
use super::opensearch::voters_among;
use crate::error::{Result, require};
use crate::limits::{self, Limit};
use crate::model::settings::Setting;

/// The nodes of a cold start boot within this many milliseconds.
const BOOT_SPREAD: f64 = 1_000.0;
/// Each step of a rolling restart comes once the cluster is at rest, or at the latest this many
/// milliseconds after the one before. That is about as long as a server takes to start.
const RESTART_STEP: f64 = 30_000.0;

/// A ready-made script of faults.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// The leader dies and its connections close.
    Crash,
    /// The leader stops answering, which only timeouts reveal.
    Silent,
    /// A follower is cut off, and later returns.
    Rejoin,
    /// Every node boots, with its stored state, within a second.
    ColdStart,
    /// Every node in the leader's zone stops answering.
    Zone,
    /// Each eligible node in turn, from the last to the first, stops and starts again. Its outage
    /// is [`leaderless`](super::Outcome::leaderless), since the leader may be lost more than once.
    RollingRestart,
}

/// Further nodes that crash at time 0.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Down {
    /// This many eligible nodes other than the leader, drawn afresh for each trial.
    Any(usize),
    /// The eligible nodes with these numbers, counted from 0.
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

/// Which eligible node plays which role in one trial.
pub(super) struct Cast {
    /// The leader, then the nodes that are down, then the rest at random. In a cluster of even size
    /// the last has no vote, so the nodes that are down are taken from the voters first.
    order: Vec<usize>,
    /// How many nodes are down.
    down: usize,
}

impl Cast {
    pub fn draw(cluster: &Cluster, down: &Down, rng: &mut impl Rng) -> Self {
        let mut order: Vec<usize> = (0..cluster.nodes).collect();
        order.shuffle(rng);
        let named = match down {
            Down::Nodes(nodes) => &nodes[..],
            Down::Any(_) => &[],
        };
        let leader = cluster.leader.or(order.iter().copied().find(|id| !named.contains(id)));
        // The sort is stable and `false` comes first, so the rest stay shuffled.
        order.sort_by_key(|id| (Some(*id) != leader, !named.contains(id)));
        Self { order, down: down.count() }
    }

    pub fn leader(&self) -> usize {
        self.order[0]
    }

    /// The voting configuration before the failure.
    pub fn voters(&self) -> &[usize] {
        &self.order[..voters_among(self.order.len())]
    }
}

/// What goes wrong in every trial of a simulation.
#[derive(Debug, Clone)]
pub(crate) enum FaultPlan {
    Named(Failure),
    /// The user's own faults, each with its time in milliseconds, in order of time.
    Script(Vec<(f64, Fault)>),
}

impl FaultPlan {
    /// The steps of a user's script, which are the same in every trial. A named failure has none.
    pub fn given(&self) -> &[(f64, Fault)] {
        match self {
            Self::Named(_) => &[],
            Self::Script(steps) => steps,
        }
    }

    /// The steps that depend on the trial's cast or on chance: those of a named failure, and the
    /// crash of the nodes that are down.
    pub(super) fn draw(
        &self,
        cluster: &Cluster,
        cast: &Cast,
        rng: &mut impl Rng,
    ) -> Vec<(f64, Fault)> {
        let (leader, down) = (cast.leader(), &cast.order[1..][..cast.down]);
        let only = |node| vec![Who::Node(node)];
        let mut steps = match self {
            Self::Script(_) => Vec::new(),
            Self::Named(Failure::Crash) => vec![(0.0, Fault::Crash(only(leader)))],
            Self::Named(Failure::Silent) => vec![(0.0, Fault::Freeze(only(leader)))],
            Self::Named(Failure::Zone) => {
                vec![(0.0, Fault::Freeze(vec![Who::Zone(cluster.zones[leader].clone())]))]
            }
            Self::Named(Failure::Rejoin) => {
                // The follower stays away long enough for the leader to remove it, and returns at a
                // random point between two of its searches for peers.
                let search = cluster.settings.get(Setting::FindPeersInterval) as f64;
                let away = search * rng.random_range(1.0..2.0) + 2.0 * cluster.election_time();
                vec![(0.0, Fault::Disconnect(only(cast.order[1 + cast.down]))), (away, Fault::Heal)]
            }
            Self::Named(Failure::ColdStart) => {
                let nodes = (0..cluster.size()).filter(|node| !down.contains(node));
                let stop = (0.0, Fault::Crash(nodes.clone().map(Who::Node).collect()));
                let boot = |node| (rng.random_range(0.0..BOOT_SPREAD), Fault::Start(only(node)));
                [stop].into_iter().chain(nodes.map(boot)).collect()
            }
            Self::Named(Failure::RollingRestart) => {
                let nodes = (0..cluster.nodes).rev().filter(|node| !down.contains(node));
                let steps = nodes.flat_map(|n| [Fault::Crash(only(n)), Fault::Start(only(n))]);
                (0..).map(|step| f64::from(step) * RESTART_STEP).zip(steps).collect()
            }
        };
        if !down.is_empty() {
            steps.insert(0, (0.0, Fault::Crash(down.iter().copied().map(Who::Node).collect())));
        }
        steps
    }

    /// The time of the first step of a user's script, in milliseconds. 0 for a named failure.
    pub fn onset(&self) -> f64 {
        self.given().first().map_or(0.0, |step| step.0)
    }

    /// The time of the last step of a user's script, in milliseconds. 0 for a named failure.
    pub fn end(&self) -> f64 {
        self.given().last().map_or(0.0, |step| step.0)
    }

    /// Whether each step comes early if the cluster is at rest, as an operator would take it.
    pub fn is_paced(&self) -> bool {
        matches!(self, Self::Named(Failure::RollingRestart))
    }

    /// Whether the faults are spread over time, so that a trial's outage is its `leaderless`.
    /// `serving` would also count the healthy time before the last fault.
    pub fn is_spread(&self) -> bool {
        self.is_paced() || matches!(self, Self::Script(_))
    }

    /// The latest time for the last step of faults that [are spread](Self::is_spread), or else 0.
    pub fn span(&self, cluster: &Cluster) -> f64 {
        if self.is_paced() { 2.0 * cluster.nodes as f64 * RESTART_STEP } else { self.end() }
    }

    /// How many elections the faults may cause: one each, and at least one.
    pub fn elections(&self, cluster: &Cluster) -> u32 {
        if self.is_paced() {
            return cluster.nodes as u32;
        }
        (self.given().iter().filter(|step| !matches!(step.1, Fault::Heal)).count() as u32).max(1)
    }

    /// Whether a node or a link falls silent, which only timeouts reveal.
    pub fn is_silent(&self) -> bool {
        let is_silent = |(_, fault): &(f64, Fault)| match *fault {
            Fault::Freeze(_) => true,
            Fault::Partition { silent, .. } => silent,
            Fault::Loss { rate, .. } => rate == 1.0,
            _ => false,
        };
        matches!(self, Self::Named(Failure::Silent | Failure::Zone))
            || self.given().iter().any(is_silent)
    }

    /// Whether something falls silent and all faults come at one moment, so that a trial's times
    /// describe a single failover.
    pub fn falls_silent_at_once(&self) -> bool {
        self.is_silent() && self.onset() == self.end()
    }

    /// Whether a partial packet loss is never healed, so that the cluster never comes to rest. A
    /// total loss does not count, since it acts as a silent partition.
    pub fn stays_lossy(&self) -> bool {
        let faults = self.given().iter().rev().map(|step| &step.1);
        let mut lasting = faults.take_while(|fault| !matches!(fault, Fault::Heal));
        lasting.any(|fault| matches!(fault, Fault::Loss { rate, .. } if 0.0 < *rate && *rate < 1.0))
    }

    pub fn check(&self, cluster: &Cluster) -> Result<()> {
        match self {
            Self::Named(Failure::Rejoin) => {
                require!(
                    cluster.nodes > 1,
                    "nodes must be at least 2 for a follower to rejoin, got 1"
                );
            }
            Self::Named(Failure::Zone) => {
                require!(
                    !cluster.zones.is_empty(),
                    "failure is the loss of a zone, which needs a cluster in zones"
                );
            }
            Self::Named(_) => {}
            Self::Script(steps) => {
                limits::FAULTS.check("the number of faults in failure", steps.len() as u64)?;
                for (at, fault) in steps {
                    check_time("at", *at)?;
                    check_fault(fault, cluster)?;
                }
            }
        }
        Ok(())
    }
}

fn check_fault(fault: &Fault, cluster: &Cluster) -> Result<()> {
    for group in fault.groups() {
        require!(!group.is_empty(), "each fault in failure must name at least one node");
        group.iter().try_for_each(|who| check_who(who, cluster))?;
    }
    match fault {
        Fault::Loss { rate, .. } => {
            require!((0.0..=1.0).contains(rate), "rate must be from 0 to 1, got {rate}");
        }
        Fault::Slow { compute, disk, apply, .. } => {
            require!(
                compute.is_some() || disk.is_some() || apply.is_some(),
                "a slow node needs at least one of compute, disk and apply"
            );
        }
        Fault::Partition { groups, .. } => check_partition(groups, cluster)?,
        _ => {}
    }
    Ok(())
}

fn check_who(who: &Who, cluster: &Cluster) -> Result<()> {
    match who {
        Who::Node(node) => {
            Limit::new(0, cluster.size() as u64 - 1).check("each node in failure", *node as u64)?
        }
        Who::Zone(zone) => {
            let zones = cluster.zone_sizes().into_iter().map(|(zone, _)| format!("{zone:?}"));
            let zones = zones.reduce(|all, zone| format!("{all}, {zone}"));
            require!(
                cluster.zones.contains(zone),
                "failure names the zone {:?}, but the cluster has {:.200}",
                format!("{zone:.60}"),
                zones.as_deref().unwrap_or("no zones")
            );
        }
        Who::Leader => {}
    }
    Ok(())
}

fn check_partition(groups: &[Vec<Who>], cluster: &Cluster) -> Result<()> {
    require!(
        groups.len() > 1,
        "groups must be at least two, since a node in no group keeps all its links, got {}",
        groups.len()
    );
    // Which node leads differs from trial to trial, so the leader gets a number of its own here,
    // one past the last node's.
    let (leader, mut sides) = (cluster.size(), vec![None; cluster.size() + 1]);
    for (side, group) in groups.iter().enumerate() {
        for node in group.iter().flat_map(|who| named(who, leader, cluster.size(), &cluster.zones))
        {
            let node = usize::from(node);
            require!(
                *sides[node].get_or_insert(side) == side,
                "a partition in failure has {} in two groups",
                if node == leader { "the leader".to_owned() } else { format!("node {node}") }
            );
        }
    }
    Ok(())
}
