//! Small steps through text. All work on bytes, since every delimiter is ASCII.

use std::{iter, ops::Range};

use memchr::{memchr, memrchr};

/// A range of bytes in the text being scanned.
pub(crate) type ByteRange = Range<usize>;

/// How far back a rule looks for the start of its line.
const MAX_LEAD_BYTES: usize = 256;

/// A list of words, written as one string with spaces between them.
#[derive(Clone, Copy)]
pub(crate) struct Words(pub(crate) &'static str);

impl Words {
    pub(crate) fn iter(self) -> impl Iterator<Item = &'static [u8]> {
        self.0.as_bytes().split(|&byte| byte == b' ')
    }

    /// Whether `word` is in the list, in any case.
    pub(crate) fn has(self, word: &[u8]) -> bool {
        self.iter().any(|listed| listed.eq_ignore_ascii_case(word))
    }

    /// Whether `text` ends in a listed word, in any case.
    pub(crate) fn has_suffix_of(self, text: &[u8]) -> bool {
        self.iter().any(|listed| ends_like(text, listed))
    }
}

pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(crate) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// Whether `byte` is neither white space nor a control character.
pub(crate) fn is_visible(byte: u8) -> bool {
    byte > b' '
}

pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `byte` can be part of a setting's name, such as `db.root-password`.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    is_identifier_byte(byte) || matches!(byte, b'-' | b'.')
}

pub(crate) fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The first place from `at` on whose byte fails `test`.
pub(crate) fn skip(text: &[u8], at: usize, test: impl Fn(u8) -> bool) -> usize {
    at + text[at..].iter().take_while(|&&byte| test(byte)).count()
}

/// The start of the run of bytes that pass `test` and that ends at `end`.
pub(crate) fn skip_back(text: &[u8], end: usize, test: impl Fn(u8) -> bool) -> usize {
    end - text[..end].iter().rev().take_while(|&&byte| test(byte)).count()
}

/// `text` without whatever lies more than `len` bytes after `at`. Places in it stay the same.
pub(crate) fn clip(text: &[u8], at: usize, len: usize) -> &[u8] {
    &text[..text.len().min(at + len)]
}

pub(crate) fn starts_like(text: &[u8], prefix: impl AsRef<[u8]>) -> bool {
    let prefix = prefix.as_ref();
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

pub(crate) fn ends_like(text: &[u8], suffix: impl AsRef<[u8]>) -> bool {
    let suffix = suffix.as_ref();
    text.len().checked_sub(suffix.len()).is_some_and(|at| text[at..].eq_ignore_ascii_case(suffix))
}

pub(crate) fn line_start(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

pub(crate) fn line_end(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len)
}

/// Whether only white space is left of the line at `at`.
pub(crate) fn ends_line(text: &[u8], at: usize) -> bool {
    matches!(text.get(skip(text, at, is_blank)), None | Some(b'\n' | b'\r'))
}

/// What comes before `at` on its line, or the end of that if it is long.
pub(crate) fn lead(text: &[u8], at: usize) -> &[u8] {
    let before = &text[at.saturating_sub(MAX_LEAD_BYTES)..at];
    &before[line_start(before, before.len())..]
}

/// `range` without the white space at its ends.
pub(crate) fn trim(text: &[u8], range: ByteRange) -> ByteRange {
    let end = range.start + text[range.clone()].trim_ascii_end().len();
    end - text[range.start..end].trim_ascii_start().len()..end
}

/// `range` without the quotes around it, if it has them.
pub(crate) fn unquote(text: &[u8], range: ByteRange) -> ByteRange {
    match text[range.clone()] {
        [open, .., close] if open == close && is_quote(open) => range.start + 1..range.end - 1,
        _ => range,
    }
}

/// The lines after the one at `at` that start within `reach` bytes of it.
pub(crate) fn lines_after(text: &[u8], at: usize, reach: usize) -> impl Iterator<Item = ByteRange> {
    let near = clip(text, at, reach);
    let mut end = line_end(near, at);
    iter::from_fn(move || {
        let start = (end < near.len()).then_some(end + 1)?;
        end = line_end(text, start);
        Some(start..end)
    })
}

/// The lines before the one at `at` that lie within `reach` bytes of it, nearest first.
pub(crate) fn lines_before(
    text: &[u8],
    at: usize,
    reach: usize,
) -> impl Iterator<Item = ByteRange> {
    let floor = at.saturating_sub(reach);
    let start_of = move |at: usize| floor + line_start(&text[floor..], at - floor);
    let mut start = start_of(at);
    iter::from_fn(move || {
        let end = (start > floor).then(|| start - 1)?;
        start = start_of(end);
        Some(start..end)
    })
}

/// What is shown in place of a secret.
pub const MASK: &str = "[masked]";
