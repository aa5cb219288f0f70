//! The greatest probability of a contest, over all offsets and all bounds of at least Mmin.
//!
//! It is pⁿ × C, where p = ⌈H / Mmin⌉ / H is the most that one delay can weigh, and
//! C = Mminⁿ − n Σ k^(n − 1), over k from 0 to Mmin − δ, counts the contested outcomes of n equal
//! timers. `docs/model.md` has the proof.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};

use super::powers::{PowerSums, share_of_all};
use crate::error::Result;
use crate::limits;
use crate::model::H;
use crate::model::bounds::{Bound, linear_bound};

/// The best possible bound on a contested round of `n` timers, for any offsets and any bounds of at
/// least `m_min`. It is proved on paper, and is not machine-checked.
///
/// Timers that start together with the bound `m_min` attain it, to within a factor of about
/// 1 + `n` × `m_min` / 2^63. It is never above 1 or [`linear_bound`], and so is 0 if `n` is below 2,
/// or if `delta` or `m_min` is 0. It is an error if `n` exceeds 2,000, or `m_min` 2^63.
///
/// ```
/// use splitvote::{Round, Run, contested_fraction, worst_case_bound};
///
/// let equal = contested_fraction(&Round::equal(5, 1_024)?, 100, &mut Run::default())?;
/// assert_eq!(worst_case_bound(5, 100, 1_024)?, equal);
/// # Ok::<(), splitvote::Error>(())
/// ```
pub fn worst_case_bound(n: u64, delta: u64, m_min: u64) -> Result<BigRational> {
    limits::WORST_CASE_CANDIDATES.check("n, for the worst case as a fraction,", n)?;
    limits::BOUND.check("m_min", m_min.max(1))?;
    let linear = linear_bound(n, delta, m_min);
    if linear.is_zero() {
        return Ok(linear);
    }
    let uncontested = PowerSums::new(n as usize).times_n(0, 1, leads(delta, m_min));
    let contested = BigInt::from(m_min).pow(n as u32) - uncontested;
    let weighed = contested * BigInt::from(H.div_ceil(m_min)).pow(n as u32);
    Ok(share_of_all(weighed, n as usize).min(linear).min(One::one()))
}

/// [`worst_case_bound`] as a float, for any `n`. The relative error is under 10⁻¹².
#[cfg_attr(not(feature = "python"), allow(dead_code))]
pub(crate) fn worst_case_float(n: u64, delta: u64, m_min: u64) -> f64 {
    let linear = Bound::linear(n, delta, m_min).float();
    if linear == 0.0 {
        return linear;
    }
    let excess = (m_min - H % m_min) % m_min;
    let bias = (n as f64 * (excess as f64 / H as f64).ln_1p()).exp();
    (bias * contested_share(n, delta, m_min)).min(linear).min(1.0)
}

/// The number of terms in the sum over k.
fn leads(delta: u64, m_min: u64) -> u64 {
    (m_min + 1).saturating_sub(delta)
}

/// C / Mminⁿ, without the cancellation that would ruin a small result.
fn contested_share(n: u64, delta: u64, m_min: u64) -> f64 {
    /// The Bernoulli numbers from B(1) on.
    const BERNOULLI: [f64; 10] =
        [-0.5, 1.0 / 6.0, 0.0, -1.0 / 30.0, 0.0, 1.0 / 42.0, 0.0, -1.0 / 30.0, 0.0, 5.0 / 66.0];
    let terms = leads(delta, m_min);
    let log_share = |k: u64| (-((m_min - k) as f64) / m_min as f64).ln_1p();
    if terms < 64 || n > terms / 4 {
        // The result is then above 1 / 64, and the sum has under 200 terms that matter.
        let term = |k| ((n - 1) as f64 * log_share(k)).exp() * n as f64 / m_min as f64;
        return 1.0 - (1..terms).rev().map(term).take_while(|&term| term > 1e-19).sum::<f64>();
    }
    // Faulhaber's formula, whose terms here shrink at least 600 times from each to the next.
    let (mut series, mut binomial) = (0.0, 1.0);
    for (j, bernoulli) in (1..n).zip(BERNOULLI) {
        binomial *= (n - j + 1) as f64 / (j as f64 * terms as f64);
        series += binomial * bernoulli;
    }
    let log_leading = n as f64 * log_share(terms);
    -log_leading.exp_m1() - log_leading.exp() * series
}
