//! What the machines' work costs.

use rand_pcg::Pcg64Mcg;

use super::distribution::{Distribution, Stock};

pub struct Hardware<'a> {
    pub disk: &'a Distribution,
    pub compute: &'a Distribution,
    processing: Stock<'a>,
}

impl<'a> Hardware<'a> {
    pub fn new([disk, compute, processing]: [&'a Distribution; 3]) -> Self {
        Self { disk, compute, processing: Stock::new(processing) }
    }

    #[inline(always)]
    pub fn process(&mut self, steps: usize, rng: &mut Pcg64Mcg) -> f64 {
        self.processing.take(steps, rng)
    }
}
