//! A round in which each timer has a law of its own.

use super::law::{LONGEST, Law};
use super::round::Round;
use crate::error::{Result, require};
use crate::limits;
use crate::model::delay::DelayLaw;

/// The most by which cutting the laws may change a probability before a question is refused.
const MOST_CUT_ERROR: f64 = 1e-9;

/// The candidates of one round, each with a [`Law`] for its delay and an offset in milliseconds.
///
/// ```
/// use splitvote::{Law, Race, Run, Sampler};
///
/// let exponential = Law::from_survival(|time| (-time / 100.0).exp())?;
/// let (race, run) = (Race::new(&vec![exponential; 4], &[0; 4])?, &mut Run::default());
/// let exact = race.contested_probability(10, run)?;
/// let estimate = Sampler::new(race, 1)?.estimate(10, 1_000_000, run)?;
/// assert!(estimate.confidence_interval(0.99)?.contains(exact));
/// # Ok::<(), splitvote::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Race {
    /// Each candidate's law in whole milliseconds, and its offset.
    pub(crate) timers: Vec<(Law, f64)>,
}

impl Race {
    /// A round in which candidate i fires a draw of `laws[i]` after `offsets[i]`. Delays are rounded
    /// up to whole milliseconds.
    ///
    /// It is an error if the lengths differ or exceed 1,000, or an offset is beyond ±2⁴⁰.
    pub fn new(laws: &[Law], offsets: &[i64]) -> Result<Self> {
        limits::LAWS.check("the number of laws", laws.len() as u64)?;
        require!(
            offsets.len() == laws.len(),
            "offsets must have one entry for each of the {} laws, got {}",
            laws.len(),
            offsets.len()
        );
        let mut timers: Vec<(Law, f64)> = Vec::new();
        for (law, &offset) in laws.iter().zip(offsets) {
            check_offset(offset)?;
            // A law that several candidates share is rounded only once.
            let earlier = laws[..timers.len()].iter().position(|other| other.is(law));
            let whole = earlier.map_or_else(|| law.whole(), |index| timers[index].0.clone());
            timers.push((whole, offset as f64));
        }
        Ok(Self { timers })
    }

    /// The number of candidates.
    pub fn candidates(&self) -> usize {
        self.timers.len()
    }

    /// The most by which cutting its laws changes the probability of anything that is decided within
    /// `reach` milliseconds of the first firing.
    ///
    /// That takes a timer beyond its cut, and also a first firing less than `reach` before the cut.
    pub fn cut_error(&self, reach: f64) -> f64 {
        let soonest = self.soonest_cut();
        let is_late = |(law, offset): &(Law, f64)| {
            law.from(law.index(soonest - reach - offset)).max(law.left_out())
        };
        let any = self.timers.iter().fold(0.0, |sum, (law, _)| sum + law.left_out());
        any.min(self.timers.iter().map(is_late).product())
    }

    /// The earliest firing that may stand for a later one.
    pub(crate) fn soonest_cut(&self) -> f64 {
        let cut = self.timers.iter().filter(|(law, _)| law.left_out() > 0.0);
        cut.map(|(law, offset)| law.longest() + offset).fold(f64::MAX, f64::min)
    }

    pub(crate) fn check_cut(&self, reach: f64) -> Result<()> {
        let error = self.cut_error(reach);
        require!(
            error <= MOST_CUT_ERROR,
            "a timer's law is too long: only its first 70 minutes are tabulated, and the rest could \
             change this probability by {error:.1e}. Give the law an upper end, or divide all times, \
             delta too, by one factor"
        );
        Ok(())
    }
}

fn check_offset(offset: i64) -> Result<()> {
    require!((offset as f64).abs() <= LONGEST, "offsets must be within ±2^40 ms, got {offset}");
    Ok(())
}

/// The timers of one round, of either kind. Functions that take these also take each kind itself.
#[derive(Debug, Clone)]
pub enum Timers {
    /// The server's uniform timers.
    Round(Round),
    /// Timers with laws of their own.
    Race(Race),
}

impl From<Round> for Timers {
    fn from(round: Round) -> Self {
        Self::Round(round)
    }
}

impl From<Race> for Timers {
    fn from(race: Race) -> Self {
        Self::Race(race)
    }
}

impl Timers {
    /// The number of candidates.
    pub fn candidates(&self) -> usize {
        match self {
            Self::Round(round) => round.candidates(),
            Self::Race(race) => race.candidates(),
        }
    }

    /// Refuses timers that [`Self::fire`] would get wrong, for events within `reach` milliseconds of
    /// the first firing.
    pub(crate) fn check(&self, reach: f64) -> Result<()> {
        let round = match self {
            Self::Round(round) => round,
            Self::Race(race) => return race.check_cut(reach),
        };
        limits::LAWS.check("the number of timers", round.candidates() as u64)?;
        round.timers.iter().try_for_each(|timer| {
            let bound = timer.bound;
            require!(bound as f64 <= LONGEST, "bounds must be at most 2^40 ms here, got {bound}");
            check_offset(timer.offset)
        })
    }

    /// When a candidate fires, given a uniform 64-bit rank. A higher rank never fires earlier.
    #[inline]
    pub(crate) fn fire(&self, candidate: usize, rank: u64) -> f64 {
        match self {
            Self::Race(race) => race.timers[candidate].0.at(rank) + race.timers[candidate].1,
            Self::Round(round) => {
                let timer = round.timers[candidate];
                (timer.offset + DelayLaw::new(timer.bound).delay_at(rank >> 1) as i64) as f64
            }
        }
    }

    /// Whether these two candidates' firings have the same distribution.
    pub(crate) fn are_alike(&self, a: usize, b: usize) -> bool {
        match self {
            Self::Round(round) => round.timers[a] == round.timers[b],
            Self::Race(Race { timers }) => {
                timers[a].0.is(&timers[b].0) && timers[a].1 == timers[b].1
            }
        }
    }
}
