//! The bodies of private keys: PEM, OpenSSH, PGP and PuTTY, whole or with only one end in view.
//!
//! Each line is a secret of its own, so its number or its diff mark stays. Code that only names a
//! marker has no body, and is left alone.

use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use crate::{
    margin,
    shape::{has_mixed_case, is_random, is_wordy},
    text::{
        ByteRange, clip, is_base64_byte, is_quote, lead, lines_after, lines_before, skip, skip_back,
    },
};

/// How many bytes this rule looks across. A key of 16,384 bits takes 13 KB, and more behind line
/// numbers.
const REACH: usize = 24 << 10;
/// Between the marker and the body may be headers such as `Proc-Type`, and an empty line.
const MAX_HEADER_LINES: usize = 5;
/// Only the last line of a body is shorter.
const MIN_LINE_BYTES: usize = 16;

type Reader = fn(text: &[u8], marker: ByteRange, found: &mut Vec<ByteRange>);

static MARKERS: LazyLock<[(Finder<'static>, Reader); 3]> = LazyLock::new(|| {
    [
        (Finder::new("PRIVATE KEY"), armoured),
        (Finder::new("Private-Lines:"), body_below),
        // `-----BEGIN` in base64.
        (Finder::new("LS0tLS1CRUdJTi"), encoded),
    ]
});

pub(crate) fn find(text: &[u8], lines: ByteRange, found: &mut Vec<ByteRange>) {
    // Most texts are ids and paths, too short for a marker and a line of a body.
    if text.len() < 2 * MIN_LINE_BYTES + 8 {
        return;
    }
    let from = lines.start.saturating_sub(REACH);
    let around = &clip(text, lines.end, REACH + 32)[from..];
    for (finder, read) in &*MARKERS {
        for start in finder.find_iter(around).map(|at| from + at) {
            read(text, start..start + finder.needle().len(), found);
        }
    }
}

fn armoured(text: &[u8], marker: ByteRange, found: &mut Vec<ByteRange>) {
    let lead = lead(text, marker.start);
    let label = &lead[skip_back(lead, lead.len(), |byte| {
        byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
    })..];
    if label.trim_ascii_start().starts_with(b"BEGIN ") {
        body_beside(text, marker.end, found);
        body_below(text, marker, found);
    } else if label.contains_str("END ") {
        body_above(text, marker, found);
    }
}

/// A body whose line ends became spaces, or were lost.
fn body_beside(text: &[u8], at: usize, found: &mut Vec<ByteRange>) {
    let at = if text[at..].starts_with(b" BLOCK") { at + " BLOCK".len() } else { at };
    let start = skip(text, at, |byte| b"- ".contains(&byte));
    let mut line = start..skip(text, start, is_base64_byte);
    if !is_random(&text[line.clone()], MIN_LINE_BYTES) {
        return;
    }
    while line.len() >= MIN_LINE_BYTES
        && matches!(text[line.end..], [b' ', next, ..] if is_base64_byte(next))
    {
        line = line.end + 1..skip(text, line.end + 1, is_base64_byte);
    }
    found.push(start..line.end);
}

fn body_below(text: &[u8], marker: ByteRange, found: &mut Vec<ByteRange>) {
    let is_added = is_added(text, marker.start);
    let mut n_headers = 0;
    let mut has_begun = false;
    for line in
        lines_after(text, marker.start, REACH).take_while(|line| !has_marker(&text[line.clone()]))
    {
        match body_line(text, line.clone(), is_added) {
            Some(body) if is_full_line(&text[body.clone()]) => {
                has_begun = true;
                found.push(body);
            }
            Some(body) if has_begun && is_last_line(text, line, &body) => found.push(body),
            _ if has_begun || n_headers == MAX_HEADER_LINES => return,
            _ => n_headers += 1,
        }
    }
}

fn body_above(text: &[u8], marker: ByteRange, found: &mut Vec<ByteRange>) {
    let is_added = is_added(text, marker.start);
    let lines =
        lines_before(text, marker.start, REACH).take_while(|line| !has_marker(&text[line.clone()]));
    // PGP ends in a short line and a checksum. Neither counts without a full line above it.
    let mut short_lines = Vec::new();
    let mut has_begun = false;
    for line in lines {
        match body_line(text, line.clone(), is_added) {
            Some(body) if is_full_line(&text[body.clone()]) => {
                has_begun = true;
                found.append(&mut short_lines);
                found.push(body);
            }
            Some(body)
                if !has_begun && short_lines.len() < 2 && is_last_line(text, line, &body) =>
            {
                short_lines.push(body)
            }
            _ => return,
        }
    }
}

/// A whole PEM file in base64, as Kubernetes keeps it.
fn encoded(text: &[u8], marker: ByteRange, found: &mut Vec<ByteRange>) {
    // `PRIVATE` at each of the three offsets that it can have.
    const PRIVATE: [&str; 3] = ["UFJJVkFU", "BSSVZBVE", "QUklWQVRF"];
    let label = &clip(text, marker.start, 48)[marker.start..];
    let starts_word = !text[..marker.start].last().is_some_and(u8::is_ascii_alphanumeric);
    if starts_word && PRIVATE.iter().any(|private| label.contains_str(private)) {
        let end = skip(clip(text, marker.start, REACH), marker.start, is_base64_byte);
        found.push(marker.start..end);
        // `base64` wraps its output unless told not to.
        if matches!(end - marker.start, 64 | 76) {
            body_below(text, marker, found);
        }
    }
}

fn has_marker(line: &[u8]) -> bool {
    MARKERS.iter().any(|(finder, _)| finder.find(line).is_some())
        || line.contains_str("--BEGIN ")
        || line.contains_str("--END ")
}

/// Whether the line at `at` has a diff's `+`, which is also a letter of base64.
fn is_added(text: &[u8], at: usize) -> bool {
    let lead = lead(text, at);
    lead[..margin::width(lead)].ends_with(b"+")
}

/// The base64 that `line` ends in, but for what closes a string in code.
fn body_line(text: &[u8], line: ByteRange, is_added: bool) -> Option<ByteRange> {
    let mut rest = text[line.clone()].trim_ascii_end();
    if let Some(quote) = rest.iter().rposition(|&byte| is_quote(byte))
        && rest[quote + 1..].iter().all(|byte| b" +,;.)\\".contains(byte))
    {
        rest = &rest[..quote];
    }
    for ending in ["\\", "\\n", "\\r", "...", "…"] {
        rest = rest.strip_suffix(ending.as_bytes()).unwrap_or(rest);
    }
    let start = skip_back(rest, rest.len(), is_base64_byte);
    let start = start
        + usize::from(is_added && rest.get(start) == Some(&b'+') && start <= margin::width(rest));
    (start < rest.len()).then_some(line.start + start..line.start + rest.len())
}

fn is_full_line(body: &[u8]) -> bool {
    body.len() >= 60 || (body.len() >= MIN_LINE_BYTES && has_mixed_case(body) && !is_wordy(body))
}

/// Whether a short `body` has its line to itself, and is no word.
fn is_last_line(text: &[u8], line: ByteRange, body: &ByteRange) -> bool {
    let before = &text[line.start..body.start];
    let is_alone = before[margin::width(before)..]
        .iter()
        .all(|&byte| is_quote(byte) || b" \t+#".contains(&byte));
    let body = &text[body.clone()];
    is_alone && (body.contains(&b'=') || body.len().is_multiple_of(4) || !is_wordy(body))
}
