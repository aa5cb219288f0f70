//! Whether a cluster is sound: it recovers in time from each kind of failure, and survives a pause.
//!
//! `row` assesses one failure. It has `judge` run trials until they decide, first at the stated costs
//! and then at those that `doubt` says may be true as well. `pause` needs no trials for its verdict.
//! If anything is missed, `mend` looks for settings under which it holds.

mod doubt;
mod judge;
mod mend;
pub(crate) mod pause;
mod row;

pub use doubt::Doubt;
pub use mend::Mend;
pub use pause::Pause;
pub use row::Row;

use super::engine::distribution::check_time;
use super::{Cluster, Failure, Goal};
use crate::error::{Result, require};
use crate::run::Run;

/// The failures that are checked, in the order of the rows. The last needs zones.
pub(crate) const FAILURES: [Failure; 5] =
    [Failure::Crash, Failure::Silent, Failure::RollingRestart, Failure::ColdStart, Failure::Zone];
/// About the events that each row may spend on its verdict. What one leaves goes to the next, and
/// at last to the search for a remedy.
const EVENTS: u64 = 64_000_000;
/// An hour: the most for a limit or a pause. Trials have to simulate all that time.
const LONGEST: f64 = 3_600_000.0;

/// What a cluster must do to pass. Times are milliseconds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Criteria {
    /// The longest outage after each failure. After one that is not listed, it must end within ten
    /// minutes.
    pub limits: Vec<(Failure, f64)>,
    /// The share of outages that must stay within a limit, from 0.01 to 0.999.
    pub quantile: f64,
    /// The pause that the leader and every follower must survive.
    pub pause: f64,
}

impl Default for Criteria {
    fn default() -> Self {
        let Goal { quantile, pause, .. } = Goal::default();
        Self { limits: Vec::new(), quantile, pause }
    }
}

impl Criteria {
    pub(crate) fn check(&self) -> Result<()> {
        Goal { quantile: self.quantile, ..Goal::default() }.check()?;
        check_time("pause", self.pause)?;
        require!(self.pause <= LONGEST, "pause must be at most an hour, got {} ms", self.pause);
        for &(failure, limit) in &self.limits {
            require!(FAILURES.contains(&failure), "limits has {failure:?}, which is not checked");
            require!(
                0.0 < limit && limit <= LONGEST,
                "each limit must be above 0 and at most an hour, got {limit} ms"
            );
        }
        Ok(())
    }

    fn limit(&self, failure: Failure) -> Option<f64> {
        self.limits.iter().filter(|each| each.0 == failure).map(|each| each.1).reduce(f64::min)
    }
}

/// The verdict on one row. They are ordered from the best to the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is within its limit at all the costs that may be true.
    Holds,
    /// It depends on a cost that is not known, or the trials could not tell.
    Unknown,
    /// It is beyond its limit at all the costs that may be true.
    Missed,
}

/// The answer of [`check`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Check {
    /// A crash, a silent leader, a rolling restart, a cold start and, if there are zones, the loss of
    /// a zone.
    pub rows: Vec<Row>,
    /// Whether a node that pauses keeps its place.
    pub pause: Pause,
    /// Settings under which some of what is missed would hold, if any were found.
    pub mend: Option<Mend>,
}

impl Check {
    /// Whether every row holds, and the pause too.
    pub fn passed(&self) -> bool {
        let mut standings = self.rows.iter().map(|row| row.standing).chain([self.pause.standing]);
        standings.all(|standing| standing == Standing::Holds)
    }
}

/// Checks a cluster against each kind of failure. Any node may be the leader, whichever the cluster
/// names. Work is counted in events, so the answer depends on the `seed` alone.
///
/// It is an error if a field of the cluster or the `criteria` is out of range. A limit for the loss
/// of a zone has no effect on a cluster without zones.
///
/// ```
/// use splitvote::Run;
/// use splitvote::failover::{Cluster, Criteria, Distribution, Failure, Latency, Standing, check};
///
/// let cluster = Cluster::new(5, Latency::Uniform(Distribution::constant(1.0)?))?;
/// let mut criteria = Criteria::default();
/// criteria.limits.push((Failure::Crash, 5_000.0));
/// let found = check(&cluster, &criteria, 1, &mut Run::default())?;
/// // The costs are guesses, and five nodes loop if computing a state is slow.
/// assert_eq!((found.rows[0].standing, found.passed()), (Standing::Unknown, false));
/// # Ok::<(), splitvote::Error>(())
/// ```
pub fn check(cluster: &Cluster, criteria: &Criteria, seed: u64, run: &mut Run) -> Result<Check> {
    criteria.check()?;
    cluster.check()?;
    let cluster = Cluster { leader: None, ..cluster.clone() };
    let mut failures = FAILURES.to_vec();
    failures.retain(|&failure| failure != Failure::Zone || !cluster.zones.is_empty());
    // A rolling restart costs the most, so it goes last and gets what the others left.
    failures.sort_by_key(|&failure| failure == Failure::RollingRestart);
    let (mut rows, mut events) = (Vec::new(), 0);
    for failure in failures {
        events += EVENTS;
        rows.push(Row::of(&cluster, failure, criteria, (seed, &mut events), run)?);
    }
    rows.sort_by_key(|row| FAILURES.iter().position(|&failure| failure == row.failure));
    let pause = Pause::of(&cluster, criteria.pause, seed, run)?;
    let mend = mend::search(&cluster, &rows, &pause, criteria, events, run)?;
    Ok(Check { rows, pause, mend })
}
