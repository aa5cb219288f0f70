//! A trial's result.

/// One simulated failover. Times are milliseconds from 0, and infinite if not reached.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// When enough nodes for a quorum had given up on the leader.
    pub detection: f64,
    /// When a node first won an election.
    pub first_leader: f64,
    /// The first commit of the last term, after which no more elections follow.
    pub stable_commit: f64,
    /// The last term minus the term before the failure.
    pub terms: u32,
    /// How often a leader stood down to start a higher term.
    pub term_bumps: u32,
    /// How often a leader had to send a whole state after a diff.
    pub resends: u32,
    /// How often a vote was refused because the voter was fresher.
    pub refused_votes: u32,
    /// Messages and timers that were processed.
    pub events: u32,
    /// Whether the trial used up its allowance of events before the horizon.
    pub abandoned: bool,
    /// When the leader of the stable commit had applied that state, and so could run the next task.
    pub serving: f64,
    /// For how long, within the horizon, no leader was serving.
    pub leaderless: f64,
    /// False if, after the script, no node could win enough votes. The trial then ends at once.
    pub has_quorum: bool,
    /// Whether it ended with no leader, and with no timer on the candidates that could have won.
    pub stalled: bool,
    /// When it was abandoned, or else 0.
    pub(super) stopped: f64,
}

impl Outcome {
    pub(super) fn without_quorum(horizon: f64) -> Self {
        Self {
            detection: f64::INFINITY,
            first_leader: f64::INFINITY,
            stable_commit: f64::INFINITY,
            terms: 0,
            term_bumps: 0,
            resends: 0,
            refused_votes: 0,
            events: 0,
            abandoned: false,
            serving: f64::INFINITY,
            leaderless: horizon,
            has_quorum: false,
            stalled: false,
            stopped: 0.0,
        }
    }
}

/// The smallest of the `values` that at least a share `level` of them do not exceed.
pub(crate) fn quantile(values: &mut [f64], level: f64) -> f64 {
    *values.select_nth_unstable_by(quantile_rank(values.len(), level), f64::total_cmp).1
}

/// Where that value stands among `count` sorted ones, counted from 0.
pub(crate) fn quantile_rank(count: usize, level: f64) -> usize {
    // A product such as 0.07 × 100 lands just above the whole number that it stands for.
    let rank = (level * count as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize;
    rank.min(count).saturating_sub(1)
}
