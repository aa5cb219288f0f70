//! Gaps on the portable path, one trial at a time, with a multiplication in place of the division.

use rand::Rng;

use crate::model::delay::{non_negative, to_long};

#[derive(Debug, Clone, Copy)]
pub struct ScalarTimer {
    bound: u64,
    /// 2^(63 + `shift`) / `bound`, rounded up. It is less than 1 too large, which moves the quotient
    /// of 63 bits by less than 1 / `bound`: never past a whole number.
    reciprocal: u64,
    shift: u32,
    offset: u64,
}

impl ScalarTimer {
    pub fn new(bound: u64, offset: u64) -> Self {
        let shift = bound.next_power_of_two().ilog2();
        let reciprocal = (1u128 << (63 + shift)).div_ceil(bound.into()) as u64;
        Self { bound, reciprocal, shift, offset }
    }

    /// The offset plus nonNegative(toLong(draw)) mod bound.
    #[inline(always)]
    pub fn time(&self, draw: u64) -> u64 {
        let magnitude = non_negative(to_long(draw));
        let product = u128::from(2 * magnitude) * u128::from(self.reciprocal);
        self.offset + (magnitude - ((product >> 64) as u64 >> self.shift) * self.bound)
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
