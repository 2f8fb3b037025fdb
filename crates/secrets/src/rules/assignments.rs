//! A name, an operator and a value: `NAME=value`, `name: value`, `"name" => "value"`.

use super::{
    blocks, calls, headers, literals,
    name::Name,
    unquoted::{self, Operator},
};
use crate::{
    names::Holds,
    text::{ByteRange, Words, clip, is_blank, is_identifier_byte, is_quote, is_visible, skip},
    verdict::{MAX_JUDGED_BYTES, Notation},
};

/// What C# puts between a property's name and its first value.
const PROPERTY: &[u8] = b"{ get; set; } =";

/// Adds the secrets assigned to `name`, and tells whether it is assigned to at all.
pub(super) fn find(name: &Name<'_>, found: &mut Vec<ByteRange>) -> bool {
    let text = name.text;
    let Some((operator, start)) = operator(name) else { return false };
    match name.holds {
        Holds::Authorization => found.extend(headers::credentials(text, start)),
        Holds::Cookies if headers::cookies(text, start, found) => return true,
        _ => {}
    }
    if blocks::opens(text, start) {
        blocks::find(name, start, found);
    } else if let Some(value) = literals::quoted(text, start) {
        found.extend(quoted(name, operator, in_parallel(name, start).unwrap_or(value)));
    } else if matches!(text[start..], [b'(' | b'[', b'"' | b'\'', ..]) {
        calls::items(name, start, found);
    } else {
        found.extend(unquoted::find(name, operator, start).or_else(|| wrapped(name, start)));
    }
    true
}

/// The operator after `name`, and where the value starts.
fn operator(name: &Name<'_>) -> Option<(Operator, usize)> {
    let text = clip(name.text, name.range.end, MAX_JUDGED_BYTES);
    let closed = skip(text, name.range.end, |byte| is_quote(byte) || b"]*".contains(&byte));
    let at = skip(text, closed, is_blank);
    let (operator, end) = match text[at..] {
        [b':', b'-' | b'=', ..] if name.lead().ends_with(b"${") => (Operator::Default, at + 2),
        [b'=', b'=', ..]
            if at == name.range.end && name.is_variable() && name.indent().is_some() =>
        {
            (Operator::Tight, at + 1)
        }
        // A ternary's second branch, and an image's tag.
        [b':', ..] if at > closed && name.lead().ends_with(b"? ") => return None,
        [b':', next, ..]
            if at == name.range.end && is_visible(next) && name.lead().ends_with(b"/") =>
        {
            return None;
        }
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'{', ..] if text[at..].starts_with(PROPERTY) => (Operator::Spaced, at + PROPERTY.len()),
        [b':' | b'?', b'=', ..] => (Operator::Spaced, at + 2),
        [b'=', b'>', next, ..] if is_blank(next) || is_quote(next) => (Operator::Spaced, at + 2),
        [b'=', next, ..] if at == name.range.end && is_visible(next) => (Operator::Tight, at + 1),
        // In `PASSWORD= make` the variable is empty.
        [b'=', ..] if at == name.range.end && name.is_variable() && name.indent().is_none() => {
            return None;
        }
        [b'=', ..] => (Operator::Spaced, at + 1),
        [b':', b'*', b'*', b' ', ..] => (Operator::Colon, at + 3),
        [b':', ..] => after_type(text, at + 1)
            .map_or((Operator::Colon, at + 1), |end| (Operator::Spaced, end)),
        [b'[' | b'a'..=b'z', ..] if at > closed || text[at] == b'[' => {
            (Operator::Spaced, after_type(text, at)?)
        }
        _ => return None,
    };
    let start = skip(text, end, is_blank);
    let tag = b"!!str ";
    Some((operator, if text[start..].starts_with(tag) { start + tag.len() } else { start }))
}

/// The end of the `=` in `: &str = "`, `string = "` or `[] = "`.
fn after_type(text: &[u8], at: usize) -> Option<usize> {
    let text = clip(text, at, 40);
    let end = skip(text, at, |byte| is_identifier_byte(byte) || b" &'<>[]|?.".contains(&byte));
    let is_short = text[at..end].trim_ascii().split(|&byte| byte == b' ').count() <= 3;
    (is_short
        && matches!(
            text[end - 1..],
            [b' ', b'=', b' ', b'"' | b'\'' | b'`', ..] | [b' ', b'=', b' ', b'b', b'"', ..]
        ))
    .then_some(end + 1)
}

fn quoted(name: &Name<'_>, operator: Operator, value: ByteRange) -> Option<ByteRange> {
    let text = name.text;
    // In `print("password: " + x)` the quote closes a string.
    let reads_as_code =
        b" +,.;)]}%".contains(text.get(value.start)?) && !is_quote(text[name.range.end]);
    if reads_as_code && is_in_string(name, text[value.start - 1]) {
        return None;
    }
    let is_data = name.is_flag() || (name.is_variable() && operator == Operator::Tight);
    let notation = match text[value.start - 1] {
        // Markdown's code, in a sentence about tests.
        b'`' if name.may_be_verb() => Notation::Loose,
        // A shell's command.
        b'`' if operator == Operator::Tight && text[value.clone()].contains(&b' ') => return None,
        _ if is_data => Notation::Data,
        _ => Notation::Quoted,
    };
    name.judge(notation, value)
}

/// The string that `name` gets in `user, password = "a", "b"`, whose first string is at `start`.
fn in_parallel(name: &Name<'_>, start: usize) -> Option<ByteRange> {
    let lead = name.lead().trim_ascii_end().strip_suffix(b",")?;
    let is_name = |item: &&[u8]| item.last().copied().is_some_and(is_identifier_byte);
    let n_before = lead.rsplit(|&byte| byte == b',').take_while(is_name).count();
    calls::strings(name.text, start - 1).nth(n_before)
}

fn is_in_string(name: &Name<'_>, quote: u8) -> bool {
    name.lead().last() == Some(&quote) || memchr::memchr_iter(quote, name.lead()).count() % 2 == 1
}

/// A string inside a call, as in `SecretStr("value")`, or the fallback in `env.KEY || "value"`.
fn wrapped(name: &Name<'_>, start: usize) -> Option<ByteRange> {
    const WRAPPERS: Words =
        Words("byte( from( new( Some( Secret( SecretStr( SecretString( String(");
    let text = clip(name.text, start, MAX_JUDGED_BYTES);
    let quote = skip(text, start, |byte| !is_quote(byte) && !b"\n,;".contains(&byte));
    let before = text[start..quote].trim_ascii_end();
    let is_value = WRAPPERS.has_suffix_of(before) || Words("|| ??").has_suffix_of(before);
    name.judge(Notation::Quoted, literals::quoted(text, quote).filter(|_| is_value)?)
}
