//! What a protocol gives the engine: nodes that turn inputs into effects, with no clock or network.

use super::Host;

/// A node's number, counted from 0.
pub type Id = u16;

/// The types that the nodes of one protocol speak in.
pub trait Protocol: Copy {
    type Message: Copy;
    type Timer: Copy;
    /// What a node writes into the trace.
    type Note: Copy;

    /// How this message travels.
    fn carriage(message: &Self::Message) -> Carriage;

    /// Whether the message stands for a packet that opens a connection. TCP waits longer before it
    /// retransmits one of those.
    fn opens_socket(message: &Self::Message) -> bool;
}

/// How one kind of message travels.
#[derive(Clone, Copy)]
pub struct Carriage {
    /// Steps of processing that the message spends in the two nodes' thread pools. They delay it
    /// but keep neither node busy, so a message that takes fewer steps can overtake it.
    pub steps: u8,
    /// Whether it also takes the platform's steps for crowding.
    pub is_crowded: bool,
    pub socket: Socket,
    /// Whether such messages go on for ever, also in a cluster that has settled.
    pub is_routine: bool,
}

/// Which of a link's sockets a message uses, which decides whether it can be overtaken.
#[derive(Clone, Copy, PartialEq)]
pub enum Socket {
    /// Any socket of a pool, so messages keep no order.
    Pooled,
    /// The dedicated socket with this number, below [`Socket::OWN`]. Its messages arrive in order.
    Own(u8),
}

impl Socket {
    /// How many dedicated sockets each direction of a link has.
    pub const OWN: usize = 3;
}

/// One node's state machine.
pub trait Node<'a, P: Protocol> {
    /// Whether this input must wait while a write holds the node's lock. An input that does not
    /// need the lock must never cause a write.
    fn needs_lock(&self, input: Input<P>) -> bool;

    /// Handles one input, and passes each of its effects to [`Host::act`].
    fn handle(&mut self, input: Input<P>, host: &mut Host<'a, P>);

    /// The term in which the node believes that it leads, if any. Scripts find the leader by this.
    fn leads(&self) -> Option<u64>;
}

#[derive(Clone, Copy)]
pub enum Input<'a, P: Protocol> {
    Message {
        from: Id,
        message: &'a P::Message,
    },
    Timer(&'a P::Timer),
    /// The connection to this peer closed, or could not be opened.
    Disconnected(Id),
    /// The node's process starts, and knows only what it had written to disk.
    Boot,
    /// A client wants some change committed. Every node that could lead is told.
    Request,
    /// An operator wants this node out of the voters. Every node that could lead is told.
    Exclude(Id),
}

/// What a node can ask of the host. The effects of one turn happen in order, so a write holds up
/// all that follow it.
#[derive(Clone, Copy)]
pub enum Effect<P: Protocol> {
    Send {
        to: Id,
        message: P::Message,
    },
    /// Fire `timer` after this many milliseconds. A timer cannot be cancelled, so the node must
    /// ignore any that it no longer wants.
    SetTimer {
        after: u64,
        timer: P::Timer,
    },
    /// Spend these steps of processing, and then write durably, holding the lock.
    Write {
        steps_to_prepare: usize,
        /// Whether it writes a whole state, which takes longer than writing changes.
        in_full: bool,
    },
    /// Spend this many steps of processing.
    Process(usize),
    /// Compute a new state on a thread that holds nothing else up, and then fire this timer.
    Compute(P::Timer),
    /// Apply a committed state, also in the background, and then fire this timer.
    Apply(P::Timer),
    /// Add this to the trace.
    Note(P::Note),
}
