//! Clopper–Pearson limits for a count, up to 10¹⁵ trials.
//!
//! They are quantiles of a beta distribution. The inverse beta functions of statrs and SciPy each
//! fail at some counts that sampling really gives, so the limits are found here. All the work is
//! in log-odds, ln(p / (1 − p)), which keep their precision near both 0 and 1.

use std::f64::consts::TAU;

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::factorial::ln_factorial;

use crate::error::{Result, require};
use crate::limits::{self, Limit};

/// With more hits and more misses than this, a series in 1/√count is accurate. With fewer, the
/// binomial tail is short enough to add up.
const MANY: u64 = 20_000;
/// Beyond what any confidence level that an `f64` can hold leaves outside.
const SMALLEST_TAIL: f64 = 1e-17;

/// The Clopper–Pearson limits of a probability, given `hits` in `trials`. The truth lies below the
/// first with a chance of at most `tail`, and likewise above the second.
///
/// ```
/// let (low, high) = splitvote::exact_interval(1_000, 1_000_000_000, 0.025)?;
/// assert_eq!(format!("{low:.3e} to {high:.3e}"), "9.390e-7 to 1.064e-6");
/// # Ok::<(), splitvote::Error>(())
/// ```
pub fn exact_interval(hits: u64, trials: u64, tail: f64) -> Result<(f64, f64)> {
    check_counts(hits, trials)?;
    require!(
        (SMALLEST_TAIL..=0.5).contains(&tail),
        "tail must be from {SMALLEST_TAIL:e} to 0.5, got {tail}"
    );
    // The upper limit for hits is the lower limit for misses, seen from the other side.
    let low = probability(lower_limit(hits, trials, tail));
    let high = probability(-lower_limit(trials - hits, trials, tail));
    // With a tail near 0.5, a limit can be within a rounding error of the share.
    let share = hits as f64 / trials as f64;
    Ok((low.min(share), high.max(share)))
}

pub(super) fn check_counts(hits: u64, trials: u64) -> Result<()> {
    limits::TRIALS.check("trials", trials)?;
    Limit::new(0, trials).check("hits", hits)
}

fn probability(log_odds: f64) -> f64 {
    let smaller = 1.0 / (1.0 + log_odds.abs().exp());
    if log_odds < 0.0 { smaller } else { 1.0 - smaller }
}

/// The log-odds at which `hits` or more have a chance of `tail`.
fn lower_limit(hits: u64, trials: u64, tail: f64) -> f64 {
    if hits == 0 {
        return f64::NEG_INFINITY;
    }
    let (a, b) = (hits as f64, (trials - hits + 1) as f64);
    let z = Normal::standard().inverse_cdf(tail);
    if hits.min(trials - hits) > MANY {
        return cornish_fisher(a, b, z);
    }
    // Newton's method on the tail's logarithm. That is concave, so after the first step each one
    // moves towards the root without passing it.
    let spread = (1.0 / a + 1.0 / b).sqrt();
    let mut log_odds = (a / b).ln() + z * spread;
    loop {
        let (ln_tail, slope) = upper_tail(hits, trials, log_odds);
        let step = (tail.ln() - ln_tail) / slope;
        log_odds += step;
        // The error that is left is about the square of the last step.
        if step.abs() < 1e-7 * spread {
            return log_odds;
        }
    }
}

/// The quantile of the log-odds of Beta(a, b) that matches `z` in a standard normal.
fn cornish_fisher(a: f64, b: f64, z: f64) -> f64 {
    // The cumulants are polygamma functions of a and b, whose series are shortest about a − ½.
    let (x, y) = (a - 0.5, b - 0.5);
    let plus = |power| x.powi(power) + y.powi(power);
    let minus = |power| x.powi(power) - y.powi(power);
    let mean = (x / y).ln() + minus(-2) / 24.0;
    let spread = (plus(-1) - plus(-3) / 12.0).sqrt();
    let third = -minus(-2) / spread.powi(3);
    let fourth = 2.0 * plus(-3) / spread.powi(4);
    let fifth = -6.0 * minus(-4) / spread.powi(5);

    let (z2, z3, z4) = (z.powi(2), z.powi(3), z.powi(4));
    let terms = [
        z,
        third * (z2 - 1.0) / 6.0,
        fourth * (z3 - 3.0 * z) / 24.0,
        -third.powi(2) * (2.0 * z3 - 5.0 * z) / 36.0,
        fifth * (z4 - 6.0 * z2 + 3.0) / 120.0,
        -third * fourth * (z4 - 5.0 * z2 + 2.0) / 24.0,
        third.powi(3) * (12.0 * z4 - 53.0 * z2 + 17.0) / 324.0,
    ];
    mean + spread * terms.iter().sum::<f64>()
}

/// The logarithm of the chance of `hits` or more, and its derivative by the log-odds.
fn upper_tail(hits: u64, trials: u64, log_odds: f64) -> (f64, f64) {
    // In units of the chance of exactly `hits`.
    let (odds, mut term, mut sum) = (log_odds.exp(), 1.0, 1.0);
    for count in hits..trials {
        term *= odds * (trials - count) as f64 / (count + 1) as f64;
        sum += term;
        if term < sum * f64::EPSILON {
            break;
        }
    }
    let (ln_hit, ln_miss) = (-odds.recip().ln_1p(), -odds.ln_1p());
    let ln_exactly =
        ln_choose(trials, hits) + hits as f64 * ln_hit + (trials - hits) as f64 * ln_miss;
    (ln_exactly + sum.ln(), hits as f64 * ln_miss.exp() / sum)
}

/// Stirling's formula with its huge terms cancelled by hand. Subtracting log-factorials of 10¹⁵
/// would leave no correct digit.
fn ln_choose(n: u64, k: u64) -> f64 {
    if k == 0 || k == n {
        return 0.0;
    }
    let (whole, part, rest) = (n as f64, k as f64, (n - k) as f64);
    let leading = part * (rest / part).ln_1p() + rest * (part / rest).ln_1p();
    let remainders = stirling_remainder(n) - stirling_remainder(k) - stirling_remainder(n - k);
    leading + (whole / (TAU * part * rest)).ln() / 2.0 + remainders
}

/// ln n! less Stirling's formula for it.
fn stirling_remainder(n: u64) -> f64 {
    let x = n as f64;
    if n < 100 {
        return ln_factorial(n) - (x * x.ln() - x + (TAU * x).ln() / 2.0);
    }
    1.0 / (12.0 * x) - 1.0 / (360.0 * x.powi(3)) + 1.0 / (1260.0 * x.powi(5))
}
