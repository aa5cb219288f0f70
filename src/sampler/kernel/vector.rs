//! Vectors of 32-bit lanes.

use bytemuck::Pod;

/// The multiplier of `rand_pcg::Pcg32`.
pub const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

/// The operations on 32-bit lanes that the PCG sampler needs. Arithmetic wraps.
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
#[cfg(target_arch = "x86_64")]
pub fn shuffled_lane(half: usize, slot: usize) -> usize {
    slot / 2 * 4 + half * 2 + slot % 2
}
