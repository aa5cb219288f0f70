//! Tracks the live trials of a batch: those that can still be hits after the rounds so far.
//!
//! Trials drop out from round to round, and rows of mostly finished ones would waste vector work.
//! So the live ones are moved together from time to time. They move in quads, the groups of four
//! that share a generator, and a quad's *place* is its current position along the rows.

use super::ranks::Ranks;
use super::streams::{QUADS, QuadStreams};
use crate::sampler::kernel::LANES;

#[derive(Default)]
pub struct Live {
    /// A word for each row, with a bit set for each lane whose trial is live.
    pub rows: Vec<u64>,
    /// The number within the batch of the quad at each place. It is empty in the first round, when
    /// no quad has moved.
    quads: Vec<u16>,
    /// The generator at each place, from the second round on.
    pub streams: QuadStreams,
    /// The old places of the quads that `drop_finished_quads` last kept, in ascending order.
    kept: Vec<u16>,
}

impl Live {
    /// Begins a batch, with all of its `trials` live.
    pub fn start(&mut self, trials: usize) {
        self.quads.clear();
        self.rows.clear();
        self.rows.resize(trials / LANES, u64::MAX);
        self.rows.extend(Some((1 << (trials % LANES)) - 1).filter(|&rest: &u64| rest != 0));
    }

    /// The number within the batch of the trial that is at position `lane`, counting lanes from the
    /// start of the first row.
    #[inline(always)]
    pub fn trial(&self, lane: usize) -> usize {
        let place = lane / 4;
        4 * self.quads.get(place).map_or(place, |&quad| quad.into()) + lane % 4
    }

    /// Prepares for any round after the first. The quads' generators are seeded before the second
    /// round, after finished quads are dropped, so that those need none.
    #[inline(always)]
    pub fn go_on(&mut self, ranks: &Ranks, candidates: usize) {
        let is_second = self.quads.is_empty();
        if is_second {
            self.quads.extend(0..(self.rows.len() * QUADS) as u16);
        }
        if self.drop_finished_quads() {
            close_up(&mut self.quads, &self.kept);
            if !is_second {
                self.streams.state.iter_mut().for_each(|words| close_up(words, &self.kept));
            }
        }
        if is_second {
            self.streams.start(ranks, &self.quads[..self.rows.len() * QUADS]);
        }
        self.streams.begin_round(candidates);
    }

    /// Removes from `rows` the quads that have no live trial, and returns true. If those are under
    /// half of all, moving the others would not pay, so it does nothing and returns false.
    #[inline(always)]
    fn drop_finished_quads(&mut self) -> bool {
        let kept: usize = self.rows.iter().map(|&row| live_quads(row).count_ones() as usize).sum();
        if 2 * kept > self.rows.len() * QUADS {
            return false;
        }
        self.kept.resize(kept, 0);
        let (rows, from, mut place, mut filling) = (&mut self.rows[..], &mut self.kept[..], 0, 0);
        for row in 0..rows.len() {
            let bits = rows[row];
            for lane in lanes(live_quads(bits)) {
                from[place] = (row * QUADS + lane / 4) as u16;
                let shift = 4 * (place % QUADS);
                filling = if shift == 0 { 0 } else { filling } | (bits >> lane & 0xf) << shift;
                rows[place / QUADS] = filling;
                place += 1;
            }
        }
        self.rows.truncate(kept.div_ceil(QUADS));
        true
    }
}

/// Moves `values[from[i]]` to `values[i]`. `from` ascends, so no value is overwritten too early.
#[inline(always)]
pub fn close_up<T: Copy>(values: &mut [T], from: &[u16]) {
    for (to, &from) in from.iter().enumerate() {
        values[to] = values[usize::from(from)];
    }
}

/// A mask with the lowest of a quad's four bits set if any of its trials is live.
#[inline(always)]
fn live_quads(bits: u64) -> u64 {
    let pairs = bits | bits >> 1;
    (pairs | pairs >> 2) & 0x1111_1111_1111_1111
}

/// The lanes whose bits are set.
#[inline(always)]
pub fn lanes(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES)?;
        bits &= bits - 1;
        Some(lane)
    })
}
