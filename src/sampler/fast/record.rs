//! What is kept of the classes that a round gives its trials.

use crate::sampler::kernel::LANES;

pub trait Record {
    /// So many trials are in class 0.
    fn lowest(&mut self, trials: u64);
    /// A function to tell of one trial and its class.
    fn recorder(&mut self) -> impl FnMut(usize, usize);

    /// Tells of a list of classes, of which those from [`LANES`] up mean nothing. `trial` gives the
    /// trial for an index in the list.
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

/// For trials whose classes are final.
pub struct Counts {
    counts: Vec<u64>,
    /// Further counts, used in turn. Adding to one count twice running has to wait for memory.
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

/// For trials of several rounds, where the widest gap counts: each trial's highest class so far.
pub struct Highest<'a>(pub &'a mut [u32]);

impl Record for Highest<'_> {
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
