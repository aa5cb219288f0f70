//! The true probability that a round is contested, and the questions that build on it.
//!
//! The probability is a sum over the time of the first firing. [`contest`] cuts those times into a few
//! *pieces*, on each of which the summand is a polynomial and can be summed in closed form. So the
//! cost does not depend on the size of the bounds.
//!
//! - [`contest`] has the terms and the arithmetic that the others share. Start there.
//! - [`float`] and [`fraction`] do the sum in floating point and in exact integers. They use
//!   different methods, so each checks the other.
//! - [`split_vote`] sums Raft's split vote in the same two ways.
//! - [`equal`] is a quicker way to the fraction for equal timers, and [`worst_case`] the bound that
//!   such timers attain. Both rest on the sums in [`powers`].
//! - [`race`] does the sums for timers of any law, time by time.
//! - [`inverse`] searches for the least bound that meets a target probability.
//! - [`rounds`] gives the distribution of the number of rounds until one is uncontested.

pub(crate) mod contest;
mod equal;
mod float;
mod fraction;
mod inverse;
mod powers;
mod race;
mod rounds;
pub(crate) mod split_vote;
pub(crate) mod worst_case;

pub use float::contested_probability;
pub use fraction::contested_fraction;
pub use inverse::{Criterion, smallest_m_min};
pub use rounds::RoundsUntilUncontested;
pub use split_vote::{split_vote_fraction, split_vote_probability};
pub use worst_case::worst_case_bound;

use crate::error::{Result, require};

/// The most work that one sum may take, counted as pieces × candidates² for a float, and as
/// pieces × candidates³ for a fraction. For a split vote, either is multiplied by the number of
/// rivals that splits it.
const MOST_WORK: f64 = 1e10;

/// Refuses a sum that would exceed [`MOST_WORK`], before any time is spent on it.
fn check_work(pieces: usize, candidates: usize, power: i32, rivals: usize) -> Result<()> {
    let work = pieces as f64 * (candidates as f64).powi(power) * rivals as f64;
    let factor = if rivals > 1 { format!(" × {rivals} rivals") } else { String::new() };
    require!(
        work <= MOST_WORK,
        "the round has too many candidates for the exact sum: {pieces} pieces × \
         {candidates}^{power}{factor} must be at most {MOST_WORK:e}"
    );
    Ok(())
}
