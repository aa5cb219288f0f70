//! Everything that goes into a node or comes out of it.

use super::set::{Id, Members, NodeSet};
use crate::failover::engine;
use crate::failover::engine::node::{self, Carriage, Socket};
use crate::failover::opensearch::events::EventKind;
use crate::failover::opensearch::steps;
use crate::prevote::{AcceptedState, Response};

/// Ties a reply or a timer to the request that it belongs to, so that stale ones are ignored.
pub type Token = u32;

#[derive(Debug, Clone)]
pub struct ClusterState {
    pub coordination: AcceptedState<NodeSet>,
    pub members: Members,
    /// The nodes that an operator wants out of the voting configuration.
    pub excluded: NodeSet,
}

/// The term and version that identify a [`ClusterState`].
pub type Stamp = (u64, u64);

/// A state's place among those that have been published. A message carries this in its stead, and
/// so stays small however many members there are.
pub type Published = u32;

impl ClusterState {
    pub fn stamp(&self) -> Stamp {
        (self.coordination.term, self.coordination.version)
    }

    pub fn has_quorum(&self, nodes: NodeSet) -> bool {
        let AcceptedState { committed, accepted, .. } = self.coordination;
        committed.is_carried_by(nodes) && (accepted == committed || accepted.is_carried_by(nodes))
    }

    /// An excluded node may still win while either configuration counts on it.
    pub fn lets_win(&self, node: Id) -> bool {
        let AcceptedState { committed, accepted, .. } = self.coordination;
        !(self.excluded - committed - accepted).contains(node)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JoinRequest {
    pub term: u64,
    /// If it carries a vote in that term: the state that the voter had accepted when it voted.
    pub vote: Option<Stamp>,
}

/// Requests to join, each with its sender.
pub type Joins = Vec<(Id, JoinRequest)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PublishAnswer {
    Accepted { with_vote: bool },
    NeedsFullState,
    Refused,
}

/// One round trip of opening a connection, with `remaining` more to follow.
#[derive(Debug, Clone, Copy)]
pub struct Handshake {
    pub token: Token,
    pub remaining: u8,
}

impl Handshake {
    /// The last two round trips are the server's own. Any before them are those of TCP and TLS.
    pub fn is_the_servers(self) -> bool {
        self.remaining < 2
    }
}

#[derive(Debug, Clone, Copy)]
#[repr(u8)] // a plain tag is quicker to read than one that is packed into the fields
pub enum Message {
    Handshake(Handshake),
    HandshakeReply(Handshake),
    PeersRequest { found: NodeSet },
    PeersResponse { found: NodeSet, leader: Option<Id>, term: u64 },
    PreVoteRequest { token: Token, term: u64 },
    PreVoteResponse { token: Token, response: Response },
    StartJoin { candidate: Id, term: u64 },
    Join(JoinRequest),
    Validate(JoinRequest),
    Validated(JoinRequest),
    JoinReply(JoinRequest),
    // With a `base`, this is a diff against that state.
    Publish { state: Published, base: Option<Stamp> },
    PublishReply { stamp: Stamp, answer: PublishAnswer },
    Commit(Stamp),
    CommitReply(Stamp),
    LeaderCheck { token: Token },
    FollowerCheck { token: Token, term: u64 },
    CheckReply { token: Token, passed: bool },
}

#[derive(Debug, Clone, Copy)]
pub enum Timer {
    FindPeers,
    HandshakeTimeout { peer: Id, token: Token },
    // A request failed at once, for want of a connection.
    NotConnected(Id),
    Attempt { token: Token },
    // The part of an attempt that needs the lock.
    PreVote { token: Token, attempt: u64 },
    CheckDue { peer: Id, token: Token },
    CheckTimeout { peer: Id, token: Token },
    PublishTimeout(Stamp),
    Computed,
    Applied,
}

#[derive(Debug, Clone, Copy)]
pub struct Note {
    pub kind: EventKind,
    pub term: u64,
    pub peer: Option<Id>,
    pub detail: u64,
}

#[derive(Clone, Copy)]
pub struct Coordination;
pub type Host<'a> = engine::Host<'a, Coordination>;
pub type Effect = node::Effect<Coordination>;
pub type Input<'a> = node::Input<'a, Coordination>;

impl node::Protocol for Coordination {
    type Message = Message;
    type Timer = Timer;
    type Note = Note;

    /// The server keeps one socket to a peer for checks, one for states, and six for the rest.
    /// A reply returns on the socket of its request, and order matters only for those of checks.
    #[inline(always)]
    fn carriage(message: &Message) -> Carriage {
        use Message::*;
        let socket = match message {
            Publish { .. } | Commit(_) => Socket::Own(0),
            LeaderCheck { .. } | FollowerCheck { .. } => Socket::Own(1),
            CheckReply { .. } => Socket::Own(2),
            _ => Socket::Pooled,
        };
        let steps = match message {
            Handshake(_) | HandshakeReply(_) => steps::PLAIN,
            PreVoteRequest { .. } | PreVoteResponse { .. } => steps::PLAIN,
            Join(_) => steps::JOIN,
            _ => steps::USUAL,
        };
        let is_routine =
            matches!(message, LeaderCheck { .. } | FollowerCheck { .. } | CheckReply { .. });
        Carriage { steps, socket, is_routine }
    }

    fn opens_socket(message: &Message) -> bool {
        use Message::*;
        matches!(message, Handshake(step) | HandshakeReply(step) if !step.is_the_servers())
    }
}
