//! The election timers, as the Lean model defines them. `docs/model.md` has the mathematics.
//!
//! In a *round*, each candidate makes one random 64-bit *draw*, which gives it a *delay* from 1 to
//! its *bound* M. It *fires* that long after its *offset*. The *gap* is the time from the first
//! firing to the second, and the round is *contested* if the gap is below the *margin* δ. All times
//! are whole milliseconds.
//!
//! - [`delay`] turns a draw into a delay, and [`round`] turns delays into a gap.
//! - [`race`] is a round whose timers each have any [`law`], which Lean does not cover.
//! - [`bounds`] has the proved upper bounds on the probability of a contest.
//! - [`settings`] has the server's settings and the back-off that they define. [`server`] names the
//!   product and version, and [`time_value`] reads times as the server does.
//! - [`java`] is the server's random number generator.
//!
//! Comments give the name that a definition or theorem has in Lean, such as `randomDelay`.

pub(crate) mod bounds;
pub(crate) mod delay;
pub(crate) mod java;
pub(crate) mod law;
pub(crate) mod race;
pub(crate) mod round;
pub mod server;
pub mod settings;
pub(crate) mod time_value;

/// 2^63: the number of non-negative longs, and the largest bound.
pub(crate) const H: u64 = 1 << 63;
