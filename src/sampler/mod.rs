//! Monte Carlo estimates of how often rounds are contested.
//!
//! A trial's draws depend on the seed, the schedule's first bounds and the trial's number, and on
//! nothing else. So any split of the trials over threads or machines gives the same totals.

pub(crate) mod adversary;
pub(crate) mod conditional;
mod direct;
mod divisor;
mod draws;
pub(crate) mod fast;
pub(crate) mod inverted;
pub(crate) mod kernel;
mod pcg;
mod plain;
mod schedule;

use std::ops::Range;

pub use conditional::Weights;
pub use draws::Generator;
pub(crate) use schedule::Kind;
pub use schedule::Schedule;

use crate::error::{Result, require};
use crate::estimate::Estimate;
use crate::limits;
use crate::model::round::Round;
use crate::run::{Batch, Run};
use crate::seed::Seed;
use draws::Draws;
use kernel::{Kernel, LANES};

/// A schedule of rounds and a seed: an endless, numbered sequence of trials.
#[derive(Debug, Clone)]
pub struct Sampler {
    schedule: Schedule,
    seed: Seed,
    generator: Generator,
    kernel: Kernel,
}

impl Sampler {
    /// Ranges given to [`Self::count`] and [`Self::weigh`] must start at a multiple of this.
    pub const ALIGNMENT: u64 = 1 << 14;

    /// Trials of `schedule`, which may be a single [`Round`] or [`Race`](crate::Race), with the default [`Generator`].
    pub fn new(schedule: impl Into<Schedule>, seed: u64) -> Result<Self> {
        let schedule = schedule.into();
        // Different bounds get unrelated draws, so that the points of a sweep are independent.
        let seed = schedule.seed(Seed::new(seed));
        Ok(Self { schedule, seed, generator: Generator::default(), kernel: Kernel::select()? })
    }

    /// The same trials with draws from `generator`.
    pub fn generator(self, generator: Generator) -> Self {
        Self { generator, ..self }
    }

    /// The probability that every round is contested with margin `delta`, counted over the first
    /// `trials` trials. This is the direct method.
    ///
    /// It is an error if `trials` is not from 1 to 10¹⁵.
    pub fn estimate(&self, delta: u64, trials: u64, run: &mut Run) -> Result<Estimate> {
        let hits = self.count(&[delta], 0..trials, run)?[0];
        Ok(Estimate::from_counts(hits, trials)?.by(self.generator))
    }

    /// The same by the conditional method, which is the one to use below about 10⁻⁵.
    ///
    /// It is also an error to have over 1,000 candidates, [`Generator::Java`], or a probability
    /// below 10⁻²⁹⁰. An infinite standard error means that more trials are needed.
    ///
    /// ```
    /// use splitvote::{Round, Run, Sampler, Schedule};
    ///
    /// let ten_rounds = Schedule::repeat(Round::equal(5, 10_000)?, 10)?;
    /// let rare = Sampler::new(ten_rounds, 1)?.estimate_rare(100, 100_000, &mut Run::default())?;
    /// assert!(rare.confidence_interval(0.99)?.contains(0.04877_f64.powi(10)));
    /// # Ok::<(), splitvote::Error>(())
    /// ```
    pub fn estimate_rare(&self, delta: u64, trials: u64, run: &mut Run) -> Result<Estimate> {
        let weights = self.weigh(delta, 0..trials, run)?;
        Ok(Estimate::from_weights(weights.mean()?, weights.standard_error()?, trials)
            .by(self.generator))
    }

    /// Continues the curve of [`Self::count_by_round`] to where too few trials would get, for a
    /// back-off or an adversary.
    ///
    /// `after` is a number of rounds and the probability that they are all contested: `(0, 1.0)`
    /// gives the whole curve. There is an estimate for each further round of the schedule, with a
    /// standard error of about 2.5% of its value at most, apart from any error in `after`, which
    /// fades. The list ends early with a 0, which also stands for a probability below 10⁻²⁹⁰, or
    /// where that precision would take over 2 × 10⁹ draws, or a tenth of that for an adversary.
    /// [`Generator::Java`] is an error.
    ///
    /// ```
    /// use splitvote::{Run, Sampler, Schedule, Settings};
    ///
    /// let sampler = Sampler::new(Schedule::back_off(Settings::default(), 5, 20)?, 1)?;
    /// let tail = sampler.estimate_tail(75, (0, 1.0), &mut Run::default())?;
    /// assert!((tail[19].value / 1.7e-13 - 1.0).abs() < 0.1);
    /// # Ok::<(), splitvote::Error>(())
    /// ```
    pub fn estimate_tail(
        &self,
        delta: u64,
        after: (usize, f64),
        run: &mut Run,
    ) -> Result<Vec<Estimate>> {
        conditional::tail::estimate(self, delta, after, run)
    }

    /// For each margin, the trials in which every round is contested. All come from one pass, and
    /// the counts of disjoint ranges of trials add up.
    pub fn count(&self, margins: &[u64], trials: Range<u64>, run: &mut Run) -> Result<Vec<u64>> {
        limits::TRIALS.check("trials", trials.end)?;
        direct::count(self, margins, trials, run)
    }

    /// Entry k counts the trials whose first k + 1 rounds are all contested, from one pass.
    ///
    /// This is for a back-off or an adversary. Rounds that are known beforehand need no sampling:
    /// see [`RoundsUntilUncontested`](crate::RoundsUntilUncontested).
    pub fn count_by_round(
        &self,
        delta: u64,
        trials: Range<u64>,
        run: &mut Run,
    ) -> Result<Vec<u64>> {
        limits::TRIALS.check("trials", trials.end)?;
        direct::count_by_round(self, delta, trials, run)
    }

    /// The totals behind [`Self::estimate_rare`] for a range of trials. Those of disjoint ranges add
    /// up, so the work can be spread over machines.
    pub fn weigh(&self, delta: u64, trials: Range<u64>, run: &mut Run) -> Result<Weights> {
        limits::TRIALS.check("trials", trials.end)?;
        self.check_ideal_draws()?;
        conditional::weigh(self, delta, trials, run)
    }

    fn check_ideal_draws(&self) -> Result<()> {
        require!(
            self.generator != Generator::Java,
            "method \"conditional\" assumes ideal draws, so generator \"java\" needs method \"direct\""
        );
        Ok(())
    }

    fn check_inverts(&self) -> Result<()> {
        require!(
            self.generator != Generator::Java,
            "generator \"java\" is the server's own, and draws only the server's timers: use \"fast\" \
             or \"pcg\""
        );
        Ok(())
    }

    /// How many consecutive trials share one set of generators. There are enough to hide the cost of
    /// seeding those, and few enough to finish quickly and to stay in cache.
    fn batch_size(&self) -> u64 {
        Self::batch_size_for(self.schedule.draws_held())
    }

    fn batch_size_for(draws: usize) -> u64 {
        let draws = draws.max(1).next_power_of_two();
        ((1 << 20) / draws as u64).clamp(LANES as u64, Self::ALIGNMENT)
    }
}

impl Round {
    /// The fire times of the first `size` trials that a [`Sampler`] with this seed counts, one trial
    /// after another. A time beyond `i64` is an error.
    pub fn sample(&self, size: usize, seed: u64, run: &mut Run) -> Result<Vec<i64>> {
        self.sample_with(Generator::default(), size, seed, run)
    }

    /// [`Self::sample`] for a sampler with this generator.
    pub fn sample_with(
        &self,
        generator: Generator,
        size: usize,
        seed: u64,
        run: &mut Run,
    ) -> Result<Vec<i64>> {
        let n = self.candidates();
        limits::SAMPLED_TIMES.check("size × n", size.saturating_mul(n) as u64)?;
        let sampler = Sampler::new(self.clone(), seed)?.generator(generator);
        let (mut times, mut draws, mut watch) = (vec![0; size * n], Draws::default(), run.watch());
        if generator == Generator::Fast {
            return fast::sample(&sampler, self, &mut times, &mut watch).map(|()| times);
        }
        let batch_size = sampler.batch_size();
        for (index, times) in (0..).zip(times.chunks_mut(batch_size as usize * n.max(1))) {
            watch.check()?;
            let batch = Batch { index, len: times.len() / n };
            self.write_fire_times(draws.next(&sampler, batch, 0, n), times)?;
        }
        Ok(times)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_and_thread_count_gives_the_same_counts() {
        let rounds = [
            Round::equal(5, 10_000),
            Round::new(&[300_000, 7, 40_000], &[-100, 9_000, 0]),
            Round::new(&[3 << 61, 1 << 63], &[0, 5]),
            Round::new(&[1 << 63, 1 << 63], &[i64::MIN, i64::MAX]),
        ];
        let margins = [1, 500, 20_000, 1 << 60, u64::MAX];
        let schedules = rounds.map(|round| Schedule::repeat(round.unwrap(), 2).unwrap());
        for sampler in schedules.map(|schedule| Sampler::new(schedule, 7).unwrap()) {
            for trials in [1, 63, 65, 16_384, 40_001] {
                let count = |kernel, threads| {
                    let run = &mut Run::default().threads(threads).unwrap();
                    Sampler { kernel, ..sampler.clone() }.count(&margins, 0..trials, run).unwrap()
                };
                let expected = count(Kernel::Portable, 1);
                for kernel in Kernel::available() {
                    assert_eq!(count(kernel, 3), expected, "{}", kernel.name());
                }
            }
        }
    }
}
