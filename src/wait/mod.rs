//! The *wait*: the time of the first firing of the first uncontested round.
//!
//! It is a particle filter over the rounds. In each, a particle makes one `probe` of the time of the
//! first firing, and knows exactly how likely that is to end the wait and how likely to be contested.
//! The first part becomes a weighted sample of the wait, and the particle plays on with the second.
//! So nothing rare is left to chance but a long run of late firings, and the `island` keeps enough
//! of those. Independent groups of islands give the error, and `curve` has the answers.

mod curve;
mod island;
mod probe;

#[cfg(feature = "python")]
pub(crate) use curve::Knots;
pub use curve::Wait;

use crate::error::{Error, Result, require};
use crate::limits;
use crate::model::race::Timers;
use crate::run::{Batch, Run, Watch};
use crate::sampler::{Kind, Schedule};
use crate::seed::Seed;
use island::{Group, Rules};

/// The independent groups into which the trials are divided.
pub(crate) const GROUPS: u64 = 128;
/// A smaller group would seldom reach the far tail, and its error would not show that.
const SMALLEST_GROUP: u64 = 64;
/// Smaller probabilities are given as 0.
pub(crate) const FLOOR: f64 = 1e-12;

impl Wait {
    /// Samples the wait under `schedule`, with a margin of `delta` milliseconds.
    ///
    /// Under a back-off it counts from when the schedulers start. Fixed rounds are played in turn,
    /// and each starts at the first firing of the one before. Trials are given up after the last of
    /// the schedule's rounds.
    ///
    /// It is an error if the schedule is an adversary or has no candidate or over 1,000, if an
    /// offset is negative, or if `trials` is not from 1 to 10⁸. At least 8,192 are run.
    ///
    /// ```
    /// use splitvote::{Run, Schedule, Settings, Wait};
    ///
    /// let back_off = Schedule::back_off(Settings::default(), 5, 1_000)?;
    /// let wait = Wait::sample(&back_off, 75, 20_000, 1, &mut Run::default())?;
    /// println!("{:.0} ms on average", wait.mean()?);
    /// assert!(wait.sf(30_000.0)?.value < 1e-9);
    /// # Ok::<(), splitvote::Error>(())
    /// ```
    pub fn sample(
        schedule: &Schedule,
        delta: u64,
        trials: u64,
        seed: u64,
        run: &mut Run,
    ) -> Result<Self> {
        limits::WAITS.check("trials", trials)?;
        limits::LAWS.check("n", schedule.candidates() as u64)?;
        require!(!schedule.is_empty(), "schedule must have at least one round and one candidate");
        let rules = match &schedule.kind {
            Kind::Adaptive { back_off: Some(back_off), .. } => Rules::BackOff(*back_off),
            Kind::Adaptive { .. } => {
                let why = "an adversary's rounds have no common clock, so there is no wait to time";
                return Err(Error::Invalid(why.into()));
            }
            Kind::Fixed(rounds) => Rules::fixed(rounds.iter().cloned().map(Into::into), delta)?,
            Kind::Inverted(rounds) => Rules::fixed(rounds.iter().cloned(), delta)?,
        };
        let size = trials.div_ceil(GROUPS).max(SMALLEST_GROUP);
        let play = |groups: &mut Vec<(u64, Group)>, batch: Batch, watch: &mut Watch| {
            let rng = &mut Seed::new(seed).child(batch.index).generator();
            let group = Group::play(&rules, (delta, schedule.rounds), size as usize, rng, watch)?;
            groups.push((batch.index, group));
            Ok(())
        };
        let shares = run.batches(0..GROUPS * size, size, Vec::new, play)?;
        let mut groups: Vec<_> = shares.into_iter().flatten().collect();
        // Floats are added in the order of the groups, whichever thread played each.
        groups.sort_by_key(|group| group.0);
        let groups = groups.into_iter().map(|group| group.1).collect();
        Ok(Self::of(groups, GROUPS * size, uncut(schedule, delta as f64)))
    }
}

/// The time up to which cutting the schedule's laws changes no probability that is given. A shorter
/// wait has had no first firing within `delta` of a cut.
fn uncut(schedule: &Schedule, delta: f64) -> f64 {
    let Kind::Inverted(rounds) = &schedule.kind else { return f64::INFINITY };
    let end = |timers: &Timers| match timers {
        Timers::Race(race) if race.cut_error(delta) > FLOOR => race.soonest_cut() - delta,
        _ => f64::INFINITY,
    };
    rounds.iter().map(end).fold(f64::INFINITY, f64::min)
}
