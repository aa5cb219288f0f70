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

    fn carriage(message: &Self::Message) -> Carriage;

    /// Whether it stands for a packet that opens a connection, which TCP is slower to send again.
    fn opens_socket(message: &Self::Message) -> bool;
}

/// How one kind of message travels.
#[derive(Clone, Copy)]
pub struct Carriage {
    /// Steps of processing on its way through the two nodes' thread pools. Other messages are
    /// worked on meanwhile, so one that takes fewer steps can overtake it.
    pub steps: u8,
    pub socket: Socket,
    /// Whether such messages go on for ever, also in a cluster that has settled.
    pub is_routine: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Socket {
    /// Any of a pool, so messages keep no order.
    Pooled,
    /// Always the one with this number, below [`Socket::OWN`], so they cannot overtake each other.
    Own(u8),
}

impl Socket {
    pub const OWN: usize = 3;
}

pub trait Node<'a, P: Protocol> {
    /// Whether this input must wait for the node's lock, which a write holds. Others never write.
    fn needs_lock(&self, input: Input<P>) -> bool;

    /// It gives its effects to [`Host::act`].
    fn handle(&mut self, input: Input<P>, host: &mut Host<'a, P>);

    /// The term in which it believes that it leads.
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
    /// Its process starts, and knows only what it had written.
    Boot,
    /// A client wants some change committed. Every node that could lead is told.
    Request,
    /// An operator wants this node out of the voters. Every node that could lead is told.
    Exclude(Id),
}

/// A handler's effects happen in order, so a write holds up everything after it.
#[derive(Clone, Copy)]
pub enum Effect<P: Protocol> {
    Send {
        to: Id,
        message: P::Message,
    },
    SetTimer {
        after: u64,
        timer: P::Timer,
    },
    /// Process for a while, and then write durably, holding the lock.
    Write {
        steps_to_prepare: usize,
    },
    /// Spend this many steps of processing.
    Process(usize),
    /// Compute a new state on a thread that holds nothing else up, and then fire this timer.
    Compute(P::Timer),
    /// Likewise, apply a committed state.
    Apply(P::Timer),
    Note(P::Note),
}
