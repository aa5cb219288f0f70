//! Everything that goes into a node or comes out of it.

use super::set::{Id, NodeSet};
use crate::failover::engine::node;
pub use crate::failover::engine::node::Thread;
use crate::failover::opensearch::events::EventKind;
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
pub struct Note {
    pub kind: EventKind,
    pub term: u64,
    pub peer: Option<Id>,
    pub detail: u64,
}

pub struct Coordination;
pub type Effect = node::Effect<Coordination>;
pub type Input<'a> = node::Input<'a, Coordination>;

impl node::Protocol for Coordination {
    type Message = Message;
    type Timer = Timer;
    type Note = Note;

    fn is_routine(message: &Message) -> bool {
        message.is_check()
    }

    fn steps_to_fire(timer: &Timer) -> usize {
        usize::from(matches!(timer, Timer::Attempt { .. }))
    }
}
