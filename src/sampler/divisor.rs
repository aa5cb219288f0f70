//! Division by a multiplication, for a divisor that is used many times.

/// A divisor from 1 to 2^63, prepared for exact division of dividends below 2^63.
#[derive(Debug, Clone, Copy)]
pub(super) struct Divisor {
    value: u64,
    /// 2^(63 + `shift`) / `value`, rounded up. The rounding adds less than 1 / `value` to the
    /// quotient of any 63-bit dividend, which is too little to change its whole part.
    reciprocal: u64,
    /// log₂ `value`, rounded up.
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
        // Doubling turns the shift by 63 into one by 64, which is just the product's high word.
        ((u128::from(2 * dividend) * u128::from(self.reciprocal)) >> 64) as u64 >> self.shift
    }

    #[inline(always)]
    pub fn remainder(&self, dividend: u64) -> u64 {
        dividend - self.quotient(dividend) * self.value
    }
}
