//! What each round of a trial looks like.

use std::sync::Arc;

use super::adversary::{Adversary, BackOff};
use crate::error::Result;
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
    /// Round k is entry k modulo the length.
    Fixed(Vec<Round>),
    /// Each round depends on the draws of the earlier ones.
    Adaptive { adversary: Arc<dyn Adversary>, n: usize, keeps_history: bool },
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
    /// The same round several times, with fresh draws.
    pub fn repeat(round: Round, rounds: usize) -> Result<Self> {
        Self::new(Kind::Fixed(vec![round]), rounds)
    }

    /// These rounds in turn.
    pub fn sequence(rounds: Vec<Round>) -> Result<Self> {
        let count = rounds.len();
        Self::new(Kind::Fixed(rounds), count)
    }

    /// The scheduler's own timeline: round k is every node's attempt k, which is timed from that
    /// node's previous firing plus the grace period.
    pub fn back_off(settings: Settings, n: usize, rounds: usize) -> Result<Self> {
        let adversary = Arc::new(BackOff { settings, n });
        Self::new(Kind::Adaptive { adversary, n, keeps_history: false }, rounds)
    }

    /// Rounds of `n` candidates that `adversary` sets.
    pub fn adversary(adversary: impl Adversary + 'static, n: usize, rounds: usize) -> Result<Self> {
        limits::HISTORY.check("an adversary's n × rounds", n.saturating_mul(rounds) as u64)?;
        Self::new(Kind::Adaptive { adversary: Arc::new(adversary), n, keeps_history: true }, rounds)
    }

    fn new(kind: Kind, rounds: usize) -> Result<Self> {
        let schedule = Self { kind, rounds };
        limits::ROUNDS.check("rounds", rounds as u64)?;
        limits::CANDIDATES.check("n", schedule.candidates() as u64)?;
        Ok(schedule)
    }

    /// In the largest round.
    pub(crate) fn candidates(&self) -> usize {
        match &self.kind {
            Kind::Fixed(rounds) => rounds.iter().map(Round::candidates).max().unwrap_or(0),
            Kind::Adaptive { n, .. } => *n,
        }
    }

    /// No rounds, or rounds without candidates, are all contested whatever the margin.
    pub(super) fn is_empty(&self) -> bool {
        self.rounds == 0 || self.candidates() == 0
    }

    /// The draws of one trial that are in memory at once.
    pub(super) fn draws_held(&self) -> usize {
        let history = matches!(self.kind, Kind::Adaptive { keeps_history: true, .. });
        self.candidates() * if history { self.rounds } else { 1 }
    }

    pub(super) fn seed(&self, root: Seed) -> Seed {
        let Kind::Fixed(rounds) = &self.kind else { return root };
        let timers = rounds.iter().take(1).flat_map(|round| &round.timers);
        timers.fold(root, |seed, timer| seed.child(timer.bound))
    }
}
