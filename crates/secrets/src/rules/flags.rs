//! A flag that names a secret, and the argument after it: `--password x`.

use super::{arguments::CommandLine, literals, name::Name};
use crate::{
    names::Holds,
    shape::{is_expression, is_upper_case, is_wordy},
    text::{ByteRange, Words, is_blank, is_quote, skip},
    verdict::Notation,
};

/// What follows a flag in a sentence about it, or in a program's help.
const PROSE: Words = Words(
    "flag flags option options argument parameter password and or for is to with when instead",
);

pub(super) fn find(name: &Name<'_>) -> Option<ByteRange> {
    let text = name.text;
    let after_name = &text[name.range.end..];
    if !b" \t\r\n\"'".contains(after_name.first()?) || name.as_bytes().starts_with(b"--no-") {
        return None;
    }
    let value = CommandLine::after(text, name.range.clone()).next()?;
    let is_quoted = is_quote(text[value.start - 1]);
    let value = if is_quoted { value } else { literals::before_punctuation(text, value) };
    let word = &text[value.clone()];
    // In a list of strings, what has no quotes is a variable.
    let is_code = !is_quoted
        && ((is_expression(word) && is_wordy(word))
            || matches!(after_name, [b'"' | b'\'', b',', ..]));
    if is_code || word.starts_with(b"-") {
        return None;
    }
    let goes_on = text.get(skip(text, value.end, is_blank)).is_some_and(u8::is_ascii_alphabetic);
    let is_help = is_upper_case(word) || PROSE.has(word) || (goes_on && name.indent().is_some());
    let notation = match name.holds {
        _ if is_help && !is_quoted => Notation::Loose,
        Holds::Password => Notation::Data,
        _ => Notation::Quoted,
    };
    name.judge(notation, value)
}
