//! Hands each input to its part of the protocol, and says which wait for the coordinator's lock.

use super::messages::{Coordination, Host, Input, Message, PublishAnswer, Timer};
use super::modes::Mode;
use super::set::Id;
use super::{Handler, Node};
use crate::failover::engine;

impl<'a> engine::node::Node<'a, Coordination> for Node<'a> {
    /// Most of peer finding, checks that pass, and the resending of a state do without the lock,
    /// and so go on during a write. They need it only where they may change the node's term, mode
    /// or found peers.
    #[inline(always)]
    fn needs_lock(&self, input: Input) -> bool {
        match input {
            Input::Message { from, message } => match *message {
                Message::Handshake(_)
                | Message::PeersRequest { .. }
                | Message::Validate(_)
                | Message::JoinReply(_)
                | Message::LeaderCheck { .. } => false,
                // The last reply completes the connection, and may make the peer found.
                Message::HandshakeReply(step) => step.remaining == 0,
                // A response from the leader itself may raise this node's term.
                Message::PeersResponse { leader, .. } => leader == Some(from),
                Message::FollowerCheck { term, .. } => !self.follows_in(term),
                Message::CheckReply { passed, .. } => !passed,
                Message::Publish { base, .. } => self.can_read(from, base),
                Message::PublishReply { answer, .. } => answer != PublishAnswer::NeedsFullState,
                _ => true,
            },
            Input::Timer(Timer::Attempt { .. } | Timer::CheckDue { .. }) => false,
            Input::Timer(Timer::FindPeers) => !self.lost_peers().is_empty(),
            // Timers are never cancelled, so most timeouts are stale and do nothing.
            Input::Timer(&Timer::CheckTimeout { peer, token }) => self.awaits_check(peer, token),
            Input::Timer(&Timer::HandshakeTimeout { peer, token }) => self.is_opening(peer, token),
            _ => true,
        }
    }

    #[inline(always)]
    fn handle(&mut self, input: Input, host: &mut Host<'a>) {
        Handler { node: self, host }.on_input(input);
    }

    fn leads(&self) -> Option<u64> {
        (self.mode == Mode::Leader).then_some(self.term)
    }
}

impl Handler<'_, '_> {
    #[inline(always)]
    fn on_input(&mut self, input: Input) {
        match input {
            Input::Message { from, message } => self.on_message(from, message),
            Input::Timer(timer) => self.on_timer(timer),
            Input::Disconnected(peer) => self.on_disconnected(peer),
            Input::Boot => self.boot(),
            Input::Request => self.on_request(),
            Input::Exclude(node) => self.on_exclude(node),
        }
    }

    #[inline(always)]
    fn on_message(&mut self, from: Id, message: &Message) {
        match *message {
            Message::Handshake(step) => self.send(from, Message::HandshakeReply(step)),
            Message::HandshakeReply(step) => self.on_handshake_reply(from, step),
            Message::PeersRequest { found } => self.on_peers_request(from, found),
            Message::PeersResponse { found, leader, term } => {
                self.on_peers_response(from, found, leader, term)
            }
            Message::PreVoteRequest { token, term } => self.on_pre_vote_request(from, token, term),
            Message::PreVoteResponse { token, response } => {
                self.on_pre_vote_response(from, token, response)
            }
            Message::StartJoin { candidate, term } => self.on_start_join(candidate, term),
            Message::Join(request) => self.on_join(from, request),
            Message::Validate(request) => self.send(from, Message::Validated(request)),
            Message::Validated(request) => self.process_join(from, request),
            Message::JoinReply(request) => self.on_join_reply(from, request),
            Message::Publish { state, base } => self.on_publish(from, state, base),
            Message::PublishReply { stamp, answer } => self.on_publish_reply(from, stamp, answer),
            Message::Commit(stamp) => self.on_commit(from, stamp),
            Message::CommitReply(stamp) => self.on_commit_reply(from, stamp),
            Message::LeaderCheck { token } => self.on_leader_check(from, token),
            Message::FollowerCheck { token, term } => self.on_follower_check(from, token, term),
            Message::CheckReply { token, passed } => self.finish_check(from, token, passed),
        }
    }

    #[inline(always)]
    fn on_timer(&mut self, timer: &Timer) {
        match *timer {
            Timer::FindPeers => self.on_wake_up(),
            Timer::HandshakeTimeout { peer, token } => self.on_handshake_timeout(peer, token),
            Timer::NotConnected(peer) => self.fail_requests_to(peer),
            Timer::Attempt { token } => self.on_attempt(token),
            Timer::PreVote { token, attempt } => self.start_pre_voting(token, attempt),
            Timer::CheckDue { peer, token } => self.on_check_due(peer, token),
            Timer::CheckTimeout { peer, token } => self.finish_check(peer, token, false),
            Timer::PublishTimeout(stamp) => self.on_publish_timeout(stamp),
            Timer::Computed => self.on_computed(),
            Timer::Applied => self.on_applied(),
        }
    }
}
