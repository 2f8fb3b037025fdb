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
    /// It may be a secret, or as well a map's key or a token's limit.
    SomeKey,
}

fn holds(name: &[u8]) -> Option<Holds> {
    let letters: Vec<u8> =
        name.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase).collect();
    let ends_in =
        |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending.as_bytes()));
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
        let inner = ["API_KEY_", "SECRET_", "TOKEN_", "PASSWORD_"];
        (name.ends_with(b"_KEY") || inner.iter().any(|part| has(name, part)))
            .then_some(Holds::SomeKey)
    }
}

fn has(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window == part.as_bytes())
}

/// How an assignment is written.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `NAME=value`, or a line that is only `name=value`.
    Setting,
    Quoted,
    Bare,
}

/// Whether a value only refers to a secret, or shows where one goes.
fn is_stand_in(name: &[u8], value: &[u8]) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_name = |text: &[u8]| {
        text.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
    };
    let is_call = matches!(value, [.., b')' | b']' | b'(' | b'[' | b'>'])
        && value
            .iter()
            .position(|byte| b"([<".contains(byte))
            .is_some_and(|at| is_name(&value[..at]));
    matches!(
        value,
        [] | [b'<' | b'{' | b'%' | b'(' | b'[' | b'*' | b'=' | b'.' | b'\\', ..]
            | [b'$', b'{' | b'(', ..]
            | [.., b'.', b'.', b'.']
    ) || matches!(value, [b'$' | b'&', rest @ ..] if is_name(rest))
        || [&b"true"[..], b"false", b"null", b"none", b"nil", b"undefined"].contains(&&*lower)
        || ["your", "xxx", "redacted", "string"].iter().any(|part| has(&lower, part))
        || value.eq_ignore_ascii_case(name)
        || is_call
}

fn is_secret(holds: Holds, style: Style, name: &[u8], value: &[u8]) -> bool {
    let any = |test: fn(&u8) -> bool| value.iter().any(test);
    let is_one_word = !any(u8::is_ascii_whitespace);
    let is_random = |min_len| {
        value.len() >= min_len
            && any(u8::is_ascii_digit)
            && any(u8::is_ascii_alphabetic)
            && is_one_word
    };
    let is_code = any(|byte| b"([<".contains(byte)) || (value.len() < 32 && value.contains(&b'.'));
    let is_uuid = value.len() == 36 && value.split(|&byte| byte == b'-').count() == 5;
    !is_stand_in(name, value)
        && match (holds, style) {
            (Holds::SomeKey, _) => {
                style != Style::Bare && is_random(16) && !is_uuid && !is_code && value[0] != b'/'
            }
            (Holds::Password, Style::Setting) => value.len() >= 3,
            (Holds::Token, Style::Setting) => {
                is_random(6) || (value.len() >= 6 && !is_code && any(u8::is_ascii_alphabetic))
            }
            (Holds::Password, Style::Quoted) => {
                is_random(6)
                    || (value.len() >= 6
                        && is_one_word
                        && !has(&value.to_ascii_lowercase(), "password"))
            }
            (Holds::Password, Style::Bare) => is_random(6) && !is_code,
            (Holds::Token, _) => is_random(12) && !is_code,
        }
}

/// Whether a member of a JSON object is a secret.
pub fn is_secret_member(key: &str, value: &str) -> bool {
    let key = key.as_bytes();
    key.eq_ignore_ascii_case(b"authorization")
        || holds(key).is_some_and(|holds| is_secret(holds, Style::Quoted, key, value.as_bytes()))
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
    let authority = &authority
        [..run(authority, |byte| byte.is_ascii_graphic() && !b"/?#]\"'`\\".contains(&byte))];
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
    // Most names are not worth a closer look.
    if !text[..name_end].last().is_some_and(|last| {
        b"dnyste".contains(last) || last.is_ascii_uppercase() || last.is_ascii_digit()
    }) {
        return None;
    }
    let name_start = back(name_end, |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    let name = &text[name_start..name_end];
    let holds = holds(name)?;

    let text = &text[..text.len().min(at + MAX_VALUE_BYTES)];
    let after = at + 1 + usize::from(matches!(text[at..], [b':', b'=', ..] | [b'=', b'>', ..]));
    let mut start = after + run(&text[after..], |byte| byte == b' ' || byte == b'\t');
    let is_tight = name_end == at && start == at + 1 && text[at] == b'=';
    let lead = text[back(name_start, |byte| byte != b'\n')..name_start].trim_ascii();
    let opens_line = matches!(lead, b"" | b"+" | b"-" | b"export");
    let escape = usize::from(text.get(start) == Some(&b'\\'));
    let quote = text.get(start + escape).copied().filter(|byte| b"\"'".contains(byte));
    let end = if let Some(quote) = quote {
        // In `print("password: " + x)` the quote closes a string.
        let n_before =
            lead.iter().chain(&text[name_end..at]).filter(|&&byte| byte == quote).count();
        if n_before % 2 == 1 && escape == 0 && !is_tight {
            return None;
        }
        start += escape + 1;
        start
            + run(&text[start..], |byte| {
                byte != quote && byte != b'\n' && (escape == 0 || byte != b'\\')
            })
    } else {
        let is_listed = !is_tight || matches!(lead, [.., b'?' | b'&' | b'(' | b';' | b',']);
        let ends: &[u8] = if is_listed { b"\"'`\\;&,)}" } else { b"\"'`\\" };
        let end = start
            + run(&text[start..], |byte| {
                (byte.is_ascii_graphic() || !byte.is_ascii()) && !ends.contains(&byte)
            });
        back(end, |byte| byte == b';').max(start)
    };
    // The bound on a value may have cut a character.
    let end = if end == at + MAX_VALUE_BYTES {
        back(end, |byte| !byte.is_ascii()).max(start)
    } else {
        end
    };

    let value = &text[start..end];
    // An escaped line end leaves its `n` on the name.
    let is_upper = !name.strip_prefix(b"n").unwrap_or(name).iter().any(u8::is_ascii_lowercase);
    let is_whole_line =
        opens_line && matches!(text[end..], [] | [b'\n' | b'\r', ..]) && !value.ends_with(b",");
    let is_plain_word =
        holds == Holds::Password && value.len() >= 8 && value.iter().all(u8::is_ascii_lowercase);
    let is_setting = match is_tight {
        true => {
            is_whole_line
                || name.starts_with(b"--")
                || (is_upper && !matches!(lead, [.., b'(' | b',']))
        }
        false => is_whole_line && !value.contains(&b'.') && (is_upper || is_plain_word),
    };
    let styles = [
        (is_setting, Style::Setting),
        (quote.is_some(), Style::Quoted),
        (quote.is_none(), Style::Bare),
    ];
    styles
        .into_iter()
        .any(|(fits, style)| fits && is_secret(holds, style, name, value))
        .then_some(start..end)
}
