//! Gaps on the portable path, one trial at a time, with a multiplication in place of the division.

use rand::Rng;

use crate::model::delay::{non_negative, to_long};
use crate::sampler::divisor::Divisor;

#[derive(Debug, Clone, Copy)]
pub struct ScalarTimer {
    bound: Divisor,
    offset: u64,
}

impl ScalarTimer {
    pub fn new(bound: u64, offset: u64) -> Self {
        Self { bound: Divisor::new(bound), offset }
    }

    /// The offset plus nonNegative(toLong(draw)) mod bound.
    #[inline(always)]
    pub fn time(&self, draw: u64) -> u64 {
        self.offset + self.bound.remainder(non_negative(to_long(draw)))
    }
}

/// The gap of a generator's next trial.
#[inline(always)]
pub fn gap(timers: &[ScalarTimer], generator: &mut impl Rng) -> u64 {
    let (mut first, mut second) = (u64::MAX, u64::MAX);
    for timer in timers {
        let time = timer.time(generator.next_u64());
        (first, second) = (first.min(time), second.min(first.max(time)));
    }
    second - first
}
