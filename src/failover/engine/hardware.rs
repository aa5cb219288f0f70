//! The machines: what their work costs, and what each is busy with.

use std::collections::VecDeque;

use super::agenda::Due;
use super::clock::Time;
use super::distribution::Distribution;
use super::node::{Effect, Protocol};

#[derive(Clone, Copy)]
pub struct Costs<'a> {
    pub compute: &'a Distribution,
    pub disk: &'a Distribution,
    pub apply: &'a Distribution,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Running,
    /// Its connections stay open, and what reaches it waits for the thaw.
    Frozen,
    Crashed,
}

pub struct Waiting<P: Protocol> {
    /// The effects that follow the write under way.
    pub effects: VecDeque<Effect<P>>,
    /// What waits for that write, or for the thaw.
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
    /// When the processing that it has taken on ends.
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

    /// Its process is gone, but a slow disk or a bad cable stays.
    pub fn crash(&mut self) {
        (self.health, self.free_at, self.is_writing) = (Health::Crashed, 0, false);
        self.waiting.clear();
    }
}
