//! The fast generator: the server's exact law, from 16 random bits for nearly every timer.
//!
//! A timer's delay is the inverse of its distribution function at a uniform rank ([`settle`]), so
//! the rank's top 16 bits ([`ranks`]) already place its firing closely ([`scale`]). Those bound
//! the gap of every trial ([`screen`]), and the other bits are made only where a margin lies
//! between the bounds ([`judge`]). The screen decides nothing that whole ranks would decide
//! otherwise, so it may be tuned freely without moving a count.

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

pub(super) use count::classes;
#[cfg(feature = "python")]
pub(crate) use play::heads_only;
pub(super) use ranks::Ranks;
pub(super) use sample::sample;
