//! A node while it handles an input, and the effects that it can have.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use super::messages::{ClusterState, Effect, Host, Message, Note, Timer};
use super::set::{Id, Members};
use super::{Buffers, Node};
use crate::failover::opensearch::events::EventKind;
use crate::failover::opensearch::observer::Observer;
use crate::failover::opensearch::steps;

/// A node together with the host that carries out its effects. It dereferences to the node, so that
/// the protocol's code reads as the node's own methods.
pub struct Handler<'h, 'a> {
    pub node: &'h mut Node<'a>,
    pub host: &'h mut Host<'a>,
}

impl<'a> Deref for Handler<'_, 'a> {
    type Target = Node<'a>;

    #[inline(always)]
    fn deref(&self) -> &Node<'a> {
        self.node
    }
}

impl DerefMut for Handler<'_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.node
    }
}

impl Handler<'_, '_> {
    /// Restarts the node from its stored term and state. The members are not stored, so it starts
    /// as the only one. Tokens go on counting, so that none from before the restart is used again.
    pub(super) fn boot(&mut self) {
        let members = Members::from_iter([self.id]);
        let stored = (self.term, Rc::new(ClusterState { members, ..(*self.accepted).clone() }));
        let (random, last_token) = (self.random.clone(), self.last_token);
        let buffers = Buffers::default();
        *self.node = Node::booted(self.id, self.config, stored, self.peers.len(), random, buffers);
        self.last_token = last_token;
        self.host.act(Effect::Process(steps::first_search(self.config.nodes)));
        self.begin_candidacy();
    }

    #[inline(always)]
    pub(super) fn send(&mut self, to: Id, message: Message) {
        self.host.act(Effect::Send { to, message });
    }

    /// Writes durably, holding the lock. Data nodes write in the background, so for them it is
    /// free.
    pub(super) fn write(&mut self, steps_to_prepare: usize, in_full: bool) {
        if self.is_eligible() {
            self.host.act(Effect::Write { steps_to_prepare, in_full });
        }
    }

    #[inline(always)]
    pub(super) fn set_timer(&mut self, after: u64, timer: Timer) {
        self.host.act(Effect::SetTimer { after, timer });
    }

    #[inline(always)]
    pub(super) fn note(&mut self, kind: EventKind, peer: impl Into<Option<Id>>) {
        self.note_with(kind, peer, 0);
    }

    /// Reports an event, unless neither a trace nor the observer needs it.
    #[inline(always)]
    pub(super) fn note_with(&mut self, kind: EventKind, peer: impl Into<Option<Id>>, detail: u64) {
        if self.config.is_traced || Observer::needs(kind, self.leader() == Some(self.id)) {
            let note = Note { kind, term: self.term, peer: peer.into(), detail };
            self.host.act(Effect::Note(note));
        }
    }

    /// Reports that the first state of `term` is computed, if the trial is to be set beside logs.
    #[inline(always)]
    pub(super) fn log_win(&mut self, term: u64) {
        if self.config.is_logged {
            let note = Note { kind: EventKind::Won, term, peer: None, detail: 0 };
            self.host.act(Effect::Note(note));
        }
    }
}
