//! The engine counts time in whole nanoseconds. Each event's time follows from the one before, and
//! that chain of sums is much quicker in integers than in floats.

pub type Time = u64;

/// Stands for "never": over a century. Times are capped here, far enough below `u64::MAX` that
/// adding a duration cannot overflow.
pub const NEVER: Time = 1 << 62;
/// The cap on any one duration, about six days. That is longer than any trial, and short enough
/// that thousands can be summed without overflow.
const LONGEST: Time = 1 << 49;
const MILLISECOND: Time = 1_000_000;

#[inline(always)]
pub fn from_millis(millis: f64) -> Time {
    // The conversion through a signed integer is a single instruction.
    ((millis * MILLISECOND as f64 + 0.5) as i64 as Time).min(LONGEST)
}

#[inline(always)]
pub fn from_whole_millis(millis: u64) -> Time {
    millis.min(LONGEST / MILLISECOND) * MILLISECOND
}

#[inline(always)]
pub fn millis(time: Time) -> f64 {
    time as i64 as f64 / MILLISECOND as f64
}
