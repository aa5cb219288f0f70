//! Checks whether the calibrated model predicts elections like the observed ones.

use statrs::distribution::{Beta, ContinuousCDF};

use super::{Cost, Costs};
use crate::error::Result;
use crate::estimate::quantile::{median, quantile};
use crate::failover::engine::distribution::LONGEST;
use crate::failover::{Cluster, Distribution, Failure, Latency, Simulation};
use crate::logs::Cause;
use crate::logs::timings::{Measure, Timings};
use crate::model::settings::Setting;
use crate::run::Run;

const TRIALS: u64 = 1_000;
/// A trial that loops is costly, so sampling stops short of `TRIALS` at about this many events.
const EVENTS: u64 = 4_000_000;
/// A simulated loop is followed for at most this many milliseconds, unless the costs or the publish
/// timeout are so long that an election needs more.
const LONGEST_LOOP: f64 = 120_000.0;
/// How often chance alone may put the observed median beyond either end.
const RARE: f64 = 0.005;
/// The model may be off by this factor, and by this many milliseconds or terms on top.
const TOLERANCE: f64 = 1.3;
const SLACK: (f64, f64) = (30.0, 1.0);

/// The elections after one kind of failure. Lengths are milliseconds from noticing it to serving.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Comparison {
    /// A crash, or a silent failure.
    pub cause: Cause,
    /// The length of each election in the logs, which is infinite if the logs do not show its end.
    pub observed: Vec<f64>,
    /// How many terms the observed elections took, for those where the logs show it.
    pub observed_terms: Vec<f64>,
    /// The lengths of simulated ones, which are infinite beyond `horizon`.
    pub predicted: Vec<f64>,
    /// How many terms each of those took.
    pub predicted_terms: Vec<f64>,
    /// For how many milliseconds the simulated elections were followed.
    pub horizon: f64,
    /// Whether the observed median length and median number of terms are plausible for some costs
    /// within their ranges.
    pub is_explained: bool,
}

pub fn compare(
    timings: &Timings,
    cluster: &Cluster,
    costs: &Costs<Cost>,
    longest_latency: Option<f64>,
    seed: u64,
    run: &mut Run,
) -> Result<Vec<Comparison>> {
    use Measure::*;
    let kinds = [
        (Cause::Crash, Failure::Crash, [Crash, UnendedCrash, CrashTerms]),
        (Cause::Silent, Failure::Silent, [Silent, UnendedSilent, SilentTerms]),
    ];
    let mut comparisons = Vec::new();
    for (cause, failure, measures) in kinds {
        let [ended, unended, terms] = measures.map(|measure| timings.values(measure));
        let at_least = [ended, unended].concat();
        let observed = [ended, &vec![f64::INFINITY; unended.len()]].concat();
        let Some(longest) = at_least.iter().copied().reduce(f64::max) else { continue };
        let setting = |setting| cluster.settings.get(setting) as f64;
        let check = setting(Setting::LeaderCheckInterval) + setting(Setting::LeaderCheckTimeout);
        // Observed lengths count from when the failure was noticed, so the simulation must also run
        // for the time that the checks take to notice a silent leader.
        let noticing = if cause == Cause::Silent {
            setting(Setting::LeaderCheckRetryCount) * check
        } else {
            0.0
        };
        let steps = 20.0 * (cluster.election_time() + cluster.apply.median())
            + setting(Setting::PublishTimeout);
        let horizon = (4.0 * longest).clamp(LONGEST_LOOP / 2.0, LONGEST_LOOP.max(steps));
        let lag = timings.median(Lag).unwrap_or(0.0);
        // `end` picks an end of each cost's range to simulate at, or None to keep the cost as is.
        let mut predict = |end: fn(&Cost) -> Option<f64>, latency: Option<f64>| {
            let mut cluster = cluster.clone().thinned();
            if let Some(latency) = latency {
                cluster.latency = Latency::Uniform(Distribution::constant(latency)?);
            }
            for (own, cost) in
                [&mut cluster.compute, &mut cluster.disk, &mut cluster.apply].into_iter().zip(costs)
            {
                // A cost that was not fitted stays as it is: its cap is no estimate of it.
                if let Some(value) =
                    end(cost).filter(|_| cost.fitted.is_some() && cost.high.is_finite())
                {
                    *own = own.scaled(value / own.median());
                }
            }
            // The simulator counts a leader as serving when its application ends, but the logs do
            // so `lag` after it begins. Simulated lengths are shortened by the difference.
            let early = (cluster.apply.median() - lag).max(0.0);
            let simulation = Simulation::new(cluster, failure, seed)?
                .horizon((noticing + horizon).min(LONGEST))?;
            failovers(&simulation, early, run)
        };
        let typical = predict(|_| None, None)?;
        let seen = Seen {
            at_least,
            at_most: observed.clone(),
            terms: terms.to_vec(),
            is_cut: !unended.is_empty(),
            horizon,
        };
        let is_explained = seen.lies_between(&[&typical])
            || seen.lies_between(&[
                &predict(|cost| Some(cost.low), None)?,
                &typical,
                &predict(|cost| Some(cost.high), longest_latency)?,
            ]);
        let [predicted, predicted_terms] = typical;
        comparisons.push(Comparison {
            cause,
            observed,
            observed_terms: seen.terms,
            predicted,
            predicted_terms,
            horizon,
            is_explained,
        });
    }
    Ok(comparisons)
}

/// The simulated elections' lengths, each less `early`, and their numbers of terms.
fn failovers(simulation: &Simulation, early: f64, run: &mut Run) -> Result<[Vec<f64>; 2]> {
    let outcomes = simulation.sample((TRIALS, EVENTS), run, |_| false)?;
    let length = |serving: f64, noticed: f64| {
        if serving.is_finite() { (serving - noticed - early).max(0.0) } else { serving }
    };
    Ok([
        outcomes.iter().map(|outcome| length(outcome.serving, outcome.detection)).collect(),
        outcomes.iter().map(|outcome| outcome.terms.into()).collect(),
    ])
}

/// The observed elections after one kind of failure.
struct Seen {
    /// The lengths, with each unended spell counted as far as the logs go.
    at_least: Vec<f64>,
    /// The lengths, with each unended spell counted as infinite.
    at_most: Vec<f64>,
    terms: Vec<f64>,
    /// Whether any spell is unended.
    is_cut: bool,
    horizon: f64,
}

impl Seen {
    /// Whether the observed medians lie within the span of these predictions, once that is widened
    /// for chance and for the model's error.
    fn lies_between(&self, predictions: &[&[Vec<f64>; 2]]) -> bool {
        // The median of n draws falls at a quantile that follows Beta((n + 1) / 2, (n + 1) / 2). So
        // chance rarely puts it outside the quantiles `level` and `1 - level`.
        let half = (self.at_least.len().min(200) as f64 + 1.0) / 2.0;
        let level = Beta::new(half, half).map_or(RARE, |shares| shares.inverse_cdf(RARE));
        let span = |measure: usize, slack: f64| {
            let at = |level| {
                predictions.iter().map(move |found| quantile(&mut found[measure].clone(), level))
            };
            let (low, high) =
                (at(level).fold(f64::INFINITY, f64::min), at(1.0 - level).fold(0.0, f64::max));
            (low / TOLERANCE - slack, high * TOLERANCE + slack)
        };
        let middle = |values: &[f64]| median(values.to_vec());
        let ((shortest, longest), (fewest, most)) = (span(0, SLACK.0), span(1, SLACK.1));
        let is_long_enough =
            middle(&self.at_most).is_none_or(|length| length >= shortest.min(self.horizon));
        let is_short_enough = middle(&self.at_least).is_none_or(|length| length <= longest);
        // A loop that the logs or the horizon cut off has taken only some of its terms.
        let has_its_terms = middle(&self.terms).is_none_or(|terms| {
            (terms >= fewest || self.is_cut) && (terms <= most || longest.is_infinite())
        });
        is_long_enough && is_short_enough && has_its_terms
    }
}
