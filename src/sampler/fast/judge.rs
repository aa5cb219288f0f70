//! Puts each trial of a round in its *class*: the number of margins that its gap reaches.
//!
//! Most trials are surely below the smallest margin or surely clear of the largest. Most others are
//! looked up from the bounds on their gap. The near calls that remain are settled from whole ranks.

use super::classify::Classes;
use super::ranks::Ranks;
use super::scale::{Layout, Scale};
use super::screen::GapBounds;
use super::settle::RankedTimer;
use crate::model::round::{Round, gap};
use crate::sampler::kernel::{ShortRow, Shorts};

pub struct Judge<'a> {
    pub scale: Scale,
    timers: Vec<RankedTimer>,
    /// In rising order.
    margins: &'a [u64],
    contested_below: u32,
    clear_from: u32,
    pub classes: Classes,
}

impl<'a> Judge<'a> {
    /// For two or more candidates, and at least one margin.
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

    /// Ends the `live` trials that surely clear every margin, and returns how many are surely in
    /// class 0. The others are marked as `open`.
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

    /// The class of the trial in `lane`, or none if its gap reaches every margin.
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
        // Usually only one margin is in doubt, which saves a search.
        let reaches = |margin: &u64| *margin <= gap;
        let mut class = self.classes.at_least(bounds.least.0[lane]);
        class += usize::from(reaches(&self.margins[class]));
        if self.margins.get(class).is_some_and(reaches) {
            class = self.margins.partition_point(reaches);
        }
        (class < self.margins.len()).then_some(class)
    }
}

#[inline(always)]
fn below<S: Shorts>(s: S, row: &ShortRow, limit: u32) -> u64 {
    if limit == 0 { 0 } else { s.at_most(row, (limit - 1) as u16) }
}
