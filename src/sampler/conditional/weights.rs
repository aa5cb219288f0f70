//! The conditional estimator's totals, held as integers so that they add in any order.

use std::iter::Sum;
use std::ops::AddAssign;

use num_bigint::{BigInt, BigUint};
use num_rational::BigRational;
use num_traits::{Float, ToPrimitive, Zero};

use super::LARGEST_ISLAND;
use super::adaptive::TRIES;
use super::island::Island;
use crate::error::{Result, require};
use crate::limits;

/// Every `f64` is a whole multiple of 2^−`SCALE`.
const SCALE: usize = 1075;
/// A smaller estimate is refused, since the products behind it come close to underflow.
pub(crate) const SMALLEST: f64 = 1e-290;
/// The relative rounding error of a weight, which no number of trials removes.
const ROUNDING: f64 = 1e-13;
/// From this many rounds on, the error is widened for skew. The totals do not record the rounds, but
/// an island has as many trials as there are rounds, so its size tells.
const MANY_ROUNDS: u64 = 32;
/// Above this skewness the error is reported as infinite. Up to it, widened 95% intervals still hold
/// the truth 93% of the time if the islands are log-normal.
const MOST_SKEWNESS: f64 = 1.0;

/// What [`Sampler::weigh`](crate::Sampler::weigh) found. Totals over disjoint trials add.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Weights {
    pub(crate) trials: u64,
    pub(crate) islands: u64,
    /// Σ size × estimate over the islands, times 2^`SCALE`.
    pub(crate) sum: BigUint,
    /// Σ size × estimate², times the square of that.
    pub(crate) squares: BigUint,
}

impl Weights {
    pub(super) fn of(islands: &[Island]) -> Self {
        // Sum exactly at the smallest exponent present, and shift to the common scale only once.
        let parts = islands.iter().filter(|island| island.estimate > 0.0).map(|island| {
            let (mantissa, exponent, _) = island.estimate.integer_decode();
            (island.trials.len() as u128, u128::from(mantissa), (SCALE as i16 + exponent) as usize)
        });
        let mut parts: Vec<_> = parts.collect();
        parts.sort_unstable_by_key(|part| part.2);
        let trials = islands.iter().map(|island| island.trials.len() as u64).sum();
        let mut total = Self { trials, islands: islands.len() as u64, ..Self::default() };
        for parts in parts.chunk_by(|a, b| a.2 == b.2) {
            // A batch's trials times a squared mantissa is under 2^116.
            let moment = |power| parts.iter().map(|(size, m, _)| size * m.pow(power)).sum::<u128>();
            total.sum += BigUint::from(moment(1)) << parts[0].2;
            total.squares += BigUint::from(moment(2)) << (2 * parts[0].2);
        }
        total
    }

    pub(super) fn certain(happens: bool, trials: u64) -> Self {
        let hits = BigUint::from(u64::from(happens) * trials);
        Self { trials, islands: trials, sum: &hits << SCALE, squares: hits << (2 * SCALE) }
    }

    /// The estimate. One that is too small for an `f64` to hold well is an error.
    pub fn mean(&self) -> Result<f64> {
        let mean = ratio(self.sum.clone(), BigUint::from(self.trials.max(1)) << SCALE);
        require!(
            self.sum.is_zero() || mean >= SMALLEST,
            "the probability is below {SMALLEST:e}, too small to estimate; use fewer rounds"
        );
        Ok(mean.min(1.0))
    }

    /// The standard error of [`Self::mean`], from the spread between independent groups of trials.
    ///
    /// It is infinite if a few groups carry so much of the estimate that the spread says nothing.
    /// The estimate is then usually too low, and more trials are needed.
    pub fn standard_error(&self) -> Result<f64> {
        let mean = self.mean()?;
        if self.islands < 2 {
            return Ok(f64::INFINITY);
        }
        // Relative to the mean, since the variance itself may underflow.
        let sum_squared = self.sum.pow(2);
        let spread = (&self.squares * self.trials).max(sum_squared.clone()) - &sum_squared;
        let error = ratio(spread, sum_squared * (self.islands - 1)).sqrt();
        // Over many rounds an island's estimate is close to log-normal, so a run that has missed
        // the rare large ones is both too low and too sure. This is how skewed that makes the mean.
        let island_size = self.trials / self.islands;
        let many_rounds = island_size >= MANY_ROUNDS;
        let island_variance = if many_rounds { error.powi(2) * self.islands as f64 } else { 0.0 };
        let skewness = error * (3.0 + island_variance);
        if skewness > MOST_SKEWNESS {
            return Ok(f64::INFINITY);
        }
        let widened = if many_rounds { error * (1.0 + skewness) } else { error };
        let floor = if island_size < LARGEST_ISLAND as u64 { ROUNDING } else { self.unseen() };
        Ok(mean * widened.max(floor))
    }

    /// The relative error that may remain over a long schedule, even if all islands agree.
    fn unseen(&self) -> f64 {
        let rounding = ROUNDING * limits::ROUNDS.max as f64;
        // Suppose that every try of a round was contested. An event that is expected about four times
        // can still go unseen by chance, so two standard errors must reach that far.
        rounding.max(2.0 / (f64::from(TRIES) * self.trials as f64))
    }
}

/// 0 if the denominator is.
fn ratio(numerator: BigUint, denominator: BigUint) -> f64 {
    if denominator.is_zero() {
        return 0.0;
    }
    BigRational::new_raw(BigInt::from(numerator), denominator.into()).to_f64().unwrap_or(0.0)
}

impl AddAssign for Weights {
    fn add_assign(&mut self, other: Self) {
        self.trials += other.trials;
        self.islands += other.islands;
        self.sum += other.sum;
        self.squares += other.squares;
    }
}

impl Sum for Weights {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}
