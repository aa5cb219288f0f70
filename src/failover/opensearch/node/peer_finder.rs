//! A candidate's search for peers, which it must repeat each time that it becomes one.

use super::protocol::{Effect, Message, Timer, Token};
use super::set::{Id, NodeSet};
use super::{Mode, Node};
use crate::model::settings::Setting;

/// A probe's last two round trips are handshakes; any before them open the connection.
const HANDSHAKES: u8 = 2;
const STEPS_TO_CONNECT: usize = 6;

#[derive(Default)]
pub struct PeerFinder {
    pub found: NodeSet,
    /// Those that owe a response to a peers request.
    asked: NodeSet,
    /// By peer, the step of the probe that is under way.
    probes: Vec<Option<Token>>,
}

impl PeerFinder {
    pub fn reset(&mut self, nodes: usize) {
        self.forget_all();
        self.probes.resize(nodes, None);
    }

    pub fn forget(&mut self, peer: Id) {
        self.found.remove(peer);
        self.asked.remove(peer);
        self.probes[usize::from(peer)] = None;
    }

    pub fn forget_all(&mut self) {
        (self.found, self.asked) = (NodeSet::EMPTY, NodeSet::EMPTY);
        self.probes.fill(None);
    }

    pub fn time_out(&mut self, peer: Id, token: Token) {
        self.probes[usize::from(peer)].take_if(|step| *step == token);
    }
}

impl Node<'_> {
    /// Wake-ups are never cancelled, so a quick return to candidacy leaves several chains of them.
    pub(super) fn find_peers(&mut self) {
        if self.mode != Mode::Candidate {
            return;
        }
        (self.finder.found - self.finder.asked).iter().for_each(|peer| self.request_peers(peer));
        // Every eligible node is a seed host.
        self.probe(NodeSet::all(self.finder.probes.len()));
        self.set_timer(Setting::FindPeersInterval, Timer::FindPeers);
    }

    fn probe(&mut self, peers: NodeSet) {
        for peer in (peers - self.finder.found - NodeSet::only(self.id)).iter() {
            if self.finder.probes[usize::from(peer)].is_none() {
                self.effects.push(Effect::Process(STEPS_TO_CONNECT));
                self.probe_step(peer, self.probe_round_trips - 1);
            }
        }
    }

    fn probe_step(&mut self, peer: Id, remaining: u8) {
        let token = self.new_token();
        self.finder.probes[usize::from(peer)] = Some(token);
        self.send(peer, Message::Handshake { token, remaining });
        let timeout = if remaining < HANDSHAKES {
            Setting::ProbeHandshakeTimeout
        } else {
            Setting::ProbeConnectTimeout
        };
        self.set_timer(timeout, Timer::ProbeTimeout { peer, token });
    }

    pub(super) fn on_handshake_reply(&mut self, peer: Id, token: Token, remaining: u8) {
        if self.finder.probes[usize::from(peer)].take_if(|step| *step == token).is_none() {
            return;
        }
        if remaining > 0 {
            return self.probe_step(peer, remaining - 1);
        }
        self.finder.found.insert(peer);
        self.request_peers(peer);
        self.on_peers_changed();
    }

    fn request_peers(&mut self, peer: Id) {
        self.finder.asked.insert(peer);
        self.send(peer, Message::PeersRequest { found: self.finder.found });
    }

    pub(super) fn on_peers_request(&mut self, from: Id, found: NodeSet) {
        if self.mode == Mode::Candidate {
            self.probe(found | NodeSet::only(from));
        }
        let (found, leader, term) = (self.finder.found, self.leader(), self.term);
        self.send(from, Message::PeersResponse { found, leader, term });
    }

    pub(super) fn on_peers_response(
        &mut self,
        from: Id,
        found: NodeSet,
        leader: Option<Id>,
        term: u64,
    ) {
        if self.mode != Mode::Candidate {
            return;
        }
        self.finder.asked.remove(from);
        self.probe(found | leader.into_iter().collect());
        if leader == Some(from) {
            self.ensure_term(from, term);
            self.send_join(from, term);
        }
    }

    /// The scheduler runs only while the found peers could make a quorum.
    pub(super) fn on_peers_changed(&mut self) {
        if !self.accepted.has_quorum(self.electorate()) {
            (self.scheduler, self.pre_voting) = (None, None);
        } else if self.scheduler.is_none() {
            self.schedule_attempt(0);
        }
    }

    /// The nodes that it asks for pre-votes and votes.
    pub(super) fn electorate(&self) -> NodeSet {
        self.finder.found | NodeSet::only(self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::super::protocol::{ClusterState, Input, Thread};
    use super::super::{Buffers, Start};
    use super::*;
    use crate::failover::engine::node::Node as _;
    use crate::model::settings::Settings;
    use crate::prevote::AcceptedState;

    #[test]
    fn only_the_end_of_a_probe_waits_for_the_lock() {
        let (members, settings) = (NodeSet::all(3), Settings::default());
        let coordination =
            AcceptedState { term: 0, version: 0, committed: members, accepted: members };
        let state = ClusterState { coordination, members };
        let start =
            Start { leader: 2, state, settings: &settings, probe_round_trips: 3, is_traced: false };
        let mut nodes = [0, 1].map(|id| Node::new(id, start, 1, Buffers::default()));
        nodes[0].become_candidate();
        let mut needs_lock = Vec::new();
        for (from, to) in [(0, 1), (1, 0)].repeat(3) {
            let sent = nodes[usize::from(from)].effects.drain(..).find_map(|effect| match effect {
                Effect::Send { to: peer, message } if peer == to => Some(message),
                _ => None,
            });
            let input = Input::Message { from, message: &sent.unwrap() };
            needs_lock.push(matches!(nodes[usize::from(to)].handle(input), Thread::Locked));
        }
        assert_eq!(needs_lock, [false, false, false, false, false, true]);
        assert!(nodes[0].finder.found.contains(1));
    }
}
