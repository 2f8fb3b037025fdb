//! A name, a space and a value: in a Dockerfile, `.netrc`, SQL, a table or a sentence.

use super::{arguments::CommandLine, headers, literals, name::Name};
use crate::{
    names::Holds,
    shape::{is_hex, is_random},
    text::{
        ByteRange, Words, clip, ends_like, ends_line, is_blank, is_name_byte, is_visible, skip,
    },
    verdict::{MAX_JUDGED_BYTES, Notation},
};

pub(super) fn find(name: &Name<'_>) -> Option<ByteRange> {
    let text = name.text;
    let name_end =
        skip(clip(text, name.range.end, 3), name.range.end, |byte| b"`*".contains(&byte));
    if ends_line(text, name_end) {
        return on_next_line(name);
    }
    let gap_end = skip(text, name_end, is_blank);
    if gap_end == name_end || (name.holds == Holds::Key && !name.is_variable()) {
        return None;
    }
    if name.holds == Holds::Authorization {
        return headers::credentials(text, gap_end);
    }
    let link_end = after_link(text, gap_end);
    let start = skip(text, link_end.unwrap_or(gap_end), is_blank);
    match literals::quoted(text, start) {
        Some(value) => quoted(name, link_end.is_some(), value),
        None => unquoted(name, link_end.is_some(), start),
    }
}

/// The end of what joins a name to its value: `is`, a table's bar, `for admin:` or `FOR 'a' =`.
fn after_link(text: &[u8], at: usize) -> Option<usize> {
    let text = clip(text, at, 80);
    let word_end = skip(text, at, is_visible);
    if Words("is is: to |").has(&text[at..word_end]) {
        return Some(word_end);
    }
    if !text[at..word_end].eq_ignore_ascii_case(b"for") {
        return None;
    }
    let owner_end = skip(text, skip(text, word_end, is_blank), is_visible);
    match text[owner_end - 1..] {
        [b':', ..] => Some(owner_end),
        [_, b' ', b'=', ..] => Some(owner_end + 2),
        [_, b' ', b'i', b's', b' ', ..] => Some(owner_end + 3),
        _ => None,
    }
}

/// A tool's input is flattened to one value a line, which parts a setting from its name.
fn on_next_line(name: &Name<'_>) -> Option<ByteRange> {
    if !name.as_bytes().contains(&b'_') || !name.lead().is_empty() {
        return None;
    }
    let value = CommandLine::after(name.text, name.range.clone()).next()?;
    let is_alone = ends_line(name.text, value.end) && !is_assignment(&name.text[value.clone()]);
    name.judge(Notation::Loose, value).filter(|_| is_alone)
}

fn quoted(name: &Name<'_>, is_linked: bool, value: ByteRange) -> Option<ByteRange> {
    let is_sql = name.text[value.start - 1] == b'\''
        && (name.as_bytes() == b"PASSWORD"
            || (name.as_bytes() == b"password"
                && !is_linked
                && words_before(name).any(|word| Words("create alter").has(word))));
    let is_stated =
        is_linked && name.holds == Holds::Password && name.text[value.start - 1] != b'`';
    let notation = if is_sql || is_declared(name) {
        Notation::Data
    } else if is_stated || words_before(name).next() == Some(b"define") {
        Notation::Quoted
    } else {
        Notation::Loose
    };
    name.judge(notation, value)
}

fn unquoted(name: &Name<'_>, is_linked: bool, start: usize) -> Option<ByteRange> {
    let text = name.text;
    let near = clip(text, start, MAX_JUDGED_BYTES);
    let value = literals::before_punctuation(near, literals::bare(near, start, b"\"'`"));
    let is_last = ends_line(text, value.end);
    let is_redis = is_last && Words("requirepass masterauth").has(name.as_bytes());
    if !is_linked && (is_declared(name) || is_redis || is_netrc(name, &value)) {
        return name.judge(Notation::Data, value);
    }
    // Running text is full of commit ids, versions and the names of algorithms.
    let word = &text[value.clone()];
    let is_clear = match name.holds {
        Holds::Password if ends_like(name.as_bytes(), "password") && (is_linked || is_last) => true,
        Holds::Password => is_random(word, 10),
        _ => is_random(word, 14) && (word.len() >= 32 || !is_hex(word)),
    };
    let value = name.judge(Notation::Loose, value).filter(|_| is_clear && !is_assignment(word))?;
    Some(if value.end == near.len() { literals::bare(text, start, b"\"'`") } else { value })
}

/// Whether `word` is the next setting rather than a value with a `=` in it.
fn is_assignment(word: &[u8]) -> bool {
    let name_end = skip(word, 0, is_name_byte);
    matches!(word[name_end..], [b'=', next, ..] if next != b'=') && !is_random(&word[..name_end], 6)
}

/// The words before `name` on its line, nearest first.
fn words_before<'t>(name: &Name<'t>) -> impl Iterator<Item = &'t [u8]> {
    name.lead().trim_ascii_end().rsplit(|byte| !byte.is_ascii_alphabetic())
}

fn is_declared(name: &Name<'_>) -> bool {
    name.is_variable()
        && words_before(name).next().is_some_and(|word| Words("ENV setx setenv").has(word))
}

/// Whether `name` is in an entry such as `machine host login user password value`.
fn is_netrc(name: &Name<'_>, value: &ByteRange) -> bool {
    let text = name.text;
    let before = &text[name.range.start.saturating_sub(MAX_JUDGED_BYTES)..name.range.start];
    let words = || before.rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let next = &text[skip(text, value.end, is_blank)..];
    name.as_bytes() == b"password"
        && (ends_line(text, value.end)
            || Words("login account machine \\n \" '").iter().any(|word| next.starts_with(word)))
        && words()
            .skip(1)
            .take(4)
            .any(|word| word.ends_with(b"login") || word.ends_with(b"machine"))
        && words().take(12).any(|word| word.ends_with(b"machine") || word == b"default")
}
