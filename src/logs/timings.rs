//! The times in a cluster's logs from which its costs can be worked out. Calibration sees only these.

use std::collections::BTreeMap;

use super::Cause;
use super::gaps::Gap;
use super::spells::Spell;
use crate::estimate::quantile::median;

macro_rules! measures {
    ($($(#[$doc:meta])+ $variant:ident $name:literal,)+) => {
        /// A kind of time in the logs: the gap between two lines, or a time that one line states.
        ///
        /// The description of a gap ends with the costs that it is made of. A trip is one latency.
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
    /// From a new leader applying its first state until it has computed the next, which removes the
    /// dead leader: apply and compute.
    Removal "removal",
    /// From a leader having computed a state until a follower applies it: three trips and a write.
    Commit "commit",
    /// The same for a term's first state, which is written in full and often sent twice.
    FirstCommit "first_commit",
    /// From the last follower applying a state until the leader does: apply and a trip.
    Completion "completion",
    /// From a leader having computed a state until it applies it. The leader's log alone shows this.
    Round "round",
    /// From a follower applying a term's first state until it applies the second. That follower's
    /// log alone shows this.
    Cycle "cycle",
    /// From the first winner noticing the crash until it has computed its first state: an election
    /// timer and compute.
    FirstWin "first_win",
    /// The same, where something else may have held the winner up. It only caps the costs.
    LateWin "late_win",
    /// In a loop, from a node's first state in one term to that in its next.
    Pace "pace",
    /// From a node losing its leader until its applier logs that, which shows how late the applier's
    /// other lines are too.
    Lag "lag",
    /// The time to compute a state, from DEBUG lines.
    Compute "compute",
    /// The time of a write, from DEBUG lines.
    Write "write",
    /// The time of a write as the server states it, by a clock that ticks only every 200 ms.
    CoarseWrite "coarse_write",
    /// The time to apply a state, from DEBUG lines.
    Apply "apply",
    /// The length of a spell after a crash.
    Crash "crash",
    /// The length of a spell after a silent failure, from when the failure was noticed.
    Silent "silent",
    /// How long a spell after a crash had lasted when the logs ended.
    UnendedCrash "unended_crash",
    /// The same after a silent failure.
    UnendedSilent "unended_silent",
    /// How many terms the spells after a crash took, ended or not.
    CrashTerms "crash_terms",
    /// The same after a silent failure.
    SilentTerms "silent_terms",
}

/// The values of each measure, in milliseconds.
#[derive(Debug, Clone, Default)]
pub struct Timings(pub BTreeMap<Measure, Vec<f64>>);

impl Timings {
    pub(super) fn of(gaps: &[Gap], spells: &[Spell]) -> Self {
        let mut timings = Self::default();
        gaps.iter().for_each(|gap| timings.add(gap.measure, gap.millis));
        for spell in spells.iter().filter(|spell| spell.lost.is_some()) {
            use Measure::*;
            let [ended, unended, terms] = match spell.cause {
                Cause::Crash => [Crash, UnendedCrash, CrashTerms],
                Cause::Silent => [Silent, UnendedSilent, SilentTerms],
                _ => continue,
            };
            let length = if spell.serving.is_some() { ended } else { unended };
            timings.add(length, (spell.end - spell.start) as f64);
            spell.terms().into_iter().for_each(|count| timings.add(terms, count as f64));
        }
        timings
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
