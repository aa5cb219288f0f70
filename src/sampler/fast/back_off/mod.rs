//! The server's back-off, for the fast generator.
//!
//! Each firing sets the offset of the node's next one, so 16 bits of a draw are not enough, and
//! every timer takes [`Ranks::whole_draw`]. That is a hash of the trial's number, so the live
//! trials can be moved together between rounds without changing their draws.
//!
//! A round takes a *block* of trials at a time through a few short loops. One long loop would be
//! slower: a draw is a long chain of steps, and the processor could not look far enough ahead to
//! work on several. Most of those loops are [`Stages`], which have a version in `vector.rs` and one
//! in `scalar.rs`. The compiler vectorises the others.
//!
//! Times leave out the grace period and the 1 ms that every delay has, which shift all nodes alike.

mod scalar;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vector;

use std::ops::Range;

use super::ranks::Ranks;
use crate::error::Result;
use crate::run::{Batch, Watch};
use crate::sampler::direct::{Player, Tally};
use crate::sampler::kernel::{LANES, dispatch};
use crate::sampler::{Generator, Sampler};

/// The largest bound that the vector code can divide by. OpenSearch allows 300,000.
const LARGEST_BOUND: u64 = 1 << 19;
/// The most trials in a block. What a round holds for them fits the first-level cache.
const BLOCK: usize = 256;
/// The trials whose two earliest times are found at once, which fit the registers.
const GROUP: usize = 16;
/// Times are whole numbers in this range. Read as the bits of an `f32`, they are then ordinary
/// floats in the same order. Every processor has a vector minimum for floats, but not for integers.
const TIMES: Range<u32> = f32::MIN_POSITIVE.to_bits()..f32::MAX.to_bits();
/// The live trials are moved together once they fill less than this share of their columns.
/// Before that, playing the finished ones too is the cheaper way.
const PACK_BELOW: f64 = 0.85;

/// The steps of a round that depend on the kernel. Slices hold whole rows of [`LANES`] trials.
trait Stages {
    /// Begins a block, given the numbers of its trials within the batch.
    fn begin(&mut self, trials: &[u32]);
    /// Adds this node's delay in each trial of the block to `fired`.
    fn add_delays(&mut self, ranks: &Ranks, node: usize, fired: &mut [u32]);
    /// Writes to `live` which of the `widest` gaps are below `reach`, in a form for `pack`.
    fn choose(&self, widest: &[u32], reach: u32, live: &mut Vec<u16>);
    /// Moves the entries of the `live` trials to the front of `column`.
    fn pack(&self, live: &[u16], column: &mut [u32]);
}

/// A batch's trials, in columns that have an entry for each. Finished trials are dropped now and
/// then, and the columns are filled up to whole rows with trials that count as finished.
#[derive(Default)]
pub struct BackOffPlayer {
    /// Each trial's widest gap so far. The other columns may be longer than this one.
    widest: Vec<u32>,
    /// Each trial's number within the batch.
    trials: Vec<u32>,
    /// For each node, when it last fired in each trial.
    fired: Vec<Vec<u32>>,
    live: Vec<u16>,
}

impl BackOffPlayer {
    /// Whether this is a back-off with the fast generator, with two nodes to leave a gap between,
    /// and with times that stay within [`TIMES`].
    pub fn suits(sampler: &Sampler) -> bool {
        let schedule = &sampler.schedule;
        schedule.as_back_off().is_some_and(|back_off| {
            let largest = back_off.bound(schedule.rounds as u64);
            largest <= LARGEST_BOUND
                && largest * (schedule.rounds as u64) < TIMES.len() as u64
                && schedule.candidates() > 1
                && sampler.generator == Generator::Fast
        })
    }

    fn start(&mut self, trials: usize, n: usize) {
        self.widest.clear();
        self.widest.resize(trials, 0);
        self.fill_last_row();
        self.trials.clear();
        self.trials.extend(0..self.widest.len() as u32);
        self.fired.resize(n, Vec::new());
        self.fired.iter_mut().for_each(|column| column.resize(self.widest.len(), 0));
    }

    fn fill_last_row(&mut self) {
        self.widest.resize(self.widest.len().next_multiple_of(LANES), u32::MAX);
    }

    /// Plays a round, and returns the number of trials whose gaps are all still below `reach`.
    #[inline(always)]
    fn round(
        &mut self,
        mut stages: impl Stages,
        ranks: &Ranks,
        reach: u32,
        is_last: bool,
    ) -> usize {
        let (Self { widest, trials, fired, live }, mut count) = (&mut *self, 0);
        for (start, widest) in (0..).step_by(BLOCK).zip(widest.chunks_mut(BLOCK)) {
            let block = start..start + widest.len();
            stages.begin(&trials[block.clone()]);
            for (node, fired) in fired.iter_mut().enumerate() {
                if ranks.is_first {
                    fired[block.clone()].fill(TIMES.start);
                }
                stages.add_delays(ranks, node, &mut fired[block.clone()]);
            }
            for (start, widest) in block.step_by(GROUP).zip(widest.as_chunks_mut().0) {
                widen(widest, fired, start);
            }
            count += widest.iter().map(|&gap| u32::from(gap < reach)).sum::<u32>() as usize;
        }
        if !is_last && (count as f64) < PACK_BELOW * widest.len() as f64 {
            stages.choose(widest, reach, live);
            for column in fired.iter_mut().chain([trials, widest]) {
                stages.pack(live, column);
            }
            self.widest.truncate(count);
            self.fill_last_row();
        }
        count
    }
}

/// Raises `widest` to the latest gaps of the group of trials that begins at `start`.
#[inline(always)]
fn widen(widest: &mut [u32; GROUP], fired: &[Vec<u32>], start: usize) {
    let [mut first, mut second] = [[f32::MAX; GROUP]; 2];
    // Unlike `f32::min` and `max`, these take one instruction, since they need not care for NaN.
    let lesser = |a: f32, b: f32| if a < b { a } else { b };
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    for column in fired {
        for (i, &time) in column[start..start + GROUP].iter().enumerate() {
            second[i] = lesser(second[i], greater(first[i], f32::from_bits(time)));
            first[i] = lesser(first[i], f32::from_bits(time));
        }
    }
    for i in 0..GROUP {
        widest[i] = widest[i].max(second[i].to_bits().wrapping_sub(first[i].to_bits()));
    }
}

impl Player for BackOffPlayer {
    fn play(
        &mut self,
        sampler: &Sampler,
        batch: Batch,
        tally: &mut Tally,
        watch: &mut Watch,
    ) -> Result<()> {
        let (schedule, reach) = (&sampler.schedule, tally.reach().try_into().unwrap_or(u32::MAX));
        let back_off = schedule.as_back_off().expect("`suits` was checked");
        self.start(batch.len, schedule.candidates());
        for k in 0..schedule.rounds {
            watch.check()?;
            let ranks = &Ranks::new(sampler.seed, batch.index, k);
            let (bound, is_last) = (back_off.bound(k as u64), k + 1 == schedule.rounds);
            let live = dispatch!(sampler.kernel,
            simd => self.round(vector::InVectors::new(simd, bound), ranks, reach, is_last),
            otherwise => self.round(scalar::OneByOne::new(bound), ranks, reach, is_last));
            if live == 0 {
                return Ok(());
            }
            tally.survived(k, live);
        }
        tally.finished(self.widest.iter().filter(|&&gap| gap < reach).map(|&gap| gap.into()));
        Ok(())
    }
}
