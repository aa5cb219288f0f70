//! Connections to peers. Each node opens its own *lasting* connection to a peer, without which a
//! request fails at once. A probe makes the same handshakes on a separate, temporary connection.

use super::messages::{Effect, Handshake, Message, Timer, Token};
use super::set::Id;
use super::{Handler, Node};
use crate::failover::opensearch::steps;
use crate::model::settings::Setting;

/// The default `transport.connect_timeout` in milliseconds, which bounds each round trip of opening
/// a lasting connection.
const CONNECT_TIMEOUT: u64 = 30_000;

impl Node<'_> {
    #[inline(always)]
    pub(super) fn is_connected(&self, peer: Id) -> bool {
        peer == self.id || self.peers[usize::from(peer)].is_connected
    }

    pub(super) fn is_opening(&self, peer: Id, token: Token) -> bool {
        self.peers[usize::from(peer)].opening == Some(token)
    }
}

impl Handler<'_, '_> {
    /// Sends a request, or fails it if there is no connection. A reply returns on the connection of
    /// its request, and so uses [`Self::send`] directly.
    #[inline(always)]
    pub(super) fn request(&mut self, to: Id, message: Message) {
        if self.is_connected(to) {
            self.send(to, message);
        } else {
            self.set_timer(0, Timer::NotConnected(to));
        }
    }

    /// Opens a lasting connection, unless that is under way. It ends in [`Self::on_opened`].
    pub(super) fn connect(&mut self, peer: Id) {
        if self.peer(peer).opening.is_none() {
            self.peer(peer).opening = Some(self.begin_handshakes(peer, false));
        }
    }

    pub(super) fn begin_handshakes(&mut self, peer: Id, is_probe: bool) -> Token {
        self.host.act(Effect::Process(steps::OPEN_SOCKET));
        self.shake_hands(peer, self.config.probe_round_trips - 1, is_probe)
    }

    /// Starts one round trip with its timeout, and returns the token that both carry.
    fn shake_hands(&mut self, peer: Id, remaining: u8, is_probe: bool) -> Token {
        let token = self.new_token();
        let step = Handshake { token, remaining };
        self.send(peer, Message::Handshake(step));
        let timeout = match (is_probe, step.is_the_servers()) {
            (true, true) => self.setting(Setting::ProbeHandshakeTimeout),
            (true, false) => self.setting(Setting::ProbeConnectTimeout),
            (false, _) => CONNECT_TIMEOUT,
        };
        self.set_timer(timeout, Timer::HandshakeTimeout { peer, token });
        token
    }

    pub(super) fn on_handshake_reply(&mut self, peer: Id, step: Handshake) {
        let next = step.remaining.checked_sub(1);
        if self.peer(peer).probe == Some(step.token) {
            self.peer(peer).probe = next.map(|next| self.shake_hands(peer, next, true));
            if next.is_none() {
                self.on_probed(peer);
            }
        } else if self.is_opening(peer, step.token) {
            self.peer(peer).opening = next.map(|next| self.shake_hands(peer, next, false));
            if next.is_none() {
                self.on_opened(peer, true);
            }
        }
    }

    pub(super) fn on_handshake_timeout(&mut self, peer: Id, token: Token) {
        self.peer(peer).probe.take_if(|step| *step == token);
        if self.is_opening(peer, token) {
            self.on_opened(peer, false);
        }
    }

    /// Resumes everything that waited for a connection to `peer`, which is now open or has failed.
    fn on_opened(&mut self, peer: Id, is_connected: bool) {
        (self.peer(peer).opening, self.peer(peer).is_connected) = (None, is_connected);
        self.end_probe(peer);
        self.resume_joins_from(peer);
        self.resume_applying(peer);
    }

    pub(super) fn on_disconnected(&mut self, peer: Id) {
        self.peer(peer).probe = None;
        self.on_opened(peer, false);
        self.fail_requests_to(peer);
    }

    /// Fails every request to `peer` that is under way. For a check this is final, with no retries,
    /// which is why a crash is noticed so much sooner than silence.
    pub(super) fn fail_requests_to(&mut self, peer: Id) {
        self.asked.remove(peer);
        self.fail_joins_to(peer);
        if self.peer(peer).check.is_some() {
            self.declare_failed(peer);
        }
        self.finish_target(peer);
    }
}
