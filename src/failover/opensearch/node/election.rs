//! From the election timer, through pre-votes, to a call for votes.

use super::messages::{Effect, Message, Note, Timer, Token};
use super::modes::Mode;
use super::set::Id;
use super::{Handler, Node};
use crate::failover::opensearch::events::EventKind;
use crate::prevote::{self, Collector, PreVotingRound, Response};

/// A running election scheduler: the number of the attempt that it waits for, and its timer's
/// token.
#[derive(Clone, Copy)]
pub struct Scheduler {
    attempt: u64,
    token: Token,
}

/// A node as `prevote` takes it. Only eligible nodes are ever asked for pre-votes, or ask for them.
fn voter(id: Id) -> prevote::Node {
    prevote::Node { id: id.into(), eligible: true }
}

impl Node<'_> {
    fn may_stand(&self) -> bool {
        self.mode == Mode::Candidate && self.accepted.lets_win(self.id)
    }

    pub(super) fn next_term(&self) -> u64 {
        self.term.max(self.max_term_seen) + 1
    }
}

impl Handler<'_, '_> {
    pub(super) fn schedule_attempt(&mut self, attempt: u64) {
        let (token, settings) = (self.new_token(), self.config.settings);
        self.scheduler = Some(Scheduler { attempt, token });
        let after =
            settings.attempt_delay(attempt, self.random.next_long(), settings.grace(attempt));
        self.note_with(EventKind::Schedule, None, attempt);
        self.set_timer(after as u64, Timer::Attempt { token });
    }

    /// The election timer has fired. The next attempt is scheduled at once, but asking for
    /// pre-votes needs the lock. So that part goes through a timer of its own, which a write can
    /// hold up.
    pub(super) fn on_attempt(&mut self, token: Token) {
        if let Some(Scheduler { attempt, .. }) = self.scheduler.filter(|s| s.token == token) {
            self.schedule_attempt(attempt + 1);
            self.set_timer(0, Timer::PreVote { token, attempt });
        }
    }

    pub(super) fn start_pre_voting(&mut self, token: Token, attempt: u64) {
        if self.may_stand() {
            self.note_with(EventKind::PreVote, None, attempt);
            self.pre_voting = Some((token, PreVotingRound::new(self.accepted.coordination)));
            for peer in self.electorate().iter() {
                self.request(peer, Message::PreVoteRequest { token, term: self.term });
            }
        }
    }

    pub(super) fn on_pre_vote_request(&mut self, from: Id, token: Token, term: u64) {
        self.see_term(term);
        let (last_accepted_term, last_accepted_version) = self.accepted.stamp();
        let response =
            Response { current_term: self.term, last_accepted_term, last_accepted_version };
        let collector = Collector { response, leader: self.leader().map(voter), healthy: true };
        match collector.answer(voter(from)) {
            Ok(response) => self.send(from, Message::PreVoteResponse { token, response }),
            // A refusal has no effect on the requester, so no message is simulated for it.
            Err(_) => self.note(EventKind::PreVoteRefused, from),
        }
    }

    pub(super) fn on_pre_vote_response(&mut self, from: Id, token: Token, response: Response) {
        let Some((_, round)) = self.pre_voting.as_mut().filter(|(open, _)| *open == token) else {
            return;
        };
        let step = round.handle_response(response, voter(from), |_| true);
        step.term_seen.into_iter().for_each(|term| self.see_term(term));
        if step.starts_election {
            self.start_election();
        }
    }

    /// Asks the found peers and the node itself for votes in a new term. Its own term changes only
    /// when its request to itself arrives, so it may vote for a rival first.
    pub(super) fn start_election(&mut self) {
        if self.may_stand() {
            let (candidate, term) = (self.id, self.next_term());
            let note = Note { kind: EventKind::Election, term, peer: None, detail: 0 };
            self.host.act(Effect::Note(note));
            for peer in self.electorate().iter() {
                self.request(peer, Message::StartJoin { candidate, term });
            }
        }
    }
}
