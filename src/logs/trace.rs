//! Turns a spell's lines into the events of a simulated trace, so that both are shown alike.

use std::collections::{HashMap, HashSet};

use super::Cause;
use super::entry::{Fact, Node};
use super::spells::Spell;
use crate::failover::{Event, EventKind};

/// `places` has the index under which users know each node.
pub fn trace(spell: &Spell, places: &[usize]) -> Vec<Event> {
    use EventKind::*;
    // DEBUG lines say exactly when a node becomes candidate or leader. Default lines show that only
    // later, so they are used for it only on nodes that have no such DEBUG lines.
    let is_detailed: HashSet<Node> = (spell.entries.iter())
        .filter(|line| matches!(line.fact, Fact::Step { kind: Candidate | Leader, term: 1.., .. }))
        .map(|line| line.node)
        .collect();
    let (mut events, mut terms, mut wins) = (Vec::new(), HashMap::new(), HashMap::new());
    let mut modes = HashMap::new();
    let mut add = |time, node: Node, kind, term: u64, peer: Option<Node>, detail| {
        // Several lines may report one candidacy, so only the first counts. The timer can also go
        // on firing after a node has ceased to be a candidate, but then starts no pre-vote.
        let was_candidate = match kind {
            Candidate | Leader | Follower | Down => modes.insert(node, kind),
            _ => modes.get(&node).copied(),
        } == Some(Candidate);
        if kind == Candidate && was_candidate || kind == PreVote && !was_candidate {
            return;
        }
        // A line that states no term is given the highest that its node is known to have reached.
        let known = terms.entry(node).or_insert(spell.old_term.unwrap_or(0));
        *known = term.max(*known);
        let (time, term) = ((time - spell.start) as f64, if term > 0 { term } else { *known });
        let (node, peer) = (places[node], peer.map(|peer| places[peer]));
        events.push(Event { time, node, kind, term, peer, detail });
    };
    if let Some(leader) =
        spell.old_leader().filter(|_| matches!(spell.cause, Cause::Crash | Cause::Silent))
    {
        add(spell.start, leader, Down, 0, Some(leader), 0);
    }
    // If a node's first line in the spell says that it is starting, it was down until then.
    let mut spoken = HashSet::new();
    for line in spell.entries.iter().filter(|line| spoken.insert(line.node)) {
        if matches!(line.fact, Fact::Loading | Fact::Booting) {
            add(spell.start, line.node, Down, 0, None, 0);
        }
    }
    for line in spell.entries {
        let mut add =
            |kind, term, peer, detail| add(line.time, line.node, kind, term, peer, detail);
        let is_plain = !is_detailed.contains(&line.node);
        match line.fact {
            Fact::Step { kind, term, peer, detail } => add(kind, term, peer, detail),
            Fact::Booting => add(Candidate, 0, None, 0),
            Fact::Stopping => add(Down, 0, None, 0),
            Fact::Lost { leader, .. } => {
                add(LeaderLost, 0, Some(leader), 0);
                is_plain.then(|| add(Candidate, 0, None, 0));
            }
            Fact::Leaderless { .. } if is_plain => add(Candidate, 0, None, 0),
            Fact::NoLeader { term, .. } => add(Candidate, term, None, 0),
            Fact::Won(state) => {
                wins.insert(line.node, state.term);
                is_plain.then(|| add(Leader, state.term, None, 0));
                add(Publish, state.term, None, state.version);
            }
            Fact::Failed => {
                wins.remove(&line.node).into_iter().for_each(|term| add(Deposed, term, None, 0));
                is_plain.then(|| add(Candidate, 0, None, 0));
            }
            Fact::Applying { leader, state, is_new } => {
                if is_plain && is_new {
                    match leader == line.node {
                        false => add(Follower, state.term, Some(leader), 0),
                        // The line on its win is missing, so this is the first sign that it leads.
                        true if wins.remove(&leader).is_none() => add(Leader, state.term, None, 0),
                        true => {}
                    }
                }
                add(Apply, state.term, Some(leader), state.version);
            }
            Fact::Faulty(peer) => add(FollowerLost, 0, Some(peer), 0),
            _ => {}
        }
    }
    events
}
