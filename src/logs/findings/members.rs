//! Findings on nodes that dropped out while the leader stayed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Inquiry, length, moment, times};
use crate::logs::entry::{Entry, Fact, Node, Symptom, Time};

/// A node flaps if it drops out this often within this time.
const FLAPS: usize = 3;
const FLAPPING: Time = 3_600_000;

impl<'a> Inquiry<'_, '_, 'a> {
    pub(super) fn dropouts(&mut self) {
        let mut episodes = self.episodes();
        let is_alone = |line: &&Entry| {
            matches!(line.fact, Fact::NoLeader { .. })
                && !episodes.contains_key(&line.node)
                && self.spell_before(line).is_none_or(|spell| line.time > spell.end)
        };
        let alone: Vec<_> = self.timeline.entries.iter().filter(is_alone).collect();
        if let [first, .., last] = alone[..] {
            let names = self.names(alone.iter().map(|line| line.node));
            let text = format!(
                "{names} could not find the leader for a while, though no election was held then."
            );
            let advice = "Check discovery.seed_hosts there, and the network to the other nodes.";
            self.add("dropout", text, advice, alone.iter().map(|line| line.node), [first, last])
                .with("duration", last.time - first.time);
        }
        let mut flapping: Vec<_> = episodes
            .extract_if(|_, lines| {
                lines.windows(FLAPS).any(|w| w[FLAPS - 1].time - w[0].time <= FLAPPING)
            })
            .collect();
        flapping.sort_by_key(|(node, lines)| (usize::MAX - lines.len(), self.name(*node)));
        if let Some((node, lines)) = flapping.first() {
            let others = flapping[1..].iter().map(|(node, _)| *node);
            let also = if flapping.len() > 1 {
                format!(" {} dropped out repeatedly too.", self.names(others))
            } else {
                String::new()
            };
            let text = format!(
                "A flapping node: {} dropped out {} in {} from {}, while the leader stayed.{also}",
                self.name(*node),
                times(lines.len()),
                length((lines[lines.len() - 1].time - lines[0].time) as f64),
                moment(lines[0].time),
            );
            let nodes = flapping.iter().map(|(node, _)| *node);
            self.add("flapping", text, advice(lines), nodes, lines.iter().copied())
                .with("times", lines.len() as i64)
                .with("duration", lines[lines.len() - 1].time - lines[0].time);
        }
        let mut lines: Vec<_> = episodes.values().flatten().copied().collect();
        lines.sort_by_key(|line| (line.time, line.origin.line));
        if !lines.is_empty() {
            let text = format!(
                "{} dropped out of the cluster. The leader stayed, so no election was needed.",
                self.names(episodes.keys().copied())
            );
            self.add(
                "dropout",
                text,
                advice(&lines),
                episodes.into_keys(),
                lines.iter().copied().take(2),
            )
            .with("times", lines.len() as i64);
        }
    }

    /// For each node, one line for each time that it dropped out, other than as a lost leader or by
    /// being shut down. A dropout can show both as a removal and as the node's own loss of its
    /// leader. To count it once, only the longer of those two lists is used.
    fn episodes(&self) -> HashMap<Node, Vec<&'a Entry>> {
        let entries = self.timeline.entries;
        let mut removals: BTreeMap<Node, BTreeMap<_, &Entry>> = BTreeMap::new();
        // Two kinds of removal belong to an election and are no dropouts: the first of the old
        // leader in a successor's term, and those in a new leader's second state, which clears out
        // the nodes that were lost with the old one.
        let (mut deposed, mut clean_ups) = (BTreeSet::new(), BTreeSet::new());
        for spell in self.spells {
            for reign in spell.brief.iter().chain(&spell.new) {
                deposed.extend(spell.old_leader().map(|old| (old, reign.term)));
                clean_ups.extend(reign.first_state().map(|first| (first.term, first.version + 1)));
            }
        }
        let (mut seen, mut awaited) = (BTreeSet::new(), deposed.clone());
        for line in entries {
            if let Fact::Removed { peer, state, .. } = line.fact
                && self.timeline.states[&state].committed().is_some()
                && seen.insert((peer, state))
                && !awaited.remove(&(peer, state.term))
                && !(clean_ups.contains(&(state.term, state.version)) && self.is_just_elected(line))
                && self.shutdown(peer, line.time).is_none()
            {
                removals.entry(peer).or_default().insert(state, line);
            }
        }
        let mut losses: BTreeMap<Node, Vec<&Entry>> = BTreeMap::new();
        let ended: BTreeSet<_> = self
            .spells
            .iter()
            .flat_map(|spell| spell.old.iter().chain(&spell.brief))
            .map(|reign| reign.term)
            .collect();
        for reign in self.timeline.reigns.values() {
            // A loss that began a spell is part of that election. Any other is the node's own.
            let is_alone = |line: &Entry| {
                !ended.contains(&reign.term)
                    || !reign.last_departures.iter().any(|last| std::ptr::eq(*last, line))
            };
            for &line in &reign.departures {
                // A frozen leader that wakes follows the new one for a moment, and is refused.
                if let Fact::Lost { why, .. } = line.fact
                    && !(why == Symptom::Refused && deposed.contains(&(line.node, reign.term)))
                    && is_alone(line)
                {
                    losses.entry(line.node).or_default().push(line);
                }
            }
        }
        let mut episodes: HashMap<_, _> = losses.into_iter().collect();
        for (node, lines) in removals {
            let own = episodes.entry(node).or_default();
            if lines.len() >= own.len() {
                *own = lines.into_values().collect();
            }
        }
        episodes
    }

    fn is_just_elected(&self, line: &Entry) -> bool {
        self.spell_before(line).is_some_and(|spell| line.time <= spell.end + super::AFTERMATH)
    }
}

fn advice(lines: &[&Entry]) -> &'static str {
    let symptom = |line: &&Entry| match line.fact {
        Fact::Removed { why, .. } | Fact::Lost { why, .. } => {
            Some(why).filter(|&why| why != Symptom::Unstated)
        }
        _ => None,
    };
    match lines.iter().find_map(symptom) {
        Some(Symptom::Disconnected) => {
            "Its connections closed. Check whether the node restarted, or whether a firewall or proxy \
             ends idle connections."
        }
        Some(Symptom::TimedOut | Symptom::FailedChecks) => {
            "Health checks timed out. Look for long garbage collections or lost packets there."
        }
        Some(Symptom::Lagging) => {
            "It applied cluster states too late. Look at the hot threads and the number of shards \
             there."
        }
        Some(Symptom::Unhealthy) => "It could not write to its data path. Check that disk.",
        _ => "Add the leader's log, whose node-left line gives the reason.",
    }
}
