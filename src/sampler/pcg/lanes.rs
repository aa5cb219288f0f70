//! The seeds of a batch's PCG generators.

use rand_pcg::Pcg32;

use crate::sampler::kernel::Row;
use crate::seed::Seed;

/// The seeds for one round of one batch. Lane i is `Pcg32::new(state[i], stream[i])`, which draws
/// for trial i of every row.
#[derive(Debug, Clone)]
pub(crate) struct Lanes {
    pub(super) state: Row<u64>,
    pub(super) stream: Row<u64>,
}

impl Lanes {
    pub fn new(seed: Seed) -> Self {
        let words = |parity| std::array::from_fn(|lane| seed.word(2 * lane as u64 + parity));
        Self { state: words(0), stream: words(1) }
    }

    pub(super) fn generators(&self) -> Row<Pcg32> {
        std::array::from_fn(|lane| Pcg32::new(self.state[lane], self.stream[lane]))
    }
}
