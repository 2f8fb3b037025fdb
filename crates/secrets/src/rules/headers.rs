//! HTTP headers whose values have a structure: `Authorization` and `Cookie`.

use super::{REACH, literals};
use crate::{
    names::{self, Holds},
    shape::{has_digit, has_mixed_case, is_expression, is_random},
    stand_ins::is_stand_in,
    text::{ByteRange, Words, clip, is_blank, is_name_byte, is_quote, is_visible, skip},
    verdict::{MAX_JUDGED_BYTES, Notation, is_password_like, is_secret},
};

const SCHEMES: Words =
    Words("basic bearer token bot apikey api-key key negotiate ntlm oauth ssws splunk");

/// The credentials in the value of an `Authorization` header, after its scheme if it has one.
pub(crate) fn credentials(text: &[u8], at: usize) -> Option<ByteRange> {
    let start = literals::quoted(text, at).map_or(at, |value| value.start);
    let first = word(text, start);
    if !SCHEMES.has(&text[first.clone()]) {
        return is_secret(Holds::Token, Notation::Loose, &text[first.clone()]).then_some(first);
    }
    let second = word(text, skip(text, first.end, is_blank));
    let value = &text[second.clone()];
    let is_base64 = value.len() >= 8
        && value.len().is_multiple_of(4)
        && has_mixed_case(&value[1..])
        && text[first].eq_ignore_ascii_case(b"basic");
    ((is_base64 || is_password_like(value)) && !is_stand_in(value)).then_some(second)
}

/// A token after `Bearer`, with no header's name to vouch for it.
pub(crate) fn bearer(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    let token = word(text, cue.end);
    let value = &text[token.clone()];
    if is_random(value, 12) && !is_stand_in(value) && !is_expression(value) {
        found.push(token);
    }
}

fn word(text: &[u8], start: usize) -> ByteRange {
    let end = skip(text, start, |byte| is_name_byte(byte) || b"+/~".contains(&byte));
    let end = skip(text, end, |byte| byte == b'=');
    // `id:secret` and `id|secret` are one credential, and it may be percent-encoded.
    let end = match text[end..] {
        [b':' | b'|' | b'%', next, ..] if next.is_ascii_alphanumeric() && end > start => {
            skip(text, end + 1, |byte| is_name_byte(byte) || byte == b'%')
        }
        _ => end,
    };
    start..end - usize::from(text[start..end].ends_with(b"."))
}

/// Adds the values of the cookies from `at` on, but not those like `theme=dark` or `Path=/`. Tells
/// whether there was a cookie.
pub(super) fn cookies(text: &[u8], at: usize, found: &mut Vec<ByteRange>) -> bool {
    let text = clip(text, at, 4 * REACH);
    let mut has_cookie = false;
    let mut start = at + usize::from(text.get(at).is_some_and(|&byte| is_quote(byte)));
    loop {
        let name = start..skip(text, start, is_name_byte);
        let is_pair =
            matches!(text[name.end..], [b'=', next, ..] if next != b'=' && is_visible(next));
        // A cookie that is called a cookie has a cue of its own, which reads on from there.
        if !is_pair || names::holds(&text[name.clone()]) == Some(Holds::Cookies) {
            return has_cookie;
        }
        has_cookie = true;
        let value_in = |text| literals::bare(text, name.end + 1, b";\"'`");
        let mut range = value_in(clip(text, name.end + 1, MAX_JUDGED_BYTES));
        let value = &text[range.clone()];
        let is_session = Words("session sessionid sessid sid").has_suffix_of(&text[name.clone()]);
        if (is_random(value, 12) || (is_session && value.len() >= 6 && has_digit(value)))
            && !is_stand_in(value)
        {
            range = value_in(text);
            found.push(range.clone());
        }
        if text.get(range.end) != Some(&b';') {
            return true;
        }
        start = skip(text, range.end + 1, is_blank);
    }
}
