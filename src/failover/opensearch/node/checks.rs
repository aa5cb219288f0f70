//! Failure detection: followers check their leader, and the leader checks its members.

use super::messages::{Effect, Message, Timer, Token};
use super::modes::Mode;
use super::set::{Id, Members};
use super::{Handler, Node};
use crate::failover::opensearch::events::EventKind;
use crate::failover::opensearch::steadiness::Checks;
use crate::failover::opensearch::steps;

/// The state of the repeated checks on one peer.
#[derive(Clone, Copy, Default)]
pub struct Check {
    /// Identifies the check in flight or the wait for the next. Each gets a new token, so that late
    /// replies and old timeouts are ignored.
    token: Token,
    /// How many checks in a row have failed.
    failures: u64,
    last_passed: bool,
}

impl Node<'_> {
    fn check_settings(&self) -> Checks {
        if self.mode == Mode::Leader { Checks::ON_FOLLOWER } else { Checks::ON_LEADER }
    }

    pub fn check_interval(&self) -> u64 {
        self.setting(self.check_settings().interval)
    }

    pub fn check_passes(&self, peer: Id) -> bool {
        self.peers[usize::from(peer)].check.is_some_and(|check| check.last_passed)
    }

    pub(super) fn awaits_check(&self, peer: Id, token: Token) -> bool {
        self.current_check(peer, token).is_some()
    }

    fn current_check(&self, peer: Id, token: Token) -> Option<Check> {
        self.peers[usize::from(peer)].check.filter(|check| check.token == token)
    }
}

impl Handler<'_, '_> {
    /// Takes up the checks of a healthy cluster: `peer` passed the last, and the next is due
    /// `after` that many milliseconds.
    pub fn resume_check(&mut self, peer: Id, after: u64) {
        self.wait_to_check(peer, Check { last_passed: true, ..Check::default() }, after);
    }

    fn wait_to_check(&mut self, peer: Id, check: Check, after: u64) {
        let token = self.new_token();
        self.peer(peer).check = Some(Check { token, ..check });
        self.set_timer(after, Timer::CheckDue { peer, token });
    }

    pub(super) fn start_check(&mut self, peer: Id) {
        self.send_check(peer, Check::default());
    }

    /// Makes the leader check exactly these members, those of the state that it is publishing. So a
    /// winner sends no follower check until its first publication begins.
    pub(super) fn check_members(&mut self, members: &Members) {
        let before = std::mem::replace(&mut self.led, members.clone());
        for peer in before.without(members).iter() {
            self.peer(peer).check = None;
            self.faulty.remove(peer);
        }
        let itself = self.id;
        for peer in members.without(&before).iter().filter(|&peer| peer != itself) {
            self.start_check(peer);
        }
    }

    pub(super) fn on_check_due(&mut self, peer: Id, token: Token) {
        if let Some(check) = self.current_check(peer, token) {
            self.send_check(peer, check);
        }
    }

    fn send_check(&mut self, peer: Id, check: Check) {
        let token = self.new_token();
        self.peer(peer).check = Some(Check { token, ..check });
        let message = match self.mode {
            Mode::Leader => Message::FollowerCheck { token, term: self.term },
            _ => Message::LeaderCheck { token },
        };
        self.request(peer, message);
        self.set_timer(
            self.setting(self.check_settings().timeout),
            Timer::CheckTimeout { peer, token },
        );
    }

    pub(super) fn finish_check(&mut self, peer: Id, token: Token, passed: bool) {
        let Some(check) = self.current_check(peer, token) else { return };
        let failures = if passed { 0 } else { check.failures + 1 };
        if failures >= self.setting(self.check_settings().retry_count) {
            self.declare_failed(peer);
        } else {
            self.wait_to_check(
                peer,
                Check { token, failures, last_passed: passed },
                self.check_interval(),
            );
        }
    }

    /// Gives up on `peer`. A follower becomes a candidate, and a leader queues the peer's removal.
    pub(super) fn declare_failed(&mut self, peer: Id) {
        if self.mode != Mode::Leader {
            self.note(EventKind::LeaderLost, peer);
            self.host.act(Effect::Process(steps::after_losing_leader(self.config.nodes)));
            return self.become_candidate();
        }
        self.note(EventKind::FollowerLost, peer);
        self.peer(peer).check = None;
        self.faulty.insert(peer);
        // A publication under way is not told: as on the server, it still waits for the peer, if
        // need be until the publish timeout.
        self.tasks.removals.insert(peer);
        self.start_next_task();
    }

    /// The check passes only if this node leads, has begun to publish, and has the sender as a
    /// member.
    pub(super) fn on_leader_check(&mut self, from: Id, token: Token) {
        self.send(from, Message::CheckReply { token, passed: self.led.contains(from) });
    }

    pub(super) fn on_follower_check(&mut self, leader: Id, token: Token, term: u64) {
        self.ensure_term(leader, term);
        if term == self.term && self.accepted.coordination.term < term {
            // A follower stops asking for pre-votes and refuses those of others. So this check is
            // what stops the winner's rivals, often before the winner's state reaches them.
            self.become_follower(leader);
        }
        // As on the server, a candidate in that term also passes while one of its joins is
        // unanswered.
        let passed = self.follows_in(term) || (term == self.term && self.is_joining());
        self.send(leader, Message::CheckReply { token, passed });
    }
}
