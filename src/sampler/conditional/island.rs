//! A group of trials that pool their weights into one unbiased estimate.

use std::ops::Range;

use rand::{Rng, RngExt};

pub(super) struct Island {
    /// Its place in the batch.
    pub trials: Range<usize>,
    /// Of the probability that the rounds so far are all contested.
    pub estimate: f64,
}

impl Island {
    pub fn new(trials: Range<usize>) -> Self {
        Self { trials, estimate: 1.0 }
    }

    pub fn multiply(&mut self, factor: f64) {
        // Underflow must not pass for an impossible event.
        let floor = if self.estimate > 0.0 && factor > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
        self.estimate = (self.estimate * factor).max(floor);
    }

    /// Moves the mean of its `weights` into the estimate. If a few trials then carry most of the
    /// weight, it resamples them all into `parents` and returns true.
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
        // The effective sample size is size² / Σw²; keep going while that is half the size.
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
