//! Sums probabilities in floating point. No float is ever subtracted, so nothing cancels, and even
//! a tiny result keeps its relative precision.

use std::ops::{Add, Mul};

use super::check_work;
use super::contest::{Contest, Piece, Shares, Standing, UNIT};
use crate::error::Result;
use crate::model::round::Round;
use crate::run::{Run, Watch};

/// The sum stops once all that remains is at most this share of it, which is below its rounding.
pub(super) const NEGLIGIBLE: f64 = 1e-17;

/// The probability that `round` is contested: that no candidate fires at least `delta` milliseconds
/// before all the others. The relative error is under 10⁻¹¹, however small the result is.
///
/// It is an error if the round has too many candidates for the sum, or if `run` is interrupted.
pub fn contested_probability(round: &Round, delta: u64, run: &mut Run) -> Result<f64> {
    if let Some(contested) = Contest::foregone(&round.timers, delta) {
        return Ok(contested.into());
    }
    sum(round, delta, Standing::START, |standing| standing.contested, run)
}

/// 1 − [`contested_probability`]. It is summed separately, because the subtraction would lose the
/// digits of a small result.
pub(super) fn uncontested_probability(round: &Round, delta: u64, run: &mut Run) -> Result<f64> {
    if let Some(contested) = Contest::foregone(&round.timers, delta) {
        return Ok((!contested).into());
    }
    sum(round, delta, Standing::START, |standing| standing.lone, run)
}

/// A state that [`sum`] builds up runner by runner: the probabilities of the ways in which those
/// runners can stand at the time of the first firing. It is a [`Standing`] for a contest, and a
/// count of rivals for a split vote.
pub(super) trait Ways: Clone + Add<Output = Self> + Mul<f64, Output = Self> {
    /// The state after adding a runner with these chances. It must be linear in both arguments.
    fn and(&self, chances: [f64; 3]) -> Self;

    /// The work of one call to [`Self::and`], relative to that for a [`Standing`].
    fn cost(&self) -> usize;
}

impl Ways for Standing {
    #[inline]
    fn and(&self, chances: [f64; 3]) -> Self {
        self.with(chances)
    }

    fn cost(&self) -> usize {
        1
    }
}

/// Sums, over every time of the first firing, the probability that `event` reads from the state of
/// all the runners. `start` is the state before any runner is added.
pub(super) fn sum<W: Ways>(
    round: &Round,
    delta: u64,
    start: W,
    event: impl Fn(&W) -> f64,
    run: &mut Run,
) -> Result<f64> {
    let contest = Contest::new(round.timers.iter().copied(), delta);
    let pieces = contest.pieces(0);
    check_work(pieces.len(), contest.runners.len(), 2, start.cost())?;
    let mut watch = run.watch();
    let mut total = 0.0;
    for piece in pieces {
        // The chance that nothing has fired before this piece bounds the whole rest of the sum.
        let none_yet: f64 =
            contest.runners.iter().map(|r| r.from(piece.start) as f64 * UNIT).product();
        if none_yet <= total * NEGLIGIBLE {
            break;
        }
        total += sum_piece(&contest, piece, &start, &event, &mut watch)?;
    }
    Ok(total.min(1.0))
}

/// The part of [`sum`] in which the first firing falls in this piece.
///
/// Let x, from 0 to N, be the time within the piece. Each runner multiplies the summand by a linear
/// function of x, so it is a polynomial of some degree d. Coefficients of powers of x would have
/// mixed signs and cancel, so it is held in the discrete Bernstein basis C(x, k) C(N − x,
/// d − k) / C(N, d).
///
/// There, multiplying by a linear function raises d by one, and mixes neighbouring coefficients
/// with values that the function takes inside the piece. So all coefficients stay non-negative.
/// Each basis function sums to (N + 1) / (d + 1) over the piece, which gives the total.
fn sum_piece<W: Ways>(
    contest: &Contest,
    piece: Piece,
    start: &W,
    event: impl Fn(&W) -> f64,
    watch: &mut Watch,
) -> Result<f64> {
    // The basis needs more times than the degree, so a shorter piece is summed time by time.
    if piece.len <= contest.runners.len() as u64 {
        let at = |time| {
            let add = |ways: W, runner| ways.and(contest.shares(runner, time).chances());
            event(&contest.runners.iter().fold(start.clone(), add))
        };
        return (0..piece.len)
            .map(|x| watch.check().map(|()| at(piece.start + i128::from(x))))
            .sum();
    }
    let mut coefficients = Vec::with_capacity(contest.runners.len() + 1);
    coefficients.push(start.clone());
    for runner in &contest.runners {
        let [base, next] = [0, 1].map(|x| contest.shares(runner, piece.start + x));
        // Shares that are constant over the piece do not raise the degree.
        if base == next {
            coefficients.iter_mut().for_each(|c| *c = c.and(base.chances()));
            continue;
        }
        // Extends a share from its values at 0 and 1 to x. The slope may be negative, but the
        // result is not, so wrapping arithmetic is exact.
        let line =
            |at_0: u64, at_1: u64, x| at_0.wrapping_add(at_1.wrapping_sub(at_0).wrapping_mul(x));
        let shares = |x| Shares {
            first: base.first,
            close: line(base.close, next.close, x),
            clear: line(base.clear, next.clear, x),
        };
        let degree = coefficients.len() as u64;
        if degree.is_multiple_of(32) {
            watch.check()?;
        }
        let step = 1.0 / degree as f64;
        let mut carried = start.clone() * 0.0;
        for (k, c) in (0..).zip(&mut coefficients) {
            let stays = c.and(shares(k).chances()) * ((degree - k) as f64 * step);
            let moves = c.and(shares(piece.len - degree + k).chances()) * ((k + 1) as f64 * step);
            (*c, carried) = (stays + carried, moves);
        }
        coefficients.push(carried);
    }
    let sum: f64 = coefficients.iter().map(event).sum();
    Ok(sum * piece.len as f64 / coefficients.len() as f64)
}
