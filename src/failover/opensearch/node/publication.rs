//! Publishing and committing a cluster state, on both ends.

use super::leadership::Draft;
use super::protocol::{ClusterState, Effect, JoinRequest, Message, PublishAnswer, Stamp, Timer};
use super::set::{Id, NodeSet};
use super::{Mode, Node};
use crate::failover::opensearch::events::EventKind;
use crate::model::settings::Setting;
use crate::prevote::Configuration;

const STEPS_TO_SERIALISE_A_MEMBER: usize = 3;

pub struct Publication {
    state: ClusterState,
    pub joins: Vec<(Id, JoinRequest)>,
    /// Targets that have neither applied the state nor failed.
    active: NodeSet,
    acknowledged: NodeSet,
    /// Votes that came with acknowledgements. They count when the publication ends.
    votes: NodeSet,
    committed: bool,
}

impl Node<'_> {
    pub(super) fn publish(&mut self, Draft { state, joins }: Draft) {
        self.note_with(EventKind::Publish, None, state.coordination.version);
        self.check_members(state.members);
        self.set_timer(Setting::PublishTimeout, Timer::PublishTimeout(state.stamp()));
        let active = state.members - self.faulty;
        for target in active.iter() {
            let base = self.accepted.members.contains(target).then_some(self.accepted.stamp());
            self.send(target, Message::Publish { state, base });
        }
        let (acknowledged, votes) = (NodeSet::EMPTY, NodeSet::EMPTY);
        self.publication =
            Some(Publication { state, joins, active, acknowledged, votes, committed: false });
        self.review_publication();
    }

    pub(super) fn on_publish(&mut self, leader: Id, state: &ClusterState, base: Option<Stamp>) {
        let answer = self.accept(leader, state, base);
        self.send(leader, Message::PublishReply { stamp: state.stamp(), answer });
    }

    fn accept(&mut self, leader: Id, state: &ClusterState, base: Option<Stamp>) -> PublishAnswer {
        if base.is_some_and(|base| base != self.accepted.stamp()) {
            return PublishAnswer::NeedsFullState;
        }
        let (term, version) = state.stamp();
        self.ensure_term(leader, term);
        let deposed = leader == self.id && self.mode != Mode::Leader;
        if term != self.term || state.stamp() <= self.accepted.stamp() || deposed {
            return PublishAnswer::Refused;
        }
        self.accepted = *state;
        self.note_with(EventKind::Accept, leader, version);
        let steps = STEPS_TO_SERIALISE_A_MEMBER * self.checks.len();
        self.effects.extend([Effect::Process(steps), Effect::Write]);
        if leader != self.id {
            self.become_follower(leader);
        }
        PublishAnswer::Accepted { with_vote: self.vote_for(leader, term).is_some() }
    }

    fn publication_of(&mut self, stamp: Stamp) -> Option<&mut Publication> {
        self.publication.as_mut().filter(|publication| publication.state.stamp() == stamp)
    }

    pub(super) fn on_publish_reply(&mut self, from: Id, stamp: Stamp, answer: PublishAnswer) {
        let Some(publication) = self.publication_of(stamp).filter(|p| p.active.contains(from))
        else {
            return;
        };
        match answer {
            PublishAnswer::Refused => self.finish_target(from),
            PublishAnswer::NeedsFullState => {
                let state = publication.state;
                self.note_with(EventKind::Resend, from, stamp.1);
                self.send(from, Message::Publish { state, base: None });
            }
            PublishAnswer::Accepted { with_vote } => {
                publication.acknowledged.insert(from);
                if with_vote {
                    publication.votes.insert(from);
                }
                self.on_acknowledged(from, stamp);
                if !with_vote && !self.votes.contains(from) {
                    // It voted for the loser, and only a new term lets it vote again.
                    self.note(EventKind::MissingVote, from);
                    self.see_term(stamp.0 + 1);
                }
            }
        }
    }

    fn on_acknowledged(&mut self, from: Id, stamp: Stamp) {
        let Some(publication) = &mut self.publication else { return };
        if publication.committed {
            self.send(from, Message::Commit(stamp));
        } else if publication.state.has_quorum(publication.acknowledged) {
            publication.committed = true;
            let targets = publication.acknowledged & publication.active;
            let voters = publication.state.coordination.accepted.size() as u64;
            self.note_with(EventKind::Commit, None, voters);
            targets.iter().for_each(|target| self.send(target, Message::Commit(stamp)));
        }
    }

    pub(super) fn on_commit(&mut self, leader: Id, stamp: Stamp) {
        if stamp == self.accepted.stamp() && stamp.0 == self.term {
            let coordination = &mut self.accepted.coordination;
            if coordination.committed != coordination.accepted {
                coordination.committed = coordination.accepted;
                self.effects.push(Effect::Write);
            }
            if matches!(self.mode, Mode::Follower(_)) {
                self.apply(stamp);
            }
        }
        self.send(leader, Message::CommitReply(stamp));
    }

    fn apply(&mut self, (_, version): Stamp) {
        self.note_with(EventKind::Apply, None, version);
        self.scheduler = None;
    }

    pub(super) fn on_commit_reply(&mut self, from: Id, stamp: Stamp) {
        if self.publication_of(stamp).is_some() {
            self.finish_target(from);
        }
    }

    /// The target has applied the state, or failed.
    pub(super) fn finish_target(&mut self, target: Id) {
        if let Some(publication) = &mut self.publication {
            publication.active.remove(target);
            self.review_publication();
        }
    }

    pub(super) fn on_publish_timeout(&mut self, stamp: Stamp) {
        if let Some(publication) = self.publication_of(stamp) {
            publication.active = NodeSet::EMPTY;
            self.review_publication();
        }
    }

    /// Ends the publication if it is complete, or can no longer commit.
    fn review_publication(&mut self) {
        if self.publication.as_ref().is_some_and(|p| !p.committed && !p.state.has_quorum(p.active))
        {
            return self.become_candidate();
        }
        if let Some(publication) = self.publication.take_if(|p| p.active.is_empty()) {
            self.votes = self.votes | publication.votes;
            self.apply(publication.state.stamp());
            self.answer_joins(publication.joins);
            // A bump that had to wait for the publication happens now.
            self.see_term(self.term);
            self.start_next_task();
        }
    }
}
