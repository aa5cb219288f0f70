//! The costs of computing, writing and applying that explain a cluster's logs.

mod compare;
mod infer;
mod observed;
mod replay;
mod sample;

pub use compare::Comparison;
use sample::Sample;

use super::History;
use super::evidence::{Evidence, Measure};
use crate::error::Result;
use crate::failover::engine::distribution::LONGEST;
use crate::failover::{Cluster, Distribution};
use crate::run::Run;

/// From about this many milliseconds a cost changes how elections go. A range from 0 to beyond it
/// says too little to be called inferred.
const MATTERS: f64 = 100.0;
/// The tick of the clock on which the server times its writes.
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
    /// Its median is at least this.
    pub low: f64,
    /// And at most this, which may be infinite.
    pub high: f64,
    /// The median and p99 of the log-normal that fits best. None keeps the cluster's own cost.
    pub fitted: Option<(f64, f64)>,
    /// Where that comes from.
    pub source: Basis,
    /// How many times in the logs it rests on.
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

/// In the order of [`Costs`].
const COMPUTE: usize = 0;
const DISK: usize = 1;
const APPLY: usize = 2;
type Costs<T> = [T; 3];

/// Finds the costs of `cluster` from its logs. A seed gives the same answer on any threads.
pub fn calibrate(
    history: &History,
    cluster: &Cluster,
    seed: u64,
    run: &mut Run,
) -> Result<Calibration> {
    fit(&history.evidence, cluster, None, seed, run)
}

/// If the cluster's latency is a guess, `longest_latency` is the most that it may be.
pub(crate) fn fit(
    evidence: &Evidence,
    cluster: &Cluster,
    longest_latency: Option<f64>,
    seed: u64,
    run: &mut Run,
) -> Result<Calibration> {
    cluster.check()?;
    // No trip is longer than a gap that holds it.
    let trips = [(Measure::Completion, 1.0), (Measure::Commit, 3.0), (Measure::FirstCommit, 3.0)];
    let caps = trips
        .iter()
        .filter_map(|&(gap, trips)| Some(Sample::of(evidence.values(gap))?.high / trips));
    let longest_latency = longest_latency.map(|longest| caps.fold(longest, f64::min));
    let measured =
        [Measure::Compute, Measure::Write, Measure::Apply].map(|of| measured(evidence, of));
    let mut costs = infer::infer(evidence, cluster, measured, longest_latency, seed, run)?;
    if costs[DISK].source != Basis::Measured {
        costs[DISK] = averaged_writes(evidence).unwrap_or(costs[DISK]);
    }
    let mut fitted = cluster.clone();
    for (cost, own) in costs.iter().zip([&mut fitted.compute, &mut fitted.disk, &mut fitted.apply])
    {
        if let Some((median, p99)) = cost.fitted {
            *own = Distribution::log_normal(median, p99)?
                .uncertain(cost.low, cost.high.min(LONGEST))?;
        } else if let Some((_, high)) = own.range() {
            *own = own.clone().uncertain(
                0.0,
                if cost.high.is_finite() { cost.high.min(LONGEST) } else { high },
            )?;
        }
    }
    let comparisons = compare::compare(evidence, &fitted, &costs, longest_latency, seed, run)?;
    let [compute, disk, apply] = costs;
    Ok(Calibration { cluster: fitted, compute, disk, apply, comparisons })
}

fn measured(evidence: &Evidence, measure: Measure) -> Option<Cost> {
    let Sample { low, median, high, spread, count, .. } = Sample::of(evidence.values(measure))?;
    Some(Cost::new(Basis::Measured, (low, median, high), spread, count))
}

/// Each stated time is wrong by up to a tick, but their mean is right. It counts only if there are
/// enough to make it sharp.
fn averaged_writes(evidence: &Evidence) -> Option<Cost> {
    let times = evidence.values(Measure::CoarseWrite);
    let (count, sum) = (times.len() as f64, times.iter().sum::<f64>());
    let mean = Some(sum / count).filter(|_| sum > 0.0)?;
    let variance = times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / count;
    let error = 2.5 * ((variance + TICK * TICK / 4.0) / count).sqrt();
    // Times lean to the right, so their median lies below their mean.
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

    /// A cost of which the logs show only that it is not above `high`.
    fn at_most(high: f64, own: &Distribution, samples: usize) -> Self {
        let source = if high <= MATTERS { Basis::Inferred } else { Basis::Unknown };
        let fitted = (own.median() > high).then(|| (high / 2.0, high / 2.0));
        Self { low: 0.0, high, fitted, source, samples }
    }
}
