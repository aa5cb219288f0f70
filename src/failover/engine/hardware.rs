//! The machines: what their work costs, and what each is busy with.

use std::collections::VecDeque;

use super::agenda::Due;
use super::clock::Time;
use super::distribution::Distribution;
use super::node::{Effect, Protocol};

/// How long a machine takes to compute a state, write durably, and apply a state.
#[derive(Clone, Copy)]
pub struct Costs<'a> {
    pub compute: &'a Distribution,
    pub disk: &'a Distribution,
    pub apply: &'a Distribution,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Running,
    /// Stopped with its connections open. Inputs wait in its backlog until the script heals it.
    Frozen,
    Crashed,
}

/// What a machine has had to put off. It is apart from [`Machine`] so that trials can reuse the
/// queues' memory.
pub struct Waiting<P: Protocol> {
    /// Effects that the node asked for after the write under way, and that must wait for its end.
    pub effects: VecDeque<Effect<P>>,
    /// Inputs that wait for the write to release the lock, or for a freeze to end.
    pub backlog: VecDeque<Due<P>>,
}

impl<P: Protocol> Waiting<P> {
    pub fn new() -> Self {
        Self { effects: VecDeque::new(), backlog: VecDeque::new() }
    }

    fn clear(&mut self) {
        self.effects.clear();
        self.backlog.clear();
    }
}

pub struct Machine<'a, P: Protocol> {
    pub health: Health,
    pub costs: Costs<'a>,
    /// The share of its packets that are lost.
    pub loss: f64,
    /// When it will have finished processing the inputs that it has already been handed.
    pub free_at: Time,
    /// The time of its latest note in the trace.
    pub last_note: Time,
    pub is_writing: bool,
    pub waiting: &'a mut Waiting<P>,
}

impl<'a, P: Protocol> Machine<'a, P> {
    pub fn new(costs: Costs<'a>, waiting: &'a mut Waiting<P>) -> Self {
        waiting.clear();
        Self {
            health: Health::Running,
            costs,
            loss: 0.0,
            free_at: 0,
            last_note: 0,
            is_writing: false,
            waiting,
        }
    }

    /// Loses all work under way. Slowed costs and packet loss belong to the machine and not to the
    /// process, so they outlast a crash.
    pub fn crash(&mut self) {
        (self.health, self.free_at, self.is_writing) = (Health::Crashed, 0, false);
        self.waiting.clear();
    }
}
