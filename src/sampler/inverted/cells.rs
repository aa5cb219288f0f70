//! The tables from a head to a key.
//!
//! A key has a time in its top 14 bits, in *units* of some power of two of a millisecond, and a
//! *grade* in the other two. Every rank of that cell gives a time from the key's to the grade's width
//! later. Grade 0 is exact, and grade 3 has no limit. Keys compare as their times do.

use std::sync::Arc;

use crate::model::law::{CELL_BITS, CELLS};
use crate::model::race::Timers;
use crate::sampler::kernel::{LANES, ShortRow, Shorts};

/// The latest time in a key.
pub const LAST: u16 = u16::MAX >> 2;
/// Multiplying a key by this leaves its time in the high half, and its grade atop the low one.
const SPLIT: u16 = 1 << 14;
/// The unit is so chosen that a law fits the keys' range, or this share of it fits half of that.
const WITHIN: f64 = 0.98;
/// The widths of grades 1 and 2 cover these shares of the cells that are not exact.
const COVERED: [f64; 2] = [0.85, 0.997];
/// A line is used in place of a table if that widens its keys by at most this many units.
const SLACK: u16 = 2;

/// How a cell gives its key.
#[derive(Clone)]
enum Source {
    Table(Arc<[u16; CELLS]>),
    /// A nearly uniform law needs no table, and reading one takes most of a trial's time. Its keys
    /// have grade 1, and the time `start + rise × cell / CELLS − drop`.
    Line {
        start: u16,
        rise: u16,
        drop: u16,
    },
}

impl Source {
    /// The line through these cells, with the width that it needs.
    fn line(cells: &[(u16, Option<u16>)]) -> Option<(Self, u16)> {
        let (start, rise) = (cells[0].0, cells[CELLS - 1].0 - cells[0].0);
        let on_line = |cell: usize| start + (usize::from(rise) * cell / CELLS) as u16;
        let drop = (0..CELLS).map(|cell| on_line(cell).saturating_sub(cells[cell].0)).max()?;
        let mut width = 0;
        for (cell, &(time, own)) in cells.iter().enumerate() {
            width = width.max(time + own? - on_line(cell).saturating_sub(drop));
        }
        Some((Self::Line { start, rise, drop }, width))
    }
}

/// The earliest and the latest time of each cell.
pub struct Spans(Vec<[f64; 2]>);

impl Spans {
    pub fn new(at: impl Fn(u64) -> f64) -> Self {
        let span = |cell: u64| {
            let first = cell << (64 - CELL_BITS);
            [at(first), at(first | u64::MAX >> CELL_BITS)]
        };
        Self((0..CELLS as u64).map(span).collect())
    }

    /// The shortest unit in which most cells, counted from `origin`, fit a key.
    pub fn least_unit(&self, origin: f64) -> f64 {
        let end = |cell: usize| self.0[cell][1] - origin;
        end(CELLS - 1).min(2.0 * end((WITHIN * CELLS as f64) as usize)) / f64::from(LAST)
    }

    /// Each cell's time in units, and its width if it ends within the keys' range.
    fn in_units(&self, origin: f64, unit: f64) -> Vec<(u16, Option<u16>)> {
        let cell = |span: &[f64; 2]| {
            let [first, last] = span.map(|time| (time - origin) / unit);
            let (time, end) = (first.floor().min(LAST.into()) as u16, last.ceil());
            (time, (end <= LAST.into()).then(|| end as u16 - time))
        };
        self.0.iter().map(cell).collect()
    }
}

/// The keys of some laws, whose grades mean the same.
pub struct Keys {
    sources: Vec<Source>,
    /// Those of grades 1 and 2, in units.
    widths: [u16; 2],
}

impl Keys {
    pub fn new(laws: &[Spans], origin: f64, unit: f64) -> Self {
        let laws: Vec<_> = laws.iter().map(|law| law.in_units(origin, unit)).collect();
        let widths = laws.iter().flatten().filter_map(|cell| cell.1);
        let mut all: Vec<u16> = widths.filter(|&width| width > 0).collect();
        all.sort_unstable();
        let at = |share: f64| all.get((share * all.len() as f64) as usize).copied().unwrap_or(0);
        let widths = COVERED.map(at);
        // A line has no exact keys, so it is no use where most cells have them.
        if 2 * all.len() > laws.len() * CELLS
            && let Some(lines) =
                laws.iter().map(|law| Source::line(law)).collect::<Option<Vec<_>>>()
            && let Some(width) = lines.iter().map(|line| line.1).max()
            && width <= widths[0] + SLACK
        {
            let sources = lines.into_iter().map(|line| line.0).collect();
            return Self { sources, widths: [width; 2] };
        }
        let key = |(time, width): (u16, Option<u16>)| {
            let is_wider = |limit: &u16| width.is_none_or(|width| width > *limit);
            time << 2 | [0, widths[0], widths[1]].into_iter().filter(is_wider).count() as u16
        };
        let table = |law: &Vec<_>| Arc::new(std::array::from_fn(|cell| key(law[cell])));
        Self { sources: laws.iter().map(table).map(Source::Table).collect(), widths }
    }

    /// The keys of each candidate's firing, with their unit. That is at least `least`.
    pub fn of_timers(timers: &Timers, least: f64) -> (Self, f64) {
        let candidates = 0..timers.candidates();
        let origin = candidates.clone().map(|own| timers.fire(own, 0)).fold(f64::MAX, f64::min);
        // Candidates that are alike share a table, which then stays in the processor's cache.
        let (mut distinct, mut places) = (Vec::new(), Vec::new());
        for own in candidates {
            let twin = distinct.iter().position(|&other| timers.are_alike(own, other));
            places.push(twin.unwrap_or(distinct.len()));
            distinct.extend(twin.is_none().then_some(own));
        }
        let spans = |&own: &usize| Spans::new(|rank| timers.fire(own, rank));
        let laws: Vec<_> = distinct.iter().map(spans).collect();
        let least = laws.iter().map(|law| law.least_unit(origin)).fold(least, f64::max);
        // With a power of two, dividing by it is exact.
        let unit = least.max(1e-6).log2().ceil().exp2();
        let Self { sources, widths } = Self::new(&laws, origin, unit);
        let sources = places.iter().map(|&place| sources[place].clone()).collect();
        (Self { sources, widths }, unit)
    }

    pub fn len(&self) -> usize {
        self.sources.len()
    }

    /// The key of each lane's head, under that `law`.
    #[inline(always)]
    pub fn look_up<S: Shorts>(&self, s: S, law: usize, heads: &ShortRow, found: &mut ShortRow) {
        let shift = 16 - CELL_BITS;
        match &self.sources[law] {
            Source::Table(table) => {
                // Four lanes share a load and a store. A plain loop would become gathers, which
                // are slower.
                let (table, heads): (&[u16; CELLS], &[[u16; 4]]) = (table, heads.0.as_chunks().0);
                for (found, &heads) in found.0.as_chunks_mut().0.iter_mut().zip(heads) {
                    let heads: u64 = bytemuck::cast(heads);
                    let key =
                        |at: u32| u64::from(table[(heads >> (at + shift)) as usize % CELLS]) << at;
                    *found = bytemuck::cast::<_, [u16; 4]>(key(0) | key(16) | key(32) | key(48));
                }
            }
            &Source::Line { start, rise, drop } => {
                for v in 0..LANES / S::SHORTS {
                    let cell = s.mul_high(s.load(heads, v), s.repeat(CELLS as u16));
                    let risen = s.mul_high(s.mul_low(cell, s.repeat(1 << shift)), s.repeat(rise));
                    let time = s.saturating_add(risen, s.repeat(start));
                    let time = s.saturating_sub(time, s.repeat(drop));
                    s.store(found, v, s.saturating_add(s.mul_low(time, s.repeat(4)), s.repeat(1)));
                }
            }
        }
    }

    /// The width of each lane's [`grade`], which is 65,535 if it has no limit.
    #[inline(always)]
    pub fn width<S: Shorts>(&self, s: S, grade: S::Short) -> S::Short {
        let (grade, [narrow, wide]) = (s.mul_high(grade, s.repeat(4)), self.widths);
        let mut width = s.repeat(0);
        for (below, step) in [(0, narrow), (1, wide - narrow), (2, u16::MAX)] {
            let is_above = s.lesser(s.saturating_sub(grade, s.repeat(below)), s.repeat(1));
            width = s.saturating_add(width, s.mul_low(is_above, s.repeat(step)));
        }
        width
    }
}

#[inline(always)]
pub fn time<S: Shorts>(s: S, key: S::Short) -> S::Short {
    s.mul_high(key, s.repeat(SPLIT))
}

/// In the top two bits.
#[inline(always)]
pub fn grade<S: Shorts>(s: S, key: S::Short) -> S::Short {
    s.mul_low(key, s.repeat(SPLIT))
}
