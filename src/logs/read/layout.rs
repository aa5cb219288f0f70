//! Finds the server's record in a line, after any prefix that a log collector has added.
//!
//! The layouts are plain text, the servers' own JSON, and Elastic Common Schema (ECS) JSON.

use std::borrow::Cow;

use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde_json::{Map, Value};

use crate::logs::entry::Time;

/// A record must begin within this many bytes. A time stamp further on is taken to be part of a
/// message.
const LONGEST_PREFIX: usize = 300;
const LONGEST_FIELD: usize = 256;

/// One log event, split into the fields that all layouts share.
pub struct Record<'a> {
    /// What `kubectl`, `docker` or `journalctl` added.
    pub prefix: &'a str,
    pub time: Time,
    pub is_zoned: bool,
    pub is_warning: bool,
    pub logger: Cow<'a, str>,
    pub node: Cow<'a, str>,
    pub message: Cow<'a, str>,
    /// The rest of the line, if this record was cut short and a later one written straight after.
    pub rest: &'a str,
}

pub fn parse(line: &str) -> Option<Record<'_>> {
    let head = &line.as_bytes()[..line.len().min(LONGEST_PREFIX)];
    for at in memchr::memchr2_iter(b'[', b'{', head) {
        let (prefix, body) = line.split_at(at);
        let record = match body.strip_prefix('{') {
            Some(fields) if fields.trim_start().starts_with('"') => json(body),
            Some(_) => continue,
            None => match text(body) {
                None => continue,
                record => record.map(end_at_next_record),
            },
        };
        // An exception may quote a document that is itself a log line.
        let is_own = |record: &Record| !prefix.contains("Exception") && !record.node.is_empty();
        return record.filter(is_own).map(|record| Record { prefix, ..record });
    }
    None
}

/// `[2026-01-02T03:04:05,678][INFO ][o.o.c.c.Coordinator ] [node] message`
fn text(mut body: &str) -> Option<Record<'_>> {
    let mut field = || {
        let inside = body.trim_start_matches(' ').strip_prefix('[')?;
        let end = memchr::memchr(b']', &inside.as_bytes()[..inside.len().min(LONGEST_FIELD)])?;
        body = &inside[end + 1..];
        Some(inside[..end].trim())
    };
    let (time, is_zoned) = stamp(field()?)?;
    let is_warning = field()? == "WARN";
    let (logger, node) = (field()?.into(), field()?.into());
    let message = body.trim().into();
    Some(Record { prefix: "", time, is_zoned, is_warning, logger, node, message, rest: "" })
}

/// Ends a message where another record begins within it, as happens when a line was cut short. A
/// record with an earlier time is only being quoted by the message, and is left in it.
fn end_at_next_record(mut record: Record<'_>) -> Record<'_> {
    if let Cow::Borrowed(message) = record.message {
        let is_next = |&at: &usize| text(&message[at..]).is_some_and(|r| r.time >= record.time);
        if let Some(at) = memchr::memmem::find_iter(message.as_bytes(), "[20").find(is_next) {
            (record.message, record.rest) = (message[..at].into(), &message[at..]);
        }
    }
    record
}

fn json(body: &str) -> Option<Record<'static>> {
    // A record with a stack trace spans several lines, and its first ends in a comma. Closing the
    // object there makes that line valid JSON.
    let closed = body.trim_end().strip_suffix(',').map(|open| format!("{open}}}"));
    let mut objects = serde_json::Deserializer::from_str(closed.as_deref().unwrap_or(body))
        .into_iter::<Map<String, Value>>();
    let mut fields = objects.next()?.ok()?;
    let mut field = |keys: &[&str]| match keys.iter().find_map(|&key| fields.remove(key))? {
        Value::String(text) => Some(text),
        _ => None,
    };
    // Docker's own files and `journalctl -o json` wrap each line in an object.
    if let Some(line) = field(&["log", "MESSAGE"]) {
        let inner = parse(&line)?;
        let [logger, node, message] =
            [inner.logger, inner.node, inner.message].map(|text| text.into_owned().into());
        return Some(Record { prefix: "", logger, node, message, rest: "", ..inner });
    }
    let (time, is_zoned) = stamp(&field(&["timestamp", "@timestamp"])?)?;
    Some(Record {
        prefix: "",
        time,
        is_zoned,
        is_warning: field(&["level", "log.level"])?.trim() == "WARN",
        logger: field(&["component", "log.logger"])?.into(),
        node: field(&["node.name", "elasticsearch.node.name"])?.into(),
        message: field(&["message"])?.into(),
        rest: "",
    })
}

/// Parses a time stamp, and says whether it names its zone. If not, it is read as UTC.
fn stamp(text: &str) -> Option<(Time, bool)> {
    // Most bracketed text is no date. Reject it cheaply, as the parser would build an error.
    if !text.starts_with("20") || text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let pieces = Pieces::parse(text).ok()?;
    let (local, offset) = (pieces.date().to_datetime(pieces.time()?), pieces.to_numeric_offset());
    let instant = offset.unwrap_or(Offset::UTC).to_timestamp(local).ok()?;
    Some((instant.as_millisecond(), offset.is_some()))
}

/// The words of a collector's prefix that identify the container. Times and line numbers are left
/// out, as they change from line to line.
pub fn label(prefix: &str) -> Vec<String> {
    let is_name = |word: &&str| {
        word.contains(char::is_alphabetic) && !word.starts_with(|c: char| c.is_ascii_digit())
    };
    let words = prefix.split_whitespace().filter_map(|word| word.split(':').next());
    words.filter(is_name).map(str::to_owned).collect()
}
