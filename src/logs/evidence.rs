//! The times in the logs that tell of costs, which is all that calibration needs of them.

use std::collections::BTreeMap;

use super::Cause;
use super::gaps::Gap;
use super::spells::Spell;
use crate::failover::outcome::quantile;

macro_rules! measures {
    ($($(#[$doc:meta])+ $variant:ident $name:literal,)+) => {
        /// A time between two lines, or one that a line states.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Measure {
            $($(#[$doc])+ $variant,)+
        }

        impl Measure {
            /// Pickles hold these names, so they never change.
            #[cfg(feature = "python")]
            pub const NAMES: &[(Self, &str)] = &[$((Self::$variant, $name),)+];
        }
    };
}

measures! {
    /// From a leader's first application to its state without the dead leader: apply and compute.
    Removal "removal",
    /// From a computed change to a follower's application of it: three trips and a write.
    Commit "commit",
    /// The same for a term's first state, which is written in full and often sent twice.
    FirstCommit "first_commit",
    /// From the last follower's application to the leader's own: apply and a trip.
    Completion "completion",
    /// From a computed state to the leader's own application, which needs no other log.
    Round "round",
    /// From a follower's first application to its second, which needs no other log either.
    Cycle "cycle",
    /// From the first winner's loss of a crashed leader to its first state: a timer and compute.
    FirstWin "first_win",
    /// The same where something else may have held it up, so that it only bounds the costs.
    LateWin "late_win",
    /// In a loop, from a node's first state in one term to that in its next.
    Pace "pace",
    /// From a lost leader to the applier's line on it, which shows how late the applier logs.
    Lag "lag",
    /// Stated by DEBUG lines.
    Compute "compute",
    /// Likewise.
    Write "write",
    /// Stated on a clock that ticks every 200 ms.
    CoarseWrite "coarse_write",
    /// Stated by DEBUG lines.
    Apply "apply",
    /// The length of a spell after a crash.
    Crash "crash",
    /// That after a silent failure, from when it was noticed.
    Silent "silent",
    /// How long each had lasted when the logs ended.
    UnendedCrash "unended_crash",
    /// Likewise.
    UnendedSilent "unended_silent",
    /// How many terms the spells after a crash took, ended or not.
    CrashTerms "crash_terms",
    /// Likewise.
    SilentTerms "silent_terms",
}

/// The values of each measure, in milliseconds.
#[derive(Debug, Clone, Default)]
pub struct Evidence(pub BTreeMap<Measure, Vec<f64>>);

impl Evidence {
    pub(super) fn of(gaps: &[Gap], spells: &[Spell]) -> Self {
        let mut evidence = Self::default();
        gaps.iter().for_each(|gap| evidence.add(gap.measure, gap.millis));
        for spell in spells.iter().filter(|spell| spell.lost.is_some()) {
            use Measure::*;
            let [ended, unended, terms] = match spell.cause {
                Cause::Crash => [Crash, UnendedCrash, CrashTerms],
                Cause::Silent => [Silent, UnendedSilent, SilentTerms],
                _ => continue,
            };
            let length = if spell.serving.is_some() { ended } else { unended };
            evidence.add(length, (spell.end - spell.start) as f64);
            spell.terms().into_iter().for_each(|count| evidence.add(terms, count as f64));
        }
        evidence
    }

    pub fn add(&mut self, measure: Measure, value: f64) {
        self.0.entry(measure).or_default().push(value);
    }

    pub fn values(&self, measure: Measure) -> &[f64] {
        self.0.get(&measure).map_or(&[], Vec::as_slice)
    }

    pub fn median(&self, measure: Measure) -> Option<f64> {
        median(self.values(measure).to_vec())
    }
}

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    let above = values.len() as f64 / 2.0 + 0.5;
    let level = above / values.len() as f64;
    (!values.is_empty()).then(|| (quantile(&mut values, 0.5) + quantile(&mut values, level)) / 2.0)
}
