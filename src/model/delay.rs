//! Turns a 64-bit draw into a delay as the server does, and gives the distribution that results.
//!
//! The server's *reduction* of a random long x is |x| mod M + 1. Unless the bound M divides 2^63,
//! that makes the shortest delays slightly more likely than the others, which is the *modulo bias*.

use super::H;
use crate::error::Result;
use crate::limits;

/// The absolute value, except that `Long.MIN_VALUE`, which has none as a long, gives 0. In Lean
/// this is `nonNegative`.
pub fn non_negative(x: i64) -> u64 {
    x.unsigned_abs() % H
}

/// Reduces a Java long to a value from 1 to `upper` as the server does, modulo bias included. In
/// Lean this is `toPositiveLongAtMost`. An `upper` outside 1 to 2^63 is an error.
pub fn to_positive_long_at_most(x: i64, upper: u64) -> Result<u64> {
    limits::BOUND.check("upper", upper)?;
    Ok(reduce(x, upper))
}

/// The Java long that the draw `x` stands for: x − 2^63. This is an offset encoding, not two's
/// complement. In Lean this is `toLong`.
pub fn to_long(x: u64) -> i64 {
    (x ^ H) as i64
}

/// The delay, from 1 to `bound` milliseconds, that the draw `x` gives. In Lean this is
/// `randomDelay`. A `bound` outside 1 to 2^63 is an error.
pub fn random_delay(bound: u64, x: u64) -> Result<u64> {
    limits::BOUND.check("bound", bound)?;
    Ok(reduce(to_long(x), bound))
}

/// How many of the 2^64 draws give `delay` with this `bound`, both in milliseconds. This is the
/// count in the Lean theorem `randomDelay_card`. A `bound` outside 1 to 2^63 is an error.
pub fn delay_count(bound: u64, delay: u64) -> Result<u128> {
    limits::BOUND.check("bound", bound)?;
    Ok(2 * u128::from(DelayLaw::new(bound).exactly(delay.into())))
}

/// The draw that [`to_long`] maps to `long`.
pub(crate) fn to_draw(long: i64) -> u64 {
    long as u64 ^ H
}

/// [`to_positive_long_at_most`] for a bound that is known to be valid.
pub(crate) fn reduce(long: i64, bound: u64) -> u64 {
    non_negative(long) % bound + 1
}

/// The distribution of a delay, counted in *magnitudes*: the 2^63 values of [`non_negative`]. Each
/// comes from exactly two draws, so they are equally likely.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct DelayLaw {
    pub bound: u64,
    /// Every delay has at least this many magnitudes.
    pub each: u64,
    /// The delays from 1 to this have one more magnitude each, which is the modulo bias.
    pub favoured: u64,
}

impl DelayLaw {
    pub fn new(bound: u64) -> Self {
        Self { bound, each: H / bound, favoured: H % bound }
    }

    /// The number of magnitudes that give a delay of `delay` or more.
    pub fn at_least(&self, delay: i128) -> u64 {
        let shorter = (delay - 1).clamp(0, self.bound.into()) as u64;
        H - self.each * shorter - shorter.min(self.favoured)
    }

    /// The number of magnitudes that give just that `delay`.
    pub fn exactly(&self, delay: i128) -> u64 {
        self.at_least(delay) - self.at_least(delay + 1)
    }

    /// The delay of the magnitude at position `rank`, from 0, when all are sorted by their delays.
    #[inline]
    pub fn delay_at(&self, rank: u64) -> u64 {
        1 + match rank.checked_sub(self.favoured * (self.each + 1)) {
            None => rank / (self.each + 1),
            Some(rest) => self.favoured + rest / self.each,
        }
    }

    /// A draw whose magnitude is at position `rank`, from 0, when all are sorted by their delays.
    /// `negative` chooses between the two draws of that magnitude.
    ///
    /// This lets the conditional sampler pick uniformly among the draws for a range of delays.
    pub fn draw_at(&self, rank: u64, negative: bool) -> u64 {
        let in_favoured = self.favoured * (self.each + 1);
        let (residue, wraps) = match rank.checked_sub(in_favoured) {
            None => (rank / (self.each + 1), rank % (self.each + 1)),
            Some(rest) => (self.favoured + rest / self.each, rest % self.each),
        };
        let magnitude = (residue + wraps * self.bound) as i64;
        to_draw(match (negative, magnitude) {
            (true, 0) => i64::MIN,
            (true, _) => -magnitude,
            (false, _) => magnitude,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_run_through_the_delays_in_order() {
        for bound in [1, 2, 7, 10_000, (1 << 40) + 1, 3 << 61, H - 1, H] {
            let law = DelayLaw::new(bound);
            for delay in [1, law.favoured, law.favoured + 1, bound].map(|d| d.clamp(1, bound)) {
                let first = H - law.at_least(delay.into());
                let last = H - law.at_least(i128::from(delay) + 1) - 1;
                for rank in [first, last] {
                    let draws = [false, true].map(|negative| law.draw_at(rank, negative));
                    assert_eq!(law.delay_at(rank), delay);
                    assert_ne!(draws[0], draws[1]);
                    assert_eq!(draws.map(|x| random_delay(bound, x)), [Ok(delay), Ok(delay)]);
                }
            }
        }
    }
}
