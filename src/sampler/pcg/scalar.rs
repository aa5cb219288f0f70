//! Gaps without vectors, one trial at a time, with a multiplication in place of the division.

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

    /// The offset plus nonNegative(toLong(draw)) mod bound. This leaves out the 1 ms that the
    /// server adds to every delay, which cancels in a gap.
    #[inline(always)]
    pub fn time(&self, draw: u64) -> u64 {
        self.offset + self.bound.remainder(non_negative(to_long(draw)))
    }
}

/// Draws one trial from `generator`, and returns its gap.
#[inline(always)]
pub fn gap(timers: &[ScalarTimer], generator: &mut impl Rng) -> u64 {
    let (mut first, mut second) = (u64::MAX, u64::MAX);
    for timer in timers {
        let time = timer.time(generator.next_u64());
        (first, second) = (first.min(time), second.min(first.max(time)));
    }
    second - first
}
