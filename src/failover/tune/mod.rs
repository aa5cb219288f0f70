//! Advice on `cluster.election.*`: whether to change the settings, and to what.

mod ladder;
mod search;

use super::Simulation;
use super::engine::distribution::{Distribution, LONGEST, check_time};
use super::engine::fault::Fault;
use super::failure::Plot;
use super::outcome::{Outcome, quantile};
use crate::error::{Result, require};
use crate::model::settings::{Setting, Settings};
use crate::run::Run;
use crate::seed::Seed;
use search::Search;

/// Advice must hold up when latency and local costs are this many times what was stated.
pub(crate) const STRESS: f64 = 3.0;
/// Detection dominates when it is this share of the median time to a stable commit.
const DOMINANT: f64 = 0.7;
/// About the most events that one prediction may take, so that a looping cluster is judged quickly.
const PREDICTION_EVENTS: f64 = 1e7;

/// What to minimise, and how much gain is worth a restart.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Goal {
    /// Of the outage: `serving` after a named failure, and `leaderless` under a script.
    pub quantile: f64,
    /// In milliseconds.
    pub min_gain: f64,
    /// As a share of the current value.
    pub min_relative_gain: f64,
}

impl Default for Goal {
    fn default() -> Self {
        Self { quantile: 0.99, min_gain: 1_000.0, min_relative_gain: 0.1 }
    }
}

impl Goal {
    fn check(&self) -> Result<()> {
        let Self { quantile, min_gain, min_relative_gain: share } = *self;
        require!(
            (0.01..=0.999).contains(&quantile),
            "quantile must be from 0.01 to 0.999, got {quantile}"
        );
        require!(
            (0.0..=1.0).contains(&share),
            "min_relative_gain must be from 0 to 1, got {share}"
        );
        check_time("min_gain", min_gain)
    }

    fn is_met(&self, before: f64, after: f64) -> bool {
        after < before
            && before - after >= self.min_gain
            && after / before <= 1.0 - self.min_relative_gain
    }

    /// Trials enough for about `beyond` of them to lie beyond the quantile, or beyond the p99.
    fn trials(&self, beyond: f64) -> f64 {
        beyond / (1.0 - self.quantile).min(0.01)
    }
}

/// Why the advice is what it is. Every verdict but the first keeps the current settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Other settings meet the goal, and are no worse under stress.
    Change,
    /// No settings that are safe under stress gain enough.
    SmallGain,
    /// The cluster settles with none of the settings tried.
    NothingSettles,
    /// Most of the time passes before any election timer is set.
    DetectionDominates,
    /// Too few voters are left to elect anybody.
    NoQuorum,
}

/// Trials that played no part in the search.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Prediction {
    /// Replays them.
    pub simulation: Simulation,
    /// Of its first trials.
    pub outcomes: Vec<Outcome>,
    /// The goal's quantile in those.
    pub value: f64,
    /// The goal's quantile in further trials, with latency and local costs tripled.
    pub stressed: f64,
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
}

/// Searches round values of the election settings for the lowest quantile of the outage.
///
/// The horizon of `simulation` is replaced by one that suits the cluster.
pub fn tune(simulation: &Simulation, goal: Goal, run: &mut Run) -> Result<Advice> {
    goal.check()?;
    let current = Simulation { horizon: horizon(simulation), ..simulation.clone() };
    let before = predict(&current, goal, run)?;
    let keep = |verdict| Advice {
        verdict,
        settings: current.cluster.settings,
        before: before.clone(),
        after: before.clone(),
    };
    let hopeless = |outcome: &Outcome| f64::from(!outcome.has_quorum);
    if quantile_of(&before.outcomes, goal.quantile, hopeless) > 0.0 {
        return Ok(keep(Verdict::NoQuorum));
    }
    if detection_dominates(&before) {
        return Ok(keep(Verdict::DetectionDominates));
    }
    let value = before.value;
    let best = if goal.is_met(value, 0.0) {
        Search::new(&current.without_idle_start(), goal, run).best()?
    } else {
        Vec::new()
    };
    for settings in best {
        let after = predict(&current.with_settings(settings), goal, run)?;
        if goal.is_met(value, after.value) && after.stressed <= before.stressed {
            return Ok(Advice { verdict: Verdict::Change, settings, before, after });
        }
    }
    Ok(keep(if value.is_finite() { Verdict::SmallGain } else { Verdict::NothingSettles }))
}

fn detection_dominates(Prediction { simulation, outcomes, .. }: &Prediction) -> bool {
    let plot = &simulation.plot;
    let detection = quantile_of(outcomes, 0.5, |outcome| outcome.detection) - plot.onset();
    let commit = quantile_of(outcomes, 0.5, |outcome| outcome.stable_commit) - plot.onset();
    plot.falls_silent_at_once() && commit > 0.0 && detection >= DOMINANT * commit
}

/// Time to notice a silent leader, to bump a term and for many elections, in whole minutes.
fn horizon(simulation: &Simulation) -> f64 {
    use Setting::*;
    let get = |setting| simulation.cluster.settings.get(setting) as f64;
    let mut time = (100.0 * simulation.cluster.election_time())
        .max(5.0 * (get(InitialTimeout) + get(Duration)));
    time += simulation.plot.end() + 10.0 * simulation.cluster.apply.median();
    if simulation.plot.is_silent() || matches!(simulation.plot, Plot::Script(_)) {
        time += get(LeaderCheckRetryCount) * (get(LeaderCheckTimeout) + get(LeaderCheckInterval));
        time += 3.0 * get(PublishTimeout).min(60_000.0);
    }
    let longest = 480.0 + (simulation.plot.end() / 60_000.0).ceil();
    ((time / 60_000.0).ceil().clamp(1.0, longest) * 60_000.0).min(LONGEST)
}

fn predict(simulation: &Simulation, goal: Goal, run: &mut Run) -> Result<Prediction> {
    let mut sized_run = |simulation: &Simulation| {
        let pilot = simulation.reseeded(1).run(0..Simulation::ALIGNMENT, run)?;
        let events: f64 = pilot.iter().map(|outcome| f64::from(outcome.events)).sum();
        let affordable = PREDICTION_EVENTS * pilot.len() as f64 / events;
        // A few trials are enough to show that a cluster loops.
        let loops = pilot.iter().all(|outcome| simulation.outage(outcome).is_infinite());
        let least = if loops { 20.0 } else { goal.trials(2.0) };
        let trials = affordable.clamp(least, goal.trials(100.0));
        simulation.run(0..(trials / 20.0).round() as u64 * 20, run)
    };
    let outcomes = sized_run(simulation)?;
    let under_stress = sized_run(&simulation.stressed().reseeded(2))?;
    let [value, stressed] = [&outcomes, &under_stress]
        .map(|trials| quantile_of(trials, goal.quantile, |outcome| simulation.outage(outcome)));
    Ok(Prediction { simulation: simulation.clone(), outcomes, value, stressed })
}

fn quantile_of(outcomes: &[Outcome], level: f64, measure: impl Fn(&Outcome) -> f64) -> f64 {
    quantile(&mut outcomes.iter().map(measure).collect::<Vec<_>>(), level)
}

impl Simulation {
    /// What to minimise. In a script, `serving` would count the healthy time before the last fault.
    fn outage(&self, outcome: &Outcome) -> f64 {
        // Under a lasting loss, it is chance whether the horizon falls in an outage.
        let has_ended = outcome.serving.is_finite() || self.plot.stays_lossy();
        match self.plot {
            Plot::Named(_) => outcome.serving,
            Plot::Script(_) if has_ended && !outcome.abandoned => outcome.leaderless,
            Plot::Script(_) => f64::INFINITY,
        }
    }

    /// With a horizon that spares the work of timing outages longer than `cutoff`.
    fn cut_off(self, cutoff: f64) -> Self {
        if self.plot.stays_lossy() {
            return self;
        }
        Self { horizon: self.horizon.min(self.plot.end() + cutoff), ..self }
    }

    /// Nothing but checks happens before a script's first fault, unless further nodes are down.
    fn without_idle_start(&self) -> Self {
        let (mut early, idle) = (self.clone(), self.plot.onset());
        if let (Plot::Script(steps), 0) = (&mut early.plot, self.down.count()) {
            steps.iter_mut().for_each(|step| step.0 -= idle);
            early.horizon -= idle;
        }
        early
    }

    fn with_settings(&self, settings: Settings) -> Self {
        let mut changed = self.clone();
        changed.cluster.settings = settings;
        changed
    }

    fn stressed(&self) -> Self {
        let mut plot = self.plot.clone();
        if let Plot::Script(steps) = &mut plot {
            for (_, fault) in steps {
                if let Fault::Slow { compute, disk, apply, .. } = fault {
                    let costs = [compute, disk, apply].into_iter().flatten();
                    costs.for_each(|cost: &mut Distribution| *cost = cost.scaled(STRESS));
                }
            }
        }
        Self {
            plot,
            cluster: self.cluster.slowed(STRESS),
            horizon: self.horizon * STRESS,
            ..self.clone()
        }
    }

    fn reseeded(&self, label: u64) -> Self {
        Self { seed: Seed::new(self.seed).word(label), ..self.clone() }
    }
}
