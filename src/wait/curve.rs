//! The distribution of the wait, from the weighted samples of independent groups.

use std::sync::Arc;

use super::island::Group;
use super::{FLOOR, GROUPS};
use crate::error::{Result, require};
use crate::estimate::{Estimate, Limits, ONE_SIGMA, student};
use crate::text::duration;

/// A time is kept as a knot only if the curve has moved by this share of its standard error.
const STEP: f64 = 0.05;

/// The distribution of the time of the first firing of the first uncontested round, in milliseconds.
/// [`Self::sample`] makes one.
#[derive(Debug, Clone)]
pub struct Wait(pub(crate) Arc<Knots>);

/// A step function, with an entry in each list for each time at which it steps.
#[derive(Debug, Clone, Default)]
pub(crate) struct Knots {
    pub times: Vec<f64>,
    /// The probabilities of a wait of at most that time and of a longer one. Both are kept, because
    /// whichever is tiny cannot be recovered from the other. They share their standard error.
    pub cdf: Vec<f64>,
    pub sf: Vec<f64>,
    pub errors: Vec<f64>,
    /// With its standard error.
    pub mean: (f64, f64),
    /// The probability that every round of the schedule is contested, if that is not negligible.
    pub unfinished: f64,
    /// The curve is not known beyond this time, at which some trials were given up or a law is cut.
    pub known: f64,
    pub trials: u64,
}

impl Wait {
    pub(super) fn of(groups: Vec<Group>, trials: u64, uncut: f64) -> Self {
        let left: Vec<f64> =
            groups.iter().map(|g| g.unfinished.map_or(0.0, |left| left.0)).collect();
        let sum = |g: &Group, power| g.samples.iter().map(|s| s.0.powi(power) * s.1).sum::<f64>();
        let totals: Vec<f64> = groups.iter().zip(&left).map(|(g, left)| sum(g, 0) + left).collect();
        let mut samples = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            samples.extend(group.samples.iter().map(|&(time, weight)| (time, weight, index)));
        }
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        let steps: Vec<_> = samples.chunk_by(|a, b| a.0 == b.0).collect();

        let mut after = Share::new(&totals, &left);
        let unfinished = after.estimate().0;
        let mut later = Vec::with_capacity(steps.len());
        for step in steps.iter().rev() {
            later.push(after.estimate());
            step.iter().for_each(|&(_, weight, group)| after.add(group, weight));
        }
        let (mut knots, mut before) = (Knots::default(), Share::new(&totals, &[]));
        for (index, (step, &(sf, late_error))) in steps.iter().zip(later.iter().rev()).enumerate() {
            step.iter().for_each(|&(_, weight, group)| before.add(group, weight));
            let (cdf, early_error) = before.estimate();
            let (moved, error) = match cdf < sf {
                true => (cdf - knots.cdf.last().unwrap_or(&0.0), early_error),
                false => (knots.sf.last().unwrap_or(&1.0) - sf, late_error),
            };
            if moved > STEP * error || index + 1 == steps.len() || sf < FLOOR {
                knots.times.push(step[0].0);
                knots.cdf.push(if cdf < sf { cdf } else { 1.0 - sf });
                knots.sf.push(if cdf < sf { 1.0 - cdf } else { sf });
                knots.errors.push(error);
            }
            if sf < FLOOR {
                break;
            }
        }
        let times: Vec<f64> = groups.iter().map(|group| sum(group, 1)).collect();
        let mean = Share::new(&totals, &times).estimate();
        let clocks = groups.iter().filter_map(|group| group.unfinished).map(|left| left.1);
        let unfinished = if unfinished < FLOOR / 10.0 { 0.0 } else { unfinished };
        let known = clocks.filter(|_| unfinished > 0.0).fold(uncut, f64::min);
        Self(Arc::new(Knots { mean, unfinished, known, trials, ..knots }))
    }

    /// The probability that the wait is longer than `time`. One below 10⁻¹² is given as 0.
    ///
    /// It is an error if `time` is NaN, or beyond where trials were given up or a law is cut.
    pub fn sf(&self, time: f64) -> Result<Estimate> {
        self.chance(time, &self.0.sf, 1.0)
    }

    /// The probability that the wait is at most `time`, with the errors of [`Self::sf`].
    pub fn cdf(&self, time: f64) -> Result<Estimate> {
        self.chance(time, &self.0.cdf, 0.0)
    }

    fn chance(&self, time: f64, curve: &[f64], at_first: f64) -> Result<Estimate> {
        require!(!time.is_nan(), "the time must be a number, got NaN");
        require!(time < self.0.known || self.0.known.is_infinite(), "{}", self.given_up());
        let knot = self.0.times.partition_point(|&own| own <= time).checked_sub(1);
        let (value, error) = knot.map_or((at_first, 0.0), |k| (curve[k], self.0.errors[k]));
        let value = if value < FLOOR { 0.0 } else { value };
        // Before the first knot no sample came, which rules out only what a count would.
        let unseen = if knot.is_none() { 1.0 / self.0.trials as f64 } else { FLOOR / 4.0 };
        let limits = move |tail: f64| {
            let reach = student::reach(error, GROUPS - 1, tail).max(-unseen * tail.ln());
            ((value - reach).max(0.0), (value + reach).min(1.0))
        };
        Ok(self.estimate(value, error, Arc::new(limits)))
    }

    /// The shortest time that the wait stays within with probability `level`.
    ///
    /// It is an error if `level` is not above 0 and at most 1 − 10⁻¹², or the answer lies beyond
    /// where trials were given up or a law is cut.
    pub fn ppf(&self, level: f64) -> Result<Estimate> {
        require!(
            0.0 < level && level <= 1.0 - FLOOR,
            "q must be above 0 and at most 1 - {FLOOR:e}, got {level}"
        );
        let knots = self.0.clone();
        // The first time at which the curve gets there, if it is moved by so many standard errors.
        let crossing = move |errors: f64| {
            let is_there = |&k: &usize| match level < 0.5 {
                true => knots.cdf[k] + errors * knots.errors[k] >= level,
                false => knots.sf[k] - errors * knots.errors[k] <= 1.0 - level,
            };
            let mut places = 0..knots.times.len();
            let place = match errors > 0.0 {
                true => places.rfind(|k| !is_there(k)).map_or(Some(0), |k| Some(k + 1)),
                false => places.find(is_there),
            };
            let time = place.and_then(|place| knots.times.get(place).copied());
            time.filter(|&time| time < knots.known).unwrap_or(f64::INFINITY)
        };
        let value = crossing(0.0);
        require!(value.is_finite(), "{}", self.given_up());
        let limits = move |tail: f64| {
            let errors = student::reach(1.0, GROUPS - 1, tail);
            (crossing(errors).min(value), crossing(-errors))
        };
        let (low, high) = limits(ONE_SIGMA);
        Ok(self.estimate(value, (high - low) / 2.0, Arc::new(limits)))
    }

    /// The mean wait. It is an error if trials were given up, so that it is not known.
    pub fn mean(&self) -> Result<Estimate> {
        require!(self.0.unfinished == 0.0, "the mean is unknown: {}", self.given_up());
        let (value, error) = self.0.mean;
        let limits = move |tail: f64| {
            let reach = student::reach(error, GROUPS - 1, tail);
            ((value - reach).max(0.0), value + reach)
        };
        Ok(self.estimate(value, error, Arc::new(limits)))
    }

    fn estimate(&self, value: f64, error: f64, limits: Limits) -> Estimate {
        Estimate::with_limits(value, error, self.0.trials, limits)
    }

    pub(crate) fn given_up(&self) -> String {
        let why = match self.0.unfinished {
            0.0 => "where a timer's law is cut".into(),
            left => {
                let left = if left < 0.01 { format!("{left:.1e}") } else { format!("{left:.2}") };
                format!("since a share of {left} is still contested after max_rounds rounds")
            }
        };
        format!("the wait is known only up to {}, {why}", duration(self.0.known, 3))
    }
}

/// A part of each group's weight, as a share of the whole over all groups.
struct Share<'a> {
    totals: &'a [f64],
    parts: Vec<f64>,
    /// The sums over the groups of the part, its square, and its product with the total.
    sums: [f64; 3],
    /// Those of the total and its square.
    whole: [f64; 2],
}

impl<'a> Share<'a> {
    fn new(totals: &'a [f64], parts: &[f64]) -> Self {
        let whole = [1, 2].map(|power| totals.iter().map(|total| total.powi(power)).sum());
        let mut share = Self { totals, parts: vec![0.0; totals.len()], sums: [0.0; 3], whole };
        parts.iter().enumerate().for_each(|(group, &part)| share.add(group, part));
        share
    }

    fn add(&mut self, group: usize, weight: f64) {
        let part = &mut self.parts[group];
        let more = [weight, weight * (2.0 * *part + weight), weight * self.totals[group]];
        self.sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        *part += weight;
    }

    /// The share, and its standard error as a ratio of two sums.
    fn estimate(&self) -> (f64, f64) {
        let ([part, squares, products], [total, total_squares]) = (self.sums, self.whole);
        let (share, groups) = (part / total, self.totals.len() as f64);
        let spread = squares - 2.0 * share * products + share * share * total_squares;
        (share, (spread.max(0.0) * groups / (groups - 1.0)).sqrt() / total)
    }
}
