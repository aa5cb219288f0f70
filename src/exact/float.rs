//! The contested probability as a float, summed without a single subtraction.

use super::check_work;
use super::race::{Piece, Race, Shares, Standing, UNIT};
use crate::error::Result;
use crate::model::round::Round;
use crate::run::{Run, Watch};

/// The share of the sum that may be left out: less than its rounding.
const NEGLIGIBLE: f64 = 1e-17;

/// The probability that `round` is contested, with a relative error under 10⁻¹¹ however small it is.
pub fn contested_probability(round: &Round, delta: u64, run: &mut Run) -> Result<f64> {
    if let Some(contested) = Race::foregone(&round.timers, delta) {
        return Ok(contested.into());
    }
    let race = Race::new(round.timers.iter().copied(), delta);
    let pieces = race.pieces(0);
    check_work(pieces.len(), race.runners.len(), 2)?;
    let mut watch = run.watch();
    let mut total = 0.0;
    for piece in pieces {
        let none_yet: f64 =
            race.runners.iter().map(|r| r.from(piece.start) as f64 * UNIT).product();
        if none_yet <= total * NEGLIGIBLE {
            break;
        }
        total += sum_piece(&race, piece, &mut watch)?;
    }
    Ok(total.min(1.0))
}

/// Sums [`Race::contested_at`] over a piece.
///
/// With x from 0 to N, that is a polynomial, held in the discrete Bernstein basis
/// C(x, k) C(N − x, d − k) / C(N, d). Multiplying by a linear function raises d by one and mixes
/// neighbouring coefficients with values that the function takes inside the piece, so all stay
/// non-negative; and each basis function sums to (N + 1) / (d + 1).
fn sum_piece(race: &Race, piece: Piece, watch: &mut Watch) -> Result<f64> {
    if piece.len <= race.runners.len() as u64 {
        let at = |x| watch.check().map(|()| race.contested_at(piece.start + i128::from(x)));
        return (0..piece.len).map(at).sum();
    }
    let mut coefficients = Vec::with_capacity(race.runners.len() + 1);
    coefficients.push(Standing::START);
    for runner in &race.runners {
        let [base, next] = [0, 1].map(|x| race.shares(runner, piece.start + x));
        if base == next {
            coefficients.iter_mut().for_each(|c| *c = c.with(base));
            continue;
        }
        // Slopes may be negative, but the values are not, so wrapping arithmetic is exact.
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
        let mut carried = Standing::default();
        for (k, c) in (0..).zip(&mut coefficients) {
            let stays = c.with(shares(k)) * ((degree - k) as f64 * step);
            let moves = c.with(shares(piece.len - degree + k)) * ((k + 1) as f64 * step);
            (*c, carried) = (stays + carried, moves);
        }
        coefficients.push(carried);
    }
    let sum: f64 = coefficients.iter().map(|c| c.contested).sum();
    Ok(sum * piece.len as f64 / coefficients.len() as f64)
}
