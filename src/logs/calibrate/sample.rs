//! What a few times say of their median.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal};

use crate::logs::evidence::median;

/// One time says nothing of how they vary, so they are taken to vary as if one more had been seen
/// that is this far off on a log scale. That is about as the default costs vary.
const USUAL_SPREAD: f64 = 0.55;
/// Time stamps are whole milliseconds.
const ROUNDING: f64 = 1.0;
/// How often the median may lie beyond each end of its range.
const MISS: f64 = 0.025;
/// How many standard errors give that with few times, whose spread is itself a guess.
const FEW: f64 = 2.4;

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub median: f64,
    /// The median of the distribution lies between these.
    pub low: f64,
    pub high: f64,
    /// The standard deviation of the logarithms, and the most that it may be.
    pub spread: f64,
    pub widest: f64,
    pub count: usize,
}

impl Sample {
    pub fn of(times: &[f64]) -> Option<Self> {
        let (centre, count) = (median(times.to_vec())?, times.len() as f64);
        let distances =
            times.iter().map(|time| ((time + ROUNDING) / (centre + ROUNDING)).ln().abs());
        // The mean distance is steadier than the median one in a few times, and an outlier
        // moves it less than it does the standard deviation.
        let mean = distances.sum::<f64>() / (count - 1.0).max(1.0);
        let spread = (mean * std::f64::consts::FRAC_PI_2.sqrt()).min(1.5);
        let widest = ((USUAL_SPREAD.powi(2) + (count - 1.0) * spread.powi(2)) / count).sqrt();
        let (low, high) = by_rank(times).unwrap_or_else(|| {
            let factor = (FEW * widest / count.sqrt()).exp();
            (centre / factor, centre * factor)
        });
        Some(Self {
            median: centre,
            low: (low - ROUNDING).max(0.0),
            high: high + ROUNDING,
            spread: if count > 2.0 { spread } else { widest / 2.0 },
            widest,
            count: times.len(),
        })
    }
}

/// Of six or more times, two bound the median whatever their distribution.
fn by_rank(times: &[f64]) -> Option<(f64, f64)> {
    let below = Binomial::new(0.5, times.len() as u64).ok()?;
    let rank = (0..times.len() / 2).take_while(|&rank| below.cdf(rank as u64) <= MISS).last()?;
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some((sorted[rank], sorted[times.len() - 1 - rank]))
}

pub fn p99(median: f64, spread: f64) -> f64 {
    median * (spread * Normal::standard().inverse_cdf(0.99)).exp()
}
