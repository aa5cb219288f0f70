//! How likely a candidate makes the lengths and terms of the elections, the time to their first win,
//! and the pace of their loops. These turn on the timers, so they are simulated.

use std::collections::HashMap;

use super::sums::ln_student;
use crate::error::Result;
use crate::estimate::quantile::{median, quantile};
use crate::failover::engine::distribution::LONGEST;
use crate::failover::outcome::looping_terms;
use crate::failover::simulation::work;
use crate::failover::{Cluster, Cost, Event, EventKind, Failure, Outcome, Simulation};
use crate::logs::Cause;
use crate::logs::gaps::WINS_FOR_A_PACE;
use crate::logs::timings::{End, Measure, Outage, Timings, are_usual};
use crate::model::settings::Setting;
use crate::run::Watch;

/// One candidate gets at most so many trials and about so many events, but at least two trials.
const TRIALS: usize = 64;
const EVENTS: u64 = 130_000;
/// Elections are followed for this many times the longest observed one, up to ten minutes.
const FOLLOWED: f64 = 4.0;
const LONGEST_FOLLOWED: f64 = 600_000.0;
/// Loops are followed for this many terms, divided by the square of the nodes as a term's work grows
/// with that. Observed loops are cut at the same term.
const LOOP_WORK: usize = 8_000;
/// The model's standard errors, as shares of a length, a number of terms, a first win and a pace.
const ERRORS: [f64; 4] = [0.06, 0.15, 0.1, 0.15];
/// The same for the time that a term of a loop takes. That shows how quickly the hosts handle
/// messages, on which the length of a loop turns.
const TERM_ERROR: f64 = 0.025;

/// The observed elections after one kind of failure.
pub struct Observed {
    pub cause: Cause,
    pub outages: Vec<Outage>,
    /// How many milliseconds into an application the server logs its line.
    lag: f64,
}

impl Observed {
    /// Those of these `outages` that followed a crash, and those that followed silence, if any did.
    pub fn by_cause(timings: &Timings, keep: impl Fn(&Outage) -> bool) -> Vec<Self> {
        let of = |cause| {
            let outages = timings.outages.iter().filter(|seen| seen.cause == cause && keep(seen));
            let lag = timings.median(Measure::Lag).unwrap_or(0.0);
            Self { cause, outages: outages.copied().collect(), lag }
        };
        [Cause::Crash, Cause::Silent]
            .map(of)
            .into_iter()
            .filter(|of| !of.outages.is_empty())
            .collect()
    }

    pub fn longest(&self) -> f64 {
        self.outages.iter().map(|seen| seen.length).fold(0.0, f64::max)
    }

    /// The same failure in this cluster, followed for `horizon` milliseconds after it is noticed.
    pub fn simulation(&self, cluster: &Cluster, horizon: f64, seed: u64) -> Result<Simulation> {
        use Setting::*;
        let get = |setting| cluster.settings.get(setting) as f64;
        let checks =
            get(LeaderCheckRetryCount) * (get(LeaderCheckInterval) + get(LeaderCheckTimeout));
        let (failure, noticing) = match self.cause {
            Cause::Silent => (Failure::Silent, checks),
            _ => (Failure::Crash, 0.0),
        };
        Simulation::new(cluster.clone().thinned(), failure, seed)?
            .horizon((noticing + horizon).min(LONGEST))
    }

    /// The length that these logs would show for the trial with this number, or infinity. Trials
    /// take the observed elections in turn, and end with the same kind of line.
    pub fn length(&self, cluster: &Cluster, trial: usize, outcome: &Outcome) -> f64 {
        let cost = |cost| cluster.cost(cost).in_trial(trial as u64).median();
        let lag = self.lag.min(cost(Cost::Apply));
        // A node logs an application `lag` after it begins. `serving` is when the leader's has ended.
        let end = match self.outages[trial % self.outages.len()].end {
            End::Follower => outcome.stable_commit + cost(Cost::Latency) + lag,
            End::Leader | End::Unseen => outcome.serving - cost(Cost::Apply) + lag,
        };
        if end.is_finite() { (end - outcome.detection).max(0.0) } else { end }
    }
}

/// The elections that costs can be fitted to: those in which only the leader was lost.
pub struct Elections<'t> {
    timings: &'t Timings,
    observed: Vec<Observed>,
}

/// What some trials of one candidate showed.
#[derive(Default)]
struct Simulated {
    lengths: Vec<f64>,
    terms: Vec<f64>,
    first_wins: Vec<f64>,
    paces: Vec<f64>,
    events: u64,
}

impl<'t> Elections<'t> {
    pub fn new(timings: &'t Timings, cluster: &Cluster) -> Self {
        // With one eligible node or two, a crash leaves nobody to elect.
        let is_usable = |seen: &Outage| !seen.is_hindered && cluster.nodes > 2;
        Self { timings, observed: Observed::by_cause(timings, is_usable) }
    }

    pub fn is_empty(&self) -> bool {
        self.observed.is_empty()
    }

    /// The logarithm of the likelihood but for a constant, and the events that it took to estimate.
    pub fn score(&self, cluster: &Cluster, seed: u64, watch: &mut Watch) -> Result<(f64, u64)> {
        let (mut score, mut events) = (0.0, 0);
        let most_terms = (LOOP_WORK / cluster.nodes.pow(2)).max(8 * cluster.nodes) as f64;
        for observed in &self.observed {
            let horizon = (FOLLOWED * observed.longest()).clamp(1_000.0, LONGEST_FOLLOWED);
            let allowance = EVENTS / self.observed.len() as u64;
            let mut found = Simulated::default();
            let simulation = observed.simulation(cluster, horizon, seed)?;
            simulation.until_term(most_terms as u32).logged(watch, |outcome, events| {
                let length = observed.length(cluster, found.lengths.len(), &outcome);
                found.add(length, horizon, &outcome, events);
                found.lengths.len() < 2 || found.lengths.len() < TRIALS && found.events < allowance
            })?;
            events += found.events;

            let (mut lengths, mut terms) = (Vec::new(), Vec::new());
            for seen in &observed.outages {
                let share = seen.terms.map_or(1.0, |terms| (most_terms / terms).min(1.0));
                let length = (share * seen.length).min(horizon);
                if seen.end == End::Unseen && share == 1.0 {
                    // It went on after the logs end, presumably as simulated ones of that age do.
                    let longer = found.lengths.iter().copied().filter(|&other| other > length);
                    lengths.push(median(longer.collect()).unwrap_or(length));
                } else {
                    lengths.push(length);
                    terms.extend(seen.terms.map(|terms| terms.min(most_terms)));
                }
            }
            score += alike(&lengths, &found.lengths, ERRORS[0]);
            score += alike(&terms, &found.terms, ERRORS[1]);
            if observed.cause == Cause::Crash {
                let real = observed.outages.iter().filter_map(|o| Some((o.length, o.terms?)));
                let simulated = found.lengths.iter().copied().zip(found.terms.iter().copied());
                let least = looping_terms(cluster.nodes).into();
                let loops = real.clone().filter(|&(_, terms)| terms >= least).count();
                let is_usual = are_usual(loops, observed.outages.len());
                if let Some((time, error)) = time_per_term(real, least).filter(|_| is_usual) {
                    // A candidate that never loops is as far off as one with twice the time.
                    let (other, more) =
                        time_per_term(simulated, least).unwrap_or((2.0 * time, 0.0));
                    score += ln_student((time / other).ln(), error.hypot(more).hypot(TERM_ERROR));
                }
                score +=
                    alike(self.timings.values(Measure::FirstWin), &found.first_wins, ERRORS[2]);
            }
            if observed.cause == self.observed[0].cause {
                // A candidate that never loops has no pace. Each win needs one computation.
                found.paces.extend(found.paces.is_empty().then(|| cluster.compute.median()));
                score += alike(self.timings.values(Measure::Pace), &found.paces, ERRORS[3]);
            }
        }
        Ok((score, events))
    }
}

impl Simulated {
    fn add(&mut self, length: f64, horizon: f64, outcome: &Outcome, events: &[Event]) {
        let stopped = if outcome.abandoned { outcome.stopped - outcome.detection } else { horizon };
        self.lengths.push(if length.is_finite() { length } else { stopped }.clamp(0.0, horizon));
        self.terms.push(outcome.terms.into());
        self.events += work(std::slice::from_ref(outcome));

        let wins = || events.iter().filter(|event| event.kind == EventKind::Won);
        let first = wins().map(|win| win.time - outcome.detection).fold(horizon, f64::min);
        self.first_wins.push(first.max(0.0));
        if wins().count() >= WINS_FOR_A_PACE {
            let mut last = HashMap::new();
            let pace = |win: &Event| Some(win.time - last.insert(win.node, win.time)?);
            self.paces.extend(wins().filter_map(pace));
        }
    }
}

/// The mean milliseconds of a term in those elections, each a length and its terms, that took at
/// `least` so many. Also its standard error, as a share.
fn time_per_term(elections: impl Iterator<Item = (f64, f64)>, least: f64) -> Option<(f64, f64)> {
    let loops = elections.filter(|&(length, terms)| terms >= least && length > 0.0);
    let (length, terms) = loops.reduce(|sum, one| (sum.0 + one.0, sum.1 + one.1))?;
    Some((length / terms, terms.sqrt().recip()))
}

/// How likely it is that two samples have the same centre, as the logarithm of a density. `error` is
/// the share by which the model may be off.
fn alike(observed: &[f64], simulated: &[f64], error: f64) -> f64 {
    if observed.is_empty() {
        return 0.0;
    }
    // Real logs have outliers from causes that are not simulated, so their extremes are pulled in.
    let [(centre, squares), (other, more)] = [(observed, 0.1), (simulated, 0.0)].map(summary);
    let [few, many] = [observed, simulated].map(|values| values.len() as f64);
    let variance = (squares + more) / (few + many - 2.0).max(1.0);
    // The mean of the middle half varies about a quarter more than the mean of all.
    ln_student(centre - other, (1.25 * variance * (1.0 / few + 1.0 / many)).sqrt().hypot(error))
}

/// Of the values' logarithms, the mean of the middle half and the sum of squared deviations. For
/// the latter, that share at each end is moved in to the rest.
fn summary((values, pulled_in): (&[f64], f64)) -> (f64, f64) {
    let mut logs: Vec<f64> = values.iter().map(|value| value.ln_1p()).collect();
    let [low, high] = [pulled_in, 1.0 - pulled_in].map(|level| quantile(&mut logs, level));
    logs.sort_by(f64::total_cmp);
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let quarter = (logs.len() + 1) / 4;
    let centre = mean(&logs[quarter..logs.len() - quarter]);
    logs.iter_mut().for_each(|value| *value = value.clamp(low, high));
    let average = mean(&logs);
    (centre, logs.iter().map(|value| (value - average).powi(2)).sum())
}
