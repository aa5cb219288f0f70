//! The network's shape, and the state of each link.

use std::borrow::Cow;

use super::clock::Time;
use super::distribution::Distribution;
use super::node::{Id, Socket};

/// The one-way time that a message takes, in milliseconds.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Latency {
    /// The same on every link.
    Uniform(Distribution),
    /// Row i, column j is from eligible node i to eligible node j. With n eligible nodes, a data
    /// node numbered k uses the row and column of node k mod n. So the diagonal is used only
    /// between a data node and that eligible node: a message to oneself has no latency.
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

    /// As [`Distribution::in_trial`]. Only a uniform latency is ever fitted to logs.
    pub(crate) fn in_trial(&self, trial: u64) -> Cow<'_, Self> {
        match self {
            Self::Uniform(link) if !link.fits().is_empty() => {
                Cow::Owned(Self::Uniform(link.in_trial(trial).clone()))
            }
            _ => Cow::Borrowed(self),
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

/// The hub whose latencies and zone a node shares: itself, or for other nodes each hub in turn.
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
    /// Silent, and the process at one end has crashed meanwhile. The other end sees its connection
    /// close only when the link heals.
    SilentAndBroken,
    /// Connections are refused.
    Closed,
}

/// One direction of a link.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub state: State,
    /// When the latest message on each ordered socket arrives.
    last_arrival: [Time; Socket::OWN],
}

impl Link {
    /// Delays a message that would arrive at `time` so that it overtakes none sent earlier on the
    /// same socket. Records and returns its arrival.
    #[inline(always)]
    pub fn in_order(&mut self, socket: u8, time: Time) -> Time {
        let last = &mut self.last_arrival[usize::from(socket)];
        *last = time.max(*last);
        *last
    }
}

/// Both directions of every link. Only hubs have a link to every node, so memory grows with hubs
/// times nodes, and not with the square of what may be thousands of data nodes.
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

    /// The index in `links`. Hubs have the lowest numbers, so the lower end of a link is a hub.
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

    /// Forgets the arrivals on a closed connection, so that messages on the next do not wait for
    /// them.
    pub fn renew(&mut self, a: Id, b: Id) {
        self.get(a, b).last_arrival = Default::default();
        self.get(b, a).last_arrival = Default::default();
    }
}
