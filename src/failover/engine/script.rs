//! A timed script of faults.

use super::node::{Id, Node, Protocol};
use super::trace::{Entry, Record};
use super::{Engine, Health};

#[derive(Debug, Clone, Copy)]
pub enum Action {
    Crash(Id),
    Freeze(Id),
    /// Closes all of a node's links.
    Unplug(Id),
    /// Mends the links of that node.
    Heal(Id),
}

#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub at: f64,
    pub action: Action,
}

impl<P: Protocol, N: Node<P>> Engine<'_, P, N> {
    /// Plays the steps that are due by `now`.
    pub fn play(&mut self, now: f64) {
        while let Some(Step { at, action }) = self.script.pop_if(|step| step.at <= now) {
            let (node, entry) = match action {
                Action::Crash(node) | Action::Freeze(node) => {
                    let crashes = matches!(action, Action::Crash(_));
                    self.health[usize::from(node)] =
                        if crashes { Health::Crashed } else { Health::Frozen };
                    (node, Entry::Down)
                }
                Action::Unplug(node) => {
                    for peer in 0..self.nodes.len() as Id {
                        self.links.get(node, peer).is_cut = true;
                        self.links.get(peer, node).is_cut = true;
                    }
                    (node, Entry::Down)
                }
                Action::Heal(node) => {
                    self.links.mend();
                    (node, Entry::Up)
                }
            };
            self.trace.push(Record { time: at, node, entry });
        }
    }
}
