//! A candidate's search for peers (the server's `PeerFinder`). On most servers a node forgets its
//! peers when it stops being a candidate, so each new candidacy must probe them again.

use super::messages::{Message, Timer};
use super::modes::Mode;
use super::set::{Id, NodeSet};
use super::{Handler, Node};
use crate::model::settings::Setting;

impl Node<'_> {
    /// Found peers whose connection has closed. They still count as found until the next wake-up.
    pub(super) fn lost_peers(&self) -> NodeSet {
        self.found.iter().filter(|&peer| !self.is_connected(peer)).collect()
    }

    /// Whether the node is eligible, and makes a quorum together with its found peers.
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
    /// The periodic search. As on the server, a wake-up is never cancelled, so a node that soon
    /// becomes a candidate again has several series of them running at once.
    pub(super) fn on_wake_up(&mut self) {
        if self.mode == Mode::Candidate {
            let has_lost_some = !self.lost_peers().is_empty();
            self.find_peers();
            if has_lost_some {
                self.on_peers_changed();
            }
        }
    }

    /// One round of the search: drops lost peers, asks the rest whom they know, probes the nodes
    /// not yet found, and sets the next wake-up.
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

    /// Called when a probe's handshakes have succeeded. The probe used a connection of its own, so
    /// the peer counts as found only once the lasting connection is open too.
    pub(super) fn on_probed(&mut self, peer: Id) {
        self.probed.insert(peer);
        if self.is_connected(peer) { self.end_probe(peer) } else { self.connect(peer) }
    }

    /// Counts `peer` as found if its probe succeeded and it is connected. Otherwise it is left for
    /// a later probe.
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
        // The responder is the leader, so ask to join it. A node that has just voted for it joins
        // twice, which costs a winner one more computation and so makes loops last longer.
        if leader == Some(from) {
            self.ensure_term(from, term);
            self.send_join(from, term, false);
        }
    }

    /// Starts or closes the scheduler, which runs only while the node and its found peers make a
    /// quorum. A new scheduler starts from attempt 0, with no back-off.
    pub(super) fn on_peers_changed(&mut self) {
        if !self.could_stand() {
            (self.scheduler, self.pre_voting) = (None, None);
        } else if self.scheduler.is_none() {
            self.schedule_attempt(0);
        }
    }
}
