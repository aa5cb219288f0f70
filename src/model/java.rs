//! Java's random number generator, which the server draws its delays from.

// The constants that Java specifies for `java.util.Random`.
const MULTIPLIER: u64 = 0x5_DEEC_E66D;
const INCREMENT: u64 = 11;
const MODULUS: u64 = 1 << 48;

/// `java.util.Random`, a 48-bit linear congruential generator.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JavaRandom {
    state: u64,
}

impl JavaRandom {
    /// The generator that Java's `new Random(seed)` makes.
    pub fn new(seed: i64) -> Self {
        Self { state: (seed as u64 ^ MULTIPLIER) % MODULUS }
    }

    /// The value that Java's `nextLong()` would return next.
    pub fn next_long(&mut self) -> i64 {
        let high = self.next_int() << 32;
        // Java adds the low half as a signed int, so this is not the same as joining the bits.
        high.wrapping_add(self.next_int())
    }

    /// The seed with which [`Self::new`] makes a generator in this one's current state.
    pub fn seed(&self) -> i64 {
        (self.state ^ MULTIPLIER) as i64
    }

    fn next_int(&mut self) -> i64 {
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT) % MODULUS;
        ((self.state >> 16) as i32).into()
    }
}
