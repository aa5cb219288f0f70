//! Upper bounds on collisions, as exact fractions. None is capped at 1.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

use super::H;
use crate::error::Result;
use crate::limits;

/// `close_pair_prob`: bounds the chance that two timers fire less than `delta` apart.
pub fn close_pair_bound(delta: u64, m_min: u64) -> BigRational {
    delays_at_most(BigInt::from(delta) * 2 - 1, m_min)
}

/// `contestedBound`: C(n, 2)(2δ − 1)p, the machine-checked bound on a contested round.
pub fn contested_bound(n: u64, delta: u64, m_min: u64) -> BigRational {
    close_pair_bound(delta, m_min) * (BigInt::from(n) * n.saturating_sub(1) / 2)
}

/// (nδ − 1)p: tighter than [`contested_bound`], but proved on paper only. It is 0 where that is.
pub fn linear_bound(n: u64, delta: u64, m_min: u64) -> BigRational {
    if n <= 1 {
        return BigRational::zero();
    }
    delays_at_most(BigInt::from(n) * delta - 1, m_min)
}

/// `all_contested_prob_le`: bounds the chance that every round is contested, whoever sets them.
pub fn all_contested_bound(n: u64, delta: u64, m_min: u64, rounds: usize) -> Result<BigRational> {
    limits::ROUNDS.check("rounds", rounds as u64)?;
    Ok(contested_bound(n, delta, m_min).pow(rounds as i32))
}

/// The most probability that `count` delays can carry: count × p, where p = ⌈H / m_min⌉ / H.
fn delays_at_most(count: BigInt, m_min: u64) -> BigRational {
    if m_min == 0 || count < BigInt::zero() {
        return BigRational::zero();
    }
    BigRational::new(count * H.div_ceil(m_min), H.into())
}
