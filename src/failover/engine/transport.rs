//! How messages cross the links. As over TCP, a lost packet only delays a message, and a message is
//! lost only with its connection.

use rand::RngExt;

use super::Host;
use super::agenda::{Due, What};
use super::clock::{self, Time};
use super::hardware::Health;
use super::links::State;
use super::node::{Id, Protocol, Socket};
use super::queue::When;

/// Steps of processing before a node acts on a closed connection, fitted to the recordings.
const STEPS_TO_CLOSE: usize = 6;
/// Linux's retransmission timers, in milliseconds. A lost packet is sent again after `FIRST_WAIT`
/// plus a round trip, or after `FIRST_WAIT_TO_OPEN` if it opens a connection. The wait doubles with
/// each further loss, up to `LONGEST_WAIT`.
const FIRST_WAIT: f64 = 200.0;
const FIRST_WAIT_TO_OPEN: f64 = 1_000.0;
const LONGEST_WAIT: f64 = 120_000.0;
/// The first try, and Linux's default of 15 retries (`tcp_retries2`).
const MOST_TRIES: usize = 16;

impl<P: Protocol> Host<'_, P> {
    /// Schedules the arrival of a message that is sent at `time`. One to the sender itself is due
    /// at once, but still goes through the agenda.
    #[inline(always)]
    pub(super) fn send(&mut self, mut time: Time, from: Id, to: Id, message: P::Message) {
        let carriage = P::carriage(&message);
        if from != to {
            if !self.is_network_whole || self.health(to) == Health::Crashed {
                match self.get_through(time, from, to, message) {
                    Some(departure) => time = departure,
                    None => return,
                }
            }
            let crowding = if carriage.is_crowded { self.crowding } else { 0 };
            time += self.latency(from, to) + self.process(usize::from(carriage.steps) + crowding);
            if let Socket::Own(socket) = carriage.socket {
                time = self.links.get(from, to).in_order(socket, time);
            }
        }
        self.in_flight += usize::from(!carriage.is_routine);
        let when = if from == to { When::Shortly } else { When::OnArrival };
        let due = self.agenda.add(time, when, to, from);
        due.is_news = !carriage.is_routine;
        due.what = What::Message(message);
    }

    /// Draws a one-way latency for this link.
    #[inline(always)]
    pub fn latency(&mut self, from: Id, to: Id) -> Time {
        self.latency.between(from.into(), to.into()).draw(&mut self.rng)
    }

    fn disconnect(&mut self, time: Time, node: Id, peer: Id) {
        self.agenda.add(time, When::Shortly, node, peer).what = What::Disconnected;
    }

    /// When a message leaves over a link that may be faulty. None if it cannot: then either its
    /// sender is told that the connection is closed, or it is held until the links heal.
    #[inline(never)]
    fn get_through(&mut self, time: Time, from: Id, to: Id, message: P::Message) -> Option<Time> {
        let departure = match self.links.state(from, to) {
            State::Open if self.health(to) != Health::Crashed => {
                self.retransmit(time, from, to, message)
            }
            State::Open | State::Closed => {
                self.disconnect(time, from, to);
                return None;
            }
            State::Silent | State::SilentAndBroken => None,
        };
        if departure.is_none() {
            self.held.push((from, to, message));
        }
        departure
    }

    /// When the first copy that is not lost leaves. None if TCP would give up before that.
    fn retransmit(
        &mut self,
        mut time: Time,
        from: Id,
        to: Id,
        message: P::Message,
    ) -> Option<Time> {
        // A packet gets through only if neither the sender's machine nor the receiver's loses it.
        let [out, back] = [from, to].map(|node| 1.0 - self.machines[usize::from(node)].loss);
        if out * back == 1.0 {
            return Some(time);
        }
        let round_trip = [(from, to), (to, from)]
            .map(|(from, to)| self.latency.between(from.into(), to.into()).median());
        let mut wait = if P::opens_socket(&message) {
            FIRST_WAIT_TO_OPEN
        } else {
            FIRST_WAIT + round_trip[0] + round_trip[1]
        };
        let healed = self.script.next_heal();
        for _ in 0..MOST_TRIES {
            if time >= healed || self.rng.random_bool(out * back) {
                return Some(time);
            }
            time += clock::from_millis(wait);
            wait = (2.0 * wait).min(LONGEST_WAIT);
        }
        None
    }

    /// Closes the connections on these links: what they carry is lost, and both ends are told.
    pub(super) fn close(&mut self, now: Time, mut pairs: Vec<(Id, Id)>) {
        pairs.iter_mut().for_each(|(a, b)| (*a, *b) = (*a.min(b), *a.max(b)));
        pairs.sort_unstable();
        pairs.dedup();
        let is_closed = |a: Id, b: Id| pairs.binary_search(&(a.min(b), a.max(b))).is_ok();
        self.held.retain(|&(from, to, _)| !is_closed(from, to));
        self.cancel(|due| matches!(due.what, What::Message(_)) && is_closed(due.peer, due.node));
        for &(a, b) in &pairs {
            self.links.renew(a, b);
            for (node, peer) in [(a, b), (b, a)] {
                if self.machines[usize::from(node)].health != Health::Crashed {
                    let noticed = now + self.process(STEPS_TO_CLOSE);
                    self.noticed_by = self.noticed_by.max(noticed);
                    self.disconnect(noticed, node, peer);
                }
            }
        }
    }

    /// Removes these entries from the agenda, and keeps the count of messages in flight right.
    pub(super) fn cancel(&mut self, is_void: impl Fn(&Due<P>) -> bool) {
        self.agenda.cancel(|due| {
            let void = is_void(due);
            self.in_flight -= usize::from(void && due.is_news);
            void
        });
    }

    /// Opens every link, and sends the messages that were held back. Connections whose other end
    /// crashed during the silence are closed first, which drops their messages.
    pub(super) fn mend_links(&mut self, now: Time) {
        let links = &self.links;
        let broken = links.pairs().filter(|&(a, b)| links.state(a, b) == State::SilentAndBroken);
        self.close(now, broken.collect());
        self.is_network_whole = true;
        self.links.pairs().for_each(|(a, b)| self.links.set(a, b, State::Open));
        for (from, to, message) in std::mem::take(&mut self.held) {
            self.send(now, from, to, message);
        }
    }
}
