//! Records the classes that a round gives its trials: as totals if the schedule has one round, and
//! trial by trial if it has more.

use crate::sampler::kernel::LANES;

/// Receives the classes of one round's trials.
pub trait Record {
    /// Records that this many trials are in class 0, without saying which.
    fn lowest(&mut self, trials: u64);
    /// Returns a function that records one trial, given its number in the batch and its class.
    fn recorder(&mut self) -> impl FnMut(usize, usize);

    /// Records a list of classes from the tree search. Values from [`LANES`] up mark near calls,
    /// and are ignored. `trial` gives the trial's number for an index in the list.
    #[inline(always)]
    fn list(&mut self, classes: &[u16], trial: impl Fn(usize) -> usize) {
        let mut record = self.recorder();
        for (index, class) in classes.iter().map(|&class| usize::from(class)).enumerate() {
            if class < LANES {
                record(trial(index), class);
            }
        }
    }
}

/// The number of trials in each class, for trials that have played their last round.
pub struct Counts {
    counts: Vec<u64>,
    /// Four more sets of counts, which `list` uses in turn, because an increment must wait for the
    /// previous one to the same address. Near calls land in each set's upper half, which is never
    /// read, so the loop needs no branch.
    spread: [[u64; 2 * LANES]; 4],
}

impl Counts {
    pub fn new(classes: usize) -> Self {
        Self { counts: vec![0; classes], spread: [[0; 2 * LANES]; 4] }
    }

    pub fn classes(&self) -> usize {
        self.counts.len()
    }

    pub fn totals(mut self) -> Vec<u64> {
        for more in &self.spread {
            self.counts.iter_mut().zip(&more[..LANES]).for_each(|(count, more)| *count += more);
        }
        self.counts
    }
}

impl Record for Counts {
    fn lowest(&mut self, trials: u64) {
        self.counts[0] += trials;
    }

    #[inline(always)]
    fn recorder(&mut self) -> impl FnMut(usize, usize) {
        let counts = &mut self.counts[..];
        move |_, class| counts[class] += 1
    }

    #[inline(always)]
    fn list(&mut self, classes: &[u16], _: impl Fn(usize) -> usize) {
        let mut add = |classes: &[u16]| {
            for (counts, &class) in self.spread.iter_mut().zip(classes) {
                counts[usize::from(class) % (2 * LANES)] += 1;
            }
        };
        let (fours, rest) = classes.as_chunks::<4>();
        fours.iter().for_each(|four| add(four));
        add(rest);
    }
}

/// Each trial's highest class so far, for a schedule of several rounds, where the widest gap
/// decides. The slice is empty if there is only one class, and nothing is then recorded.
pub struct Highest<'a>(pub &'a mut [u32]);

impl Record for Highest<'_> {
    // Class 0 cannot raise any trial's highest class.
    fn lowest(&mut self, _: u64) {}

    #[inline(always)]
    fn recorder(&mut self) -> impl FnMut(usize, usize) {
        let all = &mut *self.0;
        move |trial, class| {
            if let Some(highest) = all.get_mut(trial) {
                *highest = (class as u32).max(*highest);
            }
        }
    }
}
