//! The back-off's stages for processors whose vectors cannot multiply 64-bit words quickly.

use std::hint::black_box;
use std::mem::replace;

use super::{BLOCK, Stages};
use crate::model::delay::{non_negative, to_long};
use crate::sampler::divisor::Divisor;
use crate::sampler::fast::live::close_up;
use crate::sampler::fast::ranks::Ranks;
use crate::seed::{INCREMENT, mix};

pub struct OneByOne {
    bound: Divisor,
    /// Each trial's number, times [`INCREMENT`].
    counters: [u64; BLOCK],
}

impl OneByOne {
    pub fn new(bound: u64) -> Self {
        Self { bound: Divisor::new(bound), counters: [0; BLOCK] }
    }
}

impl Stages for OneByOne {
    fn begin(&mut self, trials: &[u32]) {
        for (counter, &trial) in self.counters.iter_mut().zip(trials) {
            *counter = INCREMENT.wrapping_mul(trial.into());
        }
    }

    #[inline(never)]
    fn add_delays(&mut self, ranks: &Ranks, node: usize, fired: &mut [u32]) {
        let (start, bound) = (ranks.first_counter(node), self.bound);
        let counters = self.counters.as_chunks::<4>().0;
        let magnitude = |counter: u64| non_negative(to_long(mix(counter.wrapping_add(start))));
        // Each four draws are made one step before they are divided, so that the processor can do
        // both at once. `black_box` keeps the compiler from vectorising the divisions, which is slow.
        let four = |index: usize| black_box(counters[index % counters.len()].map(magnitude));
        let mut next = four(0);
        for (index, fired) in fired.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            for (fired, magnitude) in fired.iter_mut().zip(replace(&mut next, four(index + 1))) {
                *fired += bound.remainder(magnitude) as u32;
            }
        }
    }

    /// Lists the places of the live trials.
    fn choose(&self, widest: &[u32], reach: u32, live: &mut Vec<u16>) {
        live.resize(widest.len(), 0);
        let (places, mut count) = (&mut live[..], 0);
        // Every place is written, and is overwritten unless its trial is live. A branch on that
        // would often be mispredicted.
        for (place, &gap) in widest.iter().enumerate() {
            places[count] = place as u16;
            count += usize::from(gap < reach);
        }
        live.truncate(count);
    }

    fn pack(&self, live: &[u16], column: &mut [u32]) {
        close_up(column, live);
    }
}
