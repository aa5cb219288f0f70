//! The one thread on which a node applies states, in order, while elections go on.

use std::collections::VecDeque;

use super::Handler;
use super::messages::{ClusterState, Effect, JoinRequest, Message, Stamp, Timer};
use super::modes::Mode;
use super::set::{Id, Members};
use crate::failover::opensearch::events::EventKind;
use crate::failover::opensearch::steps;

/// A job for the applier thread. Its kind decides what the node does when the job ends.
#[derive(Clone, Copy)]
pub enum Job {
    /// The node has become a candidate, and its state must stop naming a leader.
    Leaderless,
    /// Another node has committed a state, and waits for the reply.
    Commit(Id, Stamp),
    /// The node's own publication has ended, and it applies that state last of all the members.
    Own(Stamp),
    /// Applies nothing, and only holds a join back until the jobs before it are done.
    Join(Id, JoinRequest),
}

/// The thread's queue. The first job is the one under way.
pub type Jobs = VecDeque<Job>;

pub struct Applier {
    pub jobs: Jobs,
    /// The members of the newest committed state. A job applies whatever is newest when its turn
    /// comes, and so costs nothing if an earlier job has already done that.
    wanted: Members,
    /// Whether the newest state to apply names a leader.
    pub names_leader: bool,
    /// Whether no job has begun to apply that newest state yet.
    is_behind: bool,
    /// The members of the last state that a job began to apply.
    applied: Members,
    /// New members to which the job under way must connect first.
    awaited: Members,
}

impl Applier {
    pub fn new(state: &ClusterState, mut jobs: Jobs) -> Self {
        jobs.clear();
        Self {
            jobs,
            wanted: state.members.clone(),
            names_leader: false,
            is_behind: false,
            applied: state.members.clone(),
            awaited: Members::default(),
        }
    }
}

impl Handler<'_, '_> {
    /// Makes the accepted state, now committed, the one for the next job to apply.
    pub(super) fn want_accepted_state(&mut self) {
        self.applier.wanted = self.accepted.members.clone();
        (self.applier.names_leader, self.applier.is_behind) = (self.mode != Mode::Candidate, true);
    }

    /// A new candidate applies a copy of its state that names no leader, unless it names none
    /// already.
    pub(super) fn apply_leaderless_state(&mut self) {
        if std::mem::take(&mut self.applier.names_leader) {
            self.applier.is_behind = true;
            self.queue_job(Job::Leaderless);
        }
    }

    /// Sends a join once the jobs queued so far are done, as Elasticsearch does from 8.3.
    pub(super) fn join_once_applied(&mut self, target: Id, request: JoinRequest) {
        if self.applier.jobs.is_empty() {
            self.request(target, Message::Join(request));
        } else {
            self.queue_job(Job::Join(target, request));
        }
    }

    pub(super) fn queue_job(&mut self, job: Job) {
        self.applier.jobs.push_back(job);
        if self.applier.jobs.len() == 1 {
            self.start_job();
        }
    }

    fn start_job(&mut self) {
        let job = self.applier.jobs[0];
        if matches!(job, Job::Join(..)) || !std::mem::take(&mut self.applier.is_behind) {
            // There is nothing new to apply, so the job ends at once.
            return self.set_timer(0, Timer::Applied);
        }
        if !matches!(job, Job::Leaderless) && !std::mem::replace(&mut self.has_applied, true) {
            self.host.act(Effect::Process(steps::FIRST_APPLICATION));
        }
        let missing = match job {
            Job::Leaderless => Members::default(),
            _ => self.adopt_members(),
        };
        if self.applier.awaited.is_empty() {
            self.host.act(Effect::Apply(Timer::Applied));
        }
        // The node connects to every member that lacks a connection, but the job waits only for
        // those that are new in this state.
        missing.iter().for_each(|peer| self.connect(peer));
    }

    /// Takes on the members of the newest state: drops the connections to nodes that have left,
    /// sets `awaited`, and returns the members to which there is no connection.
    fn adopt_members(&mut self) -> Members {
        let (members, peers) = (self.applier.wanted.clone(), self.peers.len() as Id);
        let before = std::mem::replace(&mut self.applier.applied, members.clone());
        for peer in before.without(&members).iter().take_while(|&peer| peer < peers) {
            self.peer(peer).is_connected = false;
        }
        let is_missing = |&peer: &Id| !self.is_connected(peer) && members.contains(peer);
        let missing: Members = (0..peers).filter(is_missing).collect();
        self.applier.awaited = missing.without(&before);
        missing
    }

    /// Called when an attempt to connect to `peer` has succeeded or failed. The job goes on once it
    /// awaits no other.
    pub(super) fn resume_applying(&mut self, peer: Id) {
        if self.applier.awaited.contains(peer) {
            self.applier.awaited.remove(peer);
            if self.applier.awaited.is_empty() {
                self.host.act(Effect::Apply(Timer::Applied));
            }
        }
    }

    pub(super) fn on_applied(&mut self) {
        let Some(job) = self.applier.jobs.pop_front() else { return };
        if !self.applier.jobs.is_empty() {
            self.start_job();
        }
        match job {
            Job::Leaderless => {}
            Job::Join(target, request) => self.request(target, Message::Join(request)),
            Job::Commit(leader, stamp) => {
                self.note_with(EventKind::Apply, leader, stamp.1);
                self.end_election(false);
                self.send(leader, Message::CommitReply(stamp));
            }
            Job::Own(stamp) => {
                self.note_with(EventKind::Apply, self.id, stamp.1);
                self.end_election(true);
                self.on_own_state_applied();
            }
        }
    }
}
