//! A node while it handles an input, and the effects that it can have.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use super::messages::{ClusterState, Effect, Host, Message, Note, Stamp, Timer};
use super::set::{Id, Members};
use super::{Buffers, Node};
use crate::failover::opensearch::events::EventKind;
use crate::failover::opensearch::observer::Observer;

/// It stands for the node, so that the protocol reads as that node's own methods.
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
    /// Members are not stored, so it starts as the only one.
    pub(super) fn boot(&mut self) {
        let members = Members::from_iter([self.id]);
        let stored = (self.term, Rc::new(ClusterState { members, ..(*self.accepted).clone() }));
        let (random, last_token) = (self.random.clone(), self.last_token);
        let buffers = Buffers::default();
        *self.node = Node::booted(self.id, self.config, stored, self.peers.len(), random, buffers);
        self.last_token = last_token;
        self.begin_candidacy();
    }

    #[inline(always)]
    pub(super) fn send(&mut self, to: Id, message: Message) {
        self.host.act(Effect::Send { to, message });
    }

    /// Data nodes write in the background.
    pub(super) fn write(&mut self, steps_to_prepare: usize) {
        if self.is_eligible() {
            self.host.act(Effect::Write { steps_to_prepare });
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

    #[inline(always)]
    pub(super) fn note_with(&mut self, kind: EventKind, peer: impl Into<Option<Id>>, detail: u64) {
        if self.config.is_traced || Observer::needs(kind, self.leader() == Some(self.id)) {
            let note = Note { kind, term: self.term, peer: peer.into(), detail };
            self.host.act(Effect::Note(note));
        }
    }

    #[inline(always)]
    pub(super) fn log(&mut self, kind: EventKind, (term, version): Stamp) {
        if self.config.is_logged {
            self.host.act(Effect::Note(Note { kind, term, peer: None, detail: version }));
        }
    }
}
