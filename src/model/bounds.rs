//! Upper bounds on collisions, as exact fractions. None is capped at 1.
//!
//! Each holds for `n` candidates with any offsets, if the margin δ is at least 1 ms and every timer's
//! bound is at least `m_min`. No single delay then has a probability above p = ⌈H / m_min⌉ / H.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

use super::H;
use crate::error::Result;
use crate::limits;

/// `close_pair_prob`: bounds the chance that two timers fire less than `delta` apart.
pub fn close_pair_bound(delta: u64, m_min: u64) -> BigRational {
    contested_bound(2, delta, m_min)
}

/// `contestedBound`: the machine-checked bound on a contested round of `n` timers whose bounds are
/// at least `m_min`. It is C(n, 2)(2δ − 1)p, where p is about 1 / `m_min`.
pub fn contested_bound(n: u64, delta: u64, m_min: u64) -> BigRational {
    Bound::contested(n, delta, m_min).fraction()
}

/// (nδ − 1)p: tighter than [`contested_bound`], but proved on paper only.
///
/// Like that bound, it is 0 if `n` is below 2, or if `delta` or `m_min` is 0.
pub fn linear_bound(n: u64, delta: u64, m_min: u64) -> BigRational {
    Bound::linear(n, delta, m_min).fraction()
}

/// `all_contested_prob_le`: bounds the chance that every round is contested, whoever sets them.
///
/// It is an error to ask for over 10,000 rounds.
pub fn all_contested_bound(n: u64, delta: u64, m_min: u64, rounds: usize) -> Result<BigRational> {
    limits::ROUNDS.check("rounds", rounds as u64)?;
    Ok(contested_bound(n, delta, m_min).pow(rounds as i32))
}

/// A bound as its numerator over H. Reducing the fraction costs far more than finding it, so arrays
/// of floats skip that.
pub(crate) struct Bound(BigInt);

impl Bound {
    pub fn contested(n: u64, delta: u64, m_min: u64) -> Self {
        let pairs = BigInt::from(n) * n.saturating_sub(1) / 2;
        Self::of_delays(pairs * (BigInt::from(delta) * 2 - 1), m_min)
    }

    pub fn linear(n: u64, delta: u64, m_min: u64) -> Self {
        Self::of_delays(if n <= 1 { BigInt::zero() } else { BigInt::from(n) * delta - 1 }, m_min)
    }

    /// The most probability that `count` delays can carry: count × p, where p = ⌈H / m_min⌉ / H.
    fn of_delays(count: BigInt, m_min: u64) -> Self {
        let is_void = m_min == 0 || count < BigInt::zero();
        Self(if is_void { BigInt::zero() } else { count * H.div_ceil(m_min) })
    }

    fn fraction(self) -> BigRational {
        BigRational::new(self.0, H.into())
    }

    /// The nearest float.
    pub fn float(self) -> f64 {
        num_traits::ToPrimitive::to_f64(&self.0).map_or(f64::INFINITY, |above| above / H as f64)
    }
}
