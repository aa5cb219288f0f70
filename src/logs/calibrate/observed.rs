//! Chooses which of the gaps in the logs to infer from, and lists the costs that each contains.

use super::sample::Sample;
use super::{APPLY, COMPUTE, DISK};
use crate::logs::timings::{Measure, Timings};

/// The interval for a gap's median is widened by this factor at both ends, to allow for errors in
/// the model. The pace of a loop is modelled less well, so has a larger factor.
const MODEL_ERROR: f64 = 1.1;
pub const PACE_ERROR: f64 = 1.3;

/// One kind of gap, as the real logs show it.
#[derive(Clone, Copy)]
pub struct Observed {
    pub measure: Measure,
    pub sample: Sample,
    /// The costs that are part of the gap. The first is the one that it says most about.
    pub costs: &'static [usize],
}

/// The gaps to infer from, the most telling first. A gap that is a sum of shorter ones is used only
/// if the logs lack those, as they do with only one node's log.
pub fn observed(timings: &Timings) -> Vec<Observed> {
    use Measure::*;
    let sample = |measure| {
        let sample = Sample::of(timings.values(measure))?;
        let error = if measure == Pace { PACE_ERROR } else { MODEL_ERROR };
        Some(Sample { low: sample.low / error, high: sample.high * error, ..sample })
    };
    let first_of = |choices: &[(Measure, &'static [usize])]| {
        choices.iter().find_map(|&(measure, costs)| {
            Some(Observed { measure, sample: sample(measure)?, costs })
        })
    };
    // A late win may have been held up by something else, so it gives no lower bound.
    let win = sample(FirstWin).or(sample(LateWin).map(|late| Sample { low: 0.0, ..late }));
    // On a large cluster, computing a removal can take far longer than computing a win. So the
    // removal is left out if its computation alone is longer than the whole time to the first win.
    let is_like_a_win = sample(Removal).zip(win).is_none_or(|(removal, win)| {
        removal.low - timings.median(Completion).or(timings.median(Round)).unwrap_or(0.0)
            <= win.high
    });
    let removal = first_of(&[(Removal, &[COMPUTE, APPLY])]).filter(|_| is_like_a_win);
    let is_sharp = removal.is_some_and(|removal| removal.sample.count > 2);
    let compute = [first_of(&[(Pace, &[COMPUTE])]).filter(|_| !is_sharp), removal];
    // The time to the first win depends on the timer settings. So where another gap shows the cost
    // of computing, the first win gives only an upper bound.
    let low = |sample: Sample| if compute.iter().any(Option::is_some) { 0.0 } else { sample.low };
    let win = win.map(|sample| Observed {
        measure: FirstWin,
        sample: Sample { low: low(sample), ..sample },
        costs: &[COMPUTE, DISK],
    });
    let disk = first_of(&[
        (Commit, &[DISK, APPLY]),
        (FirstCommit, &[DISK, APPLY]),
        (Round, &[DISK, APPLY]),
        (Cycle, &[DISK, APPLY, COMPUTE]),
    ]);
    [first_of(&[(Completion, &[APPLY])]), disk, compute[0], compute[1], win]
        .into_iter()
        .flatten()
        .collect()
}
