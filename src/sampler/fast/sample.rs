//! Fire times for `Round::sample_with`: the very trials that the fast generator counts, but with
//! every rank made in full.

use super::ranks::Ranks;
use super::settle::RankedTimer;
use super::streams::Stream;
use crate::error::Result;
use crate::model::round::{Round, narrow_time};
use crate::run::Watch;
use crate::sampler::Sampler;
use crate::sampler::kernel::{LANES, ShortRow, dispatch};

/// Fills `times` with the fire times of `round`, played as a schedule's first, trial after trial.
pub fn sample(
    sampler: &Sampler,
    round: &Round,
    times: &mut [i64],
    watch: &mut Watch,
) -> Result<()> {
    let timers: Vec<_> = round.timers.iter().copied().map(RankedTimer::new).collect();
    let (n, mut heads) = (timers.len().max(1), vec![ShortRow::ZERO; timers.len()]);
    for (batch, times) in (0..).zip(times.chunks_mut(sampler.batch_size() as usize * n)) {
        watch.check()?;
        let ranks = Ranks::new(sampler.seed, batch, 0);
        let mut stream = Stream::new(&ranks);
        for (trial, times) in times.chunks_mut(n).enumerate() {
            if trial % LANES == 0 {
                dispatch!(sampler.kernel, simd => stream.fill(simd, &mut heads));
            }
            for (candidate, time) in times.iter_mut().enumerate() {
                let rank = ranks.rank(trial, candidate, heads[candidate].0[trial % LANES]);
                *time = narrow_time(timers[candidate].fire_time(rank))?;
            }
        }
    }
    Ok(())
}
