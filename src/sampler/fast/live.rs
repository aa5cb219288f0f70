//! The trials of a batch that can still be hits.

use super::ranks::QUADS;
use crate::sampler::kernel::LANES;

#[derive(Default)]
pub struct Live {
    /// A bit for each lane of each row.
    pub rows: Vec<u64>,
    /// Which quad of the batch is at each place. Empty while all are in their first places.
    quads: Vec<u16>,
}

impl Live {
    pub fn start(&mut self, trials: usize) {
        self.quads.clear();
        self.rows.clear();
        self.rows.resize(trials / LANES, u64::MAX);
        self.rows.extend(Some((1 << (trials % LANES)) - 1).filter(|&rest: &u64| rest != 0));
    }

    /// The number within the batch of the trial that is in this row and lane.
    #[inline(always)]
    pub fn trial(&self, row: usize, lane: usize) -> usize {
        let place = row * QUADS + lane / 4;
        4 * self.quads.get(place).map_or(place, |&quad| quad.into()) + lane % 4
    }

    /// The quads of each row, once [`Self::close_up`] has been called.
    pub fn quads(&self) -> &[[u16; QUADS]] {
        self.quads.as_chunks().0
    }

    /// Drops the quads whose trials are all over, if there are enough to repay the moving.
    #[inline(always)]
    pub fn close_up(&mut self) {
        let places = self.rows.len() * QUADS;
        if self.quads.is_empty() {
            self.quads.extend(0..places as u16);
        }
        let kept: usize = self.rows.iter().map(|&row| live_quads(row).count_ones() as usize).sum();
        if 4 * kept > 3 * places {
            return;
        }
        let (mut place, mut filling) = (0, 0);
        for row in 0..self.rows.len() {
            let bits = self.rows[row];
            for lane in lanes(live_quads(bits)) {
                self.quads[place] = self.quads[row * QUADS + lane / 4];
                let shift = 4 * (place % QUADS);
                filling = if shift == 0 { 0 } else { filling } | (bits >> lane & 0xf) << shift;
                self.rows[place / QUADS] = filling;
                place += 1;
            }
        }
        self.rows.truncate(kept.div_ceil(QUADS));
    }
}

/// The first lane of each quad that has a live trial.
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
