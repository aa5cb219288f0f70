//! Puts what the logs show into words, with the lines that show it and what to do next.
//!
//! Each check is a method of `Inquiry`. `elections` says why an election took long, `leaders` why a
//! leader was lost, `costs` which work was slow, `members` which nodes dropped out, and `reading`
//! what is wrong with the logs themselves.

mod costs;
mod elections;
mod leaders;
mod members;
mod reading;

use std::collections::BTreeMap;

use super::changes::Change;
use super::clocks::Correction;
use super::entry::{Entry, Fact, Node, Time, during};
use super::gaps::Gap;
use super::read::Logs;
use super::spells::{Spell, Timeline};
use super::timings::Measure;
use crate::estimate::quantile::median;

/// The most lines that a finding cites, and the most nodes that it names.
const MOST_LINES: usize = 4;
const MOST_NAMES: usize = 5;
/// For this long after an election, its leader may still be waiting for nodes that were lost.
const AFTERMATH: Time = 60_000;
/// A node that is shut down is gone within this time.
const STOPPING: Time = 120_000;

/// Something that the logs show.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// A name for programs, such as `"loop"` or `"no_quorum"`. The manual lists them.
    pub kind: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What happened.
    pub text: String,
    /// What to do next, or how to learn more.
    pub advice: String,
    /// A few of the lines that show it.
    pub lines: Vec<Line>,
    /// The figures in `text`, by name. Times are milliseconds.
    pub numbers: BTreeMap<&'static str, i64>,
    /// The names of the nodes that it is about.
    pub nodes: Vec<String>,
}

impl Finding {
    /// Records a figure, if it is known.
    fn with(&mut self, name: &'static str, value: impl Into<Option<i64>>) -> &mut Self {
        self.numbers.extend(value.into().map(|value| (name, value)));
        self
    }
}

/// How much a [`Finding`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// It kept the cluster without a leader for long, or still does.
    Error,
    /// It cost time or may cause an outage, or it puts the other findings in doubt.
    Warning,
    /// It is normal, and needs no action.
    Info,
}

impl Severity {
    pub(crate) fn of(kind: &str) -> Self {
        match kind {
            "no_quorum" | "unformed" | "stall" | "loop" | "unended" | "silent_leader" => {
                Self::Error
            }
            "no_election" | "shutdown" | "duel" | "term_bump" | "faster" => Self::Info,
            _ => Self::Warning,
        }
    }

    /// Its name in reports: "error", "warning" or "info".
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }
}

/// A line of a log.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// The name under which its log was read.
    pub source: String,
    /// Its line number, counted from 1.
    pub number: u64,
    /// Its time, its node and its message, shortened.
    pub text: String,
}

/// All that is known from the logs, and the findings so far.
struct Inquiry<'c, 't, 'a> {
    logs: &'a Logs,
    timeline: &'t Timeline<'a>,
    spells: &'c [Spell<'t, 'a>],
    gaps: Vec<Gap<'a>>,
    found: Vec<Finding>,
}

pub(super) fn findings<'t, 'a>(
    logs: &'a Logs,
    timeline: &'t Timeline<'a>,
    spells: &[Spell<'t, 'a>],
    gaps: Vec<Gap<'a>>,
    change: Option<Change>,
    corrections: &[Correction],
) -> Vec<Finding> {
    let mut inquiry = Inquiry { logs, timeline, spells, gaps, found: Vec::new() };
    // Findings are reported in this order, so the most serious come first.
    inquiry.no_election();
    inquiry.no_quorum();
    inquiry.stall();
    inquiry.loops();
    inquiry.unended();
    inquiry.silent_leaders();
    inquiry.crashes();
    inquiry.exits();
    inquiry.slow_work();
    inquiry.changed_costs(change);
    inquiry.overdue_publications();
    inquiry.duels();
    inquiry.dropouts();
    inquiry.clocks(corrections);
    inquiry.clock_set_back();
    inquiry.holes();
    inquiry.found
}

impl<'a> Inquiry<'_, '_, 'a> {
    /// Adds a finding about these `nodes`, which cites the first few distinct `lines`.
    fn add<'e>(
        &mut self,
        kind: &'static str,
        text: String,
        advice: impl Into<String>,
        nodes: impl IntoIterator<Item = Node>,
        lines: impl IntoIterator<Item = &'e Entry>,
    ) -> &mut Finding {
        let cite = |entry: &Entry| Line {
            source: self.logs.sources[entry.origin.source].clone(),
            number: entry.origin.line,
            text: format!(
                "{} [{}] {}",
                &stamp(entry.time)[11..],
                self.name(entry.node),
                entry.origin.quote
            ),
        };
        let mut cited: Vec<Line> = Vec::new();
        for line in lines.into_iter().map(cite) {
            if cited.len() == MOST_LINES {
                break;
            } else if !cited.contains(&line) {
                cited.push(line);
            }
        }
        self.found.push(Finding {
            kind,
            severity: Severity::of(kind),
            text,
            advice: advice.into(),
            lines: cited,
            numbers: BTreeMap::new(),
            nodes: self.sorted_names(nodes),
        });
        let last = self.found.len() - 1;
        &mut self.found[last]
    }

    fn name(&self, node: Node) -> &'a str {
        &self.logs.members[node].name
    }

    fn sorted_names(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<String> {
        let mut names: Vec<_> = nodes.into_iter().map(|node| self.name(node).to_owned()).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Such as "a, b and c".
    fn names(&self, nodes: impl IntoIterator<Item = Node>) -> String {
        let mut names = self.sorted_names(nodes);
        if names.len() > MOST_NAMES {
            let more = format!("{} more", names.split_off(MOST_NAMES - 1).len());
            names.push(more);
        }
        let last = names.pop().unwrap_or_default();
        if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
    }

    /// The line with which a node began to shut down, if it did so shortly before this time.
    fn shutdown(&self, node: Node, time: Time) -> Option<&'a Entry> {
        let before = during(self.timeline.entries, time - STOPPING, time + 1_000);
        let is_own = |line: &&Entry| {
            line.node == node && matches!(line.fact, Fact::Stopping | Fact::Booting)
        };
        before.iter().rfind(is_own).filter(|line| line.fact == Fact::Stopping)
    }

    /// The last spell that began no later than this line.
    fn spell_before(&self, line: &Entry) -> Option<&Spell<'_, 'a>> {
        self.spells[..self.spells.partition_point(|spell| spell.start <= line.time)].last()
    }

    /// Such as "2 of the 5 elections".
    fn share(&self, count: usize) -> String {
        match (count, self.spells.len()) {
            (_, 1) => "the election".into(),
            (2, 2) => "both elections".into(),
            (count, all) if count == all => format!("all {all} elections"),
            (count, all) => format!("{count} of the {all} elections"),
        }
    }

    /// The median of a measure, and the gap nearest to it, whose lines a finding can cite.
    fn typical(&self, measure: Measure) -> Option<(f64, Gap<'a>)> {
        let gaps = || self.gaps.iter().filter(|gap| gap.measure == measure);
        let centre = median(gaps().map(|gap| gap.millis).collect())?;
        let nearest =
            gaps().min_by(|a, b| (a.millis - centre).abs().total_cmp(&(b.millis - centre).abs()));
        Some((centre, *nearest?))
    }

    /// How to turn on a logger, given the end of its name.
    fn turn_on(&self, logger: &str) -> String {
        format!("set logger.org.{}.{logger} to DEBUG", self.logs.product)
    }
}

/// Such as "2026-01-02 03:04:05.678".
fn stamp(time: Time) -> String {
    let instant = jiff::Timestamp::from_millisecond(time).unwrap_or_default();
    instant.strftime("%F %T%.3f").to_string()
}

/// Such as "2026-01-02 03:04:05".
fn moment(time: Time) -> String {
    stamp(time)[..19].to_owned()
}

/// A duration in words. It is rounded to whole milliseconds, as the logs are no more precise.
fn length(millis: impl Into<f64>) -> String {
    crate::text::duration(millis.into().round(), 3)
}

fn times(count: usize) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        count => format!("{count} times"),
    }
}
