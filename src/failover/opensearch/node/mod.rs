//! One node's coordinator (the server's `Coordinator`), as a state machine: an input goes in and
//! effects come out. It has no clock and no network.
//!
//! This file has the state. Each sibling adds one part of the protocol: queries as methods of
//! [`Node`], and actions as methods of [`Handler`]. `dispatch` routes the inputs, and `modes`
//! switches between candidate, leader and follower. A failover passes through the rest in order:
//!
//! - `checks`: a follower gives up on its leader, and becomes a candidate.
//! - `peer_finder`: it *probes* the other eligible nodes over new `connections`. Those that answer
//!   are its *found* peers.
//! - `election`: once those make a quorum, its *scheduler* fires *attempts* after random delays
//!   that grow (the *back-off*). Each asks for pre-votes, and a quorum of them starts an election.
//! - `joins`: votes travel in *joins*, which also ask for membership. A quorum of votes wins.
//! - `tasks`: the winner computes a new cluster state.
//! - `publication`: members *accept* the state by writing it. Once a quorum has, it is *committed*.
//! - `applier`: the members *apply* it, the leader last. Only then can the leader's next task run.
//! - `voters`: the leader adjusts the *voting configuration*, the set of nodes whose votes count.
//!
//! A state has two voting configurations, the last committed and the last accepted, and a *quorum*
//! is a majority of both. One node is *fresher* than another if its accepted state has a higher
//! term, or the same term and a higher version. In a *term bump*, a leader stands down to be
//! elected in a higher term. In a *stall*, candidates have a quorum but no scheduler, so nobody
//! stands.

mod applier;
mod checks;
mod connections;
mod dispatch;
mod election;
mod handler;
mod joins;
pub mod messages;
mod modes;
mod peer_finder;
mod publication;
pub mod set;
mod tasks;
mod voters;

use std::cell::RefCell;
use std::rc::Rc;

use applier::Applier;
use checks::Check;
use election::Scheduler;
pub use handler::Handler;
use joins::Vote;
use messages::{ClusterState, Joins, Token};
use modes::Mode;
use set::{Id, Members, NodeSet};
use tasks::Tasks;
pub use voters::voters_among;

use super::rules::Rules;
use crate::model::java::JavaRandom;
use crate::model::settings::{Setting, Settings};
use crate::prevote::PreVotingRound;

/// What all nodes have in common.
pub struct Config<'a> {
    pub settings: &'a Settings,
    pub rules: Rules,
    /// How many nodes are eligible.
    pub nodes: usize,
    /// The eligible nodes. Each is a seed host, so every candidate knows to probe it.
    pub eligible: NodeSet,
    pub probe_round_trips: u8,
    /// Whether to note even the events that no outcome depends on.
    pub is_traced: bool,
    /// Whether to note the moments at which a server logs a win, which a trace leaves out.
    pub is_logged: bool,
    /// Every state that has been published in this trial. Messages refer to one by its index here.
    pub published: RefCell<Vec<Rc<ClusterState>>>,
}

/// A node's connection to one other node, and its requests under way there.
#[derive(Clone, Copy, Default)]
struct Peer {
    is_connected: bool,
    /// The handshake that it awaits while it opens a lasting connection.
    opening: Option<Token>,
    /// The handshake that it awaits while it probes the peer.
    probe: Option<Token>,
    /// A follower checks its leader, and a leader checks every other member.
    check: Option<Check>,
    /// How many joins the node has sent to this peer that are still unanswered, in any term.
    unanswered_joins: u32,
}

pub struct Node<'a> {
    id: Id,
    config: &'a Config<'a>,
    /// The node's own generator, for its election timers and its choice of a successor.
    random: JavaRandom,
    last_token: Token,
    /// Indexed by node number. A data node has entries only for the eligible nodes.
    peers: Vec<Peer>,

    /// The term and the accepted state are on disk, and are all that survives a restart.
    term: u64,
    accepted: Rc<ClusterState>,

    mode: Mode,
    max_term_seen: u64,
    /// Whether it holds the whole of `accepted`, so that a diff against that would apply. After a
    /// restart it does not, since the members are not stored.
    has_base: bool,
    /// Whether it has applied a leader's state since it booted.
    has_applied: bool,
    found: NodeSet,
    /// Found peers that owe a response to a peers request.
    asked: NodeSet,
    /// Peers whose probe has succeeded, and that count as found once connected.
    probed: NodeSet,
    scheduler: Option<Scheduler>,
    /// The open round of pre-votes, with the token that its responses must carry.
    pre_voting: Option<(Token, PreVotingRound<NodeSet>)>,
    /// The latest vote that it cast. None until its term has risen since it booted.
    last_vote: Option<Vote>,
    /// The votes that it has received in this term.
    votes: NodeSet,
    /// Whether those votes are a quorum.
    won: bool,
    /// Its own unanswered joins of this term, each with its target. It sends none of them twice.
    sent_joins: Joins,
    /// Other nodes' joins that wait for a connection back to their sender.
    unconnected_joins: Joins,
    /// Other nodes' joins that it holds as a candidate, until it wins or follows another node.
    buffered_joins: Joins,

    tasks: Tasks,
    /// The members of the last state that it began to publish as leader.
    led: Members,
    /// The members that it has given up on as leader. It publishes nothing to them.
    faulty: Members,
    applier: Applier,
}

/// A node's allocations from an earlier trial, for reuse. Their contents are cleared first.
#[derive(Default)]
pub struct Buffers {
    peers: Vec<Peer>,
    sent_joins: Joins,
    jobs: applier::Jobs,
}

impl<'a> Node<'a> {
    /// A candidate that has just started, and knows only its stored term and accepted state.
    fn booted(
        id: Id,
        config: &'a Config<'a>,
        (term, accepted): (u64, Rc<ClusterState>),
        peer_count: usize,
        random: JavaRandom,
        Buffers { mut peers, mut sent_joins, jobs }: Buffers,
    ) -> Self {
        sent_joins.clear();
        peers.clear();
        peers.resize(peer_count, Peer::default());
        Self {
            id,
            config,
            random,
            last_token: 0,
            peers,
            term,
            applier: Applier::new(&accepted, jobs),
            accepted,
            mode: Mode::Candidate,
            max_term_seen: term,
            has_base: false,
            has_applied: false,
            found: NodeSet::EMPTY,
            asked: NodeSet::EMPTY,
            probed: NodeSet::EMPTY,
            scheduler: None,
            pre_voting: None,
            last_vote: None,
            votes: NodeSet::EMPTY,
            won: false,
            sent_joins,
            unconnected_joins: Vec::new(),
            buffered_joins: Vec::new(),
            tasks: Tasks::default(),
            led: Members::default(),
            faulty: Members::default(),
        }
    }

    /// A member of a healthy cluster, which voted for `leader` and has applied `state`.
    pub fn healthy(
        id: Id,
        config: &'a Config<'a>,
        (leader, state): (Id, &Rc<ClusterState>),
        peer_count: usize,
        seed: i64,
        buffers: Buffers,
    ) -> Self {
        let (term, random) = (state.coordination.term, JavaRandom::new(seed));
        let mut node = Self::booted(id, config, (term, state.clone()), peer_count, random, buffers);
        node.peers.iter_mut().for_each(|peer| peer.is_connected = true);
        node.last_vote = Some(Vote { target: leader, term, accepted: (0, 0) });
        (node.has_base, node.has_applied, node.applier.names_leader) = (true, true, true);
        node.mode = Mode::Follower(leader);
        if id == leader {
            (node.mode, node.votes, node.won) = (Mode::Leader, config.eligible, true);
            node.led = state.members.clone();
        }
        node
    }

    pub fn into_buffers(self) -> Buffers {
        let Self { peers, sent_joins, applier, .. } = self;
        Buffers { peers, sent_joins, jobs: applier.jobs }
    }

    fn is_eligible(&self) -> bool {
        self.config.eligible.contains(self.id)
    }

    #[inline(always)]
    fn peer(&mut self, id: Id) -> &mut Peer {
        &mut self.peers[usize::from(id)]
    }

    fn new_token(&mut self) -> Token {
        self.last_token += 1;
        self.last_token
    }

    #[inline(always)]
    fn setting(&self, setting: Setting) -> u64 {
        self.config.settings.get(setting)
    }
}
