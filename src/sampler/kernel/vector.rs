//! The interface to vectors of 32-bit lanes, which the PCG sampler is written against.

use bytemuck::Pod;

/// The multiplier of `rand_pcg::Pcg32`.
pub const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

/// The operations on 32-bit lanes that the PCG sampler needs. Arithmetic wraps.
///
/// A value of the implementing type is proof that the processor has the instructions.
pub trait Vector: Copy {
    /// The 32-bit lanes in a vector.
    const WIDTH: usize;
    /// Whether to work on four vectors at once rather than two. Four hide more of the latency of
    /// multiplying, but do not all fit the registers.
    const FOUR_IN_FLIGHT: bool;
    type Int: Pod;
    type Float: Copy;
    /// The states of `WIDTH` PCG generators, in whatever layout suits the processor.
    type Pcg: Copy;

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
    /// In each lane, `sum` plus the dot product of `a` and `b`, each read as two signed 16-bit
    /// values.
    fn add_dot(self, sum: Self::Int, a: Self::Int, b: Self::Int) -> Self::Int;
    /// `value`, negated if the top bit of `high` is set, and 0 if `high` and `low` are both 0.
    fn apply_sign(self, value: Self::Int, high: Self::Int, low: Self::Int) -> Self::Int;
    /// `a`, read as signed and converted to floats, times `factor`.
    fn scale(self, a: Self::Int, factor: f32) -> Self::Float;
    fn add_floats(self, a: Self::Float, b: Self::Float) -> Self::Float;
    /// The nearest integers.
    fn round(self, a: Self::Float) -> Self::Int;

    /// `sum` plus the non-negative remainder of the signed `value` by `bound`. `inverse` is
    /// 1 / `bound`, and the quotient must be under 2^17 in size.
    #[inline(always)]
    fn add_remainder(self, sum: i32, value: Self::Int, bound: i32, inverse: f32) -> Self::Int {
        let bound = self.splat(bound);
        // Single precision gets so small a quotient nearly right, which leaves a remainder within
        // ±`bound`. A negative one is huge when read as unsigned, so the minimum adds `bound` to
        // it.
        let signed = self.sub(value, self.mul(self.round(self.scale(value, inverse)), bound));
        self.add(self.splat(sum), self.min_unsigned(signed, self.add(signed, bound)))
    }

    /// [`Self::add_remainder`] for a bound of at most 2^15, for which a kernel may have a shortcut.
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

/// The lane whose generator belongs in 64-bit `slot` of state vector `half` (0 or 1).
///
/// `next_u32` merges the two state vectors with a shuffle that works within each 128 bits, taking
/// two values from one and then two from the other. This order makes the result come out by lane.
#[cfg(target_arch = "x86_64")]
pub fn shuffled_lane(half: usize, slot: usize) -> usize {
    slot / 2 * 4 + half * 2 + slot % 2
}
