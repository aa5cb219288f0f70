//! A discrete-event engine for any protocol: a clock, links, hardware, faults and a trace.

mod agenda;
pub mod distribution;
mod hardware;
mod links;
pub mod node;
pub mod script;
pub mod trace;

use rand_pcg::Pcg64Mcg;

pub use agenda::Agenda;
pub use hardware::Hardware;
pub use links::Latency;
use links::Links;
use node::{Effect, Id, Input, Node, Protocol, Thread};
use script::Step;
use trace::{Entry, Record};

const STEPS_TO_CLOSE: usize = 7;

/// `f64::max` without its care for NaN, which lengthens the simulator's critical path.
fn later(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Running,
    Frozen,
    Crashed,
}

pub struct Engine<'a, P: Protocol, N> {
    pub nodes: Vec<N>,
    pub rng: Pcg64Mcg,
    pub agenda: &'a mut Agenda<P>,
    pub trace: Vec<Record<P::Note>>,
    /// The steps still to come, last first.
    pub script: Vec<Step>,
    /// Messages on their way, routine ones aside.
    pub in_flight: usize,
    latency: &'a Latency,
    hardware: Hardware<'a>,
    links: Links,
    health: Vec<Health>,
    /// By node, when each of its threads is next free.
    free_at: Vec<[f64; Thread::COUNT]>,
}

impl<'a, P: Protocol, N: Node<P>> Engine<'a, P, N> {
    pub fn new(
        nodes: Vec<N>,
        latency: &'a Latency,
        hardware: Hardware<'a>,
        mut script: Vec<Step>,
        rng: Pcg64Mcg,
        agenda: &'a mut Agenda<P>,
    ) -> Self {
        agenda.clear();
        script.reverse();
        let count = nodes.len();
        Self {
            nodes,
            rng,
            agenda,
            trace: Vec::new(),
            script,
            in_flight: 0,
            latency,
            hardware,
            links: Links::new(count),
            health: vec![Health::Running; count],
            free_at: vec![[0.0; Thread::COUNT]; count],
        }
    }

    pub fn is_running(&self, node: Id) -> bool {
        self.health[usize::from(node)] == Health::Running
    }

    /// Handles the next input on arrival, and dates its effects from when the node will get to it.
    /// Inputs are handled in order of arrival, so that gives the same history as queueing it.
    #[inline(always)]
    pub fn deliver(&mut self, now: f64) {
        let Some((id, input)) = self.agenda.pop() else { return };
        let steps = match input {
            Input::Message { message, .. } => {
                self.in_flight -= usize::from(!P::is_routine(message));
                1
            }
            Input::Timer(timer) => P::steps_to_fire(timer),
            Input::Disconnected(_) => 0,
        };
        let thread = self.nodes[usize::from(id)].handle(input);
        let free_at = self.free_at[usize::from(id)][thread as usize];
        let start = later(free_at, now) + self.hardware.process(steps, &mut self.rng);
        self.free_at[usize::from(id)][thread as usize] = self.carry_out(id, thread, start);
    }

    /// Carries out a node's effects from `time` on, and returns when it is done.
    #[inline(always)]
    pub fn carry_out(&mut self, id: Id, thread: Thread, mut time: f64) -> f64 {
        let mut effects = std::mem::take(self.nodes[usize::from(id)].effects());
        for effect in &effects {
            match *effect {
                Effect::Send { to, ref message } => {
                    time += self.hardware.process(1, &mut self.rng);
                    self.send(time, id, thread, to, message);
                }
                Effect::SetTimer { after, timer } => {
                    self.agenda.set_timer(time + after as f64, id, timer)
                }
                Effect::Write => time += self.hardware.disk.sample(&mut self.rng),
                Effect::Process(steps) => time += self.hardware.process(steps, &mut self.rng),
                Effect::Compute(timer) => {
                    let done = time + self.hardware.compute.sample(&mut self.rng);
                    self.agenda.set_timer(done, id, timer);
                }
                Effect::Note(note) => {
                    self.trace.push(Record { time, node: id, entry: Entry::Note(note) })
                }
            }
        }
        effects.clear();
        *self.nodes[usize::from(id)].effects() = effects;
        time
    }

    #[inline(always)]
    fn send(&mut self, mut time: f64, from: Id, thread: Thread, to: Id, message: &P::Message) {
        if from != to {
            if self.is_closed(from, to) {
                return self.agenda.arrive(time, from, to, None);
            }
            if !self.is_running(to) {
                return;
            }
            time += self.latency(from, to);
        }
        self.in_flight += usize::from(!P::is_routine(message));
        let time = self.links.get(from, to).in_order(thread, time);
        self.agenda.arrive(time, to, from, Some(*message));
    }

    fn is_closed(&mut self, from: Id, to: Id) -> bool {
        self.links.get(from, to).is_cut || self.health[usize::from(to)] == Health::Crashed
    }

    /// Tells `node` if its connection to `peer` has closed.
    pub fn notice(&mut self, node: Id, peer: Id) {
        if self.is_closed(node, peer) {
            let noticed = self.hardware.process(STEPS_TO_CLOSE, &mut self.rng);
            self.agenda.arrive(noticed, node, peer, None);
        }
    }

    pub fn latency(&mut self, from: Id, to: Id) -> f64 {
        self.latency.between(from.into(), to.into()).sample(&mut self.rng)
    }
}
