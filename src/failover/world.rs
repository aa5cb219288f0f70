//! One trial: the failure, and the clock that hands the nodes their inputs until they settle.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_pcg::Pcg64Mcg;

use super::Simulation;
use super::agenda::Agenda;
use super::cluster::{Down, Failure};
use super::hardware::{Hardware, STEPS_TO_CLOSE, later};
use super::node::protocol::{ClusterState, Input, Thread, Timer};
use super::node::set::{Id, NodeSet};
use super::node::{Buffers, Node, Start, voters_among};
use super::outcome::{Observer, Outcome};
use super::trace::{Event, EventKind};
use crate::error::Result;
use crate::model::settings::Setting;
use crate::prevote::AcceptedState;
use crate::run::Watch;

/// A commit that has stood for this many milliseconds is stable, even if followers come and go.
const LONG_ENOUGH: f64 = 600_000.0;

/// Memory that a thread passes from trial to trial, which spares most of their allocations.
#[derive(Default)]
pub(super) struct Storage {
    agenda: Agenda,
    spare: Vec<Buffers>,
}

pub(super) struct World<'a> {
    simulation: &'a Simulation,
    hardware: Hardware<'a>,
    observer: Observer<'a>,
    nodes: Vec<Node<'a>>,
    spare: &'a mut Vec<Buffers>,
    /// By node, when each of its threads is next free.
    free_at: Vec<[f64; Thread::COUNT]>,
    /// A follower that is cut off, and when it returns.
    cut_off: Option<(Id, f64)>,
}

impl<'a> World<'a> {
    /// The moment of the failure.
    pub fn new(
        simulation: &'a Simulation,
        mut rng: Pcg64Mcg,
        Storage { agenda, spare }: &'a mut Storage,
        trace: Option<&'a mut Vec<Event>>,
    ) -> Self {
        let (cluster, failure) = (&simulation.cluster, simulation.failure);
        let (n, order) = (cluster.nodes, cast_roles(simulation, &mut rng));
        let leader = order[0];
        let down: NodeSet = order[1..][..simulation.down.count()].iter().copied().collect();
        let voters = order[..voters_among(n)].iter().copied().collect();
        let coordination =
            AcceptedState { term: 0, version: 0, committed: voters, accepted: voters };
        let state = ClusterState { coordination, members: NodeSet::all(n) };
        let start = Start {
            leader,
            state,
            settings: &cluster.settings,
            probe_round_trips: cluster.probe_round_trips as u8,
            is_traced: trace.is_some(),
        };
        let node = |id| Node::new(id, start, rng.random(), spare.pop().unwrap_or_default());
        let nodes = (0..n as Id).map(node).collect();

        let victim =
            if failure == Failure::Rejoin { order[1 + simulation.down.count()] } else { leader };
        let failed = down | NodeSet::only(victim);
        let live = state.members - if victim == leader { failed } else { down };
        let closed = if failure == Failure::Silent { down } else { failed };
        let mut world = Self {
            simulation,
            hardware: Hardware::new(cluster, rng, agenda, live, closed),
            observer: Observer::new(cluster.quorum(), victim != leader, trace),
            nodes,
            spare,
            free_at: vec![[0.0; Thread::COUNT]; n],
            cut_off: None,
        };
        failed.iter().for_each(|node| world.note(0.0, node, EventKind::Down, Some(leader)));
        if victim != leader {
            // Long enough to be removed, and at a random point in its search for peers.
            let away = cluster.settings.get(Setting::FindPeersInterval) as f64
                * world.hardware.rng.random_range(1.0..2.0);
            world.cut_off = Some((victim, away + 2.0 * cluster.election_time()));
        }
        live.iter().for_each(|node| world.connect(node, leader));
        world
    }

    /// Gives a node the checks that it was running, and tells it of connections that have closed.
    fn connect(&mut self, node: Id, leader: Id) {
        let peers =
            if node == leader { NodeSet::all(self.nodes.len()) } else { NodeSet::only(leader) };
        for peer in (peers - NodeSet::only(node)).iter() {
            // Checks have drifted apart, so the last one to arrive did so at a random point in a cycle.
            let [there, back] =
                [(node, peer), (peer, node)].map(|(from, to)| self.hardware.latency(from, to));
            let interval = self.nodes[usize::from(node)].check_interval() as f64;
            let due =
                back + interval - (there + back + interval) * self.hardware.rng.random::<f64>();
            self.nodes[usize::from(node)].resume_check(peer, due.round() as u64);
            self.carry_out(node, Thread::Locked, 0.0);
            if self.hardware.is_closed(node, peer) {
                let noticed = self.hardware.process(STEPS_TO_CLOSE);
                self.hardware.agenda.arrive(noticed, node, peer, None);
            }
        }
    }

    pub fn run(mut self, watch: &mut Watch) -> Result<Outcome> {
        let (horizon, allowance) = (self.simulation.horizon, self.simulation.allowance());
        while let Some(now) = self.hardware.agenda.next_time() {
            // A commit before the horizon is followed up beyond it, to learn whether it lasts.
            let commit = self.observer.outcome.stable_commit;
            if (now > horizon && commit > horizon) || now > commit + LONG_ENOUGH {
                break;
            }
            if let Some((follower, time)) = self.cut_off.take_if(|(_, time)| *time <= now) {
                self.hardware.closed.remove(follower);
                self.note(time, follower, EventKind::Up, None);
            }
            self.deliver(now);
            let events = self.observer.outcome.events + 1;
            self.observer.outcome.events = events;
            if self.hardware.in_flight == 0 && self.has_settled() {
                break;
            }
            if events >= allowance {
                self.observer.outcome.abandoned = true;
                break;
            }
            if events.is_multiple_of(1 << 14) {
                watch.check()?;
            }
        }
        self.spare.extend(self.nodes.into_iter().map(Node::into_buffers));
        Ok(self.observer.finish(horizon))
    }

    /// Handles the next input on arrival, and dates its effects from when the node will get to it.
    /// Inputs are handled in order of arrival, so that gives the same history as queueing it.
    fn deliver(&mut self, now: f64) {
        let Some((id, input)) = self.hardware.agenda.pop() else { return };
        let steps = match input {
            Input::Message { message, .. } => {
                self.hardware.in_flight -= usize::from(!message.is_check());
                1
            }
            Input::Timer(Timer::Attempt { .. }) => 1,
            Input::Timer(_) | Input::Disconnected(_) => 0,
        };
        let thread = self.nodes[usize::from(id)].handle(input);
        let free_at = self.free_at[usize::from(id)][thread as usize];
        let start = later(free_at, now) + self.hardware.process(steps);
        self.free_at[usize::from(id)][thread as usize] = self.carry_out(id, thread, start);
    }

    #[inline(always)]
    fn carry_out(&mut self, id: Id, thread: Thread, time: f64) -> f64 {
        let effects = &mut self.nodes[usize::from(id)].effects;
        let done = self.hardware.carry_out(id, thread, time, effects, &mut self.observer);
        effects.clear();
        done
    }

    fn note(&mut self, time: f64, node: Id, kind: EventKind, peer: Option<Id>) {
        let term = self.nodes[usize::from(node)].term();
        self.observer.see(Event {
            time,
            node: node.into(),
            kind,
            term,
            peer: peer.map(usize::from),
            detail: 0,
        });
    }

    /// Whether every live node is at rest under one live leader, which has committed in its term.
    fn has_settled(&self) -> bool {
        let outcome = &self.observer.outcome;
        outcome.stable_commit.is_finite()
            && self.cut_off.is_none()
            && self.hardware.live.iter().map(|id| &self.nodes[usize::from(id)]).all(|node| {
                let led = node.leader().is_some_and(|leader| self.hardware.live.contains(leader));
                led && node.term() == u64::from(outcome.terms)
                    && node.is_at_rest(self.hardware.live)
            })
    }
}

/// The nodes in order of role: the leader, those that are down, and then the rest at random.
/// In a cluster of even size the last has no vote, so those that are down cost a vote each.
fn cast_roles(simulation: &Simulation, rng: &mut impl Rng) -> Vec<Id> {
    let mut order: Vec<usize> = (0..simulation.cluster.nodes).collect();
    order.shuffle(rng);
    let named = match &simulation.down {
        Down::Nodes(nodes) => &nodes[..],
        Down::Any(_) => &[],
    };
    let leader = simulation.cluster.leader.or(order.iter().copied().find(|id| !named.contains(id)));
    order.sort_by_key(|id| (Some(*id) != leader, !named.contains(id)));
    order.into_iter().map(|id| id as Id).collect()
}
