//! Finds the set of clusters that could have written some logs.
//!
//! A `candidate` is one value for each cost. `sums` scores it by the gaps between lines and the times
//! that DEBUG lines state, and `elections` by how its simulated elections resemble the real ones.
//! `search` draws candidates in proportion to both. The calibrated cluster holds them all, and its
//! trials take them in turn. Last, `compare` checks that cluster against the real elections.

mod candidate;
mod compare;
mod elections;
mod search;
mod sums;

use candidate::{Candidate, Prior, Unknown};
pub use compare::Comparison;
use elections::Elections;
use search::Search;
use sums::Sums;

use super::History;
use super::timings::Timings;
use crate::error::Result;
use crate::estimate::quantile::quantile;
use crate::failover::{Cluster, Distribution};
use crate::run::Run;
use crate::seed::Seed;

/// From about this many milliseconds, a cost changes how elections go. So a cost that the logs only
/// cap counts as inferred if the cap is at most this, and otherwise as unknown.
const MATTERS: f64 = 100.0;
/// A range reaches this factor beyond the candidates, since so few may miss its ends.
const BEYOND: f64 = 1.06;
/// The gaps cannot tell a cost of this many milliseconds from none.
const NEGLIGIBLE: f64 = 3.0;

/// A cluster with the costs from its logs, and how well that explains them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Calibration {
    /// The cluster that was given, with the costs from the logs. Each of its trials takes the costs
    /// of one of the clusters that fit them.
    pub cluster: Cluster,
    /// Computing a cluster state.
    pub compute: Cost,
    /// A durable write.
    pub disk: Cost,
    /// Applying a committed state.
    pub apply: Cost,
    /// What writing a whole state takes on top of that, if the logs show it to take any time.
    pub full_write: Option<Cost>,
    /// A step of handling a message, unless that was given or the logs tell nothing of it.
    pub processing: Option<Cost>,
    /// The one-way latency, if it was fitted too.
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    pub(crate) latency: Option<Cost>,
    /// The observed elections beside predicted ones, for crashes and for silent failures.
    pub comparisons: Vec<Comparison>,
}

/// What the logs say of one cost, in milliseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// The lower bound on the cost's median.
    pub low: f64,
    /// The upper bound on the cost's median, which may be infinite.
    pub high: f64,
    /// Its median and p99 in a typical one of the clusters that fit. None keeps the cluster's own cost.
    pub fitted: Option<(f64, f64)>,
    /// How the cost is known.
    pub source: Basis,
    /// How many durations in the logs the estimate rests on.
    pub samples: usize,
}

/// How a cost is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// DEBUG lines state it.
    Measured,
    /// It follows from the gaps between lines, and from the elections.
    Inferred,
    /// The logs do not tell whether it is small or large.
    Unknown,
}

/// Finds the costs of `cluster` from its logs, taking its size, latency and settings as given. A
/// seed gives the same answer on any number of threads.
///
/// Returns an error if `cluster` is not valid, or if `run` is interrupted.
pub fn calibrate(
    history: &History,
    cluster: &Cluster,
    seed: u64,
    run: &mut Run,
) -> Result<Calibration> {
    fit(&history.timings, cluster, None, seed, run)
}

/// Does the work of [`calibrate`], from the timings alone. If the cluster's latency is only a
/// guess, `longest_latency` is the most that it may be, in milliseconds.
pub(crate) fn fit(
    timings: &Timings,
    cluster: &Cluster,
    longest_latency: Option<f64>,
    seed: u64,
    run: &mut Run,
) -> Result<Calibration> {
    cluster.check()?;
    let (sums, elections) = (Sums::new(timings, cluster), Elections::new(timings, cluster));
    let prior = Prior::new(cluster, longest_latency, |unknown| sums.limits(unknown));
    let search =
        Search { prior: &prior, sums: &sums, elections: &elections, seed: Seed::new(seed) };
    let drawn = search.run(run)?;

    // A full write stays free unless most candidates need it to take time.
    let mut fits = drawn.clone();
    fits.retain(|fit| fit.median(Unknown::FullWrite) == 0.0);
    let is_small = 2 * fits.len() >= drawn.len();
    let fits = if is_small { &fits } else { &drawn };

    let mut fitted = cluster.clone();
    let mut estimate = |unknown: Unknown| -> Result<Cost> {
        if !prior.is_open(unknown) || unknown == Unknown::FullWrite && is_small {
            return Ok(Cost::UNKNOWN);
        }
        let mut cost = Cost::among(&drawn, unknown, sums.evidence(unknown));
        let own = unknown.of(cluster);
        // With no gap or election to go by, the candidates are mere guesses below the cost's cap.
        let is_guess =
            cost.source == Basis::Unknown && elections.is_empty() && !sums.shows(unknown);
        let time = if is_guess && own.median() <= cost.high {
            own.range().map_or(Ok(own.clone()), |_| own.clone().uncertain(0.0, cost.high))?
        } else {
            let each: Vec<_> = fits.iter().map(|fit| fit.quantiles(unknown)).collect();
            let typical = *cost.fitted.insert(typical(&each));
            Distribution::with_quantiles(typical)?.uncertain(cost.low, cost.high)?.fitted(&each)?
        };
        unknown.set(&mut fitted, time);
        Ok(cost)
    };
    let [compute, disk, apply, full_write, processing, latency] = Unknown::ALL.map(&mut estimate);
    let if_fitted = |cost: Cost| cost.fitted.map(|_| cost);
    Ok(Calibration {
        compute: compute?,
        disk: disk?,
        apply: apply?,
        full_write: if_fitted(full_write?),
        processing: if_fitted(processing?),
        latency: if_fitted(latency?),
        comparisons: compare::compare(timings, &fitted, seed, run)?,
        cluster: fitted,
    })
}

/// The middle one of these medians, and a p99 at the middle one of their ratios.
fn typical(fits: &[(f64, f64)]) -> (f64, f64) {
    let middle = |values: &mut dyn Iterator<Item = f64>| quantile(&mut Vec::from_iter(values), 0.5);
    let median = middle(&mut fits.iter().map(|fit| fit.0));
    (median, median * middle(&mut fits.iter().filter(|fit| fit.0 > 0.0).map(|fit| fit.1 / fit.0)))
}

impl Cost {
    const UNKNOWN: Self =
        Self { low: 0.0, high: f64::INFINITY, fitted: None, source: Basis::Unknown, samples: 0 };

    /// The range of one cost among these candidates.
    fn among(drawn: &[Candidate], unknown: Unknown, (samples, is_stated): (usize, bool)) -> Self {
        let medians = || drawn.iter().map(|candidate| candidate.median(unknown));
        let (least, high) =
            (medians().fold(f64::INFINITY, f64::min), medians().fold(0.0, f64::max));
        let (least, high) = (least / BEYOND, high * BEYOND);
        let is_work = !matches!(unknown, Unknown::Processing | Unknown::Latency);
        let low = if is_work && !is_stated && least <= NEGLIGIBLE { 0.0 } else { least };
        let source = match () {
            () if is_stated => Basis::Measured,
            () if low == 0.0 && high > MATTERS => Basis::Unknown,
            () => Basis::Inferred,
        };
        Self { low, high, fitted: None, source, samples }
    }
}
