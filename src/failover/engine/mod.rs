//! A discrete-event engine for any protocol that elects a leader: a clock and its agenda, links,
//! machines, a script of faults and a trace. A protocol implements the traits of [`node`], and
//! calls [`Engine::advance`] until it has seen enough.

mod agenda;
pub mod clock;
mod dealer;
pub mod distribution;
pub mod fault;
mod hardware;
mod host;
mod links;
pub mod node;
mod queue;
pub mod script;
#[cfg(test)]
mod tests;
pub mod trace;
mod transport;

use rand_pcg::Pcg64Mcg;

use agenda::{Agenda, Due};
use clock::Time;
use dealer::Dealer;
use distribution::Distribution;
pub use hardware::Costs;
use hardware::{Health, Machine, Waiting};
pub use host::Host;
use host::Turn;
pub use links::Latency;
use links::Links;
use node::{Id, Input, Node, Protocol};
use script::Script;
use trace::Record;

/// What the nodes run on.
#[derive(Clone, Copy)]
pub struct Platform<'a> {
    /// How many of the nodes, the first, could lead. The others talk only to those.
    pub hubs: Id,
    pub latency: &'a Latency,
    pub costs: Costs<'a>,
    /// One step of sending or handling a message.
    pub processing: &'a Distribution,
    /// Steps that are added to every message's own.
    pub crowding: usize,
}

/// Memory that passes from one engine to the next, which spares most of their allocations.
pub struct Memory<P: Protocol> {
    agenda: Agenda<P>,
    links: Links,
    waiting: Vec<Waiting<P>>,
    trace: Vec<Record<P::Note>>,
}

impl<P: Protocol> Default for Memory<P> {
    fn default() -> Self {
        Self {
            agenda: Agenda::default(),
            links: Links::default(),
            waiting: Vec::new(),
            trace: Vec::new(),
        }
    }
}

pub struct Engine<'a, P: Protocol, N> {
    pub nodes: Vec<N>,
    pub host: Host<'a, P>,
}

impl<'a, P: Protocol, N: Node<'a, P>> Engine<'a, P, N> {
    pub fn new(
        nodes: Vec<N>,
        Platform { hubs, latency, costs, processing, crowding }: Platform<'a>,
        script: Script<'a>,
        mut rng: Pcg64Mcg,
        Memory { agenda, links, waiting, trace }: &'a mut Memory<P>,
    ) -> Self {
        agenda.clear();
        trace.clear();
        waiting.resize_with(nodes.len(), Waiting::new);
        links.reset(hubs, nodes.len() as Id);
        let host = Host {
            processing: Dealer::new(processing, &mut rng),
            rng,
            script,
            trace,
            agenda,
            machines: waiting.iter_mut().map(|waiting| Machine::new(costs, waiting)).collect(),
            costs,
            crowding,
            latency,
            links,
            is_network_whole: true,
            in_flight: 0,
            held: Vec::new(),
            turn: Turn::default(),
        };
        Self { nodes, host }
    }

    /// Lets a node act before the clock starts, to set the timers that it had running.
    pub fn prepare(&mut self, node: Id) -> (&mut N, &mut Host<'a, P>) {
        self.host.turn = Turn { node, ..Turn::default() };
        (&mut self.nodes[usize::from(node)], &mut self.host)
    }

    /// When the next thing happens, or [`clock::NEVER`].
    #[inline(always)]
    pub fn next_time(&self) -> Time {
        self.host.agenda.next_time().min(self.host.script.next)
    }

    /// Lets it happen, given that time. Returns false if it was only a step of the script.
    #[inline(always)]
    pub fn advance(&mut self, now: Time) -> bool {
        if now >= self.host.script.next {
            self.play_step();
            return false;
        }
        let Some(&due) = self.host.agenda.pop() else { return false };
        self.host.in_flight -= usize::from(due.is_news);
        self.hand_over(now, &due);
        true
    }

    /// Gives a node what is due, unless that must wait for a write or a thaw.
    ///
    /// A node processes one thing at a time. That is brief, so an input does not wait for it: it is
    /// handled at once, and its effects are dated from when the node is free. Real machines have
    /// cores to spare for the rest, which needs no lock and comes from a timer, is routine, or comes
    /// from one of the many nodes that are no hubs.
    #[inline(always)]
    fn hand_over(&mut self, now: Time, due: &Due<P>) {
        let (node, host) = (&mut self.nodes[usize::from(due.node)], &mut self.host);
        let machine = &mut host.machines[usize::from(due.node)];
        if machine.health != Health::Running {
            return machine.waiting.backlog.push_back(*due);
        }
        let Some(input) = due.input() else { return self.end_write(now, due.node) };
        if machine.is_writing && node.needs_lock(input) {
            return machine.waiting.backlog.push_back(*due);
        }
        let is_queued = due.is_news && due.peer < host.links.hubs || node.needs_lock(input);
        let start = if is_queued { machine.free_at.max(now) } else { now };
        let time = start + host.process(usize::from(matches!(input, Input::Message { .. })));
        host.turn = Turn { node: due.node, time, has_written: false };
        node.handle(input, host);
        if is_queued {
            host.machine(due.node).free_at = host.turn.time.min(clock::NEVER);
        }
    }

    /// For what does not come straight from the agenda.
    #[inline(never)]
    fn take_in(&mut self, now: Time, due: Due<P>) {
        self.hand_over(now, &due);
    }

    #[inline(never)]
    fn end_write(&mut self, now: Time, node: Id) {
        let machine = self.host.machine(node);
        let (time, waiting) = (machine.free_at.max(now), machine.waiting.effects.len());
        machine.is_writing = false;
        self.host.turn = Turn { node, time, has_written: false };
        // Those behind a second write join the same queue again.
        for _ in 0..waiting {
            let effect = self.host.machine(node).waiting.effects.pop_front();
            effect.into_iter().for_each(|effect| self.host.act(effect));
        }
        self.host.machine(node).free_at = self.host.turn.time;
        while !self.host.machine(node).is_writing
            && let Some(due) = self.host.machine(node).waiting.backlog.pop_front()
        {
            self.take_in(now, due);
        }
    }
}
