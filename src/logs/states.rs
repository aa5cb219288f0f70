//! The lines about each cluster state, from all the nodes.

use std::collections::BTreeMap;

use super::entry::{Entry, Fact, Node, State, Time};

#[derive(Default)]
pub struct Lines<'a> {
    /// The leader has computed it.
    pub computed: Option<&'a Entry>,
    /// Each follower's start of applying it, earliest first.
    pub followers: Vec<&'a Entry>,
    /// The leader's, which comes when all the others have finished or failed.
    pub own: Option<&'a Entry>,
    pub removed: Vec<Node>,
    /// Whether the leader waited for some node until it complained.
    pub is_overdue: bool,
}

impl Lines<'_> {
    /// If it is known to have been committed: the first line about it.
    pub fn committed(&self) -> Option<Time> {
        let applied = self.followers.first().copied().or(self.own)?;
        Some(self.computed.unwrap_or(applied).time)
    }
}

pub type States<'a> = BTreeMap<State, Lines<'a>>;

pub fn states(entries: &[Entry]) -> States<'_> {
    let (mut states, mut publishing) = (States::new(), BTreeMap::new());
    for entry in entries {
        match entry.fact {
            Fact::Won(state) | Fact::Computed(state) => {
                states.entry(state).or_default().computed.get_or_insert(entry);
                publishing.insert(entry.node, state);
            }
            Fact::Applying { leader, state, .. } if leader == entry.node => {
                states.entry(state).or_default().own.get_or_insert(entry);
            }
            Fact::Applying { state, .. } => states.entry(state).or_default().followers.push(entry),
            Fact::Removed { peer, state, .. } => {
                states.entry(state).or_default().removed.push(peer)
            }
            Fact::Waiting { version, .. } => {
                if let Some(&state) = publishing.get(&entry.node).filter(|s| s.version == version) {
                    states.entry(state).or_default().is_overdue = true;
                }
            }
            _ => {}
        }
    }
    states
}

/// The states of one term.
pub fn of_term<'s, 'a>(
    states: &'s States<'a>,
    term: u64,
) -> impl DoubleEndedIterator<Item = (&'s State, &'s Lines<'a>)> {
    states.range(State { term, version: 0 }..=State { term, version: u64::MAX })
}
