//! Findings about the logs themselves: what they lack, and whose clocks were moved.

use std::collections::{BTreeSet, HashMap};

use super::{Inquiry, length, moment};
use crate::logs::clocks::{Correction, ZONE_STEP};
use crate::logs::entry::{Entry, Fact};
use crate::logs::spells::Spell;

const USE_JSON: &str = "If you have JSON logs, use those, since they state their time zone.";

impl Inquiry<'_, '_, '_> {
    pub(super) fn no_election(&mut self) {
        if !self.spells.is_empty() {
            return;
        }
        let (first, last) = self.logs.span;
        let mut text =
            format!("No election: the logs show none from {} to {}.", moment(first), moment(last));
        let latest = self.timeline.entries.iter().rev().find_map(|line| match line.fact {
            Fact::Applying { leader, state, .. } => Some((line, leader, state.term)),
            _ => None,
        });
        if let Some((_, leader, term)) = latest {
            text += &format!(" The leader was {}, in term {term}.", self.name(leader));
        }
        let advice = "If there was an outage, add the eligible nodes' server logs of that time, \
             including rotated files.";
        self.add(
            "no_election",
            text,
            advice,
            latest.map(|found| found.1),
            latest.map(|found| found.0),
        )
        .with("duration", last - first);
    }

    pub(super) fn clocks(&mut self, corrections: &[Correction]) {
        let mut corrections: Vec<_> = corrections.iter().collect();
        corrections.sort_by_key(|correction| (correction.is_unsteady, correction.shift));
        for alike in
            corrections.chunk_by(|a, b| (a.shift, a.is_unsteady) == (b.shift, b.is_unsteady))
        {
            let Correction { shift, is_unsteady, ref lines, .. } = *alike[0];
            let names = self.names(alike.iter().map(|correction| correction.node));
            let way = if shift < 0 { "ahead of" } else { "behind" };
            let (text, advice) = if is_unsteady {
                let text = format!(
                    "The clock of {names} drifted or was set during these logs, so it could not be \
                     corrected. Times measured between nodes may be wrong."
                );
                (text, "Keep the clocks in step with NTP, and use logs that cover a shorter time.")
            } else if shift % ZONE_STEP == 0 {
                let minutes = shift.abs() / 60_000;
                let text = format!(
                    "The nodes log in different time zones: the clock of {names} is {}:{:02} hours \
                     {way} the others. Its times were corrected for this report.",
                    minutes / 60,
                    minutes % 60
                );
                (text, USE_JSON)
            } else {
                let text = format!(
                    "The clock of {names} is about {} {way} the others, judging by the order of \
                     events. Its times were corrected for this report, to within about a ping.",
                    length(shift.abs() as f64)
                );
                (text, "Keep the clocks in step with NTP.")
            };
            self.add("clocks", text, advice, alike.iter().map(|correction| correction.node), lines)
                .with("correction", (!is_unsteady).then_some(shift));
        }
    }

    /// Reports a clock that was set back, which shows as a later state with an earlier time in one
    /// node's log.
    pub(super) fn clock_set_back(&mut self) {
        let mut last = HashMap::new();
        let pair = self.timeline.entries.iter().find_map(|line| match line.fact {
            Fact::Applying { state, .. } | Fact::Leaderless { state, .. } => {
                let (before, earlier) = last.insert(line.node, (state, line))?;
                let is_back = state < before
                    || state == before
                        && line.origin.source == earlier.origin.source
                        && line.origin.line < earlier.origin.line;
                (is_back && line.time > earlier.time + 1_000).then_some([line, earlier])
            }
            _ => None,
        });
        if let Some(lines @ [first, _]) = pair {
            let text = format!(
                "The clock of {} went back after {}, as at the end of summer time. Lines from \
                 before and after are mixed up, so this report may be wrong about that hour.",
                self.name(first.node),
                moment(first.time)
            );
            self.add("clocks", text, USE_JSON, [first.node], lines);
        }
    }

    /// Reports what is missing: nodes' logs, an election's start, whole elections, or the rest of a
    /// damaged file.
    pub(super) fn holes(&mut self) {
        let is_second_hand = |spell: &&Spell| {
            spell.serving.zip(spell.new).is_some_and(|(line, reign)| line.node != reign.leader)
        };
        let spells: Vec<_> = self.spells.iter().filter(is_second_hand).collect();
        let lacks_log = |&node: &usize| self.logs.members[node].last_line.is_none();
        // With only one election, the lost leader's log would add little, so it is not asked for.
        let old_leader = self
            .spells
            .first()
            .filter(|_| self.spells.len() == 1)
            .and_then(|spell| spell.old_leader());
        let absent: Vec<_> = self
            .timeline
            .eligible
            .iter()
            .copied()
            .filter(lacks_log)
            .filter(|&node| Some(node) != old_leader)
            .collect();
        if !spells.is_empty() || !absent.is_empty() && !self.spells.is_empty() {
            let mut text = match absent.is_empty() {
                true => "Some lines are missing.".to_owned(),
                false => format!(
                    "There is no log of {}. A leader that only those nodes saw would be missing \
                     from this report.",
                    self.names(absent.iter().copied())
                ),
            };
            if !spells.is_empty() {
                text += &format!(
                    " In {}, the outage is taken to end when a follower applied the new leader's \
                     first state. The leader serves later than that, by a whole publish timeout \
                     if a node does not answer.",
                    self.share(spells.len())
                );
            }
            self.add(
                "partial",
                text,
                "Add the logs of every eligible node.",
                absent,
                spells.first().and_then(|spell| spell.serving),
            );
        }

        if let Some(spell) = self.spells.iter().find(|spell| spell.lost.is_none()) {
            let text = format!(
                "The logs do not show when the election at {} began, so its length is not known.",
                moment(spell.start)
            );
            self.add(
                "partial",
                text,
                "Add the earlier logs.",
                [],
                spell.entries.iter().find(|line| !line.origin.quote.is_empty()),
            );
        }

        // A reign that is followed by another, with no spell to account for its end, means that an
        // election is missing.
        let told: BTreeSet<_> = self
            .spells
            .iter()
            .flat_map(|spell| spell.old.iter().chain(&spell.brief))
            .map(|reign| reign.term)
            .collect();
        let reigns: Vec<_> = self.timeline.reigns.values().collect();
        let jumps: Vec<_> =
            reigns.windows(2).filter(|pair| !told.contains(&pair[0].term)).collect();
        if let Some([before, after]) = jumps.first() {
            let text = format!(
                "Some elections are missing from the logs. The term rose {} with no election \
                 logged, first from {} to {}.",
                super::times(jumps.len()),
                before.term,
                after.term,
            );
            let lines: [Option<&Entry>; 2] = [
                before.serving(),
                after.first.or(after
                    .departures
                    .iter()
                    .copied()
                    .find(|line| line.fact.term().is_some())),
            ];
            self.add(
                "partial",
                text,
                "Add any rotated files and other nodes' logs from that time.",
                [],
                lines.into_iter().flatten(),
            )
            .with("times", jumps.len() as i64);
        }

        for name in &self.logs.damaged {
            let text =
                format!("{name} is cut short or damaged, and was read only up to the damage.");
            self.add("damaged", text, "If the rest matters, fetch the file again.", [], []);
        }
    }
}
