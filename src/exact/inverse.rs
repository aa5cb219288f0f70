//! Searches for the least timer bound that makes contests rare enough.

use std::cell::LazyCell;

use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive};

use super::contested_probability;
use super::equal::EqualRounds;
use crate::error::{Result, require};
use crate::limits;
use crate::model::H;
use crate::model::bounds::{contested_bound, linear_bound};
use crate::model::round::Round;
use crate::run::Run;

/// Ten times the relative error of [`contested_probability`]. A float that is this close to the
/// target could be on the wrong side of it, so the exact fraction decides.
const TOO_CLOSE: f64 = 1e-10;

/// The quantity that [`smallest_m_min`] compares with its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// The true probability, for candidates that start together and have equal bounds. That is the
    /// worst case, so the answer also holds for any offsets and larger bounds: see
    /// [`worst_case_bound`](crate::worst_case_bound).
    Exact,
    /// [`contested_bound`], which is machine-checked, and asks for about n − 1 times the bound.
    ContestedBound,
    /// [`linear_bound`], which is close to the truth while contests are rare. It is proved on paper.
    LinearBound,
}

/// The least bound, in milliseconds, at which a round of `n` candidates with a margin of `delta`
/// milliseconds is contested with a probability of at most `target`.
///
/// It is an error if `n` is 0, if `target` is outside 0 to 1, or if no bound up to 2^63 reaches it.
/// [`Criterion::Exact`] also fails for over 1,000 candidates, or if `run` is interrupted.
///
/// ```
/// use splitvote::{BigRational, Criterion, Run, smallest_m_min};
///
/// let one_percent = BigRational::new(1.into(), 100.into());
/// let least = |using| smallest_m_min(5, 100, &one_percent, using, &mut Run::default());
/// assert_eq!([least(Criterion::Exact)?, least(Criterion::ContestedBound)?], [49_551, 199_001]);
/// # Ok::<(), splitvote::Error>(())
/// ```
pub fn smallest_m_min(
    n: u64,
    delta: u64,
    target: &BigRational,
    using: Criterion,
    run: &mut Run,
) -> Result<u64> {
    require!(n >= 1, "n must be at least 1, got 0");
    let goal = target.to_f64().unwrap_or(f64::NAN);
    require!(
        !target.is_negative() && *target <= One::one(),
        "target must be from 0 to 1, got {goal}"
    );
    if using == Criterion::Exact {
        limits::SEARCHED_CANDIDATES.check("n, for the exact probability,", n)?;
    }
    let fractions = LazyCell::new(|| EqualRounds::new(n as usize));
    let mut is_enough = |m_min: u64| -> Result<bool> {
        Ok(match using {
            Criterion::ContestedBound => contested_bound(n, delta, m_min) <= *target,
            Criterion::LinearBound => linear_bound(n, delta, m_min) <= *target,
            Criterion::Exact if target.is_one() || n == 1 || delta == 0 => true,
            Criterion::Exact => {
                let round = Round::equal(n as usize, m_min)?;
                let float = contested_probability(&round, delta, run)?;
                if (float - goal).abs() > TOO_CLOSE * goal {
                    float < goal
                } else {
                    run.watch().check()?;
                    fractions.contested(m_min, delta) <= *target
                }
            }
        })
    };
    require!(
        is_enough(H)?,
        "no m_min up to 2^63 reaches the target {goal:e} with n = {n} and delta = {delta}"
    );
    // No criterion rises as the bound grows, so bisection finds the least bound that is enough.
    let (mut too_small, mut enough) = (0, H);
    while enough - too_small > 1 {
        let middle = too_small + (enough - too_small) / 2;
        *(if is_enough(middle)? { &mut enough } else { &mut too_small }) = middle;
    }
    Ok(enough)
}
