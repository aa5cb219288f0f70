//! The timers as the Lean model defines them: settings, delays, rounds and bounds.

pub(crate) mod bounds;
pub(crate) mod delay;
pub(crate) mod java;
pub(crate) mod round;
pub mod server;
pub mod settings;
pub(crate) mod time_value;

/// 2^63: the number of non-negative longs, and the largest bound.
pub(crate) const H: u64 = 1 << 63;
