//! The probability that a round's first firing comes at a given time t, and is contested.
//!
//! A [`Contest`] is a round with its margin δ, and a [`Runner`] is one candidate's timer. If nothing
//! fires before t, each runner is *first* (at t), *close* (less than δ later) or *clear* (at least
//! δ later). [`Shares`] says how likely each is, and [`Standing`] combines them over the runners.
//!
//! One runner's probabilities are exact counts of *magnitudes*, the 2^63 equally likely absolute
//! values of a draw (see [`DelayLaw`]). The conditional sampler uses this file too.

use std::ops::{Add, Mul};

use crate::model::H;
use crate::model::delay::DelayLaw;
use crate::model::round::Timer;

/// The probability of one magnitude.
pub(crate) const UNIT: f64 = 1.0 / H as f64;

/// One candidate's timer, with the distribution of its delay.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Runner {
    offset: i128,
    pub law: DelayLaw,
}

impl Runner {
    /// The number of magnitudes with which this runner fires at `time` or later.
    pub fn from(&self, time: i128) -> u64 {
        self.law.at_least(time - self.offset)
    }

    /// When it fires, given a uniform 64-bit rank. The time must be small enough for a float.
    #[inline]
    pub fn fire(&self, rank: u64) -> f64 {
        (self.offset as i64 + self.law.delay_at(rank >> 1) as i64) as f64
    }

    pub fn timer(&self) -> Timer {
        Timer { bound: self.law.bound, offset: self.offset as i64 }
    }

    fn earliest(&self) -> i128 {
        self.offset + 1
    }

    fn latest(&self) -> i128 {
        self.offset + i128::from(self.law.bound)
    }
}

/// How many of a runner's magnitudes put it in each position relative to a first firing at time t.
/// Those with which it would fire before t are in none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shares {
    /// Exactly at t.
    pub first: u64,
    /// Later, but by less than δ.
    pub close: u64,
    /// At least δ later.
    pub clear: u64,
}

impl Shares {
    /// The three as probabilities, in the order of the fields.
    #[inline]
    pub fn chances(self) -> [f64; 3] {
        [self.first, self.close, self.clear].map(|magnitudes| magnitudes as f64 * UNIT)
    }
}

/// Consecutive times over which every runner's [`Shares`] are linear in the time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Piece {
    pub start: i128,
    pub len: u64,
}

/// A round and its margin. The sums need at least one runner and a margin of at least 1, so callers
/// rule out the other cases first, as [`Self::foregone`] does.
#[derive(Debug, Clone)]
pub(crate) struct Contest {
    pub runners: Vec<Runner>,
    pub delta: i128,
}

impl Contest {
    pub fn new(timers: impl IntoIterator<Item = Timer>, delta: u64) -> Self {
        let runner =
            |timer: Timer| Runner { offset: timer.offset.into(), law: DelayLaw::new(timer.bound) };
        Self { runners: timers.into_iter().map(runner).collect(), delta: delta.into() }
    }

    /// Whether the round is contested, where that needs no sum: with under two candidates, a margin
    /// of 0, or a contest that no draws can avoid. Otherwise `None`.
    pub fn foregone(timers: &[Timer], delta: u64) -> Option<bool> {
        Self::foregone_with(timers, delta, 1)
    }

    /// [`Self::foregone`] for the event that at least `rivals` other runners fire less than δ after
    /// the first. A contest is the case of one rival.
    pub fn foregone_with(timers: &[Timer], delta: u64, rivals: usize) -> Option<bool> {
        if timers.len() <= rivals || delta == 0 || rivals == 0 {
            return Some(timers.is_empty() || rivals == 0);
        }
        // A runner gets furthest ahead by firing at its earliest while all the others fire at their
        // latest. If even then each runner has `rivals` others within δ, the event is certain.
        let mut runners = Self::new(timers.iter().copied(), delta).runners;
        runners.sort_unstable_by_key(Runner::latest);
        let best_lead = |(index, runner): (usize, &Runner)| {
            // The last of the `rivals` earliest other runners, skipping this runner itself.
            let last_rival = if index < rivals { rivals } else { rivals - 1 };
            runners[last_rival].latest() - runner.earliest()
        };
        runners.iter().enumerate().map(best_lead).all(|lead| lead < delta.into()).then_some(true)
    }

    pub fn shares(&self, runner: &Runner, time: i128) -> Shares {
        let (later, clear) = (runner.from(time + 1), runner.from(time + self.delta));
        Shares { first: runner.from(time) - later, close: later - clear, clear }
    }

    /// The last time at which the first firing can come, because some runner must have fired by
    /// then.
    pub fn deadline(&self) -> i128 {
        self.runners.iter().map(Runner::latest).min().unwrap_or(0)
    }

    /// Cuts the possible times of the first firing into at most 6n pieces.
    ///
    /// A runner's distribution function has three *knots*, where its slope changes: at its shortest
    /// delay, after its longest, and after the delays that modulo bias favours. Shares look at both
    /// t and t + δ, so there is a cut at each knot and δ before it.
    ///
    /// The knot from modulo bias is ignored for bounds up to `smooth_up_to`, whose shares are then
    /// only nearly linear. The exact sums pass 0.
    pub fn pieces(&self, smooth_up_to: u64) -> Vec<Piece> {
        let start = self.runners.iter().map(Runner::earliest).min().unwrap_or(0);
        // Some runner can fire at `start`, so the span is at most that runner's bound and fits a
        // u64.
        let span = self.deadline() + 1 - start;
        let mut cuts = Vec::with_capacity(6 * self.runners.len() + 2);
        cuts.extend([0, span as u64]);
        for runner in &self.runners {
            let DelayLaw { bound, favoured, .. } = runner.law;
            for knot in [0, bound, favoured].into_iter().take(2 + usize::from(bound > smooth_up_to))
            {
                let knot = runner.earliest() + i128::from(knot) - start;
                let inside =
                    [knot, knot - self.delta].into_iter().filter(|cut| (1..span).contains(cut));
                cuts.extend(inside.map(|cut| cut as u64));
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        let piece =
            |pair: &[u64]| Piece { start: start + i128::from(pair[0]), len: pair[1] - pair[0] };
        cuts.windows(2).map(piece).collect()
    }

    /// The probability that the first firing is at `time` and is contested.
    pub fn contested_at(&self, time: i128) -> f64 {
        self.standing_at(time).contested
    }

    /// The [`Standing`] of all the runners, for a first firing at `time`.
    pub fn standing_at(&self, time: i128) -> Standing {
        let add = |standing: Standing, runner| standing.with(self.shares(runner, time).chances());
        self.runners.iter().fold(Standing::START, add)
    }
}

/// The probability that none of the runners added so far fires before time t, split into four
/// cases. Once all are added, `lone` and `contested` are the probabilities of an uncontested and a
/// contested first firing at t.
///
/// It only ever adds and multiplies non-negative numbers, so tiny values keep their precision.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Standing {
    /// All are clear.
    pub clear: f64,
    /// None is at t, and some are close.
    pub close: f64,
    /// One is at t, and the others are clear.
    pub lone: f64,
    /// One is at t, and another is at t or close.
    pub contested: f64,
}

impl Standing {
    /// The standing before any runner is added.
    pub const START: Self = Self { clear: 1.0, close: 0.0, lone: 0.0, contested: 0.0 };

    /// The standing after adding a runner with these chances of being first, close and clear.
    #[inline]
    pub fn with(self, [first, close, clear]: [f64; 3]) -> Self {
        Self {
            clear: self.clear * clear,
            close: self.close * (close + clear) + self.clear * close,
            lone: self.lone * clear + self.clear * first,
            contested: self.contested * (first + close + clear)
                + self.lone * (first + close)
                + self.close * first,
        }
    }
}

impl Add for Standing {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            clear: self.clear + other.clear,
            close: self.close + other.close,
            lone: self.lone + other.lone,
            contested: self.contested + other.contested,
        }
    }
}

impl Mul<f64> for Standing {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            clear: self.clear * factor,
            close: self.close * factor,
            lone: self.lone * factor,
            contested: self.contested * factor,
        }
    }
}
