//! Which of the gaps in the logs to go by, and which costs each of them holds.

use super::sample::Sample;
use super::{APPLY, COMPUTE, DISK};
use crate::logs::evidence::{Evidence, Measure};

/// A gap may be off by this factor besides, and the pace of a loop by more.
const MODEL_ERROR: f64 = 1.1;
pub const PACE_ERROR: f64 = 1.3;

#[derive(Clone, Copy)]
pub struct Observed {
    pub measure: Measure,
    pub sample: Sample,
    /// The costs that it holds, of which it tells most about the first.
    pub costs: &'static [usize],
}

/// The most telling come first. A gap that is a sum of others is used only without them.
pub fn observed(evidence: &Evidence) -> Vec<Observed> {
    use Measure::*;
    let sample = |measure| {
        let sample = Sample::of(evidence.values(measure))?;
        let error = if measure == Pace { PACE_ERROR } else { MODEL_ERROR };
        Some(Sample { low: sample.low / error, high: sample.high * error, ..sample })
    };
    let first_of = |choices: &[(Measure, &'static [usize])]| {
        choices.iter().find_map(|&(measure, costs)| {
            Some(Observed { measure, sample: sample(measure)?, costs })
        })
    };
    let win = sample(FirstWin).or(sample(LateWin).map(|late| Sample { low: 0.0, ..late }));
    // On a large cluster, removing a node can take far longer than computing a win does.
    let is_like_a_win = sample(Removal).zip(win).is_none_or(|(removal, win)| {
        removal.low - evidence.median(Completion).or(evidence.median(Round)).unwrap_or(0.0)
            <= win.high
    });
    let removal = first_of(&[(Removal, &[COMPUTE, APPLY])]).filter(|_| is_like_a_win);
    let is_sharp = removal.is_some_and(|removal| removal.sample.count > 2);
    let compute = [first_of(&[(Pace, &[COMPUTE])]).filter(|_| !is_sharp), removal];
    // The first win hangs on the settings, so it only caps a cost that a sharper gap shows.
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
