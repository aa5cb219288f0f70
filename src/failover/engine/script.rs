//! A timed script of faults, and what each does to the machines and links.

use super::agenda::{Due, What};
use super::clock::{self, NEVER, Time};
use super::fault::{Fault, Who};
use super::hardware::Health;
use super::links::{State, site};
use super::node::{Id, Node, Protocol};
use super::trace::{Change, Entry, Record};
use super::{Engine, Host};

pub struct Script<'a> {
    /// The steps still to come, last first.
    steps: Vec<(Time, &'a Fault)>,
    /// When the next is due, or [`NEVER`].
    pub next: Time,
    /// The zone of each hub. Empty if the cluster has no zones.
    zones: &'a [String],
    /// The node that [`Who::Leader`] stood for at the latest step.
    leader: Id,
    /// The nodes that were crashed or frozen as [`Who::Leader`], oldest first.
    fallen: Vec<Id>,
    /// The nodes that the next [`Fault::Heal`] affects, each with the change that it will record.
    ailing: Vec<(Id, Change)>,
}

impl<'a> Script<'a> {
    /// Takes faults with their times in milliseconds. Those with equal times keep their order.
    pub fn new(steps: impl Iterator<Item = &'a (f64, Fault)>, zones: &'a [String]) -> Self {
        let mut steps: Vec<_> = steps.map(|(at, fault)| (clock::from_millis(*at), fault)).collect();
        steps.sort_by_key(|step| step.0);
        steps.reverse();
        let next = steps.last().map_or(NEVER, |step| step.0);
        Self { steps, next, zones, leader: 0, fallen: Vec::new(), ailing: Vec::new() }
    }

    pub fn is_over(&self) -> bool {
        self.steps.is_empty()
    }

    /// Brings the next step forward to `time`, unless it is due sooner, and the rest with it.
    pub fn hasten(&mut self, time: Time) {
        let saved = self.next.saturating_sub(time);
        self.steps.iter_mut().for_each(|step| step.0 -= saved);
        self.next = self.steps.last().map_or(NEVER, |step| step.0);
    }

    pub(super) fn next_heal(&self) -> Time {
        let heal = self.steps.iter().rfind(|(_, fault)| matches!(fault, Fault::Heal));
        heal.map_or(NEVER, |step| step.0)
    }
}

/// The nodes that `who` stands for, in a cluster of `nodes` in all. `zones` has each hub's zone.
pub fn named(who: &Who, leader: usize, nodes: usize, zones: &[String]) -> impl Iterator<Item = Id> {
    let candidates = match *who {
        Who::Node(node) => node..node + 1,
        Who::Leader => leader..leader + 1,
        Who::Zone(_) => 0..nodes,
    };
    let is_in = move |node: &usize| match who {
        Who::Zone(zone) => zones[site(*node, zones.len())] == *zone,
        _ => true,
    };
    candidates.filter(is_in).map(|node| node as Id)
}

impl<'a, P: Protocol, N: Node<'a, P>> Engine<'a, P, N> {
    pub(super) fn play_step(&mut self) {
        let Some((now, fault)) = self.host.script.steps.pop() else { return };
        self.host.script.next = self.host.script.steps.last().map_or(NEVER, |step| step.0);
        let leader = self.leader_meant_by(fault);
        let mut struck = self.host.resolve(fault.groups().iter().flatten(), leader);
        match fault {
            Fault::Crash(_) => self.host.crash(now, &struck),
            Fault::Freeze(_) => {
                struck.retain(|&node| self.host.is_running(node));
                for &node in &struck {
                    self.host.machine(node).health = Health::Frozen;
                    self.host.afflict(now, node, Change::Down, Change::Up);
                }
            }
            Fault::Start(_) => {
                self.host.crash(now, &struck);
                for &node in &struck {
                    self.host.machine(node).health = Health::Running;
                    self.host.record(now, node, Change::Booted);
                    self.take_in(now, Due::new(node, node, What::Boot));
                }
            }
            Fault::Disconnect(_) => {
                let pairs = self.host.links_of(&struck);
                self.host.cut(now, pairs, false);
                struck
                    .iter()
                    .for_each(|&node| self.host.afflict(now, node, Change::Down, Change::Up));
            }
            Fault::Partition { groups, silent } => {
                self.host.partition(now, groups, leader, *silent)
            }
            Fault::Loss { rate, .. } => {
                self.host.is_network_whole = false;
                for &node in &struck {
                    self.host.machine(node).loss = *rate;
                    self.host.afflict(now, node, Change::Lossy(*rate), Change::Healed);
                }
            }
            Fault::Slow { compute, disk, apply, .. } => {
                for &node in &struck {
                    let costs = &mut self.host.machine(node).costs;
                    costs.compute = compute.as_ref().unwrap_or(costs.compute);
                    costs.disk = disk.as_ref().unwrap_or(costs.disk);
                    costs.apply = apply.as_ref().unwrap_or(costs.apply);
                    self.host.afflict(now, node, Change::Slow, Change::Healed);
                }
                // An idle cluster would never notice the new costs, so give the leader a task.
                self.tell_hubs(now, leader, What::Request);
            }
            Fault::Exclude(_) => {
                for &node in &struck {
                    self.host.record(now, node, Change::Excluded);
                    self.tell_hubs(now, node, What::Exclude);
                }
            }
            Fault::Heal => self.heal(now),
        }
    }

    /// The node that [`Who::Leader`] stands for in this fault. If several nodes believe that they
    /// lead, it is the one with the highest term.
    fn leader_meant_by(&mut self, fault: &Fault) -> Id {
        let alive =
            (0..self.host.links.hubs).filter(|&node| self.host.health(node) != Health::Crashed);
        let claims = alive.filter_map(|node| Some((self.nodes[usize::from(node)].leads()?, node)));
        let leader = claims.max().map_or(self.host.script.leader, |(_, node)| node);
        self.host.script.leader = leader;
        if fault.groups().iter().flatten().any(|who| *who == Who::Leader) {
            match fault {
                Fault::Crash(_) | Fault::Freeze(_) => self.host.script.fallen.push(leader),
                Fault::Start(_) => {
                    let mut fallen = self.host.script.fallen.iter().copied();
                    return fallen.rfind(|&node| !self.host.is_running(node)).unwrap_or(leader);
                }
                _ => {}
            }
        }
        leader
    }

    /// Ends every fault but crashes and exclusions, and hands thawed nodes the inputs that they
    /// missed.
    fn heal(&mut self, now: Time) {
        let mut thawed = Vec::new();
        for (node, machine) in (0..).zip(&mut self.host.machines) {
            (machine.costs, machine.loss) = (self.host.costs, 0.0);
            if machine.health == Health::Frozen {
                machine.health = Health::Running;
                thawed.push(node);
            }
        }
        self.host.mend_links(now);
        let mut ailing = std::mem::take(&mut self.host.script.ailing);
        ailing.sort_by_key(|&(node, end)| (node, end == Change::Up));
        ailing.dedup();
        ailing.into_iter().for_each(|(node, end)| self.host.record(now, node, end));
        for node in thawed {
            for due in std::mem::take(&mut self.host.machine(node).waiting.backlog) {
                self.take_in(now, due);
            }
        }
    }

    /// Gives this input to every hub that has not crashed.
    fn tell_hubs(&mut self, now: Time, peer: Id, what: What<P>) {
        for node in 0..self.host.links.hubs {
            if self.host.health(node) != Health::Crashed {
                self.take_in(now, Due::new(node, peer, what));
            }
        }
    }
}

impl<'a, P: Protocol> Host<'a, P> {
    /// The nodes that `who` names, sorted and without repeats.
    fn resolve(&self, who: impl IntoIterator<Item = &'a Who>, leader: Id) -> Vec<Id> {
        let nodes = |who| named(who, leader.into(), self.machines.len(), self.script.zones);
        let mut nodes: Vec<Id> = who.into_iter().flat_map(nodes).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    fn links_of(&self, nodes: &[Id]) -> Vec<(Id, Id)> {
        let links = |&node| self.links.peers(node).map(move |peer| (node, peer));
        nodes.iter().flat_map(links).collect()
    }

    /// Kills the processes of these nodes, which must be sorted.
    fn crash(&mut self, now: Time, nodes: &[Id]) {
        let mut nodes = nodes.to_vec();
        nodes.retain(|&node| self.health(node) != Health::Crashed);
        if nodes.is_empty() {
            return;
        }
        for &node in &nodes {
            self.machine(node).crash();
            self.record(now, node, Change::Crashed);
        }
        let is_dead = |node: Id| nodes.binary_search(&node).is_ok();
        // Healing does not restart a crashed node, so it must not record one as up again.
        self.script.ailing.retain(|&(node, end)| !(is_dead(node) && end == Change::Up));
        self.cancel(|due| is_dead(due.node));
        // Only a peer on an open link sees the connection close now. One behind a silent link finds
        // out when that heals.
        let mut pairs = self.links_of(&nodes);
        pairs.retain(|&(a, b)| {
            let state = self.links.state(a, b);
            if state == State::Silent {
                self.links.set(a, b, State::SilentAndBroken);
            }
            state == State::Open
        });
        self.close(now, pairs);
    }

    fn partition(&mut self, now: Time, groups: &'a [Vec<Who>], leader: Id, silent: bool) {
        let mut sides = vec![None; self.machines.len()];
        for (side, group) in groups.iter().enumerate() {
            for node in self.resolve(group, leader) {
                sides[usize::from(node)] = Some(side);
            }
        }
        // Naming the leader by its role overrides any group that has it by number or zone.
        if let Some(side) = groups.iter().position(|group| group.contains(&Who::Leader)) {
            sides[usize::from(leader)] = Some(side);
        }
        let are_apart = |&(a, b): &(Id, Id)| {
            sides[usize::from(a)].zip(sides[usize::from(b)]).is_some_and(|(a, b)| a != b)
        };
        self.cut(now, self.links.pairs().filter(are_apart).collect(), silent);
        for (node, side) in (0..).zip(sides) {
            if let Some(side) = side {
                self.afflict(now, node, Change::Cut(side), Change::Healed);
            }
        }
    }

    fn cut(&mut self, now: Time, pairs: Vec<(Id, Id)>, silent: bool) {
        self.is_network_whole = false;
        for &(a, b) in &pairs {
            if !silent {
                self.links.set(a, b, State::Closed);
            } else if self.links.state(a, b) != State::SilentAndBroken {
                self.links.set(a, b, State::Silent);
            }
        }
        if !silent {
            self.close(now, pairs);
        }
    }

    /// Records `change` now, and remembers to record `end` at the next healing.
    fn afflict(&mut self, now: Time, node: Id, change: Change, end: Change) {
        self.record(now, node, change);
        self.script.ailing.push((node, end));
    }

    fn record(&mut self, time: Time, node: Id, change: Change) {
        let entry = Entry::Fault { change, leader: self.script.leader };
        self.trace.push(Record { time, node, entry });
    }
}
