//! Plays each batch through all the rounds of a fixed schedule, and counts its trials by class.

use std::ops::Range;

use super::judge::Judge;
use super::live::{Live, lanes};
use super::play::Player;
use super::ranks::Ranks;
use super::record::{Counts, Highest, Record};
use crate::error::Result;
use crate::model::round::Round;
use crate::run::{Batch, Run, Watch};
use crate::sampler::Sampler;
use crate::sampler::kernel::LANES;

/// Each round's table of classes takes up to 512 KiB. A sequence of more rounds than this gets no
/// tables, and settles every open trial instead.
const MOST_TABLES: usize = 64;

/// For each thread, the number of trials in each class. A trial that reaches every margin is not
/// counted. `margins` must ascend, and `rounds` are played in a cycle.
pub fn classes(
    sampler: &Sampler,
    rounds: &[Round],
    margins: &[u64],
    mut trials: Range<u64>,
    run: &mut Run,
) -> Result<Vec<Vec<u64>>> {
    // A round without candidates is always contested, so it gets no judge and is skipped.
    let judge = |round: &Round| {
        (round.candidates() > 1 && !margins.is_empty())
            .then(|| Judge::new(round, margins, rounds.len() <= MOST_TABLES))
    };
    // A round with a lone candidate is never contested, so no trial is a hit and none is played.
    if margins.is_empty() || rounds.iter().any(|round| round.candidates() == 1) {
        trials.end = trials.start;
    }
    let judges: Vec<_> = rounds.iter().map(judge).collect();
    let new_worker = || Worker {
        player: Player::new(sampler.kernel),
        live: Live::default(),
        counts: Counts::new(margins.len()),
        highest: Vec::new(),
    };
    let play =
        |worker: &mut Worker, batch, watch: &mut Watch| worker.play(sampler, &judges, batch, watch);
    let workers = run.batches(trials, sampler.batch_size(), new_worker, play)?;
    Ok(workers.into_iter().map(|worker| worker.counts.totals()).collect())
}

/// One thread's counts, and the buffers that it reuses from batch to batch.
struct Worker {
    player: Player,
    live: Live,
    /// The finished trials of each class.
    counts: Counts,
    /// Each trial's highest class so far.
    highest: Vec<u32>,
}

impl Worker {
    fn play(
        &mut self,
        sampler: &Sampler,
        judges: &[Option<Judge>],
        batch: Batch,
        watch: &mut Watch,
    ) -> Result<()> {
        let Self { player, live, counts, highest } = self;
        let ranks = |round| Ranks::new(sampler.seed, batch.index, round);
        live.start(batch.len);
        // With a single round, a trial's class is final at once and can be counted directly.
        if let ([Some(judge)], 1) = (judges, sampler.schedule.rounds) {
            player.play(judge, &ranks(0), live, counts);
            return Ok(());
        }
        // With one margin, every trial that stays live is in class 0, so `highest` is left empty.
        highest.clear();
        highest.resize(if counts.classes() > 1 { batch.len } else { 0 }, 0);
        for (round, judge) in judges.iter().cycle().take(sampler.schedule.rounds).enumerate() {
            let Some(judge) = judge else { continue };
            watch.check()?;
            player.play(judge, &ranks(round), live, &mut Highest(highest));
            if live.rows.iter().all(|&bits| bits == 0) {
                return Ok(());
            }
        }
        for (row, &bits) in live.rows.iter().enumerate() {
            if highest.is_empty() {
                counts.lowest(bits.count_ones().into());
            } else {
                let (trials, mut record) =
                    (lanes(bits).map(|lane| live.trial(row * LANES + lane)), counts.recorder());
                trials.for_each(|trial| record(trial, highest[trial] as usize));
            }
        }
        Ok(())
    }
}
