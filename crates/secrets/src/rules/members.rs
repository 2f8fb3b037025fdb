//! A record with the name in one member and the value in another, as in `name: X` and `value: Y`.

use std::iter;

use bstr::ByteSlice;

use super::{REACH, literals, name::Name};
use crate::{
    margin,
    text::{ByteRange, Words, clip, ends_like, is_blank, is_quote, lines_after, skip, skip_back},
    verdict::{MAX_JUDGED_BYTES, Notation},
};

const NAME_MEMBERS: Words = Words("name key variable");
const VALUE_MEMBERS: Words = Words("value default ParameterValue");
/// The most lines between a name and its value, since a type or a description may come between
/// them.
const MAX_LINES_APART: usize = 4;

/// The secret that is paired with `name`, in YAML, JSON, XML or Terraform.
pub(super) fn find(name: &Name<'_>) -> Option<ByteRange> {
    let (text, lead) = (name.text, name.lead());
    let member =
        &lead[..skip_back(lead, lead.len(), |byte| is_quote(byte) || b" \t:=>".contains(&byte))];
    if member.len() == lead.len() || !NAME_MEMBERS.has_suffix_of(member) {
        return None;
    }
    let start = value_before(name, member).or_else(|| value_after(name))?;
    let (notation, value) = match literals::quoted(text, start) {
        Some(value) => (Notation::Quoted, value),
        None => {
            let stops: &[u8] = if text[start - 1] == b'>' { b"<" } else { b"" };
            let word = literals::bare(clip(text, start, REACH), start, stops);
            (Notation::Line, literals::before_punctuation(text, word))
        }
    };
    let is_data = name.is_variable() && !ends_like(member, "variable");
    name.judge(if is_data { Notation::Data } else { notation }, value)
}

/// Where the value starts in `{"value": "Y", "name": "X"}`.
fn value_before(name: &Name<'_>, member: &[u8]) -> Option<usize> {
    let record = member.rfind_byte(b'{').filter(|&open| !member[open..].contains(&b'}'))?;
    let record = name.range.start - name.lead().len() + record + 1;
    value_at(&name.text[..name.range.start], skip(name.text, record, is_blank))
}

fn value_after(name: &Name<'_>) -> Option<usize> {
    let text = clip(name.text, name.range.end, MAX_JUDGED_BYTES);
    let mut beside = skip(text, name.range.end, |byte| is_quote(byte) || b" ,{".contains(&byte));
    if text[beside..].starts_with(b"</") {
        beside = skip(text, beside + 1, |byte| !b"<\n".contains(&byte));
    }
    let below = lines_after(text, name.range.end, MAX_JUDGED_BYTES).take(MAX_LINES_APART);
    let is_next_record = |line: &ByteRange| {
        let line = text[line.clone()].trim_start_with(|char| "\"<".contains(char));
        matches!(line, [b'}' | b'{' | b'-' | b'/', ..])
            || line.starts_with(b"name")
            || line.starts_with(b"key")
    };
    let below = below
        .map(|line| margin::content(text, line).range)
        .take_while(|line| !is_next_record(line));
    let starts = iter::once(beside).chain(below.map(|line| line.start));
    starts.take_while(|&at| text.get(at) != Some(&b'}')).find_map(|at| value_at(text, at))
}

/// Where the value starts, if the member at `at` gives one.
fn value_at(text: &[u8], at: usize) -> Option<usize> {
    // A property list names the value's type instead.
    if text[at..].starts_with(b"<string>") {
        return Some(at + "<string>".len());
    }
    let start = skip(text, at, |byte| is_quote(byte) || byte == b'<');
    let end = skip(text, start, |byte| byte.is_ascii_alphabetic());
    let operator = skip(text, skip(text, end, is_quote), is_blank);
    let is_value = VALUE_MEMBERS.has(&text[start..end]) && b":=>".contains(text.get(operator)?);
    is_value.then(|| skip(text, operator + 1, is_blank))
}
