//! PCG draws, the server's reduction and the gap of a round, over vectors of 32-bit lanes.

use bytemuck::Pod;

use super::{LANES, Lanes, Row};
use crate::model::round::Round;

/// The multiplier of `rand_pcg::Pcg32`.
pub const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
/// Bounds up to this fold with 16-bit multiplications.
pub const SHORT_BOUND: u64 = 1 << 15;
/// Bounds up to this fold with a floating-point quotient. Larger ones have no vector kernel.
pub const MEDIUM_BOUND: u64 = 1 << 22;
/// Vectors in flight, to hide the latency of multiplying.
const INTERLEAVE: usize = 2;

/// The operations on 32-bit lanes that the kernels need. Arithmetic wraps.
///
/// A value of the implementing type is proof that the processor has the instructions.
pub trait Vector: Copy {
    const WIDTH: usize;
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
    /// The sum of the products of the signed 16-bit halves.
    fn dot_halves(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// `value`, negated if the top bit of `high` is set, and 0 if `high` and `low` are both 0.
    fn apply_sign(self, value: Self::Int, high: Self::Int, low: Self::Int) -> Self::Int;
    fn scale(self, a: Self::Int, factor: f32) -> Self::Float;
    fn add_floats(self, a: Self::Float, b: Self::Float) -> Self::Float;
    fn round(self, a: Self::Float) -> Self::Int;
}

/// Where `generators` puts a lane, so that shuffling pairs of 32-bit halves within each 128 bits
/// of two vectors of states restores lane order: vector `half` holds this lane at `slot`.
pub fn shuffled_lane(half: usize, slot: usize) -> usize {
    slot / 2 * 4 + half * 2 + slot % 2
}

/// How a draw x is folded into 32 bits that are congruent to −toLong(x) modulo the bound M.
#[derive(Debug, Clone, Copy)]
enum Fold {
    /// Four signed 16-bit limbs, each times its place value reduced to at most M/2 in size.
    /// The sum is below 3 × 2^15 × 2^14 + 2^16.
    Short { low_places: i32, high_places: i32 },
    /// Two signed halves, less M times their quotient in single precision. That quotient is at most
    /// about 2^30 and is rounded four times, so under 2^9 M remains.
    Medium { place: i32, place_over_bound: f32 },
}

/// One candidate's constants.
#[derive(Debug, Clone, Copy)]
pub struct VectorTimer {
    fold: Fold,
    /// Makes up for having read the limbs as signed.
    correction: i32,
    bound: i32,
    inverse: f32,
    offset: i32,
}

impl VectorTimer {
    pub fn new(bound: u64, offset: i32) -> Self {
        // The residue of −value that is nearest zero.
        let negated = |value: u64| {
            let residue = value % bound;
            (if residue > bound / 2 { bound - residue } else { residue.wrapping_neg() }) as i32
        };
        let places = |shift: u32| negated(1 << shift) & 0xffff | negated(1 << (shift + 16)) << 16;
        let (fold, bias) = if bound <= SHORT_BOUND {
            (Fold::Short { low_places: places(0), high_places: places(32) }, 0x8000_8000_8000)
        } else {
            let place = negated(1 << 32);
            (Fold::Medium { place, place_over_bound: place as f32 / bound as f32 }, 0x8000_0000)
        };
        let (correction, inverse) = (negated(bias), 1.0 / bound as f32);
        Self { fold, correction, bound: bound as i32, inverse, offset }
    }

    /// nonNegative(toLong(x)) mod M, for the draw x with these halves.
    #[inline(always)]
    pub fn remainder<V: Vector>(&self, v: V, high: V::Int, low: V::Int) -> V::Int {
        let bound = v.splat(self.bound);
        let folded = match self.fold {
            Fold::Short { low_places, high_places } => {
                let signed = v.splat(0x8000_8000_u32 as i32);
                let low = v.dot_halves(v.xor(low, signed), v.splat(low_places));
                v.add(low, v.dot_halves(v.xor(high, signed), v.splat(high_places)))
            }
            Fold::Medium { place, place_over_bound } => {
                let signed = v.splat(i32::MIN);
                let (high, low) = (v.xor(high, signed), v.xor(low, signed));
                let quotient =
                    v.add_floats(v.scale(high, place_over_bound), v.scale(low, -self.inverse));
                v.sub(v.sub(v.mul(high, v.splat(place)), low), v.mul(v.round(quotient), bound))
            }
        };
        // toLong(x) is negative when the top bit of x is clear, and x = 0 is Long.MIN_VALUE.
        let magnitude = v.apply_sign(v.add(folded, v.splat(self.correction)), high, low);
        // This quotient is under 2^17, so single precision leaves a remainder within ±M.
        let signed = v.sub(magnitude, v.mul(v.round(v.scale(magnitude, self.inverse)), bound));
        v.min_unsigned(signed, v.add(signed, bound))
    }
}

/// A round of two or more candidates whose fire times all fit 31 bits after a common shift.
#[derive(Debug, Clone)]
pub struct VectorRound(Vec<VectorTimer>);

impl VectorRound {
    pub fn new(round: &Round) -> Option<Self> {
        let origin = round.timers.iter().map(|timer| timer.offset).min()?;
        let timers = round.timers.iter().map(|timer| {
            let offset = timer.offset.abs_diff(origin);
            let fits = timer.bound <= MEDIUM_BOUND && offset < i32::MAX as u64 - timer.bound;
            fits.then(|| VectorTimer::new(timer.bound, offset as i32))
        });
        timers.collect::<Option<Vec<_>>>().filter(|timers| timers.len() >= 2).map(Self)
    }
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
fn start_group<V: Vector>(v: V, lanes: &Lanes, group: usize) -> [V::Pcg; INTERLEAVE] {
    std::array::from_fn(|i| start(v, lanes, group * INTERLEAVE + i))
}

#[inline(always)]
pub fn gaps<V: Vector>(v: V, lanes: &Lanes, round: &VectorRound, gaps: &mut [Row<i32>]) {
    for group in 0..LANES / (V::WIDTH * INTERLEAVE) {
        let mut pcgs = start_group(v, lanes, group);
        for row in gaps.iter_mut() {
            let mut first = [v.splat(i32::MAX); INTERLEAVE];
            let mut second = first;
            for timer in &round.0 {
                let mut halves = [[v.splat(0); 2]; INTERLEAVE];
                for i in 0..INTERLEAVE {
                    halves[i] = [v.next_u32(&mut pcgs[i]), v.next_u32(&mut pcgs[i])];
                }
                for (i, [low, high]) in halves.into_iter().enumerate() {
                    let time = v.add(timer.remainder(v, high, low), v.splat(timer.offset));
                    second[i] = v.min_unsigned(second[i], v.max_unsigned(first[i], time));
                    first[i] = v.min_unsigned(first[i], time);
                }
            }
            for i in 0..INTERLEAVE {
                let gap = [v.sub(second[i], first[i])];
                let lane = (group * INTERLEAVE + i) * V::WIDTH;
                row[lane..][..V::WIDTH].copy_from_slice(bytemuck::cast_slice(&gap));
            }
        }
    }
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
    for group in 0..LANES / (V::WIDTH * INTERLEAVE) {
        let (mut pcgs, mut sink) = (start_group(v, lanes, group), v.splat(0));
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
