//! Makes a round contested by drawing its runner-up anew, in time linear in the candidates.
//!
//! Break ties by index. In a contested round exactly one candidate is second, and less than δ
//! behind the first. Given the others' fire times, each candidate has a *window* of times at which
//! it would be that one. So the sum of the windows' probabilities is an unbiased estimate of the
//! chance of a contest. Moving one candidate into its window, chosen in proportion to that
//! probability, gives the round that goes with this weight.
//!
//! It leaves to chance that the timers' ranges overlap where the first one fires. `strata.rs` does
//! not, at a cost that is quadratic in the candidates.

use std::ops::Range;

use rand::{Rng, RngExt};

use crate::exact::contest::UNIT;
use crate::model::H;
use crate::model::delay::DelayLaw;
use crate::model::round::Timer;

/// Fills `draws` for a contested round, and returns its weight. If that is 0, they are plain draws.
pub(super) fn contest(
    timers: impl Iterator<Item = Timer> + Clone,
    delta: u64,
    draws: &mut [u64],
    rng: &mut impl Rng,
) -> f64 {
    // The three earliest firings, each with its candidate.
    let mut earliest = [(i128::MAX / 2, usize::MAX); 3];
    for (index, (timer, draw)) in timers.clone().zip(&mut *draws).enumerate() {
        *draw = rng.next_u64();
        let mut firing = (timer.fire_time(*draw), index);
        for place in &mut earliest {
            (*place, firing) = (firing.min(*place), firing.max(*place));
        }
    }
    let (mut total, mut chosen): (f64, Option<(usize, DelayLaw, Range<u64>)>) = (0.0, None);
    for (index, timer) in timers.enumerate() {
        let [a, b, c] = earliest;
        let [first, second] =
            [if a.1 == index { b } else { a }, if index == a.1 || index == b.1 { c } else { b }];
        // The first time at which this candidate would come after that firing.
        let after = |(time, other): (i128, usize)| time + i128::from(index < other);
        let law = DelayLaw::new(timer.bound);
        let rank = |time: i128| H - law.at_least(time - i128::from(timer.offset));
        let window = rank(after(first))..rank(after(second).min(first.0 + i128::from(delta)));
        let weight = window.end.saturating_sub(window.start) as f64 * UNIT;
        total += weight;
        // Reservoir sampling, which makes the weighted choice in one pass.
        if rng.random::<f64>() * total < weight {
            chosen = Some((index, law, window));
        }
    }
    if let Some((index, law, window)) = chosen {
        draws[index] = law.draw_at(rng.random_range(window), rng.random());
    }
    total
}
