//! What a protocol gives the engine: nodes that turn inputs into effects, with no clock or network.

/// A node's number, counted from 0.
pub type Id = u8;

/// The types that the nodes of one protocol speak in.
pub trait Protocol {
    type Message: Copy;
    type Timer: Copy;
    /// What a node writes into the trace.
    type Note: Copy;

    /// Whether such messages go on for ever, also in a cluster that has settled.
    fn is_routine(message: &Self::Message) -> bool;

    /// The steps of processing that a timer takes when it fires.
    fn steps_to_fire(timer: &Self::Timer) -> usize;
}

pub trait Node<P: Protocol> {
    /// Returns the thread on which the server does this work.
    fn handle(&mut self, input: Input<P>) -> Thread;

    /// What it has asked for so far. The engine carries these out and clears them.
    fn effects(&mut self) -> &mut Vec<Effect<P>>;
}

pub enum Input<'a, P: Protocol> {
    Message {
        from: Id,
        message: &'a P::Message,
    },
    Timer(&'a P::Timer),
    /// The connection to this peer closed, or could not be opened.
    Disconnected(Id),
}

/// A node does two things at once. Each has connections of its own, and so its own order on a link.
#[derive(Debug, Clone, Copy)]
pub enum Thread {
    /// Work under the node's lock.
    Locked,
    /// Work that bypasses it, and so goes on during a write.
    Unlocked,
}

impl Thread {
    pub const COUNT: usize = 2;

    pub fn unlocked_if(bypasses_lock: bool) -> Self {
        if bypasses_lock { Self::Unlocked } else { Self::Locked }
    }
}

/// A handler's effects happen in order, so a write holds up everything after it.
pub enum Effect<P: Protocol> {
    Send {
        to: Id,
        message: P::Message,
    },
    SetTimer {
        after: u64,
        timer: P::Timer,
    },
    Write,
    /// Spend this many steps of processing.
    Process(usize),
    /// Compute on a thread that holds nothing else up, and then fire this timer.
    Compute(P::Timer),
    Note(P::Note),
}
