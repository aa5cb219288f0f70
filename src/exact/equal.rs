//! The exact probability for candidates that start together with one bound. That is a few sums of
//! powers, which for many candidates is far quicker than the general sum in `fraction.rs`.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::One;

use super::powers::{PowerSums, share_of_all};
use crate::model::delay::DelayLaw;

/// Equal rounds of one size.
pub(super) struct EqualRounds {
    n: usize,
    sums: PowerSums,
}

impl EqualRounds {
    /// `n` is at least 2.
    pub fn new(n: usize) -> Self {
        Self { n, sums: PowerSums::new(n) }
    }

    /// The probability of a contest, for a `delta` of at least 1.
    pub fn contested(&self, bound: u64, delta: u64) -> BigRational {
        let (law, delta) = (DelayLaw::new(bound), i128::from(delta));
        // The winner has a delay t, and the n − 1 others t + δ or more. The cuts are where either of
        // those leaves the delays that modulo bias favours.
        let (favoured, end) = (i128::from(law.favoured), (i128::from(bound) - delta + 1).max(1));
        let cuts = [1, favoured - delta + 1, favoured + 1, end].map(|cut| cut.clamp(1, end));
        let mut contested = BigInt::one() << (63 * self.n);
        for (from, to) in cuts.into_iter().zip(&cuts[1..]).filter(|(from, to)| from < to) {
            let (fewest, step) = (law.at_least(to - 1 + delta), law.exactly(from + delta));
            contested -= self.sums.times_n(fewest, step, (to - from) as u64) * law.exactly(from);
        }
        share_of_all(contested, self.n)
    }
}
