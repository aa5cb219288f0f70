//! `no_disruption`: exhaustively for small clusters, and at random for larger ones.

use std::collections::{BTreeSet, HashSet};

use proptest::prelude::*;
use splitvote::prevote::{AcceptedState, Collector, Node, PreVotingRound, Response};

use crate::strategies::seeded;

const REQUESTER: Node = Node { id: 0, eligible: true };
const OTHER_LEADER: Node = Node { id: 99, eligible: true };

/// The ways in which a node can differ, as far as a round can tell.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Willing,
    Unhealthy,
    LedByAnother,
    LedByRequester,
    Ineligible,
    Fresher,
}
use Kind::*;
const KINDS: [Kind; 6] = [Willing, Unhealthy, LedByAnother, LedByRequester, Ineligible, Fresher];

#[derive(Debug, Clone)]
struct Cluster {
    kinds: Vec<Kind>,
    /// Sets of ids, as bits.
    configurations: [u32; 2],
}

impl Cluster {
    fn round(&self) -> PreVotingRound<BTreeSet<u64>> {
        let [committed, accepted] =
            self.configurations.map(|bits| (0..32).filter(|id| bits >> id & 1 == 1).collect());
        PreVotingRound::new(AcceptedState { term: 5, version: 10, committed, accepted })
    }

    fn is_quorum(&self, kinds: [Kind; 2]) -> [bool; 2] {
        let bit = |(id, kind)| u32::from(kinds.contains(kind)) << id;
        let ids: u32 = self.kinds.iter().enumerate().map(bit).sum();
        self.configurations.map(|bits| 2 * (ids & bits).count_ones() > bits.count_ones())
    }

    fn meets_hypothesis(&self) -> bool {
        self.is_quorum([Unhealthy, LedByAnother]).contains(&true)
    }

    /// Asks node `id`, or closes the round if there is none. Returns whether an election starts.
    fn step(&self, round: &mut PreVotingRound<BTreeSet<u64>>, id: usize, allow: bool) -> bool {
        let Some(&kind) = self.kinds.get(id) else {
            round.close();
            return false;
        };
        let response = Response {
            current_term: 6,
            last_accepted_term: 5,
            last_accepted_version: 10 + u64::from(kind == Fresher),
        };
        let leader = match kind {
            LedByAnother => Some(OTHER_LEADER),
            LedByRequester => Some(REQUESTER),
            _ => None,
        };
        let sender = Node { id: id as u64, eligible: kind != Ineligible };
        let answer = Collector { response, leader, healthy: kind != Unhealthy }.answer(REQUESTER);
        answer.is_ok_and(|answer| round.handle_response(answer, sender, |_| allow).starts_election)
    }

    /// Visits every state that any answers, repeats and closes reach. Letting the strategy say yes
    /// and no at each step covers every strategy.
    fn can_elect(&self) -> bool {
        let (mut seen, mut open) = (HashSet::from([self.round()]), vec![self.round()]);
        let mut elects = false;
        while let Some(round) = open.pop() {
            for (id, allow) in (0..=self.kinds.len()).flat_map(|id| [(id, false), (id, true)]) {
                let mut next = round.clone();
                let starts = self.step(&mut next, id, allow);
                assert!(!(starts && round.election_started()), "a second election in {self:?}");
                elects |= starts;
                if seen.insert(next.clone()) {
                    open.push(next);
                }
            }
        }
        elects
    }
}

/// Every cluster of up to four nodes, up to renaming, with every pair of configurations.
fn small_clusters() -> impl Iterator<Item = Cluster> {
    let kinds = (1..=4).flat_map(|n| {
        (0..6usize.pow(n)).map(move |code| (0..n).map(|i| code / 6usize.pow(i) % 6).collect())
    });
    kinds.filter(|kinds: &Vec<usize>| kinds.is_sorted()).flat_map(|kinds| {
        let sets = 1 << kinds.len();
        (0..sets * sets).map(move |pair| Cluster {
            kinds: kinds.iter().map(|&kind| KINDS[kind]).collect(),
            configurations: [pair / sets, pair % sets],
        })
    })
}

#[test]
fn no_disruption_in_every_small_cluster() {
    let clusters: Vec<_> = small_clusters().filter(Cluster::meets_hypothesis).collect();
    assert!(clusters.len() > 10_000);
    for cluster in clusters {
        assert!(!cluster.can_elect(), "{cluster:?}");
    }
}

#[test]
fn without_the_hypothesis_an_election_is_found_wherever_both_quorums_are_willing() {
    let mut found = 0;
    for cluster in small_clusters().filter(|cluster| !cluster.meets_hypothesis()) {
        let willing = cluster.is_quorum([Willing, LedByRequester]) == [true, true];
        assert_eq!(cluster.can_elect(), willing, "{cluster:?}");
        found += usize::from(willing);
    }
    assert!(found > 1_000);
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn no_disruption_in_larger_clusters(
        kinds in prop::collection::vec(prop_oneof![Just(Willing), prop::sample::select(&KINDS[..])], 5..16),
        configurations in any::<[u16; 2]>(),
        which in 0..2usize,
        steps in prop::collection::vec((0..1_000usize, prop::bool::weighted(0.9)), 0..200),
    ) {
        let n = kinds.len();
        let configurations = configurations.map(|bits| u32::from(bits | 1) % (1 << n));
        let mut cluster = Cluster { kinds, configurations };
        // Just enough refuse for the hypothesis to hold.
        for id in (0..n).filter(|id| configurations[which] >> id & 1 == 1) {
            if !cluster.meets_hypothesis() {
                cluster.kinds[id] = [Unhealthy, LedByAnother][id % 2];
            }
        }
        let mut round = cluster.round();
        for (pick, allow) in steps {
            let id = if pick < 5 { n } else { pick % n };
            prop_assert!(!cluster.step(&mut round, id, allow));
        }
    }
}
