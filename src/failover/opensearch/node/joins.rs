//! Joins, which carry votes to a candidate and bring members to a leader.

use super::messages::{JoinRequest, Joins, Message, Stamp};
use super::modes::Mode;
use super::set::{Id, NodeSet};
use super::{Handler, Node};
use crate::failover::opensearch::events::EventKind;

/// A vote that this node has cast, as in the server's `lastJoin`.
#[derive(Clone, Copy)]
pub struct Vote {
    pub target: Id,
    pub term: u64,
    /// The state that it had accepted at the time.
    pub accepted: Stamp,
}

impl Node<'_> {
    /// The state that it had accepted when it voted, if its last vote was for `target` in `term`.
    pub(super) fn vote_for(&self, target: Id, term: u64) -> Option<Stamp> {
        let vote = self.last_vote?;
        (vote.target == target && vote.term == term).then_some(vote.accepted)
    }

    /// Whether any join that it has sent is still unanswered.
    pub(super) fn is_joining(&self) -> bool {
        self.config.eligible.iter().any(|peer| self.peers[usize::from(peer)].unanswered_joins > 0)
    }
}

impl Handler<'_, '_> {
    pub(super) fn on_start_join(&mut self, candidate: Id, term: u64) {
        if self.ensure_term(candidate, term) {
            self.send_join(candidate, term, true);
        }
    }

    /// Asks to join `target`, with a vote if the last was for `target` in `term`. As on the server,
    /// a join that is identical to an unanswered one is not sent.
    pub(super) fn send_join(&mut self, target: Id, term: u64, is_called: bool) {
        let request = JoinRequest { term: self.term, vote: self.vote_for(target, term), is_called };
        self.sent_joins.retain(|(_, sent)| sent.term == request.term);
        if self.sent_joins.contains(&(target, request)) {
            return;
        }
        self.sent_joins.push((target, request));
        self.peer(target).unanswered_joins += 1;
        if self.config.rules.joiner_waits_for_applier {
            self.join_once_applied(target, request);
        } else {
            self.request(target, Message::Join(request));
        }
    }

    pub(super) fn on_join_reply(&mut self, from: Id, request: JoinRequest) {
        self.sent_joins.retain(|&join| join != (from, request));
        let unanswered = &mut self.peer(from).unanswered_joins;
        *unanswered = unanswered.saturating_sub(1);
    }

    pub(super) fn fail_joins_to(&mut self, peer: Id) {
        self.sent_joins.retain(|&(target, _)| target != peer);
        self.peer(peer).unanswered_joins = 0;
    }

    /// Before a join counts, the node connects back to its sender. A leader that has accepted a
    /// state in its own term also has the sender validate that state, and some servers ping every
    /// sender.
    pub(super) fn on_join(&mut self, from: Id, request: JoinRequest) {
        let validates = self.mode == Mode::Leader && self.accepted.coordination.term == self.term;
        if self.tasks.leaving.contains(from) {
            // The sender tries again at its next search for peers.
            self.send(from, Message::JoinReply(request));
        } else if !self.is_connected(from) {
            self.unconnected_joins.push((from, request));
            self.connect(from);
        } else if validates || self.config.rules.pings_joiner && from != self.id {
            // A ping and a validation overlap, so one round trip stands for either or both.
            self.send(from, Message::Validate(request));
        } else {
            self.process_join(from, request);
        }
    }

    /// Called when an attempt to connect back to `peer` has ended. Its waiting joins go on or fail.
    pub(super) fn resume_joins_from(&mut self, peer: Id) {
        let joins: Joins = self.unconnected_joins.extract_if(.., |join| join.0 == peer).collect();
        if self.is_connected(peer) {
            joins.into_iter().for_each(|(from, request)| self.on_join(from, request));
        } else {
            self.answer_joins(joins);
        }
    }

    /// Counts the join's vote, if it has one. Then a follower refuses the join, a leader queues a
    /// publication for it, and a candidate holds it and may now have won.
    pub(super) fn process_join(&mut self, from: Id, request: JoinRequest) {
        self.see_term(request.term);
        let mut had_won = self.won;
        let mut refused = false;
        if let Some(accepted) = request.vote {
            // A vote in a later term moves this node to that term, in which it votes for itself.
            if self.ensure_term(self.id, request.term) {
                had_won &= !self.config.rules.forgets_older_win;
                self.count_vote(self.id, request.term, self.accepted.stamp());
            }
            refused = !self.count_vote(from, request.term, accepted) && !self.won;
        }
        if refused || matches!(self.mode, Mode::Follower(_)) {
            self.send(from, Message::JoinReply(request));
        } else if self.mode == Mode::Leader {
            self.queue_join(from, request);
        } else {
            // A candidate keeps only the newest request of each sender.
            let older = self.buffered_joins.extract_if(.., |join| join.0 == from).collect();
            self.answer_joins(older);
            self.buffered_joins.push((from, request));
            if self.won && !had_won {
                self.become_leader();
            }
        }
    }

    /// Counts a vote and returns true, unless it is for another term or the voter is fresher.
    fn count_vote(&mut self, from: Id, term: u64, (accepted_term, version): Stamp) -> bool {
        // A restarted node counts no votes until its term has risen, since it may already have led
        // in the term that it booted with.
        if term != self.term || self.last_vote.is_none() {
            return false;
        }
        if self.accepted.coordination.is_older_than(accepted_term, version) {
            self.note(EventKind::VoteRefused, from);
            return false;
        }
        self.votes = self.votes | NodeSet::only(from) & self.config.eligible;
        self.won = self.accepted.has_quorum(self.votes);
        true
    }

    pub(super) fn answer_joins(&mut self, joins: Joins) {
        joins.into_iter().for_each(|(from, request)| self.send(from, Message::JoinReply(request)));
    }
}
