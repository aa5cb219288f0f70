//! Advice on a cluster's settings: whether to change them, and to what.
//!
//! `ladder` lists the round values to try, `search` races them by their `score`, and `guards` rejects
//! those that could do harm. `predict` then confirms a winner with fresh trials. `silence` shortens
//! the timeouts that dominate a silent failure, and `three` tries the cluster with three nodes.

mod guards;
pub(super) mod ladder;
mod predict;
mod score;
mod search;
pub(super) mod silence;
mod three;

pub(super) use predict::quantile_of;
pub use predict::{Headroom, Prediction};
use predict::{horizon, predict};
use search::Search;

use super::Simulation;
use super::engine::distribution::check_time;
use super::outcome::Outcome;
use crate::error::{Result, require};
use crate::model::settings::Settings;
use crate::run::Run;

/// Advice must hold up when latency and local costs are this many times what was stated.
pub(crate) const STRESS: f64 = 3.0;
/// A cost that is only a guess is assumed to have a p99 of up to this many times its median.
const SPREAD: f64 = 4.0;

/// What to minimise, and how much gain is worth a restart.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Goal {
    /// The quantile of the outage to minimise, from 0.01 to 0.999. The outage is `serving` after a
    /// single failure, and `leaderless` in a rolling restart or under a script.
    pub quantile: f64,
    /// The milliseconds by which a change must lower that quantile.
    pub min_gain: f64,
    /// The share of its current value by which a change must lower it, too.
    pub min_relative_gain: f64,
    /// The milliseconds for which a healthy leader must be able to pause. It limits how soon a
    /// silent one is given up.
    pub pause: f64,
}

impl Default for Goal {
    fn default() -> Self {
        Self { quantile: 0.99, min_gain: 1_000.0, min_relative_gain: 0.1, pause: 10_000.0 }
    }
}

impl Goal {
    pub(super) fn check(&self) -> Result<()> {
        let Self { quantile, min_gain, min_relative_gain: share, pause } = *self;
        require!(
            (0.01..=0.999).contains(&quantile),
            "quantile must be from 0.01 to 0.999, got {quantile}"
        );
        require!(
            (0.0..=1.0).contains(&share),
            "min_relative_gain must be from 0 to 1, got {share}"
        );
        check_time("pause", pause)?;
        check_time("min_gain", min_gain)
    }

    fn is_met(&self, before: f64, after: f64) -> bool {
        after < before
            && before - after >= self.min_gain
            && after / before <= 1.0 - self.min_relative_gain
    }

    /// The longest outage that would be enough of a gain on `before`.
    fn target(&self, before: f64) -> f64 {
        if before.is_finite() {
            (before - self.min_gain).min(before * (1.0 - self.min_relative_gain))
        } else {
            before
        }
    }

    /// The number of trials at which about `beyond` of them exceed the goal's quantile, or the p99 if
    /// that is higher.
    fn trials(&self, beyond: f64) -> f64 {
        beyond / (1.0 - self.quantile).min(0.01)
    }
}

/// Why the advice is what it is. Every verdict but the first keeps the current settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Other settings meet the goal, and are no worse wherever they were tried.
    Change,
    /// No settings that are safe gain enough.
    SmallGain,
    /// The cluster settles with none of the settings tried.
    NothingSettles,
    /// Most of the time passes before any election timer is set, and the checks cannot be shorter.
    DetectionDominates,
    /// Too few voters are left to elect anybody.
    NoQuorum,
}

/// The answer of [`tune`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Advice {
    /// Whether to change anything.
    pub verdict: Verdict,
    /// The settings to run with.
    pub settings: Settings,
    /// With the current settings.
    pub before: Prediction,
    /// With [`Self::settings`].
    pub after: Prediction,
    /// What the goal's quantile could be brought to if the guessed costs were known to be right.
    /// None unless that would be a further gain worth having.
    pub if_costs_were_known: Option<f64>,
    /// What only three eligible nodes would give, if the cluster has more and could do with three.
    pub with_three_nodes: Option<Three>,
}

/// What three eligible nodes would give.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Three {
    /// The goal's quantile, with the better of the current and the advised timers.
    pub value: f64,
    /// Whether the advised timers were the better ones.
    pub has_advised_timers: bool,
    /// The goal's quantile after a cold start, with the same timers.
    pub cold_start: f64,
    /// As [`Headroom::compute`], after a crash.
    pub compute_headroom: f64,
}

/// Searches round values of the election settings for the lowest quantile of the outage. If nodes
/// fall silent, it also shortens the leader check and the publish timeout.
///
/// The horizon of `simulation` is replaced by one that suits the cluster. Work is counted in
/// events, so the advice depends on the seed alone, and takes about as long for any cluster. It is an
/// error if a field of `goal` is out of range.
pub fn tune(simulation: &Simulation, goal: Goal, run: &mut Run) -> Result<Advice> {
    Ok(tune_for_all(std::slice::from_ref(simulation), goal, run)?.remove(0))
}

/// As [`tune`], for several failures of one cluster. It returns advice for each, in their order, and
/// all have the same settings. A change that is made for one failure does not slow the others,
/// unless it ends an outage that would otherwise last.
pub fn tune_for_all(simulations: &[Simulation], goal: Goal, run: &mut Run) -> Result<Vec<Advice>> {
    goal.check()?;
    require!(
        simulations.windows(2).all(|pair| pair[0].cluster.settings == pair[1].cluster.settings),
        "simulations must all have the same settings"
    );
    let kept = simulations.iter().map(|simulation| Advice::unchanged(simulation, goal, run));
    let mut tuning = Tuning { all: kept.collect::<Result<_>>()?, goal };
    let hopeful: Vec<_> = (0..simulations.len())
        .filter(|&failure| tuning.all[failure].verdict != Verdict::NoQuorum)
        .collect();
    tuning.shorten_waits(&hopeful, run)?;
    let before_timers = tuning.all.first().map(|advice| advice.settings);
    for &failure in &hopeful {
        tuning.search_timers(failure, run)?;
    }
    // While elections loop, shorter waits show no gain. New timers may have ended that.
    if tuning.all.first().map(|advice| advice.settings) != before_timers {
        tuning.shorten_waits(&hopeful, run)?;
    }
    for &failure in &hopeful {
        let advice = &mut tuning.all[failure];
        advice.with_three_nodes =
            three::three_nodes(&advice.before.simulation, advice.settings, goal, run)?;
    }
    Ok(tuning.all)
}

impl Advice {
    /// The advice to keep the current settings, from which the search starts.
    fn unchanged(simulation: &Simulation, goal: Goal, run: &mut Run) -> Result<Self> {
        let current = Simulation { horizon: horizon(simulation), ..simulation.clone() };
        let before = predict(&current, goal, run)?;
        let hopeless = |outcome: &Outcome| f64::from(!outcome.has_quorum);
        let verdict = if quantile_of(&before.outcomes, goal.quantile, hopeless) > 0.0 {
            Verdict::NoQuorum
        } else if before.value.is_finite() {
            Verdict::SmallGain
        } else {
            Verdict::NothingSettles
        };
        Ok(Self {
            verdict,
            settings: current.cluster.settings,
            after: before.clone(),
            before,
            if_costs_were_known: None,
            with_three_nodes: None,
        })
    }
}

/// The best advice so far for each failure. Methods take a failure by its index.
struct Tuning {
    all: Vec<Advice>,
    goal: Goal,
}

impl Tuning {
    fn shorten_waits(&mut self, failures: &[usize], run: &mut Run) -> Result<()> {
        for &failure in failures {
            let so_far = &self.all[failure].after.simulation;
            if let Some(settings) = silence::shorter_waits(so_far, self.goal.pause) {
                self.consider(failure, settings, run)?;
            }
        }
        Ok(())
    }

    /// Looks for election timers that shorten this failure's outage, unless they play little part.
    fn search_timers(&mut self, failure: usize, run: &mut Run) -> Result<()> {
        let (advice, goal) = (&mut self.all[failure], self.goal);
        if silence::detection_dominates(&advice.after) {
            if advice.verdict != Verdict::Change {
                advice.verdict = Verdict::DetectionDominates;
            }
            return Ok(());
        }
        if !goal.is_met(advice.after.value, 0.0) {
            return Ok(());
        }
        let start = advice.after.simulation.clone();
        let mut search = Search::new(&start, goal, goal.target(advice.after.value));
        while let Some(settings) = search.next_best(run)? {
            if self.consider(failure, settings, run)? {
                break;
            }
        }
        let advice = &mut self.all[failure];
        if let Some(settings) = search.boldest().filter(|&settings| settings != advice.settings) {
            let value = predict::value(&start.with_settings(settings), goal, run)?;
            advice.if_costs_were_known = goal.is_met(advice.after.value, value).then_some(value);
            if value.is_finite() && advice.verdict == Verdict::NothingSettles {
                advice.verdict = Verdict::SmallGain;
            }
        }
        Ok(())
    }

    /// Takes these settings if fresh trials show them to be a gain on the best so far after this
    /// failure, and no loss after the others.
    fn consider(&mut self, failure: usize, settings: Settings, run: &mut Run) -> Result<bool> {
        let ends_a_lasting_outage = self.all[failure].after.value.is_infinite();
        let mut predictions = Vec::new();
        for (index, Advice { before, after: so_far, .. }) in self.all.iter().enumerate() {
            let after = predict(&before.simulation.with_settings(settings), self.goal, run)?;
            let is_acceptable = if index == failure {
                self.goal.is_met(so_far.value, after.value)
                    && after.stressed <= before.stressed
                    && after.cold_start <= before.cold_start * guards::NOISE
            } else {
                after.value <= before.value * guards::NOISE
                    || ends_a_lasting_outage && after.value.is_finite()
            };
            if !is_acceptable {
                return Ok(false);
            }
            predictions.push(after);
        }
        for (advice, after) in self.all.iter_mut().zip(predictions) {
            (advice.settings, advice.after) = (settings, after);
            if advice.verdict != Verdict::NoQuorum {
                advice.verdict = Verdict::Change;
            }
        }
        Ok(true)
    }
}
