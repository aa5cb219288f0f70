//! Adaptive schedules, in which each round's offsets and bounds depend on the earlier draws.
//!
//! An *adversary* is whatever chooses them. The name comes from the theorem
//! `all_contested_prob_le`, whose bound holds however they are chosen. The server's own back-off is
//! one adversary.

use crate::error::Result;
use crate::limits;
use crate::model::delay::{reduce, to_long};
use crate::model::round::{Timer, gap};
use crate::model::settings::{Setting, Settings};

/// Sets each round's offsets and bounds, knowing only the draws of earlier rounds.
///
/// An error from an adversary or its [`Game`] ends the run, and is returned to the caller.
pub trait Adversary: Send + Sync {
    /// Begins a game for a batch of this many independent trials. Several threads may each be
    /// playing a game at once.
    fn start(&self, trials: usize) -> Result<Box<dyn Game + '_>>;
}

/// An adversary's state over one batch of trials, which play their rounds in step.
///
/// Slices of offsets, bounds and draws hold one entry for each candidate, trial after trial.
pub trait Game {
    /// Writes the next round's offsets and bounds, in milliseconds. A bound outside 1 to 2^63 ends
    /// the run with an error.
    fn choose(&mut self, offsets: &mut [i64], bounds: &mut [u64]) -> Result<()>;

    /// Learns the draws of the round that it last chose. This is called only if a round follows.
    fn reveal(&mut self, draws: &[u64]) -> Result<()>;

    /// Replaces the history of each trial i with a copy of that of trial `parents[i]`. Only the
    /// conditional estimator calls this, when it replaces unlikely trials with likely ones.
    fn inherit(&mut self, parents: &[usize]) -> Result<()>;
}

/// The offsets and bounds that an adversary chose for one round, for every trial of a batch.
#[derive(Default)]
pub(super) struct Choice {
    offsets: Vec<i64>,
    bounds: Vec<u64>,
    n: usize,
}

impl Choice {
    /// Has `game` choose its next round, and checks the bounds, since they may come from user code.
    pub fn ask(&mut self, game: &mut dyn Game, trials: usize, n: usize) -> Result<()> {
        self.n = n;
        self.offsets.resize(trials * n, 0);
        self.bounds.resize(trials * n, 0);
        game.choose(&mut self.offsets, &mut self.bounds)?;
        self.bounds
            .iter()
            .try_for_each(|&bound| limits::BOUND.check("the adversary's bounds", bound))
    }

    pub fn timers(&self, trial: usize) -> impl Iterator<Item = Timer> + Clone {
        (trial * self.n..(trial + 1) * self.n)
            .map(|i| Timer { bound: self.bounds[i], offset: self.offsets[i] })
    }

    /// The time from this trial's first firing to its second. `draws` begins with that trial's
    /// draws, and any after them are ignored.
    pub fn gap(&self, trial: usize, draws: &[u64]) -> u64 {
        gap(self.timers(trial).zip(draws).map(|(timer, &draw)| timer.fire_time(draw)))
    }
}

/// The server's election scheduler as an adversary, on `n` nodes that start together.
#[derive(Clone, Copy)]
pub(crate) struct BackOff {
    pub settings: Settings,
    pub n: usize,
    /// The factor from one attempt's bound to the next. None for the server's linear back-off.
    pub growth: Option<f64>,
}

impl BackOff {
    /// The bound on an attempt's random delay. It never falls from one attempt to the next.
    pub fn bound(&self, attempt: u64) -> u64 {
        let Some(growth) = self.growth else { return self.settings.max_delay(attempt) };
        // Unlike `powf`, multiplying gives the same bits on every machine.
        let (mut bound, mut factor) = (self.settings.get(Setting::InitialTimeout) as f64, growth);
        for bit in 0..u64::BITS - attempt.leading_zeros() {
            bound *= if attempt >> bit & 1 == 1 { factor } else { 1.0 };
            factor *= factor;
        }
        (bound.round() as u64).min(self.settings.get(Setting::MaxTimeout))
    }
}

/// The game of [`BackOff`]. A node schedules its next attempt when the last one fires, so that time
/// is all the history that it needs.
struct Timeline<'a> {
    back_off: &'a BackOff,
    attempt: u64,
    last_fired: Vec<i64>,
}

impl Adversary for BackOff {
    fn start(&self, trials: usize) -> Result<Box<dyn Game + '_>> {
        Ok(Box::new(Timeline { back_off: self, attempt: 0, last_fired: vec![0; trials * self.n] }))
    }
}

impl Game for Timeline<'_> {
    fn choose(&mut self, offsets: &mut [i64], bounds: &mut [u64]) -> Result<()> {
        let settings = &self.back_off.settings;
        let grace = settings.grace(self.attempt) as i64;
        offsets
            .iter_mut()
            .zip(&self.last_fired)
            .for_each(|(offset, fired)| *offset = fired + grace);
        bounds.fill(self.back_off.bound(self.attempt));
        Ok(())
    }

    fn reveal(&mut self, draws: &[u64]) -> Result<()> {
        let grace = self.back_off.settings.grace(self.attempt);
        let bound = self.back_off.bound(self.attempt);
        for (fired, &draw) in self.last_fired.iter_mut().zip(draws) {
            *fired += (grace + reduce(to_long(draw), bound)) as i64;
        }
        self.attempt += 1;
        Ok(())
    }

    fn inherit(&mut self, parents: &[usize]) -> Result<()> {
        let n = self.back_off.n;
        let pasts = parents.iter().flat_map(|parent| &self.last_fired[parent * n..][..n]);
        self.last_fired = pasts.copied().collect();
        Ok(())
    }
}
