//! One node's coordinator, as a pure state machine: an [`Input`] goes in and [`Effect`]s come out.
//!
//! It has no clock and no network. This file has the modes and terms; each sibling adds one part
//! of the protocol.

mod checks;
mod election;
mod leadership;
mod peer_finder;
pub mod protocol;
mod publication;
pub mod set;

use checks::Check;
use election::{Scheduler, Vote};
pub use leadership::voters_among;
use leadership::{Draft, Tasks};
use peer_finder::PeerFinder;
use protocol::{
    ClusterState, Coordination, Effect, Input, JoinRequest, Message, Note, Thread, Timer, Token,
};
use publication::Publication;
use set::{Id, NodeSet};

use super::events::EventKind;
use super::observer::Observer;
use crate::failover::engine;
use crate::model::java::JavaRandom;
use crate::model::settings::{Setting, Settings};
use crate::prevote::PreVotingRound;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    Candidate,
    Leader,
    Follower(Id),
}

pub struct Node<'a> {
    id: Id,
    settings: &'a Settings,
    probe_round_trips: u8,
    random: JavaRandom,
    last_token: Token,
    /// Filled by [`Node::handle`], for the caller to carry out and clear.
    pub effects: Vec<Effect>,
    /// Whether to note even the events that no outcome depends on.
    is_traced: bool,

    term: u64,
    accepted: ClusterState,
    mode: Mode,
    max_term_seen: u64,

    finder: PeerFinder,
    scheduler: Option<Scheduler>,
    pre_voting: Option<(Token, PreVotingRound<NodeSet>)>,
    last_vote: Vote,
    /// The votes that it has received in this term.
    votes: NodeSet,
    won: bool,
    unanswered_joins: Vec<(Id, JoinRequest)>,

    tasks: Tasks,
    draft: Option<Draft>,
    publication: Option<Publication>,
    /// The members of the last state that it began to publish as leader.
    led: NodeSet,
    faulty: NodeSet,
    /// By peer. A follower checks its leader, and a leader checks every other member.
    checks: Vec<Option<Check>>,
}

/// What all nodes start from: a healthy cluster, which voted for `leader` and accepted `state`.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub leader: Id,
    pub state: ClusterState,
    pub settings: &'a Settings,
    pub probe_round_trips: u8,
    pub is_traced: bool,
}

/// The memory of a node from an earlier trial. Its contents mean nothing.
#[derive(Default)]
pub struct Buffers {
    effects: Vec<Effect>,
    finder: PeerFinder,
    unanswered_joins: Vec<(Id, JoinRequest)>,
    checks: Vec<Option<Check>>,
}

impl<'a> Node<'a> {
    pub fn new(id: Id, start: Start<'a>, seed: i64, buffers: Buffers) -> Self {
        let Start { leader, state, settings, probe_round_trips, is_traced } = start;
        let Buffers { mut effects, mut finder, mut unanswered_joins, mut checks } = buffers;
        let (term, nodes) = (state.coordination.term, state.members.iter().count());
        let followers = if id == leader { state.members } else { NodeSet::EMPTY };
        effects.clear();
        finder.reset(nodes);
        unanswered_joins.clear();
        checks.clear();
        checks.resize(nodes, None);
        Self {
            id,
            settings,
            probe_round_trips,
            random: JavaRandom::new(seed),
            last_token: 0,
            effects,
            is_traced,
            term,
            accepted: state,
            mode: if id == leader { Mode::Leader } else { Mode::Follower(leader) },
            max_term_seen: term,
            finder,
            scheduler: None,
            pre_voting: None,
            last_vote: Vote { target: leader, term, accepted: (0, 0) },
            votes: followers,
            won: id == leader,
            unanswered_joins,
            tasks: Tasks::default(),
            draft: None,
            publication: None,
            led: followers,
            faulty: NodeSet::EMPTY,
            checks,
        }
    }

    pub fn into_buffers(self) -> Buffers {
        let Self { effects, finder, unanswered_joins, checks, .. } = self;
        Buffers { effects, finder, unanswered_joins, checks }
    }

    fn on_message(&mut self, from: Id, message: &Message) -> Thread {
        match *message {
            Message::Handshake { token, remaining } => {
                self.send(from, Message::HandshakeReply { token, remaining });
                return Thread::Unlocked;
            }
            Message::HandshakeReply { token, remaining } => {
                self.on_handshake_reply(from, token, remaining);
                return Thread::unlocked_if(remaining > 0);
            }
            Message::PeersRequest { found } => self.on_peers_request(from, found),
            Message::PeersResponse { found, leader, term } => {
                self.on_peers_response(from, found, leader, term)
            }
            Message::PreVoteRequest { token, term } => self.on_pre_vote_request(from, token, term),
            Message::PreVoteResponse { token, response } => {
                self.on_pre_vote_response(from, token, response)
            }
            Message::StartJoin { term } => self.on_start_join(from, term),
            Message::Join(request) => self.on_join(from, request),
            Message::Validate(request) => self.send(from, Message::Validated(request)),
            Message::Validated(request) => self.process_join(from, request),
            Message::JoinReply(request) => {
                self.unanswered_joins.retain(|&join| join != (from, request))
            }
            Message::Publish { ref state, base } => self.on_publish(from, state, base),
            Message::PublishReply { stamp, answer } => self.on_publish_reply(from, stamp, answer),
            Message::Commit(stamp) => self.on_commit(from, stamp),
            Message::CommitReply(stamp) => self.on_commit_reply(from, stamp),
            Message::LeaderCheck { token } => {
                self.on_leader_check(from, token);
                return Thread::Unlocked;
            }
            Message::FollowerCheck { token, term } => {
                let thread = Thread::unlocked_if(self.follows_in(term));
                self.on_follower_check(from, token, term);
                return thread;
            }
            Message::CheckReply { token, passed } => self.finish_check(from, token, passed),
        }
        Thread::Locked
    }

    fn on_timer(&mut self, timer: Timer) {
        match timer {
            Timer::FindPeers => self.find_peers(),
            Timer::ProbeTimeout { peer, token } => self.finder.time_out(peer, token),
            Timer::Attempt { token } => self.on_attempt(token),
            Timer::CheckDue { peer, token } => self.on_check_due(peer, token),
            Timer::CheckTimeout { peer, token } => self.finish_check(peer, token, false),
            Timer::PublishTimeout(stamp) => self.on_publish_timeout(stamp),
            Timer::Computed => self.on_computed(),
        }
    }

    pub fn term(&self) -> u64 {
        self.term
    }

    /// The leader that it knows, which may be itself.
    pub fn leader(&self) -> Option<Id> {
        match self.mode {
            Mode::Candidate => None,
            Mode::Leader => Some(self.id),
            Mode::Follower(leader) => Some(leader),
        }
    }

    /// Whether it will do nothing but pass checks, as long as the `live` nodes do the same.
    pub fn is_at_rest(&self, live: NodeSet) -> bool {
        match self.mode {
            Mode::Candidate => false,
            Mode::Follower(leader) => self.check_passes(leader),
            Mode::Leader => {
                (self.publication.is_none() && self.draft.is_none())
                    && (live - NodeSet::only(self.id)).iter().all(|peer| self.check_passes(peer))
            }
        }
    }

    fn follows_in(&self, term: u64) -> bool {
        matches!(self.mode, Mode::Follower(_)) && self.term == term
    }

    /// `ensureTerm`: votes for `target` if `term` is new, and says whether it was. It sends nothing.
    fn ensure_term(&mut self, target: Id, term: u64) -> bool {
        if term <= self.term {
            return false;
        }
        (self.term, self.votes, self.won) = (term, NodeSet::EMPTY, false);
        self.last_vote = Vote { target, term, accepted: self.accepted.stamp() };
        self.note(EventKind::Vote, target);
        self.effects.push(Effect::Write);
        self.become_candidate();
        true
    }

    /// `updateMaxTermSeen`: a leader that learns of a higher term deposes itself to overtake it.
    fn see_term(&mut self, term: u64) {
        self.max_term_seen = self.max_term_seen.max(term);
        if self.mode == Mode::Leader && self.max_term_seen > self.term && self.publication.is_none()
        {
            self.note(EventKind::TermBump, None);
            self.ensure_term(self.id, self.max_term_seen);
            self.start_election();
        }
    }

    fn become_candidate(&mut self) {
        if self.mode == Mode::Candidate {
            return;
        }
        self.stop_leading();
        self.mode = Mode::Candidate;
        self.note(EventKind::Candidate, None);
        self.find_peers();
        // With no peers found yet this closes the scheduler, which is what resets the back-off.
        self.on_peers_changed();
    }

    fn become_leader(&mut self) {
        self.leave_candidacy(Mode::Leader);
        self.note(EventKind::Leader, None);
        self.tasks.first_state = true;
        self.start_next_task();
    }

    fn become_follower(&mut self, leader: Id) {
        if self.mode == Mode::Follower(leader) {
            return;
        }
        self.stop_leading();
        self.leave_candidacy(Mode::Follower(leader));
        self.note(EventKind::Follower, leader);
        self.start_check(leader);
    }

    /// The scheduler goes on ticking, idly, until a state has been applied.
    fn leave_candidacy(&mut self, mode: Mode) {
        self.mode = mode;
        self.finder.forget_all();
        self.pre_voting = None;
    }

    /// Stops every check, and fails the joins that wait on this node.
    fn stop_leading(&mut self) {
        self.checks.fill(None);
        (self.led, self.faulty) = (NodeSet::EMPTY, NodeSet::EMPTY);
        let queued = std::mem::take(&mut self.tasks).joins;
        self.answer_joins(queued);
        if let Some(publication) = self.publication.take() {
            self.answer_joins(publication.joins);
        }
    }

    fn new_token(&mut self) -> Token {
        self.last_token += 1;
        self.last_token
    }

    fn send(&mut self, to: Id, message: Message) {
        self.effects.push(Effect::Send { to, message });
    }

    fn set_timer(&mut self, after: Setting, timer: Timer) {
        self.effects.push(Effect::SetTimer { after: self.settings.get(after), timer });
    }

    #[inline(always)]
    fn note(&mut self, kind: EventKind, peer: impl Into<Option<Id>>) {
        self.note_with(kind, peer, 0);
    }

    #[inline(always)]
    fn note_with(&mut self, kind: EventKind, peer: impl Into<Option<Id>>, detail: u64) {
        if self.is_traced || Observer::needs(kind) {
            self.effects.push(Effect::Note(Note {
                kind,
                term: self.term,
                peer: peer.into(),
                detail,
            }));
        }
    }
}

impl engine::node::Node<Coordination> for Node<'_> {
    fn handle(&mut self, input: Input) -> Thread {
        match input {
            Input::Message { from, message } => return self.on_message(from, message),
            Input::Timer(timer) => self.on_timer(*timer),
            Input::Disconnected(peer) => {
                self.finder.forget(peer);
                self.unanswered_joins.retain(|&(target, _)| target != peer);
                self.finish_target(peer);
                if self.checks[usize::from(peer)].is_some() {
                    self.declare_failed(peer);
                }
            }
        }
        Thread::Locked
    }

    fn effects(&mut self) -> &mut Vec<Effect> {
        &mut self.effects
    }
}
