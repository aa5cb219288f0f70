//! Reads one source into entries, and keeps what must carry over from one line to the next.

use std::borrow::Cow;
use std::collections::HashMap;

use super::layout::{self, Record};
use super::lines::Sink;
use super::message::{self, Message, Said, Thread};
use super::roster::mentions;
use super::{Content, Member, Reader, printable};
use crate::error::{Result, require};
use crate::logs::entry::{Entry, Fact, Node, Origin, Symptom, Time, Work};
use crate::run::Watch;

/// A source with no record in this many bytes is given up as not a log. The limit is generous
/// because a system's journal may begin with other programs' lines.
const PATIENCE: usize = 1 << 26;
/// How many lines after a lost leader are searched for the cause in its exception. Other
/// containers' lines may lie in between, and count too.
const LONGEST_EXCEPTION: u64 = 1_000;
/// For this long after a sign of an election, every timing is kept.
const AFTER_AN_ELECTION: Time = 300_000;
/// A longer quote is cut to about this many characters: half from its start, half from its end.
const QUOTE: usize = 220;
/// Long parts of messages that are cut from quotes, as no finding is about them. Each is given by
/// its first words, its last words, and the text that replaces it.
const PADDING: [(&str, &str, &str); 4] = [
    ("Tasks batched with key", "sample tasks: ", ""),
    ("nodes joined)[", "_FINISH_ELECTION_]", "nodes joined)"),
    (" with ids from [", "]", ""),
    ("discovery will continue", "cluster state; ", ""),
];

pub struct Source<'r, 'w, 'a> {
    reader: &'r mut Reader,
    watch: Watch<'w, 'a>,
    index: usize,
    content: Content,
    bytes: usize,
    /// `Lost` entries that are held back until the exception on the following lines gives the
    /// cause. Each has its container's label, since several containers' lines may be interleaved.
    open: Vec<(Vec<String>, Entry)>,
    /// When each thread began its current piece of work.
    begun: HashMap<(Node, Thread), Time>,
    /// When each node last logged a sign of an election: a start, the lack of a leader, or a win.
    unsettled: HashMap<Node, Time>,
}

impl Sink for Source<'_, '_, '_> {
    fn wants_any_line(&self) -> bool {
        self.content != Content::Log || !self.open.is_empty()
    }

    fn take(&mut self, number: u64, line: &[u8]) -> Result<()> {
        let (has_zeros, line) = (line.starts_with(&[0]), plain(line));
        let mut next = layout::parse(&line);
        if next.is_none() {
            if self.content == Content::Empty && (has_zeros || !line.trim().is_empty()) {
                self.content = Content::Other;
            }
            return self.continue_exception(number, &line);
        }
        while let Some(record) = next {
            // A new record from the same container means that its exception has ended.
            if !self.open.is_empty() {
                let label = layout::label(record.prefix);
                self.close(|open| {
                    open.0 == label || number > open.1.origin.line + LONGEST_EXCEPTION
                })?;
            }
            self.read(number, &record, &line)?;
            next = layout::parse(record.rest);
        }
        Ok(())
    }

    fn pass_over(&mut self) {
        self.content = Content::Other;
    }

    fn glance(&mut self, chunk: &[u8]) -> Result<bool> {
        self.watch.check()?;
        if self.content == Content::Log {
            // Parse the chunk's last record, whatever it is about. The time of a node's last line
            // shows for how long it was still running.
            let mut lines = chunk.rsplit(|&byte| byte == b'\n' || byte == b'\r');
            lines.find_map(|line| layout::parse(&plain(line)).map(|record| self.sight(&record)));
        }
        self.bytes += chunk.len();
        Ok(self.content == Content::Log || self.bytes < PATIENCE)
    }
}

impl<'r, 'w, 'a> Source<'r, 'w, 'a> {
    /// Begins to read the source whose name was added to `reader.sources` last.
    pub fn new(reader: &'r mut Reader, watch: Watch<'w, 'a>) -> Self {
        let (index, content) = (reader.sources.len() - 1, Content::Empty);
        Self {
            reader,
            watch,
            index,
            content,
            bytes: 0,
            open: Vec::new(),
            begun: HashMap::new(),
            unsettled: HashMap::new(),
        }
    }

    pub fn finish(mut self) -> Result<Content> {
        self.close(|_| true).map(|()| self.content)
    }

    /// Notes that the record's node was logging at the record's time, and returns that node.
    fn sight(&mut self, &Record { time, is_zoned, ref node, .. }: &Record) -> Node {
        let Reader { roster, span, .. } = self.reader;
        let (node, (first, last)) = (roster.node(node), span.unwrap_or((time, time)));
        *span = Some((first.min(time), last.max(time)));
        let Member { first_line, last_line, .. } = &mut roster.members[node];
        *first_line = Some(first_line.map_or(time, |first| first.min(time)));
        *last_line = (*last_line).max(Some((time, is_zoned)));
        self.content = Content::Log;
        node
    }

    fn read(&mut self, line: u64, record: &Record, whole_line: &str) -> Result<()> {
        let &Record { time, is_zoned, is_warning, ref logger, message: ref text, .. } = record;
        let (node, source) = (self.sight(record), self.index);
        let class = logger.rsplit(['.', '$']).next().unwrap_or_default();
        self.reader.is_elasticsearch |=
            logger.starts_with("o.e.c.") || logger.starts_with("org.elastic");
        require!(
            !(class.ends_with("Service") && text.contains("zen-disco-")),
            "{} is from Elasticsearch 6 or older, which elects leaders in another way",
            self.reader.sources[source]
        );
        if let Some(version) = message::version(text) {
            self.reader.is_elasticsearch |= logger.starts_with("o.e.");
            self.reader.version = self.reader.version.take().max(Some((time, version.to_owned())));
        }
        let (log, roster) = ((source, node), &mut self.reader.roster);
        let mut message = Message { text, is_warning, log, roster, said: Vec::new() };
        message.read(class);
        let mut quoted = None;
        for said in message.said {
            let fact = match said {
                Said::Fact(fact) => fact,
                Said::Begins(thread) => {
                    self.begun.insert((node, thread), time);
                    continue;
                }
                Said::Ends(thread, work) => {
                    let taken = self.begun.remove(&(node, thread)).map(|begun| time - begun);
                    let Some(Ok(millis)) = taken.map(u32::try_from) else { continue };
                    Fact::Timed { work, millis }
                }
            };
            match fact {
                Fact::Booting | Fact::Leaderless { .. } | Fact::NoLeader { .. } | Fact::Won(_) => {
                    _ = self.unsettled.insert(node, time)
                }
                Fact::Timed { work, .. } | Fact::Took { work, is_warning: false, .. } => {
                    let is_routine = self
                        .unsettled
                        .get(&node)
                        .is_none_or(|last| time > last + AFTER_AN_ELECTION);
                    if work == Work::ComputeOther || is_routine && !self.reader.wants_routine(work)
                    {
                        continue;
                    }
                }
                _ => {}
            }
            let quote = match fact {
                Fact::Step { .. } | Fact::Faulty(_) => Box::default(),
                _ => quoted.get_or_insert_with(|| quote(text)).clone(),
            };
            let mut entry =
                Entry { time, node, fact, is_zoned, origin: Origin { source, line, quote } };
            // A lost leader's cause may be in an exception. Elastic's JSON layout (ECS) has that on
            // the same line. In the others it follows, so the entry has to wait.
            if explain(&mut entry, whole_line) {
                self.reader.keep(entry)?;
            } else {
                self.open.push((layout::label(record.prefix), entry));
            }
        }
        Ok(())
    }

    /// Offers a line that is not a record to the waiting entries of its container.
    fn continue_exception(&mut self, number: u64, line: &str) -> Result<()> {
        self.close(|(label, entry)| {
            let is_own = label.iter().all(|word| line.contains(word));
            number > entry.origin.line + LONGEST_EXCEPTION || is_own && explain(entry, line)
        })
    }

    /// Stores the waiting entries for which `is_over` holds, with whatever cause they have by then.
    fn close(&mut self, is_over: impl FnMut(&mut (Vec<String>, Entry)) -> bool) -> Result<()> {
        self.open.extract_if(.., is_over).try_for_each(|(_, entry)| self.reader.keep(entry))
    }
}

/// Fills in why a leader was lost, if `text` says so. Returns whether the entry is complete.
fn explain(entry: &mut Entry, text: &str) -> bool {
    let Fact::Lost { why, .. } = &mut entry.fact else { return true };
    let is_open = |why| matches!(why, Symptom::Unstated | Symptom::FailedChecks);
    let symptom = message::symptom(text);
    if is_open(*why) && symptom != Symptom::Unstated {
        *why = symptom;
    }
    !is_open(*why)
}

/// The line as text, without colour codes. A log that was truncated while the server wrote to it, as
/// by logrotate's `copytruncate`, begins with zero bytes, and those are dropped too.
fn plain(line: &[u8]) -> Cow<'_, str> {
    let zeros = line.iter().take_while(|&&byte| byte == 0).count();
    let line = String::from_utf8_lossy(&line[zeros..]);
    if line.contains('\x1b') { strip_ansi_escapes::strip_str(line).into() } else { line }
}

/// A message with each node cut down to its name, and its middle left out if it is still long.
fn quote(message: &str) -> Box<str> {
    let (mut short, mut end) = (String::new(), 0);
    for mention in mentions(message) {
        short.extend([&message[end..mention.start], "{", mention.name, "}"]);
        end = mention.end;
    }
    short.push_str(&message[end..]);
    for (from, to, kept) in PADDING {
        if let Some((head, (_, tail))) =
            short.split_once(from).and_then(|(head, rest)| Some((head, rest.split_once(to)?)))
        {
            short = [head, kept, tail].concat();
        }
    }
    let head = short.char_indices().nth(QUOTE / 2);
    match head.zip(short.char_indices().nth_back(QUOTE / 2)) {
        Some(((cut, _), (tail, _))) if cut < tail => {
            printable(&format!("{} ... {}", &short[..cut], &short[tail..])).into()
        }
        _ => printable(&short).into(),
    }
}
