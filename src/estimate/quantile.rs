//! Quantiles of a sample, and how far the true quantile may lie from one.

use super::exact_interval;
use crate::error::{Result, require};
use crate::text;

/// The nearest-rank quantile: the smallest of the `values` that at least a share `level` of them do
/// not exceed. It is always one of the values, so infinite ones need no special care.
pub(crate) fn quantile(values: &mut [f64], level: f64) -> f64 {
    *values.select_nth_unstable_by(quantile_rank(values.len(), level), f64::total_cmp).1
}

/// Where that quantile stands among `count` sorted values, counted from 0.
pub(crate) fn quantile_rank(count: usize, level: f64) -> usize {
    // A product such as 0.07 × 100 lands just above the whole number that it stands for.
    let rank = (level * count as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize;
    rank.min(count).saturating_sub(1)
}

/// How many trials it takes for one to be expected beyond the quantile at `level`. The levels 0 and
/// 1 ask for the least and the greatest of the trials themselves, so one will do.
fn trials_to_reach(level: f64) -> f64 {
    let beyond = level.min(1.0 - level);
    // A level such as 0.9999 is not quite that as a float, which must not add a trial.
    if beyond > 0.0 { (1.0 / (beyond + f64::EPSILON / 2.0)).ceil() } else { 1.0 }
}

/// Whether that many `trials` say anything of the quantile at `level`. They do not if it takes
/// ten times as many to reach it: their most extreme value would stand for a far rarer one.
pub(crate) fn is_within_reach(level: f64, trials: u64) -> bool {
    trials_to_reach(level) < 10.0 * trials as f64
}

pub(crate) fn check_reach(level: f64, trials: u64) -> Result<()> {
    require!(
        is_within_reach(level, trials),
        "{have} trials are too few for the quantile {level:?}: it needs at least {needed}, since \
         only 1 trial in that many lies beyond it",
        have = text::count(trials),
        needed = text::count(trials_to_reach(level) as u64),
    );
    Ok(())
}

/// The middle value, or the mean of the two middle ones. Logs often hold only a handful of times,
/// and then the nearest rank, which takes the lower of the two, would be biased.
pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    let upper = (values.len() as f64 / 2.0 + 0.5) / values.len() as f64;
    (!values.is_empty()).then(|| (quantile(&mut values, 0.5) + quantile(&mut values, upper)) / 2.0)
}

/// Two of the `sorted` values that enclose the true quantile, but for a chance of `tail` on each
/// side. Where the values are too few for that, the limit is 0 or infinity.
///
/// Whatever the distribution, the number of values below the true quantile is binomial. So a rank
/// is ruled out if `level` lies outside the exact interval for that number.
pub(crate) fn quantile_interval(sorted: &[f64], level: f64, tail: f64) -> Result<(f64, f64)> {
    let count = sorted.len() as u64;
    let low = first_rank(count, |rank| Ok(exact_interval(rank, count, tail)?.1 > level))?;
    let high = first_rank(count, |rank| Ok(exact_interval(rank + 1, count, tail)?.0 >= level))?;
    Ok((
        low.checked_sub(1).map_or(0.0, |rank| sorted[rank]),
        sorted.get(high).copied().unwrap_or(f64::INFINITY),
    ))
}

/// The first rank below `count` that `is_past`, or else `count`, by bisection.
fn first_rank(count: u64, is_past: impl Fn(u64) -> Result<bool>) -> Result<usize> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        if is_past(middle)? { high = middle } else { low = middle + 1 }
    }
    Ok(low as usize)
}
