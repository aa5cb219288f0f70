//! The gap of every trial in a batch of a fixed round, by the fastest route that is exact for it.

use super::kernel::{Kernel, LANES, Lanes, Row, VectorRound};
use crate::model::delay::{non_negative, to_long};
use crate::model::round::Round;

pub(super) enum Gaps<'a> {
    Narrow(&'a [i32]),
    Wide(&'a [u64]),
}

/// Space for [`Gaps`], reused from batch to batch.
#[derive(Default)]
pub(super) struct GapBuffer {
    narrow: Vec<Row<i32>>,
    wide: Vec<Row<u64>>,
}

/// A round with its constants worked out.
pub(super) struct PreparedRound<'a> {
    pub round: &'a Round,
    vector: Option<VectorRound>,
    /// If there are two or more candidates, and their fire times fit 64 bits after a common shift.
    wide: Option<Vec<WideTimer>>,
}

impl<'a> PreparedRound<'a> {
    pub fn new(round: &'a Round) -> Self {
        let origin = round.timers.iter().map(|timer| timer.offset).min().unwrap_or(0);
        let wide = round
            .timers
            .iter()
            .map(|timer| WideTimer::new(timer.bound, timer.offset.abs_diff(origin)));
        let wide = wide.collect::<Option<Vec<_>>>().filter(|timers| timers.len() >= 2);
        Self { round, vector: VectorRound::new(round), wide }
    }

    pub fn gaps<'b>(
        &self,
        kernel: Kernel,
        lanes: &Lanes,
        trials: usize,
        buffer: &'b mut GapBuffer,
    ) -> Gaps<'b> {
        let rows = trials.div_ceil(LANES);
        if let Some(round) = &self.vector {
            buffer.narrow.resize(rows, [0; LANES]);
            if kernel.gaps(lanes, round, &mut buffer.narrow) {
                return Gaps::Narrow(&buffer.narrow.as_flattened()[..trials]);
            }
        }
        buffer.wide.clear();
        let mut trial = Vec::new();
        kernel.draws(lanes, rows, self.round.candidates(), &mut |block| {
            buffer.wide.push(match &self.wide {
                Some(timers) => wide_gaps(timers, block),
                None => std::array::from_fn(|lane| {
                    trial.clear();
                    trial.extend(block.iter().map(|draws| draws[lane]));
                    self.round.gap(&trial)
                }),
            });
        });
        Gaps::Wide(&buffer.wide.as_flattened()[..trials])
    }
}

struct WideTimer {
    bound: u64,
    reciprocal: u64,
    offset: u64,
}

impl WideTimer {
    fn new(bound: u64, offset: u64) -> Option<Self> {
        offset.checked_add(bound).map(|_| Self { bound, reciprocal: u64::MAX / bound, offset })
    }

    /// nonNegative(toLong(draw)) mod bound. With 63 bits to divide, the quotient is at most 1 short.
    fn remainder(&self, draw: u64) -> u64 {
        let magnitude = non_negative(to_long(draw));
        let quotient = ((u128::from(magnitude) * u128::from(self.reciprocal)) >> 64) as u64;
        let remainder = magnitude - quotient * self.bound;
        remainder.min(remainder.wrapping_sub(self.bound))
    }
}

fn wide_gaps(timers: &[WideTimer], block: &[Row<u64>]) -> Row<u64> {
    let (mut first, mut second) = ([u64::MAX; LANES], [u64::MAX; LANES]);
    for (timer, draws) in timers.iter().zip(block) {
        for lane in 0..LANES {
            let time = timer.offset + timer.remainder(draws[lane]);
            second[lane] = second[lane].min(first[lane].max(time));
            first[lane] = first[lane].min(time);
        }
    }
    std::array::from_fn(|lane| second[lane] - first[lane])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::H;

    #[test]
    fn the_wide_remainder_equals_percent_at_its_edges() {
        let near_powers = (1..63).flat_map(|bits| (1 << bits) - 1..=(1 << bits) + 1);
        for bound in near_powers.chain([10_000, 3 << 61, H - 1, H]) {
            let timer = WideTimer::new(bound, 0).unwrap();
            let last_multiple = (H - 1) / bound * bound;
            for magnitude in
                [0, 1, bound - 1, bound, last_multiple.max(1) - 1, last_multiple, H - 1, H]
            {
                for draw in [H - magnitude, H.wrapping_add(magnitude)] {
                    assert_eq!(timer.remainder(draw), magnitude % H % bound, "{draw} % {bound}");
                }
            }
        }
    }
}
