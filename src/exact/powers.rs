//! Exact sums of a power over evenly spaced numbers, by Faulhaber's formula.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};

/// Sums of (n − 1)th powers for one n. Preparing them costs more than a sum does.
pub(super) struct PowerSums {
    /// Entry j, for j below n, is `scale` × C(n, j) × the Bernoulli number B(j).
    coefficients: Vec<BigInt>,
    /// The product of the primes up to n, which clears the Bernoulli numbers' denominators.
    scale: BigInt,
}

impl PowerSums {
    /// `n` is at least 2.
    pub fn new(n: usize) -> Self {
        let is_prime = |&p: &usize| (2..=p.isqrt()).all(|factor| p % factor != 0);
        let scale: BigInt = (2..=n).filter(is_prime).map(BigInt::from).product();
        let (tangents, mut scaled_binomial) = (tangent_numbers(n / 2), scale.clone());
        let coefficient = |j: usize| {
            let factor = scaled_binomial.clone();
            scaled_binomial = &factor * (n - j) / (j + 1);
            match j {
                0 => factor,
                1 => -factor / 2,
                _ if j % 2 == 1 => BigInt::zero(),
                _ => {
                    let size: BigInt =
                        ((factor * j * &tangents[j / 2 - 1]) >> j) / ((BigInt::one() << j) - 1);
                    if j % 4 == 2 { size } else { -size }
                }
            }
        };
        Self { coefficients: (0..n).map(coefficient).collect(), scale }
    }

    /// n × Σ (`first` + k × `step`)^(n − 1), over k below `len`. `step` is at least 1.
    pub fn times_n(&self, first: u64, step: u64, len: u64) -> BigInt {
        let ends = [0, len].map(|k| u128::from(first) + u128::from(k) * u128::from(step));
        // Horner's rule for Σ coefficient(j) × step^j × end^(n − j), at both ends.
        let (mut values, mut power) = ([BigInt::zero(), BigInt::zero()], BigInt::one());
        for coefficient in &self.coefficients {
            let term = coefficient * &power;
            for (value, end) in values.iter_mut().zip(ends) {
                *value += &term;
                *value *= end;
            }
            power *= step;
        }
        (&values[1] - &values[0]) / (&self.scale * step)
    }
}

/// The first `count` odd derivatives of tan at 0: 1, 2, 16, 272 and so on. They give the Bernoulli
/// numbers with no arithmetic on fractions. The recurrence is Brent and Harvey's.
fn tangent_numbers(count: usize) -> Vec<BigInt> {
    let mut numbers = vec![BigInt::one(); count];
    for k in 1..count {
        numbers[k] = &numbers[k - 1] * k;
    }
    for k in 1..count {
        for j in k..count {
            let from_last = &numbers[j - 1] * (j - k);
            numbers[j] *= j - k + 2;
            numbers[j] += from_last;
        }
    }
    numbers
}

/// The probability of `count` combinations of `n` timers' magnitudes, which is `count` / 2^(63 n).
/// Shifting reduces that fraction far sooner than a greatest common divisor would.
pub(super) fn share_of_all(count: BigInt, n: usize) -> BigRational {
    let bits = 63 * n as u64;
    let common = count.trailing_zeros().unwrap_or(bits).min(bits);
    BigRational::new_raw(count >> common, BigInt::one() << (bits - common))
}
