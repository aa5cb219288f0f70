//! Safety of the simulated protocol, read from the traces of random clusters and scripts.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use splitvote::failover::{
    Cluster, Distribution, Down, Event, EventKind, Failure, Fault, Latency, Outcome, Simulation,
    Who,
};
use splitvote::{Run, Setting, Settings};

use crate::strategies::{seeded, settings, up_to};

const HORIZON: f64 = 60_000.0;
const CHECK_TIMEOUTS: [Setting; 2] = [Setting::LeaderCheckTimeout, Setting::FollowerCheckTimeout];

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

fn cluster() -> impl Strategy<Value = Cluster> {
    let servers = ["opensearch 1.3", "opensearch 3.5", "elasticsearch 8.5", "elasticsearch 9"];
    (1..=8usize, 0..4usize, prop::sample::select(servers.to_vec())).prop_flat_map(
        |(n, data, server)| {
            let matrix = prop::collection::vec(prop::collection::vec(time(150), n), n);
            let latency =
                prop_oneof![time(150).prop_map(Latency::Uniform), matrix.prop_map(Latency::Matrix)];
            let election = prop_oneof![Just(Settings::default()), settings()];
            (latency, election, up_to(10_000), [time(50), time(500), time(500), time(2)]).prop_map(
                move |(latency, election, timeout, costs)| {
                    let mut cluster = Cluster::new(n, latency).unwrap();
                    let timers = Setting::ALL[..4].iter().map(|&key| (key, election.get(key)));
                    let changes = timers.chain(CHECK_TIMEOUTS.map(|key| (key, 200 + timeout)));
                    cluster.settings = Settings::of(server.parse().unwrap()).with(changes).unwrap();
                    [cluster.disk, cluster.compute, cluster.apply, cluster.processing] = costs;
                    cluster.zones = (0..n).map(|node| (node % 3).to_string()).collect();
                    cluster.data_nodes = data;
                    cluster
                },
            )
        },
    )
}

/// With the number of eligible nodes.
fn named() -> impl Strategy<Value = (Simulation, usize)> {
    use Failure::*;
    let failure = prop::sample::select(&[Crash, Silent, Rejoin, ColdStart, Zone][..]);
    let cluster = cluster().prop_filter("a follower is needed", |cluster| cluster.nodes > 1);
    (cluster, failure, 0..2usize, any::<u64>()).prop_map(|(cluster, failure, down, seed)| {
        let down = Down::Any(if cluster.nodes >= 5 { down } else { 0 });
        let eligible = cluster.nodes;
        (Simulation::new(cluster, failure, seed).unwrap().down(down).unwrap(), eligible)
    })
}

fn fault(nodes: usize) -> impl Strategy<Value = Fault> {
    let one = prop_oneof![
        3 => (0..nodes).prop_map(Who::Node),
        2 => Just(Who::Leader),
        1 => Just(Who::Zone("0".into())),
    ];
    let who = || prop::collection::vec(one.clone(), 1..3);
    let cost = || prop::option::of(time(5_000));
    // Node 0 is on the third side, the leader on the first, and a node of side 3 keeps its links.
    let partition =
        (prop::collection::vec(0..4usize, nodes), any::<bool>()).prop_map(|(sides, silent)| {
            let mut groups = vec![vec![Who::Leader], vec![], vec![Who::Node(0)], vec![]];
            (1..sides.len()).for_each(|node| groups[sides[node]].push(Who::Node(node)));
            groups.truncate(3);
            groups.retain(|group| !group.is_empty());
            Fault::Partition { groups, silent }
        });
    prop_oneof![
        who().prop_map(Fault::Crash),
        who().prop_map(Fault::Freeze),
        who().prop_map(Fault::Start),
        who().prop_map(Fault::Disconnect),
        who().prop_map(Fault::Exclude),
        partition,
        (who(), 0..=10)
            .prop_map(|(who, tenths)| Fault::Loss { who, rate: f64::from(tenths) / 10.0 }),
        (who(), cost(), time(5_000), cost()).prop_map(|(who, compute, disk, apply)| {
            Fault::Slow { who, compute, disk: Some(disk), apply }
        }),
        Just(Fault::Heal),
    ]
}

/// The faults come thick and fast, so that many strike in the middle of an election.
fn script() -> impl Strategy<Value = (Cluster, Vec<(f64, Fault)>)> {
    cluster().prop_flat_map(|cluster| {
        let step =
            (up_to(20_000).prop_map(|at| at as f64), fault(cluster.nodes + cluster.data_nodes));
        (Just(cluster), prop::collection::vec(step, 0..12))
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

fn is_a_fault(event: &Event) -> bool {
    use EventKind::*;
    matches!(event.kind, Down | Up | Cut | Lossy | Slow | Excluded | Healed)
}

fn terms_never_fall(trace: &[Event]) {
    let mut terms = HashMap::new();
    // An election carries the term that it asks for, and a fault is dated by the script.
    for event in trace.iter().filter(|e| e.kind != EventKind::Election && !is_a_fault(e)) {
        let before = terms.insert(event.node, event.term).unwrap_or(0);
        assert!(before <= event.term, "{event:?} after term {before}");
    }
}

/// No leader publishes over a committed state: committed versions only rise, from term to term.
fn nothing_committed_is_lost(trace: &[Event]) {
    let (mut published, mut committed) = (HashMap::new(), Vec::new());
    for event in trace {
        match event.kind {
            EventKind::Publish => _ = published.insert(event.term, event.detail),
            EventKind::Commit => committed.push((event.term, published[&event.term])),
            _ => {}
        }
    }
    committed.sort_unstable();
    assert!(committed.is_sorted_by(|a, b| a.1 < b.1), "{committed:?}");
    let is_committed = |event: &Event| committed.iter().any(|state| state.1 == event.detail);
    assert!(of_kind(trace, EventKind::Apply).all(is_committed));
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
    let last_term = of_kind(trace, EventKind::Vote).map(|event| event.term).max().unwrap_or(0);
    assert_eq!(u64::from(outcome.terms), last_term);
    assert_eq!(
        [outcome.term_bumps, outcome.resends, outcome.refused_votes],
        [EventKind::TermBump, EventKind::Resend, EventKind::VoteRefused].map(count)
    );
    assert!(outcome.stable_commit <= outcome.serving);
    assert!(outcome.leaderless <= HORIZON);
    if outcome.stable_commit > 0.0 && outcome.stable_commit.is_finite() {
        let last = of_kind(trace, EventKind::Commit).max_by_key(|event| event.term).unwrap();
        let mut own = trace.iter().filter(|e| (e.node, e.term) == (last.node, last.term));
        let commit = own.find(|event| event.kind == EventKind::Commit).unwrap();
        assert_eq!(commit.time, outcome.stable_commit);
        let is_own_apply = |e: &&Event| e.kind == EventKind::Apply && e.peer == Some(e.node);
        let applied = own.find(is_own_apply).map(|event| event.time);
        assert_eq!(
            applied.filter(|&time| time <= HORIZON).unwrap_or(f64::INFINITY),
            outcome.serving
        );
        assert_eq!(of_kind(trace, EventKind::Leader).next().unwrap().time, outcome.first_leader);
    }
}

fn check_trials(simulation: Simulation, eligible: usize) {
    let (simulation, run) = (simulation.horizon(HORIZON).unwrap(), &mut Run::default());
    for (trial, outcome) in (0..).zip(simulation.run(0..3, run).unwrap()) {
        let trace = simulation.trace(trial, run).unwrap();
        one_leader_and_one_vote_a_term(&trace);
        terms_never_fall(&trace);
        a_commit_has_a_quorum(&trace);
        nothing_committed_is_lost(&trace);
        the_trace_equals_its_trial(&trace, &outcome);
        assert!(of_kind(&trace, EventKind::Schedule).all(|event| event.node < eligible));
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_named_failure_is_safe_and_replays((simulation, eligible) in named()) {
        check_trials(simulation, eligible);
    }

    #[test]
    fn every_script_is_safe_and_replays((cluster, script) in script(), seed in any::<u64>()) {
        let eligible = cluster.nodes;
        check_trials(Simulation::scripted(cluster, script, seed).unwrap(), eligible);
    }

    /// A trial stops when it deems the end known. A late fault that does nothing keeps it running.
    #[test]
    fn stopping_early_changes_no_time((mut cluster, mut script) in script(), seed in any::<u64>()) {
        let nothing = (HORIZON - 1.0, Fault::Loss { who: vec![Who::Node(0)], rate: 0.0 });
        // Checks that fail from loss or jitter alone would disturb any leader sooner or later.
        script.retain(|step| !matches!(step.1, Fault::Loss { .. }));
        let patient = CHECK_TIMEOUTS.map(|key| (key, 10_000));
        cluster.settings = cluster.settings.with(patient).unwrap();
        let [early, late] = [None, Some(nothing)].map(|last| {
            let simulation = Simulation::scripted(cluster.clone(), script.iter().cloned().chain(last), seed);
            simulation.unwrap().horizon(HORIZON).unwrap().run(0..1, &mut Run::default()).unwrap()[0]
        });
        let times = |outcome: Outcome| [outcome.stable_commit, outcome.serving, outcome.leaderless];
        prop_assert!(early.abandoned || times(early) == times(late), "{early:?} {late:?}");
    }

    /// A lost wake-up, or a node that waits for ever, would show here.
    #[test]
    fn a_quick_cluster_recovers_once_all_is_mended((random, mut script) in script(), seed in any::<u64>()) {
        let mut cluster = Cluster::new(random.nodes, Latency::Uniform(Distribution::constant(2.0).unwrap())).unwrap();
        (cluster.data_nodes, cluster.zones) = (random.data_nodes, random.zones);
        // This server cannot stall, and an exclusion may leave nobody to lead.
        cluster.settings = Settings::of("elasticsearch 9".parse().unwrap());
        script.retain(|step| !matches!(step.1, Fault::Exclude(_)));
        let crashed = script.iter().any(|step| matches!(step.1, Fault::Crash(_)));
        script.push((30_000.0, Fault::Heal));
        if crashed {
            script.push((30_000.0, Fault::Start((0..cluster.nodes).map(Who::Node).collect())));
        }
        let simulation = Simulation::scripted(cluster, script, seed).unwrap();
        for outcome in simulation.run(0..3, &mut Run::default()).unwrap() {
            prop_assert!(outcome.serving.is_finite() && outcome.events < 20_000, "{outcome:?}");
        }
    }
}

#[test]
fn several_failures_are_tuned_only_from_one_set_of_settings() {
    use splitvote::failover::{Goal, tune_for_all};

    let cluster = Cluster::new(3, Latency::Uniform(Distribution::constant(1.0).unwrap())).unwrap();
    let mut other = cluster.clone();
    other.settings = other.settings.with([(Setting::Duration, 900)]).unwrap();
    let both = [cluster, other].map(|each| Simulation::new(each, Failure::Crash, 1).unwrap());
    let refusal = tune_for_all(&both, Goal::default(), &mut Run::default()).unwrap_err();
    assert!(refusal.to_string().contains("the same settings"));
}
