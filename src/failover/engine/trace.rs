//! What happened, for the protocol's own code to read.

use super::node::Id;

pub struct Record<Note> {
    pub time: f64,
    pub node: Id,
    pub entry: Entry<Note>,
}

pub enum Entry<Note> {
    Down,
    Up,
    Note(Note),
}
