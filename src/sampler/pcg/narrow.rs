//! PCG draws and the gap of a round, over vectors of 32-bit lanes.

use super::lanes::Lanes;
use super::timer::{Fold, VectorRound, VectorTimer};
use crate::sampler::kernel::{LANES, MULTIPLIER, Row, Vector};

/// The generators for vector number `index` of a row. This repeats the seeding arithmetic of
/// `Pcg32::new`, so that each lane draws exactly what `rand_pcg` would.
#[inline(always)]
fn start<V: Vector>(v: V, lanes: &Lanes, index: usize) -> V::Pcg {
    v.generators(|lane| {
        let lane = index * V::WIDTH + lane;
        let increment = lanes.stream[lane] << 1 | 1;
        let state = lanes.state[lane].wrapping_add(increment);
        [state.wrapping_mul(MULTIPLIER).wrapping_add(increment), increment]
    })
}

#[inline(always)]
fn start_group<V: Vector, const N: usize>(v: V, lanes: &Lanes, group: usize) -> [V::Pcg; N] {
    std::array::from_fn(|i| start(v, lanes, group * N + i))
}

/// Fills `gaps` with the gap of each trial.
#[inline(always)]
pub fn gaps<V: Vector>(v: V, lanes: &Lanes, round: &VectorRound, gaps: &mut [Row<i32>]) {
    match (round, V::FOUR_IN_FLIGHT) {
        (VectorRound::Short(timers), true) => gaps_of::<V, 4>(v, lanes, timers, gaps),
        (VectorRound::Short(timers), false) => gaps_of::<V, 2>(v, lanes, timers, gaps),
        (VectorRound::Any(timers), true) => gaps_of::<V, 4>(v, lanes, timers, gaps),
        (VectorRound::Any(timers), false) => gaps_of::<V, 2>(v, lanes, timers, gaps),
    }
}

/// Works on a group of `N` independent vectors at once, so that the processor has other work while
/// it waits for a multiplication. Each group goes through every row before the next one starts.
#[inline(always)]
fn gaps_of<V: Vector, const N: usize>(
    v: V,
    lanes: &Lanes,
    timers: &[VectorTimer<impl Fold>],
    gaps: &mut [Row<i32>],
) {
    for group in 0..LANES / (V::WIDTH * N) {
        let mut pcgs = start_group::<V, N>(v, lanes, group);
        let mut ahead = next_draws(v, &mut pcgs);
        for row in gaps.iter_mut() {
            let mut first = next_times(v, &mut pcgs, &mut ahead, &timers[0]);
            let mut second = [v.splat(i32::MAX); N];
            for timer in &timers[1..] {
                for (i, time) in next_times(v, &mut pcgs, &mut ahead, timer).into_iter().enumerate()
                {
                    second[i] = v.min_unsigned(second[i], v.max_unsigned(first[i], time));
                    first[i] = v.min_unsigned(first[i], time);
                }
            }
            for i in 0..N {
                let gap = [v.sub(second[i], first[i])];
                let lane = (group * N + i) * V::WIDTH;
                row[lane..][..V::WIDTH].copy_from_slice(bytemuck::cast_slice(&gap));
            }
        }
    }
}

/// The low and high halves of each generator's next draw.
type Halves<V, const N: usize> = [[<V as Vector>::Int; 2]; N];

#[inline(always)]
fn next_draws<V: Vector, const N: usize>(v: V, pcgs: &mut [V::Pcg; N]) -> Halves<V, N> {
    let mut draws = [[v.splat(0); 2]; N];
    for (halves, pcg) in draws.iter_mut().zip(pcgs) {
        *halves = [v.next_u32(pcg), v.next_u32(pcg)];
    }
    draws
}

/// Returns `timer`'s times for the draws in `ahead`, and refills `ahead` for the next candidate.
/// Drawing one candidate ahead means that the reduction never waits for the generator.
#[inline(always)]
fn next_times<V: Vector, const N: usize>(
    v: V,
    pcgs: &mut [V::Pcg; N],
    ahead: &mut Halves<V, N>,
    timer: &VectorTimer<impl Fold>,
) -> [V::Int; N] {
    let mut times = [v.splat(0); N];
    for (time, [low, high]) in times.iter_mut().zip(*ahead) {
        *time = timer.time(v, high, low);
    }
    *ahead = next_draws(v, pcgs);
    times
}

/// For each of `rows` rows of trials, fills `block` with a row of draws for each candidate and
/// calls `visit`. A draw takes its low half first, as `Pcg32::next_u64` does.
#[inline(always)]
pub fn draws<V: Vector>(
    v: V,
    lanes: &Lanes,
    rows: usize,
    block: &mut [Row<u64>],
    visit: &mut dyn FnMut(&[Row<u64>]),
) {
    let mut pcgs: Vec<_> = (0..LANES / V::WIDTH).map(|index| start(v, lanes, index)).collect();
    for _ in 0..rows {
        for draws in block.iter_mut() {
            for (pcg, draws) in pcgs.iter_mut().zip(draws.chunks_exact_mut(V::WIDTH)) {
                let halves = [v.next_u32(pcg), v.next_u32(pcg)];
                let (low, high) = bytemuck::cast_slice::<_, u32>(&halves).split_at(V::WIDTH);
                for lane in 0..V::WIDTH {
                    draws[lane] = u64::from(high[lane]) << 32 | u64::from(low[lane]);
                }
            }
        }
        visit(block);
    }
}
