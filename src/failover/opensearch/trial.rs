//! One trial: the failure, and the clock that hands the nodes their inputs until they settle.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_pcg::Pcg64Mcg;

use super::events::{Event, EventKind};
use super::node::protocol::{ClusterState, Coordination, Note, Thread};
use super::node::set::{Id, NodeSet};
use super::node::{Buffers, Node, Start, voters_among};
use super::observer::Observer;
use crate::error::Result;
use crate::failover::engine::script::{Action, Step};
use crate::failover::engine::trace::{Entry, Record};
use crate::failover::engine::{Agenda, Engine, Hardware};
use crate::failover::{Down, Failure, Outcome, Simulation};
use crate::model::settings::Setting;
use crate::prevote::AcceptedState;
use crate::run::Watch;

/// A commit that has stood for this many milliseconds is stable, even if followers come and go.
const LONG_ENOUGH: f64 = 600_000.0;

/// Memory that a thread passes from trial to trial, which spares most of their allocations.
#[derive(Default)]
pub struct Storage {
    agenda: Agenda<Coordination>,
    spare: Vec<Buffers>,
}

pub struct Trial<'a> {
    simulation: &'a Simulation,
    engine: Engine<'a, Coordination, Node<'a>>,
    observer: Observer<'a>,
    spare: &'a mut Vec<Buffers>,
    leader: Id,
    live: NodeSet,
}

impl<'a> Trial<'a> {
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
        let action = |node| match failure {
            Failure::Silent if node == victim => Action::Freeze(node),
            Failure::Rejoin if node == victim => Action::Unplug(node),
            _ => Action::Crash(node),
        };
        let failed = down | NodeSet::only(victim);
        let mut script: Vec<_> =
            failed.iter().map(|node| Step { at: 0.0, action: action(node) }).collect();
        if failure == Failure::Rejoin {
            // Long enough to be removed, and at a random point in its search for peers.
            let away = cluster.settings.get(Setting::FindPeersInterval) as f64
                * rng.random_range(1.0..2.0);
            let at = away + 2.0 * cluster.election_time();
            script.push(Step { at, action: Action::Heal(victim) });
        }
        let hardware = Hardware::new([&cluster.disk, &cluster.compute, &cluster.processing]);
        let mut engine = Engine::new(nodes, &cluster.latency, hardware, script, rng, agenda);
        engine.play(0.0);
        let live: NodeSet = state.members.iter().filter(|&node| engine.is_running(node)).collect();
        let observer = Observer::new(cluster.quorum(), victim != leader, trace);
        let mut trial = Self { simulation, engine, observer, spare, leader, live };
        trial.observe();
        live.iter().for_each(|node| trial.connect(node, leader));
        trial
    }

    /// Gives a node the checks that it was running, and tells it of connections that have closed.
    fn connect(&mut self, node: Id, leader: Id) {
        let engine = &mut self.engine;
        let peers =
            if node == leader { NodeSet::all(engine.nodes.len()) } else { NodeSet::only(leader) };
        for peer in (peers - NodeSet::only(node)).iter() {
            // Checks have drifted apart, so the last one to arrive did so at a random point in a cycle.
            let [there, back] =
                [(node, peer), (peer, node)].map(|(from, to)| engine.latency(from, to));
            let interval = engine.nodes[usize::from(node)].check_interval() as f64;
            let due = back + interval - (there + back + interval) * engine.rng.random::<f64>();
            engine.nodes[usize::from(node)].resume_check(peer, due.round() as u64);
            engine.carry_out(node, Thread::Locked, 0.0);
            engine.notice(node, peer);
        }
    }

    pub fn run(mut self, watch: &mut Watch) -> Result<Outcome> {
        let (horizon, allowance) = (self.simulation.horizon, self.simulation.allowance());
        while let Some(now) = self.engine.agenda.next_time() {
            // A commit before the horizon is followed up beyond it, to learn whether it lasts.
            let commit = self.observer.outcome.stable_commit;
            if (now > horizon && commit > horizon) || now > commit + LONG_ENOUGH {
                break;
            }
            self.engine.play(now);
            self.observe();
            self.engine.deliver(now);
            self.observe();
            let events = self.observer.outcome.events + 1;
            self.observer.outcome.events = events;
            if self.engine.in_flight == 0 && self.has_settled() {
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
        self.spare.extend(self.engine.nodes.into_iter().map(Node::into_buffers));
        Ok(self.observer.finish(horizon))
    }

    fn observe(&mut self) {
        for Record { time, node, entry } in self.engine.trace.drain(..) {
            let term = self.engine.nodes[usize::from(node)].term();
            let Note { kind, term, peer, detail } = match entry {
                Entry::Note(note) => note,
                Entry::Down => {
                    Note { kind: EventKind::Down, term, peer: Some(self.leader), detail: 0 }
                }
                Entry::Up => Note { kind: EventKind::Up, term, peer: None, detail: 0 },
            };
            let peer = peer.map(usize::from);
            self.observer.see(Event { time, node: node.into(), kind, term, peer, detail });
        }
    }

    /// Whether every live node is at rest under one live leader, which has committed in its term.
    fn has_settled(&self) -> bool {
        let outcome = &self.observer.outcome;
        outcome.stable_commit.is_finite()
            && self.engine.script.is_empty()
            && self.live.iter().map(|id| &self.engine.nodes[usize::from(id)]).all(|node| {
                let led = node.leader().is_some_and(|leader| self.live.contains(leader));
                led && node.term() == u64::from(outcome.terms) && node.is_at_rest(self.live)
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
