//! One trial: a healthy cluster, a script, and the engine running until the end is known.

use std::cell::RefCell;
use std::rc::Rc;

use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::Engine;
use super::events::Event;
use super::node::messages::{ClusterState, Coordination};
use super::node::set::{Id, NodeSet};
use super::node::{Buffers, Config, Handler, Node};
use super::observer::{Observer, Reign};
use super::rules::Rules;
use super::steps;
use crate::error::Result;
use crate::failover::engine::clock;
use crate::failover::engine::script::Script;
use crate::failover::engine::{Costs, Memory, Platform};
use crate::failover::failure::Cast;
use crate::failover::{Cluster, Outcome, Simulation};
use crate::prevote::AcceptedState;
use crate::run::Watch;

/// A commit that has stood for this many milliseconds after the script's end is stable, even if
/// followers come and go.
const LONG_ENOUGH: f64 = 600_000.0;
/// A quorum that is there after the script seldom goes, so look for one only every so many events.
const BETWEEN_QUORUM_CHECKS: u32 = 4_096;

/// Memory that a thread passes from trial to trial, which spares most of their allocations.
#[derive(Default)]
pub struct Storage {
    memory: Memory<Coordination>,
    spare: Vec<Buffers>,
}

pub fn play(
    simulation: &Simulation,
    mut rng: Pcg64Mcg,
    Storage { memory, spare }: &mut Storage,
    trace: Option<&mut Vec<Event>>,
    watch: &mut Watch,
) -> Result<Outcome> {
    let cluster = &simulation.cluster;
    let cast = Cast::draw(cluster, &simulation.down, &mut rng);
    let drawn = simulation.plot.draw(cluster, &cast, &mut rng);
    let script = Script::new(drawn.iter().chain(simulation.plot.given()), &cluster.zones);

    let (leader, eligible) = (cast.leader() as Id, NodeSet::all(cluster.nodes));
    let config = Config {
        settings: &cluster.settings,
        rules: Rules::of(cluster.settings.server()),
        nodes: cluster.nodes,
        eligible,
        probe_round_trips: cluster.probe_round_trips as u8,
        is_traced: trace.is_some(),
        is_logged: simulation.is_logged,
        published: RefCell::default(),
    };
    let voters = cast.voters().iter().map(|&node| node as Id).collect();
    let state = Rc::new(ClusterState {
        coordination: AcceptedState { term: 0, version: 0, committed: voters, accepted: voters },
        members: (0..cluster.size() as Id).collect(),
        excluded: NodeSet::EMPTY,
    });
    let node = |id| {
        let peers = if eligible.contains(id) { cluster.size() } else { cluster.nodes };
        let buffers = spare.pop().unwrap_or_default();
        Node::healthy(id, &config, (leader, &state), peers, rng.random(), buffers)
    };
    let nodes = (0..cluster.size() as Id).map(node).collect();
    let mut trial = Trial {
        simulation,
        engine: Engine::new(nodes, platform(cluster), script, rng, memory),
        observer: Observer::new(leader, eligible, cluster.quorum(), simulation.horizon, trace),
        eligible,
    };
    for follower in (0..cluster.size() as Id).filter(|&node| node != leader) {
        trial.resume_check(follower, leader);
        trial.resume_check(leader, follower);
    }
    trial.run(watch)?;
    let Trial { engine, observer, .. } = trial;
    // Reversed, so that each node gets back the buffers that fit it.
    spare.extend(engine.nodes.into_iter().rev().map(Node::into_buffers));
    Ok(observer.finish())
}

fn platform(cluster: &Cluster) -> Platform<'_> {
    let Cluster { nodes, compute, disk, apply, latency, processing, .. } = cluster;
    let (costs, crowding) = (Costs { compute, disk, apply }, steps::crowding(*nodes));
    Platform { hubs: *nodes as Id, latency, costs, processing, crowding }
}

struct Trial<'a> {
    simulation: &'a Simulation,
    engine: Engine<'a>,
    observer: Observer<'a>,
    eligible: NodeSet,
}

impl<'a> Trial<'a> {
    /// Checks have drifted apart, so the last one to arrive did so at a random point in a cycle.
    fn resume_check(&mut self, node: Id, peer: Id) {
        let engine = &mut self.engine;
        let [there, back] =
            [engine.host.latency(node, peer), engine.host.latency(peer, node)].map(clock::millis);
        let interval = engine.nodes[usize::from(node)].check_interval() as f64;
        let due = back + interval - (there + back + interval) * engine.host.rng.random::<f64>();
        let (node, host) = engine.prepare(node);
        Handler { node, host }.resume_check(peer, due.round() as u64);
    }

    fn run(&mut self, watch: &mut Watch) -> Result<()> {
        let Simulation { horizon, ref plot, .. } = *self.simulation;
        let (mut allowance, stays_lossy) = (self.simulation.allowance(), plot.stays_lossy());
        let (mut events, mut next_look, mut next_quorum_check) = (0, 0, 0);
        let soonest_end = clock::from_millis(horizon.min(LONG_ENOUGH));
        loop {
            let now = self.engine.next_time();
            if now > soonest_end && self.is_late(clock::millis(now), stays_lossy) {
                break;
            }
            events += u32::from(self.engine.advance(now));
            if !self.engine.host.trace.is_empty() {
                self.observer.read(&mut self.engine);
                if self.observer.outcome.terms >= self.simulation.most_terms {
                    allowance = 0;
                }
            }
            if self.engine.host.is_quiet()
                && events >= next_look
                && self.engine.host.script.is_over()
            {
                // A look visits every node, so a large cluster gets one only now and then.
                next_look = events + self.engine.nodes.len() as u32 / 8;
                if let Some(reign) = self.observer.stable_reign() {
                    if !stays_lossy && self.is_at_rest(reign) {
                        break;
                    }
                } else if events >= next_quorum_check {
                    next_quorum_check = events + BETWEEN_QUORUM_CHECKS;
                    if !self.has_quorum() && !self.engine.host.is_writing() {
                        break;
                    }
                }
            }
            if events >= allowance {
                let outcome = &mut self.observer.outcome;
                (outcome.abandoned, outcome.stopped) = (true, clock::millis(now));
                break;
            }
            if events % (1 << 14) == 1 << 13 {
                watch.check()?;
            }
        }
        self.observer.outcome.events = events;
        let is_stable = self.observer.stable_reign().is_some();
        // The horizon may come before the nodes of a named script are back.
        let is_over = self.engine.host.script.is_over();
        self.observer.outcome.has_quorum = is_stable || !is_over || self.has_quorum();
        // Under loss, connections come and go, and each change starts the timers again.
        self.observer.outcome.stalled = !is_stable && !stays_lossy && self.is_stalled();
        Ok(())
    }

    /// A commit before the horizon is followed up beyond it, to learn whether it lasts. Under a loss
    /// that never ends none does for ever, so there the horizon is the end.
    fn is_late(&self, now: f64, stays_lossy: bool) -> bool {
        let (horizon, is_over) = (self.simulation.horizon, self.engine.host.script.is_over());
        let reign =
            if is_over { self.observer.stable_reign() } else { self.observer.lasting_reign() };
        match reign.filter(|reign| reign.commit <= horizon && !stays_lossy) {
            Some(reign) => {
                is_over && now > reign.commit.max(self.simulation.plot.end()) + LONG_ENOUGH
            }
            None => now > horizon,
        }
    }

    fn node(&self, id: Id) -> &Node<'a> {
        &self.engine.nodes[usize::from(id)]
    }

    fn running(&self) -> impl Iterator<Item = Id> {
        self.eligible.iter().filter(|&node| self.engine.host.is_running(node))
    }

    /// The nodes that reach enough voters to be elected. A fresher node's vote does not count, so one
    /// that returns with an outdated list of voters is not among them.
    fn electable(&self) -> impl Iterator<Item = Id> {
        self.running().filter(|&node| {
            let state = self.node(node).accepted();
            let would_vote = |&peer: &Id| {
                self.engine.host.reaches(node, peer)
                    && self.node(peer).accepted().stamp() <= state.stamp()
            };
            state.lets_win(node)
                && state.has_quorum(self.eligible.iter().filter(would_vote).collect())
        })
    }

    fn has_quorum(&self) -> bool {
        self.electable().next().is_some()
    }

    fn is_stalled(&self) -> bool {
        self.has_quorum() && self.electable().all(|node| self.node(node).is_stalled())
    }

    /// Whether nothing can disturb this leader any more. The nodes that it reaches follow it and
    /// refuse pre-votes, so the others can start no election.
    fn is_at_rest(&self, Reign { leader, term, .. }: Reign) -> bool {
        let reaches = |node| self.engine.host.reaches(leader, node);
        let is_content = |id| {
            let node = self.node(id);
            if reaches(id) {
                (node.leader(), node.term()) == (Some(leader), term) && node.check_passes(leader)
            } else {
                node.leader().is_none() || !self.engine.host.is_running(id)
            }
        };
        self.node(leader).leads_at_rest(reaches)
            && (0..self.engine.nodes.len() as Id).all(|id| id == leader || is_content(id))
            && !self.engine.host.is_writing()
    }
}
