//! Direct sampling: play the rounds, and count the *hits*, the trials in which all are contested.
//!
//! A round is contested if its gap, from the first firing to the second, is below the margin. So a
//! trial comes down to the widest gap among its rounds, and is a hit for every margin above that.
//! One histogram of those gaps therefore answers all margins at once.

use std::ops::Range;

use super::adversary::{Adversary, Choice};
use super::draws::Draws;
use super::kernel::Kernel;
use super::pcg::{GapBuffer, Gaps, PreparedRound};
use super::schedule::Kind;
use super::{Generator, Sampler, fast};
use crate::error::Result;
use crate::run::{Batch, Run, Watch};

/// The hits for each of `margins`, which may be in any order and may repeat.
pub(super) fn count(
    sampler: &Sampler,
    margins: &[u64],
    trials: Range<u64>,
    run: &mut Run,
) -> Result<Vec<u64>> {
    if sampler.schedule.is_empty() {
        return Ok(vec![trials.end.saturating_sub(trials.start); margins.len()]);
    }
    let mut sorted = margins.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let classes = match (&sampler.schedule.kind, sampler.generator) {
        (Kind::Fixed(rounds), Generator::Fast) => {
            fast::classes(sampler, rounds, &sorted, trials, run)?
        }
        _ => classes(sampler, &sorted, trials, run)?,
    };

    // A trial is a hit for sorted margin k if its class is k or lower, so hits are running totals.
    let mut total = 0;
    let running_total = |class: usize| {
        total += classes.iter().map(|counts| counts[class]).sum::<u64>();
        total
    };
    let hits: Vec<u64> = (0..sorted.len()).map(running_total).collect();
    Ok(margins.iter().map(|margin| hits[sorted.partition_point(|other| other < margin)]).collect())
}

/// For each thread, the number of trials in each *class*. A trial's class is the number of the
/// ascending `margins` that its widest gap reaches.
fn classes(
    sampler: &Sampler,
    margins: &[u64],
    trials: Range<u64>,
    run: &mut Run,
) -> Result<Vec<Vec<u64>>> {
    let prepared: Vec<_> = match &sampler.schedule.kind {
        Kind::Fixed(rounds) => rounds.iter().map(PreparedRound::new).collect(),
        Kind::Adaptive { .. } => Vec::new(),
    };
    let new_worker = || Worker {
        sampler,
        tally: Tally { kernel: sampler.kernel, margins, steps: vec![0; margins.len() + 1] },
        gaps: GapBuffer::default(),
        draws: Draws::default(),
        widest: Vec::new(),
    };
    let play = |worker: &mut Worker, batch, watch: &mut Watch| match &sampler.schedule.kind {
        Kind::Fixed(_) => worker.play_fixed(&prepared, batch, watch),
        Kind::Adaptive { adversary, n, .. } => worker.play_adaptive(&**adversary, *n, batch, watch),
    };
    let workers = run.batches(trials, sampler.batch_size(), new_worker, play)?;
    Ok(workers.into_iter().map(|worker| worker.tally.steps).collect())
}

/// One thread's counts, and the buffers that it reuses from batch to batch.
struct Worker<'a> {
    sampler: &'a Sampler,
    tally: Tally<'a>,
    gaps: GapBuffer,
    draws: Draws,
    /// Each trial's widest gap so far.
    widest: Vec<u64>,
}

impl Worker<'_> {
    fn play_fixed(
        &mut self,
        rounds: &[PreparedRound],
        batch: Batch,
        watch: &mut Watch,
    ) -> Result<()> {
        let (sampler, reach) = (self.sampler, self.tally.largest_margin());
        let (kernel, pcg) = (sampler.kernel, sampler.generator == Generator::Pcg);
        // With a single round the gaps are final, so they are counted without copying to `widest`.
        if pcg && sampler.schedule.rounds == 1 {
            match rounds[0].gaps(kernel, &sampler.lanes(batch, 0), batch.len, &mut self.gaps) {
                Gaps::Narrow(gaps) => {
                    self.tally.add(gaps, |margin| margin.try_into().unwrap_or(i32::MAX))
                }
                Gaps::Wide(gaps) => self.tally.add(gaps, |margin| margin),
            }
            return Ok(());
        }
        self.play(batch, watch, |worker, k| {
            let prepared = &rounds[k % rounds.len()];
            let (n, widest) = (prepared.round.candidates(), worker.widest.iter_mut());
            // Java's generator has no vector code, so each gap is computed from the written-out
            // draws. A trial whose gap has reached the largest margin cannot be a hit, and is
            // skipped.
            if !pcg {
                let trials = worker.draws.next(sampler, batch, k, n).chunks_exact(n.max(1));
                for (widest, draws) in widest.zip(trials).filter(|(widest, _)| **widest < reach) {
                    *widest = prepared.round.gap(draws).max(*widest);
                }
            } else if n > 0 {
                match prepared.gaps(kernel, &sampler.lanes(batch, k), batch.len, &mut worker.gaps) {
                    Gaps::Narrow(gaps) => {
                        widest.zip(gaps).for_each(|(w, &gap)| *w = (gap as u64).max(*w))
                    }
                    Gaps::Wide(gaps) => widest.zip(gaps).for_each(|(w, &gap)| *w = gap.max(*w)),
                }
            }
            Ok(())
        })
    }

    fn play_adaptive(
        &mut self,
        adversary: &dyn Adversary,
        n: usize,
        batch: Batch,
        watch: &mut Watch,
    ) -> Result<()> {
        let (sampler, reach) = (self.sampler, self.tally.largest_margin());
        let (mut game, mut choice) = (adversary.start(batch.len)?, Choice::default());
        self.play(batch, watch, |worker, k| {
            choice.ask(&mut *game, batch.len, n)?;
            let draws = worker.draws.next(sampler, batch, k, n);
            for (trial, widest) in
                worker.widest.iter_mut().enumerate().filter(|(_, widest)| **widest < reach)
            {
                *widest = choice.gap(trial, &draws[trial * n..]).max(*widest);
            }
            if k + 1 < sampler.schedule.rounds { game.reveal(draws) } else { Ok(()) }
        })
    }

    /// Calls `round` for each round in turn to update `widest`, and then counts the trials. It
    /// stops early, counting nothing, once no trial of the batch can be a hit for any margin.
    fn play(
        &mut self,
        batch: Batch,
        watch: &mut Watch,
        mut round: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        self.widest.clear();
        self.widest.resize(batch.len, 0);
        for k in 0..self.sampler.schedule.rounds {
            watch.check()?;
            round(self, k)?;
            if self.widest.iter().all(|&gap| gap >= self.tally.largest_margin()) {
                return Ok(());
            }
        }
        self.tally.add(&self.widest, |margin| margin);
        Ok(())
    }
}

/// A histogram of gaps between sorted margins.
struct Tally<'a> {
    kernel: Kernel,
    margins: &'a [u64],
    /// Entry k counts the gaps that are below margin k but not below margin k − 1.
    steps: Vec<u64>,
}

impl Tally<'_> {
    fn largest_margin(&self) -> u64 {
        self.margins.last().copied().unwrap_or(0)
    }

    /// Counts `gaps`. `narrow` converts a margin to their type, and must turn one that is too large
    /// for that type into a value above every gap.
    fn add<T: Copy + Ord>(&mut self, gaps: &[T], narrow: impl Fn(u64) -> T) {
        // Up to this many margins, one vectorised pass over the gaps for each margin is faster than
        // a binary search for each gap. A vector holds more 32-bit gaps, so their limit is higher.
        let few = if size_of::<T>() == 4 { 256 } else { 24 };
        if self.margins.len() > few {
            for &gap in gaps {
                self.steps[self.margins.partition_point(|&margin| narrow(margin) <= gap)] += 1;
            }
            return;
        }
        // Chunks stay in the first-level cache from one margin to the next.
        for gaps in gaps.chunks(2048) {
            let mut previous = 0;
            for (&margin, step) in self.margins.iter().zip(&mut self.steps) {
                let below = self.kernel.count_below(gaps, narrow(margin));
                *step += u64::from(below - previous);
                previous = below;
            }
        }
    }
}
