//! The queue of future inputs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::node::{Id, Input, Protocol};

/// Inputs come out by time, and in order of scheduling when times are equal.
pub struct Agenda<P: Protocol> {
    /// With no message, the connection has closed.
    arrivals: Queue<Option<P::Message>>,
    /// Kept apart, since most are timeouts that outlast the trial.
    timers: Queue<Option<P::Timer>>,
    serial: u32,
}

impl<P: Protocol> Default for Agenda<P> {
    fn default() -> Self {
        Self { arrivals: Queue::default(), timers: Queue::default(), serial: 0 }
    }
}

impl<P: Protocol> Agenda<P> {
    pub fn clear(&mut self) {
        self.arrivals.clear();
        self.timers.clear();
        self.serial = 0;
    }

    #[inline(always)]
    pub fn arrive(&mut self, time: f64, to: Id, from: Id, message: Option<P::Message>) {
        self.serial += 1;
        self.arrivals.push(time, self.serial, [to, from], message);
    }

    #[inline(always)]
    pub fn set_timer(&mut self, time: f64, node: Id, timer: P::Timer) {
        self.serial += 1;
        self.timers.push(time, self.serial, [node, node], Some(timer));
    }

    pub fn next_time(&self) -> Option<f64> {
        let Reverse(key) = self.timers.heap.peek().max(self.arrivals.heap.peek())?;
        Some(f64::from_bits((key >> 64) as u64))
    }

    /// The next input, and the node that it is for.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<(Id, Input<'_, P>)> {
        if self.timers.heap.peek() > self.arrivals.heap.peek() {
            let ([node, _], timer) = self.timers.pop()?;
            return Some((*node, Input::Timer(timer.as_ref()?)));
        }
        let &([to, from], ref message) = self.arrivals.pop()?;
        let input = match message {
            Some(message) => Input::Message { from, message },
            None => Input::Disconnected(from),
        };
        Some((to, input))
    }
}

/// The heap moves only keys, and the values stay in their slots.
#[derive(Default)]
struct Queue<T> {
    /// A key is the time's bits, which order as the time does, then a serial number, then a slot.
    heap: BinaryHeap<Reverse<u128>>,
    slots: Vec<([Id; 2], T)>,
    free: Vec<u32>,
}

impl<T: Default> Queue<T> {
    fn clear(&mut self) {
        self.heap.clear();
        self.slots.clear();
        self.free.clear();
    }

    #[inline(always)]
    fn push(&mut self, time: f64, serial: u32, nodes: [Id; 2], value: T) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Default::default());
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = (nodes, value);
        let order = u64::from(serial) << 32 | u64::from(slot);
        self.heap.push(Reverse(u128::from(time.abs().to_bits()) << 64 | u128::from(order)));
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<&([Id; 2], T)> {
        let Reverse(key) = self.heap.pop()?;
        self.free.push(key as u32);
        Some(&self.slots[key as u32 as usize])
    }
}
