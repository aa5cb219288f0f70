//! One node's coordinator, as a state machine: an input goes in and effects come out.
//!
//! It has no clock and no network. This file has its state. Each sibling adds one part of the
//! protocol: questions as methods of [`Node`], and actions as methods of [`Handler`].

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
    /// How many nodes can be elected, and which. Each is a seed host.
    pub nodes: usize,
    pub eligible: NodeSet,
    pub probe_round_trips: u8,
    /// Whether to note even the events that no outcome depends on.
    pub is_traced: bool,
    /// Whether also to note the moments at which a server logs a line, which a trace leaves out.
    pub is_logged: bool,
    /// Every state that has been published in this trial.
    pub published: RefCell<Vec<Rc<ClusterState>>>,
}

/// What a node has going on with one other.
#[derive(Clone, Copy, Default)]
struct Peer {
    is_connected: bool,
    /// The round trip under way of opening a lasting connection, and of a probe.
    opening: Option<Token>,
    probe: Option<Token>,
    /// A follower checks its leader, and a leader checks every other member.
    check: Option<Check>,
    /// How many joins it has sent there that are still unanswered.
    unanswered_joins: u32,
}

pub struct Node<'a> {
    id: Id,
    config: &'a Config<'a>,
    random: JavaRandom,
    last_token: Token,
    /// By node. A data node has only the eligible ones.
    peers: Vec<Peer>,

    /// These two are all that survives a restart.
    term: u64,
    accepted: Rc<ClusterState>,

    mode: Mode,
    max_term_seen: u64,
    /// Whether it holds `accepted` whole, so that a diff against it would apply.
    has_base: bool,
    found: NodeSet,
    /// Found peers that owe a response to a peers request.
    asked: NodeSet,
    /// Peers whose probe has succeeded, and that count as found once connected.
    probed: NodeSet,
    scheduler: Option<Scheduler>,
    pre_voting: Option<(Token, PreVotingRound<NodeSet>)>,
    /// None until its term has risen since it booted.
    last_vote: Option<Vote>,
    /// The votes that it has received in this term.
    votes: NodeSet,
    won: bool,
    /// Its own unanswered joins of this term, each with its target. It sends none of them twice.
    sent_joins: Joins,
    /// Other nodes' joins, that wait for a connection to their sender or for this node to win.
    unconnected_joins: Joins,
    buffered_joins: Joins,

    tasks: Tasks,
    /// The members of the last state that it began to publish as leader.
    led: Members,
    faulty: Members,
    applier: Applier,
}

/// The memory of a node from an earlier trial. Its contents mean nothing.
#[derive(Default)]
pub struct Buffers {
    peers: Vec<Peer>,
    sent_joins: Joins,
    jobs: applier::Jobs,
}

impl<'a> Node<'a> {
    /// A node with nothing in memory but what it had stored, and links to that many `peers`.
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
        (node.has_base, node.applier.names_leader) = (true, true);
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
