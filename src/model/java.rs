//! The generator that the server really uses.

const MULTIPLIER: u64 = 0x5_DEEC_E66D;
const INCREMENT: u64 = 11;

/// `java.util.Random`, a 48-bit linear congruential generator.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JavaRandom {
    /// Only the low 48 bits count: higher ones never reach them, or the output.
    state: u64,
}

impl JavaRandom {
    /// `new Random(seed)`.
    pub fn new(seed: i64) -> Self {
        Self { state: seed as u64 ^ MULTIPLIER }
    }

    /// `nextLong()`.
    pub fn next_long(&mut self) -> i64 {
        let high = self.next_int() << 32;
        high.wrapping_add(self.next_int())
    }

    /// The seed of a generator that goes on from here.
    pub fn seed(&self) -> i64 {
        ((self.state ^ MULTIPLIER) % (1 << 48)) as i64
    }

    fn next_int(&mut self) -> i64 {
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        ((self.state >> 16) as i32).into()
    }
}
