//! Checks whether the calibrated cluster, just as it is returned, has elections like the observed.

use statrs::distribution::{Beta, ContinuousCDF};

use super::elections::Observed;
use crate::error::Result;
use crate::estimate::quantile::{median, quantile};
use crate::failover::Cluster;
use crate::logs::Cause;
use crate::logs::timings::{End, Timings};
use crate::model::settings::Setting;
use crate::run::Run;

const TRIALS: u64 = 1_000;
/// A trial that loops is costly, so sampling stops short of `TRIALS` at about this many events.
const EVENTS: u64 = 12_000_000;
/// A simulated loop is followed for at most this many milliseconds, unless the costs or the publish
/// timeout are so long that an election needs more.
const LONGEST_LOOP: f64 = 120_000.0;
/// How often chance alone may put the observed median beyond either end.
const RARE: f64 = 0.025;
/// Beyond chance, the medians may differ by this factor, or by this many milliseconds or terms.
const TOLERANCE: f64 = 1.5;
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
    /// Whether the observed and predicted medians, of length and of terms, are within a factor of 1.5
    /// or differ only by chance.
    pub is_explained: bool,
}

/// Elections in which more than the leader was lost are left out, unless there are no others.
pub fn compare(
    timings: &Timings,
    cluster: &Cluster,
    seed: u64,
    run: &mut Run,
) -> Result<Vec<Comparison>> {
    let has_plain = timings.outages.iter().any(|seen| !seen.is_hindered);
    let kinds = Observed::by_cause(timings, |seen| !(seen.is_hindered && has_plain));
    kinds.iter().map(|observed| comparison(observed, cluster, seed, run)).collect()
}

fn comparison(seen: &Observed, cluster: &Cluster, seed: u64, run: &mut Run) -> Result<Comparison> {
    let steps = 20.0 * (cluster.election_time() + cluster.apply.median())
        + cluster.settings.get(Setting::PublishTimeout) as f64;
    let horizon = (4.0 * seen.longest()).clamp(LONGEST_LOOP / 2.0, LONGEST_LOOP.max(steps));
    let outcomes =
        seen.simulation(cluster, horizon, seed)?.sample((TRIALS, EVENTS), run, |_| false)?;
    let predicted: Vec<_> =
        outcomes.iter().enumerate().map(|(trial, one)| seen.length(cluster, trial, one)).collect();
    let predicted_terms: Vec<f64> = outcomes.iter().map(|outcome| outcome.terms.into()).collect();

    let outages = || seen.outages.iter();
    let observed: Vec<_> =
        outages().map(|o| if o.end == End::Unseen { f64::INFINITY } else { o.length }).collect();
    let observed_terms: Vec<_> = outages().filter_map(|outage| outage.terms).collect();
    let (shortest, longest) = plausible(&predicted, observed.len(), SLACK.0);
    let (fewest, most) = plausible(&predicted_terms, observed_terms.len(), SLACK.1);
    // An election that the logs cut off counts as long as may be, and then as short as may be.
    let at_least = median(outages().map(|outage| outage.length).collect());
    let has_its_length = median(observed.clone()) >= Some(shortest.min(horizon))
        && at_least.is_some_and(|length| length <= longest);
    // A loop that the logs or the horizon cut off has taken only some of its terms.
    let is_cut = outages().any(|outage| outage.end == End::Unseen);
    let has_its_terms = median(observed_terms.clone()).is_none_or(|terms| {
        (terms >= fewest || is_cut) && (terms <= most || longest.is_infinite())
    });
    Ok(Comparison {
        cause: seen.cause,
        observed,
        observed_terms,
        predicted,
        predicted_terms,
        horizon,
        is_explained: has_its_length && has_its_terms,
    })
}

/// The range in which the median of `count` real values may lie, if these `predicted` ones are right.
fn plausible(predicted: &[f64], count: usize, slack: f64) -> (f64, f64) {
    // The median of n draws falls at a quantile that follows Beta((n + 1) / 2, (n + 1) / 2).
    let half = (count as f64 + 1.0) / 2.0;
    let level = Beta::new(half, half).map_or(RARE, |shares| shares.inverse_cdf(RARE));
    // A few trials may be lucky, which must not pass for a match.
    let level = (level + (level * (1.0 - level) / predicted.len() as f64).sqrt()).min(0.5);
    let [low, middle, high] =
        [level, 0.5, 1.0 - level].map(|at| quantile(&mut predicted.to_vec(), at));
    (
        low.min(middle / TOLERANCE).min(middle - slack),
        high.max(middle * TOLERANCE).max(middle + slack),
    )
}
