//! The spells without a leader, between one reign that served and the next.
//!
//! Terms, not times, decide what belongs together, since a slow node logs its part late.

use std::collections::{BTreeMap, BTreeSet};

use super::Cause;
use super::entry::{Entry, Fact, Node, Outlook, State, Symptom, Time, during};
use super::read::Member;
use super::reigns::{Ending, Reign, reigns};
use super::states::{Lines, States, states};

/// A follower that runs notices a lost leader within this time of another.
const NOTICING_A_CRASH: Time = 2_000;
const NOTICING_SILENCE: Time = 60_000;

/// The entries of all nodes on one clock, and what follows from them.
pub struct Timeline<'a> {
    pub entries: &'a [Entry],
    pub members: &'a [Member],
    pub states: States<'a>,
    pub reigns: BTreeMap<u64, Reign<'a>>,
    /// The time of the last line, about elections or not.
    end: Time,
}

pub struct Spell<'t, 'a> {
    /// None if the logs begin later.
    pub lost: Option<&'a Entry>,
    pub cause: Cause,
    pub old: Option<&'t Reign<'a>>,
    /// The reign with which it ends, or one that was committed but has not served yet.
    pub new: Option<&'t Reign<'a>>,
    pub serving: Option<&'a Entry>,
    /// The reigns in between, which ended in a term bump or before they served.
    pub brief: Vec<&'t Reign<'a>>,
    /// The first states that were computed during it, in order of their terms.
    pub wins: Vec<&'a Entry>,
    pub old_term: Option<u64>,
    pub last_term: Option<u64>,
    /// The times that the logs show it to have lasted.
    pub start: Time,
    pub end: Time,
    pub entries: &'a [Entry],
}

impl Spell<'_, '_> {
    pub fn old_leader(&self) -> Option<Node> {
        let named = self.lost.and_then(|line| match line.fact {
            Fact::Lost { leader, .. } => Some(leader),
            _ => None,
        });
        self.old.map(|old| old.leader).or(named)
    }

    pub fn terms(&self) -> Option<u64> {
        Some(self.last_term?.saturating_sub(self.old_term?))
    }
}

impl<'a> Timeline<'a> {
    pub fn new(entries: &'a [Entry], members: &'a [Member], end: Time) -> Self {
        let states = states(entries);
        Self { entries, members, reigns: reigns(entries, &states), states, end }
    }

    pub fn spells(&self) -> Vec<Spell<'_, 'a>> {
        let (mut spells, mut old, mut brief) = (Vec::new(), None, Vec::new());
        for reign in self.reigns.values() {
            let is_brief =
                reign.first.is_some() && (reign.serving().is_none() || reign.is_bumped());
            // Only within a spell does a brief reign not count.
            if is_brief && (!brief.is_empty() || self.spell(old, Some(reign), Vec::new()).is_some())
            {
                brief.push(reign);
            } else {
                spells.extend(self.spell(old, Some(reign), std::mem::take(&mut brief)));
                old = Some(reign);
            }
        }
        spells.extend(self.spell(old, None, brief));
        spells
    }

    /// The spell between two reigns, if the logs show one. None stands for either end of the logs.
    fn spell<'t>(
        &'t self,
        old: Option<&'t Reign<'a>>,
        next: Option<&'t Reign<'a>>,
        mut brief: Vec<&'t Reign<'a>>,
    ) -> Option<Spell<'t, 'a>> {
        let wins = self.wins(old, next);
        let serving = next.and_then(Reign::serving);
        let until = next.map_or(Time::MAX, Reign::first_seen);
        let between = during(self.entries, old.map_or(Time::MIN, Reign::last_seen), until);
        let ending = old.and_then(Reign::ending).filter(|ending| ending.line.time <= until);
        if wins.is_empty() && brief.is_empty() && !self.is_shown((old, next), ending, between) {
            return None;
        }

        let first_win = wins.iter().map(|line| line.time).min().unwrap_or(until);
        let ending = ending.or_else(|| beginning(during(between, Time::MIN, first_win), old));
        let first_sign = || {
            between
                .iter()
                .find(|line| is_sign(line))
                .or(brief.first().and_then(|reign| reign.first))
        };
        let start = ending
            .map(|ending| ending.line)
            .or_else(first_sign)
            .map_or(until.min(self.end), |line| line.time);
        let end = match (serving, next) {
            (Some(serving), _) => serving.time,
            (None, None) => self.end,
            // The logs have a hole, and only lines of its own terms show how long it went on.
            (None, Some(next)) => {
                let is_own = |line: &&Entry| line.fact.term().is_some_and(|term| term < next.term);
                between.iter().rfind(is_own).map_or(start, |line| line.time)
            }
        };
        let entries = during(self.entries, start, end);

        let waiting = brief.pop_if(|reign| next.is_none() && reign.ending().is_none());
        let new = next.filter(|_| serving.is_some()).or(waiting);
        let highest = || entries.iter().filter_map(|line| line.fact.term()).max();
        Some(Spell {
            lost: ending.map(|ending| ending.line),
            cause: match ending {
                Some(Ending { cause: Cause::Unknown, .. }) | None => self.hindsight(old, new),
                Some(ending) => ending.cause,
            },
            old,
            new,
            serving,
            brief,
            wins,
            old_term: old.map(|old| old.term).or_else(|| entries.iter().find_map(stored_term)),
            last_term: serving.and(new).map(|new| new.term).or_else(highest),
            start,
            end: end.max(start),
            entries,
        })
    }

    fn wins(&self, old: Option<&Reign>, next: Option<&Reign>) -> Vec<&'a Entry> {
        let end_of = |term| State { term, version: u64::MAX };
        let (after, last) =
            (old.map_or(0, |old| old.term), next.map_or(u64::MAX, |next| next.term));
        let computed =
            self.states.range(end_of(after)..=end_of(last)).filter_map(|(_, lines)| lines.computed);
        computed.filter(|line| matches!(line.fact, Fact::Won(_))).collect()
    }

    /// Whether there was a spell, though no winner's log is there to say so. A node that merely
    /// starts, or finds its way back, also logs a new leader.
    fn is_shown(
        &self,
        reigns: (Option<&Reign>, Option<&Reign>),
        ending: Option<Ending>,
        between: &[Entry],
    ) -> bool {
        let boots = || between.iter().filter(|line| line.fact == Fact::Booting);
        let is_loss = |line: &Entry| matches!(line.fact, Fact::Lost { .. } | Fact::VainVote { .. });
        match (reigns, ending) {
            ((Some(old), None), Some(ending)) => !self.is_still_followed(old, ending),
            ((Some(old), None), None) => {
                boots().any(|line| line.node == old.leader) && between.iter().any(is_sign)
            }
            ((Some(_), Some(_)), Some(_)) => true,
            ((_, Some(next)), _) if next.first.is_none() => false,
            // A follower can go straight from one leader to the next, with no line between.
            ((Some(_), Some(_)), None) => boots().next().is_none(),
            ((None, Some(next)), _) => {
                let is_older =
                    |line| stored_term(line).is_some_and(|term| (1..next.term).contains(&term));
                between.iter().any(|line| is_loss(line) || is_older(line))
            }
            ((None, None), _) => between.iter().any(|line| is_loss(line) || is_sign(line)),
        }
    }

    /// What the next leader's reign says of why the last one ended.
    fn hindsight(&self, old: Option<&Reign>, new: Option<&Reign<'a>>) -> Cause {
        let Some((old, new)) = old.zip(new) else { return Cause::Unknown };
        let is_unhealthy =
            |line: &&Entry| matches!(line.fact, Fact::Lost { why: Symptom::Unhealthy, .. });
        if old.last_departures.iter().any(is_unhealthy) {
            return Cause::Unknown;
        }
        if old.leader == new.leader
            && old.ending().is_some_and(|ending| !matches!(ending.line.fact, Fact::Lost { .. }))
        {
            return Cause::StoodDown;
        }
        let removal = self.second_state(new).and_then(|lines| lines.computed);
        let lines = removal.map_or(&[][..], |line| during(self.entries, line.time, line.time));
        let reasons = lines.iter().filter_map(|line| match line.fact {
            Fact::Removed { peer, why, .. } if peer == old.leader => Some(Cause::from(why)),
            _ => None,
        });
        reasons.into_iter().find(|&cause| cause != Cause::Unknown).unwrap_or(Cause::Unknown)
    }

    /// The state straight after a reign's first, with which it removes a dead leader.
    pub fn second_state(&self, reign: &Reign) -> Option<&Lines<'a>> {
        let first = reign.first_state()?;
        self.states.get(&State { version: first.version + 1, ..first })
    }

    /// The lines of a spell, and of the publication that follows it.
    pub fn aftermath(&self, spell: &Spell) -> &'a [Entry] {
        let second = spell.new.and_then(|reign| self.second_state(reign));
        let applied = second.and_then(|lines| lines.own.or(lines.followers.last().copied()));
        during(self.entries, spell.start, applied.map_or(spell.end, |line| line.time))
    }

    /// Whether any node logged on, well after another had lost the leader, and did not give it up.
    /// Had that leader died or lost its quorum, all would have noticed.
    fn is_still_followed(&self, reign: &Reign, ending: Ending) -> bool {
        let is_away = |line: &&Entry| {
            matches!(line.fact, Fact::Booting | Fact::Stopping | Fact::NoLeader { .. })
        };
        let away = during(self.entries, reign.alive, Time::MAX).iter().filter(is_away);
        let gone: BTreeSet<Node> =
            reign.last_departures.iter().copied().chain(away).map(|line| line.node).collect();
        let wait = if ending.cause == Cause::Crash { NOTICING_A_CRASH } else { NOTICING_SILENCE };
        let stays = |(node, member): (Node, &Member)| {
            !gone.contains(&node)
                && member.last_line.is_some_and(|line| line.0 > ending.line.time + wait)
        };
        !gone.contains(&reign.leader) && self.members.iter().enumerate().any(stays)
    }

    /// The nodes that can be elected. One whose roles no line gives counts if it has led.
    pub fn eligible(&self) -> impl Iterator<Item = Node> {
        let leaders: BTreeSet<_> = self.reigns.values().map(|reign| reign.leader).collect();
        let is_eligible =
            move |&node: &Node| self.members[node].is_eligible.unwrap_or(leaders.contains(&node));
        (0..self.members.len()).filter(is_eligible)
    }
}

/// Whether a line shows that some node had no leader.
fn is_sign(line: &Entry) -> bool {
    matches!(line.fact, Fact::NoLeader { .. } | Fact::Won(_) | Fact::VainVote { .. })
}

/// What began a spell whose lines these are, if no reign is seen to end with it.
fn beginning<'a>(lines: &'a [Entry], old: Option<&Reign>) -> Option<Ending<'a>> {
    lines.iter().find_map(|line| match line.fact {
        Fact::Booting => Some(Ending { line, cause: Cause::Start }),
        Fact::Lost { why, .. } if old.is_none() => Some(Ending { line, cause: why.into() }),
        _ => None,
    })
}

/// The term of the last leader, as a node with none tells it. In a new cluster that is 0.
fn stored_term(line: &Entry) -> Option<u64> {
    match line.fact {
        Fact::NoLeader { outlook: Outlook::Unformed, .. } | Fact::Won(State { term: 1, .. }) => {
            Some(0)
        }
        Fact::NoLeader { outlook: Outlook::Quorum | Outlook::NoQuorum, accepted_term, .. } => {
            Some(accepted_term)
        }
        _ => None,
    }
}
