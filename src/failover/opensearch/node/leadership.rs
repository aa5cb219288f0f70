//! What a leader decides to publish: its first state, members who come and go, and who votes.

use super::protocol::{ClusterState, Effect, JoinRequest, Timer};
use super::set::{Id, NodeSet};
use super::{Mode, Node};
use crate::prevote::Configuration;

/// Changes that wait for the next computation.
#[derive(Default)]
pub struct Tasks {
    pub first_state: bool,
    pub joins: Vec<(Id, JoinRequest)>,
    pub removals: NodeSet,
}

/// A state that is being computed. The computation runs to its end even if the leader is deposed.
pub struct Draft {
    pub state: ClusterState,
    /// Answered once the state has been published.
    pub joins: Vec<(Id, JoinRequest)>,
}

/// How many of this many nodes vote: an even number would tolerate no more failures.
pub fn voters_among(nodes: usize) -> usize {
    nodes - (1 - nodes % 2)
}

impl Node<'_> {
    /// Each kind of task gets a publication of its own, in the server's order of priority.
    pub(super) fn start_next_task(&mut self) {
        if self.mode != Mode::Leader || self.draft.is_some() || self.publication.is_some() {
            return;
        }
        let (mut state, mut joins) = (self.accepted, Vec::new());
        if !self.tasks.removals.is_empty() {
            state.members = state.members - std::mem::take(&mut self.tasks.removals);
        } else if std::mem::take(&mut self.tasks.first_state) || !self.tasks.joins.is_empty() {
            joins = std::mem::take(&mut self.tasks.joins);
            state.members =
                state.members | joins.iter().map(|join| join.0).chain([self.id]).collect();
        } else if let Some(voters) = self.better_voters() {
            state.coordination.accepted = voters;
        } else {
            return;
        }
        state.coordination.term = self.term;
        state.coordination.version += 1;
        self.draft = Some(Draft { state, joins });
        self.effects.push(Effect::Compute(Timer::Computed));
    }

    pub(super) fn on_computed(&mut self) {
        let Some(draft) = self.draft.take() else { return };
        if self.mode == Mode::Leader && draft.state.coordination.term == self.term {
            self.publish(draft);
        } else {
            self.answer_joins(draft.joins);
            self.start_next_task();
        }
    }

    /// The voting configuration that suits the members whose votes it holds, if that is a change.
    fn better_voters(&self) -> Option<NodeSet> {
        let current = self.accepted.coordination.accepted;
        let live = self.accepted.members & self.votes | NodeSet::only(self.id);
        let size = voters_among(live.size()).max(if current.size() < 3 { 1 } else { 3 });
        let others = live - NodeSet::only(self.id);
        let by_preference =
            [NodeSet::only(self.id), others & current, others - current, current - live];
        let voters: NodeSet =
            by_preference.into_iter().flat_map(NodeSet::iter).take(size).collect();
        let settled = self.accepted.coordination.committed == current;
        (settled && voters != current && voters.has_quorum(live.iter().map(u64::from)))
            .then_some(voters)
    }
}
