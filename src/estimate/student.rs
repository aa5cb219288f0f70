//! Quantiles of Student's t, for any number of degrees of freedom.
//!
//! statrs inverts this distribution through its inverse beta function, which fails at the sizes that
//! sampling reaches. Its distribution function is sound at small sizes, so that is inverted here.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

/// From this many degrees of freedom on, the series below is right to nine digits in any tail.
const MANY: u64 = 1_000;

/// How far each side of an estimate with this standard `error` its interval reaches, to leave a
/// chance of `tail` beyond.
pub(crate) fn reach(error: f64, freedom: u64, tail: f64) -> f64 {
    // The factor is kept above 0, since 0 times an infinite error would be NaN.
    error * critical_value(freedom, tail).max(f64::MIN_POSITIVE)
}

/// The value that Student's t exceeds with a chance of `tail`, which is at most a half.
fn critical_value(freedom: u64, tail: f64) -> f64 {
    let nu = freedom as f64;
    if freedom >= MANY {
        return near_normal(-Normal::standard().inverse_cdf(tail), nu);
    }
    // Bisect on a log scale, since with one degree of freedom the answer can be 10¹⁶.
    let (mut low, mut high) = (1e-20_f64, 1e20_f64);
    for _ in 0..50 {
        let t = (low * high).sqrt();
        let beyond = beta_reg(nu / 2.0, 0.5, nu / (nu + t * t)) / 2.0;
        if beyond > tail { low = t } else { high = t }
    }
    high
}

/// Fisher's expansion about the normal quantile `z`, in powers of 1 / `nu`.
fn near_normal(z: f64, nu: f64) -> f64 {
    let square = z * z;
    let odd = |factors: &[f64]| z * factors.iter().fold(0.0, |sum, factor| sum * square + factor);
    let terms = [
        odd(&[1.0, 1.0]) / 4.0,
        odd(&[5.0, 16.0, 3.0]) / 96.0,
        odd(&[3.0, 19.0, 17.0, -15.0]) / 384.0,
        odd(&[79.0, 776.0, 1482.0, -1920.0, -945.0]) / 92_160.0,
    ];
    z + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / nu)
}
