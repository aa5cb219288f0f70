//! The queue of future inputs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::node::protocol::Input;
use super::node::set::Id;

/// Inputs come out by time, and in order of scheduling when times are equal.
#[derive(Default)]
pub(super) struct Agenda {
    /// A key is the time's bits, which order as the time does, then a serial number, then a slot.
    /// Timers have a heap of their own: most are timeouts that outlast the trial.
    heaps: [BinaryHeap<Reverse<u128>>; 2],
    slots: Vec<Option<(Id, Input)>>,
    free: Vec<u32>,
    serial: u32,
}

impl Agenda {
    pub fn clear(&mut self) {
        self.heaps.iter_mut().for_each(BinaryHeap::clear);
        self.slots.clear();
        self.free.clear();
        self.serial = 0;
    }

    #[inline]
    pub fn push(&mut self, time: f64, node: Id, input: Input) {
        let heap = usize::from(matches!(input, Input::Timer(_)));
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = Some((node, input));
        self.serial += 1;
        let order = u64::from(self.serial) << 32 | u64::from(slot);
        self.heaps[heap].push(Reverse(u128::from(time.abs().to_bits()) << 64 | u128::from(order)));
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(f64, Id, Input)> {
        let heap = usize::from(self.heaps[1].peek() > self.heaps[0].peek());
        let Reverse(key) = self.heaps[heap].pop()?;
        let (node, input) = self.slots[key as u32 as usize].take()?;
        self.free.push(key as u32);
        Some((f64::from_bits((key >> 64) as u64), node, input))
    }
}
