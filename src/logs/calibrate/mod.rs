//! Estimates the costs of computing, writing and applying a state from a cluster's logs.
//!
//! A cost that DEBUG lines state is *measured*. The others are *inferred*: `observed` chooses the
//! gaps to go by, `sample` bounds their medians, and `infer` searches for the costs at which
//! simulated crashes (`replay`) give the same gaps. A gap *holds* a cost if that work is part of
//! it. Last, `compare` checks whether the calibrated model gives elections like the real ones.

mod compare;
mod infer;
mod observed;
mod replay;
mod sample;

pub use compare::Comparison;
use sample::Sample;

use super::History;
use super::timings::{Measure, Timings};
use crate::error::Result;
use crate::failover::engine::distribution::LONGEST;
use crate::failover::{Cluster, Distribution};
use crate::run::Run;

/// From about this many milliseconds, a cost changes how elections go. So a cost that the logs only
/// cap counts as inferred if the cap is at most this, and otherwise as unknown.
const MATTERS: f64 = 100.0;
/// The server times its writes on a clock that ticks once in this many milliseconds
/// (`thread_pool.estimated_time_interval`).
const TICK: f64 = 200.0;

/// A cluster with the costs from its logs, and how well that explains them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Calibration {
    /// The cluster that was given, with the costs from the logs and their ranges.
    pub cluster: Cluster,
    /// Computing a cluster state.
    pub compute: Cost,
    /// A durable write.
    pub disk: Cost,
    /// Applying a committed state.
    pub apply: Cost,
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
    /// The median and p99 of the log-normal that fits best. None keeps the cluster's own cost.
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
    /// It follows from the gaps between lines.
    Inferred,
    /// The logs do not tell whether it is small or large.
    Unknown,
}

/// Indices into [`Costs`].
const COMPUTE: usize = 0;
const DISK: usize = 1;
const APPLY: usize = 2;
/// One value for each of the three costs.
type Costs<T> = [T; 3];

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
    // These gaps contain one or three trips, so they cap the latency too.
    let trips = [(Measure::Completion, 1.0), (Measure::Commit, 3.0), (Measure::FirstCommit, 3.0)];
    let caps = trips
        .iter()
        .filter_map(|&(gap, trips)| Some(Sample::of(timings.values(gap))?.high / trips));
    let longest_latency = longest_latency.map(|longest| caps.fold(longest, f64::min));
    let measured =
        [Measure::Compute, Measure::Write, Measure::Apply].map(|of| measured(timings, of));
    let mut costs = infer::infer(timings, cluster, measured, longest_latency, seed, run)?;
    if costs[DISK].source != Basis::Measured {
        costs[DISK] = averaged_writes(timings).unwrap_or(costs[DISK]);
    }
    // A fitted or default cost takes the logs' range along, over which `tune` checks its advice.
    let mut fitted = cluster.clone();
    for (cost, own) in costs.iter().zip([&mut fitted.compute, &mut fitted.disk, &mut fitted.apply])
    {
        if let Some((median, p99)) = cost.fitted {
            *own = Distribution::log_normal(median, p99)?
                .uncertain(cost.low, cost.high.min(LONGEST))?;
        } else if own.range().is_some() && cost.high.is_finite() {
            *own = own.clone().uncertain(0.0, cost.high.min(LONGEST))?;
        }
    }
    let comparisons = compare::compare(timings, &fitted, &costs, longest_latency, seed, run)?;
    let [compute, disk, apply] = costs;
    Ok(Calibration { cluster: fitted, compute, disk, apply, comparisons })
}

fn measured(timings: &Timings, measure: Measure) -> Option<Cost> {
    let Sample { low, median, high, spread, count, .. } = Sample::of(timings.values(measure))?;
    Some(Cost::new(Basis::Measured, (low, median, high), spread, count))
}

/// Estimates the cost of a write from the durations that the server states. Each is wrong by up to
/// a tick, but their mean is unbiased. None unless the mean is known to within a third.
fn averaged_writes(timings: &Timings) -> Option<Cost> {
    let times = timings.values(Measure::CoarseWrite);
    let (count, sum) = (times.len() as f64, times.iter().sum::<f64>());
    let mean = Some(sum / count).filter(|_| sum > 0.0)?;
    let variance = times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / count;
    // 2.5 standard errors. `TICK² / 4` is the most variance that the coarse clock can add.
    let error = 2.5 * ((variance + TICK * TICK / 4.0) / count).sqrt();
    // Write times are skewed to the right, so their median may lie well below their mean.
    let range = (0.75 * (mean - error), mean, mean + error);
    (error < mean / 3.0).then(|| Cost::new(Basis::Measured, range, 0.0, times.len()))
}

impl Cost {
    /// `spread` is the standard deviation of the cost's logarithm.
    fn new(
        source: Basis,
        (low, median, high): (f64, f64, f64),
        spread: f64,
        samples: usize,
    ) -> Self {
        let median = median.clamp(infer::LEAST, LONGEST);
        let fitted = Some((median, sample::p99(median, spread).min(LONGEST)));
        Self { low: low.min(median), high: high.max(median), fitted, source, samples }
    }

    /// A cost of which the logs show only that it is at most `high`. The cluster keeps its `own`
    /// value, unless that exceeds the cap, in which case it gets half the cap.
    fn at_most(high: f64, own: &Distribution, samples: usize) -> Self {
        let source = if high <= MATTERS { Basis::Inferred } else { Basis::Unknown };
        let fitted = (own.median() > high).then(|| (high / 2.0, high / 2.0));
        Self { low: 0.0, high, fitted, source, samples }
    }
}
