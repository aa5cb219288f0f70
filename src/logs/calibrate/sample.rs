//! Estimates the median and the spread of a duration from a few observations of it.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::estimate::quantile::{median, quantile_interval};

/// A few observations say little about their spread. So it is pooled with this one, which counts as
/// one more observation. It is on a log scale, and about that of the default costs.
const USUAL_SPREAD: f64 = 0.55;
/// Time stamps are whole milliseconds.
const ROUNDING: f64 = 1.0;
/// How often the median may lie beyond each end of its range.
const MISS: f64 = 0.025;
/// The half-width of the range, in standard errors, when there are too few times for `by_rank`. It
/// exceeds the usual 1.96 because the spread is itself a guess.
const FEW: f64 = 2.4;

/// A summary of some observed times, in milliseconds.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub median: f64,
    /// With `high`, a 95% confidence interval for the true median.
    pub low: f64,
    pub high: f64,
    /// The estimated standard deviation of the times' logarithms.
    pub spread: f64,
    /// The same, pooled with `USUAL_SPREAD`, so that a few similar times cannot make it tiny.
    pub widest: f64,
    pub count: usize,
}

impl Sample {
    pub fn of(times: &[f64]) -> Option<Self> {
        let (centre, count) = (median(times.to_vec())?, times.len() as f64);
        let distances =
            times.iter().map(|time| ((time + ROUNDING) / (centre + ROUNDING)).ln().abs());
        // The spread comes from the mean absolute deviation, which √(π/2) turns into a normal law's
        // standard deviation. With few times that is steadier than the median deviation, and less
        // moved by an outlier than the standard deviation itself.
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

/// A confidence interval for the median from two order statistics, which holds for any
/// distribution. None with under six times, where even the extremes miss too often.
fn by_rank(times: &[f64]) -> Option<(f64, f64)> {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    quantile_interval(&sorted, 0.5, MISS).ok().filter(|(_, high)| high.is_finite())
}

/// The 99th percentile of a log-normal whose logarithm has the standard deviation `spread`.
pub fn p99(median: f64, spread: f64) -> f64 {
    median * (spread * Normal::standard().inverse_cdf(0.99)).exp()
}
