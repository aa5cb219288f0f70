//! Computes probabilities as exact fractions, by counting combinations of magnitudes.
//!
//! A *rival* is a runner that fires less than δ after the first, and a round is *crowded* if it has
//! at least a given number of them. One rival makes a contest. The sum counts the combinations that
//! are not crowded, and subtracts them from all.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};

use super::check_work;
use super::contest::{Contest, Piece, Shares};
use super::equal::EqualRounds;
use super::powers::share_of_all;
use crate::error::Result;
use crate::model::round::Round;
use crate::run::{Run, Watch};

/// The exact probability that `round` is contested with a margin of `delta` milliseconds.
///
/// It is an error if the round has too many candidates for the sum, or if `run` is interrupted. The
/// work is cubic in the candidates, so the limit comes sooner than for a float.
pub fn contested_fraction(round: &Round, delta: u64, run: &mut Run) -> Result<BigRational> {
    crowded_fraction(round, delta, 1, run)
}

/// The exact probability that at least this many `rivals` fire less than `delta` after the first.
pub(super) fn crowded_fraction(
    round: &Round,
    delta: u64,
    rivals: usize,
    run: &mut Run,
) -> Result<BigRational> {
    if let Some(crowded) = Contest::foregone_with(&round.timers, delta, rivals) {
        return Ok(BigInt::from(crowded).into());
    }
    let contest = Contest::new(round.timers.iter().copied(), delta);
    let pieces = contest.pieces(0);
    check_work(pieces.len(), contest.runners.len(), 3, rivals)?;
    let (n, first) = (round.candidates(), round.timers[0]);
    if rivals == 1 && round.timers.iter().all(|timer| *timer == first) {
        return Ok(EqualRounds::new(n).contested(first.bound, delta));
    }
    let (mut watch, mut crowded) = (run.watch(), BigInt::one() << (63 * n));
    for piece in pieces {
        crowded -= sum_piece(&contest, piece, rivals, &mut watch)?;
    }
    Ok(share_of_all(crowded, n))
}

/// Sums [`uncrowded_at`] over a piece. There it is a polynomial g of degree below n, so n values
/// determine it, and Newton's forward differences give the sum as Σₖ Δᵏg(0) C(len, k + 1).
fn sum_piece(contest: &Contest, piece: Piece, rivals: usize, watch: &mut Watch) -> Result<BigInt> {
    let points = piece.len.min(contest.runners.len() as u64);
    let at = |x| watch.check().map(|()| uncrowded_at(contest, piece.start + i128::from(x), rivals));
    let mut differences = (0..points).map(at).collect::<Result<Vec<_>>>()?;
    let (mut sum, mut binomial) = (BigInt::zero(), BigInt::one());
    for k in 0..points {
        watch.check()?;
        binomial = binomial * (piece.len - k) / (k + 1);
        sum += &differences[0] * &binomial;
        differences = differences.windows(2).map(|pair| &pair[1] - &pair[0]).collect();
    }
    Ok(sum)
}

/// The number of combinations of magnitudes in which the first firing is at `time`, and has fewer
/// than `rivals` rivals.
fn uncrowded_at(contest: &Contest, time: i128, rivals: usize) -> BigInt {
    // Entry k counts the combinations with k rivals among the runners so far: in `before` if none
    // of them fires at `time`, and in `after` if one does. A second one at `time` is a rival.
    let (mut before, mut after) = (vec![BigInt::zero(); rivals], vec![BigInt::zero(); rivals]);
    before[0] = BigInt::one();
    for runner in &contest.runners {
        let Shares { first, close, clear } = contest.shares(runner, time);
        // Downwards, so that entry k − 1 is still the old one.
        for k in (0..rivals).rev() {
            after[k] *= clear;
            after[k] += &before[k] * first;
            before[k] *= clear;
            if k > 0 {
                let (joins, waits) = (&after[k - 1] * (first + close), &before[k - 1] * close);
                after[k] += joins;
                before[k] += waits;
            }
        }
    }
    after.into_iter().sum()
}
