//! Whether a round is contested: whether its first two firings are less than δ apart.

use std::sync::Arc;

use super::cells::{self, Keys, LAST, WIDE, WIDTH_BITS, look_up};
use super::{Heat, mask};
use crate::error::Result;
use crate::model::race::Timers;
use crate::sampler::kernel::{LANES, Row, ShortRow};

pub struct Contest<'a> {
    timers: &'a Timers,
    delta: f64,
    keys: Vec<Arc<Keys>>,
    /// The fewest units that are δ or more.
    reach: i32,
}

impl<'a> Contest<'a> {
    pub fn new(timers: &'a Timers, delta: u64) -> Result<Self> {
        let delta = delta as f64;
        timers.check(delta)?;
        let (keys, unit) = cells::of_timers(timers, 0.0);
        Ok(Self {
            timers,
            delta,
            keys,
            reach: (delta / unit).ceil().min(f64::from(4 * LAST)) as i32,
        })
    }
}

impl Heat for Contest<'_> {
    fn slots(&self) -> usize {
        self.keys.len()
    }

    #[inline(always)]
    fn screen(&self, heads: &[ShortRow], _: &mut Vec<Row<u32>>) -> [u64; 2] {
        if heads.len() < 2 {
            return [if heads.is_empty() { u64::MAX } else { 0 }, 0];
        }
        let ([mut first, mut second], mut found) = ([[i32::MAX; LANES]; 2], [0; LANES]);
        for (keys, heads) in self.keys.iter().zip(heads) {
            look_up(keys, heads, &mut found);
            for lane in 0..LANES {
                let key = found[lane] as i32;
                second[lane] = second[lane].min(first[lane].max(key));
                first[lane] = first[lane].min(key);
            }
        }
        let [mut sure, mut open] = [[0; LANES]; 2];
        for lane in 0..LANES {
            // Each of the two earliest firings is at or after its key's time, by no more than the
            // wider of these two keys.
            let width = (first[lane] & WIDE as i32).max(second[lane] & WIDE as i32);
            let gap = (second[lane] >> WIDTH_BITS) - (first[lane] >> WIDTH_BITS);
            let (is_below, is_above) = (gap + width < self.reach, gap - width >= self.reach);
            sure[lane] = u8::from(is_below);
            open[lane] = u8::from((width == WIDE as i32) | !(is_below | is_above));
        }
        [mask(&sure), mask(&open)]
    }

    fn settle(&self, rank: impl Fn(usize) -> u64, _: &mut Vec<(f64, u32)>) -> bool {
        let times = (0..self.slots()).map(|own| self.timers.fire(own, rank(own)));
        let (first, second) = times
            .fold((f64::INFINITY, f64::INFINITY), |(first, second), time| {
                (first.min(time), second.min(first.max(time)))
            });
        self.slots() == 0 || second - first < self.delta
    }
}
