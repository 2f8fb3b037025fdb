//! Cuts a transcript's bytes into records, and can stop and resume at any of them.

use std::{borrow::Cow, io, path::Path};

use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::{discover, input::Input};
use crate::{
    agents::{
        FormatState,
        context::{Carried, Context},
        recognise,
    },
    event::{Event, header::Header, id::Position},
    file::MAX_LINE_BYTES,
    json::Json,
    side::{SideCache, UnreadSide},
};

/// How many skipped lines of a file are described. All are counted.
const MAX_DESCRIBED: usize = 20;

/// A file that shows no known format within this many lines is no transcript.
const MAX_PREAMBLE_LINES: u64 = 10_000;

/// How many places in a bad line are tried as the start of a good record.
const MAX_RECOVERY_TRIES: usize = 32;

/// A line that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkippedLine {
    /// The line's number, from 1.
    pub line: u64,
    /// What is wrong with the line.
    pub reason: String,
}

/// Turns one transcript's bytes into events.
///
/// All its state serialises, so a later process can carry on where the file ended before.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Parser {
    offset: u64,
    /// The number of line ends before `offset`.
    lines: u64,
    /// `offset` is inside a line over the limit.
    in_long_line: bool,
    has_records: bool,
    n_skipped: u64,
    skipped: Vec<SkippedLine>,
    format: FormatState,
    carried: Carried,
}

impl Parser {
    /// A parser that goes on with this format at `offset`, knowing nothing of what came before.
    pub(crate) fn at(format: FormatState, offset: u64) -> Self {
        Self { format, offset, ..Self::default() }
    }

    /// The number of bytes consumed. An unfinished last line is not consumed.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// What is known of the session so far.
    pub fn header(&self) -> &Header {
        &self.carried.header
    }

    /// Whether the session is known, and no later record can make it another.
    pub(crate) fn is_identified(&self) -> bool {
        self.header().agent.is_some() && self.format.has_final_id()
    }

    /// Whether so much was read with no sign of any format that the file is no transcript.
    pub(crate) fn has_given_up(&self) -> bool {
        self.header().agent.is_none() && self.lines > MAX_PREAMBLE_LINES
    }

    /// The number of lines skipped, and the first few of them.
    pub fn skipped(&self) -> (u64, &[SkippedLine]) {
        (self.n_skipped, &self.skipped)
    }

    /// The side files that could not be read since this was last asked.
    pub fn take_unread_sides(&mut self) -> Vec<UnreadSide> {
        std::mem::take(&mut self.carried.unread_sides)
    }

    /// Whether any line was a JSON object.
    pub fn has_records(&self) -> bool {
        self.has_records
    }

    /// Whether appended bytes can be parsed on their own. If not, later records may change
    /// earlier ones, and a grown file must be read again from its start.
    pub fn can_resume(&self) -> bool {
        self.format.can_resume()
    }

    /// Parses the next stretch of `input`, the file at `path`, and returns the bytes consumed.
    /// None are left once that is empty; call [`Parser::finish`] then.
    pub fn step<'i>(
        &mut self,
        path: &Path,
        input: &'i mut Input<impl io::Read>,
        sink: &mut impl FnMut(Event<'_>, Position),
    ) -> io::Result<&'i [u8]> {
        if self.has_given_up() {
            return Ok(&[]);
        }
        let is_document = discover::is_document(path);
        let has_line_end = |bytes: &[u8]| !is_document && memchr::memchr(b'\n', bytes).is_some();
        let mut len = input.window_bytes;
        while len <= MAX_LINE_BYTES && !self.in_long_line {
            let window = input.window(self.offset, len)?;
            if window.len() < len || has_line_end(window) {
                break;
            }
            len = (len * 2).min(MAX_LINE_BYTES + 1);
        }
        if is_document {
            input.check()?;
        }
        let window = input.window(self.offset, len)?;
        let start = self.offset;
        if has_line_end(window) {
            self.read_lines(path, window, sink);
        } else if self.in_long_line || window.len() > MAX_LINE_BYTES {
            if !std::mem::replace(&mut self.in_long_line, true) {
                self.skip(format!("longer than {} MiB", MAX_LINE_BYTES >> 20));
            }
            self.offset += window.len() as u64;
        } else if let whole @ 1.. =
            if is_document { window.len() } else { whole_records_len(window) }
        {
            self.read_line(path, &window[..whole], sink);
            self.offset += whole as u64;
        }
        Ok(&window[..(self.offset - start) as usize])
    }

    /// Reads the side files that describe the session, and gives any events held back so far.
    pub fn finish(
        &mut self,
        path: &Path,
        cache: &mut SideCache,
        sink: &mut impl FnMut(Event<'_>, Position),
    ) {
        self.carried.header.sides.retain(|side| side.shapes_events);
        let mut context = Context::new(path, &mut self.carried);
        self.format.finish(&mut context, cache);
        context.deliver(0, sink);
    }

    fn read_lines(
        &mut self,
        path: &Path,
        window: &[u8],
        sink: &mut impl FnMut(Event<'_>, Position),
    ) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', window) {
            if !std::mem::take(&mut self.in_long_line) {
                self.read_line(path, &window[start..end], sink);
            }
            self.pass_line(end + 1 - start);
            start = end + 1;
        }
    }

    pub(crate) fn pass_line(&mut self, len: usize) {
        self.offset += len as u64;
        self.lines += 1;
    }

    pub(crate) fn read_line(
        &mut self,
        path: &Path,
        line: &[u8],
        sink: &mut impl FnMut(Event<'_>, Position),
    ) {
        let line = simdutf8::basic::from_utf8(line)
            .map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
        let mut context = Context::new(path, &mut self.carried);
        let mut rest = &*line;
        // Two writers can leave two records on one line.
        let fault = loop {
            rest = rest.trim_start_matches(['\u{FEFF}', ' ', '\t', '\r', '\n']);
            if rest.is_empty() {
                break None;
            }
            match Json::record(rest) {
                Ok((record, len)) if record.is_object() || recognise(&record, path).is_some() => {
                    self.has_records = true;
                    self.format.read(record, &mut context);
                    rest = &rest[len..];
                }
                Ok(_) => break Some("not a JSON object".to_owned()),
                Err(error) => break Some(describe(&error)),
            }
        };
        if let Some(record) = fault.as_ref().and_then(|_| trailing_record(rest)) {
            self.format.read(record, &mut context);
        }
        context.deliver(self.offset, sink);
        if let Some(reason) = fault {
            self.skip(reason);
        }
    }

    fn skip(&mut self, reason: String) {
        self.n_skipped += 1;
        if self.skipped.len() < MAX_DESCRIBED {
            self.skipped.push(SkippedLine { line: self.lines + 1, reason });
        }
    }
}

/// After a crash, the next record is appended to whatever was torn or padded with NULs.
fn trailing_record(line: &str) -> Option<Json<'_>> {
    line.match_indices("{\"").filter(|&(at, _)| at > 0).take(MAX_RECOVERY_TRIES).find_map(
        |(at, _)| {
            let (record, len) = Json::record(&line[at..]).ok()?;
            // Blocks inside a record have types too, but no time.
            (line[at + len..].trim_ascii().is_empty() && !record["timestamp"].is_null())
                .then_some(record)
        },
    )
}

/// The length of the finished records at the start of a line that its writer may still be on.
fn whole_records_len(tail: &[u8]) -> usize {
    let text = tail.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(tail);
    let mut stream = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    let mut len = 0;
    while stream.next().is_some_and(|value| value.is_ok()) && text[stream.byte_offset() - 1] == b'}'
    {
        len = tail.len() - text.len() + stream.byte_offset();
    }
    len
}

/// The error without serde_json's position, which counts from the record and not from the file.
fn describe(error: &serde_json::Error) -> String {
    let text = error.to_string();
    match text.split(" at line ").next().unwrap_or_default() {
        "recursion limit exceeded" => "nested more than 127 levels deep".to_owned(),
        _ if error.is_eof() => "the record is cut short".to_owned(),
        cause => format!("not JSON: {cause}"),
    }
}
