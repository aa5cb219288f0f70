//! A 16-bit time scale for a round, and what a head tells of a timer's place on it.
//!
//! The scale has 65,536 *ticks* and runs backwards from an end, so that a timer's *lead*, the time
//! by which it comes before the end, rises with its rank. Every rounding here goes outwards: a
//! bound may be loose, which costs time, but is never wrong.

use crate::model::H;
use crate::model::delay::DelayLaw;
use crate::model::round::{Round, Timer};

/// The ticks in a scale, the values of a head, and the *fine* units in a tick.
const STEPS: i128 = 1 << 16;

/// A scale that holds every timer whole may be this many times as long as one that holds only the
/// times that matter. Beyond that, its near calls cost more than [`Layout::Window`] does.
const MOST_WASTE: i128 = 8;

#[derive(Debug, Clone)]
pub struct Scale {
    /// The length of the scale in milliseconds.
    span: i128,
    pub layout: Layout,
}

/// How heads become bounds on leads, in whole ticks.
#[derive(Debug, Clone)]
pub enum Layout {
    /// All timers are alike, and the scale is as long as their bound. A lead is then the head itself,
    /// except that modulo bias may add up to `bias` milliseconds.
    Equal { bias: i128 },
    /// Every timer lies on the scale. A lead is from its line's value to `slack` more, and the lines
    /// need only their `fraction` and `base`.
    Whole { lines: Vec<Line>, slack: u16 },
    /// Some timers run far past the end, where their lead counts as 0. Each has a lower and an
    /// upper line.
    Window(Vec<[Line; 2]>),
}

/// `base` + max(head − `skip`, 0) × (`whole` + `fraction` / 65,536), rounded down.
#[derive(Debug, Clone, Copy, Default)]
pub struct Line {
    pub skip: u16,
    pub whole: u16,
    pub fraction: u16,
    pub base: u16,
}

impl Scale {
    /// For a round of two or more candidates. Gaps of `reach` or more need not be told apart.
    pub fn new(round: &Round, reach: u64) -> Self {
        let timers = &round.timers;
        if timers.iter().all(|timer| *timer == timers[0]) {
            let (bound, bias) = (timers[0].bound, bias(timers[0].bound, 1));
            return Self { span: bound.into(), layout: Layout::Equal { bias } };
        }
        let mut ends: Vec<i128> = timers.iter().map(latest).collect();
        ends.sort_unstable();
        let start = i128::from(timers.iter().map(|timer| timer.offset).min().unwrap_or(0));
        // The second firing never comes after the second of the ends. And if it comes `reach` after
        // the first of them, the gap is too wide to matter.
        let (needed, last) = (ends[1].min(ends[0] + i128::from(reach)), ends[ends.len() - 1]);
        // With a power of two, whole milliseconds fall on whole ticks.
        let above = |length: i128| (length as u128 + 1).next_power_of_two() as i128;

        if last - start <= MOST_WASTE * (needed - start) {
            let span = above(last - start);
            let bands = timers.iter().map(|&timer| Band::new(timer, last, span));
            let slack = bands.clone().map(|band| band.slack()).max().unwrap_or(0);
            let lines = bands.map(|band| band.lower()).collect();
            return Self { span, layout: Layout::Whole { lines, slack } };
        }
        // Half of the scale is left free for upper lines to overshoot into.
        let span = 2 * above(needed - start);
        let bands = timers.iter().map(|&timer| Band::new(timer, needed, span));
        Self { span, layout: Layout::Window(bands.map(|b| [b.lower(), b.upper()]).collect()) }
    }

    /// If a tick is under a millisecond, the high half of ticks × this is whole milliseconds. Gaps
    /// are then bounded in those, since rounding each firing would leave many more near calls.
    pub fn to_milliseconds(&self) -> Option<u16> {
        self.span.try_into().ok()
    }

    /// A gap whose upper bound is below this is surely below `margin`.
    pub fn contested_below(&self, margin: u64) -> u32 {
        // In ticks, the two firings' unknown parts of a tick and of a millisecond are allowed for.
        self.threshold(margin, (i128::from(margin) - 1 - self.doubt()) * STEPS / self.span)
    }

    /// A gap whose lower bound is this or more is surely `margin` or more.
    pub fn clear_from(&self, margin: u64) -> u32 {
        self.threshold(margin, ceiling((i128::from(margin) + self.doubt()) * STEPS, self.span) + 1)
    }

    /// The milliseconds that bounds in ticks leave out.
    fn doubt(&self) -> i128 {
        if let Layout::Equal { bias } = self.layout { bias } else { 0 }
    }

    fn threshold(&self, margin: u64, in_ticks: i128) -> u32 {
        let in_milliseconds = margin == 0 || self.to_milliseconds().is_some();
        (if in_milliseconds { margin.into() } else { in_ticks }).clamp(0, STEPS) as u32
    }
}

/// In fine units, a timer's lead is from `low` to `high`, each plus the head times its slope.
struct Band {
    low: i128,
    low_slope: i128,
    high: i128,
    high_slope: i128,
}

impl Band {
    fn new(timer: Timer, end: i128, span: i128) -> Self {
        let (least_lead, bound) = ((end - latest(&timer)) * STEPS * STEPS, i128::from(timer.bound));
        let high_slope = ceiling(bound * STEPS, span);
        Self {
            low: least_lead.div_euclid(span),
            low_slope: bound * STEPS / span,
            // The tail adds less than one more step of the head.
            high: ceiling(least_lead + bias(timer.bound, STEPS * STEPS), span) + high_slope - 1,
            high_slope,
        }
    }

    fn lower(&self) -> Line {
        let skip = ceiling(-self.low.min(0), self.low_slope.max(1));
        Line::new(skip, self.low_slope, self.low.max(0) / STEPS)
    }

    fn upper(&self) -> Line {
        let (skip, base) = (-self.high.min(0) / self.high_slope, ceiling(self.high.max(0), STEPS));
        // No lead is above half of the scale, so a step of that size already covers them all.
        let slope = self.high_slope.min(STEPS * STEPS / 2 - 1);
        if base.max((STEPS - 1 - skip) * slope / STEPS) >= STEPS {
            // Only a huge bound's modulo bias overshoots like this. Its head then tells nothing.
            return Line { base: u16::MAX, ..Line::default() };
        }
        Line::new(skip, slope, base)
    }

    /// The most by which a lead exceeds the lower line, for a timer that lies on the scale.
    fn slack(&self) -> u16 {
        let lost = self.high - self.low / STEPS * STEPS;
        let most = lost + (STEPS - 1) * (self.high_slope - self.low_slope);
        ceiling(most, STEPS).try_into().unwrap_or(u16::MAX)
    }
}

impl Line {
    fn new(skip: i128, slope: i128, base: i128) -> Self {
        let (whole, fraction) = ((slope / STEPS) as u16, (slope % STEPS) as u16);
        Self { skip: skip.try_into().unwrap_or(u16::MAX), whole, fraction, base: base as u16 }
    }
}

/// The most by which modulo bias lifts a lead above a straight line, in 1 / `parts` ms. With
/// 2^63 = qM + r, it is r (M − r) / 2^63 ms, where the favoured delays begin.
fn bias(bound: u64, parts: i128) -> i128 {
    let favoured = DelayLaw::new(bound).favoured;
    ceiling(i128::from(favoured) * i128::from(bound - favoured), i128::from(H) / parts)
}

fn latest(timer: &Timer) -> i128 {
    i128::from(timer.offset) + i128::from(timer.bound)
}

/// The quotient by a positive divisor, rounded up.
fn ceiling(dividend: i128, divisor: i128) -> i128 {
    (dividend + divisor - 1).div_euclid(divisor)
}
