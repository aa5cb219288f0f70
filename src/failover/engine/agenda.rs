//! The agenda: every message, timer and write that has yet to reach its node, in order of time.

use super::clock::Time;
use super::node::{Id, Input, Protocol};
use super::queue::{Queue, When};

/// An entry of the agenda: something that is to reach `node`. The peer is a field here, and not
/// part of [`What`], because nested enums are slow to copy.
#[derive(Clone, Copy)]
pub struct Due<P: Protocol> {
    pub node: Id,
    /// The sender of a message, or the node that is disconnected or excluded. Otherwise unused.
    pub peer: Id,
    /// Whether it is a message that must arrive before the cluster can be at rest.
    pub is_news: bool,
    pub what: What<P>,
}

/// The kinds of entry. All but `Written` become the [`Input`] of the same name.
#[derive(Clone, Copy)]
pub enum What<P: Protocol> {
    Message(P::Message),
    Timer(P::Timer),
    Disconnected,
    Boot,
    Request,
    Exclude,
    /// The node's write is done.
    Written,
}

impl<P: Protocol> Due<P> {
    pub fn new(node: Id, peer: Id, what: What<P>) -> Self {
        Self { node, peer, is_news: false, what }
    }

    /// The entry as its node sees it. None for the end of a write, which the engine handles itself.
    #[inline(always)]
    pub fn input(&self) -> Option<Input<'_, P>> {
        Some(match &self.what {
            What::Message(message) => Input::Message { from: self.peer, message },
            What::Timer(timer) => Input::Timer(timer),
            What::Disconnected => Input::Disconnected(self.peer),
            What::Boot => Input::Boot,
            What::Request => Input::Request,
            What::Exclude => Input::Exclude(self.peer),
            What::Written => return None,
        })
    }
}

/// Entries come out by time, and in order of scheduling when times are equal.
pub struct Agenda<P: Protocol> {
    queue: Queue,
    /// The entries stay in place here, and the queue orders only their indices.
    slots: Vec<Due<P>>,
    /// Slots that can be used again.
    free: Vec<u32>,
}

impl<P: Protocol> Default for Agenda<P> {
    fn default() -> Self {
        Self { queue: Queue::default(), slots: Vec::new(), free: Vec::new() }
    }
}

impl<P: Protocol> Agenda<P> {
    pub fn clear(&mut self) {
        self.queue.clear();
        self.slots.clear();
        self.free.clear();
    }

    /// Schedules an entry and returns it. The caller must set its `what`, which is left over from
    /// the slot's last use. Filling it in place saves a copy.
    #[inline(always)]
    pub fn add(&mut self, time: Time, when: When, node: Id, peer: Id) -> &mut Due<P> {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Due::new(node, peer, What::Written));
            self.slots.len() as u32 - 1
        });
        self.queue.push(time, when, slot);
        let due = &mut self.slots[slot as usize];
        (due.node, due.peer, due.is_news) = (node, peer, false);
        due
    }

    /// When the earliest entry is due, or `Time::MAX` if there is none.
    #[inline(always)]
    pub fn next_time(&self) -> Time {
        self.queue.next_time()
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<&Due<P>> {
        let slot = self.queue.pop()?;
        self.free.push(slot);
        Some(&self.slots[slot as usize])
    }

    pub fn cancel(&mut self, mut is_void: impl FnMut(&Due<P>) -> bool) {
        self.queue.retain(|slot| {
            let void = is_void(&self.slots[slot as usize]);
            if void {
                self.free.push(slot);
            }
            !void
        });
    }
}
