//! The contested probability as a fraction, by counting the uncontested draws.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};

use super::check_work;
use super::race::{Piece, Race};
use crate::error::Result;
use crate::model::round::Round;
use crate::run::{Run, Watch};

/// The exact probability that `round` is contested.
pub fn contested_fraction(round: &Round, delta: u64, run: &mut Run) -> Result<BigRational> {
    if let Some(contested) = Race::foregone(&round.timers, delta) {
        return Ok(BigInt::from(contested).into());
    }
    let race = Race::new(round.timers.iter().copied(), delta);
    let pieces = race.pieces(0);
    check_work(pieces.len(), race.runners.len(), 3)?;
    let mut watch = run.watch();
    let all = BigInt::one() << (63 * race.runners.len());
    let mut contested = all.clone();
    for piece in pieces {
        contested -= sum_piece(&race, piece, &mut watch)?;
    }
    Ok(BigRational::new(contested, all))
}

/// Sums [`uncontested_at`], a polynomial g of degree below n, as Σₖ Δᵏg(0) C(len, k + 1).
fn sum_piece(race: &Race, piece: Piece, watch: &mut Watch) -> Result<BigInt> {
    let points = piece.len.min(race.runners.len() as u64);
    let at = |x| watch.check().map(|()| uncontested_at(race, piece.start + i128::from(x)));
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

/// The combinations of magnitudes in which one runner fires at `time` and the others are clear.
fn uncontested_at(race: &Race, time: i128) -> BigInt {
    let (mut clear, mut lone) = (BigInt::one(), BigInt::zero());
    for runner in &race.runners {
        let shares = race.shares(runner, time);
        lone *= shares.clear;
        lone += &clear * shares.first;
        clear *= shares.clear;
    }
    lone
}
