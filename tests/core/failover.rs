//! Safety of the simulated protocol, read from the traces of random clusters.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use splitvote::failover::{
    Cluster, Distribution, Down, Event, EventKind, Failure, Latency, Outcome, Simulation,
};
use splitvote::{Run, Setting};

use crate::strategies::{seeded, settings, up_to};

const HORIZON: f64 = 60_000.0;

fn time(most: u64) -> impl Strategy<Value = Distribution> {
    (up_to(most), 1.0..20.0f64, 0..3).prop_map(|(size, spread, kind)| {
        let median = (size - 1) as f64;
        match kind {
            0 => Distribution::constant(median),
            1 => Distribution::log_normal(median + 0.1, (median + 0.1) * spread),
            _ => Distribution::samples(&[0.0, median, median * spread]),
        }
        .unwrap()
    })
}

fn simulation() -> impl Strategy<Value = Simulation> {
    let cluster = (2..=8usize).prop_flat_map(|n| {
        let matrix = prop::collection::vec(prop::collection::vec(time(150), n), n);
        let latency =
            prop_oneof![time(150).prop_map(Latency::Uniform), matrix.prop_map(Latency::Matrix)];
        let election = prop_oneof![Just(splitvote::Settings::default()), settings()];
        (latency, election, up_to(10_000), [time(50), time(500), time(2)]).prop_map(
            move |(latency, election, timeout, costs)| {
                let mut cluster = Cluster::new(n, latency).unwrap();
                let timeouts = [Setting::LeaderCheckTimeout, Setting::FollowerCheckTimeout];
                cluster.settings = election.with(timeouts.map(|key| (key, 200 + timeout))).unwrap();
                [cluster.disk, cluster.compute, cluster.processing] = costs;
                cluster
            },
        )
    });
    let failure = prop::sample::select(&[Failure::Crash, Failure::Silent, Failure::Rejoin][..]);
    (cluster, failure, 0..2usize, any::<u64>()).prop_map(|(cluster, failure, down, seed)| {
        let down = Down::Any(if cluster.nodes >= 5 { down } else { 0 });
        Simulation::new(cluster, failure, seed)
            .unwrap()
            .down(down)
            .unwrap()
            .horizon(HORIZON)
            .unwrap()
    })
}

fn of_kind(trace: &[Event], kind: EventKind) -> impl Iterator<Item = &Event> {
    trace.iter().filter(move |event| event.kind == kind)
}

fn one_leader_and_one_vote_a_term(trace: &[Event]) {
    let (mut led, mut voted) = (HashSet::new(), HashSet::new());
    assert!(of_kind(trace, EventKind::Leader).all(|event| led.insert(event.term)));
    assert!(of_kind(trace, EventKind::Vote).all(|event| voted.insert((event.node, event.term))));
}

fn terms_never_fall(trace: &[Event]) {
    let mut terms = HashMap::new();
    // An election carries the term that it asks for, and a return is dated by the world.
    for event in trace.iter().filter(|e| !matches!(e.kind, EventKind::Election | EventKind::Up)) {
        let before = terms.insert(event.node, event.term).unwrap_or(0);
        assert!(before <= event.term, "{event:?} after term {before}");
    }
}

fn a_commit_has_a_quorum(trace: &[Event]) {
    let (mut published, mut accepted) = (HashMap::new(), HashMap::<_, HashSet<_>>::new());
    for event in trace {
        match event.kind {
            EventKind::Publish => _ = published.insert(event.term, event.detail),
            EventKind::Accept => {
                accepted.entry((event.term, event.detail)).or_default().insert(event.node);
            }
            EventKind::Commit => {
                let holders = accepted[&(event.term, published[&event.term])].len() as u64;
                assert!(2 * holders > event.detail, "{event:?} with {holders} acceptances");
            }
            _ => {}
        }
    }
}

fn the_trace_equals_its_trial(trace: &[Event], outcome: &Outcome) {
    let count = |kind| of_kind(trace, kind).count() as u32;
    // The horizon may cut a trial off between the call for a term and its first vote.
    let counts = |e: &&Event| e.kind != EventKind::Election || outcome.stable_commit.is_finite();
    let last_term = trace.iter().filter(counts).map(|event| event.term).max().unwrap_or(0);
    assert_eq!(u64::from(outcome.terms), last_term);
    assert_eq!(
        [outcome.term_bumps, outcome.resends, outcome.refused_votes],
        [EventKind::TermBump, EventKind::Resend, EventKind::VoteRefused].map(count)
    );
    if outcome.terms > 0 && outcome.stable_commit.is_finite() {
        let commit = of_kind(trace, EventKind::Commit).find(|event| event.term == last_term);
        assert_eq!(commit.unwrap().time, outcome.stable_commit);
        assert_eq!(of_kind(trace, EventKind::Leader).next().unwrap().time, outcome.first_leader);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_trial_is_safe_and_replays(simulation in simulation()) {
        let run = &mut Run::default().threads(1).unwrap();
        for (trial, outcome) in (0..).zip(simulation.run(0..4, run).unwrap()) {
            let trace = simulation.trace(trial, run).unwrap();
            one_leader_and_one_vote_a_term(&trace);
            terms_never_fall(&trace);
            a_commit_has_a_quorum(&trace);
            the_trace_equals_its_trial(&trace, &outcome);
        }
    }
}
