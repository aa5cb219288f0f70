//! The faults that a script can inject, and the ways to name the nodes that they strike.

use super::distribution::Distribution;

/// The nodes that a fault strikes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Who {
    /// The node with this number, counted from 0, with the data nodes after the eligible ones.
    Node(usize),
    /// Every node in this zone.
    Zone(String),
    /// The node that leads at that moment or, if none does, the last that led at an earlier step of
    /// the script. In [`Fault::Start`] it is the latest node that crashed or froze as `Leader` and
    /// is still down.
    Leader,
}

/// One step of a script: what happens, and to which nodes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Fault {
    /// The nodes' processes die, and their connections close.
    Crash(Vec<Who>),
    /// The nodes stop with their connections open, so only timeouts reveal it.
    Freeze(Vec<Who>),
    /// The nodes boot with their stored state. Any that is still running or frozen is crashed
    /// first.
    Start(Vec<Who>),
    /// The nodes keep running, but their connections close and new ones are refused.
    Disconnect(Vec<Who>),
    /// Cuts the links between the groups. A node in no group keeps all of its links.
    Partition {
        /// At least two groups. [`Who::Leader`] takes the leader out of any other group that has
        /// it.
        groups: Vec<Vec<Who>>,
        /// Whether packets vanish. Otherwise connections close, and new ones are refused.
        silent: bool,
    },
    /// Packets to and from the nodes are lost, which delays messages as TCP's retransmissions do.
    Loss {
        /// The nodes whose packets are lost.
        who: Vec<Who>,
        /// The share of packets that is lost, from 0 to 1.
        rate: f64,
    },
    /// The nodes get other costs, in milliseconds. A cost of `None` stays as it is. The leader is
    /// also given one task, since an idle cluster would never notice the change.
    Slow {
        /// The nodes whose costs change.
        who: Vec<Who>,
        /// Computing a state.
        compute: Option<Distribution>,
        /// A durable write.
        disk: Option<Distribution>,
        /// Applying a state.
        apply: Option<Distribution>,
    },
    /// The nodes are excluded from voting for good, so a leader among them abdicates if another
    /// node can take over.
    Exclude(Vec<Who>),
    /// Ends every disconnection, partition, loss, slowness and freeze.
    Heal,
}

impl Fault {
    /// The lists of nodes that the fault names: one for each side of a partition, otherwise one or
    /// none.
    pub(crate) fn groups(&self) -> &[Vec<Who>] {
        match self {
            Self::Crash(who)
            | Self::Freeze(who)
            | Self::Start(who)
            | Self::Disconnect(who)
            | Self::Loss { who, .. }
            | Self::Slow { who, .. }
            | Self::Exclude(who) => std::slice::from_ref(who),
            Self::Partition { groups, .. } => groups,
            Self::Heal => &[],
        }
    }
}
