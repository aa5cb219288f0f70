//! The leader's task thread. For one task at a time, it computes a state, publishes it, and waits
//! until the leader has applied it.

use std::collections::VecDeque;

use super::messages::{ClusterState, Effect, JoinRequest, Joins, Timer};
use super::modes::Mode;
use super::publication::Publication;
use super::set::{Id, Members, NodeSet};
use super::{Handler, Node};

/// Joins of one term that are queued together, and so share a computation and a publication.
struct Batch {
    term: u64,
    joins: Joins,
    /// Whether they are the votes that won the term.
    is_win: bool,
}

/// What the task thread is doing. Each stage carries the joins to answer when the task ends.
#[derive(Default)]
pub enum Work {
    #[default]
    Idle,
    /// The state is None if the node no longer led in the task's term when it began. The
    /// computation then takes its time all the same, but nothing is published.
    Computing(Option<ClusterState>, Joins),
    Publishing(Publication),
    Applying(Joins),
}

#[derive(Default)]
pub struct Tasks {
    pub work: Work,
    batches: VecDeque<Batch>,
    /// Failed members that the leader has yet to remove.
    pub removals: Members,
    /// The members that the task under way removes, from when it publishes its state.
    pub leaving: Members,
    /// The nodes that operators have asked to exclude. Every eligible node is told, which stands
    /// for an operator who asks each new leader until one has done it.
    exclusions: NodeSet,
    /// Whether a client's task is waiting. It changes nothing but the state's version.
    has_request: bool,
    /// The term that was won, while its first state is being computed.
    win: Option<u64>,
}

impl Tasks {
    /// Drops the queued tasks when the node stands down, except for batches of joins: the server
    /// finds out only by computing those that it no longer leads. So a node that wins and is
    /// deposed again and again falls ever further behind, which keeps an election loop going.
    pub fn drop_leaders_work(&mut self) {
        (self.removals, self.has_request) = (Members::default(), false);
        self.leaving = Members::default();
    }
}

impl Node<'_> {
    /// Whether a publication is under way, which lasts until the leader has applied the state.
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
        self.mode == Mode::Leader && !self.has_task() && (0..self.peers.len() as Id).all(is_settled)
    }

    pub fn has_task(&self) -> bool {
        !matches!(self.tasks.work, Work::Idle)
    }

    fn next_state(&self) -> ClusterState {
        let mut state = (*self.accepted).clone();
        state.coordination.term = self.term;
        state.coordination.version += 1;
        state
    }
}

impl Handler<'_, '_> {
    /// Queues a new leader's first task, which makes members of the nodes whose joins it has held.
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

    /// Starts the most urgent task if the thread is idle. Each kind gets a publication of its own,
    /// in the server's order: removals, joins, and then the other changes.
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
            // The node has accepted a later leader's state. That is the one sign of a lost term
            // that the server notices before it computes, so these joins fail at no cost.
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

    /// The state for the most urgent task other than joins, if there is one.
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
        self.tasks.win.take().into_iter().for_each(|term| self.log_win(term));
        match state {
            Some(state) if self.mode == Mode::Leader && state.coordination.term == self.term => {
                self.publish(state, joins)
            }
            _ => self.end_task(joins),
        }
    }

    /// Ends the task, once the node has applied the state that it published.
    pub(super) fn on_own_state_applied(&mut self) {
        let Work::Applying(joins) = std::mem::take(&mut self.tasks.work) else { return };
        // A term bump that had to wait for the publication happens now.
        self.see_term(self.term);
        if self.mode == Mode::Leader && !self.accepted.lets_win(self.id) {
            self.abdicate();
        }
        self.end_task(joins);
    }

    pub(super) fn end_task(&mut self, joins: Joins) {
        self.tasks.leaving = Members::default();
        self.answer_joins(joins);
        self.start_next_task();
    }
}
