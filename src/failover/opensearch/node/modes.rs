//! Terms, and the changes between candidate, leader and follower.

use super::joins::Vote;
use super::messages::ClusterState;
use super::set::{Id, Members, NodeSet};
use super::{Handler, Node};
use crate::failover::opensearch::events::EventKind;
use crate::failover::opensearch::rules::Closing;
use crate::failover::opensearch::steps;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Candidate,
    Leader,
    Follower(Id),
}

impl Node<'_> {
    pub fn term(&self) -> u64 {
        self.term
    }

    pub fn accepted(&self) -> &ClusterState {
        &self.accepted
    }

    /// The leader that it knows, which may be itself.
    pub fn leader(&self) -> Option<Id> {
        match self.mode {
            Mode::Candidate => None,
            Mode::Leader => Some(self.id),
            Mode::Follower(leader) => Some(leader),
        }
    }

    pub(super) fn follows_in(&self, term: u64) -> bool {
        matches!(self.mode, Mode::Follower(_)) && self.term == term
    }
}

impl Handler<'_, '_> {
    /// If `term` is higher than the node's own, moves to it as a candidate and records a vote for
    /// `target` (the server's `joinLeaderInTerm`). Returns whether it did. It does not send the
    /// vote.
    pub(super) fn ensure_term(&mut self, target: Id, term: u64) -> bool {
        if term <= self.term {
            return false;
        }
        (self.term, self.votes, self.won) = (term, NodeSet::EMPTY, false);
        self.last_vote = Some(Vote { target, term, accepted: self.accepted.stamp() });
        self.note(EventKind::Vote, target);
        self.write(steps::before_writing_term(self.config.nodes), false);
        self.become_candidate();
        true
    }

    /// Takes note of a term (the server's `updateMaxTermSeen`). A leader that knows of a term above
    /// its own bumps: it stands down and calls an election in a higher one still. During a
    /// publication, the bump waits for the end.
    pub(super) fn see_term(&mut self, term: u64) {
        self.max_term_seen = self.max_term_seen.max(term);
        if self.mode == Mode::Leader && self.max_term_seen > self.term && !self.is_publishing() {
            self.note(EventKind::TermBump, None);
            self.ensure_term(self.id, self.max_term_seen);
            self.start_election();
        }
    }

    pub(super) fn become_candidate(&mut self) {
        if self.mode != Mode::Candidate {
            self.stop_checks();
            self.mode = Mode::Candidate;
            self.begin_candidacy();
            self.apply_leaderless_state();
            self.end_publication();
        }
    }

    pub(super) fn begin_candidacy(&mut self) {
        self.note(EventKind::Candidate, None);
        self.find_peers();
        // A node that has forgotten its peers has no quorum yet, so this closes any scheduler that
        // is left from its last candidacy, which resets the back-off.
        self.on_peers_changed();
    }

    pub(super) fn become_leader(&mut self) {
        self.leave_candidacy(Mode::Leader);
        self.note(EventKind::Leader, None);
        self.queue_first_state();
    }

    pub(super) fn become_follower(&mut self, leader: Id) {
        if self.mode == Mode::Follower(leader) {
            return;
        }
        self.stop_checks();
        self.leave_candidacy(Mode::Follower(leader));
        let joins = std::mem::take(&mut self.buffered_joins);
        self.answer_joins(joins);
        self.note(EventKind::Follower, leader);
        self.start_check(leader);
    }

    fn leave_candidacy(&mut self, mode: Mode) {
        self.mode = mode;
        self.pre_voting = None;
        self.stop_probes();
        match self.config.rules.closing {
            Closing::Exit => (self.scheduler, self.found) = (None, NodeSet::EMPTY),
            Closing::Applying => self.found = NodeSet::EMPTY,
            Closing::ApplyingUnlessCandidate => {}
        }
    }

    /// Closes the scheduler on those servers that do so once a committed state has been applied.
    /// `own` says whether this node published that state.
    pub(super) fn end_election(&mut self, own: bool) {
        match self.config.rules.closing {
            // This can close the scheduler of a node that became a candidate while it was applying.
            // It then has no election timer until its found peers change, which is how a stall
            // begins.
            Closing::Applying if !own || self.mode == Mode::Leader => {
                if self.mode == Mode::Candidate && self.scheduler.is_some() {
                    self.note(EventKind::SchedulerClosed, None);
                }
                (self.scheduler, self.pre_voting) = (None, None);
            }
            Closing::ApplyingUnlessCandidate if self.mode != Mode::Candidate => {
                (self.scheduler, self.found) = (None, NodeSet::EMPTY);
            }
            _ => {}
        }
    }

    fn stop_checks(&mut self) {
        match self.mode {
            Mode::Candidate => {}
            Mode::Follower(leader) => self.peer(leader).check = None,
            Mode::Leader => {
                self.peers.iter_mut().for_each(|peer| peer.check = None);
                (self.led, self.faulty) = (Members::default(), Members::default());
                self.tasks.drop_leaders_work();
            }
        }
    }
}
