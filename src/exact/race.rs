//! The true probabilities of a [`Race`], summed over each time at which its first firing can come.

use super::check_work;
use super::contest::Standing;
use super::float::{NEGLIGIBLE, Ways, contested_probability, uncontested_probability};
use super::split_vote::{Crowd, rivals_that_split};
use crate::error::Result;
use crate::model::law::Law;
use crate::model::race::{Race, Timers};
use crate::run::Run;

impl Race {
    /// The probability that no candidate fires at least `delta` milliseconds before all the others.
    /// Nothing is sampled, and the relative error is under 10⁻⁹ but for [`Self::cut_error`].
    ///
    /// It is an error if that could be over 10⁻⁹, if the laws have too many times for the sum, or if
    /// `run` is interrupted.
    pub fn contested_probability(&self, delta: u64, run: &mut Run) -> Result<f64> {
        if self.timers.is_empty() || delta == 0 {
            return Ok(self.timers.is_empty().into());
        }
        self.sum(delta, Standing::START, |standing| standing.contested, run)
    }

    /// As [`split_vote_probability`](crate::split_vote_probability), with the errors of
    /// [`Self::contested_probability`].
    pub fn split_vote_probability(&self, delta: u64, servers: u64, run: &mut Run) -> Result<f64> {
        match rivals_that_split(self.candidates(), servers)? {
            0 => Ok(1.0),
            _ if delta == 0 => Ok(0.0),
            rivals => self.sum(delta, Crowd::start(rivals), Crowd::is_split, run),
        }
    }

    fn uncontested_probability(&self, delta: u64, run: &mut Run) -> Result<f64> {
        if self.timers.is_empty() || delta == 0 {
            return Ok((!self.timers.is_empty()).into());
        }
        self.sum(delta, Standing::START, |standing| standing.lone, run)
    }

    /// The chances that a candidate is first, close and clear, for a first firing at `time`.
    pub(crate) fn chances(&self, candidate: usize, time: f64, delta: f64) -> [f64; 3] {
        let (law, offset) = &self.timers[candidate];
        chances(law, [time, time + 1.0, time + delta].map(|time| law.index(time - offset)))
    }

    /// As `float::sum`. Each law has a cursor at its next time, and one at the first that is clear.
    fn sum<W: Ways>(
        &self,
        delta: u64,
        start: W,
        event: impl Fn(&W) -> f64,
        run: &mut Run,
    ) -> Result<f64> {
        self.check_cut(delta as f64)?;
        let ends = |(law, offset): &(Law, f64)| (law.at(0) + offset, law.longest() + offset);
        let earliest = self.timers.iter().map(|timer| ends(timer).0).fold(f64::MAX, f64::min);
        let deadline = self.timers.iter().map(|timer| ends(timer).1).fold(f64::MAX, f64::min);
        let entries: usize = self.timers.iter().map(|(law, _)| law.times().len()).sum();
        let times = entries.min((deadline - earliest) as usize + 1);
        check_work(times, self.candidates(), 1, start.cost())?;
        let (mut cursors, mut watch) = (vec![[0; 2]; self.candidates()], run.watch());
        let mut total = 0.0;
        for step in 0usize.. {
            let runners = || self.timers.iter().zip(&cursors);
            let none_yet: f64 = runners().map(|((law, _), cursor)| law.from(cursor[0])).product();
            if none_yet <= total * NEGLIGIBLE {
                break;
            }
            let next = runners().map(|((law, offset), cursor)| law.times()[cursor[0]] + offset);
            let (time, mut ways) = (next.fold(f64::MAX, f64::min), start.clone());
            for ((law, offset), [next, clear]) in self.timers.iter().zip(&mut cursors) {
                let (times, own, first) = (law.times(), time - offset, *next);
                *next += usize::from(times[first] == own);
                while times.get(*clear).is_some_and(|&later| later < own + delta as f64) {
                    *clear += 1;
                }
                ways = ways.and(chances(law, [first, *next, *clear]));
            }
            total += event(&ways);
            if step % 256 == 0 {
                watch.check()?;
            }
        }
        Ok(total.min(1.0))
    }
}

/// The probabilities of the times from each of these indices up to the next.
#[inline]
fn chances(law: &Law, [first, close, clear]: [usize; 3]) -> [f64; 3] {
    [law.between(first, close), law.between(close, clear), law.from(clear)]
}

impl Timers {
    pub(crate) fn contested_probability(&self, delta: u64, run: &mut Run) -> Result<f64> {
        match self {
            Self::Round(round) => contested_probability(round, delta, run),
            Self::Race(race) => race.contested_probability(delta, run),
        }
    }

    pub(crate) fn uncontested_probability(&self, delta: u64, run: &mut Run) -> Result<f64> {
        match self {
            Self::Round(round) => uncontested_probability(round, delta, run),
            Self::Race(race) => race.uncontested_probability(delta, run),
        }
    }
}
