//! How likely a candidate makes the gaps between lines. Each gap is a sum of known pieces of work,
//! so this needs no simulation.

use super::candidate::{Candidate, Unknown};
use crate::estimate::quantile::median;
use crate::failover::Cluster;
use crate::failover::engine::distribution::normal_quantile;
use crate::failover::opensearch::steps;
use crate::logs::timings::{Measure, Timings};

/// Times are compared by their ratio, after adding this many milliseconds. Less than that is lost in
/// the rounding of time stamps and the scheduling of threads.
const GRAIN: f64 = 3.0;
/// The standard error of a sum, as a share of it: for a gap, and for a time that a line states.
const GAP_ERROR: f64 = 0.06;
const STATED_ERROR: f64 = 0.03;
/// The least and greatest factors by which a given latency and the steps of `processing` may be off.
const LATENCY: [f64; 2] = [0.8, 1.15];
const STEPS: [f64; 2] = [0.5, 1.5];
/// What the removal of a node may cost, as ranges of multiples of a win. Each has its chance for a
/// small state, and for one so large that writing it in full takes time. A removal costs the same, or
/// more as it reroutes shards. The last is only for logs of a loop, which may have ended because some
/// load passed.
const REMOVAL: [((f64, f64), [f64; 2]); 4] = [
    ((1.0, 1.0), [0.8, 0.15]),
    ((0.8, 20.0), [0.15, 0.7]),
    ((20.0, 200.0), [0.03, 0.13]),
    ((0.001, 0.8), [0.02, 0.02]),
];
/// In a loop whose winners are deposed while they compute, a node wins again within this many
/// computations and trips. Were it slower, computing would not be what keeps the loop going.
const PACE: (f64, f64) = (8.0, 20.0);
/// An applier's line that comes this many milliseconds late shows a slow application. An earlier one
/// shows nothing, since most of the work may follow the line.
const SLOW_LAG: f64 = 100.0;
/// The server times its writes on a clock that ticks once in this many milliseconds
/// (`thread_pool.estimated_time_interval`).
const TICK: f64 = 200.0;

/// Timers add an unknown time to these, so here they only cap the costs.
const HAVE_TIMERS: [Measure; 3] = [Measure::FirstWin, Measure::LateWin, Measure::Length];

/// A summary of the values of one measure. Outliers have no effect on it.
struct Sample {
    measure: Measure,
    median: f64,
    /// The standard deviation of their logarithms.
    spread: f64,
    count: usize,
}

impl Sample {
    fn of(timings: &Timings, measure: Measure) -> Option<Self> {
        let (times, centre) = (timings.values(measure), timings.median(measure)?);
        let distances = times.iter().map(|time| ((time + GRAIN) / (centre + GRAIN)).ln().abs());
        // The factor turns a normal law's median deviation into its standard deviation.
        let spread = 1.4826 * median(distances.collect())?;
        Some(Self { measure, median: centre, spread, count: times.len() })
    }

    /// The durations that the server states for writes are each wrong by up to a tick, but their mean
    /// is not. None unless that mean is known to within a third.
    fn of_coarse_writes(timings: &Timings) -> Option<Self> {
        let times = timings.values(Measure::CoarseWrite);
        let (count, sum) = (times.len() as f64, times.iter().sum::<f64>());
        let mean = Some(sum / count).filter(|_| sum > 0.0)?;
        let variance = times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / count;
        // `TICK² / 4` is the most variance that the coarse clock can add.
        let spread = (variance + TICK * TICK / 4.0).sqrt() / mean;
        let sample =
            Self { measure: Measure::CoarseWrite, median: mean, spread, count: times.len() };
        (2.5 * spread / count.sqrt() < 1.0 / 3.0).then_some(sample)
    }
}

/// The unknowns that are part of a measure. The first is the one that it says most about.
fn parts(measure: Measure) -> &'static [Unknown] {
    use Unknown::*;
    match measure {
        Measure::Compute | Measure::Pace => &[Compute],
        Measure::Write | Measure::CoarseWrite => &[Disk],
        Measure::Apply => &[Apply],
        Measure::FullWrite => &[FullWrite, Disk],
        Measure::Completion => &[Apply, Latency, Processing],
        Measure::Commit => &[Disk, Latency, Processing],
        Measure::FirstCommit => &[FullWrite, Disk, Latency, Processing],
        Measure::Round => &[Disk, Apply, Latency, Processing],
        Measure::FirstRound => &[FullWrite, Disk, Apply, Latency, Processing],
        Measure::Removal => &[Compute],
        Measure::Lag => &[Apply],
        Measure::Cycle => &[Compute, Disk, Apply, Latency, Processing],
        Measure::FirstWin | Measure::LateWin => &[Compute, Disk, Latency, Processing],
        Measure::Length => &[Compute, Disk, FullWrite, Latency, Processing],
    }
}

/// The gaps and stated times of some logs, and what is known of the cluster that wrote them.
pub struct Sums {
    samples: Vec<Sample>,
    nodes: usize,
    has_loop: bool,
    /// How many milliseconds into an application the server logs its line.
    lag: f64,
    /// The fastest link's latency, as a share of the slowest's.
    fastest_link: f64,
    /// How many standard deviations above the median the write that completes a quorum lies, and the
    /// application that ends last.
    quorum_write: f64,
    last_application: f64,
}

impl Sums {
    pub fn new(timings: &Timings, cluster: &Cluster) -> Self {
        use Measure::*;
        let sample = |measure| Sample::of(timings, measure);
        let has = |measure| !timings.values(measure).is_empty();
        let always = [Compute, Write, FullWrite, Apply, Removal, Commit, FirstCommit, Completion];
        // These are sums of shorter gaps, so they count only if the logs lack one of those.
        let spare = [
            (Round, has(Commit) && has(Completion)),
            (FirstRound, has(FirstCommit) && has(Completion)),
            (Cycle, has(Removal)),
        ];
        let spare = spare.into_iter().filter(|spare| !spare.1).map(|spare| spare.0);
        let mut samples: Vec<_> = always
            .into_iter()
            .chain(spare)
            .chain([Pace])
            .chain(HAVE_TIMERS)
            .filter_map(sample)
            .collect();
        samples.extend(Sample::of_coarse_writes(timings).filter(|_| !has(Write)));
        if !samples.iter().any(|sample| parts(sample.measure).contains(&Unknown::Apply)) {
            samples.extend(sample(Lag).filter(|lag| lag.median > SLOW_LAG));
        }

        let nodes = cluster.nodes;
        let links =
            (0..nodes).flat_map(|a| (0..nodes).filter(move |&b| a != b).map(move |b| (a, b)));
        let slowest = Unknown::Latency.of(cluster).median();
        let shares = links.map(|(a, b)| cluster.latency.between(a, b).median() / slowest);
        // The median of the k-th smallest of n draws.
        let rank = |k: usize, n: usize| {
            let level = (k.max(1) as f64 - 1.0 / 3.0) / (n.max(k).max(1) as f64 + 1.0 / 3.0);
            normal_quantile(level)
        };
        let followers = cluster.size().saturating_sub(2);
        Self {
            samples,
            nodes,
            has_loop: has(Pace),
            lag: timings.median(Lag).unwrap_or(0.0),
            fastest_link: shares.fold(1.0, f64::min),
            quorum_write: rank(nodes.div_ceil(2), nodes - 1),
            last_application: rank(followers, followers),
        }
    }

    /// Whether any measure holds this unknown, and so puts an upper limit on it.
    pub fn limits(&self, unknown: Unknown) -> bool {
        self.samples.iter().any(|sample| parts(sample.measure).contains(&unknown))
    }

    /// Whether it is part of a gap with no timer in it. Other measures only cap it.
    pub fn shows(&self, unknown: Unknown) -> bool {
        let mut sharp = self.samples.iter().filter(|sample| !HAVE_TIMERS.contains(&sample.measure));
        sharp.any(|sample| parts(sample.measure).contains(&unknown))
    }

    /// How many times the measure that says most about this unknown has, and whether lines state it.
    pub fn evidence(&self, unknown: Unknown) -> (usize, bool) {
        let holding = self.samples.iter().filter(|sample| parts(sample.measure).contains(&unknown));
        let rank = |sample: &&Sample| {
            let is_main = parts(sample.measure)[0] == unknown;
            (!(is_main && sample.measure.is_stated()), !is_main)
        };
        holding.min_by_key(rank).map_or((0, false), |sample| (sample.count, !rank(&sample).0))
    }

    /// The logarithm of the likelihood, but for a constant.
    pub fn score(&self, candidate: &Candidate) -> f64 {
        let [least, most] = [0, 1].map(|end| self.pieces(candidate, end));
        self.samples.iter().map(|sample| self.score_of(sample, candidate, &least, &most)).sum()
    }

    fn pieces(&self, candidate: &Candidate, end: usize) -> Pieces {
        use Unknown::*;
        let at = |unknown, deviations: f64| {
            candidate.median(unknown) * (deviations * candidate.spread(unknown)).exp()
        };
        // Work takes many steps, so their mean counts and not their median.
        let step = STEPS[end] * at(Processing, candidate.spread(Processing) / 2.0);
        let link = [self.fastest_link, 1.0][end] * LATENCY[end] * at(Latency, 0.0);
        let trip = link + step * steps::per_trip(self.nodes) as f64;
        let writing = |in_full| step * steps::before_writing_state(in_full, self.nodes) as f64;
        let (lag, sending) = (self.lag.min(at(Apply, 0.0)), steps::before_publishing(self.nodes));
        let commit = step * sending as f64 + 3.0 * trip + at(Disk, self.quorum_write) + lag;
        // A first state may have to be sent twice, and wait for the write of a vote and for the
        // application that cleared the old leader.
        let waits = [0.0, 2.0 * trip + at(Disk, 0.0) + at(Apply, 0.0)][end];
        Pieces {
            step,
            trip,
            lag: [0.3, 1.0][end] * at(Apply, 0.0),
            write: at(Disk, 0.0) + end as f64 * writing(false),
            full_write: at(Disk, 0.0) + at(FullWrite, 0.0) + end as f64 * writing(true),
            commit: commit + writing(false),
            first_commit: commit + writing(true) + at(FullWrite, self.quorum_write) + waits,
            completion: at(Apply, self.last_application) + trip,
            // The leader's own application comes first, unless the removal had to wait for a check.
            before_removal: end as f64 * (at(Apply, 0.0) - lag),
        }
    }

    fn score_of(&self, sample: &Sample, of: &Candidate, least: &Pieces, most: &Pieces) -> f64 {
        use Measure::*;
        let [compute, disk, apply] =
            [Unknown::Compute, Unknown::Disk, Unknown::Apply].map(|cost| of.median(cost));
        // The sum, without the computation of a removal.
        let sum = |pieces: &Pieces| match sample.measure {
            Compute => compute,
            Apply => apply,
            Write => pieces.write,
            CoarseWrite => disk * (of.spread(Unknown::Disk).powi(2) / 2.0).exp(),
            FullWrite => pieces.full_write,
            Commit => pieces.commit,
            FirstCommit => pieces.first_commit,
            Completion => pieces.completion,
            Round => pieces.commit + pieces.completion,
            FirstRound => pieces.first_commit + pieces.completion,
            Removal => pieces.before_removal,
            Cycle => pieces.completion + pieces.before_removal + pieces.commit,
            Pace => compute,
            Lag => pieces.lag,
            FirstWin | LateWin => 4.0 * pieces.trip + disk + compute,
            // A follower's line may end an election, so the way back to the leader is left out.
            Length => 4.0 * pieces.trip + disk + compute + pieces.first_commit,
        };
        let (low, high) = (sum(least), sum(most));

        // How much the times should vary: by the main cost's spread, and by that of small work.
        let main = parts(sample.measure)[0];
        let is_removal = matches!(sample.measure, Removal | Cycle);
        let part = if is_removal { (sample.median - high).max(compute) } else { of.median(main) };
        let share = (part / (sample.median + GRAIN)).min(1.0);
        let jitter = (GRAIN / 3.0 + 4.0 * most.step) / (sample.median + GRAIN);
        let expected = (share * of.spread(main)).hypot(jitter.min(0.5));
        let count = sample.count as f64;
        let variance =
            (2.0 * expected.powi(2) + (count - 1.0) * sample.spread.powi(2)) / (count + 1.0);
        let floor = if sample.measure.is_stated() { STATED_ERROR } else { GAP_ERROR };
        // A median varies π/2 times as much as a mean.
        let error = (std::f64::consts::FRAC_PI_2 * variance / count).sqrt().hypot(floor);
        let within = |low, high| between(sample.median, (low, high), error);

        let of_median = match sample.measure {
            measure if HAVE_TIMERS.contains(&measure) => {
                return ln_logistic(ratio(sample.median, low) / (0.1 + error));
            }
            Pace => between(sample.median, (low, PACE.0 * high + PACE.1 * most.trip), 0.1 + error),
            Removal | Cycle => {
                let is_large = of.median(Unknown::FullWrite) > 0.0;
                let each = REMOVAL.map(|((least, most), chances)| {
                    let is_possible = most >= 1.0 || self.has_loop;
                    let chance = if is_possible { chances[usize::from(is_large)] } else { 0.0 };
                    chance.ln() + within(low + least * compute, high + most * compute)
                });
                let best = each.into_iter().fold(f64::MIN, f64::max);
                best + each.iter().map(|score| (score - best).exp()).sum::<f64>().ln()
            }
            _ => within(low, high),
        };
        let tells_spread =
            matches!(sample.measure, Compute | Write | Apply | Removal | Commit | Completion);
        if tells_spread && sample.count > 2 {
            let distance = ((sample.spread + 0.01) / (expected + 0.01)).ln();
            of_median + ln_student(distance, (1.4 / (count - 1.0) + 0.1).sqrt())
        } else {
            of_median
        }
    }
}

/// The milliseconds of each piece of work that gaps are made of.
struct Pieces {
    step: f64,
    trip: f64,
    lag: f64,
    write: f64,
    full_write: f64,
    commit: f64,
    first_commit: f64,
    completion: f64,
    before_removal: f64,
}

/// The logarithm of the ratio of two times.
fn ratio(time: f64, other: f64) -> f64 {
    ((time + GRAIN) / (other + GRAIN)).ln()
}

fn ln_logistic(x: f64) -> f64 {
    x.min(0.0) - (-x.abs()).exp().ln_1p()
}

/// The logarithm of the density of `seen`, if the truth may lie anywhere from `low` to `high` and is
/// seen with a logistic error of this standard deviation. All that is on a logarithmic scale.
fn between(seen: f64, (low, high): (f64, f64), error: f64) -> f64 {
    let scale = error * 3f64.sqrt() / std::f64::consts::PI;
    let width = ratio(high, low).max(1e-6);
    let edges = ln_logistic(ratio(seen, low) / scale) + ln_logistic(ratio(high, seen) / scale);
    edges + (-(-width / scale).exp_m1() / width).ln()
}

/// The logarithm of the density of Student's t with four degrees of freedom, but for a constant. Its
/// tails are so heavy that evidence which contradicts the rest is outvoted.
pub fn ln_student(distance: f64, error: f64) -> f64 {
    -2.5 * ((distance / error).powi(2) / 4.0).ln_1p() - error.ln()
}
