//! A discrete-event engine for any protocol that elects a leader. A protocol implements the traits
//! of [`node`], and calls [`Engine::advance`] until it has seen enough.
//!
//! [`Engine`] takes the earliest entry off the `agenda` (ordered by `queue`) and hands it to a node
//! as an input. The node answers with effects, which the `host` carries out on its `hardware` or
//! sends over the `links` by way of `transport`. That adds new entries to the agenda. Meanwhile a
//! `script` injects each `fault` at its time, and the `trace` collects what the protocol's own code
//! needs to judge the trial. Times are in the units of `clock`, and are drawn from a
//! `distribution`.
//!
//! - A *hub* is a node that could lead, and has a link to every node. Hubs have the lowest numbers.
//!   The other nodes, such as data nodes, have links to hubs only.
//! - A *step* of processing is one draw of the `processing` cost. Small pieces of work are measured
//!   in steps, which `dealer` turns into time. (A step of a script is one fault.)
//! - A node's *turn* is its handling of one input.
//! - A node's *lock* is held during a durable write, so inputs that need it wait for the disk.
//! - A *routine* message, such as a health check, flows even in a settled cluster. Any other
//!   message is *news*, and the cluster is not at rest while news is on its way.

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
    /// How many nodes are hubs.
    pub hubs: Id,
    pub latency: &'a Latency,
    pub costs: Costs<'a>,
    /// The time that a write of a whole state takes on top of the disk's own.
    pub full_write: &'a Distribution,
    /// One step of sending or handling a message.
    pub processing: &'a Distribution,
    /// Extra steps of processing for each crowded message between two nodes.
    pub crowding: usize,
}

/// Buffers that one trial's engine leaves for the next, which saves most allocations.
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

/// One simulated cluster. Nodes and host are separate fields so that a node can borrow the host.
pub struct Engine<'a, P: Protocol, N> {
    pub nodes: Vec<N>,
    pub host: Host<'a, P>,
}

impl<'a, P: Protocol, N: Node<'a, P>> Engine<'a, P, N> {
    pub fn new(
        nodes: Vec<N>,
        Platform { hubs, latency, costs, full_write, processing, crowding }: Platform<'a>,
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
            full_write,
            crowding,
            latency,
            links,
            is_network_whole: true,
            in_flight: 0,
            noticed_by: 0,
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

    /// Plays the next event, whose time `now` must come from [`Self::next_time`]. Returns whether
    /// it was an entry of the agenda. A step of the script goes first when the times are equal.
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

    /// Gives a node an entry that is due, or puts that in its backlog if the node is frozen or the
    /// input needs the lock during a write.
    ///
    /// Inputs that need the lock, and news from hubs, are processed one at a time. Processing is
    /// brief, so such an input is handled at once, and only its effects are dated from when the
    /// node is free. Other inputs neither wait nor make the node busy, since real machines have
    /// spare cores for them.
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

    /// [`Self::hand_over`] for the rarer inputs, from a backlog or the script. It is kept out of
    /// line so that those callers share one copy of the nodes' inlined code.
    #[inline(never)]
    fn take_in(&mut self, now: Time, due: Due<P>) {
        self.hand_over(now, &due);
    }

    /// Releases the lock: carries out the effects that waited for the write, and then hands over
    /// the backlog until that is empty or another write begins.
    #[inline(never)]
    fn end_write(&mut self, now: Time, node: Id) {
        let machine = self.host.machine(node);
        let (time, waiting) = (machine.free_at.max(now), machine.waiting.effects.len());
        machine.is_writing = false;
        self.host.turn = Turn { node, time, has_written: false };
        // If one of these effects is another write, `act` puts the rest back in this same queue. So
        // take only as many as were there at the start.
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
