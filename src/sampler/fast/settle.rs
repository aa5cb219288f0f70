//! Turns a whole rank into the exact time at which its timer fires. Seeded counts depend on this
//! file, so its results must never change.

use crate::model::H;
use crate::model::delay::DelayLaw;
use crate::model::round::Timer;
use crate::sampler::divisor::Divisor;

/// The inverse of a timer's distribution function.
///
/// The 2^63 ranks are dealt out to the delays, from the longest to the shortest. Each delay gets as
/// many ranks as it has magnitudes in [`DelayLaw`]. So the distribution is the server's, modulo
/// bias included, but a higher rank never fires later.
#[derive(Debug, Clone, Copy)]
pub struct RankedTimer {
    /// The first rank of the short delays that modulo bias favours.
    first_favoured: u64,
    /// The long delays, and then the favoured short ones, which own one more rank each.
    parts: [Part; 2],
}

/// Consecutive delays that own equally many ranks.
#[derive(Debug, Clone, Copy)]
struct Part {
    first_rank: u64,
    /// The fire time at `first_rank`, which is the latest of this part.
    latest: i128,
    ranks_each: Divisor,
}

impl RankedTimer {
    pub fn new(timer: Timer) -> Self {
        let DelayLaw { bound, each, favoured } = DelayLaw::new(timer.bound);
        let part = |first_rank, longest: u64, ranks_each: u64| Part {
            first_rank,
            latest: i128::from(timer.offset) + i128::from(longest),
            // A `Divisor` is at most H. Only the favoured part of a bound of 1 would exceed that,
            // and that part is empty.
            ranks_each: Divisor::new(ranks_each.min(H)),
        };
        let first_favoured = (bound - favoured) * each;
        Self {
            first_favoured,
            parts: [part(0, bound, each), part(first_favoured, favoured, each + 1)],
        }
    }

    #[inline(always)]
    pub fn fire_time(&self, rank: u64) -> i128 {
        let part = &self.parts[usize::from(rank >= self.first_favoured)];
        part.latest - i128::from(part.ranks_each.quotient(rank - part.first_rank))
    }
}
