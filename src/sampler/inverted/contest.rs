//! Whether a round is contested: whether its first two firings are less than δ apart.

use super::Heat;
use super::cells::{Keys, LAST, grade, time};
use crate::error::Result;
use crate::model::race::Timers;
use crate::sampler::kernel::{LANES, ShortRow, Shorts};

pub struct Contest<'a> {
    timers: &'a Timers,
    delta: f64,
    keys: Keys,
    /// The fewest units that are δ or more.
    reach: u16,
}

impl<'a> Contest<'a> {
    pub fn new(timers: &'a Timers, delta: u64) -> Result<Self> {
        let delta = delta as f64;
        timers.check(delta)?;
        let (keys, unit) = Keys::of_timers(timers, 0.0);
        let reach = (delta / unit).ceil().min(f64::from(3 * LAST)) as u16;
        Ok(Self { timers, delta, keys, reach })
    }
}

impl Heat for Contest<'_> {
    fn slots(&self) -> usize {
        self.keys.len()
    }

    #[inline(always)]
    fn screen<S: Shorts>(&self, s: S, heads: &[ShortRow], keys: &mut Vec<ShortRow>) -> [u64; 2] {
        let n = self.keys.len();
        if n < 2 || self.reach == 0 {
            return [if n == 0 { u64::MAX } else { 0 }, 0];
        }
        keys.resize(n, ShortRow::ZERO);
        for (own, keys) in keys.iter_mut().enumerate() {
            self.keys.look_up(s, own, &heads[own], keys);
        }
        let [mut least, mut most] = [ShortRow::ZERO; 2];
        for v in 0..LANES / S::SHORTS {
            let [mut first, mut second] = [s.repeat(u16::MAX); 2];
            for keys in keys.iter() {
                let key = s.load(keys, v);
                second = s.lesser(second, s.greater(first, key));
                first = s.lesser(first, key);
            }
            // Each of the two earliest firings is at or after its key's time, by no more than the
            // wider of these two keys.
            let width = self.keys.width(s, s.greater(grade(s, first), grade(s, second)));
            let gap = s.saturating_sub(time(s, second), time(s, first));
            s.store(&mut least, v, s.saturating_sub(gap, width));
            s.store(&mut most, v, s.saturating_add(gap, width));
        }
        let sure = s.at_most(&most, self.reach - 1);
        [sure, s.at_most(&least, self.reach - 1) & !sure]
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
