//! The leader's choice of a voting configuration, and its abdication once it has been excluded.

use super::messages::Message;
use super::set::NodeSet;
use super::{Handler, Node};
use crate::failover::opensearch::events::EventKind;
use crate::prevote::Configuration;

/// How many of this many eligible nodes vote: the largest odd number, since one more voter would
/// tolerate no more failures.
pub fn voters_among(nodes: usize) -> usize {
    nodes.saturating_sub(1 - nodes % 2)
}

impl Node<'_> {
    /// The eligible members whose votes it holds, and itself.
    fn supporters(&self) -> NodeSet {
        self.accepted.members.first & self.votes | NodeSet::only(self.id)
    }

    /// The voting configuration that the leader should publish next, or None to keep the current
    /// one.
    pub(super) fn better_voters(&self) -> Option<NodeSet> {
        let (current, excluded) = (self.accepted.coordination.accepted, self.accepted.excluded);
        let (live, kept) = (self.supporters() - excluded, current - excluded);
        // Exclusions aside, a configuration of three or more never shrinks below three.
        let size = voters_among(live.size()).max(if kept.size() < 3 { 1 } else { 3 });
        let (itself, others) = (live & NodeSet::only(self.id), live - NodeSet::only(self.id));
        // The server prefers the leader, then live nodes, and among those the ones that already
        // vote.
        let by_preference = [itself, others & kept, others - kept, kept - live];
        let voters: NodeSet =
            by_preference.into_iter().flat_map(NodeSet::iter).take(size).collect();
        // A change must wait until the previous one is committed, and the leader must hold the
        // votes of a majority of the new voters.
        let settled = self.accepted.coordination.committed == current;
        (settled && voters != current && voters.is_carried_by(self.supporters())).then_some(voters)
    }
}

impl Handler<'_, '_> {
    /// Hands over by asking every member to vote for a random successor, which therefore needs no
    /// timer and no pre-votes.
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
