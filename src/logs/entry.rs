//! What one line of a log says, whichever server and layout it came from.

use crate::failover::EventKind;

/// Milliseconds since 1970.
pub type Time = i64;
/// A node, by its place in the list of names.
pub type Node = usize;

/// Names a cluster state. The order is that of their publication.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State {
    pub term: u64,
    pub version: u64,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub time: Time,
    /// Whose log it is.
    pub node: Node,
    pub fact: Fact,
    /// Whether the time stamp named its zone. If not, it was read as UTC.
    pub is_zoned: bool,
    pub origin: Origin,
}

/// Where a line stands, so that a finding can cite it.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub source: usize,
    pub line: u64,
    /// Its message, shortened.
    pub quote: Box<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fact {
    /// Its process has begun. Only once it is `Booting` does it look for a leader.
    Loading,
    Booting,
    Stopping,
    /// As a follower, it declared its leader failed.
    Lost {
        leader: Node,
        why: Symptom,
    },
    /// It struck the leader from `state`, the last that it had applied.
    Leaderless {
        leader: Node,
        state: State,
        why: Exit,
    },
    /// It has computed the first state of a term that it won. It may be deposed already.
    Won(State),
    /// As leader, it has computed a state with other members.
    Computed(State),
    /// It began to apply a committed state. With `is_new`, its last had another leader or none.
    Applying {
        leader: Node,
        state: State,
        is_new: bool,
    },
    /// That state, computed or applied, no longer has `peer`.
    Removed {
        peer: Node,
        state: State,
        why: Symptom,
    },
    /// A state has this eligible node anew.
    Added(Node),
    /// Its publication was not committed.
    Failed,
    /// Its publication of `version` is overdue at `peer`, which has stored it if it `is_applying`.
    Waiting {
        peer: Node,
        version: u64,
        is_applying: bool,
    },
    /// As leader, it gave up on this member.
    Faulty(Node),
    /// It could not connect to this member.
    Unreachable(Node),
    /// It had voted for `candidate` in `term`, to no avail.
    VainVote {
        candidate: Node,
        term: u64,
    },
    /// It has been a candidate for ten seconds more.
    NoLeader {
        outlook: Outlook,
        term: u64,
        accepted_term: u64,
    },
    /// Some work, with the time that the line states for it.
    Took {
        work: Work,
        millis: u32,
        is_warning: bool,
    },
    /// Some work, with the time between the lines that open and close it.
    Timed {
        work: Work,
        millis: u32,
    },
    /// A step of the election itself, which only DEBUG shows. A term of 0 was not stated.
    Step {
        kind: EventKind,
        term: u64,
        peer: Option<Node>,
        detail: u64,
    },
}

/// How a node's checks of another failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Symptom {
    Disconnected,
    TimedOut,
    /// Several checks failed, and the log does not say how.
    FailedChecks,
    Refused,
    Unhealthy,
    Lagging,
    Unstated,
}

/// Why a node became a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exit {
    LeaderFailed,
    HigherTerm,
    FailedPublication,
    Abdicated,
}

/// What a candidate makes of the nodes that it has found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Outlook {
    Quorum,
    NoQuorum,
    /// It has never been in a cluster.
    Unformed,
    /// It is not eligible, or is unhealthy.
    Unstated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Work {
    /// Computing the state for a win or a change of members.
    ComputeMembers,
    ComputeOther,
    /// A term's first state is written in full, and later ones as changes.
    WriteAll,
    WriteChanges,
    Apply,
}

impl Fact {
    /// The term that some node had reached by the time of this line.
    pub fn term(self) -> Option<u64> {
        use Fact::*;
        match self {
            Won(state) | Computed(state) => Some(state.term),
            Leaderless { state, .. } | Applying { state, .. } | Removed { state, .. } => {
                Some(state.term)
            }
            VainVote { term, .. } | NoLeader { term, .. } | Step { term, .. } => {
                (term > 0).then_some(term)
            }
            _ => None,
        }
    }
}

/// Those of some entries, in order of time, that lie from `first` to `last`.
pub fn during(entries: &[Entry], first: Time, last: Time) -> &[Entry] {
    let rest = &entries[entries.partition_point(|entry| entry.time < first)..];
    &rest[..rest.partition_point(|entry| entry.time <= last)]
}
