//! Fits a round onto a 16-bit time scale, and bounds a timer's place on it from its head alone.
//!
//! The scale is 65,536 *ticks* long, and is measured backwards from a time called its *end*. A
//! timer's *lead* is how long before the end it fires, so it rises with the rank, and the gap is
//! the difference between the two greatest leads. A lead is nearly linear in the head, so it is
//! bounded by [`Line`]s. They are worked out in *fine units*, of 1 / 65,536 of a tick.
//!
//! Lower bounds are always rounded down and upper bounds up. A loose bound only makes more near
//! calls, whereas a wrong one would change the counts.

use crate::model::H;
use crate::model::delay::DelayLaw;
use crate::model::round::{Round, Timer};

/// The number of ticks in a scale, of values of a head, and of fine units in a tick.
const STEPS: i128 = 1 << 16;

/// [`Layout::Whole`] is used while its scale is at most this many times as long as the stretch of
/// time that can affect the result. Beyond that its ticks are so coarse that the extra near calls
/// cost more than the slower arithmetic of [`Layout::Window`].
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
    /// All timers are alike, and the scale is as long as their bound. A lead in ticks is then the
    /// head itself, except that modulo bias may add up to `bias` milliseconds.
    Equal { bias: i128 },
    /// The scale covers every time at which any timer can fire. A timer's lead is at least the
    /// value of its line, and at most `slack` ticks more. These lines use only `fraction` and
    /// `base`.
    Whole { lines: Vec<Line>, slack: u16 },
    /// The scale covers only the times that can affect the result. Some timers can fire long after
    /// its end, and their lead then counts as 0. Each timer has a lower and an upper line.
    Window(Vec<[Line; 2]>),
}

/// A bound on a lead in ticks, as a function of the head:
/// `base` + max(head − `skip`, 0) × (`whole` + `fraction` / 65,536), rounded down.
///
/// `skip` passes over the low heads, with which the timer fires after the end of the scale.
#[derive(Debug, Clone, Copy, Default)]
pub struct Line {
    pub skip: u16,
    pub whole: u16,
    pub fraction: u16,
    pub base: u16,
}

impl Scale {
    /// The scale for a round of two or more candidates. `reach` is the largest margin, so gaps of
    /// that or more need not be told apart.
    pub fn new(round: &Round, reach: u64) -> Self {
        let timers = &round.timers;
        if timers.iter().all(|timer| *timer == timers[0]) {
            let (bound, bias) = (timers[0].bound, bias(timers[0].bound, 1));
            return Self { span: bound.into(), layout: Layout::Equal { bias } };
        }
        let mut ends: Vec<i128> = timers.iter().map(latest).collect();
        ends.sort_unstable();
        let start = i128::from(timers.iter().map(|timer| timer.offset).min().unwrap_or(0));
        // Times after `needed` cannot affect the result. Two timers have surely fired by `ends[1]`.
        // And one has by `ends[0]`, so a second firing `reach` after that clears every margin.
        let (needed, last) = (ends[1].min(ends[0] + i128::from(reach)), ends[ends.len() - 1]);
        // The least power of two above `length`. With such a span, a millisecond is a whole number
        // of ticks, or a tick is a whole number of milliseconds.
        let above = |length: i128| (length as u128 + 1).next_power_of_two() as i128;

        if last - start <= MOST_WASTE * (needed - start) {
            let span = above(last - start);
            let bands = timers.iter().map(|&timer| Band::new(timer, last, span));
            let slack = bands.clone().map(|band| band.slack()).max().unwrap_or(0);
            let lines = bands.map(|band| band.lower()).collect();
            return Self { span, layout: Layout::Whole { lines, slack } };
        }
        // Leads fill at most half of this scale, so that upper lines can overshoot and fit 16 bits.
        let span = 2 * above(needed - start);
        let bands = timers.iter().map(|&timer| Band::new(timer, needed, span));
        Self { span, layout: Layout::Window(bands.map(|b| [b.lower(), b.upper()]).collect()) }
    }

    /// The factor that turns ticks into milliseconds, as ticks × factor / 65,536, if a tick is
    /// shorter than a millisecond. The screen then bounds gaps in whole milliseconds. Fire times
    /// are whole too, so this leaves far fewer near calls than allowing for their rounding would.
    pub fn to_milliseconds(&self) -> Option<u16> {
        self.span.try_into().ok()
    }

    /// The threshold for upper bounds: a gap whose upper bound is below it is surely below
    /// `margin`. It is in milliseconds if [`Self::to_milliseconds`] gives a factor, and otherwise
    /// in ticks.
    pub fn contested_below(&self, margin: u64) -> u32 {
        // Bounds in ticks miss the rounding of the two firings, to a tick and to a millisecond, so
        // the threshold is lowered by one of each.
        self.threshold(margin, (i128::from(margin) - 1 - self.doubt()) * STEPS / self.span)
    }

    /// The threshold for lower bounds, in the same units: a gap whose lower bound is at least this
    /// surely reaches `margin`.
    pub fn clear_from(&self, margin: u64) -> u32 {
        self.threshold(margin, ceiling((i128::from(margin) + self.doubt()) * STEPS, self.span) + 1)
    }

    /// The milliseconds by which modulo bias can move a gap beyond its bounds in ticks. Only
    /// [`Layout::Equal`] has any, since the other layouts include the bias in their lines.
    fn doubt(&self) -> i128 {
        if let Layout::Equal { bias } = self.layout { bias } else { 0 }
    }

    /// Chooses the threshold in the screen's units. A margin of 0 gives 0 in either, because every
    /// gap reaches it.
    fn threshold(&self, margin: u64, in_ticks: i128) -> u32 {
        let in_milliseconds = margin == 0 || self.to_milliseconds().is_some();
        (if in_milliseconds { margin.into() } else { in_ticks }).clamp(0, STEPS) as u32
    }
}

/// Bounds on a timer's lead in fine units, before they are rounded to 16-bit [`Line`]s. The lead is
/// from `low` + head × `low_slope` to `high` + head × `high_slope`.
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
            // The unknown tail adds less to the lead than raising the head by 1 would.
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
        // The cap makes the slope fit a `Line`. It is still an upper bound, because no lead is
        // above half of the scale, which a single step of this size covers.
        let slope = self.high_slope.min(STEPS * STEPS / 2 - 1);
        if base.max((STEPS - 1 - skip) * slope / STEPS) >= STEPS {
            // The line would overflow 16 bits, which only the modulo bias of a huge bound can
            // cause. Fall back on the greatest possible lead, whatever the head.
            return Line { base: u16::MAX, ..Line::default() };
        }
        Line::new(skip, slope, base)
    }

    /// The most ticks by which a lead can exceed its lower line, in [`Layout::Whole`].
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

/// The most by which modulo bias lifts a lead above the straight line rank × M / 2^63, in units of
/// 1 / `parts` ms. With 2^63 = qM + r, the excess peaks at r (M − r) / 2^63 ms, at the rank where
/// the favoured delays begin.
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
