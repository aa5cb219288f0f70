//! One trial: builds a healthy cluster, plays the faults, and runs the engine until the outcome is
//! known.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rand::RngExt;

use super::Engine;
use super::events::Event;
use super::node::messages::{ClusterState, Coordination};
use super::node::set::{Id, NodeSet};
use super::node::{Buffers, Config, Handler, Node};
use super::observer::{Observer, Reign};
use super::rules::Rules;
use super::steadiness::steady_peers;
use super::steps;
use crate::error::Result;
use crate::failover::engine::clock;
use crate::failover::engine::script::Script;
use crate::failover::engine::{Costs, Memory, Platform};
use crate::failover::failure::Cast;
use crate::failover::{Cluster, Latency, Outcome, Simulation};
use crate::model::settings::Setting;
use crate::prevote::AcceptedState;
use crate::run::Watch;
use crate::seed::Seed;

/// A commit that has stood for this many milliseconds after the script's end is stable, even if
/// some followers come and go.
pub const LONG_ENOUGH: f64 = 600_000.0;
/// A trial ends early if no node can be elected. That seldom changes once the script is over, so it
/// is checked only once in this many events.
const BETWEEN_QUORUM_CHECKS: u32 = 4_096;

/// The milliseconds from the cluster's coming to rest until the next step of a paced script, in which
/// timers that are left over from the last step run out.
const BREATHER: f64 = 1_000.0;

/// What a thread reuses from trial to trial of one simulation, which saves most allocations.
#[derive(Default)]
pub struct Storage {
    memory: Memory<Coordination>,
    spare: Vec<Buffers>,
    steady: Option<Vec<NodeSet>>,
}

/// Plays the trial with this number, and adds its events to `trace` if one is given. It fails only
/// if `watch` stops the run.
pub fn play(
    simulation: &Simulation,
    number: u64,
    Storage { memory, spare, steady }: &mut Storage,
    trace: Option<&mut Vec<Event>>,
    watch: &mut Watch,
) -> Result<Outcome> {
    let cluster = &simulation.cluster;
    let mut rng = Seed::new(simulation.seed).child(number).generator();
    let cast = Cast::draw(cluster, &simulation.down, &mut rng);
    let drawn = simulation.faults.draw(cluster, &cast, &mut rng);
    let script = Script::new(drawn.iter().chain(simulation.faults.given()), &cluster.zones);

    let (leader, eligible) = (cast.leader() as Id, NodeSet::all(cluster.nodes));
    let config = Config {
        settings: &cluster.settings,
        rules: Rules::of(cluster.settings.server()),
        nodes: cluster.nodes,
        eligible,
        probe_round_trips: cluster.probe_round_trips as u8,
        is_traced: trace.is_some() && !simulation.is_logged,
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
    let steady = steady.get_or_insert_with(|| steady_peers(cluster));
    let latency = cluster.latency.in_trial(number);
    let mut trial = Trial {
        simulation,
        engine: Engine::new(nodes, platform(cluster, &latency, number), script, rng, memory),
        observer: Observer::new(
            (leader, &state.members),
            steady,
            cluster.quorum(),
            simulation.horizon,
            trace,
        ),
        eligible,
    };
    for follower in (0..cluster.size() as Id).filter(|&node| node != leader) {
        trial.resume_check(follower, leader);
        trial.resume_check(leader, follower);
    }
    if steady[cast.leader()] != eligible {
        trial.observer.review(0.0, &trial.engine);
    }
    trial.run(watch)?;
    let Trial { engine, observer, .. } = trial;
    // Reversed, so that each node gets back the buffers that fit it.
    spare.extend(engine.nodes.into_iter().rev().map(Node::into_buffers));
    Ok(observer.finish())
}

fn platform<'a>(cluster: &'a Cluster, latency: &'a Latency, trial: u64) -> Platform<'a> {
    let Cluster { nodes, compute, disk, apply, full_write, processing, .. } = cluster;
    let [compute, disk, apply, full_write, processing] =
        [compute, disk, apply, full_write, processing].map(|cost| cost.in_trial(trial));
    let (costs, crowding) = (Costs { compute, disk, apply }, steps::crowding(*nodes));
    Platform { hubs: *nodes as Id, latency, costs, full_write, processing, crowding }
}

struct Trial<'a> {
    simulation: &'a Simulation,
    engine: Engine<'a>,
    observer: Observer<'a>,
    eligible: NodeSet,
}

impl<'a> Trial<'a> {
    /// Sets the timer for `node`'s next check of `peer`, as if the cluster had long been running.
    /// Checks drift apart over time, so the last one reached `peer` at a random point in its cycle
    /// of a round trip and an interval.
    fn resume_check(&mut self, node: Id, peer: Id) {
        let engine = &mut self.engine;
        let [there, back] =
            [engine.host.latency(node, peer), engine.host.latency(peer, node)].map(clock::millis);
        let interval = engine.nodes[usize::from(node)].check_interval() as f64;
        let due = back + interval - (there + back + interval) * engine.host.rng.random::<f64>();
        let (node, host) = engine.prepare(node);
        Handler { node, host }.resume_check(peer, due.round() as u64);
    }

    /// Advances the engine until the cluster is at rest, no node can be elected, time is up, or the
    /// allowance of events is spent.
    fn run(&mut self, watch: &mut Watch) -> Result<()> {
        let Simulation { horizon, ref faults, .. } = *self.simulation;
        let (mut allowance, stays_lossy) = (self.simulation.allowance(), faults.stays_lossy());
        let is_paced = faults.is_paced();
        let (mut events, mut next_look, mut next_quorum_check) = (0, 0, 0);
        // `is_late` cannot hold before this time, so most events need only one comparison.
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
                    // So many terms count as a loop, so the trial is abandoned below.
                    allowance = 0;
                }
            }
            if self.engine.host.is_quiet()
                && events >= next_look
                && (self.engine.host.script.is_over() || is_paced)
            {
                // The tests below visit every node, so a larger cluster runs them less often.
                next_look = events + self.engine.nodes.len() as u32 / 8;
                if let Some(reign) = self.observer.stable_reign() {
                    if !stays_lossy && self.is_at_rest(reign) {
                        if self.engine.host.script.is_over() {
                            break;
                        }
                        self.engine.host.script.hasten(now + clock::from_millis(BREATHER));
                    }
                } else if events >= next_quorum_check && self.engine.host.script.is_over() {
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
            // Let a long trial be cancelled. A short one ends before its first check.
            if events % (1 << 14) == 1 << 13 {
                watch.check()?;
            }
        }
        self.observer.outcome.events = events;
        // A leader that is stuck in a write cannot act on its publish timeout. It will stand down
        // when the write ends, however long after the trial that is.
        let now = clock::millis(self.engine.next_time());
        if self.time_to_commit().is_some_and(|span| span.end < now) {
            self.observer.stand_down(now, &self.engine);
        }
        let is_stable = self.observer.stable_reign().is_some();
        // The horizon may come before a named failure has brought its nodes back, as in a cold
        // start. That must not be taken for a lost quorum.
        let is_over = self.engine.host.script.is_over();
        self.observer.outcome.has_quorum = is_stable || !is_over || self.has_quorum();
        // A stall cannot last under packet loss: connections come and go, and each change in the
        // found peers restarts the election timers.
        self.observer.outcome.stalled = !is_stable && !stays_lossy && self.is_stalled();
        Ok(())
    }

    /// Whether time is up. Usually that is at the horizon, but a commit made by then is followed
    /// for [`LONG_ENOUGH`] to learn whether it lasts. Under a loss that is never healed no reign
    /// lasts for ever, so there the horizon is always the end.
    fn is_late(&self, now: f64, stays_lossy: bool) -> bool {
        let (horizon, is_over) = (self.simulation.horizon, self.engine.host.script.is_over());
        let reign =
            if is_over { self.observer.stable_reign() } else { self.observer.lasting_reign() };
        match reign.filter(|reign| reign.commit <= horizon && !stays_lossy) {
            Some(reign) => {
                // However long the commit has stood, a task that is under way may still make the
                // leader serve, or cost it its office.
                let is_busy = reign.applied.is_infinite() || self.node(reign.leader).has_task();
                let is_open = is_busy && now <= horizon
                    || self
                        .time_to_commit()
                        .is_some_and(|span| span.start <= horizon && now <= span.end);
                let has_lasted = now > reign.commit.max(self.simulation.faults.end()) + LONG_ENOUGH;
                is_over && has_lasted && !is_open
            }
            None => now > horizon,
        }
    }

    /// If the leader awaits a commit, from when it began that publication until its timeout.
    fn time_to_commit(&self) -> Option<Range<f64>> {
        let reign = self.observer.stable_reign()?;
        let since = reign.publishing.filter(|_| self.node(reign.leader).awaits_own_commit())?;
        Some(since..since + self.simulation.cluster.settings.get(Setting::PublishTimeout) as f64)
    }

    fn node(&self, id: Id) -> &Node<'a> {
        &self.engine.nodes[usize::from(id)]
    }

    fn running(&self) -> impl Iterator<Item = Id> {
        self.eligible.iter().filter(|&node| self.engine.host.is_running(node))
    }

    /// The running nodes that reach enough voters to be elected. A node refuses the vote of a
    /// fresher one, so a node that returns with an outdated list of voters is not among them.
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

    /// Whether some nodes could be elected, but none of them has an election timer.
    fn is_stalled(&self) -> bool {
        self.has_quorum() && self.electable().all(|node| self.node(node).is_stalled())
    }

    /// Whether nothing can disturb this leader any more. The nodes that it reaches must follow it,
    /// and so refuse pre-votes, which keeps the others from starting an election. Those others must
    /// be down, or have noticed that they have no leader.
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
            && self.engine.next_time() > self.engine.host.noticed_by
    }
}
