//! How many independent rounds it takes until one is uncontested.

use crate::error::{Result, require};
use crate::limits;
use crate::model::race::Timers;
use crate::run::Run;

/// The distribution of the number of the first uncontested round, counted from 1.
///
/// ```
/// use splitvote::{Round, RoundsUntilUncontested, Run};
///
/// // Two timers of 1 or 2 ms tie half of the time.
/// let found = RoundsUntilUncontested::new(&[Round::equal(2, 2)?], 1, &mut Run::default())?;
/// assert_eq!([found.pmf(1), found.sf(3), found.mean()], [0.5, 0.125, 2.0]);
/// # Ok::<(), splitvote::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct RoundsUntilUncontested {
    steps: Vec<Step>,
}

/// The probabilities for one round of the schedule. `contested` and `uncontested` add up to 1, but
/// both are kept, because whichever is tiny cannot be recovered from the other.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Step {
    /// The probability that every earlier round was contested.
    reached: f64,
    /// The probability that one of them was not.
    ended: f64,
    contested: f64,
    uncontested: f64,
}

impl RoundsUntilUncontested {
    /// The distribution for these rounds in turn, with a margin of `delta` milliseconds. The last
    /// round repeats for as long as it takes.
    ///
    /// It is an error if there are no rounds or over 10,000, if one has too many candidates for
    /// [`contested_probability`](crate::contested_probability), or if `run` is interrupted.
    pub fn new<T: Clone + Into<Timers>>(rounds: &[T], delta: u64, run: &mut Run) -> Result<Self> {
        require!(!rounds.is_empty(), "schedule must hold at least one round, got none");
        limits::ROUNDS.check("the rounds of schedule", rounds.len() as u64)?;
        let (mut steps, mut reached, mut ended) = (Vec::new(), 1.0, 0.0);
        for round in rounds {
            let round: Timers = round.clone().into();
            let contested = round.contested_probability(delta, run)?;
            let uncontested = if contested < 0.5 {
                1.0 - contested
            } else {
                round.uncontested_probability(delta, run)?
            };
            steps.push(Step { reached, ended, contested, uncontested });
            ended += reached * uncontested;
            reached *= contested;
        }
        Ok(Self { steps })
    }

    /// The probability that round `k` is the first uncontested one.
    pub fn pmf(&self, k: u64) -> f64 {
        k.checked_sub(1).map_or(0.0, |before| self.sf(before) * self.after(before).0.uncontested)
    }

    /// The survival function: the probability that the first `k` rounds are all contested.
    pub fn sf(&self, k: u64) -> f64 {
        let (step, repeats) = self.after(k);
        // A float near 1 has lost the digits on which a high power of it depends. So the power of a
        // likely contest is computed from the small chance of no contest.
        let all_contested = if step.contested <= 0.5 {
            step.contested.powf(repeats)
        } else {
            (repeats * (-step.uncontested).ln_1p()).exp()
        };
        step.reached * all_contested
    }

    /// The probability that one of the first `k` rounds is uncontested. Unlike 1 − [`Self::sf`], it
    /// keeps its digits when it is tiny.
    pub fn cdf(&self, k: u64) -> f64 {
        let left = self.sf(k);
        if left <= 0.5 {
            return 1.0 - left;
        }
        let (step, repeats) = self.after(k);
        let in_repeats =
            if repeats > 0.0 { -(repeats * (-step.uncontested).ln_1p()).exp_m1() } else { 0.0 };
        step.ended + step.reached * in_repeats
    }

    /// The expected number of rounds. It is infinite if the contests may never end.
    pub fn mean(&self) -> f64 {
        let (earlier, last) = (&self.steps[..self.steps.len() - 1], self.after(u64::MAX).0);
        // The mean is the sum of the chances of reaching each round. For the repeats of the last
        // round, those form a geometric series.
        let tail = if last.reached > 0.0 { last.reached / last.uncontested } else { 0.0 };
        earlier.iter().map(|step| step.reached).sum::<f64>() + tail
    }

    /// The most rounds that it can take, or `None` if every round may be contested.
    pub fn most(&self) -> Option<u64> {
        (1..).zip(&self.steps).find(|(_, step)| step.contested == 0.0).map(|(k, _)| k)
    }

    /// The step for the round that follows `played` rounds, and how many times that same step has
    /// been played already. Only the last step repeats.
    fn after(&self, played: u64) -> (Step, f64) {
        let index = played.min(self.steps.len() as u64 - 1);
        (self.steps[index as usize], (played - index) as f64)
    }
}
