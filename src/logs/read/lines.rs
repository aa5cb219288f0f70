//! Streams a source, and picks out the few lines that are worth parsing.
//!
//! Whole chunks are searched for a few fixed strings, the *needles*, so that most lines are never
//! split off or parsed.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use memchr::{memchr_iter, memchr2, memrchr2};

use super::message::NEEDLES;
use crate::error::Result;

/// Small enough to stay in the processor's cache from being read until it is searched.
const CHUNK: usize = 1 << 18;
/// A longer line is cut, to bound memory. Even one that lists every node of a very large cluster
/// has only a few megabytes.
const LONGEST_LINE: usize = 1 << 24;
/// The first byte of a gzip file.
const GZIP: u8 = 0x1f;

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).build(NEEDLES).expect("the needles are few")
});

/// Receives the lines that `scan` picks out.
pub trait Sink {
    /// Whether the next line matters even if it holds no needle.
    fn wants_any_line(&self) -> bool;
    fn take(&mut self, number: u64, line: &[u8]) -> Result<()>;
    /// Learns that the source is no log, whatever lines it may hold.
    fn pass_over(&mut self);
    /// Sees each chunk after its lines, and says whether to go on.
    fn glance(&mut self, chunk: &[u8]) -> Result<bool>;
}

/// Passes the source's lines to the sink. The outer error is the sink's. The inner one is a failure
/// to read the source, in which case all that came before it has still been passed on.
pub fn scan(source: impl Read, sink: &mut impl Sink) -> Result<io::Result<()>> {
    let mut source = BufReader::with_capacity(1 << 16, source);
    let bytes: Box<dyn Read> = match source.fill_buf() {
        Ok([GZIP, ..]) => Box::new(MultiGzDecoder::new(source)),
        Ok(_) => Box::new(source),
        Err(error) => return Ok(Err(error)),
    };
    // PowerShell saves a command's output as UTF-16.
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let (mut buffer, mut number) = (Vec::new(), 1);
    loop {
        let unfinished = buffer.len();
        buffer.reserve(CHUNK);
        let read = text.by_ref().take(CHUNK as u64).read_to_end(&mut buffer);
        let is_last = !matches!(read, Ok(CHUNK));
        // The length of the buffer's complete lines. The rest waits for the next chunk.
        let whole = match memrchr2(b'\n', b'\r', &buffer[unfinished..]) {
            _ if is_last => buffer.len(),
            Some(end) => unfinished + end + 1,
            None if buffer.len() > LONGEST_LINE => buffer.len(),
            None => continue,
        };
        if number == 1 && is_archive(&buffer) {
            sink.pass_over();
            return Ok(Ok(()));
        }
        pick(&buffer[..whole], &mut number, sink)?;
        if !sink.glance(&buffer[..whole])? || is_last {
            return Ok(read.map(drop));
        }
        buffer.drain(..whole);
    }
}

/// A tar file, or a zip file that only stores its members, would pass for one log. But the members
/// that are gzipped would silently be left out.
fn is_archive(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || matches!(start.get(257..263), Some(b"ustar\0" | b"ustar "))
}

/// Gives the sink each line that holds a needle, or that it asks for. `number` counts all lines.
fn pick(text: &[u8], number: &mut u64, sink: &mut impl Sink) -> Result<()> {
    let (mut next, mut counted) = (0, 0);
    while next < text.len() {
        let mut start = next;
        if !sink.wants_any_line() {
            let Some(found) = FINDER.find(&text[next..]) else { break };
            start += memrchr2(b'\n', b'\r', &text[next..][..found.start()]).map_or(0, |at| at + 1);
        }
        let end = memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |at| start + at);
        *number += memchr_iter(b'\n', &text[counted..start]).count() as u64;
        if start < end {
            sink.take(*number, &text[start..end])?;
        }
        (next, counted) = (end + 1, start);
    }
    *number += memchr_iter(b'\n', &text[counted..]).count() as u64;
    Ok(())
}
