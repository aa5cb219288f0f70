//! The engine under a toy protocol, in which node 0 sends numbers and node 1 writes each down.

use super::fault::{Fault, Who};
use super::node::{Carriage, Effect, Socket};
use super::trace::Entry;
use super::*;
use crate::seed::Seed;

const OPENING: Socket = Socket::Own(1);

#[derive(Clone, Copy)]
struct Counting;

impl Protocol for Counting {
    type Message = (u32, Socket);
    type Timer = (u32, Socket);
    /// The number that has been written, or none for a connection that closed.
    type Note = Option<u32>;

    fn carriage(&(_, socket): &Self::Message) -> Carriage {
        Carriage { steps: 0, is_crowded: false, socket, is_routine: false }
    }

    fn opens_socket(&(_, socket): &Self::Message) -> bool {
        socket == OPENING
    }
}

struct Counter;

impl Node<'_, Counting> for Counter {
    fn needs_lock(&self, _: Input<Counting>) -> bool {
        true
    }

    fn handle(&mut self, input: Input<Counting>, host: &mut Host<Counting>) {
        match input {
            Input::Timer(&message) => host.act(Effect::Send { to: 1, message }),
            Input::Message { message, .. } => {
                host.act(Effect::Write { steps_to_prepare: 0, in_full: false });
                host.act(Effect::Note(Some(message.0)));
            }
            Input::Disconnected(1) => host.act(Effect::Note(None)),
            _ => {}
        }
    }

    fn leads(&self) -> Option<u64> {
        None
    }
}

fn constant(millis: f64) -> Distribution {
    Distribution::constant(millis).unwrap()
}

fn receiver() -> Vec<Who> {
    vec![Who::Node(1)]
}

/// The notes, each with its time, when `count` numbers are sent 10 ms apart.
fn play(
    (count, socket): (u32, Socket),
    latency: Distribution,
    disk: f64,
    faults: &[(f64, Fault)],
) -> Vec<(f64, Option<u32>)> {
    let (free, disk, latency) = (&constant(0.0), &constant(disk), &Latency::Uniform(latency));
    let costs = Costs { compute: free, disk, apply: free };
    let platform =
        Platform { hubs: 2, latency, costs, full_write: free, processing: free, crowding: 0 };
    let timer = |n| Effect::SetTimer { after: 10 * u64::from(n), timer: (n, socket) };
    let nodes = vec![Counter, Counter];
    let (script, mut memory) = (Script::new(faults.iter(), &[]), Memory::default());
    let mut engine = Engine::new(nodes, platform, script, Seed::new(1).generator(), &mut memory);
    (0..count).for_each(|number| engine.prepare(0).1.act(timer(number)));
    while engine.next_time() < clock::NEVER {
        engine.advance(engine.next_time());
    }
    assert!(engine.host.is_quiet());
    let note = |record: &Record<_>| match record.entry {
        Entry::Note(note) => Some((clock::millis(record.time), note)),
        Entry::Fault { .. } => None,
    };
    engine.host.trace.iter().filter_map(note).collect()
}

/// Three numbers, sent at 0, 10 and 20 ms over a link of 5 ms.
fn three(disk: f64, faults: &[(f64, Fault)]) -> Vec<(f64, Option<u32>)> {
    play((3, Socket::Pooled), constant(5.0), disk, faults)
}

#[test]
fn only_a_socket_of_its_own_keeps_the_order_under_jitter() {
    let is_in_order = |socket| {
        let notes = play((100, socket), Distribution::log_normal(10.0, 1_000.0).unwrap(), 0.0, &[]);
        notes.len() == 100 && notes.is_sorted_by_key(|note| note.1)
    };
    assert_eq!([Socket::Own(0), Socket::Pooled].map(is_in_order), [true, false]);
}

#[test]
fn a_write_holds_up_the_inputs_behind_it_and_a_crash_loses_them() {
    assert_eq!(three(100.0, &[]), [(105.0, Some(0)), (205.0, Some(1)), (305.0, Some(2))]);
    let crash = (150.0, Fault::Crash(receiver()));
    assert_eq!(three(100.0, &[crash]), [(105.0, Some(0)), (150.0, None)]);
}

#[test]
fn a_freeze_and_a_silent_partition_only_delay() {
    let heal = (50.0, Fault::Heal);
    let freeze = (7.0, Fault::Freeze(receiver()));
    assert_eq!(
        three(0.0, &[freeze, heal.clone()]),
        [(5.0, Some(0)), (50.0, Some(1)), (50.0, Some(2))]
    );
    let cut =
        (7.0, Fault::Partition { groups: vec![vec![Who::Node(0)], receiver()], silent: true });
    assert_eq!(
        three(0.0, &[cut.clone(), heal.clone()]),
        [(5.0, Some(0)), (55.0, Some(1)), (55.0, Some(2))]
    );
    // A crash behind the partition shows only once that has healed.
    let crash = (30.0, Fault::Crash(receiver()));
    assert_eq!(three(0.0, &[cut, crash, heal]), [(5.0, Some(0)), (50.0, None)]);
}

#[test]
fn a_closed_link_loses_what_it_carries_and_refuses_more() {
    let cut = (12.0, Fault::Disconnect(receiver()));
    assert_eq!(three(0.0, &[cut]), [(5.0, Some(0)), (12.0, None), (20.0, None)]);
}

#[test]
fn a_lost_packet_costs_a_round_trip_and_200_ms_doubling_each_time() {
    let loss = (0.0, Fault::Loss { who: receiver(), rate: 0.25 });
    let notes = play((20_000, Socket::Pooled), constant(5.0), 0.0, &[loss]);
    for (losses, delay) in [5.0, 215.0, 635.0, 1_475.0].into_iter().enumerate() {
        let is_that_late =
            |note: &&(f64, Option<u32>)| note.0 == 10.0 * f64::from(note.1.unwrap()) + delay;
        let expected = 20_000.0 * 0.75 * 0.25f64.powi(losses as i32);
        let count = notes.iter().filter(is_that_late).count() as f64;
        assert!((count - expected).abs() < 4.0 * expected.sqrt(), "{count} after {losses} losses");
    }
}

#[test]
fn healing_lets_the_next_copy_through() {
    let faults = [(0.0, Fault::Loss { who: receiver(), rate: 1.0 }), (300.0, Fault::Heal)];
    assert_eq!(play((1, Socket::Pooled), constant(5.0), 0.0, &faults), [(635.0, Some(0))]);
    assert_eq!(play((1, OPENING), constant(5.0), 0.0, &faults), [(1_005.0, Some(0))]);
    assert_eq!(play((1, Socket::Pooled), constant(5.0), 0.0, &faults[..1]), []);
}
