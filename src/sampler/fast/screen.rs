//! The screen: bounds each trial's gap from below and above, using only the heads of its timers.
//!
//! The gap is the greatest lead minus the second greatest (`scale.rs` defines leads). So a lower
//! bound on one, less an upper bound on the other, bounds the gap.

use super::scale::{Layout, Line, Scale};
use crate::sampler::kernel::{LANES, ShortRow, Shorts};

/// Bounds on each trial's gap, in the units of [`Scale::contested_below`].
#[derive(Debug, Clone, Copy)]
pub struct GapBounds {
    pub least: ShortRow,
    pub most: ShortRow,
}

impl GapBounds {
    pub const ZERO: Self = Self { least: ShortRow::ZERO, most: ShortRow::ZERO };
}

/// Fills `bounds`, which has an entry for each row of trials. For each of those rows, `heads` has
/// `n` consecutive rows, one for each candidate. `n` is at least 2.
#[inline(always)]
pub fn screen<S: Shorts>(
    s: S,
    scale: &Scale,
    n: usize,
    heads: &[ShortRow],
    bounds: &mut [GapBounds],
) {
    let rows = Rows { factor: scale.to_milliseconds(), n, heads, bounds };
    // For equal timers in milliseconds, head + 1 gives an upper bound on the lead: a bound below
    // 2^16 has too little modulo bias to reach a further millisecond. In ticks, the head serves as
    // both bounds, and the scale's thresholds allow for the difference.
    let next_head = u16::from(rows.factor.is_some());
    match &scale.layout {
        Layout::Equal { .. } => rows.screen(
            s,
            #[inline(always)]
            |heads, pair| {
                let mut top = TopTwo::of(s, load(s, &heads[0], pair), load(s, &heads[1], pair));
                for row in &heads[2..] {
                    top.add(s, load(s, row, pair));
                }
                [top, top.plus(s, next_head)]
            },
        ),
        &Layout::Whole { ref lines, slack } => rows.screen(
            s,
            #[inline(always)]
            |heads, pair| {
                let first = on_scale(s, &lines[0], load(s, &heads[0], pair));
                let mut top =
                    TopTwo::of(s, first, on_scale(s, &lines[1], load(s, &heads[1], pair)));
                for (line, row) in lines[2..].iter().zip(&heads[2..]) {
                    top.add(s, on_scale(s, line, load(s, row, pair)));
                }
                [top, top.plus(s, slack)]
            },
        ),
        Layout::Window(lines) => rows.screen(
            s,
            #[inline(always)]
            |heads, pair| {
                let [mut low, mut high] = [TopTwo::of(s, [s.repeat(0); 2], [s.repeat(0); 2]); 2];
                for ([lower, upper], row) in lines.iter().zip(heads) {
                    low.add(s, in_window(s, lower, load(s, row, pair)));
                    high.add(s, in_window(s, upper, load(s, row, pair)));
                }
                [low, high]
            },
        ),
    }
}

/// The part of the screen that all layouts share. `factor` is [`Scale::to_milliseconds`].
struct Rows<'a> {
    factor: Option<u16>,
    n: usize,
    heads: &'a [ShortRow],
    bounds: &'a mut [GapBounds],
}

impl Rows<'_> {
    /// `leads` is given a row of trials' heads and the number of a [`Pair`] within the row. It
    /// returns lower bounds on the two greatest leads there, and then upper bounds.
    #[inline(always)]
    fn screen<S: Shorts>(self, s: S, leads: impl Fn(&[ShortRow], usize) -> [TopTwo<S>; 2]) {
        for (bounds, heads) in self.bounds.iter_mut().zip(self.heads.chunks_exact(self.n)) {
            for pair in 0..LANES / (2 * S::SHORTS) {
                let [mut low, mut high] = leads(heads, pair);
                if let Some(factor) = self.factor {
                    (low, high) = (low.times(s, factor), high.times(s, factor));
                }
                for i in 0..2 {
                    let index = 2 * pair + i;
                    s.store(
                        &mut bounds.least,
                        index,
                        s.saturating_sub(low.first[i], high.second[i]),
                    );
                    s.store(
                        &mut bounds.most,
                        index,
                        s.saturating_sub(high.first[i], low.second[i]),
                    );
                }
            }
        }
    }
}

/// Two neighbouring vectors of a row. Working on both at once halves the overhead of the loops, and
/// still fits the registers.
type Pair<S> = [<S as Shorts>::Short; 2];

#[inline(always)]
fn load<S: Shorts>(s: S, row: &ShortRow, pair: usize) -> Pair<S> {
    [s.load(row, 2 * pair), s.load(row, 2 * pair + 1)]
}

#[inline(always)]
fn plus<S: Shorts>(s: S, [a, b]: Pair<S>, value: u16) -> Pair<S> {
    [s.saturating_add(a, s.repeat(value)), s.saturating_add(b, s.repeat(value))]
}

/// Multiplies by `factor` / 65,536, rounding down.
#[inline(always)]
fn times<S: Shorts>(s: S, [a, b]: Pair<S>, factor: u16) -> Pair<S> {
    [s.mul_high(a, s.repeat(factor)), s.mul_high(b, s.repeat(factor))]
}

/// Evaluates a line of [`Layout::Whole`], ignoring its `skip` and `whole`.
#[inline(always)]
fn on_scale<S: Shorts>(s: S, line: &Line, heads: Pair<S>) -> Pair<S> {
    plus(s, times(s, heads, line.fraction), line.base)
}

/// Evaluates a line in full, as [`Layout::Window`] needs.
#[inline(always)]
fn in_window<S: Shorts>(s: S, line: &Line, [a, b]: Pair<S>) -> Pair<S> {
    let (skip, whole) = (s.repeat(line.skip), s.repeat(line.whole));
    let (a, b) = (s.saturating_sub(a, skip), s.saturating_sub(b, skip));
    let parts = on_scale(s, line, [a, b]);
    [
        s.saturating_add(parts[0], s.mul_low(a, whole)),
        s.saturating_add(parts[1], s.mul_low(b, whole)),
    ]
}

/// The two greatest leads so far, which are those of the first two firings.
#[derive(Clone, Copy)]
struct TopTwo<S: Shorts> {
    first: Pair<S>,
    second: Pair<S>,
}

impl<S: Shorts> TopTwo<S> {
    #[inline(always)]
    fn of(s: S, a: Pair<S>, b: Pair<S>) -> Self {
        Self {
            first: [s.greater(a[0], b[0]), s.greater(a[1], b[1])],
            second: [s.lesser(a[0], b[0]), s.lesser(a[1], b[1])],
        }
    }

    #[inline(always)]
    fn add(&mut self, s: S, leads: Pair<S>) {
        let Self { first, second } = Self::of(s, self.first, leads);
        self.first = first;
        self.second = Self::of(s, self.second, second).first;
    }

    #[inline(always)]
    fn plus(self, s: S, slack: u16) -> Self {
        Self { first: plus(s, self.first, slack), second: plus(s, self.second, slack) }
    }

    #[inline(always)]
    fn times(self, s: S, factor: u16) -> Self {
        Self { first: times(s, self.first, factor), second: times(s, self.second, factor) }
    }
}
