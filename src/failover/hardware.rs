//! The network, the disks and the processors: what it takes to carry out a node's effects.

use rand_pcg::Pcg64Mcg;

use super::agenda::Agenda;
use super::cluster::Cluster;
use super::distribution::Stock;
use super::node::protocol::{Effect, Message, Thread, Timer};
use super::node::set::{Id, NodeSet};
use super::outcome::Observer;
use super::trace::Event;

/// Sending or handling a message is one step of `processing`. The recordings show these to be more.
const STEPS_TO_SERIALISE_A_MEMBER: usize = 3;
const STEPS_TO_CONNECT: usize = 6;
pub(super) const STEPS_TO_CLOSE: usize = 7;

/// `f64::max` without its care for NaN, which lengthens the simulator's critical path.
pub(super) fn later(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

pub(super) struct Hardware<'a> {
    cluster: &'a Cluster,
    pub rng: Pcg64Mcg,
    pub agenda: &'a mut Agenda,
    processing: Stock<'a>,
    /// By link, the latest arrival so far.
    last_arrival: Vec<[f64; Thread::COUNT]>,
    /// Messages on their way, checks aside.
    pub in_flight: usize,
    pub live: NodeSet,
    /// Nodes whose connections close. Messages to other failed nodes vanish.
    pub closed: NodeSet,
}

impl<'a> Hardware<'a> {
    pub fn new(
        cluster: &'a Cluster,
        rng: Pcg64Mcg,
        agenda: &'a mut Agenda,
        live: NodeSet,
        closed: NodeSet,
    ) -> Self {
        agenda.clear();
        let processing = Stock::new(&cluster.processing);
        let last_arrival = vec![[0.0; Thread::COUNT]; cluster.nodes.pow(2)];
        Self { cluster, rng, agenda, processing, last_arrival, in_flight: 0, live, closed }
    }

    /// Carries out a node's effects from `time` on, and returns when it is done.
    #[inline(always)]
    pub fn carry_out(
        &mut self,
        id: Id,
        thread: Thread,
        mut time: f64,
        effects: &[Effect],
        observer: &mut Observer,
    ) -> f64 {
        for effect in effects {
            match *effect {
                Effect::Send { to, ref message } => {
                    time += self.process(1);
                    self.send(time, id, thread, to, message);
                }
                Effect::SetTimer { after, timer } => {
                    self.agenda.set_timer(time + after as f64, id, timer)
                }
                Effect::Write => time += self.cluster.disk.sample(&mut self.rng),
                Effect::Connect => time += self.process(STEPS_TO_CONNECT),
                Effect::Serialise => {
                    time += self.process(STEPS_TO_SERIALISE_A_MEMBER * self.cluster.nodes)
                }
                Effect::Compute => {
                    let done = time + self.cluster.compute.sample(&mut self.rng);
                    self.agenda.set_timer(done, id, Timer::Computed);
                }
                Effect::Note { kind, term, peer, detail } => {
                    observer.see(Event {
                        time,
                        node: id.into(),
                        kind,
                        term,
                        peer: peer.map(usize::from),
                        detail,
                    });
                }
            }
        }
        time
    }

    #[inline(always)]
    fn send(&mut self, mut time: f64, from: Id, thread: Thread, to: Id, message: &Message) {
        if from != to {
            if self.is_closed(from, to) {
                return self.agenda.arrive(time, from, to, None);
            }
            if !self.live.contains(to) {
                return;
            }
            time += self.latency(from, to);
        }
        let link = usize::from(from) * self.cluster.nodes + usize::from(to);
        let last = &mut self.last_arrival[link][thread as usize];
        *last = later(*last, time);
        self.in_flight += usize::from(!message.is_check());
        self.agenda.arrive(*last, to, from, Some(*message));
    }

    pub fn is_closed(&self, from: Id, to: Id) -> bool {
        self.closed.contains(from) || self.closed.contains(to)
    }

    pub fn latency(&mut self, from: Id, to: Id) -> f64 {
        self.cluster.link(from.into(), to.into()).sample(&mut self.rng)
    }

    #[inline(always)]
    pub fn process(&mut self, steps: usize) -> f64 {
        self.processing.take(steps, &mut self.rng)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failover::node::protocol::Input;
    use crate::failover::{Distribution, Latency};
    use crate::seed::Seed;

    #[test]
    fn a_link_delivers_in_order_however_its_latency_jitters() {
        let jitter = Latency::Uniform(Distribution::log_normal(10.0, 1_000.0).unwrap());
        let (cluster, mut agenda) = (Cluster::new(2, jitter).unwrap(), Agenda::default());
        let (rng, live) = (Seed::new(1).generator(), NodeSet::all(2));
        let mut hardware = Hardware::new(&cluster, rng, &mut agenda, live, NodeSet::EMPTY);
        for term in 0..100 {
            hardware.send(term as f64, 0, Thread::Locked, 1, &Message::StartJoin { term });
        }
        let delivered = std::iter::from_fn(|| match agenda.pop()? {
            (1, Input::Message { from: 0, message: &Message::StartJoin { term } }) => Some(term),
            other => panic!("{other:?}"),
        });
        assert!(delivered.eq(0..100));
    }
}
