//! The messages, timers and notes that go into a node or come out of it, and the cluster state.

use super::set::{Id, Members, NodeSet};
use crate::failover::engine;
use crate::failover::engine::node::{self, Carriage, Socket};
use crate::failover::opensearch::events::EventKind;
use crate::failover::opensearch::steps;
use crate::prevote::{AcceptedState, Response};

/// Ties a reply or a timer to the request that it belongs to, so that stale ones are ignored.
pub type Token = u32;

/// The parts of the server's cluster state that matter to elections.
#[derive(Debug, Clone)]
pub struct ClusterState {
    /// Its term, its version, and its committed and accepted voting configurations.
    pub coordination: AcceptedState<NodeSet>,
    pub members: Members,
    /// The nodes that an operator wants out of the voting configuration.
    pub excluded: NodeSet,
}

/// The term and version that identify a [`ClusterState`].
pub type Stamp = (u64, u64);

/// A state's index in `Config::published`. A message carries this in place of the state, and so
/// stays small however many members there are.
pub type Published = u32;

impl ClusterState {
    pub fn stamp(&self) -> Stamp {
        (self.coordination.term, self.coordination.version)
    }

    /// Whether these nodes are a majority of both voting configurations.
    pub fn has_quorum(&self, nodes: NodeSet) -> bool {
        let AcceptedState { committed, accepted, .. } = self.coordination;
        committed.is_carried_by(nodes) && (accepted == committed || accepted.is_carried_by(nodes))
    }

    /// Whether this node may win an election. An excluded node still may while it is in either
    /// voting configuration.
    pub fn lets_win(&self, node: Id) -> bool {
        let AcceptedState { committed, accepted, .. } = self.coordination;
        !(self.excluded - committed - accepted).contains(node)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JoinRequest {
    /// The sender's term.
    pub term: u64,
    /// Present if the join carries a vote in that term. It is the state that the voter had accepted
    /// when it voted, by which the candidate tells whether the voter is fresher.
    pub vote: Option<Stamp>,
    /// Whether it answers a call for votes. The server then puts its old term in the request, so a
    /// second join with the same vote does not look like a repeat.
    pub is_called: bool,
}

/// Requests to join, each with its sender.
pub type Joins = Vec<(Id, JoinRequest)>;

/// A member's answer to a published state. `with_vote` says that it voted for the publisher in this
/// term, and `NeedsFullState` that it was sent a diff against a state that it lacks.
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
    /// Whether this is one of the server's own two handshakes, which come last. Any round trips
    /// before them are those of TCP and TLS.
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
    // Asks the receiver to vote for `candidate` in `term`, which it does with a `Join`.
    StartJoin { candidate: Id, term: u64 },
    Join(JoinRequest),
    // A round trip to the joiner before its join counts: a leader's validation, or a ping.
    Validate(JoinRequest),
    Validated(JoinRequest),
    // Ends a join. The joiner does the same whether that succeeded or failed, so it is not told.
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
    // The peer finder's periodic wake-up.
    FindPeers,
    HandshakeTimeout { peer: Id, token: Token },
    // A request failed at once, for want of a connection.
    NotConnected(Id),
    // The election timer.
    Attempt { token: Token },
    // The part of an attempt that needs the lock.
    PreVote { token: Token, attempt: u64 },
    CheckDue { peer: Id, token: Token },
    CheckTimeout { peer: Id, token: Token },
    PublishTimeout(Stamp),
    // The task thread has computed a state.
    Computed,
    // The applier thread has finished the job under way.
    Applied,
}

/// An event as a node reports it. The engine adds the time and the node.
#[derive(Debug, Clone, Copy)]
pub struct Note {
    pub kind: EventKind,
    pub term: u64,
    pub peer: Option<Id>,
    pub detail: u64,
}

/// Names this protocol to the engine.
#[derive(Clone, Copy)]
pub struct Coordination;
pub type Host<'a> = engine::Host<'a, Coordination>;
pub type Effect = node::Effect<Coordination>;
pub type Input<'a> = node::Input<'a, Coordination>;

impl node::Protocol for Coordination {
    type Message = Message;
    type Timer = Timer;
    type Note = Note;

    /// The server keeps one socket to a peer for checks, one for states, and six for the rest. A
    /// reply returns on the socket of its request. Order matters only among replies to checks, so
    /// those get an ordered socket here and other replies count as pooled.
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
        Carriage { steps, is_crowded: steps != steps::PLAIN, socket, is_routine }
    }

    fn opens_socket(message: &Message) -> bool {
        use Message::*;
        matches!(message, Handshake(step) | HandshakeReply(step) if !step.is_the_servers())
    }
}
