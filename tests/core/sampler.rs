//! The sampler against the fire times that it stands for, and against exact values.

use num_traits::ToPrimitive;
use proptest::prelude::*;
use splitvote::{
    Error, Generator, Round, Run, Sampler, Schedule, Settings, all_contested_bound,
    contested_probability,
};

use crate::strategies::{bound, contest, seeded, up_to};

fn generator() -> impl Strategy<Value = Generator> {
    prop_oneof![Just(Generator::Pcg), Just(Generator::Fast)]
}

/// The counts that the Python tests pin, here for processors that run only the Rust tests.
#[test]
fn a_seeds_counts_are_pinned() {
    let rounds = [
        (Round::equal(5, 10_000), 100),
        (Round::new(&[300_000, 70_000, 9], &[0, 5, 20_000]), 5_000),
        (Round::new(&[3 << 61, 1 << 63, 1 << 62], &[0; 3]), 1 << 59),
    ];
    for (generator, repeats, expected) in [
        (Generator::Pcg, 1, [48_342, 163_614, 249_847]),
        (Generator::Fast, 1, [48_799, 164_204, 249_783]),
        (Generator::Fast, 3, [110, 4_406, 15_651]),
    ] {
        let hits = rounds.clone().map(|(round, delta)| {
            let schedule = Schedule::repeat(round.unwrap(), repeats).unwrap();
            let sampler = Sampler::new(schedule, 1).unwrap().generator(generator);
            sampler.count(&[delta], 0..1_000_003, &mut Run::default()).unwrap()[0]
        });
        assert_eq!(hits, expected);
    }
}

#[test]
fn a_seeds_back_off_is_pinned() {
    let sampler = Sampler::new(Schedule::back_off(Settings::default(), 3, 3).unwrap(), 1).unwrap();
    let hits = |sampler: Sampler| sampler.count(&[60], 0..100_000, &mut Run::default()).unwrap()[0];
    assert_eq!([sampler.clone(), sampler.generator(Generator::Pcg)].map(hits), [24_915, 24_800]);
}

#[test]
fn a_poll_that_says_no_interrupts_every_thread() {
    let sampler = Sampler::new(Round::equal(5, 10_000).unwrap(), 1).unwrap();
    let run = &mut Run::default().threads(3).unwrap().poll(|_| false);
    assert_eq!(sampler.count(&[100], 0..10u64.pow(15), run), Err(Error::Interrupted));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn hits_are_the_contested_samples(
        c in contest(2..=9, up_to(1 << 62)),
        size in up_to(40_000),
        generator in generator(),
    ) {
        let (round, run) = (c.round(), &mut Run::default());
        let mut times = round.sample_with(generator, size as usize, 7, run).unwrap();
        let gaps: Vec<u64> = (times.chunks_mut(c.bounds.len()))
            .map(|times| {
                times.sort_unstable();
                times[1].abs_diff(times[0])
            })
            .collect();
        // A gap of exactly the margin is uncontested.
        let margins = [c.delta, 0, gaps[0], gaps[0] + 1, u64::MAX];
        let expected = margins.map(|delta| gaps.iter().filter(|&&gap| gap < delta).count() as u64);
        let sampler = Sampler::new(round, 7).unwrap().generator(generator);
        prop_assert_eq!(sampler.count(&margins, 0..size, run).unwrap(), expected);
        for (margin, hits) in margins.into_iter().zip(expected) {
            prop_assert_eq!(sampler.count(&[margin], 0..size, run).unwrap(), [hits]);
        }
    }

    #[test]
    fn ranges_of_trials_add_up(c in contest(2..=5, bound()), more in up_to(20_000), g in generator()) {
        let sampler = Sampler::new(Schedule::repeat(c.round(), 2).unwrap(), 3).unwrap().generator(g);
        let (cut, end) = (Sampler::ALIGNMENT, Sampler::ALIGNMENT + more);
        let count = |trials| sampler.count(&[c.delta], trials, &mut Run::default()).unwrap()[0];
        let weigh = |trials| sampler.weigh(c.delta, trials, &mut Run::default()).unwrap();
        prop_assert_eq!(count(0..cut) + count(cut..end), count(0..end));
        prop_assert_eq!([0..cut, cut..end].map(weigh).into_iter().sum::<splitvote::Weights>(), weigh(0..end));
    }

    #[test]
    fn both_methods_find_the_exact_value(
        c in contest(1..=6, bound()),
        rounds in 1..4usize,
        generator in generator(),
    ) {
        let (trials, run) = (50_000, &mut Run::default());
        let truth = contested_probability(&c.round(), c.delta, run).unwrap().powi(rounds as i32);
        let sampler = Sampler::new(Schedule::repeat(c.round(), rounds).unwrap(), 5).unwrap();
        let sampler = sampler.generator(generator);
        let hits = sampler.count(&[c.delta], 0..trials, run).unwrap()[0] as f64;
        let expected = truth * trials as f64;
        prop_assert!((hits - expected).abs() <= 5.0 * (expected * (1.0 - truth)).sqrt() + 2.0);
        let weights = sampler.weigh(c.delta, 0..trials, run).unwrap();
        let (mean, error) = (weights.mean().unwrap(), weights.standard_error().unwrap());
        prop_assert!((mean - truth).abs() <= 5.0 * error, "{mean} ± {error}, not {truth}");
    }

    #[test]
    fn all_contested_prob_le(c in contest(2..=4, bound()), rounds in 0..6usize) {
        let sampler = Sampler::new(Schedule::repeat(c.round(), rounds).unwrap(), 9).unwrap();
        let weights = sampler.weigh(c.delta, 0..4_096, &mut Run::default()).unwrap();
        let bound = all_contested_bound(c.bounds.len() as u64, c.delta, c.m_min(), rounds).unwrap();
        let low = weights.mean().unwrap() - 5.0 * weights.standard_error().unwrap();
        prop_assert!(low <= bound.to_f64().unwrap());
    }
}
