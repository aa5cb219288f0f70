//! Computes the gap of every trial in a batch, by the fastest route that is exact for the round.

use super::lanes::Lanes;
use super::timer::VectorRound;
use super::wide::WideRound;
use crate::model::round::Round;
use crate::sampler::kernel::{Kernel, LANES, Row};

/// Each trial's gap in milliseconds, in the width that the chosen route computes in.
pub enum Gaps<'a> {
    Narrow(&'a [i32]),
    Wide(&'a [u64]),
}

/// Space for [`Gaps`], reused from batch to batch.
#[derive(Default)]
pub struct GapBuffer {
    narrow: Vec<Row<i32>>,
    wide: Vec<Row<u64>>,
}

/// A round with the constants of each route worked out. A route that cannot hold it is `None`.
pub struct PreparedRound<'a> {
    pub round: &'a Round,
    vector: Option<VectorRound>,
    wide: Option<WideRound>,
}

impl<'a> PreparedRound<'a> {
    pub fn new(round: &'a Round) -> Self {
        Self { round, vector: VectorRound::new(round), wide: WideRound::new(round) }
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
        if let Some(round) = &self.wide {
            kernel.wide_gaps(lanes, round, rows, &mut buffer.wide);
        } else {
            // There are under two candidates, or the fire times span more than 64 bits. The model's
            // own 128-bit arithmetic handles those.
            let mut trial = Vec::new();
            kernel.draws(lanes, rows, self.round.candidates(), &mut |block| {
                buffer.wide.push(std::array::from_fn(|lane| {
                    trial.clear();
                    trial.extend(block.iter().map(|draws| draws[lane]));
                    self.round.gap(&trial)
                }));
            });
        }
        Gaps::Wide(&buffer.wide.as_flattened()[..trials])
    }
}
