//! The fast generator: the server's exact distribution of delays, from only 16 random bits for
//! nearly every timer.
//!
//! The server takes a remainder, so every bit of a draw affects the delay. Here a timer gets a
//! uniform 63-bit *rank* instead, and its delay is the inverse distribution function at that rank.
//! A higher rank never fires later, so the rank's top 16 bits, its *head*, already place the firing
//! closely. The other 47 bits, its *tail*, are made only where they could change a count.
//!
//! The result of a trial is its *class*: the number of margins that its gap reaches. It is a hit
//! for all the other margins, and is *live* as long as there may be one. [`play`] takes a round
//! through these stages, in rows of 64 trials:
//!
//! - [`streams`] makes the heads, from seeds that [`ranks`] derives.
//! - [`screen`] bounds each gap from below and above, on a 16-bit time scale from [`scale`].
//! - [`judge`] picks out the trials that are surely below the smallest margin, or surely reach the
//!   largest. The others are *open*.
//! - [`classify`] looks up the class of an open trial. If a margin lies between the bounds on its
//!   gap, the trial is a *near call*.
//! - A near call is *settled*: its tails are made, and [`settle`] gives its exact fire times.
//!
//! [`count`] runs the rounds of each batch, [`live`] tracks the live trials between them, and
//! [`record`] keeps their classes. `sample.rs` returns the same trials as fire times.
//!
//! The screen decides only what the whole ranks would decide too. So it may be tuned freely: seeded
//! counts depend on [`ranks`], [`streams`] and [`settle`] alone.
//!
//! All of that is for rounds that are known beforehand. [`back_off`] plays the server's schedule.

mod back_off;
mod classify;
mod count;
mod judge;
mod live;
mod play;
mod ranks;
mod record;
mod sample;
mod scale;
mod screen;
mod settle;
mod streams;
#[cfg(test)]
mod tests;

pub(super) use back_off::BackOffPlayer;
pub(super) use count::classes;
#[cfg(feature = "python")]
pub(crate) use play::heads_only;
pub(super) use ranks::Ranks;
pub(super) use sample::sample;
pub(super) use streams::Stream;
