//! A sampled number with its uncertainty. Python's `Estimate` gets its figures from here too.

mod binomial;
pub(crate) mod quantile;
pub(crate) mod student;

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

pub use binomial::exact_interval;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use quantile::{check_reach, quantile_interval, quantile_rank};

use crate::error::{Result, require};
use crate::limits;
use crate::sampler::Generator;
use crate::sampler::conditional::{ISLANDS_AT_LEAST, LARGEST_ISLAND};

/// The chance that a normal value lies more than one standard deviation above its mean.
pub(crate) const ONE_SIGMA: f64 = 0.158_655_253_931_457_07;

/// A Monte Carlo estimate of a probability or of a quantile.
///
/// ```
/// let estimate = splitvote::Estimate::from_counts(3, 200)?;
/// assert_eq!(estimate.value, 0.015);
/// assert_eq!(format!("{estimate:.3}"), "0.015 (95% interval: 0.003 to 0.043)");
/// assert!(estimate.confidence_interval(0.99)?.high > 0.05);
/// # Ok::<(), splitvote::Error>(())
/// ```
#[derive(Clone)]
pub struct Estimate {
    /// The estimate itself.
    pub value: f64,
    /// Its standard error, which is infinite if the trials are too few to show it.
    pub standard_error: f64,
    /// How many trials it rests on.
    pub trials: u64,
    basis: Basis,
    generator: Option<Generator>,
}

/// The generator plays no part, so an estimate equals the one that its counts give.
impl PartialEq for Estimate {
    fn eq(&self, other: &Self) -> bool {
        let figures = |e: &Self| (e.value, e.standard_error, e.trials);
        figures(self) == figures(other) && self.basis == other.basis
    }
}

/// How an estimate was made, which decides the kind of its interval.
#[derive(Clone, PartialEq)]
enum Basis {
    Own(Own),
    Hits(u64),
    Weights,
    Quantile { level: f64, sorted: Arc<[f64]> },
}

/// The two limits that each leave a given probability outside.
pub(crate) type Limits = Arc<dyn Fn(f64) -> (f64, f64) + Send + Sync + RefUnwindSafe>;

/// An estimator's own rule for its intervals.
#[derive(Clone)]
struct Own(Limits);

impl PartialEq for Own {
    fn eq(&self, other: &Self) -> bool {
        self.0(ONE_SIGMA) == other.0(ONE_SIGMA)
    }
}

/// A confidence interval, which includes both its ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// Whether `value` lies within it.
    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

impl Estimate {
    /// The probability of an event that was seen in `hits` of that many independent `trials`.
    ///
    /// It is an error if there are no trials, or more hits than trials.
    pub fn from_counts(hits: u64, trials: u64) -> Result<Self> {
        binomial::check_counts(hits, trials)?;
        // Rounded only once, so that stored estimates compare equal to new ones.
        let spread = BigInt::from(hits) * (trials - hits);
        let variance = BigRational::new_raw(spread, BigInt::from(trials).pow(3));
        let standard_error = variance.to_f64().map_or(f64::INFINITY, f64::sqrt);
        let value = hits as f64 / trials as f64;
        Ok(Self { value, standard_error, trials, basis: Basis::Hits(hits), generator: None })
    }

    /// The nearest-rank quantile of independent times, such as those of simulated failovers.
    ///
    /// An infinite time counts like any other, so the value is infinite if it falls among the trials
    /// that never settled. It is an error if `level` is not from 0 to 1, if there are no times, if
    /// one is negative or NaN, or if they are far too few for that level: at most a tenth of one would
    /// lie beyond it. The levels 0 and 1 give the least and the greatest.
    ///
    /// ```
    /// use splitvote::failover::{Cluster, Distribution, Failure, Latency, Simulation};
    /// use splitvote::{Estimate, Run};
    ///
    /// let cluster = Cluster::new(3, Latency::Uniform(Distribution::constant(25.0)?))?;
    /// let failovers = Simulation::new(cluster, Failure::Crash, 1)?.run(0..2_000, &mut Run::default())?;
    /// let p99 = Estimate::quantile(failovers.iter().map(|failover| failover.serving), 0.99)?;
    /// assert!(p99.confidence_interval(0.95)?.high < 3_000.0);
    /// # Ok::<(), splitvote::Error>(())
    /// ```
    pub fn quantile(times: impl IntoIterator<Item = f64>, level: f64) -> Result<Self> {
        require!((0.0..=1.0).contains(&level), "level must be from 0 to 1, got {level}");
        let mut sorted = Vec::new();
        for time in times {
            require!(time >= 0.0, "times must be 0 or more, got {time}");
            sorted.push(time);
            limits::FAILOVERS.check("the number of times", sorted.len() as u64)?;
        }
        require!(!sorted.is_empty(), "times must hold at least one time, got none");
        check_reach(level, sorted.len() as u64)?;
        sorted.sort_unstable_by(f64::total_cmp);
        let (value, standard_error) = sorted_quantile(&sorted, level)?;
        let (trials, sorted) = (sorted.len() as u64, sorted.into());
        Ok(Self {
            value,
            standard_error,
            trials,
            basis: Basis::Quantile { level, sorted },
            generator: None,
        })
    }

    /// The conditional method's mean weight.
    pub(crate) fn from_weights(value: f64, standard_error: f64, trials: u64) -> Self {
        Self { value, standard_error, trials, basis: Basis::Weights, generator: None }
    }

    pub(crate) fn with_limits(
        value: f64,
        standard_error: f64,
        trials: u64,
        limits: Limits,
    ) -> Self {
        Self { value, standard_error, trials, basis: Basis::Own(Own(limits)), generator: None }
    }

    pub(crate) fn by(self, generator: Generator) -> Self {
        Self { generator: Some(generator), ..self }
    }

    /// The generator of the [`Sampler`](crate::Sampler) that made it, if one did.
    pub fn generator(&self) -> Option<Generator> {
        self.generator
    }

    /// How many trials saw the event, if they were simply counted.
    pub fn hits(&self) -> Option<u64> {
        if let Basis::Hits(hits) = self.basis { Some(hits) } else { None }
    }

    /// A two-sided interval that holds the truth with a chance of `level`, such as 0.95.
    ///
    /// It is exact (Clopper–Pearson) for counts, Student's for the conditional method and a wait,
    /// and distribution-free for a quantile. It is an error if `level` is not above 0 and below 1.
    pub fn confidence_interval(&self, level: f64) -> Result<Interval> {
        require!(0.0 < level && level < 1.0, "level must be above 0 and below 1, got {level}");
        self.limits((1.0 - level) / 2.0).map(|(low, high)| Interval { low, high })
    }

    pub(crate) fn limits(&self, tail: f64) -> Result<(f64, f64)> {
        Ok(match &self.basis {
            Basis::Own(Own(limits)) => limits(tail),
            &Basis::Hits(hits) => exact_interval(hits, self.trials, tail)?,
            Basis::Weights => weighted_interval(self.value, self.standard_error, self.trials, tail),
            Basis::Quantile { level, sorted } => quantile_interval(sorted, *level, tail)?,
        })
    }
}

/// The quantile of at least one sorted value, and its standard error: half the width of the
/// interval that reaches one standard deviation each way.
pub(crate) fn sorted_quantile(sorted: &[f64], level: f64) -> Result<(f64, f64)> {
    let (low, high) = quantile_interval(sorted, level, ONE_SIGMA)?;
    let error = if high.is_finite() { (high - low) / 2.0 } else { f64::INFINITY };
    Ok((sorted[quantile_rank(sorted.len(), level)], error))
}

/// Student's limits for a probability from the conditional method, each leaving `tail` outside.
pub(crate) fn weighted_interval(value: f64, error: f64, trials: u64, tail: f64) -> (f64, f64) {
    if value == 0.0 {
        // Weights that are all 0 have no spread, so they are treated as a count of no hits.
        return (0.0, -(tail.ln() / trials as f64).exp_m1());
    }
    // The error was measured between independent groups of trials, of which there are at least this
    // many.
    let groups = trials.clamp(2, ISLANDS_AT_LEAST as u64).max(trials / LARGEST_ISLAND as u64);
    let reach = student::reach(error, groups - 1, tail);
    // Unlike `max` and `min`, `clamp` keeps the NaN of a value that was too small to estimate.
    ((value - reach).clamp(0.0, 1.0), (value + reach).clamp(0.0, 1.0))
}

/// Leaves out a quantile's sample, which may have millions of values.
impl fmt::Debug for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Estimate")
            .field("value", &self.value)
            .field("standard_error", &self.standard_error)
            .field("trials", &self.trials)
            .finish_non_exhaustive()
    }
}

/// The value and its 95% interval. A precision, as in `{:.3}`, applies to all three numbers.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, <f64 as fmt::Display>::fmt)
    }
}

/// The same in scientific notation, as in `{:.2e}`, which suits rare events.
impl fmt::LowerExp for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, <f64 as fmt::LowerExp>::fmt)
    }
}

impl Estimate {
    fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        number: fn(&f64, &mut fmt::Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        number(&self.value, f)?;
        // Only a caller who has overwritten `trials` can make this fail.
        let Ok(Interval { low, high }) = self.confidence_interval(0.95) else { return Ok(()) };
        f.write_str(" (95% interval: ")?;
        number(&low, f)?;
        f.write_str(" to ")?;
        number(&high, f)?;
        f.write_str(")")
    }
}
