//! The true probability that a round is contested, at a cost that ignores the size of the bounds.
//!
//! Both forms sum over the time of the first firing, one [`race::Piece`] at a time. They share
//! little else, so each checks the other.

mod float;
mod fraction;
pub(crate) mod race;

pub use float::contested_probability;
pub use fraction::contested_fraction;

use crate::error::{Result, require};

/// Pieces × candidates² for a float, and pieces × candidates³ for a fraction.
const MOST_WORK: f64 = 1e10;

fn check_work(pieces: usize, candidates: usize, power: i32) -> Result<()> {
    let work = pieces as f64 * (candidates as f64).powi(power);
    require!(
        work <= MOST_WORK,
        "the round has too many candidates for the exact sum: {pieces} pieces × \
         {candidates}^{power} must be at most {MOST_WORK:e}"
    );
    Ok(())
}
