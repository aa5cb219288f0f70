//! Works out a trial's outcome from its events. It alone decides when a commit is stable and when a
//! leader serves. Times here are in milliseconds.

use super::Engine;
use super::events::{Event, EventKind};
use super::node::messages::Note;
use super::node::set::{Id, Members, NodeSet};
use crate::failover::Outcome;
use crate::failover::engine::clock;
use crate::failover::engine::trace::{Change, Entry, Record};
use crate::prevote::Configuration;

/// A leader's time in office, from the first commit of its term.
#[derive(Clone, Copy)]
pub struct Reign {
    pub leader: Id,
    pub term: u64,
    pub commit: f64,
    /// When the leader had applied the first state of its term, or infinity until then.
    pub applied: f64,
    /// When the leader began the publication under way, if there is one.
    pub publishing: Option<f64>,
}

pub struct Observer<'a> {
    /// The outcome so far. Counts and first times are kept up to date, and `finish` adds the rest.
    pub outcome: Outcome,
    /// The latest reign. None once its leader has stood down or crashed.
    reign: Option<Reign>,
    /// Whether that leader runs and could commit a state now.
    is_in_power: bool,
    /// The latest term whose leader has found a vote missing, and so is bound to bump its term.
    doomed: Option<u64>,
    /// Since when the leader has been serving. None during an outage.
    serving_since: Option<f64>,
    /// The total length of the earlier periods of service, within the horizon.
    served: f64,
    horizon: f64,
    eligible: NodeSet,
    /// For each eligible node, those on whose checks it can count.
    steady: &'a [NodeSet],
    quorum: usize,
    /// The eligible nodes that have lost their leader, or booted with none.
    orphans: NodeSet,
    /// The members of the last committed state.
    members: Members,
    /// The nodes that have crashed, and have had no leader since. If one of them is a member, that
    /// is its old process.
    dead: Members,
    dropped: Members,
    trace: Option<&'a mut Vec<Event>>,
}

impl<'a> Observer<'a> {
    /// Starts with `leader` serving in term 0. Events are copied into `trace`, if one is given.
    pub fn new(
        (leader, members): (Id, &Members),
        steady: &'a [NodeSet],
        quorum: usize,
        horizon: f64,
        trace: Option<&'a mut Vec<Event>>,
    ) -> Self {
        Self {
            outcome: Outcome::without_quorum(horizon),
            reign: Some(Reign { leader, term: 0, commit: 0.0, applied: 0.0, publishing: None }),
            is_in_power: true,
            doomed: None,
            serving_since: Some(0.0),
            served: 0.0,
            horizon,
            eligible: NodeSet::all(steady.len()),
            steady,
            quorum,
            orphans: NodeSet::EMPTY,
            members: members.clone(),
            dead: Members::default(),
            dropped: Members::default(),
            trace,
        }
    }

    /// Whether the outcome can depend on this kind of event. Unless a trace is wanted, nodes save
    /// time by not reporting the others, so this must cover all that [`Self::see`] acts on.
    #[inline(always)]
    pub fn needs(kind: EventKind, is_leading: bool) -> bool {
        use EventKind::*;
        match kind {
            Schedule | PreVote | PreVoteRefused | FollowerLost => false,
            Accept | Apply => is_leading,
            _ => true,
        }
    }

    /// The reign that will be the last if nothing else happens, even if its leader is frozen or cut
    /// off for now.
    #[inline(always)]
    pub fn lasting_reign(&self) -> Option<Reign> {
        self.reign.filter(|reign| self.doomed != Some(reign.term))
    }

    /// The lasting reign, if its leader is in power. Its first commit is the stable commit.
    #[inline(always)]
    pub fn stable_reign(&self) -> Option<Reign> {
        self.lasting_reign().filter(|_| self.is_in_power)
    }

    /// Takes in what the engine has recorded since the last call.
    pub fn read(&mut self, engine: &mut Engine) {
        for &Record { time, node, ref entry } in engine.host.trace.iter() {
            let time = clock::millis(time);
            let note = match *entry {
                Entry::Note(note) => note,
                Entry::Fault { change, leader } => {
                    self.see_fault(time, node, change, engine);
                    let (kind, detail) = name(change);
                    let peer =
                        (!matches!(kind, EventKind::Up | EventKind::Healed)).then_some(leader);
                    Note { kind, term: engine.nodes[usize::from(node)].term(), peer, detail }
                }
            };
            self.see(time, node, note, engine);
            if let Some(trace) = &mut self.trace {
                let (Note { kind, term, detail, .. }, peer) = (note, note.peer.map(usize::from));
                trace.push(Event { time, node: node.into(), kind, term, peer, detail });
            }
        }
        engine.host.trace.clear();
    }

    fn see_fault(&mut self, time: f64, node: Id, change: Change, engine: &Engine) {
        match change {
            Change::Crashed => {
                self.orphans.remove(node);
                self.dead.insert(node);
                self.reign.take_if(|reign| reign.leader == node);
            }
            Change::Booted => self.orphan(time, node),
            _ => {}
        }
        self.review(time, engine);
    }

    #[inline(always)]
    fn see(&mut self, time: f64, node: Id, Note { kind, term, peer, .. }: Note, engine: &Engine) {
        match kind {
            EventKind::Follower | EventKind::Leader => self.dead.remove(node),
            EventKind::Commit => self.see_members(node, engine),
            _ => {}
        }
        let outcome = &mut self.outcome;
        let is_later = self.reign.is_none_or(|reign| reign.term < term);
        let own_reign = self.reign.as_mut().filter(|reign| reign.leader == node);
        match (kind, own_reign) {
            (EventKind::LeaderLost, _) => self.orphan(time, node),
            (EventKind::Follower, _) => self.orphans.remove(node),
            // A leader may stand down or hand over without any follower giving up on it. The start
            // of the election then counts as the detection.
            (EventKind::Election | EventKind::Abdicate, _) => {
                outcome.detection = outcome.detection.min(time)
            }
            (EventKind::Vote, _) => {
                outcome.terms = outcome.terms.max(term as u32);
                // The voter will refuse the leader's states, which may cost the leader its quorum.
                if self.reign.is_some_and(|reign| reign.term < term) {
                    self.review(time, engine);
                }
            }
            (EventKind::Leader, _) => outcome.first_leader = outcome.first_leader.min(time),
            (EventKind::Commit, _) if is_later => {
                let (leader, applied) = (node, f64::INFINITY);
                self.reign = Some(Reign { leader, term, commit: time, applied, publishing: None });
                self.review(time, engine);
            }
            (EventKind::Publish, Some(reign)) => reign.publishing = Some(time),
            // The leader's new state may change the voters, to ones that it cannot reach.
            (EventKind::Accept, Some(_)) => self.review(time, engine),
            (EventKind::Apply, Some(reign)) if peer == Some(node) => {
                (reign.publishing, reign.applied) = (None, reign.applied.min(time));
                self.review(time, engine);
            }
            (EventKind::Candidate, Some(_)) => self.stand_down(time, engine),
            (EventKind::MissingVote, _) => self.doomed = self.doomed.max(Some(term)),
            (EventKind::TermBump, _) => outcome.term_bumps += 1,
            (EventKind::Resend, _) => outcome.resends += 1,
            (EventKind::VoteRefused, _) => outcome.refused_votes += 1,
            _ => {}
        }
    }

    /// Counts the live nodes that are no members of the state that `leader` has just committed.
    fn see_members(&mut self, leader: Id, engine: &Engine) {
        let Some(members) = engine.nodes[usize::from(leader)].publishes_to() else { return };
        let removed = self.members.without(members).without(&self.dead);
        for node in removed.iter().filter(|&node| engine.host.is_live(node)) {
            self.outcome.dropped += u32::from(!self.dropped.contains(node));
            self.dropped.insert(node);
        }
        self.members = members.clone();
    }

    /// Ends the reign. If its leader is publishing, the outage dates from the start of that
    /// publication, since it has completed no task since.
    pub fn stand_down(&mut self, time: f64, engine: &Engine) {
        let since = self.reign.take().and_then(|reign| reign.publishing);
        self.review(since.unwrap_or(time), engine);
    }

    /// Notes that `node` has no leader. The failure counts as detected once a quorum has none.
    fn orphan(&mut self, time: f64, node: Id) {
        self.orphans.insert(node);
        if (self.orphans & self.eligible).size() >= self.quorum {
            self.outcome.detection = self.outcome.detection.min(time);
        }
    }

    /// Works out afresh whether a leader is in power, and keeps count of the time served.
    pub fn review(&mut self, time: f64, engine: &Engine) {
        self.is_in_power = self.reign.is_some_and(|Reign { leader, term, .. }| {
            let would_accept = |&node: &Id| {
                engine.host.reaches(leader, node) && engine.nodes[usize::from(node)].term() <= term
            };
            let state = engine.nodes[usize::from(leader)].accepted();
            let followers = self.steady[usize::from(leader)].iter().filter(would_accept);
            would_accept(&leader) && state.has_quorum(followers.collect())
        });
        if self.is_in_power && self.reign.is_some_and(|reign| reign.applied.is_finite()) {
            self.serving_since.get_or_insert(time);
        } else if let Some(since) = self.serving_since.take() {
            self.served += (time.min(self.horizon) - since).max(0.0);
        }
    }

    /// Completes the outcome. A time beyond the horizon becomes infinite.
    pub fn finish(self) -> Outcome {
        let mut outcome = self.outcome;
        if let Some(reign) = self.stable_reign().filter(|_| !outcome.abandoned) {
            (outcome.stable_commit, outcome.serving) = (reign.commit, reign.applied);
            if reign.term == 0 {
                // The leader was never lost.
                (outcome.detection, outcome.first_leader) = (0.0, 0.0);
            }
        }
        // Up to the end of the last outage, any time that was not served was leaderless.
        let last_outage_ends = self.serving_since.unwrap_or(self.horizon).min(self.horizon);
        outcome.leaderless = (last_outage_ends - self.served).max(0.0);
        let Outcome { detection, first_leader, stable_commit, serving, .. } = &mut outcome;
        for time in [detection, first_leader, stable_commit, serving] {
            if *time > self.horizon {
                *time = f64::INFINITY;
            }
        }
        outcome
    }
}

/// The kind and detail under which a trace shows what the script did.
fn name(change: Change) -> (EventKind, u64) {
    match change {
        Change::Crashed | Change::Down => (EventKind::Down, 0),
        Change::Booted | Change::Up => (EventKind::Up, 0),
        Change::Cut(side) => (EventKind::Cut, side as u64),
        Change::Lossy(rate) => (EventKind::Lossy, (100.0 * rate).round() as u64),
        Change::Slow => (EventKind::Slow, 0),
        Change::Healed => (EventKind::Healed, 0),
        Change::Excluded => (EventKind::Excluded, 0),
    }
}
