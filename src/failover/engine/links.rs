//! The network: a link between every two nodes, each with its own state.

use super::distribution::Distribution;
use super::later;
use super::node::{Id, Thread};

/// The one-way time that a message takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Latency {
    /// The same on every link.
    Uniform(Distribution),
    /// Row i, column j is from node i to node j. The diagonal is ignored.
    Matrix(Vec<Vec<Distribution>>),
}

impl Latency {
    pub(crate) fn between(&self, from: usize, to: usize) -> &Distribution {
        match self {
            Self::Uniform(latency) => latency,
            Self::Matrix(rows) => &rows[from][to],
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Link {
    pub is_cut: bool,
    last_arrival: [f64; Thread::COUNT],
}

impl Link {
    /// When a message that is due at `time` arrives, if it cannot overtake.
    pub fn in_order(&mut self, thread: Thread, time: f64) -> f64 {
        let last = &mut self.last_arrival[thread as usize];
        *last = later(*last, time);
        *last
    }
}

pub struct Links {
    nodes: usize,
    links: Vec<Link>,
}

impl Links {
    pub fn new(nodes: usize) -> Self {
        Self { nodes, links: vec![Link::default(); nodes * nodes] }
    }

    pub fn get(&mut self, from: Id, to: Id) -> &mut Link {
        &mut self.links[usize::from(from) * self.nodes + usize::from(to)]
    }

    pub fn mend(&mut self) {
        self.links.iter_mut().for_each(|link| link.is_cut = false);
    }
}
