//! Gaps for bounds of any size, in 64-bit lanes. This is plain code that the compiler vectorises.

use super::scalar::ScalarTimer;
use crate::model::delay::{non_negative, to_long};
use crate::model::round::Round;
use crate::sampler::kernel::{LANES, Row};

/// [`Divisor::remainder`] needs a quotient below 2^50. For a 63-bit dividend, that takes a divisor
/// of at least 2^13.
const LEAST_BITS: u32 = 13;
/// Floats from 2^52 to 2^53 are spaced 1 apart. So adding this to a smaller, non-negative float
/// rounds it to an integer, which can be read from the low bits of the sum.
const ROUNDER: f64 = (1u64 << 52) as f64;

/// Takes remainders with a floating-point quotient. Unlike the 128-bit product of
/// `sampler/divisor.rs`, that can be vectorised.
#[derive(Debug, Clone, Copy)]
struct Divisor {
    value: u64,
    inverse: f64,
}

impl Divisor {
    fn new(value: u64) -> Self {
        Self { value, inverse: 1.0 / value as f64 }
    }

    /// Three roundings move a quotient below 2^50 by at most 3/8. Subtracting the nearest multiple
    /// thus leaves a remainder within ±`value`, and adding `value` to a negative one makes it
    /// exact.
    #[inline(always)]
    fn remainder(self, dividend: u64) -> u64 {
        let quotient =
            (dividend as i64 as f64 * self.inverse + ROUNDER).to_bits() ^ ROUNDER.to_bits();
        let signed = dividend.wrapping_sub(quotient.wrapping_mul(self.value));
        signed.wrapping_add(self.value & (signed as i64 >> 63) as u64)
    }
}

#[derive(Debug, Clone, Copy)]
struct WideTimer {
    /// For a bound below 2^13, the bound times 2^13. Reducing by this first keeps the quotients of
    /// both steps small enough, and does not change the remainder.
    multiple: Option<Divisor>,
    bound: Divisor,
    offset: u64,
}

impl WideTimer {
    fn new(bound: u64, offset: u64) -> Self {
        let multiple = (bound >> LEAST_BITS == 0).then(|| Divisor::new(bound << LEAST_BITS));
        Self { multiple, bound: Divisor::new(bound), offset }
    }

    /// nonNegative(toLong(draw)) mod bound.
    #[inline(always)]
    fn remainder(self, draw: u64) -> u64 {
        let magnitude = non_negative(to_long(draw));
        self.bound.remainder(self.multiple.map_or(magnitude, |m| m.remainder(magnitude)))
    }
}

/// A round of two or more candidates, whose fire times fit 64 bits once the smallest offset is
/// subtracted.
#[derive(Debug, Clone)]
pub struct WideRound(Vec<WideTimer>);

impl WideRound {
    pub fn new(round: &Round) -> Option<Self> {
        let origin = round.timers.iter().map(|timer| timer.offset).min()?;
        let timers = round.timers.iter().map(|timer| {
            let offset = timer.offset.abs_diff(origin);
            offset.checked_add(timer.bound).map(|_| WideTimer::new(timer.bound, offset))
        });
        timers.collect::<Option<Vec<_>>>().filter(|timers| timers.len() >= 2).map(Self)
    }

    /// The same timers, for the kernels on which `scalar.rs` is faster than 64-bit vectors.
    pub(super) fn scalar(&self) -> Vec<ScalarTimer> {
        self.0.iter().map(|timer| ScalarTimer::new(timer.bound.value, timer.offset)).collect()
    }

    pub fn candidates(&self) -> usize {
        self.0.len()
    }

    /// The gaps of one row of trials. `block` has a row of draws for each candidate.
    #[inline(always)]
    pub fn gaps(&self, block: &[Row<u64>]) -> Row<u64> {
        let (mut first, mut second) = ([u64::MAX; LANES], [u64::MAX; LANES]);
        for (&timer, draws) in self.0.iter().zip(block) {
            for lane in 0..LANES {
                let time = timer.offset + timer.remainder(draws[lane]);
                second[lane] = second[lane].min(first[lane].max(time));
                first[lane] = first[lane].min(time);
            }
        }
        for lane in 0..LANES {
            second[lane] -= first[lane];
        }
        second
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::model::H;
    use crate::seed::Seed;

    #[test]
    fn the_wide_and_scalar_remainders_equal_percent_at_their_edges() {
        let mut rng = Seed::new(1).generator();
        let near_powers = (1..63).flat_map(|bits| (1 << bits) - 1..=(1 << bits) + 1);
        for bound in near_powers.chain(8_000..10_001).chain([3 << 61, H - 1, H]) {
            let (wide, scalar) = (WideTimer::new(bound, 0), ScalarTimer::new(bound, 0));
            let multiples = [0, H - 1, rng.random_range(H / 2..H)].map(|x| x / bound * bound);
            // Either side of where the remainder wraps, and of where the quotient rounds up.
            let edges = multiples.into_iter().flat_map(|m| [m, m + bound / 2]).chain([H]);
            for magnitude in edges.flat_map(|m| m.max(1) - 1..=m + 1).filter(|&m| m <= H) {
                for draw in [H - magnitude, H.wrapping_add(magnitude)] {
                    let found = [wide.remainder(draw), scalar.time(draw)];
                    assert_eq!(found, [magnitude % H % bound; 2], "{draw} % {bound}");
                }
            }
        }
    }
}
