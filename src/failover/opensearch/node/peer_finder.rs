//! A candidate's search for peers, which it must repeat each time that it becomes one.

use super::messages::{Message, Timer};
use super::modes::Mode;
use super::set::{Id, NodeSet};
use super::{Handler, Node};
use crate::model::settings::Setting;

impl Node<'_> {
    /// Found peers whose connection has closed. They count until the next wake-up.
    pub(super) fn lost_peers(&self) -> NodeSet {
        self.found.iter().filter(|&peer| !self.is_connected(peer)).collect()
    }

    fn could_stand(&self) -> bool {
        self.is_eligible() && self.accepted.has_quorum(self.electorate())
    }

    /// Whether it is a candidate that has found a quorum, and yet has no election timer.
    pub fn is_stalled(&self) -> bool {
        self.mode == Mode::Candidate && self.scheduler.is_none() && self.could_stand()
    }

    /// The nodes that it asks for pre-votes and votes.
    pub(super) fn electorate(&self) -> NodeSet {
        self.found | NodeSet::only(self.id)
    }
}

impl Handler<'_, '_> {
    /// Wake-ups are never cancelled, so a quick return to candidacy leaves several chains of them.
    pub(super) fn on_wake_up(&mut self) {
        if self.mode == Mode::Candidate {
            let has_lost_some = !self.lost_peers().is_empty();
            self.find_peers();
            if has_lost_some {
                self.on_peers_changed();
            }
        }
    }

    pub(super) fn find_peers(&mut self) {
        self.found = self.found - self.lost_peers();
        (self.found - self.asked).iter().for_each(|peer| self.request_peers(peer));
        self.probe(self.config.eligible);
        self.set_timer(self.setting(Setting::FindPeersInterval), Timer::FindPeers);
    }

    fn probe(&mut self, peers: NodeSet) {
        let unknown = (peers & self.config.eligible) - self.found - self.probed;
        for peer in (unknown - NodeSet::only(self.id)).iter() {
            if self.peer(peer).probe.is_none() {
                self.peer(peer).probe = Some(self.begin_handshakes(peer, true));
            }
        }
    }

    pub(super) fn stop_probes(&mut self) {
        self.config.eligible.iter().for_each(|peer| self.peer(peer).probe = None);
        (self.asked, self.probed) = (NodeSet::EMPTY, NodeSet::EMPTY);
    }

    /// A probe has its own connection. If the lasting one has closed, that must be opened too.
    pub(super) fn on_probed(&mut self, peer: Id) {
        self.probed.insert(peer);
        if self.is_connected(peer) { self.end_probe(peer) } else { self.connect(peer) }
    }

    pub(super) fn end_probe(&mut self, peer: Id) {
        let is_found = self.probed.contains(peer) && self.is_connected(peer);
        self.probed.remove(peer);
        if is_found {
            self.found.insert(peer);
            self.request_peers(peer);
            self.on_peers_changed();
        }
    }

    fn request_peers(&mut self, peer: Id) {
        self.asked.insert(peer);
        self.send(peer, Message::PeersRequest { found: self.found });
    }

    pub(super) fn on_peers_request(&mut self, from: Id, theirs: NodeSet) {
        let mut found = NodeSet::EMPTY;
        if self.mode == Mode::Candidate {
            self.probe(theirs | NodeSet::only(from));
            found = self.found;
        }
        self.send(from, Message::PeersResponse { found, leader: self.leader(), term: self.term });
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
        self.asked.remove(from);
        self.probe(found | leader.into_iter().collect());
        if leader == Some(from) {
            self.ensure_term(from, term);
            self.send_join(from, term);
        }
    }

    /// The scheduler runs only while the found peers could make a quorum.
    pub(super) fn on_peers_changed(&mut self) {
        if !self.could_stand() {
            (self.scheduler, self.pre_voting) = (None, None);
        } else if self.scheduler.is_none() {
            self.schedule_attempt(0);
        }
    }
}
