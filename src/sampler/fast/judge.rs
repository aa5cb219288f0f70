//! Decides the class of each trial in one round: the number of margins that its gap reaches.
//!
//! [`Judge::sort`] deals with most trials, which are surely below the smallest margin or surely
//! reach the largest. `classify.rs` looks up most of the others from the bounds on their gap, and
//! [`Judge::settle`] works out the remaining near calls from whole ranks.

use super::classify::Classes;
use super::ranks::Ranks;
use super::scale::{Layout, Scale};
use super::screen::GapBounds;
use super::settle::RankedTimer;
use crate::model::round::{Round, gap};
use crate::sampler::kernel::{ShortRow, Shorts};

/// Everything that is worked out beforehand for one round and its margins. Threads share it.
pub struct Judge<'a> {
    pub scale: Scale,
    timers: Vec<RankedTimer>,
    /// In ascending order.
    margins: &'a [u64],
    /// [`Scale::contested_below`] for the smallest margin.
    contested_below: u32,
    /// [`Scale::clear_from`] for the largest margin.
    clear_from: u32,
    pub classes: Classes,
}

impl<'a> Judge<'a> {
    /// Needs two or more candidates, and at least one margin. Unless `with_table` is set, no
    /// classes can be looked up, so every open trial is settled.
    pub fn new(round: &Round, margins: &'a [u64], with_table: bool) -> Self {
        let (smallest, largest) = (margins[0], margins[margins.len() - 1]);
        let scale = Scale::new(round, largest);
        let classes = Classes::new(&scale, if with_table { margins } else { &[] });
        Self {
            timers: round.timers.iter().copied().map(RankedTimer::new).collect(),
            contested_below: scale.contested_below(smallest),
            clear_from: scale.clear_from(largest),
            margins,
            classes,
            scale,
        }
    }

    pub fn candidates(&self) -> usize {
        self.timers.len()
    }

    /// Removes from `live` the trials that surely reach every margin, and returns how many of the
    /// rest are surely in class 0. Those that are neither are marked in `open`. Both masks have a
    /// word for each row, and a bit for each lane.
    #[inline(always)]
    pub fn sort<S: Shorts>(
        &self,
        s: S,
        bounds: &[GapBounds],
        live: &mut [u64],
        open: &mut [u64],
    ) -> u64 {
        let (contested_below, clear_from, mut lowest) = (self.contested_below, self.clear_from, 0);
        for ((bounds, live), open) in bounds.iter().zip(live).zip(open) {
            *live &= below(s, &bounds.least, clear_from);
            *open = *live & !below(s, &bounds.most, contested_below);
            lowest += u64::from((*live ^ *open).count_ones());
        }
        lowest
    }

    /// The exact class of `trial`, or `None` if its gap reaches every margin. `heads` and `bounds`
    /// are those of its row, and `lane` is its position there.
    #[inline]
    pub fn settle(
        &self,
        ranks: &Ranks,
        trial: usize,
        (heads, bounds): (&[ShortRow], &GapBounds),
        lane: usize,
    ) -> Option<usize> {
        let ranks = heads.iter().enumerate().map(|(i, row)| ranks.rank(trial, i, row.0[lane]));
        let gap = if let Layout::Equal { .. } = self.scale.layout {
            // Among equal timers, the two highest ranks fire first.
            let top = ranks.fold([0; 2], |[a, b], rank| [a.max(rank), b.max(a.min(rank))]);
            let [first, second] = top.map(|rank| self.timers[0].fire_time(rank));
            (second - first) as u64
        } else {
            gap(self.timers.iter().zip(ranks).map(|(timer, rank)| timer.fire_time(rank)))
        };
        // The lower bound gives the lowest possible class. Usually only the next margin is in
        // doubt, so trying that one first saves a binary search.
        let reaches = |margin: &u64| *margin <= gap;
        let mut class = self.classes.at_least(bounds.least.0[lane]);
        class += usize::from(reaches(&self.margins[class]));
        if self.margins.get(class).is_some_and(reaches) {
            class = self.margins.partition_point(reaches);
        }
        (class < self.margins.len()).then_some(class)
    }
}

/// A mask of the lanes whose value is below `limit`, which may be up to 65,536.
#[inline(always)]
fn below<S: Shorts>(s: S, row: &ShortRow, limit: u32) -> u64 {
    if limit == 0 { 0 } else { s.at_most(row, (limit - 1) as u16) }
}
