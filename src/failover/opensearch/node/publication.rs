//! Publishing a cluster state, on both ends. The leader sends the state to its *targets*, the
//! members including itself. Once a quorum has acknowledged it, the leader sends them a commit. The
//! publication ends when every target has applied the state or failed, or when it times out.

use std::rc::Rc;

use super::applier::Job;
use super::messages::{
    ClusterState, Effect, Joins, Message, PublishAnswer, Published, Stamp, Timer,
};
use super::modes::Mode;
use super::set::{Id, Members, NodeSet};
use super::tasks::Work;
use super::{Handler, Node};
use crate::failover::opensearch::events::EventKind;
use crate::failover::opensearch::steps;
use crate::model::settings::Setting;
use crate::prevote::Configuration;

pub struct Publication {
    state: Rc<ClusterState>,
    /// The state's index in `Config::published`.
    place: Published,
    joins: Joins,
    /// Targets that have neither applied the state nor failed.
    active: Members,
    acknowledged: Members,
    /// Votes that came with acknowledgements. They count when the publication ends.
    votes: NodeSet,
    committed: bool,
    /// Whether the leader has answered its own commit message. If it has not by the end, the
    /// publication has failed.
    is_own_done: bool,
}

impl Node<'_> {
    /// Whether the node is publishing a state, and would have to stand down if that timed out now.
    pub fn awaits_own_commit(&self) -> bool {
        matches!(&self.tasks.work, Work::Publishing(publication) if !publication.is_own_done)
    }

    /// The members of the state that it is publishing, if any.
    pub fn publishes_to(&self) -> Option<&Members> {
        match &self.tasks.work {
            Work::Publishing(publication) => Some(&publication.state.members),
            _ => None,
        }
    }

    /// Whether the node can read a published state: it is whole (no `base`), or is a diff against
    /// the state that the node holds.
    pub(super) fn can_read(&self, leader: Id, base: Option<Stamp>) -> bool {
        base.is_none_or(|base| {
            base == self.accepted.stamp() && (self.has_base || leader == self.id)
        })
    }
}

impl Handler<'_, '_> {
    pub(super) fn publish(&mut self, state: ClusterState, joins: Joins) {
        let (state, place) = (Rc::new(state), self.config.published.borrow().len() as Published);
        self.config.published.borrow_mut().push(state.clone());
        self.host.act(Effect::Process(steps::before_publishing(self.config.nodes)));
        self.note_with(EventKind::Publish, None, state.coordination.version);
        self.check_members(&state.members);
        if self.config.rules.refuses_leaver {
            self.tasks.leaving = self.accepted.members.without(&state.members);
        }
        self.set_timer(self.setting(Setting::PublishTimeout), Timer::PublishTimeout(state.stamp()));
        let active = state.members.without(&self.faulty);
        // If the members not known to be faulty are no quorum, the leader sends nothing, and
        // `review_publication` makes it stand down.
        let may_commit = state.has_quorum(active.first);
        for target in active.iter().take_while(|_| may_commit) {
            // Members of the previous state get a diff against it, and new ones the whole state.
            let base = self.accepted.members.contains(target).then_some(self.accepted.stamp());
            self.request(target, Message::Publish { state: place, base });
        }
        self.tasks.work = Work::Publishing(Publication {
            state,
            place,
            joins,
            active,
            acknowledged: Members::default(),
            votes: NodeSet::EMPTY,
            committed: false,
            is_own_done: false,
        });
        self.review_publication();
    }

    pub(super) fn on_publish(&mut self, leader: Id, place: Published, base: Option<Stamp>) {
        let state = self.config.published.borrow()[place as usize].clone();
        let stamp = state.stamp();
        let answer = self.accept(leader, state, base);
        self.send(leader, Message::PublishReply { stamp, answer });
    }

    /// Writes a published state and follows its sender, unless the state is unreadable or out of
    /// date.
    fn accept(
        &mut self,
        leader: Id,
        state: Rc<ClusterState>,
        base: Option<Stamp>,
    ) -> PublishAnswer {
        if !self.can_read(leader, base) {
            return PublishAnswer::NeedsFullState;
        }
        let (term, version) = state.stamp();
        self.ensure_term(leader, term);
        let deposed = leader == self.id && self.mode != Mode::Leader;
        if term != self.term || state.stamp() <= self.accepted.stamp() || deposed {
            return PublishAnswer::Refused;
        }
        let in_full = self.accepted.coordination.term < term;
        let warm_up = if self.has_base { 0 } else { steps::first_write(self.config.nodes) };
        (self.accepted, self.has_base) = (state, true);
        self.note_with(EventKind::Accept, leader, version);
        let steps = steps::before_writing_state(in_full, self.config.nodes);
        self.write(steps + warm_up, in_full);
        if leader != self.id {
            self.become_follower(leader);
        }
        PublishAnswer::Accepted { with_vote: self.vote_for(leader, term).is_some() }
    }

    fn publication(&mut self) -> Option<&mut Publication> {
        match &mut self.tasks.work {
            Work::Publishing(publication) => Some(publication),
            _ => None,
        }
    }

    fn publication_of(&mut self, stamp: Stamp) -> Option<&mut Publication> {
        self.publication().filter(|publication| publication.state.stamp() == stamp)
    }

    pub(super) fn on_publish_reply(&mut self, from: Id, stamp: Stamp, answer: PublishAnswer) {
        let vote = NodeSet::only(from) & self.config.eligible;
        let Some(publication) = self.publication_of(stamp).filter(|p| p.active.contains(from))
        else {
            return;
        };
        match answer {
            PublishAnswer::Refused => self.finish_target(from),
            PublishAnswer::NeedsFullState => {
                let state = publication.place;
                self.note_with(EventKind::Resend, from, stamp.1);
                self.request(from, Message::Publish { state, base: None });
            }
            PublishAnswer::Accepted { with_vote } => {
                publication.acknowledged.insert(from);
                if with_vote {
                    publication.votes = publication.votes | vote;
                }
                self.on_acknowledged(from, stamp);
                if !with_vote && !(vote - self.votes).is_empty() {
                    // This eligible node voted for a rival, and only a new term lets it vote again.
                    // So the leader bumps its term after this publication (the server's
                    // `onMissingJoin`).
                    self.note(EventKind::MissingVote, from);
                    self.see_term(stamp.0 + 1);
                }
            }
        }
    }

    /// Commits once a quorum has acknowledged the state. A later target is sent the commit at once.
    fn on_acknowledged(&mut self, from: Id, stamp: Stamp) {
        let Some(publication) = self.publication() else { return };
        if publication.committed {
            self.request(from, Message::Commit(stamp));
        } else if publication.state.has_quorum(publication.acknowledged.first) {
            publication.committed = true;
            let failed = publication.acknowledged.without(&publication.active);
            let targets = publication.acknowledged.without(&failed);
            let voters = publication.state.coordination.accepted.size() as u64;
            self.note_with(EventKind::Commit, None, voters);
            targets.iter().for_each(|target| self.request(target, Message::Commit(stamp)));
        }
    }

    /// A follower replies once it has applied the state. The leader replies to itself at once, and
    /// applies the state only when the publication ends.
    pub(super) fn on_commit(&mut self, leader: Id, stamp: Stamp) {
        if stamp == self.accepted.stamp() && stamp.0 == self.term {
            let voters = self.accepted.coordination.accepted;
            if self.accepted.coordination.committed != voters {
                // The commit changes the committed voting configuration, which must be stored.
                Rc::make_mut(&mut self.accepted).coordination.committed = voters;
                self.write(0, false);
            }
            self.want_accepted_state();
            if leader != self.id {
                return self.queue_job(Job::Commit(leader, stamp));
            }
        }
        self.send(leader, Message::CommitReply(stamp));
    }

    pub(super) fn on_commit_reply(&mut self, from: Id, stamp: Stamp) {
        let is_own = from == self.id;
        if let Some(publication) = self.publication_of(stamp) {
            publication.is_own_done |= is_own;
            self.finish_target(from);
        }
    }

    /// Stops waiting for a target, which has applied the state or failed.
    pub(super) fn finish_target(&mut self, target: Id) {
        if let Some(publication) = self.publication() {
            publication.active.remove(target);
            self.review_publication();
        }
    }

    pub(super) fn on_publish_timeout(&mut self, stamp: Stamp) {
        if self.publication_of(stamp).is_some() {
            self.end_publication();
        }
    }

    /// Ends the publication if it is complete, or can no longer commit.
    fn review_publication(&mut self) {
        let is_over = |p: &mut Publication| {
            p.active.is_empty() || !p.committed && !p.state.has_quorum(p.active.first)
        };
        if self.publication().is_some_and(is_over) {
            self.end_publication();
        }
    }

    /// Ends the publication under way, if any, without waiting for more targets. The leader applies
    /// the state if it has handled its own commit, and otherwise stands down.
    pub(super) fn end_publication(&mut self) {
        let publication = match std::mem::take(&mut self.tasks.work) {
            Work::Publishing(publication) => publication,
            other => return self.tasks.work = other,
        };
        let stamp = publication.state.stamp();
        if publication.is_own_done {
            if stamp.0 == self.term {
                self.votes = self.votes | publication.votes;
            }
            self.tasks.work = Work::Applying(publication.joins);
            self.queue_job(Job::Own(stamp));
        } else {
            self.become_candidate();
            self.end_task(publication.joins);
        }
    }
}
