//! The PCG generator: a uniform 64-bit draw for each timer, as the Lean definition has it. Seeded
//! counts depend on this file, so its results must never change.

use std::array::from_fn;

use rand::Rng;
use rand_pcg::Pcg32;

use crate::seed::Seed;

/// The trials of a batch take turns at this many generators.
const GENERATORS: usize = 64;

/// Replaces `draws` with `n` draws for each of `trials`, one trial after another.
pub(super) fn fill(draws: &mut Vec<u64>, seed: Seed, trials: usize, n: usize) {
    let mut generators: [Pcg32; GENERATORS] =
        from_fn(|i| Pcg32::new(seed.word(2 * i as u64), seed.word(2 * i as u64 + 1)));
    draws.clear();
    for trial in 0..trials {
        let generator = &mut generators[trial % GENERATORS];
        draws.extend((0..n).map(|_| generator.next_u64()));
    }
}
