//! Computes nonNegative(toLong(x)) mod M for a 64-bit draw x and a bound M, in 32-bit lanes and
//! without a division. There are three steps:
//!
//! - *Fold*: split x into 16-bit or 32-bit *limbs*, and add them up with their place values taken
//!   modulo M. The sum fits 32 bits, and is congruent to −toLong(x).
//! - Negate the sum if toLong(x) is positive, which makes it congruent to the absolute value.
//! - Take its remainder, with a quotient that is estimated in floating point.

use crate::model::round::Round;
use crate::sampler::kernel::Vector;

/// Bounds up to this use [`Short`], whose sum of 16-bit products then fits an `i32`.
pub const SHORT_BOUND: u64 = 1 << 15;
/// Bounds up to this can use [`AnyFold::Medium`], whose result of under 2^9 M then fits an `i32`.
/// Larger ones go to `wide.rs`.
pub const MEDIUM_BOUND: u64 = 1 << 22;

/// A way to fold a draw x into a signed 32-bit value that is congruent to −toLong(x) modulo M.
pub trait Fold: Copy {
    /// Whether M is known at compile time to be at most [`SHORT_BOUND`].
    const IS_SHORT: bool;
    fn fold<V: Vector>(self, v: V, correction: V::Int, high: V::Int, low: V::Int) -> V::Int;
}

/// Folds four signed 16-bit limbs. Each field packs two limbs' negated place values, reduced modulo
/// M to at most M/2 in size. So the sum is below 3 × 2^15 × 2^14 + 2^16, and cannot overflow.
#[derive(Debug, Clone, Copy)]
pub struct Short {
    low_places: i32,
    high_places: i32,
}

impl Fold for Short {
    const IS_SHORT: bool = true;

    #[inline(always)]
    fn fold<V: Vector>(self, v: V, correction: V::Int, high: V::Int, low: V::Int) -> V::Int {
        // The multiplication is signed. Flipping a limb's top bit makes it read as 2^15 less.
        let signed = v.splat(0x8000_8000_u32 as i32);
        let low = v.add_dot(correction, v.xor(low, signed), v.splat(self.low_places));
        v.add_dot(low, v.xor(high, signed), v.splat(self.high_places))
    }
}

/// A fold that is chosen at run time, for a round in which some bound is above [`SHORT_BOUND`].
#[derive(Debug, Clone, Copy)]
pub enum AnyFold {
    Short(Short),
    /// Folds two signed 32-bit limbs. Their sum would overflow, so a multiple of M is taken off,
    /// using a quotient in single precision. That quotient is at most about 2^30 and is rounded
    /// four times, so under 2^9 M remains, and wrapping arithmetic gets it exactly.
    Medium {
        bound: i32,
        place: i32,
        place_over_bound: f32,
        inverse: f32,
    },
}

impl Fold for AnyFold {
    const IS_SHORT: bool = false;

    #[inline(always)]
    fn fold<V: Vector>(self, v: V, correction: V::Int, high: V::Int, low: V::Int) -> V::Int {
        match self {
            Self::Short(short) => short.fold(v, correction, high, low),
            Self::Medium { bound, place, place_over_bound, inverse } => {
                let signed = v.splat(i32::MIN);
                let (high, low) = (v.xor(high, signed), v.xor(low, signed));
                let quotient =
                    v.add_floats(v.scale(high, place_over_bound), v.scale(low, -inverse));
                let multiple = v.mul(v.round(quotient), v.splat(bound));
                v.sub(v.add(v.mul(high, v.splat(place)), v.sub(correction, low)), multiple)
            }
        }
    }
}

/// One candidate's timer, with the constants that its reduction needs.
#[derive(Debug, Clone, Copy)]
pub struct VectorTimer<F> {
    fold: F,
    /// Added to the fold, to put back what reading the lower limbs as signed took away. The top
    /// limb needs none: what it loses is the 2^63 that toLong subtracts.
    correction: i32,
    bound: i32,
    inverse: f32,
    offset: i32,
}

impl VectorTimer<AnyFold> {
    pub fn new(bound: u64, offset: i32) -> Self {
        // The residue of −value that is nearest zero.
        let negated = |value: u64| {
            let residue = value % bound;
            (if residue > bound / 2 { bound - residue } else { residue.wrapping_neg() }) as i32
        };
        let places = |shift: u32| negated(1 << shift) & 0xffff | negated(1 << (shift + 16)) << 16;
        let inverse = 1.0 / bound as f32;
        let (fold, bias) = if bound <= SHORT_BOUND {
            (
                AnyFold::Short(Short { low_places: places(0), high_places: places(32) }),
                0x8000_8000_8000,
            )
        } else {
            let place = negated(1 << 32);
            let place_over_bound = place as f32 / bound as f32;
            (AnyFold::Medium { bound: bound as i32, place, place_over_bound, inverse }, 0x8000_0000)
        };
        Self { fold, correction: negated(bias), bound: bound as i32, inverse, offset }
    }

    /// The same timer with its fold fixed at compile time, if its bound is short.
    pub fn short(&self) -> Option<VectorTimer<Short>> {
        let Self { fold: AnyFold::Short(fold), correction, bound, inverse, offset } = *self else {
            return None;
        };
        Some(VectorTimer { fold, correction, bound, inverse, offset })
    }
}

impl<F: Fold> VectorTimer<F> {
    /// The offset plus nonNegative(toLong(x)) mod M, for the draw x with these halves.
    #[inline(always)]
    pub fn time<V: Vector>(&self, v: V, high: V::Int, low: V::Int) -> V::Int {
        let folded = self.fold.fold(v, v.splat(self.correction), high, low);
        // The fold gives −toLong(x), which is the absolute value when the top bit of x is clear,
        // and must be negated otherwise. The draw 0 is Long.MIN_VALUE, which the server maps to 0.
        let magnitude = v.apply_sign(folded, high, low);
        if F::IS_SHORT {
            v.add_short_remainder(self.offset, magnitude, self.bound, self.inverse)
        } else {
            v.add_remainder(self.offset, magnitude, self.bound, self.inverse)
        }
    }
}

/// A round for 32-bit lanes. It has two or more candidates, no bound above [`MEDIUM_BOUND`], and
/// fire times that fit 31 bits once the smallest offset is subtracted, which changes no gap.
#[derive(Debug, Clone)]
pub enum VectorRound {
    /// Every bound is short. This usual case gets a loop that need not branch on the kind of fold.
    Short(Vec<VectorTimer<Short>>),
    Any(Vec<VectorTimer<AnyFold>>),
}

impl VectorRound {
    pub fn new(round: &Round) -> Option<Self> {
        let origin = round.timers.iter().map(|timer| timer.offset).min()?;
        let timers = round.timers.iter().map(|timer| {
            let offset = timer.offset.abs_diff(origin);
            let fits = timer.bound <= MEDIUM_BOUND && offset < i32::MAX as u64 - timer.bound;
            fits.then(|| VectorTimer::new(timer.bound, offset as i32))
        });
        let timers = timers.collect::<Option<Vec<_>>>().filter(|timers| timers.len() >= 2)?;
        let short = timers.iter().map(VectorTimer::short).collect::<Option<_>>();
        Some(short.map_or(Self::Any(timers), Self::Short))
    }
}
