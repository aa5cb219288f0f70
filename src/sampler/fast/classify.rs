//! Looks up the class of an open trial from the bounds on its gap, when there are several margins.
//!
//! The lower bound shows which margins the gap surely reaches. If the upper bound is surely below
//! the next margin, the class is known. Otherwise the trial is a near call.

use super::live::lanes;
use super::record::Record;
use super::scale::Scale;
use super::screen::GapBounds;
use crate::sampler::kernel::{LANES, ShortRow, Shorts};

/// The look-up from bounds to classes, for one round and its margins.
pub struct Classes {
    /// Indexed by the lower bound, up to the first one that surely reaches every margin. That is at
    /// most 65,536 entries, or 512 KiB.
    table: Vec<Entry>,
    /// The same look-up in a form that fits vector registers, if there are at most 64 margins.
    tree: Option<Tree>,
}

/// A gap with this entry's lower bound is in `class` if its upper bound is less than `below`.
#[derive(Clone, Copy)]
struct Entry {
    class: u32,
    below: u32,
}

/// A complete binary search tree in an array. The root is node 1, node k has the children 2k and
/// 2k + 1, and the leaf for class c is number [`LANES`] + c.
struct Tree {
    /// Each inner node's threshold. A lower bound above it goes to the second child.
    nodes: ShortRow,
    /// [`Entry::below`] for each class.
    below: ShortRow,
}

impl Classes {
    /// `margins` must ascend. With fewer than two the table stays empty, which makes every open
    /// trial a near call. For a single margin, that is what being open means anyway.
    pub fn new(scale: &Scale, margins: &[u64]) -> Self {
        let mut table = Vec::new();
        if margins.len() < 2 {
            return Self { table, tree: None };
        }
        for (class, &margin) in (0..).zip(margins) {
            let entry = Entry { class, below: scale.contested_below(margin) };
            table.resize(scale.clear_from(margin) as usize, entry);
        }
        Self { table, tree: (margins.len() <= LANES).then(|| Tree::new(scale, margins)) }
    }

    /// A lower bound on the class of a gap whose own lower bound is `least`.
    #[inline(always)]
    pub fn at_least(&self, least: u16) -> usize {
        self.table.get(usize::from(least)).map_or(0, |entry| entry.class as usize)
    }
}

impl Tree {
    fn new(scale: &Scale, margins: &[u64]) -> Self {
        let (mut nodes, mut below) = (ShortRow([u16::MAX; LANES]), ShortRow::ZERO);
        for (class, &margin) in margins.iter().enumerate() {
            // A threshold of 65,536 is lowered to fit 16 bits, which can only make more near calls.
            below.0[class] = scale.contested_below(margin).try_into().unwrap_or(u16::MAX);
            // This margin divides its class from the next, so its threshold belongs in the lowest
            // common ancestor of their two leaves.
            let next_leaf = LANES + class + 1;
            let node = next_leaf >> (next_leaf.trailing_zeros() + 1);
            nodes.0[node] = scale.clear_from(margin).saturating_sub(1) as u16;
        }
        Self { nodes, below }
    }

    /// Each gap's class, or at least [`LANES`] for a near call.
    #[inline(always)]
    fn search<S: Shorts>(&self, s: S, least: S::Short, most: S::Short) -> S::Short {
        let one = s.repeat(1);
        let mut node = one;
        for _ in 0..LANES.ilog2() {
            // `Shorts` cannot compare two vectors, but min(a − b, 1), saturating, is 1 where a > b.
            let above = s.lesser(s.saturating_sub(least, s.pick(&self.nodes, node)), one);
            node = s.saturating_add(s.saturating_add(node, node), above);
        }
        // `node` is a leaf, numbered class + LANES. LANES is taken off only where the upper bound
        // confirms the class, so a near call keeps a number that no class has.
        let sure = s.lesser(s.saturating_sub(s.pick(&self.below, node), most), one);
        s.saturating_sub(node, s.mul_low(sure, s.repeat(LANES as u16)))
    }
}

/// One thread's buffers for classifying a few rows. Here a trial's *place* is its position among
/// those rows: its row × [`LANES`] + its lane.
pub struct Classifier {
    /// The places, lower bounds and upper bounds of the open trials alone, packed together so that
    /// every lane of a vector does useful work.
    packed: [Vec<u16>; 3],
    near_calls: Vec<u16>,
}

impl Classifier {
    pub fn new(rows: usize) -> Self {
        Self { packed: [(); 3].map(|()| vec![0; rows * LANES]), near_calls: Vec::new() }
    }

    /// The places of the trials that the last call of [`Self::classify`] left undecided.
    pub fn near_calls(&self) -> impl Iterator<Item = usize> {
        self.near_calls.iter().map(|&place| place.into())
    }

    /// Records the class of each `open` trial whose bounds decide it, and keeps the others as
    /// [`Self::near_calls`]. `trial` turns a place into the trial's number within the batch.
    #[inline(always)]
    pub fn classify<S: Shorts>(
        &mut self,
        s: S,
        classes: &Classes,
        bounds: &[GapBounds],
        open: &[u64],
        trial: impl Fn(usize) -> usize,
        record: &mut impl Record,
    ) {
        self.near_calls.clear();
        if let (Some(tree), true) = (&classes.tree, S::SHUFFLES) {
            let [places, classes] = self.search(s, tree, bounds, open);
            return record.list(classes, |index| trial(places[index].into()));
        }
        let (table, mut record) = (&classes.table[..], record.recorder());
        for (row, (bounds, &open)) in bounds.iter().zip(open).enumerate() {
            for lane in lanes(open) {
                match table.get(usize::from(bounds.least.0[lane])) {
                    Some(entry) if u32::from(bounds.most.0[lane]) < entry.below => {
                        record(trial(row * LANES + lane), entry.class as usize);
                    }
                    _ => self.near_calls.push((row * LANES + lane) as u16),
                }
            }
        }
    }

    /// Packs the open trials together, and searches the tree for a whole vector of them at once.
    /// Returns their places and classes. Near calls are among them, with a class of [`LANES`] or
    /// more, and are also added to `near_calls`.
    #[inline(always)]
    fn search<S: Shorts>(
        &mut self,
        s: S,
        tree: &Tree,
        bounds: &[GapBounds],
        open: &[u64],
    ) -> [&[u16]; 2] {
        let [places, least, most] = self.packed.each_mut().map(|list| &mut list[..]);
        let mut place = s.load(&ShortRow(std::array::from_fn(|lane| lane as u16)), 0);
        let mut len = 0;
        for (bounds, &open) in bounds.iter().zip(open) {
            for index in 0..LANES / S::SHORTS {
                let bits = open >> (index * S::SHORTS) & ((1 << S::SHORTS) - 1);
                s.write(&mut places[len..], s.pack(place, bits));
                s.write(&mut least[len..], s.pack(s.load(&bounds.least, index), bits));
                s.write(&mut most[len..], s.pack(s.load(&bounds.most, index), bits));
                place = s.saturating_add(place, s.repeat(S::SHORTS as u16));
                len += bits.count_ones() as usize;
            }
        }
        // The classes overwrite the lower bounds, which are not needed again.
        for at in (0..len).step_by(S::SHORTS) {
            let classes = tree.search(s, s.read(&least[at..]), s.read(&most[at..]));
            s.write(&mut least[at..], classes);
        }
        for (row, classes) in least.as_chunks().0[..len.div_ceil(LANES)].iter().enumerate() {
            let near = lanes(!s.at_most(&ShortRow(*classes), LANES as u16 - 1));
            let indices = near.map(|lane| row * LANES + lane).take_while(|&index| index < len);
            indices.for_each(|index| self.near_calls.push(places[index]));
        }
        [&places[..len], &least[..len]]
    }
}
