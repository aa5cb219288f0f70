//! One round of one batch, played in stages over a few rows at a time.
//!
//! Each stage is a small loop of its own, which the compiler can keep in registers.

use super::judge::Judge;
use super::live::{Live, lanes};
use super::ranks::Ranks;
use super::screen::{GapBounds, screen};
use crate::sampler::kernel::{Kernel, ShortRow, dispatch};

/// Together these keep heads and bounds within 24 KiB, so in the first-level cache.
const HEAD_ROWS: usize = 128;
const ROWS: usize = 32;

/// What is learnt of the trials that stay live.
pub trait Record {
    /// So many are in class 0.
    fn lowest(&mut self, trials: u64);
    /// A function to tell of one trial and its class.
    fn recorder(&mut self) -> impl FnMut(usize, usize);
}

/// Space to play in, reused from round to round.
pub struct Player {
    kernel: Kernel,
    heads: Vec<ShortRow>,
    bounds: Vec<GapBounds>,
}

impl Player {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, heads: Vec::new(), bounds: vec![GapBounds::ZERO; ROWS] }
    }

    /// Afterwards, only the trials whose gap was below the largest margin are live.
    pub fn play(
        &mut self,
        judge: &Judge,
        ranks: &Ranks,
        live: &mut Live,
        record: &mut impl Record,
    ) {
        let (kernel, n) = (self.kernel, judge.candidates());
        let mut stream = ranks.is_first.then(|| ranks.stream());
        if stream.is_none() {
            dispatch!(kernel, _simd => live.close_up());
        }
        let at_once = (HEAD_ROWS / n).clamp(1, ROWS);
        self.heads.resize(self.heads.len().max(at_once * n), ShortRow::ZERO);
        for start in (0..live.rows.len()).step_by(at_once) {
            let rows = start..live.rows.len().min(start + at_once);
            let (heads, bounds) =
                (&mut self.heads[..rows.len() * n], &mut self.bounds[..rows.len()]);
            match &mut stream {
                Some(stream) => dispatch!(kernel, simd => stream.fill(simd, heads)),
                None => {
                    dispatch!(kernel, _simd => ranks.hash_heads(&live.quads()[rows.clone()], n, heads))
                }
            }
            dispatch!(kernel, simd => screen(simd, &judge.scale, n, heads, bounds));

            let mut open = [0; ROWS];
            let bits = &mut live.rows[rows.clone()];
            record.lowest(dispatch!(kernel, simd => judge.sort(simd, bounds, bits, &mut open)));
            if !judge.table().is_empty() {
                dispatch!(kernel, _simd => look_up(judge, live, start, bounds, &mut open, record));
            }
            for ((row, heads), open) in rows.zip(heads.chunks_exact(n)).zip(open) {
                for lane in lanes(open) {
                    let trial = live.trial(row, lane);
                    match judge.settle(ranks, trial, heads, lane) {
                        Some(class) => record.recorder()(trial, class),
                        None => live.rows[row] ^= 1 << lane,
                    }
                }
            }
        }
    }
}

/// Records the `open` trials that the table decides, in the rows from `start` on.
#[inline(always)]
fn look_up(
    judge: &Judge,
    live: &Live,
    start: usize,
    bounds: &[GapBounds],
    open: &mut [u64],
    record: &mut impl Record,
) {
    let (table, mut record) = (judge.table(), record.recorder());
    for (index, bounds) in bounds.iter().enumerate() {
        let mut near_calls = 0;
        for lane in lanes(open[index]) {
            match table.class(bounds, lane) {
                Some(class) => record(live.trial(start + index, lane), class),
                None => near_calls |= 1 << lane,
            }
        }
        open[index] = near_calls;
    }
}

/// Makes this many heads and does nothing with them: the benchmark's ceiling.
#[cfg(feature = "python")]
pub fn heads_only(kernel: Kernel, heads: usize) {
    let mut stream = Ranks::new(crate::seed::Seed::new(0), 0, 0).stream();
    let mut rows = [ShortRow::ZERO; HEAD_ROWS];
    for _ in 0..heads / (HEAD_ROWS * crate::sampler::kernel::LANES) {
        dispatch!(kernel, simd => stream.fill(simd, &mut rows));
        std::hint::black_box(&rows);
    }
}
