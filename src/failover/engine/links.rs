//! The network's shape, and the state of each link.

use super::clock::Time;
use super::distribution::Distribution;
use super::node::{Id, Socket};

/// The one-way time that a message takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Latency {
    /// The same on every link.
    Uniform(Distribution),
    /// Row i, column j is from node i to node j. Data nodes stand beside the eligible ones in turn,
    /// and the diagonal is only for the link between an eligible node and those beside it.
    Matrix(Vec<Vec<Distribution>>),
}

impl Latency {
    #[inline(always)]
    pub(crate) fn between(&self, from: usize, to: usize) -> &Distribution {
        match self {
            Self::Uniform(latency) => latency,
            Self::Matrix(rows) => &rows[site(from, rows.len())][site(to, rows.len())],
        }
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        let scale = |link: &Distribution| link.scaled(factor);
        match self {
            Self::Uniform(latency) => Self::Uniform(scale(latency)),
            Self::Matrix(rows) => {
                Self::Matrix(rows.iter().map(|row| row.iter().map(scale).collect()).collect())
            }
        }
    }
}

/// The hub whose latencies and zone a node has.
#[inline(always)]
pub fn site(node: usize, hubs: usize) -> usize {
    if node < hubs { node } else { node % hubs }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Open,
    /// Packets vanish, and TCP keeps sending them again.
    Silent,
    /// Silent, and a process at one end has gone. The other learns so when the link heals.
    SilentAndBroken,
    /// Connections are refused.
    Closed,
}

/// One direction of a link.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub state: State,
    last_arrival: [Time; Socket::OWN],
}

impl Link {
    /// When a message that is due at `time` arrives, given those before it on its socket.
    #[inline(always)]
    pub fn in_order(&mut self, socket: u8, time: Time) -> Time {
        let last = &mut self.last_arrival[usize::from(socket)];
        *last = time.max(*last);
        *last
    }
}

/// The first nodes are hubs, which have a link to every node. The rest have links to hubs only, so
/// that hundreds of them do not cost their number squared.
#[derive(Default)]
pub struct Links {
    pub hubs: Id,
    nodes: Id,
    links: Vec<Link>,
}

impl Links {
    pub fn reset(&mut self, hubs: Id, nodes: Id) {
        (self.hubs, self.nodes) = (hubs, nodes);
        self.links.clear();
        self.links.resize(2 * usize::from(hubs) * usize::from(nodes), Link::default());
    }

    /// The nodes to which `node` has a link.
    pub fn peers(&self, node: Id) -> impl Iterator<Item = Id> + use<> {
        (0..if node < self.hubs { self.nodes } else { self.hubs }).filter(move |&peer| peer != node)
    }

    /// Every link once.
    pub fn pairs(&self) -> impl Iterator<Item = (Id, Id)> + use<> {
        let nodes = self.nodes;
        (0..self.hubs).flat_map(move |hub| (hub + 1..nodes).map(move |node| (hub, node)))
    }

    #[inline(always)]
    fn place(&self, from: Id, to: Id) -> usize {
        let (hub, node) = (usize::from(from.min(to)), usize::from(from.max(to)));
        2 * (hub * usize::from(self.nodes) + node) + usize::from(from < to)
    }

    #[inline(always)]
    pub fn get(&mut self, from: Id, to: Id) -> &mut Link {
        let place = self.place(from, to);
        &mut self.links[place]
    }

    pub fn state(&self, from: Id, to: Id) -> State {
        self.links[self.place(from, to)].state
    }

    pub fn set(&mut self, a: Id, b: Id, state: State) {
        self.get(a, b).state = state;
        self.get(b, a).state = state;
    }

    /// Gives the link new sockets, on which nothing is waiting.
    pub fn renew(&mut self, a: Id, b: Id) {
        self.get(a, b).last_arrival = Default::default();
        self.get(b, a).last_arrival = Default::default();
    }
}
