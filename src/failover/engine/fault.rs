//! What can be done to a cluster.

use super::distribution::Distribution;

/// The nodes that a fault strikes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Who {
    /// Counted from 0, with the data nodes after the eligible ones.
    Node(usize),
    /// Every node in this zone.
    Zone(String),
    /// The node that leads at that moment or, if none does, the one that this last stood for.
    /// In [`Fault::Start`] it is the latest that failed as the leader and is still down.
    Leader,
}

/// One step of a script.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Fault {
    /// Their processes die, and their connections close.
    Crash(Vec<Who>),
    /// They stop, with their connections open.
    Freeze(Vec<Who>),
    /// They boot with their stored state. One that has not crashed does so first.
    Start(Vec<Who>),
    /// All their links close, while they run on.
    Disconnect(Vec<Who>),
    /// Cuts the links between the groups. A node in no group keeps all of its links.
    Partition {
        /// [`Who::Leader`] takes the leader out of any other group that has it.
        groups: Vec<Vec<Who>>,
        /// Whether packets vanish. Otherwise connections close, and new ones are refused.
        silent: bool,
    },
    /// Packets to and from them are lost, which delays messages as TCP's retransmissions do.
    Loss {
        /// Whose packets.
        who: Vec<Who>,
        /// What share of them, from 0 to 1.
        rate: f64,
    },
    /// They have other costs from then on. The leader is given one task, since an idle cluster
    /// would never notice.
    Slow {
        /// Whose costs.
        who: Vec<Who>,
        /// Computing a state.
        compute: Option<Distribution>,
        /// A durable write.
        disk: Option<Distribution>,
        /// Applying a state.
        apply: Option<Distribution>,
    },
    /// They are excluded from voting, so a leader among them abdicates.
    Exclude(Vec<Who>),
    /// Ends every disconnection, partition, loss, slowness and freeze.
    Heal,
}

impl Fault {
    /// The lists of nodes that it names.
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
