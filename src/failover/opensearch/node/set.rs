//! Sets of nodes: [`NodeSet`] for eligible nodes, and [`Members`] for sets with data nodes too.

use std::collections::BTreeSet;
use std::ops::{BitAnd, BitOr, Sub};
use std::rc::Rc;

pub use crate::failover::engine::node::Id;
use crate::prevote::{Configuration, is_majority};

/// A bit set of nodes numbered below 128, which includes every eligible node.
///
/// It is two words rather than a `u128`, whose shifts are slow and whose alignment would pad
/// messages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct NodeSet([u64; 2]);

impl NodeSet {
    pub const EMPTY: Self = Self([0; 2]);
    const END: Id = 128;

    pub fn all(nodes: usize) -> Self {
        let bits = (1u128 << nodes) - 1;
        Self([bits as u64, (bits >> 64) as u64])
    }

    /// The set of this one node, or the empty set if its number is 128 or more.
    pub fn only(id: Id) -> Self {
        Self([0, 1].map(|word| u64::from(id / 64 == word) << (id % 64)))
    }

    pub fn contains(self, id: Id) -> bool {
        self.0.get(usize::from(id / 64)).is_some_and(|word| word >> (id % 64) & 1 == 1)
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

    /// Whether `nodes` include a majority of this set, taken as a voting configuration.
    pub fn is_carried_by(self, nodes: Self) -> bool {
        is_majority((self & nodes).size(), self.size())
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
        // Without the `popcnt` instruction, counting a word takes a dozen others. So skip the high
        // word, which is nearly always empty.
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

/// A set of any nodes, data nodes included. It needs no allocation for nodes below 128. Clones
/// share the set of higher nodes until one of them changes it.
#[derive(Debug, Clone, Default)]
pub struct Members {
    /// The members below 128. They include all eligible ones, so this is enough to test for a
    /// quorum.
    pub first: NodeSet,
    rest: Option<Rc<BTreeSet<Id>>>,
}

impl Members {
    pub fn contains(&self, id: Id) -> bool {
        self.first.contains(id) || self.rest.as_ref().is_some_and(|rest| rest.contains(&id))
    }

    #[inline]
    pub fn insert(&mut self, id: Id) {
        if id < NodeSet::END {
            self.first.insert(id);
        } else {
            Rc::make_mut(self.rest.get_or_insert_default()).insert(id);
        }
    }

    pub fn remove(&mut self, id: Id) {
        if id < NodeSet::END {
            self.first.remove(id);
        } else if let Some(rest) = &mut self.rest {
            Rc::make_mut(rest).remove(&id);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_empty() && self.rest.as_ref().is_none_or(|rest| rest.is_empty())
    }

    /// In order, so eligible nodes come first.
    pub fn iter(&self) -> impl Iterator<Item = Id> {
        let (mut first, mut rest) = (self.first.iter(), self.rest.as_deref().map(BTreeSet::iter));
        std::iter::from_fn(move || first.next().or_else(|| rest.as_mut()?.next().copied()))
    }

    #[inline]
    pub fn without(&self, other: &Self) -> Self {
        let rest = match (&self.rest, &other.rest) {
            (Some(ours), Some(theirs)) if Rc::ptr_eq(ours, theirs) => None,
            (Some(ours), Some(theirs)) => Some(Rc::new(&**ours - &**theirs)),
            (ours, _) => ours.clone(),
        };
        Self { first: self.first - other.first, rest }
    }
}

impl FromIterator<Id> for Members {
    fn from_iter<I: IntoIterator<Item = Id>>(ids: I) -> Self {
        let mut members = Self::default();
        ids.into_iter().for_each(|id| members.insert(id));
        members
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

    #[test]
    fn members_go_past_the_bits_and_a_copy_keeps_its_own() {
        let all: Members = [3, 127, 128, 900].into_iter().collect();
        let mut some = all.clone();
        assert!(all.without(&some).is_empty());
        [3, 900].into_iter().for_each(|id| some.remove(id));
        assert!(some.iter().eq([127, 128]) && all.without(&some).iter().eq([3, 900]));
        assert!(all.contains(900) && !some.contains(900) && !all.contains(3 + 128));
    }
}
