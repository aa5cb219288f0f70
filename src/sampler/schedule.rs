//! Schedules: the sequence of rounds that each trial plays.

use std::sync::Arc;

use super::adversary::{Adversary, BackOff};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::round::Round;
use crate::model::settings::Settings;
use crate::seed::Seed;

/// The rounds of one trial. The event of interest is that all of them are contested.
#[derive(Clone)]
pub struct Schedule {
    pub(super) kind: Kind,
    pub(super) rounds: usize,
}

#[derive(Clone)]
pub(super) enum Kind {
    /// Rounds that are known beforehand. Round k is entry k modulo the length, so a repeated round
    /// is stored once.
    Fixed(Vec<Round>),
    /// Each round depends on the draws of the earlier ones. `back_off` has the settings if the
    /// adversary is the server's own scheduler.
    Adaptive { adversary: Arc<dyn Adversary>, n: usize, back_off: Option<Settings> },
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

impl Schedule {
    /// The same round several times, with fresh draws. More than 10,000 rounds is an error.
    pub fn repeat(round: Round, rounds: usize) -> Result<Self> {
        Self::new(Kind::Fixed(vec![round]), rounds)
    }

    /// These rounds in turn. More than 10,000 is an error.
    pub fn sequence(rounds: Vec<Round>) -> Result<Self> {
        let count = rounds.len();
        Self::new(Kind::Fixed(rounds), count)
    }

    /// The server's back-off on `n` nodes that start together. Round k is every node's attempt k,
    /// whose random delay starts `cluster.election.duration` after that node's previous firing.
    ///
    /// More than 10,000 rounds or 100,000 nodes is an error.
    pub fn back_off(settings: Settings, n: usize, rounds: usize) -> Result<Self> {
        let adversary = Arc::new(BackOff { settings, n });
        Self::new(Kind::Adaptive { adversary, n, back_off: Some(settings) }, rounds)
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

    pub(super) fn back_off_settings(&self) -> Option<&Settings> {
        if let Kind::Adaptive { back_off, .. } = &self.kind { back_off.as_ref() } else { None }
    }

    /// Whether no timer ever fires. Every trial is then a hit for any margin, because only a round
    /// with a candidate can be uncontested.
    pub(super) fn is_empty(&self) -> bool {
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
        let Kind::Fixed(rounds) = &self.kind else { return root };
        let timers = rounds.iter().take(1).flat_map(|round| &round.timers);
        timers.fold(root, |seed, timer| seed.child(timer.bound))
    }
}
