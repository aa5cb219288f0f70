//! Sets of nodes, as bits.

use std::ops::{BitAnd, BitOr, Sub};

use crate::prevote::Configuration;

/// A node's number, below 128.
pub type Id = u8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(Rust, packed(8))] // aligned to 16, it would pad every message
pub struct NodeSet(u128);

impl NodeSet {
    pub const EMPTY: Self = Self(0);

    pub fn all(nodes: usize) -> Self {
        Self((1 << nodes) - 1)
    }

    pub fn only(id: Id) -> Self {
        Self(1 << id)
    }

    pub fn contains(self, id: Id) -> bool {
        self.0 >> id & 1 == 1
    }

    pub fn insert(&mut self, id: Id) {
        self.0 |= 1 << id;
    }

    pub fn remove(&mut self, id: Id) {
        self.0 &= !(1 << id);
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(mut self) -> impl Iterator<Item = Id> + Clone {
        std::iter::from_fn(move || {
            let id = (!self.is_empty()).then(|| self.0.trailing_zeros() as Id)?;
            self.0 &= self.0 - 1;
            Some(id)
        })
    }
}

impl Configuration for NodeSet {
    fn size(&self) -> usize {
        self.0.count_ones() as usize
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
        Self(self.0 | other.0)
    }
}

impl BitAnd for NodeSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for NodeSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
