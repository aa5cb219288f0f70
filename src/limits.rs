//! The allowed ranges of whole-number arguments, which `docs/limits.md` lists for users. The
//! bindings export those that Python checks too, so that each is written once.

use crate::error::{Result, require};
use crate::model::H;

/// A range that includes both of its ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limit {
    pub min: u64,
    pub max: u64,
}

impl Limit {
    pub const fn new(min: u64, max: u64) -> Self {
        Self { min, max }
    }

    pub fn check(self, name: &str, value: u64) -> Result<()> {
        let Self { min, max } = self;
        require!((min..=max).contains(&value), "{name} must be from {min} to {max}, got {value}");
        Ok(())
    }
}

/// A timer's bound in milliseconds. This is the range that the Lean theorems cover.
pub(crate) const BOUND: Limit = Limit::new(1, H);
pub(crate) const CANDIDATES: Limit = Limit::new(0, 100_000);
pub(crate) const ROUNDS: Limit = Limit::new(0, 10_000);
pub(crate) const TRIALS: Limit = Limit::new(1, 10u64.pow(15));
pub(crate) const THREADS: Limit = Limit::new(1, 1024);
/// Fire times that one call to `Round::sample` may return: 2 GiB.
pub(crate) const SAMPLED_TIMES: Limit = Limit::new(0, 1 << 28);
/// Candidates × rounds for an adversary, which may keep that many draws for each trial of a batch.
pub(crate) const HISTORY: Limit = Limit::new(0, 50_000);
/// Candidates for the conditional estimator, whose set-up is quadratic in their number.
pub(crate) const CONDITIONAL_CANDIDATES: Limit = Limit::new(0, 1_000);
/// Candidates for `smallest_m_min` by the exact probability. The search may need that as a
/// fraction, whose cost is cubic in their number.
pub(crate) const SEARCHED_CANDIDATES: Limit = Limit::new(1, 1_000);
/// Candidates for `worst_case_bound` as a fraction, whose cost is cubic in their number.
pub(crate) const WORST_CASE_CANDIDATES: Limit = Limit::new(0, 2_000);
/// The times in a law's table, and the whole milliseconds at which a continuous law is tabulated.
pub(crate) const LAW: Limit = Limit::new(1, 10_000_000);
pub(crate) const TABULATED: Limit = Limit::new(1, 1 << 22);
/// Candidates with laws of their own, each of which has tables.
pub(crate) const LAWS: Limit = Limit::new(0, 1_000);
/// The live servers of a sampled vote, in which each pair has a latency.
pub(crate) const VOTERS: Limit = Limit::new(0, 200);
/// Trials of a wait.
pub(crate) const WAITS: Limit = Limit::new(1, 100_000_000);
/// The nodes of a simulated cluster that are eligible to lead.
pub(crate) const NODES: Limit = Limit::new(1, 100);
pub(crate) const DATA_NODES: Limit = Limit::new(0, 5_000);
/// The faults in one script.
pub(crate) const FAULTS: Limit = Limit::new(0, 10_000);
/// Simulated failovers in one call. Each one's result is kept, so memory grows with their number.
pub(crate) const FAILOVERS: Limit = Limit::new(1, 10_000_000);
/// Log lines about elections and members, all of which are kept in memory.
pub(crate) const LOG_ENTRIES: Limit = Limit::new(0, 10_000_000);
/// The round trips that a simulated node takes to connect to a peer and find it.
pub(crate) const PROBE_ROUND_TRIPS: Limit = Limit::new(1, 20);
