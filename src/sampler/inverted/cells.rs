//! The tables from a head to a key.
//!
//! A key has a time in its top bits, in *units* of some power of two of a millisecond, and a *width*
//! in its low byte. Every rank of that cell gives a time from the key's to that much later. Keys
//! compare as their times do.

use std::sync::Arc;

use crate::model::law::{CELL_BITS, CELLS};
use crate::model::race::Timers;
use crate::sampler::kernel::{Row, ShortRow};

pub const WIDTH_BITS: u32 = 8;
/// The width of a cell that is wider than a key can say.
pub const WIDE: u32 = (1 << WIDTH_BITS) - 1;
/// The latest time in a key. Two such times still add up to a positive `i32`, once shifted.
pub const LAST: u32 = (1 << 22) - 1;
/// The unit is so chosen that all but this share of a law's cells are at most `USUAL` units wide.
const WIDER: f64 = 0.02;
const USUAL: f64 = 128.0;

pub type Keys = [u32; CELLS];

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
        let most = CELLS - 1 - (WIDER * CELLS as f64) as usize;
        let mut widths: Vec<f64> = self.0.iter().map(|[first, last]| last - first).collect();
        let usual = *widths.select_nth_unstable_by(most, f64::total_cmp).1;
        (usual / USUAL).max(2.0 * (self.0[most][1] - origin) / f64::from(LAST))
    }

    pub fn keys(&self, origin: f64, unit: f64) -> Arc<Keys> {
        Arc::new(std::array::from_fn(|cell| {
            let [first, last] = self.0[cell].map(|time| (time - origin) / unit);
            let (time, end) = (first.floor().min(LAST.into()) as u32, last.ceil());
            let width = if end > LAST.into() { WIDE } else { (end as u32 - time).min(WIDE) };
            time << WIDTH_BITS | width
        }))
    }
}

/// The keys of each candidate's firing, with their unit. That is at least `least`.
pub fn of_timers(timers: &Timers, least: f64) -> (Vec<Arc<Keys>>, f64) {
    let candidates = 0..timers.candidates();
    let origin = candidates.clone().map(|own| timers.fire(own, 0)).fold(f64::MAX, f64::min);
    // Candidates that are alike share a table, which then stays in the processor's cache.
    let twin = |own: usize| (0..own).find(|&other| timers.are_alike(own, other));
    let spans = |own| Spans::new(|rank| timers.fire(own, rank));
    let spans: Vec<_> =
        candidates.map(|own| twin(own).map_or_else(|| Ok(spans(own)), Err)).collect();
    let least = spans.iter().flatten().map(|spans| spans.least_unit(origin)).fold(least, f64::max);
    // With a power of two, dividing by it is exact.
    let (unit, mut keys) = (least.max(1e-6).log2().ceil().exp2(), Vec::<Arc<Keys>>::new());
    for spans in spans {
        keys.push(spans.map_or_else(|twin| keys[twin].clone(), |spans| spans.keys(origin, unit)));
    }
    (keys, unit)
}

/// The key of each lane's head.
#[inline(always)]
pub fn look_up(keys: &Keys, heads: &ShortRow, found: &mut Row<u32>) {
    for (found, &head) in found.iter_mut().zip(&heads.0) {
        *found = keys[usize::from(head >> (16 - CELL_BITS))];
    }
}
