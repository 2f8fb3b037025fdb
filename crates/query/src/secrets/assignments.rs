//! Secrets that can be told by what they are assigned to: `KEY=value`, and a URL's password.
//!
//! Source code is full of `token = parse(x)` and `password: String`, so the less a line looks like
//! a settings file, the more its value must look like a secret.

use std::ops::Range;

use super::run;

/// What a name says that it holds.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Password,
    Token,
    /// It ends in `KEY`, which is as often a map's or a table's.
    SomeKey,
}

fn holds(name: &[u8]) -> Option<Holds> {
    let tail = &name[name.len().saturating_sub(20)..];
    let squeezed: Vec<u8> =
        tail.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase).collect();
    let ends_in =
        |endings: &[&str]| endings.iter().any(|ending| squeezed.ends_with(ending.as_bytes()));
    if ends_in(&["password", "passwd", "passphrase"])
        || name.ends_with(b"_PASS")
        || name.ends_with(b"_PWD")
    {
        Some(Holds::Password)
    } else if ends_in(&[
        "secret",
        "token",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "accountkey",
        "keybase",
    ]) {
        Some(Holds::Token)
    } else {
        name.ends_with(b"_KEY").then_some(Holds::SomeKey)
    }
}

/// How an assignment is written.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `NAME=value`, or a line that is only `name=value`.
    Setting,
    Quoted,
    Bare,
}

fn is_secret(holds: Holds, style: Style, name: &[u8], value: &[u8]) -> bool {
    let lower = value.to_ascii_lowercase();
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let is_stand_in = value.first().is_none_or(|first| b"$<{%([*=.\\&".contains(first))
        || [&b"true"[..], b"false", b"null", b"none", b"nil", b"undefined", b"string"]
            .contains(&&*lower)
        || [&b"your"[..], b"xxx", b"redacted"].iter().any(|lead| lower.starts_with(lead))
        || value.ends_with(b"...")
        || value.eq_ignore_ascii_case(name);
    let is_code = style != Style::Quoted && has(|byte| b"([<".contains(byte));
    let is_random = |min_len| {
        value.len() >= min_len
            && has(u8::is_ascii_digit)
            && has(u8::is_ascii_alphabetic)
            && !has(u8::is_ascii_whitespace)
    };
    !is_stand_in
        && !is_code
        && match (holds, style) {
            (Holds::SomeKey, _) => style != Style::Bare && is_random(16),
            (Holds::Password, Style::Setting) => value.len() >= 3,
            (Holds::Token, Style::Setting) => {
                value.len() >= 6 && !value.iter().all(u8::is_ascii_digit)
            }
            (Holds::Password, Style::Quoted) => {
                is_random(6)
                    || (value.len() >= 6 && !lower.windows(8).any(|word| word == b"password"))
            }
            (Holds::Password, Style::Bare) => is_random(6) && !value.contains(&b'.'),
            (Holds::Token, _) => {
                is_random(12)
                    && (style == Style::Quoted || value.len() >= 32 || !value.contains(&b'.'))
            }
        }
}

/// Whether a member of a JSON object is a secret.
pub(super) fn is_secret_member(key: &str, value: &str) -> bool {
    let key = key.as_bytes();
    holds(key).is_some_and(|holds| is_secret(holds, Style::Quoted, key, value.as_bytes()))
}

pub(super) fn find(text: &[u8], add: &mut impl FnMut(Range<usize>)) {
    let mut done = 0;
    for at in memchr::memchr2_iter(b'=', b':', text) {
        let found = match &text[at..] {
            _ if at < done => None,
            [b':', b'/', b'/', ..] => url_password(text, at + 3),
            _ => assigned(text, at),
        };
        if let Some(secret) = found {
            done = secret.end;
            add(secret);
        }
    }
}

/// No value is looked at beyond this, so that a line of many separators is not scanned for each.
const MAX_VALUE_BYTES: usize = 4096;

fn url_password(text: &[u8], start: usize) -> Option<Range<usize>> {
    let authority = &text[start..text.len().min(start + MAX_VALUE_BYTES)];
    let authority =
        &authority[..run(authority, |byte| byte.is_ascii_graphic() && !b"/\"'`\\".contains(&byte))];
    let user = &authority[..memchr::memrchr(b'@', authority)?];
    let colon = memchr::memchr(b':', user)? + 1;
    let is_stand_in =
        matches!(user[colon..], [] | [b'$' | b'{' | b'<' | b'*' | b'[', ..] | [b'%', b's' | b'v']);
    (!is_stand_in).then_some(start + colon..start + user.len())
}

/// The value after the `=` or `:` at `at`, if it is a secret.
fn assigned(text: &[u8], at: usize) -> Option<Range<usize>> {
    let back = |end: usize, test: fn(u8) -> bool| {
        end - text[..end].iter().rev().take(128).take_while(|&&byte| test(byte)).count()
    };
    let name_end = back(at, |byte| b" \t\"'\\]".contains(&byte));
    // Most names are not worth copying to look at.
    if !text[..name_end].last().is_some_and(|last| b"dnyste".contains(&last.to_ascii_lowercase())) {
        return None;
    }
    let name_start = back(name_end, |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    let name = &text[name_start..name_end];
    let holds = holds(name)?;

    let text = &text[..text.len().min(at + MAX_VALUE_BYTES)];
    let after = at + 1 + usize::from(matches!(text[at..], [b':', b'=', ..] | [b'=', b'>', ..]));
    let mut start = after + run(&text[after..], |byte| byte == b' ' || byte == b'\t');
    let is_tight = name_end == at && start == at + 1 && text[at] == b'=';
    let escape = usize::from(text.get(start) == Some(&b'\\'));
    let quote = text.get(start + escape).copied().filter(|byte| b"\"'".contains(byte));
    let end = if let Some(quote) = quote {
        start += escape + 1;
        start
            + run(&text[start..], |byte| {
                byte != quote && byte != b'\n' && (escape == 0 || byte != b'\\')
            })
    } else {
        let ends: &[u8] = if is_tight
            && name_start.checked_sub(1).is_none_or(|before| !b"?&(;".contains(&text[before]))
        {
            b"\"'`\\;"
        } else {
            b"\"'`\\;&,)}"
        };
        start
            + run(&text[start..], |byte| {
                (byte.is_ascii_graphic() || !byte.is_ascii()) && !ends.contains(&byte)
            })
    };
    // The bound on a value may have cut a character.
    let end = if end == at + MAX_VALUE_BYTES { back(end, |byte| !byte.is_ascii()) } else { end }
        .max(start);

    let is_upper = !name.iter().any(u8::is_ascii_lowercase)
        || name.starts_with(b"n") && !name[1..].iter().any(u8::is_ascii_lowercase);
    let is_whole_line = matches!(text[..name_start], [] | [.., b'\n' | b'+'])
        && matches!(text[end..], [] | [b'\n' | b'\r', ..]);
    let is_setting = is_tight
        && (is_upper || name.starts_with(b"--") || (is_whole_line && text[end - 1] != b','));
    let style = if is_setting {
        Style::Setting
    } else if quote.is_some() {
        Style::Quoted
    } else {
        Style::Bare
    };
    let value = &text[start..end];
    (is_secret(holds, style, name, value)
        || (quote.is_some() && is_secret(holds, Style::Quoted, name, value)))
    .then_some(start..end)
}
