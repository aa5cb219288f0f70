//! Random times: latencies and local costs.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use rand::{Rng, RngExt};
use statrs::distribution::{ContinuousCDF, Normal};

use super::clock::{self, Time};
use super::dealer::Deck;
use crate::error::{Result, require};
use crate::estimate::quantile::quantile;
use crate::model::law::Law;

/// A day: the most for a latency or a cost.
pub(crate) const LONGEST: f64 = 86_400_000.0;
/// A log-normal is sampled by interpolating between its quantiles at multiples of 1 / `CELLS`.
const CELLS: usize = 1024;
/// The outermost cells curve too much for that, and invert the distribution exactly.
const TAIL: usize = 2;

pub(crate) fn normal_quantile(level: f64) -> f64 {
    Normal::standard().inverse_cdf(level)
}

static NORMAL_QUANTILES: LazyLock<[f64; CELLS + 1]> =
    LazyLock::new(|| std::array::from_fn(|cell| normal_quantile(cell as f64 / CELLS as f64)));

/// The distribution of a time in milliseconds.
#[derive(Clone)]
pub struct Distribution {
    shape: Shape,
    /// Multiplies every draw. It is the median, except for samples and laws.
    scale: f64,
    doubt: Option<Arc<Doubt>>,
    /// A table of ready-made draws, which is built when it is first needed.
    deck: Arc<OnceLock<Deck>>,
}

/// What is not known about a time.
struct Doubt {
    /// Where the median may lie, if it is a guess.
    range: Option<(f64, f64)>,
    /// What it is in each of the clusters that fit some logs. Trials then take those in turn.
    fits: Vec<Distribution>,
}

impl fmt::Debug for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { shape, scale, .. } = self;
        f.debug_struct("Distribution").field("shape", shape).field("scale", scale).finish()
    }
}

#[derive(Clone)]
enum Shape {
    /// Holds the time in the engine's own units, which spares a conversion for every message.
    Constant(Time),
    /// Holds the quantiles of a log-normal whose median is 1.
    LogNormal {
        sigma: f64,
        quantiles: Arc<[f64; CELLS + 1]>,
    },
    /// Holds the measurements, with their nearest-rank median and the longest of them.
    Samples {
        times: Arc<[f64]>,
        median: f64,
        longest: f64,
    },
    Law(Law),
}

/// Leaves out the tables, which would drown everything else.
impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(_) => write!(f, "constant"),
            Self::LogNormal { sigma, .. } => write!(f, "log-normal with sigma {sigma}"),
            Self::Samples { times, median, .. } => {
                write!(f, "{} samples around {median}", times.len())
            }
            Self::Law(law) => law.fmt(f),
        }
    }
}

pub(crate) fn check_time(name: &str, millis: f64) -> Result<()> {
    require!(
        (0.0..=LONGEST).contains(&millis),
        "{name} must be from 0 to {LONGEST} ms (a day), got {millis}"
    );
    Ok(())
}

impl Distribution {
    fn of(shape: Shape, scale: f64) -> Self {
        Self { shape, scale, doubt: None, deck: Arc::default() }
    }

    /// Always the same time. It is an error if that is not from 0 to a day, as for every time here.
    pub fn constant(millis: f64) -> Result<Self> {
        check_time("a time", millis)?;
        Ok(Self::of(Shape::Constant(clock::from_millis(millis)), millis))
    }

    /// The log-normal distribution with this median and 99th percentile.
    pub fn log_normal(median: f64, p99: f64) -> Result<Self> {
        check_time("p99", p99)?;
        require!(median >= 1e-6, "median must be at least 1e-6 ms, got {median}");
        require!(p99 >= median, "p99 must be at least the median ({median}), got {p99}");
        let sigma = (p99 / median).ln() / normal_quantile(0.99);
        let quantiles = Arc::new(NORMAL_QUANTILES.map(|z| (sigma * z).exp()));
        Ok(Self::of(Shape::LogNormal { sigma, quantiles }, median))
    }

    /// A log-normal or, if the median and the p99 are equal, a constant. That may be 0.
    pub(crate) fn with_quantiles((median, p99): (f64, f64)) -> Result<Self> {
        if median == p99 { Self::constant(median) } else { Self::log_normal(median, p99) }
    }

    /// One of these measurements, each equally likely.
    pub fn samples(millis: &[f64]) -> Result<Self> {
        require!(!millis.is_empty(), "samples must hold at least one time");
        millis.iter().try_for_each(|&time| check_time("samples", time))?;
        let median = quantile(&mut millis.to_vec(), 0.5);
        let longest = millis.iter().copied().fold(0.0, f64::max);
        Ok(Self::of(Shape::Samples { times: millis.into(), median, longest }, 1.0))
    }

    /// Any law. It is an error if its p99 is over a day.
    pub fn law(law: Law) -> Result<Self> {
        check_time("the p99 of a law", law.quantile(0.99))?;
        Ok(Self::of(Shape::Law(law), 1.0))
    }

    /// Marks a cost as a guess, whose median may lie anywhere from `low` to `high`. Only
    /// [`tune`](crate::failover::tune) heeds that: its advice must do no harm in all that range.
    pub fn uncertain(self, low: f64, high: f64) -> Result<Self> {
        check_time("high", high)?;
        require!((0.0..=high).contains(&low), "low must be from 0 to high ({high}), got {low}");
        let doubt = Doubt { range: Some((low, high)), fits: self.fits().to_vec() };
        Ok(Self { doubt: Some(doubt.into()), ..self })
    }

    pub(crate) fn range(&self) -> Option<(f64, f64)> {
        self.doubt.as_ref()?.range
    }

    /// With the median and p99 that it has in each of the clusters that fit some logs.
    pub(crate) fn fitted(self, fits: &[(f64, f64)]) -> Result<Self> {
        let mut made: Vec<Self> = Vec::new();
        for (place, &fit) in fits.iter().enumerate() {
            // Equal fits share their tables, which then stay in the processor's cache.
            made.push(match fits[..place].iter().position(|&other| other == fit) {
                Some(earlier) => made[earlier].clone(),
                None => Self::with_quantiles(fit)?,
            });
        }
        Ok(self.with_fits(made))
    }

    fn with_fits(self, fits: Vec<Self>) -> Self {
        let range = self.range();
        let doubt = (range.is_some() || !fits.is_empty()).then(|| Doubt { range, fits }.into());
        Self { doubt, ..self }
    }

    pub(crate) fn fits(&self) -> &[Self] {
        self.doubt.as_ref().map_or(&[], |doubt| &doubt.fits)
    }

    /// What the trial with this number draws from. The same number picks the same cluster's fit of
    /// every cost, so costs that the logs only tell the sum of stay in step.
    #[inline(always)]
    pub(crate) fn in_trial(&self, trial: u64) -> &Self {
        let fits = self.fits();
        if fits.is_empty() { self } else { &fits[trial as usize % fits.len()] }
    }

    /// This distribution scaled to another median. A default cost's shape is that of an idle cluster
    /// and says nothing about a slow one, so it becomes a constant instead.
    pub(crate) fn with_median(&self, median: f64) -> Self {
        let is_guess = self.range().is_some_and(|(low, _)| low == 0.0);
        match self.median() {
            own if own > 0.0 && !is_guess => {
                Self { doubt: None, ..self.clone() }.scaled(median / own)
            }
            _ => Self::of(Shape::Constant(clock::from_millis(median)), median),
        }
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        let scale = self.scale * factor;
        let shape = match self.shape {
            Shape::Constant(_) => Shape::Constant(clock::from_millis(scale)),
            _ => self.shape.clone(),
        };
        Self::of(shape, scale).with_fits(self.fits().iter().map(|fit| fit.scaled(factor)).collect())
    }

    pub(crate) fn median(&self) -> f64 {
        match &self.shape {
            Shape::Samples { median, .. } => self.scale * median,
            Shape::Law(law) => self.scale * law.quantile(0.5),
            _ => self.scale,
        }
    }

    pub(crate) fn p99(&self) -> f64 {
        self.scale
            * match &self.shape {
                Shape::Constant(_) => 1.0,
                Shape::LogNormal { sigma, .. } => (sigma * normal_quantile(0.99)).exp(),
                Shape::Samples { times, .. } => quantile(&mut times.to_vec(), 0.99),
                Shape::Law(law) => law.quantile(0.99),
            }
    }

    /// A time that hardly any draw exceeds: of a log-normal, one in 30,000.
    pub(crate) fn longest(&self) -> f64 {
        self.scale
            * match self.shape {
                Shape::Constant(_) => 1.0,
                Shape::LogNormal { sigma, .. } => (4.0 * sigma).exp(),
                Shape::Samples { longest, .. } => longest,
                Shape::Law(ref law) => law.quantile(1.0 - 1.0 / 30_000.0),
            }
    }

    /// The table of ready-made draws. Samples and laws have none, since they are tables already.
    pub(super) fn deck(&self) -> Option<&Deck> {
        let sigma = match self.shape {
            Shape::Constant(_) => 0.0,
            Shape::LogNormal { sigma, .. } => sigma,
            Shape::Samples { .. } | Shape::Law(_) => return None,
        };
        let quantile = |level| self.scale * (sigma * normal_quantile(level)).exp();
        Some(self.deck.get_or_init(|| Deck::new(quantile)))
    }

    #[inline(always)]
    pub(super) fn draw(&self, rng: &mut impl Rng) -> Time {
        match self.shape {
            Shape::Constant(time) => time,
            _ => clock::from_millis(self.sample(rng)),
        }
    }

    #[inline(always)]
    pub(crate) fn sample(&self, rng: &mut impl Rng) -> f64 {
        self.scale
            * match &self.shape {
                Shape::Constant(_) => 1.0,
                Shape::Samples { times, .. } => times[rng.random_range(0..times.len())],
                Shape::Law(law) => law.at(rng.next_u64()),
                Shape::LogNormal { sigma, quantiles } => {
                    log_normal(*sigma, quantiles, rng.next_u64())
                }
            }
    }
}

#[inline(always)]
fn log_normal(sigma: f64, quantiles: &[f64; CELLS + 1], word: u64) -> f64 {
    #[cold]
    fn invert(sigma: f64, level: f64) -> f64 {
        (sigma * normal_quantile(level)).exp()
    }
    let cell = (word >> 32) as usize % CELLS;
    let within = (f64::from(word as u32) + 0.5) / (1u64 << 32) as f64;
    if (TAIL..CELLS - TAIL).contains(&cell) {
        quantiles[cell] + within * (quantiles[cell + 1] - quantiles[cell])
    } else {
        invert(sigma, (cell as f64 + within) / CELLS as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seed::Seed;

    #[test]
    fn a_log_normal_has_its_stated_quantiles_and_the_mean_that_follows() {
        let (latency, rng) =
            (Distribution::log_normal(20.0, 80.0).unwrap(), &mut Seed::new(1).generator());
        let mut times: Vec<f64> = (0..2_000_000).map(|_| latency.sample(rng)).collect();
        let sigma = 4f64.ln() / 2.326_347_874;
        let mean = times.iter().sum::<f64>() / times.len() as f64;
        assert!((mean / (20.0 * (sigma * sigma / 2.0).exp()) - 1.0).abs() < 0.002);
        for (level, expected) in
            [(0.01, 5.0), (0.5, 20.0), (0.99, 80.0), (0.999, 20.0 * (3.090_232 * sigma).exp())]
        {
            assert!((quantile(&mut times, level) / expected - 1.0).abs() < 0.015, "{level}");
        }
    }
}
