//! Direct sampling: play the rounds, and count the *hits*, the trials in which all are contested.
//!
//! A round is contested if its gap, from the first firing to the second, is below the margin. So a
//! trial comes down to the widest gap among its rounds, and is a hit for every margin above that.
//! Its *class* is the number of margins that this gap reaches, and one count of the classes answers
//! all margins at once. A trial is *live* until a gap reaches the largest margin.

use std::ops::Range;

use super::fast::{self, BackOffPlayer};
use super::plain::Plain;
use super::schedule::Kind;
use super::{Generator, Sampler, inverted};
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
    if let Kind::Inverted(rounds) = &sampler.schedule.kind {
        sampler.check_inverts()?;
        let hits = |&delta| inverted::count_contested(sampler, rounds, delta, trials.clone(), run);
        return margins.iter().map(hits).collect();
    }
    let mut sorted = margins.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let classes = match (&sampler.schedule.kind, sampler.generator) {
        (Kind::Fixed(rounds), Generator::Fast) => {
            fast::classes(sampler, rounds, &sorted, trials, run)?
        }
        _ => tallies(sampler, &sorted, trials, run)?.into_iter().map(|t| t.classes).collect(),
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

/// Entry k counts the trials whose first k + 1 rounds are all contested. A fixed schedule is an
/// error, since its answer can be computed exactly.
pub(super) fn count_by_round(
    sampler: &Sampler,
    delta: u64,
    trials: Range<u64>,
    run: &mut Run,
) -> Result<Vec<u64>> {
    let (schedule, margins) = (&sampler.schedule, [delta]);
    schedule.adaptive()?;
    if schedule.is_empty() {
        return Ok(vec![trials.end.saturating_sub(trials.start); schedule.rounds]);
    }
    let tallies = tallies(sampler, &margins, trials, run)?;
    Ok((0..schedule.rounds).map(|k| tallies.iter().map(|tally| tally.live[k]).sum()).collect())
}

/// Takes a batch through the rounds of a schedule. Each thread has one, which holds its buffers.
pub(super) trait Player: Default + Send {
    fn play(
        &mut self,
        sampler: &Sampler,
        batch: Batch,
        tally: &mut Tally,
        watch: &mut Watch,
    ) -> Result<()>;
}

/// Each thread's tally of `trials`, from the fastest player that suits the sampler.
fn tallies<'a>(
    sampler: &Sampler,
    margins: &'a [u64],
    trials: Range<u64>,
    run: &mut Run,
) -> Result<Vec<Tally<'a>>> {
    let with = if BackOffPlayer::suits(sampler) { play::<BackOffPlayer> } else { play::<Plain> };
    with(sampler, margins, trials, run)
}

fn play<'a, P: Player>(
    sampler: &Sampler,
    margins: &'a [u64],
    trials: Range<u64>,
    run: &mut Run,
) -> Result<Vec<Tally<'a>>> {
    let new_worker = || {
        let (classes, live) = (vec![0; margins.len()], vec![0; sampler.schedule.rounds]);
        (P::default(), Tally { margins, classes, live })
    };
    let play = |(player, tally): &mut (P, Tally), batch, watch: &mut Watch| {
        player.play(sampler, batch, tally, watch)
    };
    let workers = run.batches(trials, sampler.batch_size(), new_worker, play)?;
    Ok(workers.into_iter().map(|(_, tally)| tally).collect())
}

/// One thread's counts.
pub(super) struct Tally<'a> {
    /// In ascending order.
    margins: &'a [u64],
    /// The trials of each class, among those that stayed live to the end.
    classes: Vec<u64>,
    /// The trials that were live after each round.
    live: Vec<u64>,
}

impl Tally<'_> {
    /// The largest margin. A trial with a gap this wide is no hit, and need not be played on.
    pub fn reach(&self) -> u64 {
        self.margins.last().copied().unwrap_or(0)
    }

    pub fn survived(&mut self, round: usize, trials: usize) {
        self.live[round] += trials as u64;
    }

    /// Counts the trials that stayed live to the end, given the widest gap of each.
    pub fn finished(&mut self, widest: impl Iterator<Item = u64>) {
        match &mut self.classes[..] {
            // With one margin, they are the trials that survived the last round.
            [only] => *only = self.live[self.live.len() - 1],
            classes => {
                widest.for_each(|gap| classes[self.margins.partition_point(|&m| m <= gap)] += 1)
            }
        }
    }
}
