//! The priority queue behind the agenda: it orders slot numbers by time, and then by insertion.
//!
//! One binary heap would give the same order. For speed, the caller's hint sends each entry to the
//! cheapest of three places: a short sorted ring, a heap, or an unsorted list of distant timers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::clock::Time;

/// A hint of how soon an entry is due. A wrong hint costs time, but never changes the order.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    /// After some local work, and so before most messages. It is inserted from the ring's front.
    Shortly,
    /// After a link's latency, and so after most messages. It is inserted from the ring's back.
    OnArrival,
    /// When a timer of under a second runs out. It goes into the heap.
    Later,
    /// A second or more later, and so quite likely after the trial has ended. It is set aside.
    Eventually,
}

/// From the high bits down: 64 of time, 32 of a serial number that breaks ties, and 32 of slot.
type Key = u128;
/// A sentinel that is greater than any real key.
const END: Key = Key::MAX;
/// An insertion may have to shift every key in the ring, so the ring is kept this short.
const MOST_IN_RING: u8 = 100;

/// A small cluster has few messages on their way, and each belongs near one end of a sorted ring.
/// A heap takes the timers, and whatever the ring has no room for.
pub struct Queue {
    /// Sorted from `first` up to `end`, where [`END`] stands. With 256 places, `u8` indices wrap
    /// around by themselves.
    ring: Box<[Key; 256]>,
    first: u8,
    end: u8,
    heap: BinaryHeap<Reverse<Key>>,
    /// Distant keys that may never be needed, and so are not sorted yet. All are above `gate`.
    aside: Vec<Reverse<Key>>,
    /// A key in the heap, or [`END`]. When it is popped, the keys in `aside` join the heap, which
    /// is before any of them can be due.
    gate: Key,
    serial: u32,
}

impl Default for Queue {
    fn default() -> Self {
        let (heap, aside) = Default::default();
        Self { ring: Box::new([END; 256]), first: 0, end: 0, heap, aside, gate: END, serial: 0 }
    }
}

impl Queue {
    pub fn clear(&mut self) {
        self.heap.clear();
        self.aside.clear();
        (self.first, self.gate, self.serial) = (self.end, END, 0);
    }

    #[inline(always)]
    fn at(&mut self, place: u8) -> &mut Key {
        &mut self.ring[usize::from(place)]
    }

    #[inline(always)]
    pub fn push(&mut self, time: Time, when: When, slot: u32) {
        self.serial += 1;
        let order = u64::from(self.serial) << 32 | u64::from(slot);
        let key = Key::from(time) << 64 | Key::from(order);
        if when == When::Eventually {
            if key > self.gate {
                return self.aside.push(Reverse(key));
            }
            self.gate = key;
            return self.heap.push(Reverse(key));
        }
        if when == When::Later || self.end.wrapping_sub(self.first) >= MOST_IN_RING {
            return self.heap.push(Reverse(key));
        }
        let mut place;
        if when == When::Shortly {
            self.first = self.first.wrapping_sub(1);
            place = self.first;
            while let next = *self.at(place.wrapping_add(1))
                && next < key
            {
                *self.at(place) = next;
                place = place.wrapping_add(1);
            }
        } else {
            place = self.end;
            self.end = place.wrapping_add(1);
            *self.at(self.end) = END;
            while let previous = *self.at(place.wrapping_sub(1))
                && place != self.first
                && previous > key
            {
                *self.at(place) = previous;
                place = place.wrapping_sub(1);
            }
        }
        *self.at(place) = key;
    }

    #[inline(always)]
    fn heads(&self) -> (Key, Key) {
        (self.ring[usize::from(self.first)], self.heap.peek().map_or(END, |key| key.0))
    }

    /// The time of the earliest entry, or `Time::MAX` if there is none.
    #[inline(always)]
    pub fn next_time(&self) -> Time {
        let (ring, heap) = self.heads();
        ((ring >> 64) as Time).min((heap >> 64) as Time)
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<u32> {
        let (ring, heap) = self.heads();
        if ring < heap {
            self.first = self.first.wrapping_add(1);
            Some(ring as u32)
        } else {
            let Reverse(key) = self.heap.pop()?;
            if key == self.gate {
                self.open_gate();
            }
            Some(key as u32)
        }
    }

    fn open_gate(&mut self) {
        self.heap.extend(self.aside.drain(..));
        self.gate = END;
    }

    pub fn retain(&mut self, mut stays: impl FnMut(u32) -> bool) {
        let (mut place, end) = (self.first, self.end);
        self.end = place;
        while place != end {
            let key = *self.at(place);
            if stays(key as u32) {
                *self.at(self.end) = key;
                self.end = self.end.wrapping_add(1);
            }
            place = place.wrapping_add(1);
        }
        *self.at(self.end) = END;
        // The gate itself may be removed, and then nothing would release the keys set aside.
        self.open_gate();
        self.heap.retain(|&Reverse(key)| stays(key as u32));
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seed::Seed;

    #[test]
    fn it_keeps_the_order_of_a_stable_sort_whatever_the_hints() {
        let (mut queue, mut sorted) = (Queue::default(), Vec::new());
        let rng = &mut Seed::new(1).generator();
        for slot in 0..20_000 {
            let time = rng.random_range(0..50);
            let when = [When::Shortly, When::OnArrival, When::Later, When::Eventually]
                [rng.random_range(0..4)];
            queue.push(time, when, slot);
            sorted.insert(sorted.partition_point(|&(other, _)| other <= time), (time, slot));
            if slot % 777 == 0 {
                queue.retain(|slot| slot % 3 > 0);
                sorted.retain(|entry| entry.1 % 3 > 0);
            }
            // By turns it fills well past the ring's room, and runs empty.
            for _ in 0..rng.random_range(0..2 + 4 * (slot / 1_000 % 2)) {
                let first = (!sorted.is_empty()).then(|| sorted.remove(0));
                assert_eq!(queue.next_time(), first.map_or(Time::MAX, |entry| entry.0));
                assert_eq!(queue.pop(), first.map(|entry| entry.1));
            }
        }
    }
}
