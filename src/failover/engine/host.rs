//! The world outside the nodes. A node acts on it only by passing effects to [`Host::act`].

use rand_pcg::Pcg64Mcg;

use super::agenda::{Agenda, What};
use super::clock::{self, Time};
use super::dealer::Dealer;
use super::distribution::Distribution;
use super::hardware::{Costs, Health, Machine};
use super::links::{Latency, Links, State};
use super::node::{Effect, Id, Protocol};
use super::queue::When;
use super::script::Script;
use super::trace::{Entry, Record};

/// All of a simulation but its nodes. `transport.rs` and `script.rs` add further methods.
pub struct Host<'a, P: Protocol> {
    pub rng: Pcg64Mcg,
    pub script: Script<'a>,
    /// Notes and faults so far. It grows until the protocol's own code empties it.
    pub trace: &'a mut Vec<Record<P::Note>>,
    pub(super) agenda: &'a mut Agenda<P>,
    pub(super) machines: Vec<Machine<'a, P>>,
    /// The cluster's normal costs, to which a slowed machine returns when it is healed.
    pub(super) costs: Costs<'a>,
    pub(super) full_write: &'a Distribution,
    pub(super) processing: Dealer<'a>,
    pub(super) crowding: usize,
    pub(super) latency: &'a Latency,
    pub(super) links: &'a mut Links,
    /// True while no link is cut and no packets are being lost, which lets `send` skip those
    /// checks.
    pub(super) is_network_whole: bool,
    /// How many messages in the agenda are not routine.
    pub(super) in_flight: usize,
    /// When the last node will have been told of a connection that closed.
    pub noticed_by: Time,
    /// Messages that cannot get through until the links heal, with sender and receiver.
    pub(super) held: Vec<(Id, Id, P::Message)>,
    pub(super) turn: Turn,
}

/// The node that is handling an input, and the time that its processing has reached.
#[derive(Default)]
pub(super) struct Turn {
    pub node: Id,
    pub time: Time,
    /// Whether it has begun a write, for whose end its further effects must wait.
    pub has_written: bool,
}

impl<'a, P: Protocol> Host<'a, P> {
    /// Carries out an effect of the node whose turn it is. It is inlined where the node asks for
    /// it, so that only the code for that kind of effect and message remains.
    #[inline(always)]
    pub fn act(&mut self, effect: Effect<P>) {
        let Turn { node, time, has_written } = self.turn;
        if has_written {
            return self.machine(node).waiting.effects.push_back(effect);
        }
        match effect {
            Effect::Send { to, message } => {
                self.spend(usize::from(to != node));
                self.send(self.turn.time, node, to, message);
            }
            Effect::SetTimer { after, timer } => {
                let when = match after {
                    // These are only hints to the queue, and do not change the order of events.
                    0 => When::Shortly,
                    1..1_000 => When::Later,
                    _ => When::Eventually,
                };
                let due = time + clock::from_whole_millis(after);
                self.agenda.add(due, when, node, node).what = What::Timer(timer);
            }
            Effect::Process(steps) => self.spend(steps),
            Effect::Write { steps_to_prepare, in_full } => {
                self.spend(steps_to_prepare);
                let more = if in_full { self.full_write.draw(&mut self.rng) } else { 0 };
                let machine = &mut self.machines[usize::from(node)];
                debug_assert!(!machine.is_writing, "a write needs the lock");
                (machine.is_writing, self.turn.has_written) = (true, true);
                let cost = machine.costs.disk;
                *self.work(cost, more) = What::Written;
            }
            Effect::Compute(timer) => {
                let cost = self.machine(node).costs.compute;
                *self.work(cost, 0) = What::Timer(timer);
            }
            Effect::Apply(timer) => {
                let cost = self.machine(node).costs.apply;
                *self.work(cost, 0) = What::Timer(timer);
            }
            Effect::Note(note) => {
                // Effects are dated ahead of the engine's clock, so a note's time is adjusted to
                // keep the trace in causal order: no earlier than the node's previous note, and no
                // later than the script's next fault.
                let last = &mut self.machines[usize::from(node)].last_note;
                *last = time.max(*last).min(self.script.next);
                self.trace.push(Record { time: *last, node, entry: Entry::Note(note) });
            }
        }
    }

    /// Moves the current turn's time on by this many steps of processing.
    #[inline(always)]
    fn spend(&mut self, steps: usize) {
        self.turn.time = (self.turn.time + self.process(steps)).min(clock::NEVER);
    }

    /// Schedules the end of work that takes one draw of `cost`, and `more`. The caller fills in
    /// what is due then.
    fn work(&mut self, cost: &Distribution, more: Time) -> &mut What<P> {
        let Turn { node, time, .. } = self.turn;
        let end = time + cost.draw(&mut self.rng) + more;
        &mut self.agenda.add(end, When::Shortly, node, node).what
    }

    /// The time that this many steps of processing take.
    #[inline(always)]
    pub(super) fn process(&mut self, steps: usize) -> Time {
        self.processing.deal(steps, &mut self.rng)
    }

    #[inline(always)]
    pub(super) fn machine(&mut self, id: Id) -> &mut Machine<'a, P> {
        &mut self.machines[usize::from(id)]
    }

    #[inline(always)]
    pub(super) fn health(&self, id: Id) -> Health {
        self.machines[usize::from(id)].health
    }

    #[inline(always)]
    pub fn is_running(&self, id: Id) -> bool {
        self.health(id) == Health::Running
    }

    /// Whether the node's process runs, or is frozen and will thaw.
    pub fn is_live(&self, id: Id) -> bool {
        match self.health(id) {
            Health::Running => true,
            Health::Frozen => self.script.next_heal() != clock::NEVER,
            Health::Crashed => false,
        }
    }

    /// Whether `peer` runs, and a message from `hub` can get to it.
    pub fn reaches(&self, hub: Id, peer: Id) -> bool {
        let loses_all = |id: Id| self.machines[usize::from(id)].loss == 1.0;
        let is_open = self.links.state(hub, peer) == State::Open;
        self.is_running(peer) && (hub == peer || is_open && !loses_all(hub) && !loses_all(peer))
    }

    /// Whether nothing but routine messages is on its way.
    #[inline(always)]
    pub fn is_quiet(&self) -> bool {
        self.in_flight == 0
    }

    /// Whether any running node has a write under way.
    pub fn is_writing(&self) -> bool {
        self.machines.iter().any(|m| m.is_writing && m.health == Health::Running)
    }
}
