//! Division by a multiplication, for a divisor that is used many times.

/// Divides numbers below 2^63 by one from 1 to 2^63.
#[derive(Debug, Clone, Copy)]
pub(super) struct Divisor {
    value: u64,
    /// 2^(63 + `shift`) / `value`, rounded up. It is less than 1 too large, which moves the quotient
    /// of 63 bits by less than 1 / `value`: never past a whole number.
    reciprocal: u64,
    shift: u32,
}

impl Divisor {
    pub fn new(value: u64) -> Self {
        let shift = value.next_power_of_two().ilog2();
        let reciprocal = (1u128 << (63 + shift)).div_ceil(value.into()) as u64;
        Self { value, reciprocal, shift }
    }

    #[inline(always)]
    pub fn quotient(&self, dividend: u64) -> u64 {
        ((u128::from(2 * dividend) * u128::from(self.reciprocal)) >> 64) as u64 >> self.shift
    }

    #[inline(always)]
    pub fn remainder(&self, dividend: u64) -> u64 {
        dividend - self.quotient(dividend) * self.value
    }
}
