//! Findings on why electing a leader took long.

use std::collections::{BTreeSet, HashMap};

use super::costs::SLOW;
use super::{Finding, Inquiry, length, moment, times};
use crate::failover::EventKind;
use crate::logs::entry::{Entry, Fact, Outlook, during};
use crate::logs::gaps::is_computing_loop;
use crate::logs::spells::{Spell, WARNING};
use crate::logs::timings::Measure;

fn lasted(spell: &Spell) -> f64 {
    (spell.end - spell.start) as f64
}

/// Describes the first of `spells`, which must be the longest, as in "It began at 2026-01-02
/// 03:04:05 and took 2.0 s and 7 terms".
fn longest(spells: &[&Spell]) -> String {
    let (spell, subject) = (spells[0], if spells.len() > 1 { "The longest" } else { "It" });
    let terms = spell.terms().filter(|&terms| terms > 1);
    format!(
        "{subject} began at {} and took {}{}{}.",
        moment(spell.start),
        if spell.serving.and(spell.lost).is_some() { "" } else { "at least " },
        length(lasted(spell)),
        terms.map_or(String::new(), |terms| format!(" and {terms} terms")),
    )
}

impl Finding {
    /// Records how many `spells` there are, and the length and terms of the first and longest.
    pub(super) fn about(&mut self, spells: &[&Spell]) -> &mut Self {
        self.with("elections", spells.len() as i64)
            .with("longest", spells[0].end - spells[0].start)
            .with("terms", spells[0].terms().map(|terms| terms as i64))
    }
}

fn outlook(line: &Entry) -> Option<Outlook> {
    match line.fact {
        Fact::NoLeader { outlook, .. } => Some(outlook),
        _ => None,
    }
}

impl<'c, 't, 'a> Inquiry<'c, 't, 'a> {
    /// The spells that pass a test, the longest first.
    pub(super) fn those(&self, test: impl Fn(&Spell) -> bool) -> Vec<&'c Spell<'t, 'a>> {
        let mut spells: Vec<_> = self.spells.iter().filter(|spell| test(spell)).collect();
        spells.sort_by_key(|spell| spell.start - spell.end);
        spells
    }

    pub(super) fn no_quorum(&mut self) {
        let kinds = [
            (
                Outlook::NoQuorum,
                "no_quorum",
                "No quorum",
                "could not find enough eligible nodes to hold an election",
                "Election timers do not help. Start the missing nodes with their data, or repair \
                 the network to them. The log line lists the nodes that were found.",
            ),
            (
                Outlook::Unformed,
                "unformed",
                "Not formed",
                "had never been in a cluster, and could not find the nodes to form one",
                "If this does not end by itself, check discovery.seed_hosts. Also check that the \
                 list of initial nodes matches each node's node.name.",
            ),
        ];
        for (wanted, kind, title, story, advice) in kinds {
            let says_so = |line: &&Entry| outlook(line) == Some(wanted);
            let spells = self.those(|spell| {
                let is_hope = |line: &Entry| {
                    matches!(line.fact, Fact::Won(_)) || outlook(line) == Some(Outlook::Quorum)
                };
                let earlier =
                    during(self.timeline.entries, spell.start - WARNING - 1_000, spell.start - 1);
                // A node that gave the same warning before the spell was already cut off.
                let is_outside = |node| {
                    spell.old.is_some()
                        && earlier.iter().any(|line| line.node == node && says_so(&line))
                };
                let has_leader = |time| {
                    spell.brief.iter().chain(&spell.new).any(|reign| {
                        reign.first.is_some_and(|first| first.time <= time)
                            && reign.ending().is_none_or(|ending| time < ending.line.time)
                    })
                };
                // A warning counts only if the whole cluster lacked a quorum. If there was a
                // leader, or a recent win or report of a quorum, this node was merely cut off.
                spell.entries.iter().filter(says_so).any(|line| {
                    !has_leader(line.time)
                        && !is_outside(line.node)
                        && !during(spell.entries, line.time - WARNING, line.time)
                            .iter()
                            .any(is_hope)
                })
            });
            let Some(worst) = spells.first() else { continue };
            let lines: Vec<_> = worst.entries.iter().filter(says_so).collect();
            let text = format!(
                "{title}: in {}, {} {story}. {}",
                self.share(spells.len()),
                self.names(lines.iter().map(|line| line.node)),
                longest(&spells)
            );
            let nodes = lines.iter().map(|line| line.node);
            self.add(kind, text, advice, nodes, [lines[0], lines[lines.len() - 1]]).about(&spells);
        }
    }

    /// Reports a stall: a node warns twice with a quorum and the same term, though its election
    /// timer should have fired in between and raised the term.
    pub(super) fn stall(&mut self) {
        let mut last = HashMap::new();
        let lines = self.spells.iter().flat_map(|spell| spell.entries);
        let pair = lines.into_iter().find_map(|line| match line.fact {
            Fact::NoLeader { outlook: Outlook::Quorum, term, .. } => {
                let earlier =
                    last.insert(line.node, line).filter(|earlier| earlier.fact == line.fact)?;
                Some((earlier, line, term))
            }
            Fact::NoLeader { .. } => last.remove(&line.node).and(None),
            Fact::Won(_) | Fact::Applying { .. } => {
                last.clear();
                None
            }
            _ => None,
        });
        let Some((first, second, term)) = pair else { return };
        let text = format!(
            "A stall: at {}, {} had found enough nodes to hold an election, but none began. It \
             stayed in term {term} for {} or more. Either its election timer had stopped, which \
             happens if a leader dies while its last state is being applied, or the other nodes \
             refused to vote for it.",
            moment(first.time),
            self.name(first.node),
            length((second.time - first.time) as f64),
        );
        let advice = format!(
            "Restart one eligible node, which starts the timers again. To see which of the two \
             happened, {}.",
            self.turn_on("cluster.coordination")
        );
        self.add("stall", text, advice, [first.node], [first, second])
            .with("term", term as i64)
            .with("duration", second.time - first.time);
    }

    pub(super) fn loops(&mut self) {
        let spells = self.those(|spell| spell.is_loop(self.timeline));
        let Some(&worst) = spells.first() else { return };
        let (share, longest) = (self.share(spells.len()), longest(&spells));
        let mut text = format!(
            "An election loop: in {share}, the nodes voted again and again, and no winner lasted. \
             {longest}"
        );
        let mut advice = "Raise cluster.election.initial_timeout well above the time that a new \
             leader needs to publish its first state."
            .to_owned();
        let computing = self.computing().filter(|_| self.quicker_win().is_none());
        let cost = match (computing, self.typical(Measure::Pace)) {
            (Some((millis, _)), _) => {
                (millis >= SLOW).then(|| format!("That takes about {}", length(millis)))
            }
            (None, pace) => {
                pace.map(|(pace, _)| format!("Each winner computed one every {}", length(pace)))
            }
        };
        if let Some(cost) = cost.filter(|_| is_computing_loop(worst)) {
            text += &format!(
                " The cause is slow computation: the other nodes learn of a winner only after it \
                 has computed its first cluster state. {cost}, and they start the next election \
                 before it is done."
            );
        } else {
            advice += &format!(
                " These logs do not show what delayed the winners. To find out, {}.",
                self.turn_on("cluster.service")
            );
        }
        let is_shown = |line: &&Entry| matches!(line.fact, Fact::Won(_) | Fact::Failed);
        let lines = worst.lost.into_iter().chain(worst.entries.iter().filter(is_shown).take(2));
        let lines = lines.chain(worst.serving.or(worst.wins.last().copied()));
        self.add("loop", text, advice, worst.wins.iter().map(|win| win.node), lines).about(&spells);
    }

    pub(super) fn unended(&mut self) {
        let Some(spell) = self.spells.last().filter(|spell| spell.serving.is_none()) else {
            return;
        };
        let elected = spell.new.map_or(String::new(), |reign| {
            format!(
                " {} had been elected, but had not finished its first publication.",
                self.name(reign.leader)
            )
        });
        let text = format!(
            "The cluster still has no leader where the logs end. They show this outage from {}, for \
             {}.{elected}",
            moment(spell.start),
            length(lasted(spell))
        );
        let last = spell.entries.iter().rfind(|line| !line.origin.quote.is_empty());
        self.add(
            "unended",
            text,
            "If you have later logs, or logs of other nodes, add them.",
            spell.new.map(|reign| reign.leader),
            spell.lost.into_iter().chain(last),
        )
        .about(&[spell]);
    }

    /// Reports duels, which are spells with several candidates that are not loops, and term bumps.
    pub(super) fn duels(&mut self) {
        let candidate = |line: &Entry| match line.fact {
            Fact::Won(state) => Some((line.node, state.term)),
            Fact::VainVote { candidate, term } => Some((candidate, term)),
            Fact::Step { kind: EventKind::Election, term, .. } => Some((line.node, term)),
            _ => None,
        };
        let rivals = |spell: &Spell| -> BTreeSet<_> {
            let standing = spell
                .entries
                .iter()
                .filter_map(candidate)
                .filter(|&(_, term)| Some(term) > spell.old_term);
            standing.map(|(node, _)| node).chain(spell.new.map(|reign| reign.leader)).collect()
        };
        let spells = self.those(|spell| !spell.is_loop(self.timeline) && rivals(spell).len() > 1);
        if let Some(&worst) = spells.first() {
            let (share, longest) = (self.share(spells.len()), longest(&spells));
            let names = self.names(rivals(worst));
            let text = format!(
                "A duel: in {share}, several nodes asked for votes at the same time. {longest} The \
                 candidates were {names}."
            );
            let advice = "Duels are common with the default timers, and do no harm while they are \
                 short. Longer election timers make them rarer.";
            let mut seen = BTreeSet::new();
            let is_new = |line: &&Entry| {
                !line.origin.quote.is_empty()
                    && candidate(line).is_some_and(|(node, _)| seen.insert(node))
            };
            self.add(
                "duel",
                text,
                advice,
                rivals(worst),
                worst.entries.iter().filter(is_new).take(3).chain(worst.serving),
            )
            .about(&spells);
        }

        let bumps =
            || self.spells.iter().flat_map(|spell| &spell.brief).filter(|reign| reign.is_bumped());
        if let Some(reign) = bumps().next() {
            let text = format!(
                "A term bump: {}, a new leader held another election right after it had begun \
                 to serve. A leader does this if some node voted for another candidate.",
                times(bumps().count()),
            );
            let lines = reign.serving().into_iter().chain(reign.ending().map(|ending| ending.line));
            let (advice, count) = ("Longer election timers make it rarer.", bumps().count());
            let leaders: Vec<_> = bumps().map(|reign| reign.leader).collect();
            self.add("term_bump", text, advice, leaders, lines).with("times", count as i64);
        }
    }
}
