//! One round of timers, and what makes it contested.

use super::delay::{reduce, to_long};
use crate::error::{Result, require};
use crate::limits;

/// One candidate's timer: it fires from 1 to `bound` milliseconds after `offset`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Timer {
    pub bound: u64,
    pub offset: i64,
}

impl Timer {
    pub fn fire_time(self, draw: u64) -> i128 {
        i128::from(self.offset) + i128::from(reduce(to_long(draw), self.bound))
    }
}

/// Converts a fire time to the `i64` that users get, or fails if it is too large. It cannot be too
/// small, since an offset is an `i64` and a delay is positive.
pub(crate) fn narrow_time(time: i128) -> Result<i64> {
    require!(
        time <= i64::MAX.into(),
        "the fire time {time} does not fit a 64-bit integer; lower the offsets or bounds"
    );
    Ok(time as i64)
}

/// The time from the first firing to the second. A round is contested when this is below δ.
///
/// It saturates at `u64::MAX`, which is below no margin. A lone candidate has that gap, and so is
/// never contested. With no candidates the gap is 0.
pub(crate) fn gap(fire_times: impl Iterator<Item = i128>) -> u64 {
    let (first, second) = fire_times.fold((i128::MAX, i128::MAX), |(first, second), time| {
        (first.min(time), second.min(first.max(time)))
    });
    u64::try_from(second.saturating_sub(first)).unwrap_or(u64::MAX)
}

/// The candidates of one round, each with a bound and an offset in milliseconds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Round {
    pub(crate) timers: Vec<Timer>,
}

impl Round {
    /// A round in which candidate i fires from 1 to `bounds[i]` milliseconds after `offsets[i]`.
    ///
    /// It is an error if the lengths differ or exceed 100,000, or if a bound is outside 1 to 2^63.
    pub fn new(bounds: &[u64], offsets: &[i64]) -> Result<Self> {
        limits::CANDIDATES.check("the number of bounds", bounds.len() as u64)?;
        require!(
            offsets.len() == bounds.len(),
            "offsets must have one entry for each of the {} bounds, got {}",
            bounds.len(),
            offsets.len()
        );
        bounds.iter().try_for_each(|&bound| limits::BOUND.check("bounds", bound))?;
        let timers = bounds.iter().zip(offsets).map(|(&bound, &offset)| Timer { bound, offset });
        Ok(Self { timers: timers.collect() })
    }

    /// `n` candidates that all start at 0, with the same `bound` in milliseconds.
    ///
    /// It is an error if `n` exceeds 100,000, or if a candidate's bound is outside 1 to 2^63.
    pub fn equal(n: usize, bound: u64) -> Result<Self> {
        limits::CANDIDATES.check("n", n as u64)?;
        Self::new(&vec![bound; n], &vec![0; n])
    }

    /// The number of candidates.
    pub fn candidates(&self) -> usize {
        self.timers.len()
    }

    /// When each candidate fires, in milliseconds, given one draw for each. In Lean this is
    /// `fireTime`. The wrong number of draws is an error, and so is a time beyond `i64`.
    pub fn fire_times(&self, draws: &[u64]) -> Result<Vec<i64>> {
        self.check(draws)?;
        let mut times = vec![0; draws.len()];
        self.write_fire_times(draws, &mut times)?;
        Ok(times)
    }

    /// Whether some candidate fires at least `delta` milliseconds before every other, given one
    /// draw for each. In Lean this is `Uncontested`. The wrong number of draws is an error.
    pub fn is_uncontested(&self, draws: &[u64], delta: u64) -> Result<bool> {
        self.check(draws)?;
        Ok(!self.timers.is_empty() && self.gap(draws) >= delta)
    }

    pub(crate) fn gap(&self, draws: &[u64]) -> u64 {
        gap(self.timers.iter().zip(draws).map(|(timer, &draw)| timer.fire_time(draw)))
    }

    /// [`Self::fire_times`] for any number of trials, one after another.
    pub(crate) fn write_fire_times(&self, draws: &[u64], times: &mut [i64]) -> Result<()> {
        for ((timer, &draw), slot) in self.timers.iter().cycle().zip(draws).zip(times) {
            *slot = narrow_time(timer.fire_time(draw))?;
        }
        Ok(())
    }

    fn check(&self, draws: &[u64]) -> Result<()> {
        require!(
            draws.len() == self.candidates(),
            "draws must have one entry for each of the {} candidates, got {}",
            self.candidates(),
            draws.len()
        );
        Ok(())
    }
}
