//! Checks every kernel against the plain player, which follows the model's definitions.

use crate::sampler::adversary::BackOff;
use crate::sampler::kernel::Kernel;
use crate::{Run, Sampler, Schedule, Setting, Settings};

fn settings(initial: u64, back_off: u64, max: u64) -> Settings {
    let names = [Setting::InitialTimeout, Setting::BackOffTime, Setting::MaxTimeout];
    let widest = Settings::of("elasticsearch 8.15".parse().unwrap());
    widest.with(names.into_iter().zip([initial, back_off, max])).unwrap()
}

#[test]
fn counts_equal_those_of_the_back_off_as_an_adversary() {
    let cases = [
        (Settings::default(), 5, 12, vec![75], 16_384 + 1_001),
        (Settings::default(), 1, 3, vec![75, u64::MAX], 100),
        (settings(1, 1, 200), 2, 9, vec![0, 1, 2, 5], 3_000),
        (settings(1, 1, 200), 3, 1, vec![0], 70),
        (settings(128, 128, 1_024), 9, 4, vec![1, 100, 101], 1),
        (settings(10_000, 60_000, 300_000), 3, 20, vec![100_000, u64::MAX], 2_017),
        (settings(10_000, 60_000, 524_288), 2, 20, vec![900_000], 2_047),
        (settings(10_000, 60_000, 600_000), 2, 20, vec![900_000], 513),
        (settings(50, 1, 200), 70, 3, vec![2], 999),
    ];
    for (settings, n, rounds, margins, trials) in cases {
        let run = &mut Run::default();
        let mut counts = |schedule: Schedule, kernel| {
            let sampler = Sampler { kernel, ..Sampler::new(schedule, 3).unwrap() };
            // The adversary has smaller batches if it has over 64 draws, and so other trials.
            let trials = if n * rounds > 64 { trials.min(2_048) } else { trials };
            let by_round = sampler.count_by_round(margins[0], 0..trials, run).unwrap();
            (sampler.count(&margins, 0..trials, run).unwrap(), by_round)
        };
        let plain = Schedule::adversary(BackOff { settings, n, growth: None }, n, rounds).unwrap();
        let expected = counts(plain, Kernel::Portable);
        for kernel in Kernel::available() {
            let found = counts(Schedule::back_off(settings, n, rounds).unwrap(), kernel);
            assert_eq!(found, expected, "{} with n = {n}", kernel.name());
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_remainder_equals_percent_at_its_edges() {
    use rand::RngExt;

    use super::LARGEST_BOUND;
    use super::vector::Modulus;
    use crate::model::H;
    use crate::sampler::kernel::{Vector, dispatch};
    use crate::seed::Seed;

    #[inline(always)]
    fn check<V: Vector>(v: V, bound: u64, draws: &[u64]) {
        let modulus = Modulus::new(bound);
        for draws in draws.chunks_exact(V::WIDTH) {
            // Widening the lanes' own numbers shows which lane each word belongs to.
            let mut words = v.widen(v.read(&Vec::from_iter(0..V::WIDTH as u32)));
            for word in bytemuck::cast_slice_mut::<_, u64>(&mut words) {
                *word = draws[*word as usize];
            }
            let found = [modulus.reduce(v, words)];
            for (&draw, &found) in draws.iter().zip(bytemuck::cast_slice::<_, u32>(&found)) {
                assert_eq!(u64::from(found), draw.abs_diff(H) % H % bound, "{draw:#x} % {bound}");
            }
        }
    }

    // Every pair of extreme halves, which include the draws for Long.MIN_VALUE, 0 and ±1.
    let halves = [0, 1, 2, (1 << 31) - 1, 1 << 31, (1 << 31) + 1, (1 << 32) - 2, (1 << 32) - 1];
    let extremes: Vec<u64> = (0..64).map(|i| halves[i / 8] << 32 | halves[i % 8]).collect();
    let mut rng = Seed::new(4).generator();
    let mut bounds: Vec<u64> = (1..300).chain(LARGEST_BOUND - 300..=LARGEST_BOUND).collect();
    bounds.extend((9..19).flat_map(|bits| (1 << bits) - 1..=(1 << bits) + 1));
    bounds.extend((0..400).map(|_| rng.random_range(1..=LARGEST_BOUND)));
    for bound in bounds {
        let mut draws = extremes.clone();
        for _ in 0..40 {
            // Either side of where the remainder wraps, and of where the quotient rounds up.
            let multiple = rng.random_range(1..H / bound - 1) * bound;
            for magnitude in [multiple, multiple + bound / 2].iter().flat_map(|m| m - 1..=m + 1) {
                draws.extend([H + magnitude, H - magnitude]);
            }
        }
        for kernel in Kernel::available() {
            dispatch!(kernel, simd => check(simd, bound, &draws), otherwise => ());
        }
    }
}
