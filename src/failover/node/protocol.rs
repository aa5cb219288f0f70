//! Everything that goes into a node or comes out of it.

use super::set::{Id, NodeSet};
use crate::failover::trace::EventKind;
use crate::prevote::{AcceptedState, Response};

/// Ties a reply or a timer to the request that it belongs to, so that stale ones are ignored.
pub type Token = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClusterState {
    pub coordination: AcceptedState<NodeSet>,
    pub members: NodeSet,
}

/// The term and version that identify a [`ClusterState`].
pub type Stamp = (u64, u64);

impl ClusterState {
    pub fn stamp(&self) -> Stamp {
        (self.coordination.term, self.coordination.version)
    }

    pub fn has_quorum(&self, nodes: NodeSet) -> bool {
        self.coordination.has_quorum(nodes.iter().map(u64::from))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JoinRequest {
    pub term: u64,
    /// If it carries a vote in that term: the state that the voter had accepted when it voted.
    pub vote: Option<Stamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PublishAnswer {
    Accepted { with_vote: bool },
    NeedsFullState,
    Refused,
}

#[derive(Debug, Clone, Copy)]
pub enum Message {
    Handshake {
        token: Token,
        remaining: u8,
    },
    HandshakeReply {
        token: Token,
        remaining: u8,
    },
    PeersRequest {
        found: NodeSet,
    },
    PeersResponse {
        found: NodeSet,
        leader: Option<Id>,
        term: u64,
    },
    PreVoteRequest {
        token: Token,
        term: u64,
    },
    PreVoteResponse {
        token: Token,
        response: Response,
    },
    StartJoin {
        term: u64,
    },
    Join(JoinRequest),
    Validate(JoinRequest),
    Validated(JoinRequest),
    JoinReply(JoinRequest),
    /// With a `base`, this is a diff against that state.
    Publish {
        state: ClusterState,
        base: Option<Stamp>,
    },
    PublishReply {
        stamp: Stamp,
        answer: PublishAnswer,
    },
    Commit(Stamp),
    CommitReply(Stamp),
    LeaderCheck {
        token: Token,
    },
    FollowerCheck {
        token: Token,
        term: u64,
    },
    CheckReply {
        token: Token,
        passed: bool,
    },
}

impl Message {
    /// Checks go on for ever, also in a settled cluster.
    pub fn is_check(&self) -> bool {
        matches!(
            self,
            Self::LeaderCheck { .. } | Self::FollowerCheck { .. } | Self::CheckReply { .. }
        )
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Timer {
    FindPeers,
    ProbeTimeout {
        peer: Id,
        token: Token,
    },
    Attempt {
        token: Token,
    },
    CheckDue {
        peer: Id,
        token: Token,
    },
    CheckTimeout {
        peer: Id,
        token: Token,
    },
    PublishTimeout(Stamp),
    /// The answer to [`Effect::Compute`].
    Computed,
}

#[derive(Debug, Clone, Copy)]
pub enum Input<'a> {
    Message {
        from: Id,
        message: &'a Message,
    },
    Timer(&'a Timer),
    /// The connection to this peer closed, or could not be opened.
    Disconnected(Id),
}

/// A node does two things at once. Each has connections of its own, and so its own order on a link.
#[derive(Debug, Clone, Copy)]
pub enum Thread {
    /// Work under the coordinator's lock.
    Locked,
    /// Work that bypasses it, and so goes on during a write.
    Unlocked,
}

impl Thread {
    pub const COUNT: usize = 2;

    pub fn unlocked_if(bypasses_lock: bool) -> Self {
        if bypasses_lock { Self::Unlocked } else { Self::Locked }
    }
}

/// A handler's effects happen in order, so a write holds up everything after it.
#[derive(Debug, Clone, Copy)]
pub enum Effect {
    Send {
        to: Id,
        message: Message,
    },
    SetTimer {
        after: u64,
        timer: Timer,
    },
    Write,
    /// Open a fresh connection.
    Connect,
    /// Serialise a whole cluster state, ready to write it.
    Serialise,
    /// Compute a new cluster state, on a thread that holds nothing else up.
    Compute,
    Note {
        kind: EventKind,
        term: u64,
        peer: Option<Id>,
        detail: u64,
    },
}
