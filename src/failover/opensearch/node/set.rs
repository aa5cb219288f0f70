//! Sets of nodes, as bits.

use std::ops::{BitAnd, BitOr, Sub};

pub use crate::failover::engine::node::Id;
use crate::prevote::Configuration;

/// Two words rather than a `u128`, whose shifts are slow and whose alignment would pad messages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct NodeSet([u64; 2]);

impl NodeSet {
    pub const EMPTY: Self = Self([0; 2]);

    pub fn all(nodes: usize) -> Self {
        let bits = (1u128 << nodes) - 1;
        Self([bits as u64, (bits >> 64) as u64])
    }

    pub fn only(id: Id) -> Self {
        Self([id < 64, id >= 64].map(|here| u64::from(here) << (id % 64)))
    }

    pub fn contains(self, id: Id) -> bool {
        self.0[usize::from(id >= 64)] >> (id % 64) & 1 == 1
    }

    pub fn insert(&mut self, id: Id) {
        *self = *self | Self::only(id);
    }

    pub fn remove(&mut self, id: Id) {
        *self = *self - Self::only(id);
    }

    pub fn is_empty(self) -> bool {
        self.0[0] | self.0[1] == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Id> + Clone {
        let ([mut word, mut next], mut base) = (self.0, 0);
        std::iter::from_fn(move || {
            if word == 0 {
                if next == 0 {
                    return None;
                }
                (word, next, base) = (next, 0, 64);
            }
            let id = base + word.trailing_zeros() as Id;
            word &= word - 1;
            Some(id)
        })
    }
}

impl Configuration for NodeSet {
    fn size(&self) -> usize {
        // Without `popcnt`, counting takes a dozen steps, and the high word is nearly always empty.
        let [low, high] = self.0;
        (low.count_ones() + if high == 0 { 0 } else { high.count_ones() }) as usize
    }

    fn includes(&self, id: u64) -> bool {
        self.contains(id as Id)
    }
}

impl FromIterator<Id> for NodeSet {
    fn from_iter<I: IntoIterator<Item = Id>>(ids: I) -> Self {
        ids.into_iter().map(Self::only).fold(Self::EMPTY, BitOr::bitor)
    }
}

impl BitOr for NodeSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self([0, 1].map(|i| self.0[i] | other.0[i]))
    }
}

impl BitAnd for NodeSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self([0, 1].map(|i| self.0[i] & other.0[i]))
    }
}

impl Sub for NodeSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self([0, 1].map(|i| self.0[i] & !other.0[i]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_spans_both_of_its_words() {
        let ids = [0, 5, 63, 64, 99];
        let set: NodeSet = ids.into_iter().collect();
        assert!(set.iter().eq(ids) && (0..128).all(|id| set.contains(id) == ids.contains(&id)));
        assert!((set - NodeSet::all(64)).iter().eq([64, 99]));
        assert_eq!([set, set & NodeSet::all(65), NodeSet::all(100)].map(|s| s.size()), [5, 4, 100]);
    }
}
