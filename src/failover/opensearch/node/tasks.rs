//! The one thread on which a leader computes a state, publishes it, and waits to have applied it.

use std::collections::VecDeque;

use super::messages::{ClusterState, Effect, JoinRequest, Joins, Timer};
use super::modes::Mode;
use super::publication::Publication;
use super::set::{Id, Members, NodeSet};
use super::{Handler, Node};
use crate::failover::opensearch::events::EventKind;

/// Joins of one term that are queued together, and so share a computation and a publication.
struct Batch {
    term: u64,
    joins: Joins,
    /// Whether they are the votes that won the term.
    is_win: bool,
}

#[derive(Default)]
pub enum Work {
    #[default]
    Idle,
    /// With no state, the computation is known to be in vain. The joins are answered at the end.
    Computing(Option<ClusterState>, Joins),
    Publishing(Publication),
    Applying(Joins),
}

#[derive(Default)]
pub struct Tasks {
    pub work: Work,
    batches: VecDeque<Batch>,
    pub removals: Members,
    /// What operators have asked to exclude. They ask each leader in turn until one has done it.
    exclusions: NodeSet,
    has_request: bool,
    /// The term whose win is being computed.
    win: Option<u64>,
}

impl Tasks {
    /// Batches of joins stay: the server finds out only by computing them that it no longer leads.
    /// So a node that wins often falls ever further behind, which feeds a loop.
    pub fn drop_leaders_work(&mut self) {
        (self.removals, self.has_request) = (Members::default(), false);
    }
}

impl Node<'_> {
    pub(super) fn is_publishing(&self) -> bool {
        matches!(self.tasks.work, Work::Publishing(_) | Work::Applying(_))
    }

    /// Whether it leads, has no work left, and has had a passed check from each of its members.
    /// These must be exactly the nodes that it `reaches`.
    pub fn leads_at_rest(&self, reaches: impl Fn(Id) -> bool) -> bool {
        let is_settled = |peer| {
            let is_member = self.led.contains(peer);
            is_member == reaches(peer) && (!is_member || peer == self.id || self.check_passes(peer))
        };
        self.mode == Mode::Leader
            && matches!(self.tasks.work, Work::Idle)
            && (0..self.peers.len() as Id).all(is_settled)
    }

    fn next_state(&self) -> ClusterState {
        let mut state = (*self.accepted).clone();
        state.coordination.term = self.term;
        state.coordination.version += 1;
        state
    }
}

impl Handler<'_, '_> {
    pub(super) fn queue_first_state(&mut self) {
        let joins = std::mem::take(&mut self.buffered_joins);
        self.node.tasks.batches.push_back(Batch { term: self.node.term, joins, is_win: true });
        self.start_next_task();
    }

    pub(super) fn queue_join(&mut self, from: Id, request: JoinRequest) {
        let (term, join) = (self.term, (from, request));
        match self.tasks.batches.back_mut().filter(|batch| batch.term == term) {
            Some(batch) => batch.joins.push(join),
            None => self.tasks.batches.push_back(Batch { term, joins: vec![join], is_win: false }),
        }
        self.start_next_task();
    }

    pub(super) fn on_request(&mut self) {
        self.tasks.has_request = self.mode == Mode::Leader;
        self.start_next_task();
    }

    pub(super) fn on_exclude(&mut self, node: Id) {
        self.tasks.exclusions = self.tasks.exclusions | NodeSet::only(node) & self.config.eligible;
        self.start_next_task();
    }

    /// Each kind of task gets a publication of its own, in the server's order of priority.
    pub(super) fn start_next_task(&mut self) {
        while matches!(self.tasks.work, Work::Idle) {
            if self.tasks.removals.is_empty()
                && let Some(batch) = self.tasks.batches.pop_front()
            {
                self.start_batch(batch);
            } else if self.mode == Mode::Leader
                && let Some(state) = self.next_change()
            {
                self.compute(Some(state), Vec::new());
            } else {
                return;
            }
        }
    }

    fn start_batch(&mut self, Batch { term, joins, is_win }: Batch) {
        if self.accepted.coordination.term > term {
            // It has a later leader's state, which the server does notice before it computes.
            return self.answer_joins(joins);
        }
        let state = (self.mode == Mode::Leader && self.term == term).then(|| {
            let mut state = self.next_state();
            joins.iter().for_each(|join| state.members.insert(join.0));
            state.members.insert(self.id);
            state
        });
        self.tasks.win = is_win.then_some(term);
        self.compute(state, joins);
    }

    fn next_change(&mut self) -> Option<ClusterState> {
        let mut state = self.next_state();
        if !self.tasks.removals.is_empty() {
            state.members = state.members.without(&std::mem::take(&mut self.tasks.removals));
        } else if !(self.tasks.exclusions - state.excluded).is_empty() {
            state.excluded = state.excluded | self.tasks.exclusions;
        } else if let Some(voters) = self.better_voters() {
            state.coordination.accepted = voters;
        } else if !std::mem::take(&mut self.tasks.has_request) {
            return None;
        }
        Some(state)
    }

    fn compute(&mut self, state: Option<ClusterState>, joins: Joins) {
        self.tasks.work = Work::Computing(state, joins);
        self.host.act(Effect::Compute(Timer::Computed));
    }

    pub(super) fn on_computed(&mut self) {
        let Work::Computing(state, joins) = std::mem::take(&mut self.tasks.work) else { return };
        let win = self.tasks.win.take();
        match state {
            Some(state) if self.mode == Mode::Leader && state.coordination.term == self.term => {
                self.publish(state, joins)
            }
            _ => {
                win.into_iter().for_each(|term| self.log(EventKind::Deposed, (term, 0)));
                self.end_task(joins)
            }
        }
    }

    /// It has applied the state that it published.
    pub(super) fn on_own_state_applied(&mut self) {
        let Work::Applying(joins) = std::mem::take(&mut self.tasks.work) else { return };
        // A bump that had to wait for the publication happens now.
        self.see_term(self.term);
        if self.mode == Mode::Leader && !self.accepted.lets_win(self.id) {
            self.abdicate();
        }
        self.end_task(joins);
    }

    pub(super) fn end_task(&mut self, joins: Joins) {
        self.answer_joins(joins);
        self.start_next_task();
    }
}
