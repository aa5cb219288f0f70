//! The generator that the server really uses.

const MULTIPLIER: u64 = 0x5_DEEC_E66D;
const INCREMENT: u64 = 11;
const MODULUS: u64 = 1 << 48;

/// `java.util.Random`, a 48-bit linear congruential generator.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JavaRandom {
    state: u64,
}

impl JavaRandom {
    /// `new Random(seed)`.
    pub fn new(seed: i64) -> Self {
        Self { state: (seed as u64 ^ MULTIPLIER) % MODULUS }
    }

    /// `nextLong()`.
    pub fn next_long(&mut self) -> i64 {
        let high = self.next_int() << 32;
        high.wrapping_add(self.next_int())
    }

    /// The seed of a generator that goes on from here.
    pub fn seed(&self) -> i64 {
        (self.state ^ MULTIPLIER) as i64
    }

    fn next_int(&mut self) -> i64 {
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT) % MODULUS;
        ((self.state >> 16) as i32).into()
    }
}
