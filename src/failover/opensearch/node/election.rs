//! From the election timer, through pre-votes and votes, to a win.

use super::protocol::{Effect, JoinRequest, Message, Note, Stamp, Timer, Token};
use super::set::Id;
use super::{Mode, Node};
use crate::failover::opensearch::events::EventKind;
use crate::prevote::{self, Collector, PreVotingRound, Response};

#[derive(Clone, Copy)]
pub struct Scheduler {
    attempt: u64,
    token: Token,
}

/// The server's `lastJoin`.
#[derive(Clone, Copy)]
pub struct Vote {
    pub target: Id,
    pub term: u64,
    pub accepted: Stamp,
}

fn voter(id: Id) -> prevote::Node {
    prevote::Node { id: id.into(), eligible: true }
}

impl Node<'_> {
    pub(super) fn schedule_attempt(&mut self, attempt: u64) {
        let token = self.new_token();
        self.scheduler = Some(Scheduler { attempt, token });
        let (draw, grace) = (self.random.next_long(), self.settings.grace(attempt));
        let after = self.settings.attempt_delay(attempt, draw, grace) as u64;
        self.note_with(EventKind::Schedule, None, attempt);
        self.effects.push(Effect::SetTimer { after, timer: Timer::Attempt { token } });
    }

    pub(super) fn on_attempt(&mut self, token: Token) {
        let Some(Scheduler { attempt, .. }) = self.scheduler.filter(|s| s.token == token) else {
            return;
        };
        self.schedule_attempt(attempt + 1);
        if self.mode == Mode::Candidate {
            self.note_with(EventKind::PreVote, None, attempt);
            self.pre_voting = Some((token, PreVotingRound::new(self.accepted.coordination)));
            for peer in self.electorate().iter() {
                self.send(peer, Message::PreVoteRequest { token, term: self.term });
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
            // A refusal tells the requester nothing, so it need not travel.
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

    /// Its own term changes only when its own request arrives, so it may vote for a rival first.
    pub(super) fn start_election(&mut self) {
        let term = self.term.max(self.max_term_seen) + 1;
        self.effects.push(Effect::Note(Note {
            kind: EventKind::Election,
            term,
            peer: None,
            detail: 0,
        }));
        self.electorate().iter().for_each(|peer| self.send(peer, Message::StartJoin { term }));
    }

    pub(super) fn on_start_join(&mut self, from: Id, term: u64) {
        if self.ensure_term(from, term) {
            self.send_join(from, term);
        }
    }

    /// The state that it had accepted when it voted, if its last vote was for `target` in `term`.
    pub(super) fn vote_for(&self, target: Id, term: u64) -> Option<Stamp> {
        let vote = self.last_vote;
        (vote.target == target && vote.term == term).then_some(vote.accepted)
    }

    pub(super) fn send_join(&mut self, target: Id, term: u64) {
        let request = JoinRequest { term: self.term, vote: self.vote_for(target, term) };
        if !self.unanswered_joins.contains(&(target, request)) {
            self.unanswered_joins.push((target, request));
            self.send(target, Message::Join(request));
        }
    }

    pub(super) fn on_join(&mut self, from: Id, request: JoinRequest) {
        if self.mode == Mode::Leader && self.accepted.coordination.term == self.term {
            self.send(from, Message::Validate(request));
        } else {
            self.process_join(from, request);
        }
    }

    pub(super) fn process_join(&mut self, from: Id, request: JoinRequest) {
        self.see_term(request.term);
        let had_won = self.won;
        let mut refused = false;
        if let Some(accepted) = request.vote {
            if self.ensure_term(self.id, request.term) {
                self.count_vote(self.id, request.term, self.accepted.stamp());
            }
            refused = !self.count_vote(from, request.term, accepted) && !self.won;
        }
        if refused || matches!(self.mode, Mode::Follower(_)) {
            return self.send(from, Message::JoinReply(request));
        }
        // A candidate keeps only the newest request of each sender.
        let superseded = self.tasks.joins.extract_if(.., |(sender, _)| *sender == from).collect();
        self.answer_joins(superseded);
        self.tasks.joins.push((from, request));
        if self.won && !had_won {
            self.become_leader();
        } else {
            self.start_next_task();
        }
    }

    fn count_vote(&mut self, from: Id, term: u64, (accepted_term, version): Stamp) -> bool {
        if term != self.term {
            return false;
        }
        if self.accepted.coordination.is_older_than(accepted_term, version) {
            self.note(EventKind::VoteRefused, from);
            return false;
        }
        self.votes.insert(from);
        self.won = self.accepted.has_quorum(self.votes);
        true
    }

    pub(super) fn answer_joins(&mut self, joins: Vec<(Id, JoinRequest)>) {
        joins.into_iter().for_each(|(from, request)| self.send(from, Message::JoinReply(request)));
    }
}
