//! Gathers a trial's outcome from its events.

use super::events::{Event, EventKind};
use crate::failover::Outcome;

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
