//! PCG draws and the gap of a round, over vectors of 32-bit lanes.

use bytemuck::Pod;

use super::timer::{Fold, VectorRound, VectorTimer};
use super::{LANES, Lanes, Row};

/// The multiplier of `rand_pcg::Pcg32`.
pub const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

/// The operations on 32-bit lanes that the kernels need. Arithmetic wraps.
///
/// A value of the implementing type is proof that the processor has the instructions.
pub trait Vector: Copy {
    const WIDTH: usize;
    /// Whether four vectors in flight beat two: they hide more latency, but spill registers.
    const FOUR_IN_FLIGHT: bool;
    type Int: Pod;
    type Float: Copy;
    /// `WIDTH` generators.
    type Pcg: Copy;

    /// Runs `f` with the instructions enabled. Whatever uses them must inline into it.
    fn enable<R>(self, f: impl FnOnce() -> R) -> R;
    /// Generators from a function that gives each lane's state and increment.
    fn generators(self, lane: impl Fn(usize) -> [u64; 2]) -> Self::Pcg;
    fn next_u32(self, pcg: &mut Self::Pcg) -> Self::Int;

    fn splat(self, value: i32) -> Self::Int;
    fn add(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn sub(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn mul(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn xor(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn min_unsigned(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn max_unsigned(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// `sum` plus the products of the signed 16-bit halves.
    fn add_dot(self, sum: Self::Int, a: Self::Int, b: Self::Int) -> Self::Int;
    /// `value`, negated if the top bit of `high` is set, and 0 if `high` and `low` are both 0.
    fn apply_sign(self, value: Self::Int, high: Self::Int, low: Self::Int) -> Self::Int;
    fn scale(self, a: Self::Int, factor: f32) -> Self::Float;
    fn add_floats(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn round(self, a: Self::Float) -> Self::Int;

    /// `sum` plus `value` mod `bound`.
    #[inline(always)]
    fn add_remainder(self, sum: i32, value: Self::Int, bound: i32, inverse: f32) -> Self::Int {
        let bound = self.splat(bound);
        // The quotient is under 2^17, so single precision leaves a remainder within ±M.
        let signed = self.sub(value, self.mul(self.round(self.scale(value, inverse)), bound));
        self.add(self.splat(sum), self.min_unsigned(signed, self.add(signed, bound)))
    }

    /// The same, for a bound of at most 2^15.
    #[inline(always)]
    fn add_short_remainder(
        self,
        sum: i32,
        value: Self::Int,
        bound: i32,
        inverse: f32,
    ) -> Self::Int {
        self.add_remainder(sum, value, bound, inverse)
    }
}

/// Where `generators` puts a lane, so that shuffling pairs of 32-bit halves within each 128 bits
/// of two vectors of states restores lane order: vector `half` holds this lane at `slot`.
pub fn shuffled_lane(half: usize, slot: usize) -> usize {
    slot / 2 * 4 + half * 2 + slot % 2
}

/// The generators of vector number `index`, in the state that `Pcg32::new` leaves them in.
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

#[inline(always)]
pub fn gaps<V: Vector>(v: V, lanes: &Lanes, round: &VectorRound, gaps: &mut [Row<i32>]) {
    match (round, V::FOUR_IN_FLIGHT) {
        (VectorRound::Short(timers), true) => gaps_of::<V, 4>(v, lanes, timers, gaps),
        (VectorRound::Short(timers), false) => gaps_of::<V, 2>(v, lanes, timers, gaps),
        (VectorRound::Any(timers), true) => gaps_of::<V, 4>(v, lanes, timers, gaps),
        (VectorRound::Any(timers), false) => gaps_of::<V, 2>(v, lanes, timers, gaps),
    }
}

/// Keeps `N` vectors in flight, to hide the latency of multiplying.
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

/// Draws are made one candidate `ahead`, so that reducing them never waits for the generator.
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

#[cfg(feature = "python")]
#[inline(always)]
pub fn draws_only<V: Vector>(v: V, lanes: &Lanes, draws: usize) {
    for group in 0..LANES / (V::WIDTH * 4) {
        let (mut pcgs, mut sink) = (start_group::<V, 4>(v, lanes, group), v.splat(0));
        for _ in 0..2 * draws {
            for pcg in &mut pcgs {
                sink = v.xor(sink, v.next_u32(pcg));
            }
        }
        std::hint::black_box(sink);
    }
}

/// Implements [`Vector`] methods whose bodies call the instruction set's intrinsics.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block)+) => {
        $(#[inline(always)]
        fn $name(self, $($argument: $type),*) -> $output {
            // SAFETY: `self` exists only where `detect` found the instructions, and these
            // intrinsics touch no memory.
            unsafe { $body }
        })+
    };
}
#[cfg(target_arch = "x86_64")]
pub(super) use intrinsics;
