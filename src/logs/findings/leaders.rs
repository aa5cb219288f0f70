//! Findings on why leaders were lost.

use super::{Case, length};
use crate::estimate::quantile::median;
use crate::logs::Cause;
use crate::logs::entry::{Entry, Exit, Fact, Symptom};
use crate::logs::spells::Spell;

type Test = fn(Fact) -> bool;

/// The ways in which a leader gives up office. Each has the kind of finding, a test of the spell's
/// first line, the words for what happened, and the advice.
const EXITS: [(&str, Test, &str, &str); 4] = [
    (
        "unhealthy",
        |fact| matches!(fact, Fact::Lost { why: Symptom::Unhealthy, .. }),
        "reported itself as unhealthy",
        "It could not write to its data path: look at that disk.",
    ),
    (
        "stood_down",
        |fact| matches!(fact, Fact::Leaderless { why: Exit::FailedPublication, .. }),
        "stood down, as it could not commit a state",
        "Too few eligible nodes stored it in time: look at their disks, and at the network.",
    ),
    (
        "stood_down",
        |fact| matches!(fact, Fact::Leaderless { why: Exit::Abdicated, .. }),
        "abdicated",
        "That is what a voting configuration exclusion asks for, so there is nothing to mend.",
    ),
    (
        "stood_down",
        |fact| {
            matches!(
                fact,
                Fact::Leaderless { why: Exit::HigherTerm, .. }
                    | Fact::Lost { why: Symptom::Refused, .. }
            )
        },
        "stood down",
        "A node that returns with a higher term can force that. Its own log has the reason.",
    ),
];

fn first_lines<'a>(spells: &[&Spell<'_, 'a>]) -> impl Iterator<Item = &'a Entry> {
    spells.iter().filter_map(|spell| spell.lost).take(2)
}

impl<'a> Case<'_, '_, 'a> {
    /// Such as "2 of the 5 elections, the leader (a and b)".
    fn whose(&self, spells: &[&Spell]) -> String {
        let leaders = self.names(spells.iter().filter_map(|spell| spell.old_leader()));
        format!("{}, the leader ({leaders})", self.share(spells.len()))
    }

    pub(super) fn silent_leaders(&mut self) {
        let spells = self.those(|spell| spell.cause == Cause::Silent);
        if spells.is_empty() {
            return;
        }
        let mut text = format!(
            "A silent leader: before {} stopped answering with its connections open, as in a \
             long pause or a network fault. The outage began well before it was declared lost: \
             with the default checks, about 32 s earlier.",
            self.whose(&spells),
        );
        // The new leader's line on still waiting for the old one, which is a member until removed.
        let complaint = |spell: &&Spell<'_, 'a>| {
            let waits_for = |peer| Some(peer) == spell.old_leader();
            let mut lines = spell.entries.iter();
            lines.find(|line| matches!(line.fact, Fact::Waiting { peer, .. } if waits_for(peer)))
        };
        let wait = |spell: &&Spell<'_, 'a>| {
            complaint(spell).and(Some((spell.serving?.time - spell.new?.won?.time) as f64))
        };
        if let Some(wait) = median(spells.iter().filter_map(wait).collect()) {
            text += &format!(
                " The next leader's first publication then waited {} for it.",
                length(wait)
            );
        }
        let advice = "Look for garbage collection, a stalled host or lost packets at that time. \
             Election timers do not help. Lower values of cluster.publish.timeout and \
             cluster.fault_detection.leader_check.timeout shorten the waits, but a healthy leader \
             then survives only shorter pauses; `splitvote tune --failure silent` weighs that.";
        let lines = first_lines(&spells).chain(spells.iter().find_map(complaint));
        self.add("silent_leader", text, advice, lines);
    }

    pub(super) fn crashes(&mut self) {
        let is_stopped = |spell: &Spell| self.shutdown(spell.old_leader()?, spell.start);
        let stopped =
            self.those(|spell| spell.cause == Cause::Crash && is_stopped(spell).is_some());
        let crashed =
            self.those(|spell| spell.cause == Cause::Crash && is_stopped(spell).is_none());
        if let Some(first) = stopped.first() {
            let text =
                format!("Before {} was shut down, which hands nothing over.", self.whose(&stopped));
            let advice = "To have it abdicate first, add a voting configuration exclusion for it \
                 before you stop it.";
            let lines = is_stopped(first).into_iter().chain(first.lost);
            self.add("shutdown", text, advice, lines);
        }
        if !crashed.is_empty() {
            let text =
                format!("Before {} was lost as its connections closed.", self.whose(&crashed));
            let advice = "Its own log and its host's tell whether it crashed, was killed or \
                 lost the network.";
            self.add("crash", text, advice, first_lines(&crashed));
        }
    }

    pub(super) fn exits(&mut self) {
        for (kind, test, story, advice) in EXITS {
            let spells = self.those(|spell| {
                spell.lost.is_some_and(|line| test(line.fact))
                    && (kind == "unhealthy" || spell.cause == Cause::StoodDown)
            });
            if !spells.is_empty() {
                let text = format!("Before {} {story}.", self.whose(&spells));
                self.add(kind, text, advice, first_lines(&spells));
            }
        }
    }
}
