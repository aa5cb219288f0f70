//! Checks every kernel that this processor can run against `rand_pcg` and the `%` operator.

use rand::{Rng, RngExt};
use rand_pcg::Pcg32;

use super::*;
use crate::model::round::Round;
use crate::seed::Seed;

fn reference(lanes: &Lanes) -> Vec<Pcg32> {
    (0..LANES).map(|lane| Pcg32::new(lanes.state[lane], lanes.stream[lane])).collect()
}

#[test]
fn each_lane_draws_what_rand_pcg_draws() {
    let lanes = Lanes::new(Seed::new(1));
    for kernel in Kernel::available() {
        let (mut generators, mut rows) = (reference(&lanes), 0);
        kernel.draws(&lanes, 200, 3, &mut |block| {
            rows += 1;
            for draws in block {
                let expected: Vec<_> = generators.iter_mut().map(Pcg32::next_u64).collect();
                assert_eq!(draws[..], expected, "{}", kernel.name());
            }
        });
        assert_eq!(rows, 200);
    }
}

#[test]
fn gaps_equal_the_models() {
    let (lanes, mut rng) = (Lanes::new(Seed::new(2)), Seed::new(3).generator());
    for bits in [15, 22].repeat(50) {
        let n = rng.random_range(2..10);
        let mut sized = |bits| {
            let top = 1 << rng.random_range(0..=bits);
            rng.random_range(1..=top)
        };
        let bounds: Vec<u64> = (0..n).map(|_| sized(bits)).collect();
        let offsets: Vec<i64> = (0..n).map(|_| i64::MIN + sized(30) as i64).collect();
        let round = Round::new(&bounds, &offsets).unwrap();
        // The first kernel is the portable one, which has no 32-bit vectors.
        for kernel in Kernel::available().skip(1) {
            let mut gaps = [[0; LANES]; 8];
            assert!(kernel.gaps(&lanes, &VectorRound::new(&round).unwrap(), &mut gaps));
            let mut generators = reference(&lanes);
            for (trial, &gap) in gaps.as_flattened().iter().enumerate() {
                let draws: Vec<_> = (0..n).map(|_| generators[trial % LANES].next_u64()).collect();
                assert_eq!(gap as u64, round.gap(&draws), "{} {round:?}", kernel.name());
            }
        }
    }
}

#[test]
fn the_remainder_equals_percent_at_its_edges() {
    use super::timer::{MEDIUM_BOUND, SHORT_BOUND, VectorTimer};
    use crate::model::H;
    use crate::sampler::kernel::Vector;

    #[inline(always)]
    fn check<V: Vector>(v: V, bound: u64, draws: &[u64]) {
        let timer = VectorTimer::new(bound, 0);
        for draws in draws.chunks_exact(V::WIDTH) {
            let [high, low] = [32, 0].map(|shift| {
                let halves: Vec<u32> = draws.iter().map(|draw| (draw >> shift) as u32).collect();
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&halves))
            });
            let any = timer.time(v, high, low);
            let times = [any, timer.short().map_or(any, |short| short.time(v, high, low))];
            for (&draw, &got) in draws.iter().cycle().zip(bytemuck::cast_slice::<_, u32>(&times)) {
                assert_eq!(u64::from(got), draw.abs_diff(H) % H % bound, "{draw:#x} % {bound}");
            }
        }
    }

    // Every combination of extreme 16-bit limbs. These include the draws for Long.MIN_VALUE and ±1,
    // and those whose folded values come closest to overflowing.
    let limbs = [0, 1, 0x7fff, 0x8000, 0xffff];
    let extreme = |i: usize| (0..4).map(|k| limbs[i / 5usize.pow(k) % 5] << (16 * k)).sum();
    let extremes: Vec<u64> = (0..625).map(extreme).collect();
    let mut rng = Seed::new(4).generator();
    let mut bounds: Vec<u64> = (1..300).chain([10_000, 300_000]).collect();
    bounds.extend((SHORT_BOUND - 200..SHORT_BOUND + 200).chain(MEDIUM_BOUND - 400..=MEDIUM_BOUND));
    bounds.extend((9..22).flat_map(|bits| (1 << bits) - 1..=(1 << bits) + 1));
    bounds.extend((0..400).map(|i| rng.random_range(1..=[SHORT_BOUND, MEDIUM_BOUND][i % 2])));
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
            dispatch!(kernel, simd => check(simd, bound, &draws), portable => ());
        }
    }
}
