//! Samples timers of any law, by inverting their distribution functions.
//!
//! Each random time gets a uniform *rank*, as in the fast generator. The top bits of its *head* pick
//! one of a few thousand `cells`, whose *key* says about when that is, and how far off that may be.
//! Nearly every trial is decided from its keys, in vectors of 16-bit lanes. The others are
//! *open*, and are settled from their whole ranks. So the keys change no count, and may be tuned
//! freely.
//!
//! - `contest` plays a round for its gap, and `vote` plays Raft's election.
//! - Trials are alike and independent, so only their number is carried from round to round. The
//!   trials that are left take the first places of the next round.

mod cells;
mod contest;
mod vote;

use std::ops::Range;

pub use vote::SplitVote;

use super::draws::Draws;
use super::fast::{Ranks, Stream};
use super::kernel::{LANES, ShortRow, Shorts, dispatch};
use super::{Generator, Sampler};
use crate::error::Result;
use crate::model::race::Timers;
use crate::run::{Batch, Run, Watch};
use contest::Contest;

/// One kind of round, whose trials each end in a hit or not.
trait Heat: Sync {
    /// How many random times a trial has. Each has a number, its *slot*.
    fn slots(&self) -> usize;

    /// Plays a row of trials from the `heads` of each slot. Returns two masks of its lanes: the sure
    /// hits, and the open trials.
    fn screen<S: Shorts>(&self, s: S, heads: &[ShortRow], scratch: &mut Vec<ShortRow>) -> [u64; 2];

    /// Plays one trial from the `rank` of each slot.
    fn settle(&self, rank: impl Fn(usize) -> u64, scratch: &mut Vec<(f64, u32)>) -> bool;
}

/// One thread's buffers, and its hits.
#[derive(Default)]
struct Player {
    heads: Vec<ShortRow>,
    rows: Vec<ShortRow>,
    times: Vec<(f64, u32)>,
    draws: Draws,
    hits: u64,
}

/// The trials in which every one of these rounds is contested with the margin `delta`.
pub(super) fn count_contested(
    sampler: &Sampler,
    rounds: &[Timers],
    delta: u64,
    trials: Range<u64>,
    run: &mut Run,
) -> Result<u64> {
    let mut heats = Vec::new();
    for timers in rounds {
        run.watch().check()?;
        heats.push(Contest::new(timers, delta)?);
    }
    count(sampler, &heats, trials, run)
}

/// The trials that are a hit in each of the sampler's rounds, which cycle through the `heats`.
fn count<H: Heat>(
    sampler: &Sampler,
    heats: &[H],
    trials: Range<u64>,
    run: &mut Run,
) -> Result<u64> {
    let slots = heats.iter().map(H::slots).max().unwrap_or(0);
    let play = |player: &mut Player, batch: Batch, watch: &mut Watch| {
        let mut live = batch;
        for (round, heat) in heats.iter().cycle().take(sampler.schedule.rounds).enumerate() {
            if live.len == 0 {
                break;
            }
            watch.check()?;
            live.len = match sampler.generator {
                Generator::Fast => player.fast(sampler, heat, live, round),
                _ => player.plain(sampler, heat, live, round),
            };
        }
        player.hits += live.len as u64;
        Ok(())
    };
    let players = run.batches(trials, Sampler::batch_size_for(slots), Player::default, play)?;
    Ok(players.iter().map(|player| player.hits).sum())
}

impl Player {
    fn fast(&mut self, sampler: &Sampler, heat: &impl Heat, batch: Batch, round: usize) -> usize {
        let Self { heads, rows, times, .. } = self;
        // Every round starts its generators anew, as the first of a fixed schedule does.
        let ranks = Ranks::new(sampler.seed.child(round as u64), batch.index, 0);
        let (mut stream, mut hits) = (Stream::new(&ranks), 0);
        heads.resize(heat.slots(), ShortRow::ZERO);
        for first in (0..batch.len).step_by(LANES) {
            let [sure, open] = dispatch!(sampler.kernel, simd => {
                stream.fill(simd, heads);
                heat.screen(simd, heads, rows)
            });
            let wanted = u64::MAX >> LANES.saturating_sub(batch.len - first);
            hits += (sure & !open & wanted).count_ones() as usize;
            let mut open = open & wanted;
            while open != 0 {
                let lane = open.trailing_zeros() as usize;
                open &= open - 1;
                let rank = |slot: usize| ranks.rank(first + lane, slot, heads[slot].0[lane]) << 1;
                hits += usize::from(heat.settle(rank, times));
            }
        }
        hits
    }

    fn plain(&mut self, sampler: &Sampler, heat: &impl Heat, batch: Batch, round: usize) -> usize {
        let slots = heat.slots();
        let draws = self.draws.next(sampler, batch, round, slots);
        let is_hit = |trial| heat.settle(|slot| draws[trial * slots + slot], &mut self.times);
        (0..batch.len).map(is_hit).filter(|&is_hit| is_hit).count()
    }
}

#[cfg(test)]
mod tests;
