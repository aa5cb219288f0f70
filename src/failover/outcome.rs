//! A trial's result, gathered from its events.

use super::trace::{Event, EventKind};

/// One simulated failover. Times are milliseconds since the failure, and infinite if not reached.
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
}

impl Outcome {
    pub(super) const NOT_REACHED: Self = Self {
        detection: f64::INFINITY,
        first_leader: f64::INFINITY,
        stable_commit: f64::INFINITY,
        terms: 0,
        term_bumps: 0,
        resends: 0,
        refused_votes: 0,
        events: 0,
        abandoned: false,
    };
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

pub(super) struct Observer<'a> {
    /// Its `stable_commit` is the first commit of the highest term so far, while that can last.
    pub outcome: Outcome,
    /// How many more nodes must lose the leader before a quorum has.
    undetected: usize,
    /// A term whose leader is bound to stand down.
    doomed: Option<u64>,
    trace: Option<&'a mut Vec<Event>>,
}

impl<'a> Observer<'a> {
    pub fn new(quorum: usize, leader_survives: bool, trace: Option<&'a mut Vec<Event>>) -> Self {
        let stable_commit = if leader_survives { 0.0 } else { f64::INFINITY };
        let outcome = Outcome { stable_commit, ..Outcome::NOT_REACHED };
        Self { outcome, undetected: quorum, doomed: None, trace }
    }

    /// Whether [`Self::see`] does more with such an event than trace it.
    #[inline(always)]
    pub fn needs(kind: EventKind) -> bool {
        use EventKind::*;
        !matches!(
            kind,
            Candidate | Schedule | PreVote | PreVoteRefused | Follower | Publish | Accept | Apply
        )
    }

    pub fn see(&mut self, event: Event) {
        let outcome = &mut self.outcome;
        let latest = event.term == u64::from(outcome.terms);
        match event.kind {
            EventKind::LeaderLost if self.undetected > 0 => {
                self.undetected -= 1;
                if self.undetected == 0 {
                    outcome.detection = outcome.detection.min(event.time);
                }
            }
            // A leader that stands down by itself is lost to nobody in particular.
            EventKind::Election => outcome.detection = outcome.detection.min(event.time),
            EventKind::Vote if event.term > u64::from(outcome.terms) => {
                (outcome.terms, outcome.stable_commit) = (event.term as u32, f64::INFINITY);
            }
            EventKind::MissingVote if latest => {
                (self.doomed, outcome.stable_commit) = (Some(event.term), f64::INFINITY);
            }
            EventKind::Commit if latest && self.doomed != Some(event.term) => {
                outcome.stable_commit = outcome.stable_commit.min(event.time);
            }
            EventKind::Leader => outcome.first_leader = outcome.first_leader.min(event.time),
            EventKind::TermBump => outcome.term_bumps += 1,
            EventKind::Resend => outcome.resends += 1,
            EventKind::VoteRefused => outcome.refused_votes += 1,
            _ => {}
        }
        if let Some(trace) = &mut self.trace {
            trace.push(event);
        }
    }

    pub fn finish(self, horizon: f64) -> Outcome {
        let mut outcome = self.outcome;
        if outcome.abandoned {
            outcome.stable_commit = f64::INFINITY;
        } else if outcome.terms == 0 && outcome.stable_commit == 0.0 {
            // The leader was never lost.
            (outcome.detection, outcome.first_leader) = (0.0, 0.0);
        }
        for time in [&mut outcome.detection, &mut outcome.first_leader, &mut outcome.stable_commit]
        {
            if *time > horizon {
                *time = f64::INFINITY;
            }
        }
        outcome
    }
}
