//! One cluster that may have written the logs, and what is assumed of it before they are read.

use crate::error::Result;
use crate::failover::cluster::PROCESSING;
use crate::failover::engine::distribution::normal_quantile;
use crate::failover::{self, Cluster, Distribution, Latency};

/// A quantity that the logs may tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    Compute,
    Disk,
    Apply,
    FullWrite,
    Processing,
    Latency,
}

impl Unknown {
    pub const ALL: [Self; 6] =
        [Self::Compute, Self::Disk, Self::Apply, Self::FullWrite, Self::Processing, Self::Latency];

    /// Its distribution in a cluster. For the latency, that is the slowest link's.
    pub fn of(self, cluster: &Cluster) -> &Distribution {
        match self {
            Self::Compute => &cluster.compute,
            Self::Disk => &cluster.disk,
            Self::Apply => &cluster.apply,
            Self::FullWrite => &cluster.full_write,
            Self::Processing => &cluster.processing,
            Self::Latency => cluster.cost(failover::Cost::Latency),
        }
    }

    pub fn set(self, cluster: &mut Cluster, time: Distribution) {
        match self {
            Self::Compute => cluster.compute = time,
            Self::Disk => cluster.disk = time,
            Self::Apply => cluster.apply = time,
            Self::FullWrite => cluster.full_write = time,
            Self::Processing => cluster.processing = time,
            Self::Latency => cluster.latency = Latency::Uniform(time),
        }
    }
}

/// Every power of ten between these ends is taken to be equally likely. Times are milliseconds.
const WORK: (f64, f64) = (0.2, 1e6);
const FULL_WRITE: (f64, f64) = (10.0, 1e5);
const SHORTEST_LATENCY: f64 = 0.05;
/// The same for the standard deviation of a cost's logarithm, from nearly constant to about that of
/// the default costs.
const SPREAD: (f64, f64) = (0.008, 0.7);
/// The same for `processing`, as a multiple of its default: on most hosts, and on busy ones.
const QUIET: (f64, f64) = (0.4, 2.0);
const BUSY: (f64, f64) = (2.0, 16.0);
/// The chances that hosts are quiet, and that a full write costs nothing extra.
const QUIET_SHARE: f64 = 0.85;
const SMALL_STATE_SHARE: f64 = 0.6;

/// A point in the unit cube: one coordinate for each unknown's median, and then for the spreads of
/// computing, writing and applying. All places are equally likely before the logs are read.
pub type Place = [f64; 9];

/// The median of each [`Unknown`] in milliseconds, and the standard deviation of its logarithm.
#[derive(Clone, Copy)]
pub struct Candidate([(f64, f64); 6]);

impl Candidate {
    pub fn median(&self, of: Unknown) -> f64 {
        self.0[of as usize].0
    }

    pub fn spread(&self, of: Unknown) -> f64 {
        self.0[of as usize].1
    }

    /// The median and the p99.
    pub fn quantiles(&self, of: Unknown) -> (f64, f64) {
        (self.median(of), self.median(of) * (self.spread(of) * normal_quantile(0.99)).exp())
    }
}

/// The cluster that was given, and which of its values are to be fitted.
pub struct Prior<'c> {
    cluster: &'c Cluster,
    /// If the cluster's latency is only a guess, the most that it may be.
    longest_latency: Option<f64>,
    is_open: [bool; 6],
    given: Candidate,
}

impl<'c> Prior<'c> {
    /// Whatever the logs do not put a limit on (`is_limited`) stays as given. So does a `processing`
    /// or `full_write` that is not the default.
    pub fn new(
        cluster: &'c Cluster,
        longest_latency: Option<f64>,
        is_limited: impl Fn(Unknown) -> bool,
    ) -> Self {
        let quantiles =
            |unknown: Unknown| (unknown.of(cluster).median(), unknown.of(cluster).p99());
        let may_vary = |unknown| match unknown {
            Unknown::FullWrite => quantiles(unknown).1 == 0.0,
            Unknown::Processing => PROCESSING.is(&cluster.processing),
            Unknown::Latency => longest_latency.is_some(),
            _ => true,
        };
        let given = Unknown::ALL.map(quantiles).map(|(median, p99)| {
            (median, if median > 0.0 { (p99 / median).ln() / normal_quantile(0.99) } else { 0.0 })
        });
        let is_open = Unknown::ALL.map(|unknown| may_vary(unknown) && is_limited(unknown));
        Self { cluster, longest_latency, is_open, given: Candidate(given) }
    }

    pub fn is_open(&self, unknown: Unknown) -> bool {
        self.is_open[unknown as usize]
    }

    pub fn candidate(&self, place: &Place) -> Candidate {
        let between = |(low, high): (f64, f64), share: f64| low * (high / low).powf(share);
        let spread = |unknown: Unknown| between(SPREAD, place[6 + unknown as usize]);
        Candidate(Unknown::ALL.map(|unknown| {
            let (given, share) = (self.given.0[unknown as usize], place[unknown as usize]);
            let beyond = |usual: f64| (share - usual) / (1.0 - usual);
            match unknown {
                _ if !self.is_open(unknown) => given,
                Unknown::FullWrite if share < SMALL_STATE_SHARE => given,
                Unknown::FullWrite => {
                    (between(FULL_WRITE, beyond(SMALL_STATE_SHARE)), spread(Unknown::Disk))
                }
                Unknown::Processing => {
                    let factor = match share < QUIET_SHARE {
                        true => between(QUIET, share / QUIET_SHARE),
                        false => between(BUSY, beyond(QUIET_SHARE)),
                    };
                    // Four values to a doubling, since each needs a table of draws.
                    (given.0 * ((4.0 * factor.log2()).round() / 4.0).exp2(), given.1)
                }
                Unknown::Latency => {
                    let longest = self.longest_latency.unwrap_or(given.0);
                    (between((SHORTEST_LATENCY, longest), share), 0.0)
                }
                _ => (between(WORK, share), spread(unknown)),
            }
        }))
    }

    /// The given cluster, with this candidate's values.
    pub fn cluster_of(&self, candidate: &Candidate) -> Result<Cluster> {
        let mut cluster = self.cluster.clone();
        for unknown in Unknown::ALL.into_iter().filter(|&u| self.is_open(u)) {
            unknown.set(&mut cluster, Distribution::with_quantiles(candidate.quantiles(unknown))?);
        }
        Ok(cluster)
    }
}
