//! The result of reading logs, and the steps that lead to it from the entries.

use super::changes::{Change, RECENT, last_change};
use super::entry::{Fact, Node, Time};
use super::findings::{self, Finding};
use super::gaps::all_gaps;
use super::read::Logs;
use super::spells::{Spell, Timeline};
use super::timings::Timings;
use super::{clocks, trace};
use crate::error::{Error, Result};
use crate::failover::Event;
use crate::model::server::Server;

/// The elections in a cluster's logs. Times are milliseconds since 1970, and nodes are indices
/// into [`Self::nodes`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct History {
    /// One for each spell without a leader, in order.
    pub elections: Vec<Election>,
    /// What happened and why, with the most serious first.
    pub findings: Vec<Finding>,
    /// The name of each node that the logs mention, the eligible ones first.
    pub nodes: Vec<String>,
    /// How many of the nodes are eligible to lead.
    pub eligible: usize,
    /// The server and its version, if a node logged that, which it does when it starts.
    pub server: Option<Server>,
    /// Whether some time stamps named their zone. If none did, they were all read as UTC.
    pub is_zoned: bool,
    /// "opensearch" or "elasticsearch", which the loggers' names show even without a version.
    #[cfg(feature = "python")]
    pub(crate) product: &'static str,
    /// How many nodes were eligible at the last election. Unlike `eligible`, this leaves out nodes
    /// that others have replaced.
    #[cfg(feature = "python")]
    pub(crate) size: usize,
    /// The first of the `elections` that show the cluster as it was last seen.
    #[cfg(feature = "python")]
    pub(crate) first_recent: usize,
    /// The times in those.
    pub(crate) timings: Timings,
}

/// A period without a leader, however many terms it took. Times are milliseconds since 1970, and
/// nodes are indices into [`History::nodes`]. What the logs do not show is `None`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Election {
    /// When a survivor first declared the leader failed, the leader stood down, or a node started.
    pub lost: Option<i64>,
    /// When the new leader began to apply its first state or, if the leader's log is missing, when
    /// a follower did.
    pub serving: Option<i64>,
    /// The leader before.
    pub old_leader: Option<usize>,
    /// The leader after.
    pub leader: Option<usize>,
    /// How many terms it took: the last term minus the old leader's.
    pub terms: Option<u64>,
    /// Whether it took so many terms that it counts as a loop.
    pub is_loop: bool,
    /// Why the old leader was lost.
    pub cause: Cause,
    /// Its events, in milliseconds from its start and with the server's own terms.
    pub trace: Vec<Event>,
    /// The first and last time at which the logs show it under way.
    pub span: (i64, i64),
}

impl Election {
    /// From `lost` to `serving`, in milliseconds.
    pub fn duration(&self) -> Option<i64> {
        Some(self.serving? - self.lost?)
    }
}

/// Why a cluster was without a leader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The leader's connections closed.
    Crash,
    /// The leader stopped answering, so its followers' checks timed out.
    Silent,
    /// The nodes had just started, and had no leader yet.
    Start,
    /// The leader abdicated, met a higher term, or could not commit a state.
    StoodDown,
    /// The logs do not say, or name another reason.
    Unknown,
}

impl Cause {
    /// Its name in a table of elections.
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Silent => "silent",
            Self::Start => "start",
            Self::StoodDown => "stood_down",
            Self::Unknown => "unknown",
        }
    }
}

impl History {
    pub(super) fn of(mut logs: Logs) -> Result<Self> {
        refuse_two_leaders(&logs)?;
        let corrections = clocks::align(&mut logs);
        let timeline = Timeline::new(&logs.entries, &logs.members, logs.span);
        let spells = timeline.spells();

        // Nodes were numbered as they were met. `places` renumbers them for users: the eligible
        // ones first, and then by name.
        let mut is_eligible = vec![false; logs.members.len()];
        timeline.eligible.iter().for_each(|&node| is_eligible[node] = true);
        let mut order: Vec<Node> = (0..logs.members.len()).collect();
        order.sort_by_key(|&node| {
            // So that node-2 comes before node-10.
            let name = &logs.members[node].name;
            (
                !is_eligible[node],
                name.trim_end_matches(|c: char| c.is_ascii_digit()),
                name.len(),
                name,
            )
        });
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &node)| places[node] = place);

        let election = |spell: &Spell| {
            let time = |line: Option<&super::entry::Entry>| line.map(|line| line.time);
            let (lost, serving): (Option<Time>, _) = (time(spell.lost), time(spell.serving));
            Election {
                lost,
                serving,
                old_leader: spell.old_leader().map(|node| places[node]),
                leader: spell.new.map(|reign| places[reign.leader]),
                terms: spell.terms(),
                is_loop: spell.is_loop(&timeline),
                cause: spell.cause,
                trace: trace::trace(spell, &places),
                span: (spell.start, spell.end),
            }
        };
        let change = last_change(&timeline, &spells);
        let first =
            change.map_or(0, |change| change.spell).max(spells.len().saturating_sub(RECENT));
        let since = if first == 0 { Time::MIN } else { spells[first].start };
        let gaps = all_gaps(&timeline, &spells[first..], since);
        let timings = Timings::of(&gaps, &timeline, &spells[first..]);
        // Findings say what went wrong, so they are about the slower period.
        let gaps = match change {
            Some(Change { is_slower: false, spell, .. }) => {
                all_gaps(&timeline, &spells[..spell], Time::MIN)
            }
            _ => gaps,
        };
        Ok(Self {
            elections: spells.iter().map(election).collect(),
            findings: findings::findings(&logs, &timeline, &spells, gaps, change, &corrections),
            nodes: order.iter().map(|&node| logs.members[node].name.clone()).collect(),
            eligible: timeline.eligible.len(),
            #[cfg(feature = "python")]
            size: size(&timeline, spells.last()),
            server: logs.server,
            is_zoned: logs.members.iter().any(|m| m.last_line.is_some_and(|line| line.1))
                || logs.entries.iter().any(|entry| entry.is_zoned),
            #[cfg(feature = "python")]
            product: logs.product,
            #[cfg(feature = "python")]
            first_recent: first,
            timings,
        })
    }
}

/// Counts the nodes that were eligible at the last election. One that was removed before it is left
/// out, unless it was added again, or leads or logs afterwards.
#[cfg(feature = "python")]
fn size(timeline: &Timeline, last: Option<&Spell>) -> usize {
    let start = last.map_or(Time::MAX, |spell| spell.start);
    let mut gone = std::collections::HashSet::new();
    for line in timeline.entries {
        match line.fact {
            // A leader that has been cut off computes the removal of the others, but in vain.
            Fact::Removed { peer, state, .. }
                if line.time < start && timeline.states[&state].committed().is_some() =>
            {
                _ = gone.insert(peer)
            }
            Fact::Added(peer) if line.time < start => _ = gone.remove(&peer),
            Fact::Lost { leader: peer, .. } | Fact::Applying { leader: peer, .. }
                if line.time >= start =>
            {
                _ = gone.remove(&peer)
            }
            _ => {}
        }
        if line.time >= start {
            gone.remove(&line.node);
        }
    }
    timeline.eligible.iter().filter(|node| !gone.contains(node)).count()
}

/// Refuses logs that give one term two leaders, which cannot happen within one cluster.
fn refuse_two_leaders(logs: &Logs) -> Result<()> {
    let mut leaders = std::collections::HashMap::new();
    for entry in &logs.entries {
        let (leader, term) = match entry.fact {
            Fact::Won(state) => (entry.node, state.term),
            Fact::Applying { leader, state, .. } => (leader, state.term),
            _ => continue,
        };
        let (first, earlier) = *leaders.entry(term).or_insert((leader, entry));
        if first != leader {
            let [(one, here), (other, there)] =
                [(first, earlier), (leader, entry)].map(|(node, line)| {
                    let origin = &line.origin;
                    (
                        &logs.members[node].name,
                        format!("{}:{}", logs.sources[origin.source], origin.line),
                    )
                });
            return Err(Error::Invalid(format!(
                "term {term} is led by {one} at {here} and by {other} at {there}. So these are \
                 the logs of different clusters, or of one that was formed anew. Pass those of \
                 one"
            )));
        }
    }
    Ok(())
}
