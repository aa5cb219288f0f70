//! Turns the bytes of logs into entries. Only lines about elections and members are kept in memory.
//!
//! A *source* is one file or stream, which may hold several nodes' lines. `lines` unpacks it and
//! picks out the lines worth parsing. `layout` splits each into a *record* (time, logger, node and
//! message), and `message` works out what the message says. `source` drives those two and keeps
//! what spans several lines, and `roster` keeps the list of nodes.

mod layout;
mod lines;
mod message;
mod roster;
mod source;

use std::collections::HashMap;
use std::io::{ErrorKind, Read};

pub use roster::Member;
use roster::Roster;
use source::Source;

use super::History;
use super::entry::{Entry, Fact, Node, Origin, Time, Work};
use crate::error::{Error, Result, require};
use crate::limits;
use crate::model::server::Server;
use crate::run::Run;

/// A DEBUG log times the work on every state. Away from elections, only this many timings of each
/// kind of work are kept.
const MOST_TIMINGS: usize = 20_000;
/// After this many entries, messages are not kept, to save memory. A finding then cites a line
/// without quoting it.
const MOST_QUOTES: usize = 200_000;

/// Gathers the logs of one cluster, in any order. A line that comes twice counts once.
#[derive(Default)]
pub struct Reader {
    /// Keyed by time, node, fact and `is_zoned`, so that a repeated line counts once.
    entries: HashMap<(Time, Node, Fact, bool), Origin>,
    /// How many timings away from elections have been seen, to be held against `MOST_TIMINGS`.
    timings: HashMap<Work, usize>,
    roster: Roster,
    sources: Vec<String>,
    damaged: Vec<String>,
    span: Option<(Time, Time)>,
    is_elasticsearch: bool,
    /// The time and server version of the latest start of a node.
    version: Option<(Time, String)>,
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").field("sources", &self.sources).finish_non_exhaustive()
    }
}

/// What a source turned out to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// At least one line that a server logged.
    Log,
    /// Nothing, as in a log that has just been rolled.
    Empty,
    /// Something else.
    Other,
}

/// All that was read, with the entries in order of their own time stamps.
pub struct Logs {
    pub entries: Vec<Entry>,
    pub members: Vec<Member>,
    pub sources: Vec<String>,
    /// The sources that could not be unpacked to their end.
    pub damaged: Vec<String>,
    pub span: (Time, Time),
    pub product: &'static str,
    pub server: Option<Server>,
}

impl Reader {
    /// Reads a log, plain or gzipped, to its end. Findings and errors refer to it by `name`.
    ///
    /// A damaged gzip file is read up to the damage. Returns an error if `log` cannot be read, if
    /// it is from Elasticsearch 6 or older, if the logs have over ten million lines about
    /// elections, or if `run` is interrupted.
    pub fn read(&mut self, name: &str, log: impl Read, run: &mut Run) -> Result<Content> {
        let name = printable(name);
        self.sources.push(name.clone());
        let mut source = Source::new(self, run.watch());
        let ending = lines::scan(log, &mut source)?;
        let content = source.finish()?;
        let Err(error) = ending else { return Ok(content) };
        let is_damage = matches!(
            error.kind(),
            ErrorKind::UnexpectedEof | ErrorKind::InvalidInput | ErrorKind::InvalidData
        );
        match error.downcast::<Error>() {
            Ok(ours) => Err(ours),
            Err(_) if is_damage && content == Content::Log => {
                self.damaged.push(name);
                Ok(content)
            }
            Err(_) if is_damage => Ok(Content::Other),
            Err(error) => Err(Error::Invalid(format!("{name} cannot be read: {error}"))),
        }
    }

    /// Corrects the nodes' clocks against each other, and works out the elections and the findings.
    ///
    /// Returns an error if no line from a server was read, or if the logs are of different clusters
    /// or of one that was formed anew.
    pub fn finish(self) -> Result<History> {
        let span = self.span.ok_or(Error::Invalid("the logs hold no line from a server".into()))?;
        if let Some(sources) = self.roster.strangers() {
            let [one, other] = sources.map(|source| &self.sources[source]);
            return Err(Error::Invalid(format!(
                "{one} and {other} hold logs of different clusters, as they have no node's id in \
                 common. Pass the logs of one cluster"
            )));
        }
        let entry =
            |((time, node, fact, is_zoned), origin)| Entry { time, node, fact, is_zoned, origin };
        let mut entries: Vec<_> = self.entries.into_iter().map(entry).collect();
        let mut last_seen = vec![None; self.roster.members.len()];
        for entry in &mut entries {
            let time = Some(entry.time);
            entry.nodes().for_each(|node| last_seen[*node] = last_seen[*node].max(time));
        }
        let (members, places) = self.roster.without_aliases(&last_seen);
        entries.iter_mut().flat_map(Entry::nodes).for_each(|node| *node = places[*node]);
        entries.sort_by_cached_key(|entry| {
            // One line may give several facts, which the hash map returns in any order. This
            // tie-break keeps the result the same from run to run.
            let peer = match entry.fact {
                Fact::Removed { peer, .. } | Fact::Waiting { peer, .. } | Fact::Added(peer) => {
                    2 + peer
                }
                fact => usize::from(matches!(fact, Fact::Timed { .. })),
            };
            let name = &members[entry.node].name;
            (entry.time, name, entry.origin.source, entry.origin.line, peer)
        });
        let product = if self.is_elasticsearch { "elasticsearch" } else { "opensearch" };
        History::of(Logs {
            entries,
            members,
            sources: self.sources,
            damaged: self.damaged,
            span,
            product,
            server: self.version.and_then(|(_, number)| format!("{product} {number}").parse().ok()),
        })
    }

    /// Counts one more timing away from an election, and says whether to keep it.
    fn wants_routine(&mut self, work: Work) -> bool {
        let count = self.timings.entry(work).or_default();
        *count += 1;
        *count <= MOST_TIMINGS
    }

    fn keep(&mut self, mut entry: Entry) -> Result<()> {
        let key = (entry.time, entry.node, entry.fact, entry.is_zoned);
        if self.entries.contains_key(&key) {
            return Ok(());
        }
        let most = limits::LOG_ENTRIES.max;
        require!(
            (self.entries.len() as u64) < most,
            "the logs have more than {most} lines about elections. Pass those of a shorter time"
        );
        if self.entries.len() > MOST_QUOTES {
            entry.origin.quote = Box::default();
        }
        self.entries.insert(key, entry.origin);
        Ok(())
    }
}

/// Escapes control characters, so that text from a log cannot send commands to a terminal.
fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}
