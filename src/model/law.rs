//! A random time of any shape, as a table.

use std::fmt;
use std::sync::Arc;

use crate::error::{Result, require};
use crate::limits;

/// The longest time in a law, in milliseconds: some 35 years. Sums of such times are still exact.
pub(crate) const LONGEST: f64 = (1u64 << 40) as f64;
/// How far probabilities may be from adding up to 1, which leaves room for their rounding.
const SLACK: f64 = 1e-9;
/// A law with no upper end is cut where at most this probability is left.
pub(crate) const CUT: f64 = 1e-20;
/// A *rank* is a uniform 64-bit number. Its top bits name one of this many equally likely *cells*.
pub(crate) const CELLS: usize = 1 << CELL_BITS;
pub(crate) const CELL_BITS: u32 = 12;
pub(crate) const RANKS: f64 = (1u128 << 64) as f64;

/// The distribution of a timer or a latency: times in milliseconds, each with its probability.
/// Clones share the table.
///
/// ```
/// use splitvote::Law;
///
/// let two_speeds = Law::table([(150.0, 0.9), (300.0, 0.1)])?;
/// let exponential = Law::from_survival(|time| (-time / 100.0).exp())?;
/// assert_eq!(two_speeds.left_out(), 0.0);
/// assert!(exponential.left_out() <= 1e-20);
/// # Ok::<(), splitvote::Error>(())
/// ```
#[derive(Clone)]
pub struct Law(Arc<Table>);

struct Table {
    /// In ascending order, each with a probability above 0.
    times: Vec<f64>,
    /// The probability of each time or a later one, and a last entry of 0. Each is the sum of a float
    /// and its rounding error, so that the difference of two keeps its digits.
    tails: Vec<[f64; 2]>,
    /// The first rank of each time.
    ranks: Vec<u64>,
    /// The index of the time at the start of each cell, and of the last time.
    cells: Vec<u32>,
    left_out: f64,
}

impl fmt::Debug for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Law of {} times from {} to {}", self.times().len(), self.at(0), self.longest())
    }
}

impl Law {
    /// These times, each with its probability, in any order.
    ///
    /// It is an error if a time is not from 0 to 2⁴⁰, a probability is negative or NaN, the
    /// probabilities do not add up to 1, or there are over ten million.
    pub fn table(entries: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let mut entries: Vec<_> = entries.into_iter().take(limits::LAW.max as usize + 1).collect();
        limits::LAW.check("the number of times in a law", entries.len() as u64)?;
        for &(time, chance) in &entries {
            require!(
                (0.0..=LONGEST).contains(&time),
                "each time in a law must be from 0 to 2^40 ms, got {time}"
            );
            require!(chance >= 0.0, "each probability in a law must be 0 or more, got {chance}");
        }
        let total: f64 = entries.iter().map(|entry| entry.1).sum();
        require!(
            (total - 1.0).abs() <= SLACK,
            "the probabilities in a law must add up to 1, got {total}"
        );
        entries.retain(|entry| entry.1 > 0.0);
        entries.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(Self::of(entries.into_iter().map(|(time, chance)| (time, chance / total)), 0.0))
    }

    /// Always the same time. It is an error if that is not from 0 to 2⁴⁰.
    pub fn constant(millis: f64) -> Result<Self> {
        Self::table([(millis, 1.0)])
    }

    /// A continuous time from 0 up, rounded up to whole milliseconds. `survival` gives the
    /// probability that it is above a time.
    ///
    /// It is *cut* at the first time where at most 10⁻²⁰ is left, or at 2²² ms, which is 70 minutes.
    /// What is [left out](Self::left_out) is moved to that time. It is an error if `survival` rises,
    /// or is not from 0 to 1.
    pub fn from_survival(survival: impl Fn(f64) -> f64) -> Result<Self> {
        let (mut entries, mut left) = (Vec::new(), 1.0);
        while left > CUT && (entries.len() as u64) < limits::TABULATED.max {
            let (time, before) = (entries.len() as f64, left);
            left = survival(time);
            require!(
                (0.0..=before).contains(&left),
                "survival must fall from 1 towards 0, but is {left} at {time} ms"
            );
            entries.push((time, before - left));
        }
        Self::cut(entries, left)
    }

    /// As [`Self::table`], for ascending times whose probabilities lack what is `left_out` beyond.
    pub(crate) fn cut(mut entries: Vec<(f64, f64)>, left_out: f64) -> Result<Self> {
        entries.last_mut().into_iter().for_each(|last| last.1 += left_out);
        let Self(table) = Self::table(entries)?;
        let table = Arc::into_inner(table).expect("a new table is not shared");
        Ok(Self(Arc::new(Table { left_out, ..table })))
    }

    /// Takes checked entries, from the latest time to the earliest.
    fn of(entries: impl Iterator<Item = (f64, f64)>, left_out: f64) -> Self {
        let (mut times, mut tails) = (Vec::new(), vec![[0.0; 2]]);
        for (time, chance) in entries {
            let [high, low] = tails[tails.len() - 1];
            if times.last() == Some(&time) {
                tails.pop();
            } else {
                times.push(time);
            }
            // Knuth's two-sum, which gives the rounding error of an addition exactly.
            let sum = high + chance;
            let part = sum - high;
            tails.push([sum, low + (high - (sum - part)) + (chance - part)]);
        }
        times.reverse();
        tails.reverse();
        let rank = |&[high, low]: &[f64; 2]| {
            let share = (tails[0][0] - high) + (tails[0][1] - low);
            // Near the end, the small tail has the digits that the share before it lacks.
            if high < 0.5 { !(((high + low) * RANKS) as u64) } else { (share * RANKS) as u64 }
        };
        let ranks: Vec<u64> = tails[..times.len()].iter().map(rank).collect();
        let index = |rank: u64| ranks.partition_point(|&first| first <= rank) as u32 - 1;
        let starts = (0..CELLS as u64).map(|cell| cell << (64 - CELL_BITS));
        let cells = starts.chain([u64::MAX]).map(index).collect();
        Self(Arc::new(Table { times, tails, ranks, cells, left_out }))
    }

    /// The probability of the times beyond where the law was cut. It is 0 for a table.
    pub fn left_out(&self) -> f64 {
        self.0.left_out
    }

    /// With each time rounded up to a whole millisecond.
    pub(crate) fn whole(&self) -> Self {
        if self.times().iter().all(|time| time.fract() == 0.0) {
            return self.clone();
        }
        let entry = |(index, time): (usize, &f64)| (time.ceil(), self.between(index, index + 1));
        Self::of(self.times().iter().enumerate().map(entry).rev(), self.left_out())
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn times(&self) -> &[f64] {
        &self.0.times
    }

    pub(crate) fn longest(&self) -> f64 {
        self.times()[self.times().len() - 1]
    }

    /// The index of the first time that is `time` or later.
    pub(crate) fn index(&self, time: f64) -> usize {
        self.times().partition_point(|&own| own < time)
    }

    /// The probability of the times from index `from` up to, but not including, index `to`.
    #[inline]
    pub(crate) fn between(&self, from: usize, to: usize) -> f64 {
        let [[high, low], [high_after, low_after]] = [self.0.tails[from], self.0.tails[to]];
        ((high - high_after) + (low - low_after)).max(0.0)
    }

    /// The probability of the time at `index` or a later one.
    #[inline]
    pub(crate) fn from(&self, index: usize) -> f64 {
        self.0.tails[index][0] + self.0.tails[index][1]
    }

    /// The time with this rank. A higher rank never gives an earlier time.
    #[inline]
    pub(crate) fn at(&self, rank: u64) -> f64 {
        let (table, cell) = (&*self.0, (rank >> (64 - CELL_BITS)) as usize);
        let (first, last) = (table.cells[cell] as usize, table.cells[cell + 1] as usize);
        table.times[first + table.ranks[first + 1..last + 1].partition_point(|&own| own <= rank)]
    }

    pub(crate) fn quantile(&self, level: f64) -> f64 {
        // Just below the level, so that a time with exactly that share at or before it is the answer.
        self.at(((level - 1e-12) * RANKS) as u64)
    }
}
