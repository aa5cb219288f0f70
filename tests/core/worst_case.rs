//! The worst case against enumeration: no timers exceed it, and equal ones attain it.

use num_bigint::BigInt;
use proptest::prelude::*;
use splitvote::{BigRational, Round, Run, contested_fraction, linear_bound, worst_case_bound};

use crate::strategies::{H, bound, contest, seeded, up_to};

/// The weight of the contested outcomes, for timers that give time t the weight `laws[i][t]`.
fn contested_weight(laws: &[Vec<u64>], delta: usize, times: &mut Vec<usize>) -> u64 {
    let Some((law, others)) = laws.split_first() else {
        let first = times.iter().min().unwrap();
        return u64::from(times.iter().filter(|&&time| time < first + delta).count() > 1);
    };
    let mut total = 0;
    for (time, weight) in law.iter().enumerate().filter(|(_, weight)| **weight > 0) {
        times.push(time);
        total += weight * contested_weight(others, delta, times);
        times.pop();
    }
    total
}

/// Each timer is uniform on any `size` of the first `span` times.
#[test]
fn the_worst_of_all_sets_of_times_is_the_bound() {
    for (n, size, span) in
        [(2, 2, 9), (2, 3, 9), (2, 4, 9), (3, 2, 7), (3, 3, 7), (3, 4, 7), (4, 2, 6), (4, 3, 5)]
    {
        let set = |bits: u32| (0..span).map(|time| u64::from(bits >> time & 1)).collect();
        let sets: Vec<Vec<u64>> =
            (0..1 << span).filter(|b: &u32| b.count_ones() == size).map(set).collect();
        for delta in 1..=size as usize + 1 {
            let choice = |code: usize| -> Vec<_> {
                (0..n).map(|i| sets[code / sets.len().pow(i) % sets.len()].clone()).collect()
            };
            let weights = (0..sets.len().pow(n))
                .map(|code| contested_weight(&choice(code), delta, &mut Vec::new()));
            let p = BigRational::new(H.div_ceil(size.into()).into(), H.into());
            let worst = p.pow(n as i32) * BigInt::from(weights.max().unwrap());
            let capped = worst
                .min(linear_bound(n.into(), delta as u64, size.into()))
                .min(BigInt::from(1).into());
            assert_eq!(worst_case_bound(n.into(), delta as u64, size.into()), Ok(capped));
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    /// Each law deals 32 units of weight to 12 times, and at most 8 to any one. So Mmin is 4.
    #[test]
    fn no_uneven_laws_exceed_it(
        deals in prop::collection::vec(prop::collection::vec((0..12usize, 1..=8u64), 32), 2..=4),
        delta in 1..5usize,
    ) {
        let law = |deal: &Vec<(usize, u64)>| {
            let (mut law, mut left) = (vec![0; 12], 32);
            for (time, wanted) in deal.iter().copied().chain((0..12).map(|time| (time, 8))) {
                let given = wanted.min(8 - law[time]).min(left);
                (law[time], left) = (law[time] + given, left - given);
            }
            law
        };
        let (laws, n): (Vec<_>, _) = (deals.iter().map(law).collect(), deals.len() as u32);
        let contested = contested_weight(&laws, delta, &mut Vec::new());
        let truth = BigRational::new(contested.into(), 32u64.pow(n).into());
        prop_assert!(truth <= worst_case_bound(n.into(), delta as u64, 4).unwrap());
    }

    #[test]
    fn no_round_exceeds_it(c in contest(1..=6, bound())) {
        let truth = contested_fraction(&c.round(), c.delta, &mut Run::default()).unwrap();
        prop_assert!(truth <= worst_case_bound(c.bounds.len() as u64, c.delta, c.m_min()).unwrap());
    }

    #[test]
    fn the_equal_round_attains_it_but_for_modulo_bias(n in 2..40u64, m_min in bound(), delta in up_to(H)) {
        let (delta, run) = (delta % m_min + 1, &mut Run::default());
        let equal = contested_fraction(&Round::equal(n as usize, m_min).unwrap(), delta, run).unwrap();
        let bias = BigRational::new(H.div_ceil(m_min).into(), (H / m_min).into()).pow(n as i32);
        let worst = worst_case_bound(n, delta, m_min).unwrap();
        prop_assert!(equal <= worst && worst <= equal * bias);
    }

    /// A further candidate that is always far behind changes nothing, but needs the general sum.
    #[test]
    fn equal_rounds_agree_with_the_general_sum(n in 2..25usize, m_min in bound(), delta in up_to(H - 2)) {
        let (delta, run) = (delta % m_min + 1, &mut Run::default());
        let offsets: Vec<_> = (0..=n).map(|i| if i < n { i64::MIN } else { i64::MAX }).collect();
        let rounds = [Round::equal(n, m_min), Round::new(&vec![m_min; n + 1], &offsets)];
        let [equal, general] = rounds.map(|round| contested_fraction(&round.unwrap(), delta, run));
        prop_assert_eq!(equal, general);
    }
}
