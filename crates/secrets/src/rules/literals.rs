//! Where a value ends.

use crate::text::{ByteRange, clip, is_name_byte, is_quote, is_visible, skip};

/// What is inside the string literal at `at`. One that is cut short ends with its line.
pub(super) fn quoted(text: &[u8], at: usize) -> Option<ByteRange> {
    let prefix_len = match text[at..] {
        [b'r', b'#', b'"', ..] => 2,
        [b'b' | b'r' | b'u' | b'f' | b'N' | b'L' | b'@', b'"' | b'\'', ..] => 1,
        _ => 0,
    };
    let open = at + prefix_len;
    let quote = text.get(open).copied().filter(|&byte| is_quote(byte))?;
    let start = open + if text[open..].starts_with(&[quote; 3]) { 3 } else { 1 };
    let mut end = start;
    loop {
        end = skip(text, end, |byte| byte != quote && !b"\\\r\n".contains(&byte));
        match text[end..] {
            [b'\\', next, ..] if is_visible(next) => end += 2,
            [b'\\', ..] => end += 1,
            // SQL and YAML write a quote as two.
            [b'\'', b'\'', next, ..] if end > start && next.is_ascii_alphanumeric() => end += 2,
            _ => return Some(start..end),
        }
    }
}

/// The unquoted word at `start`. It ends at white space, at an escaped line end or quote, and at
/// any of `stops`.
pub(super) fn bare(text: &[u8], start: usize, stops: &[u8]) -> ByteRange {
    let is_end = |&at: &usize| {
        !is_visible(text[at])
            || stops.contains(&text[at])
            || matches!(text[at..], [b'\\', b'n' | b'"', ..] | [b'\\', b'r', b'\\', ..])
    };
    start..(start..text.len()).find(is_end).unwrap_or(text.len())
}

/// `value` up to the next member of a list such as `user=a;password=b;port=1`.
pub(super) fn before_next_member(text: &[u8], value: ByteRange) -> ByteRange {
    let opens_member = |&at: &usize| {
        b";&,".contains(&text[at]) && {
            let name_end = skip(clip(text, at, 32), at + 1, |byte| {
                is_name_byte(byte) || (byte == b' ' && text[at] == b';')
            });
            name_end > at + 3 && text.get(name_end) == Some(&b'=')
        }
    };
    value.start..value.clone().find(opens_member).unwrap_or(value.end)
}

/// `value` without the punctuation of the sentence or the statement that it ends.
pub(super) fn before_punctuation(text: &[u8], mut value: ByteRange) -> ByteRange {
    while let [inner @ .., last] = &text[value.clone()] {
        let is_outside = match last {
            b',' | b';' | b'.' => !inner.ends_with(b".."),
            b')' => !inner.contains(&b'('),
            b']' => !inner.contains(&b'['),
            b'}' => !inner.contains(&b'{'),
            _ => false,
        };
        if !is_outside {
            break;
        }
        value.end -= 1;
    }
    value
}
