//! Plays one round of one batch, taking a few rows at a time through the stages that `mod.rs`
//! lists.
//!
//! Each stage is dispatched as a small loop of its own, so that its values fit the registers.

use super::classify::Classifier;
use super::judge::Judge;
use super::live::Live;
use super::ranks::Ranks;
use super::record::Record;
use super::screen::{GapBounds, screen};
use super::streams::Stream;
use crate::sampler::kernel::{Kernel, LANES, ShortRow, dispatch};

/// The most rows of heads to hold at once (16 KiB), unless one row of trials needs more. Together
/// with the bounds, they fit the first-level cache.
const HEAD_ROWS: usize = 128;
/// The most rows of trials to play at once. Their bounds take 8 KiB.
const ROWS: usize = 32;

/// One thread's buffers for playing a round, reused from round to round.
pub struct Player {
    kernel: Kernel,
    heads: Vec<ShortRow>,
    bounds: Vec<GapBounds>,
    classifier: Classifier,
}

impl Player {
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            heads: Vec::new(),
            bounds: vec![GapBounds::ZERO; ROWS],
            classifier: Classifier::new(ROWS),
        }
    }

    /// Plays the round for the `live` trials, and gives their classes to `record`. A trial stays
    /// live only if its gap is below the largest margin.
    pub fn play(
        &mut self,
        judge: &Judge,
        ranks: &Ranks,
        live: &mut Live,
        record: &mut impl Record,
    ) {
        let (kernel, n) = (self.kernel, judge.candidates());
        let mut stream = ranks.is_first.then(|| Stream::new(ranks));
        if stream.is_none() {
            dispatch!(kernel, _simd => live.go_on(ranks, n));
        }
        let at_once = (HEAD_ROWS / n).clamp(1, ROWS);
        self.heads.resize(self.heads.len().max(at_once * n), ShortRow::ZERO);
        for start in (0..live.rows.len()).step_by(at_once) {
            let rows = start..live.rows.len().min(start + at_once);
            let (heads, bounds) =
                (&mut self.heads[..rows.len() * n], &mut self.bounds[..rows.len()]);
            match &mut stream {
                Some(stream) => dispatch!(kernel, simd => stream.fill(simd, heads)),
                None => dispatch!(kernel, simd => live.streams.fill(simd, start, heads)),
            }
            dispatch!(kernel, simd => screen(simd, &judge.scale, n, heads, bounds));

            let mut open = [0; ROWS];
            let bits = &mut live.rows[rows.clone()];
            record.lowest(dispatch!(kernel, simd => judge.sort(simd, bounds, bits, &mut open)));
            let (open, classifier) = (&open[..rows.len()], &mut self.classifier);
            let trial = |place| live.trial(start * LANES + place);
            dispatch!(kernel, simd => classifier.classify(simd, &judge.classes, bounds, open, trial, record));
            for place in classifier.near_calls() {
                let (row, lane) = (place / LANES, place % LANES);
                let trial = live.trial(start * LANES + place);
                match judge.settle(ranks, trial, (&heads[row * n..][..n], &bounds[row]), lane) {
                    Some(class) => record.recorder()(trial, class),
                    None => live.rows[start + row] ^= 1 << lane,
                }
            }
        }
    }
}

/// Makes this many heads and discards them. The benchmark times it to show how fast the sampler
/// could be if making random bits were its only cost.
#[cfg(feature = "python")]
pub fn heads_only(kernel: Kernel, heads: usize) {
    let mut stream = Stream::new(&Ranks::new(crate::seed::Seed::new(0), 0, 0));
    let mut rows = [ShortRow::ZERO; HEAD_ROWS];
    for _ in 0..heads / (HEAD_ROWS * LANES) {
        dispatch!(kernel, simd => stream.fill(simd, &mut rows));
        std::hint::black_box(&rows);
    }
}
