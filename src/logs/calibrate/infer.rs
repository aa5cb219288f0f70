//! Searches for the costs at which the simulator's gaps between lines match those of the logs.
//!
//! Every gap grows with each cost in it. So a value of one cost is too high if a simulated gap is
//! too long even with the other costs at their lowest, and too low if a gap is too short with the
//! others at their highest. The values in between are the cost's range. No prior is assumed, and a
//! cost that is part of no gap stays unknown.

use super::observed::{Observed, PACE_ERROR, observed};
use super::replay::{replay, undisturbed};
use super::sample::p99;
use super::{APPLY, COMPUTE, Cost, Costs, MATTERS};
use crate::error::Result;
use crate::estimate::quantile::median;
use crate::failover::engine::distribution::LONGEST;
use crate::failover::{Cluster, Distribution, Latency};
use crate::logs::Basis;
use crate::logs::gaps::WINS_FOR_A_PACE;
use crate::logs::timings::{Measure, Timings};
use crate::run::Run;

/// A cost below this many milliseconds cannot be told from none.
pub const LEAST: f64 = 0.1;
/// A bisection stops once its two ends are within this ratio.
const PRECISION: f64 = 1.03;
/// The least and greatest factors by which the cluster's `processing` and latency may be wrong. The
/// default `processing` was fitted on one machine, and a ping is not all of a link's delay.
const PROCESSING: [f64; 2] = [0.0, 2.0];
const LATENCY: [f64; 2] = [0.6, 1.25];
/// A follower may refuse a first state that is sent as a diff, and be sent it again in full. The
/// commit then takes five trips instead of three.
const RESEND: f64 = 5.0 / 3.0;
/// A gap that waits for the slowest of several nodes varies less than the cost on each of them
/// does, by up to about this factor.
const SLOWEST_OF_MANY: f64 = 1.6;
/// About how many wins a simulated loop is followed for.
const LONG_LOOP: usize = 150;
/// A cost whose range begins at 0 is still fitted if its best value is at least this share of the
/// range's upper end.
const MAIN_PART: f64 = 0.25;

/// What to assume about all that the logs leave open: latency, processing and the costs' spread.
/// The fastest leaves the most of a gap to the cost, so gives its upper bound. The slowest
/// gives its lower bound, and the typical one its best value.
#[derive(Clone, Copy, PartialEq)]
enum Assumption {
    Fastest,
    Typical,
    Slowest,
}

struct Inference<'c, 'r, 'a> {
    observed: Vec<Observed>,
    cluster: &'c Cluster,
    longest_latency: Option<f64>,
    /// The standard deviation of each cost's logarithm, under the typical and the slowest assumption.
    spreads: Costs<(f64, f64)>,
    /// How many milliseconds into an application the server logs its line.
    lag: f64,
    seed: u64,
    run: &'r mut Run<'a>,
}

/// All three costs: the `measured` ones as they are, and the others inferred from the gaps.
pub fn infer(
    timings: &Timings,
    cluster: &Cluster,
    measured: Costs<Option<Cost>>,
    longest_latency: Option<f64>,
    seed: u64,
    run: &mut Run,
) -> Result<Costs<Cost>> {
    // With one eligible node or two, a crash leaves nobody to elect.
    let observed = if cluster.nodes > 2 { observed(timings) } else { Vec::new() };
    // A cost's main gap is the one that says most about it.
    let main = |cost| {
        observed
            .iter()
            .find(|seen| seen.costs[0] == cost)
            .or_else(|| observed.iter().find(|seen| seen.costs.contains(&cost)))
    };
    let mains: Costs<_> = std::array::from_fn(|cost| main(cost).copied());
    let spreads = mains.map(|main| match main {
        // These gaps vary with the random timers, so say nothing of how much the cost varies.
        Some(Observed {
            measure: Measure::Pace | Measure::FirstWin | Measure::LateWin, ..
        })
        | None => (0.1, 0.5),
        Some(Observed { measure: Measure::Removal, sample, .. }) => (sample.spread, sample.widest),
        Some(Observed { sample, .. }) => (sample.spread, SLOWEST_OF_MANY * sample.widest),
    });
    let lag = timings.median(Measure::Lag).unwrap_or(0.0);
    let mut search = Inference { observed, cluster, longest_latency, spreads, lag, seed, run };
    let open: Vec<usize> = (0..3).filter(|&cost| measured[cost].is_none()).collect();

    let mut low = measured.map(|known| known.map_or(0.0, |known| known.low));
    let mut high = measured.map(|known| known.map_or(f64::INFINITY, |known| known.high));
    // Upper bounds depend on the other costs' lower bounds, and the reverse.
    for _ in 0..2 {
        for &cost in &open {
            high[cost] = search.solve(cost, low, Assumption::Fastest)?.max(LEAST);
        }
        for &cost in open.iter().filter(|&&cost| high[cost].is_finite()) {
            low[cost] = search.solve(cost, high, Assumption::Slowest)?.min(high[cost] / PRECISION);
        }
        // A second round can tighten the upper bounds only if some lower bound is above 0.
        if low.iter().all(|&low| low == 0.0) {
            break;
        }
    }

    let own = [&cluster.compute, &cluster.disk, &cluster.apply];
    let mut best: Costs<f64> =
        std::array::from_fn(|cost| match measured[cost].and_then(|known| known.fitted) {
            Some((median, _)) => median,
            None => own[cost].median().clamp(low[cost], high[cost]),
        });
    // With few elections a range may reach down to 0 although one gap points clearly at the cost.
    // That takes a gap whose other parts are known: the application in a removal, or the latency in
    // a commit or a completion.
    let has_own_gap = |cost: usize| match mains[cost]
        .filter(|main| main.costs[0] == cost)
        .map(|main| main.measure)
    {
        Some(Measure::Removal) => {
            mains[APPLY].is_some_and(|main| main.measure == Measure::Completion)
        }
        Some(Measure::Commit | Measure::Completion) => longest_latency.is_none(),
        measure => measure == Some(Measure::Pace),
    };
    let mut is_fitted = [false; 3];
    // Each best value depends on the others', so go through the costs twice.
    for &cost in open.iter().rev().cycle().take(2 * open.len()) {
        if low[cost] > 0.0 || high[cost] > MATTERS && has_own_gap(cost) {
            let value = search.solve(cost, best, Assumption::Typical)?.clamp(low[cost], high[cost]);
            if low[cost] > 0.0 || value >= MAIN_PART * high[cost] {
                (best[cost], is_fitted[cost]) = (value, true);
            }
        }
    }
    if mains[COMPUTE].is_some_and(|main| main.measure == Measure::Pace) {
        // Where timers set much of the pace, a small error in it is a large one in the cost.
        low[COMPUTE] = low[COMPUTE].min(best[COMPUTE] / PACE_ERROR);
    }
    Ok(std::array::from_fn(|cost| {
        let (count, range) =
            (mains[cost].map_or(0, |main| main.sample.count), (low[cost], best[cost], high[cost]));
        measured[cost].unwrap_or_else(|| match is_fitted[cost] {
            true => Cost::new(Basis::Inferred, range, spreads[cost].0, count),
            false => Cost::at_most(high[cost], own[cost], count),
        })
    }))
}

impl Inference<'_, '_, '_> {
    /// Bisects for the value of `cost` at which the simulated gaps meet the observed ones, with the
    /// other costs at `others`. The slowest assumption finds the least value that makes every gap long
    /// enough, the fastest the greatest that keeps every gap short enough, and the typical one the
    /// value that matches the median of the most telling gap.
    fn solve(&mut self, cost: usize, others: Costs<f64>, assumption: Assumption) -> Result<f64> {
        let holds = |seen: &&Observed| seen.costs.contains(&cost);
        let mut gaps: Vec<_> = self.observed.iter().filter(holds).copied().collect();
        // A cost cannot exceed a gap that holds all of it. An application's line is logged part way
        // through, so only these three gaps are sure to hold a whole application.
        let caps = |seen: &&Observed| {
            cost != APPLY
                || matches!(seen.measure, Measure::Completion | Measure::Round | Measure::Cycle)
        };
        let longest =
            gaps.iter().filter(caps).map(|seen| seen.sample.high).fold(f64::INFINITY, f64::min);
        if assumption != Assumption::Fastest {
            gaps.retain(|seen| seen.sample.low > 0.0);
        }
        if assumption == Assumption::Typical {
            gaps.sort_by_key(|seen| seen.costs[0] != cost);
            gaps.truncate(1);
        }
        if gaps.is_empty() || longest.is_infinite() {
            return Ok(if assumption == Assumption::Fastest { f64::INFINITY } else { 0.0 });
        }
        let mut is_enough = |value| {
            let mut costs = others;
            costs[cost] = value;
            let medians = self.simulate(&gaps, costs, assumption)?;
            let mut pairs = gaps.iter().zip(medians);
            Result::Ok(match assumption {
                Assumption::Fastest => pairs.any(|(seen, median)| median > seen.sample.high),
                Assumption::Typical => pairs.all(|(seen, median)| median >= seen.sample.median),
                Assumption::Slowest => pairs.all(|(seen, median)| median >= seen.sample.low),
            })
        };
        let (mut below, mut above) = (LEAST, (longest + 1.0).min(LONGEST));
        if is_enough(below)? {
            // Even the least cost makes the simulated gaps long enough. The lower bound is then 0,
            // and the only safe upper bound is the length of the observed gap itself.
            return Ok(if assumption == Assumption::Fastest { above } else { 0.0 });
        }
        while above / below > PRECISION && above - below > 0.5 {
            let middle = (below * above).sqrt();
            *(if is_enough(middle)? { &mut above } else { &mut below }) = middle;
        }
        Ok(if assumption == Assumption::Slowest { below } else { above })
    }

    /// The simulated median of each of these gaps, at these costs.
    fn simulate(
        &mut self,
        gaps: &[Observed],
        costs: Costs<f64>,
        assumption: Assumption,
    ) -> Result<Vec<f64>> {
        // A trial's work grows with the square of the nodes, so large clusters get fewer trials.
        let size = (self.cluster.nodes * self.cluster.nodes) as u64;
        let trials = (5_000 / size).clamp(8, 100);
        let mut after_a_win = None;
        let mut medians = Vec::new();
        for &Observed { measure, sample, .. } in gaps {
            let (lag, seed) = (self.lag, self.seed);
            medians.push(match measure {
                Measure::Pace => {
                    let cluster = self.cluster([costs[COMPUTE], 0.0, 0.0], assumption)?;
                    let horizon = 3.0 * WINS_FOR_A_PACE as f64 * sample.high;
                    let found = replay(cluster, (trials / 4, horizon), lag, seed, self.run)?;
                    // If the simulated cluster hardly loops, it has no pace to compare. Each win
                    // needs one computation, so that cost stands in for the pace.
                    let least = (trials / 4) as usize * sample.count.min(LONG_LOOP) / 20;
                    let loops = found.values(measure).len() >= least;
                    found.median(measure).filter(|_| loops).unwrap_or(costs[COMPUTE])
                }
                Measure::FirstWin => {
                    let (cluster, horizon) = (self.cluster(costs, assumption)?, sample.high + 10.0);
                    let found = replay(cluster, (trials, horizon), lag, seed, self.run)?;
                    let mut times =
                        [found.values(measure), found.values(Measure::LateWin)].concat();
                    // A trial with no win before the horizon counts as infinitely long.
                    times.resize(trials as usize, f64::INFINITY);
                    median(times).unwrap_or(f64::INFINITY)
                }
                _ => {
                    // The other gaps all follow a win, so one simulation serves for them all.
                    if after_a_win.is_none() {
                        let mut cluster = undisturbed(self.cluster(costs, assumption)?);
                        let may_resend = |seen: &Observed| {
                            matches!(seen.measure, Measure::FirstCommit | Measure::Round)
                        };
                        if assumption == Assumption::Slowest && gaps.iter().any(may_resend) {
                            cluster.latency = cluster.latency.scaled(RESEND);
                        }
                        after_a_win =
                            Some(replay(cluster, (trials, LONGEST), lag, seed, self.run)?);
                    }
                    after_a_win
                        .as_ref()
                        .and_then(|found| found.median(measure))
                        .unwrap_or(f64::INFINITY)
                }
            });
        }
        Ok(medians)
    }

    /// The cluster to simulate, with these median costs and under that `assumption`.
    fn cluster(&self, costs: Costs<f64>, assumption: Assumption) -> Result<Cluster> {
        let mut cluster = self.cluster.clone().thinned();
        if assumption != Assumption::Typical {
            let end = usize::from(assumption == Assumption::Slowest);
            cluster.processing = cluster.processing.scaled(PROCESSING[end]);
            cluster.latency = match self.longest_latency {
                Some(longest) => Latency::Uniform(Distribution::constant([0.0, longest][end])?),
                None => cluster.latency.scaled(LATENCY[end]),
            };
        }
        let places = [&mut cluster.compute, &mut cluster.disk, &mut cluster.apply];
        for ((place, median), (typical, widest)) in places.into_iter().zip(costs).zip(self.spreads)
        {
            // The slowest of several nodes sets most gaps, so a wider spread makes them longer.
            let spread = [0.0, typical, widest][assumption as usize];
            // A cost with no upper bound need only be longer than any gap in the logs.
            let longest = self.observed.iter().map(|seen| seen.sample.high).fold(LEAST, f64::max);
            let median = if median.is_finite() { median.max(LEAST) } else { longest }.min(LONGEST);
            *place = Distribution::log_normal(median, p99(median, spread).min(LONGEST))?;
        }
        Ok(cluster)
    }
}
