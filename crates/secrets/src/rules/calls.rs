//! Strings in brackets: `setPassword("x")`, `put("password", "x")` and `auth=("user", "x")`.

use std::iter;

use bstr::ByteSlice;

use super::{REACH, headers, literals, name::Name};
use crate::{
    names::Holds,
    shape::is_random,
    text::{ByteRange, Words, clip, is_blank, skip, starts_like},
    verdict::Notation,
};

/// Functions that take a setting's name, and then its value or its default.
const SETTERS: Words = Words("define( put( set( setProperty( setenv( getenv( environ.get( fetch(");

/// Adds the secrets among the arguments of the function that `name` is.
pub(super) fn arguments(name: &Name<'_>, found: &mut Vec<ByteRange>) {
    let method = name.as_bytes().rsplit_str(".").next().unwrap_or_default();
    let sets = name.holds == Holds::Password
        && (starts_like(method, "set") || starts_like(method, "with"));
    let last = strings(name.text, name.range.end).last().filter(|_| name.holds != Holds::Key);
    // A user's name comes first.
    let is_login = Words("auth credential credentials").has_suffix_of(method);
    found.extend(last.and_then(|value| match is_login {
        true => name.judge_as(Holds::Password, Notation::Loose, value),
        false => name.judge(if sets { Notation::Quoted } else { Notation::Loose }, value),
    }));
}

/// Adds the secrets in the list or the tuple at `open`, which is assigned to `name`.
pub(super) fn items(name: &Name<'_>, open: usize, found: &mut Vec<ByteRange>) {
    let is_login = name.as_bytes() == b"auth";
    let held = if is_login { Holds::Password } else { name.holds };
    let items = strings(name.text, open).skip(usize::from(is_login));
    found.extend(items.filter_map(|item| name.judge_as(held, Notation::Loose, item)));
}

/// The string after the string that `name` is. In a list it would be just another name.
pub(super) fn next_argument(name: &Name<'_>) -> Option<ByteRange> {
    let text = name.text;
    let start = skip(text, name.range.end + "\",".len(), is_blank);
    let value = literals::quoted(text, start)?;
    if name.holds == Holds::Authorization {
        return headers::credentials(text, start);
    }
    let call = name.lead().split_last()?.1.trim_ascii_end();
    if SETTERS.has_suffix_of(call) {
        return name.judge(
            if call.ends_with(b"define(") { Notation::Data } else { Notation::Quoted },
            value,
        );
    }
    let is_pair = call.ends_with(b"(") || is_random(&text[value.clone()], 14);
    name.judge(Notation::Loose, value).filter(|_| is_pair)
}

/// The string literals that are listed after the byte at `open`, as far as they are on its line.
pub(super) fn strings(text: &[u8], open: usize) -> impl Iterator<Item = ByteRange> {
    let text = clip(text, open, REACH);
    let mut separator = Some(open);
    iter::from_fn(move || {
        let string = literals::quoted(text, skip(text, separator? + 1, is_blank))?;
        separator =
            Some(string.end + 1).filter(|&at| text.get(at) == Some(&b',') && text[at - 1] != b'\n');
        Some(string)
    })
}
