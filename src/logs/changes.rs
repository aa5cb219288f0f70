//! Finds when a cluster's costs last changed, so that it can be fitted as it was last seen.

use std::collections::BTreeMap;

use super::gaps::gaps;
use super::spells::{Spell, Timeline};
use super::timings::Measure;
use crate::estimate::quantile::median;

/// Only this many of the latest spells count. More would not sharpen a fit, and the model is not
/// exact enough to match them.
pub const RECENT: usize = 100;
/// Values are compared by their ratio, after adding this many milliseconds or terms.
const GRAIN: (f64, f64) = (20.0, 2.0);
/// A value counts as fully out of line at this many times the usual step from one election to the
/// next. That step is taken to be at least `LEAST_STEP`, on a logarithmic scale.
const FAR: f64 = 3.0;
const LEAST_STEP: f64 = 0.2;
/// A change needs nearly two values that are fully out of line, since one pause can make one so.
const EVIDENCE: f64 = 1.8;
/// Advice for nodes that are faster than the real ones does harm, so it takes this many elections
/// to believe that they have got faster.
const TO_BE_FASTER: f64 = 3.0;

#[derive(Clone, Copy)]
pub struct Change {
    /// The first spell with the new costs.
    pub spell: usize,
    pub is_slower: bool,
}

/// The logarithms of one measure, each with the index of its spell.
type Series = Vec<(usize, f64)>;

pub fn last_change(timeline: &Timeline, spells: &[Spell]) -> Option<Change> {
    // The key None holds the terms.
    let (mut all, mut usable) = (BTreeMap::<Option<Measure>, Series>::new(), Vec::new());
    for (index, spell) in spells.iter().enumerate().skip(spells.len().saturating_sub(RECENT)) {
        if spell.is_failover() && !spell.is_hindered(timeline) {
            usable.push(index);
            let terms = spell.terms().map(|terms| (None, terms as f64 + GRAIN.1));
            let times = typical_gaps(timeline, spell).map(|(of, time)| (Some(of), time + GRAIN.0));
            for (key, value) in times.chain(terms) {
                all.entry(key).or_default().push((index, value.ln()));
            }
        }
    }
    // Split at the clearest change, and look again in what follows it.
    let mut last = None;
    loop {
        let splits = (1..usable.len()).filter_map(|at| split(all.values(), &usable, at));
        let Some((_, change)) = splits.max_by(|a, b| a.0.total_cmp(&b.0)) else { return last };
        usable.retain(|&spell| spell >= change.spell);
        all.values_mut().for_each(|series| series.retain(|value| value.0 >= change.spell));
        last = Some(change);
    }
}

/// The median of each measure in one spell. No two of them overlap, or one pause would count twice.
fn typical_gaps(timeline: &Timeline, spell: &Spell) -> impl Iterator<Item = (Measure, f64)> {
    use Measure::*;
    let mut values = BTreeMap::<_, Vec<_>>::new();
    gaps(timeline, spell)
        .iter()
        .for_each(|gap| values.entry(gap.measure).or_default().push(gap.millis));
    let steps: [&[Measure]; 6] = [
        &[Compute, FirstWin, LateWin],
        &[Pace],
        &[FullWrite, FirstCommit, FirstRound],
        &[Apply, Completion],
        &[Removal, Cycle],
        &[Write, Commit, Round],
    ];
    steps.into_iter().filter_map(move |choices| {
        choices.iter().find_map(|&measure| Some((measure, median(values.remove(&measure)?)?)))
    })
}

/// The change before `usable[at]`, if there is one, with how much better two levels fit than one.
fn split<'s>(
    all: impl Iterator<Item = &'s Series>,
    usable: &[usize],
    at: usize,
) -> Option<(f64, Change)> {
    let (spell, later) = (usable[at], usable.len() - at);
    // The fewer elections, the larger the change must be: 5 times for one, and 2 times for many.
    let least_change = 0.7 + 0.9 / later.min(at) as f64;
    let (mut gain, mut slower, mut faster) = (0.0, 0.0, 0.0f64);
    for series in all {
        let values: Vec<f64> = series.iter().map(|value| value.1).collect();
        let (before, after) = values.split_at(series.partition_point(|value| value.0 < spell));
        let [Some(old), Some(new), Some(level)] =
            [before, after, &values].map(|v| median(v.to_vec()))
        else {
            continue;
        };
        let steps = [before, after].into_iter().flat_map(|side| side.windows(2));
        let step = median(steps.map(|pair| (pair[1] - pair[0]).abs()).collect());
        let far = FAR * step.unwrap_or(0.0).max(LEAST_STEP);
        let misfit = |side: &[f64], level: f64| -> f64 {
            side.iter().map(|value| ((value - level).abs() / far).min(1.0)).sum()
        };
        gain += misfit(&values, level) - misfit(before, old) - misfit(after, new);
        if (new - old).abs() >= least_change {
            let sides = [(before, old, new), (after, new, old)];
            let [one, other] = sides.map(|(side, own, not)| misfit(side, not) - misfit(side, own));
            if new > old {
                slower += one.min(other);
            } else {
                faster = faster.max(one.min(other));
            }
        }
    }
    let (is_slower, is_faster) = (slower >= EVIDENCE, faster.round() >= TO_BE_FASTER);
    (is_slower || is_faster).then_some((gain, Change { spell, is_slower }))
}
