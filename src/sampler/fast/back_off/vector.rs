//! The back-off's stages in vectors of 32-bit lanes. A draw has 64 bits, so the draws for one such
//! vector take a [`Pair`] of vectors.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{BLOCK, Stages};
use crate::model::H;
use crate::sampler::fast::ranks::Ranks;
use crate::sampler::kernel::Vector;
use crate::seed::{INCREMENT, MIX_FACTORS};

type Pair<V> = [<V as Vector>::Words; 2];

/// One step for each of four vectors. Taking them through a calculation side by side gives the
/// processor other work while each waits for its previous step.
macro_rules! each {
    ($i:ident => $step:expr) => {
        each!($i => $step, 0 1 2 3)
    };
    ($i:ident => $step:expr, $($index:literal)+) => {
        [$({ let $i = $index; $step }),+]
    };
}

/// A word for each trial of a block, aligned for any vector.
#[repr(align(64))]
struct Words([u64; BLOCK]);

pub struct InVectors<V> {
    v: V,
    modulus: Modulus,
    /// Each trial's number, times [`INCREMENT`].
    counters: Words,
    draws: Words,
}

impl<V: Vector> InVectors<V> {
    #[inline(always)]
    pub fn new(v: V, bound: u64) -> Self {
        let [counters, draws] = [Words([0; BLOCK]), Words([0; BLOCK])];
        Self { v, modulus: Modulus::new(bound), counters, draws }
    }
}

impl<V: Vector> Stages for InVectors<V> {
    #[inline(always)]
    fn begin(&mut self, trials: &[u32]) {
        let (v, counters): (_, &mut [Pair<V>]) = (self.v, cast_slice_mut(&mut self.counters.0));
        for (counters, trials) in counters.iter_mut().zip(trials.chunks_exact(V::WIDTH)) {
            let [a, b] = v.widen(v.read(trials));
            *counters = [v.mul_words(a, INCREMENT), v.mul_words(b, INCREMENT)];
        }
    }

    #[inline(always)]
    fn add_delays(&mut self, ranks: &Ranks, node: usize, fired: &mut [u32]) {
        let (v, modulus) = (self.v, self.modulus);
        let start = v.splat_word(ranks.first_counter(node));
        let draws: &mut [[V::Words; 4]] = cast_slice_mut(&mut self.draws.0[..fired.len()]);
        let counters: &[[V::Words; 4]] = cast_slice(&self.counters.0);
        for (draws, counters) in draws.iter_mut().zip(counters) {
            // The steps of `seed::mix`.
            let x = each!(i => v.add_words(counters[i], start));
            let x = each!(i => v.xor(x[i], v.shift_right(x[i], 30)));
            let x = each!(i => v.mul_words(x[i], MIX_FACTORS[0]));
            let x = each!(i => v.xor(x[i], v.shift_right(x[i], 27)));
            let x = each!(i => v.mul_words(x[i], MIX_FACTORS[1]));
            *draws = each!(i => v.xor(x[i], v.shift_right(x[i], 31)));
        }
        for (fired, &draws) in fired.chunks_exact_mut(V::WIDTH).zip(cast_slice(draws)) {
            v.write(fired, v.add(v.read(fired), modulus.reduce(v, draws)));
        }
    }

    /// Lists, for each vector, a mask of its live lanes.
    #[inline(always)]
    fn choose(&self, widest: &[u32], reach: u32, live: &mut Vec<u16>) {
        live.resize(widest.len() / V::WIDTH, 0);
        for (mask, widest) in live.iter_mut().zip(widest.chunks_exact(V::WIDTH)) {
            *mask = self.v.below(self.v.read(widest), reach) as u16;
        }
    }

    #[inline(always)]
    fn pack(&self, live: &[u16], column: &mut [u32]) {
        let (v, mut to) = (self.v, 0);
        for (index, &mask) in live.iter().enumerate() {
            let packed = v.pack(v.read(&column[index * V::WIDTH..]), mask.into());
            v.write(&mut column[to..], packed);
            to += mask.count_ones() as usize;
        }
    }
}

/// A bound of at most [`LARGEST_BOUND`](super::LARGEST_BOUND), prepared for taking remainders.
///
/// Vectors cannot divide integers. So a draw is first *folded* into a smaller number with the same
/// remainder as its long. That number is exact as a double, and one multiplication gives its
/// quotient.
#[derive(Clone, Copy)]
pub struct Modulus {
    bound: u32,
    /// 2^32 mod `bound`, which is what one unit of a draw's high half is worth.
    high_unit: u64,
    /// The bits of a double that is added to the folded draw. It is at least 2^52, where doubles
    /// are 1 apart, so adding to its bits adds to its value. It has the remainder of −2^63, which
    /// turns a draw into its long. And its low half is 0, so the sum's low half is the folded draw's.
    base: u64,
    inverse: f64,
    /// Adding this brings a quotient to between 2^52 and 2^53, which rounds it to a whole number
    /// and leaves that in its low bits.
    rounder: f64,
}

impl Modulus {
    pub fn new(bound: u64) -> Self {
        let lacking = bound - ((H + (1 << 52)) >> 32) % bound;
        Self {
            bound: bound as u32,
            high_unit: (1 << 32) % bound,
            base: (((1 << 52) + (lacking % bound) * (1 << 32)) as f64).to_bits(),
            inverse: 1.0 / bound as f64,
            rounder: if bound == 1 { 0.0 } else { (1u64 << 52) as f64 },
        }
    }

    /// nonNegative(toLong(draw)) mod `bound`.
    #[inline(always)]
    pub fn reduce<V: Vector>(&self, v: V, draws: Pair<V>) -> V::Ints {
        let (mut folded, mut quotients) = (draws, draws);
        for i in 0..2 {
            let high = v.mul_halves(v.shift_right(draws[i], 32), self.high_unit);
            folded[i] = v.add_words(high, v.with_high_half(draws[i], self.base));
            quotients[i] = v.mul_add_doubles(folded[i], self.inverse, self.rounder);
        }
        // The quotient is off by less than 1, so this is minus the long's remainder, to within
        // ±`bound`. That is small, so the low halves are enough to find it.
        let (bound, low) = (v.splat(self.bound), v.low_halves(folded));
        let negated = v.sub(v.mul(v.low_halves(quotients), bound), low);
        // A draw's top bit is set if its long is not negative. A draw of 0 is Long.MIN_VALUE, which
        // counts as 0, and where the high half is 0, folding leaves the low half as it was.
        let signed = v.apply_sign(negated, v.high_halves(draws), low);
        // A negative remainder is huge when read as unsigned, so the minimum adds `bound` to it.
        v.min(signed, v.add(signed, bound))
    }
}
