//! Who votes: the leader's choice of a voting configuration, and its abdication once out of it.

use super::messages::Message;
use super::set::NodeSet;
use super::{Handler, Node};
use crate::failover::opensearch::events::EventKind;
use crate::prevote::Configuration;

/// How many of this many nodes vote: an even number would tolerate no more failures.
pub fn voters_among(nodes: usize) -> usize {
    nodes.saturating_sub(1 - nodes % 2)
}

impl Node<'_> {
    /// The eligible members whose votes it holds, and itself.
    fn supporters(&self) -> NodeSet {
        self.accepted.members.first & self.votes | NodeSet::only(self.id)
    }

    /// The voting configuration that suits its supporters, if that is a change.
    pub(super) fn better_voters(&self) -> Option<NodeSet> {
        let (current, excluded) = (self.accepted.coordination.accepted, self.accepted.excluded);
        let (live, kept) = (self.supporters() - excluded, current - excluded);
        let size = voters_among(live.size()).max(if kept.size() < 3 { 1 } else { 3 });
        let (itself, others) = (live & NodeSet::only(self.id), live - NodeSet::only(self.id));
        let by_preference = [itself, others & kept, others - kept, kept - live];
        let voters: NodeSet =
            by_preference.into_iter().flat_map(NodeSet::iter).take(size).collect();
        let settled = self.accepted.coordination.committed == current;
        (settled && voters != current && voters.is_carried_by(self.supporters())).then_some(voters)
    }
}

impl Handler<'_, '_> {
    /// Has every member vote for a random successor, which needs no timer and no pre-votes.
    pub(super) fn abdicate(&mut self) {
        let state = self.accepted.clone();
        let heirs: NodeSet =
            self.supporters().iter().filter(|&node| state.lets_win(node)).collect();
        let draw = self.random.next_long().unsigned_abs() as usize;
        let Some(candidate) = heirs.iter().cycle().nth(draw % heirs.size().max(1)) else { return };
        self.note(EventKind::Abdicate, candidate);
        let term = self.next_term();
        state
            .members
            .iter()
            .for_each(|to| self.request(to, Message::StartJoin { candidate, term }));
        self.become_candidate();
    }
}
