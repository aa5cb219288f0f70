//! How many steps of `processing` each piece of work takes. The numbers were fitted once, to the
//! recordings taken together. `nodes` is always the number of eligible nodes.
//!
//! Which work takes longer matters more than the exact numbers. A join takes longer on its way than
//! a pre-vote request, so a winner often grants a rival's request before it has counted the vote
//! that the rival sent first.

/// The steps on a message's way, beyond one to send it and one to handle it: `PLAIN` for handshakes
/// and pre-votes, `JOIN` for joins, and `USUAL` for all others.
pub const PLAIN: u8 = 0;
pub const USUAL: u8 = 1;
pub const JOIN: u8 = 2;

/// Starting to open a connection.
pub const OPEN_SOCKET: usize = 2;

/// The extra steps for each message in a larger cluster. The recorded nodes shared two cores, so
/// their work slowed as their number grew. It stops growing at seven, the largest recording.
///
/// `PLAIN` messages did not slow down. They set the pace at which a deposed winner stands again, and
/// a tenth off that pace takes a third off the length of a loop.
pub fn crowding(nodes: usize) -> usize {
    nodes.clamp(3, 7) - 3
}

/// From sending a `USUAL` message until it has been handled.
pub fn per_trip(nodes: usize) -> usize {
    2 + usize::from(USUAL) + crowding(nodes)
}

/// From sending a check until its answer has been handled.
pub fn during_check(nodes: usize) -> usize {
    2 * per_trip(nodes) - 1
}

/// As [`crowding`], for writing and serialising, which were much slower with five nodes than with three. It
/// stops growing at five, since the recording of seven needed no more.
fn state_crowding(nodes: usize) -> usize {
    crowding(nodes.min(5))
}

/// In the recordings of five nodes, the first search for peers took up to 20 ms more than later ones.
pub fn after_losing_leader(nodes: usize) -> usize {
    18 * state_crowding(nodes)
}

pub fn before_writing_term(nodes: usize) -> usize {
    1 + 2 * state_crowding(nodes)
}

/// Serialising a state, during which the winner's rivals have not yet heard of it. In recordings of
/// five nodes, a winner accepted its own state 3 to 12 ms after winning, and this gives about 6.
pub fn before_publishing(nodes: usize) -> usize {
    2 + state_crowding(nodes)
}

/// After a boot, the JVM has yet to load and compile the code. So a node's first search for peers,
/// its first write of a state and its first application of one take these further steps.
pub fn first_search(nodes: usize) -> usize {
    100 + 350 * state_crowding(nodes)
}

pub fn first_write(nodes: usize) -> usize {
    200 + 230 * state_crowding(nodes)
}

pub const FIRST_APPLICATION: usize = 35;

/// A term's first state is written in full, and later ones as changes.
pub fn before_writing_state(in_full: bool, nodes: usize) -> usize {
    if in_full { 12 + 21 * state_crowding(nodes) } else { 3 + state_crowding(nodes) }
}
