//! The engine's record of faults and of the nodes' notes, from which a protocol works out a trial's
//! outcome.

use super::clock::Time;
use super::node::Id;

pub struct Record<Note> {
    pub time: Time,
    pub node: Id,
    pub entry: Entry<Note>,
}

pub enum Entry<Note> {
    /// What the script did to the node, and who led at the time.
    Fault { change: Change, leader: Id },
    /// What the node said of itself.
    Note(Note),
}

/// What a fault, or its end, did to one node.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Crashed,
    Booted,
    /// Frozen or disconnected.
    Down,
    /// No longer frozen or disconnected.
    Up,
    /// Put in the group of a partition that has this index.
    Cut(usize),
    /// Losing this share of its packets.
    Lossy(f64),
    Slow,
    /// No longer `Cut`, `Lossy` or `Slow`.
    Healed,
    Excluded,
}
