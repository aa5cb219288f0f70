//! A trial's result.

/// An election among so many eligible `nodes` *loops* if it takes at least this many terms, whether
/// it was simulated or logged. A healthy one seldom needs half as many.
pub(crate) fn looping_terms(nodes: usize) -> u32 {
    (4 * nodes as u32).max(20)
}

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
    /// How often a leader had to send a whole state to a node that could not use the diff.
    pub resends: u32,
    /// How often a vote was refused because the voter had accepted a newer state.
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
    /// Whether the trial ended with no leader, while no candidate that could have won had an
    /// election timer running. The cluster then waits for ever.
    pub stalled: bool,
    /// How many live nodes a leader removed from the cluster, each counted once. A node that has
    /// crashed, or is frozen for good, is not live.
    pub dropped: u32,
    /// The time at which the trial was abandoned, or 0 if it was not.
    pub(crate) stopped: f64,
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
            dropped: 0,
            stopped: 0.0,
        }
    }
}
