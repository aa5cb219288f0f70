//! Islands: groups of trials that pool their weights into one unbiased estimate.
//!
//! After each round, an island multiplies its estimate by the mean weight of its trials. A product
//! of means varies far less than each trial's own product would. Islands share nothing, so the
//! spread between them gives the standard error.

use std::ops::Range;

use rand::{Rng, RngExt};

pub(super) struct Island {
    /// The island's trials, numbered within the batch.
    pub trials: Range<usize>,
    /// The estimated probability that the rounds so far are all contested.
    pub estimate: f64,
}

impl Island {
    pub fn new(trials: Range<usize>) -> Self {
        Self { trials, estimate: 1.0 }
    }

    pub fn multiply(&mut self, factor: f64) {
        // An estimate of 0 means that the event is impossible. A product that underflows is kept
        // positive, so that it is reported as too small to estimate.
        let floor = if self.estimate > 0.0 && factor > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
        self.estimate = (self.estimate * factor).max(floor);
    }

    /// Ends a round: multiplies the estimate by the mean of the island's `weights`, and rescales
    /// them to a mean of 1. Both slices cover the whole batch.
    ///
    /// If a few trials then carry most of the weight, the others are wasted work, so it
    /// *resamples*: each trial becomes a copy of a parent that is chosen in proportion to its
    /// weight. It then writes the choices to `parents`, and returns true.
    pub fn absorb(
        &mut self,
        weights: &mut [f64],
        parents: &mut [usize],
        rng: &mut impl Rng,
    ) -> bool {
        let (weights, parents) =
            (&mut weights[self.trials.clone()], &mut parents[self.trials.clone()]);
        let size = weights.len() as f64;
        let mean = weights.iter().sum::<f64>() / size;
        self.multiply(mean);
        if mean == 0.0 {
            return false;
        }
        weights.iter_mut().for_each(|weight| *weight /= mean);
        // The effective sample size is size² / Σw². Resample only if that is under half the size.
        if weights.iter().map(|weight| weight * weight).sum::<f64>() <= 2.0 * size {
            return false;
        }
        // Systematic resampling: evenly spaced points along the cumulative weight.
        let (phase, mut parent, mut reached) = (rng.random::<f64>(), 0, weights[0]);
        for (point, slot) in parents.iter_mut().enumerate() {
            while reached <= point as f64 + phase && parent + 1 < weights.len() {
                parent += 1;
                reached += weights[parent];
            }
            *slot = self.trials.start + parent;
        }
        weights.fill(1.0);
        true
    }
}
