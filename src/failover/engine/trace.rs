//! What happened, for the protocol's own code to read.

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

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Crashed,
    Booted,
    /// Frozen or disconnected, and back from that.
    Down,
    Up,
    /// On this side of a partition.
    Cut(usize),
    Lossy(f64),
    Slow,
    /// The end of the last three.
    Healed,
    Excluded,
}
