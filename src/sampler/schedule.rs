//! Schedules: the sequence of rounds that each trial plays.

use std::sync::Arc;

use super::adversary::{Adversary, BackOff};
use crate::error::{Error, Result, require};
use crate::limits;
use crate::model::race::{Race, Timers};
use crate::model::round::Round;
use crate::model::settings::Settings;
use crate::seed::Seed;

/// The rounds of one trial. The event of interest is that all of them are contested.
#[derive(Clone)]
pub struct Schedule {
    pub(crate) kind: Kind,
    pub(crate) rounds: usize,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// Rounds that are known beforehand. Round k is entry k modulo the length, so a repeated round
    /// is stored once.
    Fixed(Vec<Round>),
    /// The same for timers of any law, which `inverted` samples.
    Inverted(Vec<Timers>),
    /// Each round depends on the draws of the earlier ones. `back_off` is the adversary again, if
    /// that is a scheduler.
    Adaptive { adversary: Arc<dyn Adversary>, n: usize, back_off: Option<BackOff> },
}

impl std::fmt::Debug for Schedule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Schedule").field("rounds", &self.rounds).finish_non_exhaustive()
    }
}

impl From<Round> for Schedule {
    fn from(round: Round) -> Self {
        Self { kind: Kind::Fixed(vec![round]), rounds: 1 }
    }
}

impl From<Race> for Schedule {
    fn from(race: Race) -> Self {
        Self { kind: Kind::Inverted(vec![race.into()]), rounds: 1 }
    }
}

impl Schedule {
    /// The same [`Round`] or [`Race`] several times, with fresh draws. More than 10,000 rounds is an
    /// error.
    pub fn repeat(round: impl Into<Timers>, rounds: usize) -> Result<Self> {
        Self::new(Self::sequence(vec![round])?.kind, rounds)
    }

    /// These rounds in turn. More than 10,000 is an error.
    pub fn sequence(rounds: Vec<impl Into<Timers>>) -> Result<Self> {
        let (count, rounds) = (rounds.len(), Vec::from_iter(rounds.into_iter().map(Into::into)));
        let uniform = |timers: &Timers| match timers {
            Timers::Round(round) => Some(round.clone()),
            Timers::Race(_) => None,
        };
        match rounds.iter().map(uniform).collect() {
            Some(rounds) => Self::new(Kind::Fixed(rounds), count),
            None => Self::of_timers(rounds, count),
        }
    }

    pub(super) fn of_timers(timers: Vec<Timers>, rounds: usize) -> Result<Self> {
        Self::new(Kind::Inverted(timers), rounds)
    }

    /// The server's back-off on `n` nodes that start together. Round k is every node's attempt k,
    /// whose random delay starts `cluster.election.duration` after that node's previous firing.
    ///
    /// More than 10,000 rounds or 100,000 nodes is an error.
    pub fn back_off(settings: Settings, n: usize, rounds: usize) -> Result<Self> {
        Self::scheduler(BackOff { settings, n, growth: None }, rounds)
    }

    /// As [`Self::back_off`], but attempt k has the bound `initial_timeout` × `growth`ᵏ, to the
    /// nearest millisecond and up to `max_timeout`. It is also an error if `growth` is below 1.
    pub fn exponential_back_off(
        settings: Settings,
        growth: f64,
        n: usize,
        rounds: usize,
    ) -> Result<Self> {
        require!(
            (1.0..f64::INFINITY).contains(&growth),
            "growth must be 1 or more, and finite, got {growth}"
        );
        Self::scheduler(BackOff { settings, n, growth: Some(growth) }, rounds)
    }

    fn scheduler(back_off: BackOff, rounds: usize) -> Result<Self> {
        let (adversary, n) = (Arc::new(back_off), back_off.n);
        Self::new(Kind::Adaptive { adversary, n, back_off: Some(back_off) }, rounds)
    }

    /// Rounds of `n` candidates, whose offsets and bounds `adversary` chooses.
    ///
    /// It is an error if `n` × `rounds` exceeds 50,000, `rounds` 10,000, or `n` 100,000.
    pub fn adversary(adversary: impl Adversary + 'static, n: usize, rounds: usize) -> Result<Self> {
        limits::HISTORY.check("an adversary's n × rounds", n.saturating_mul(rounds) as u64)?;
        Self::new(Kind::Adaptive { adversary: Arc::new(adversary), n, back_off: None }, rounds)
    }

    fn new(kind: Kind, rounds: usize) -> Result<Self> {
        let schedule = Self { kind, rounds };
        limits::ROUNDS.check("rounds", rounds as u64)?;
        limits::CANDIDATES.check("n", schedule.candidates() as u64)?;
        Ok(schedule)
    }

    /// The number of candidates in the largest round.
    pub(crate) fn candidates(&self) -> usize {
        match &self.kind {
            Kind::Fixed(rounds) => rounds.iter().map(Round::candidates).max().unwrap_or(0),
            Kind::Inverted(rounds) => rounds.iter().map(Timers::candidates).max().unwrap_or(0),
            Kind::Adaptive { n, .. } => *n,
        }
    }

    /// The adversary and its number of candidates, for questions that are sampled only for one.
    pub(super) fn adaptive(&self) -> Result<(&dyn Adversary, usize)> {
        let Kind::Adaptive { adversary, n, .. } = &self.kind else {
            let why =
                "these rounds are independent, so RoundsUntilUncontested has the exact answer";
            return Err(Error::Invalid(why.into()));
        };
        Ok((&**adversary, *n))
    }

    pub(crate) fn as_back_off(&self) -> Option<&BackOff> {
        if let Kind::Adaptive { back_off, .. } = &self.kind { back_off.as_ref() } else { None }
    }

    /// Whether no timer ever fires. Every trial is then a hit for any margin, because only a round
    /// with a candidate can be uncontested.
    pub(crate) fn is_empty(&self) -> bool {
        self.rounds == 0 || self.candidates() == 0
    }

    /// How many of one trial's draws are in memory at once, which decides the size of a batch.
    pub(super) fn draws_held(&self) -> usize {
        // A user's adversary may keep every earlier draw.
        let history = matches!(self.kind, Kind::Adaptive { back_off: None, .. });
        self.candidates() * if history { self.rounds } else { 1 }
    }

    /// Mixes the bounds of a fixed schedule's first round into `root`, so that the points of a
    /// sweep over bounds or candidates get unrelated draws.
    pub(super) fn seed(&self, root: Seed) -> Seed {
        let first = match &self.kind {
            Kind::Fixed(rounds) => rounds.first(),
            Kind::Inverted(rounds) => match rounds.first() {
                Some(Timers::Round(round)) => Some(round),
                _ => None,
            },
            Kind::Adaptive { .. } => None,
        };
        let timers = first.into_iter().flat_map(|round| &round.timers);
        timers.fold(root, |seed, timer| seed.child(timer.bound))
    }
}
