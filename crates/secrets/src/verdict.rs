//! Whether a value is a secret, given its name and how it is written.

use bstr::ByteSlice;

use crate::{
    names::{self, Holds},
    shape::{
        has_digit, has_letter, has_mixed_case, is_bit_width, is_expression, is_hex, is_identifier,
        is_random, is_uuid, is_wordy, parts, stretches,
    },
    stand_ins::is_stand_in,
    text::{Words, is_visible, skip},
};

/// A value's start tells as much as all of it, so a verdict costs the same however long it is.
pub(crate) const MAX_JUDGED_BYTES: usize = 256;

/// How sure the notation around a value is that it is data rather than code or prose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    /// Nothing but data stands here: `NAME=value`, `--name=value`, `<name>value</name>`.
    Data,
    /// A string literal, which may as well be a label or a message.
    Quoted,
    /// A line of its own, which may be a setting or a statement: `name: value`.
    Line,
    /// Any other place, such as running text or the middle of a statement.
    Loose,
}

/// What stands beside a password's name in forms, schemas and type annotations.
const NOT_PASSWORDS: Words = Words(
    "password passwd pass pwd text varchar char bytes bool boolean int number any object unknown \
     value input field arg args data result self this invalid missing wrong incorrect confirm \
     current new nullable sometimes prompt error fail failed ok skip include omit same-origin \
     await hashed bcrypt argon2",
);
/// What `AUTH=` and its like are set to when they choose a mechanism.
const MODES: Words = Words(
    "enabled disabled anonymous bearer digest oauth2 cram-md5 kerberos default internal external",
);
/// Words that people build a password from, and programmers no field's name.
const BOASTS: Words = Words("secret super my strong secure");
/// Words that show a phrase to be a message.
const PROSE_WORDS: Words = Words(
    "a an the is are be was to of for and or not no must should at in with please enter password \
     passwords invalid required de du le la",
);
/// How the names of types and of variables that hold a secret end.
const CODE_ENDINGS: Words = Words("str string hash type field input value buffer bytes ref schema");

pub(crate) fn is_secret(held: Holds, notation: Notation, value: &[u8]) -> bool {
    let value = &value[..value.len().min(MAX_JUDGED_BYTES)];
    let fits = value.len() >= 3
        && match held {
            Holds::Password => is_password(notation, value),
            Holds::Token | Holds::Authorization => is_token(notation, value),
            Holds::Key | Holds::Cookies => is_key(notation, value),
        };
    fits && !is_stand_in(value)
}

fn is_password(notation: Notation, value: &[u8]) -> bool {
    if !value.iter().all(|&byte| is_visible(byte)) {
        return match notation {
            Notation::Data => {
                !(value[0].is_ascii_uppercase() && is_prose(value))
                    || is_password_like(&value[..skip(value, 0, is_visible)])
            }
            Notation::Quoted => is_passphrase(value),
            Notation::Line | Notation::Loose => false,
        };
    }
    match notation {
        Notation::Data => !is_call(value),
        Notation::Quoted => is_password_like(value) || (value.len() >= 4 && !is_label(value)),
        Notation::Line => {
            is_password_like(value) || (value.len() >= 4 && !is_code(value) && !is_label(value))
        }
        Notation::Loose => is_password_like(value),
    }
}

fn is_token(notation: Notation, value: &[u8]) -> bool {
    if is_random(value, 10) {
        return matches!(notation, Notation::Data | Notation::Quoted) || !is_expression(value);
    }
    match notation {
        Notation::Data => {
            value.len() >= 6
                && has_letter(value)
                && !is_expression(value)
                && !is_prose(value)
                && !NOT_PASSWORDS.has(value)
                && !MODES.has(value)
        }
        Notation::Quoted | Notation::Line => {
            value.len() >= 8 && is_password_like(value) && !is_resource_name(value)
        }
        Notation::Loose => false,
    }
}

fn is_key(notation: Notation, value: &[u8]) -> bool {
    // WordPress draws its salts from all of ASCII, spaces too.
    if notation == Notation::Data && value.len() == 64 && has_mixed_case(value) && !is_wordy(value)
    {
        return true;
    }
    // In code, maps and caches are keyed by hashes and ids. Those are in one case, and so are keys
    // in hex, of which only the commonest length is taken for one.
    let is_hex_key = is_hex(value) && value.len() == 32;
    let is_id =
        is_uuid(value) || (notation != Notation::Data && !has_mixed_case(value) && !is_hex_key);
    // Escapes, paths and alphabets make no words either.
    let is_escaped = notation != Notation::Data && value.find_byteset(b"[\\{").is_some();
    let is_path = value.contains(&b'/') && value.contains(&b'.') && value.len() < 40;
    let is_alphabet = value.contains_str("abcdefghijklmnopqrstuvwxyz");
    is_random(value, 14) && !(is_id || is_escaped || is_path || is_alphabet || is_expression(value))
}

/// Whether `value` looks like a password wherever it stands: random, or a word dressed up with
/// digits or signs.
pub(crate) fn is_password_like(value: &[u8]) -> bool {
    if value.len() < 6 || !value.iter().all(|&byte| is_visible(byte)) || is_expression(value) {
        return false;
    }
    let has_sign = value.iter().any(|byte| b"!@#$%^&*".contains(byte));
    is_random(value, 8)
        || (has_letter(value) && (has_sign || (has_digit(value) && !is_numbered_name(value))))
}

/// Whether the digits in `value` are those of a name in code: `password2`, `utf8_bytes`.
fn is_numbered_name(value: &[u8]) -> bool {
    let stem = value.strip_suffix(b"1").or(value.strip_suffix(b"2")).unwrap_or(value);
    let ends_in_word = stem.last().is_some_and(u8::is_ascii_alphabetic);
    let is_leet = || parts(stem).any(|part| matches!(part, b"0" | b"3" | b"4"));
    let is_sized = || {
        value[0].is_ascii_lowercase()
            && has_mixed_case(value)
            && parts(value).any(is_bit_width)
            && is_wordy(value)
    };
    let is_name =
        || stem.contains(&b'_') || names::holds(stem).is_some() || CODE_ENDINGS.has_suffix_of(stem);
    is_identifier(value) && (is_sized() || (ends_in_word && !is_leet() && is_name()))
}

/// Whether `value` names a secret that is kept elsewhere, as `prod-db-secret-2` does.
fn is_resource_name(value: &[u8]) -> bool {
    value.contains(&b'-')
        && !has_mixed_case(value)
        && value.iter().filter(|byte| byte.is_ascii_digit()).count() == 1
}

fn is_call(value: &[u8]) -> bool {
    matches!(value, [.., b')' | b']' | b'(' | b'[']) && is_expression(value)
}

/// Whether an unquoted value without digits is a variable, a type or an expression.
fn is_code(value: &[u8]) -> bool {
    let is_compound = is_identifier(value) && parts(value).count() > 1;
    let is_boast = parts(value).next().is_some_and(|first| Words("super my").has(first));
    is_expression(value)
        || (is_compound
            && !is_boast
            && (CODE_ENDINGS.has_suffix_of(value)
                || is_numbered_name(value)
                || value[0].is_ascii_lowercase() && has_mixed_case(value)))
}

/// Whether a word without digits names a field or captions it: `Confirm`, `user.password`.
fn is_label(value: &[u8]) -> bool {
    let is_caption =
        value[0].is_ascii_uppercase() && parts(value).count() == 1 && has_mixed_case(value);
    let is_field = parts(value).count() > 1
        && parts(value).any(|part| names::holds(part) == Some(Holds::Password))
        && !parts(value).any(|part| BOASTS.has(part));
    let is_rule = value.contains(&b'|') || value.ends_with(b":");
    is_caption || is_field || is_rule || NOT_PASSWORDS.has(value) || !value.is_ascii()
}

fn is_prose(value: &[u8]) -> bool {
    value.contains(&b' ') && stretches(value).any(|word| PROSE_WORDS.has(word))
}

fn is_passphrase(value: &[u8]) -> bool {
    let words = || value.split(|&byte| byte == b' ');
    let is_plain = |word: &[u8]| {
        !word.is_empty()
            && word.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    words().any(|word| is_random(word, 10))
        || (!is_prose(value)
            && (words().any(is_password_like) || (words().count() >= 3 && words().all(is_plain))))
}
