//! How many steps of `processing` each piece of work takes, fitted once to the recordings together.
//!
//! Their order matters more than their size. A join takes longer on its way than a pre-vote
//! request, so a winner often grants a rival's request before it has counted the vote that the
//! rival sent first.

/// On a message's way, beyond the one step each of sending and handling it.
pub const PLAIN: u8 = 0;
pub const USUAL: u8 = 1;
pub const JOIN: u8 = 2;

pub const OPEN_SOCKET: usize = 2;

/// The recorded nodes shared two cores, so all their work slowed as there were more of them. This
/// is the steps that it adds to each message. It grows no further than the largest recording.
pub fn crowding(nodes: usize) -> usize {
    nodes.clamp(3, 7) - 3
}

/// Writing and serialising were much slower with five nodes than with three. The recording of
/// seven needs no more than that.
fn state_crowding(nodes: usize) -> usize {
    crowding(nodes.min(5))
}

pub fn before_writing_term(nodes: usize) -> usize {
    1 + 2 * state_crowding(nodes)
}

/// Serialising a state. Until that is done, nothing has told the winner's rivals of it. Five
/// recorded nodes took from 3 to 12 ms from winning to accepting it, and this gives about 6.
pub fn before_publishing(nodes: usize) -> usize {
    2 + state_crowding(nodes)
}

/// A term's first state is written in full, and later ones as changes.
pub fn before_writing_state(in_full: bool, nodes: usize) -> usize {
    if in_full { 12 + 21 * state_crowding(nodes) } else { 3 + state_crowding(nodes) }
}
