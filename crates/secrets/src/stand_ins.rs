//! Values that only refer to a secret, or show where one goes.

use bstr::ByteSlice;

use crate::{
    names,
    shape::{has_digit, has_mixed_case, is_identifier, is_random, is_upper_case, is_wordy, parts},
    text::{Words, is_identifier_byte, skip, starts_like},
};

const KEYWORDS: Words = Words(
    "true false yes no on off null nil none undefined empty unset n/a todo tbd string str \
     required optional hidden",
);
const PLACEHOLDER_WORDS: Words = Words(
    "your yours here redacted masked placeholder changeme replace replaceme insert example dummy",
);
/// How templates, and references into a store of secrets, begin.
const REFERENCES: Words = Words(
    "${ $( $env: {{ {% #{ <% <? %( %{ \\( op:// vault: arn: env: file: secretref: ssm: ref+ enc[ \
     enc( process.env os.environ env. secrets. var. http:// https://",
);

/// Whether `value` is a keyword, a variable, a template, a path or a placeholder.
pub(crate) fn is_stand_in(value: &[u8]) -> bool {
    value.is_empty()
        || KEYWORDS.has(value)
        || REFERENCES.iter().any(|start| starts_like(value, start))
        || is_variable(value)
        || is_path(value)
        || is_pattern(value)
        || is_version(value)
        || is_placeholder(value)
}

/// Whether a user and a password are those that documentation shows.
pub(crate) fn is_sample_login(user: &[u8], password: &[u8]) -> bool {
    Words("user username").has(user) && Words("pass password").has(password)
}

/// A regex, as lexers have for their tokens and forms for their passwords.
fn is_pattern(value: &[u8]) -> bool {
    Words("(?: (?= (?P< [a-z [A-Z [0-9").iter().any(|piece| value.contains_str(piece))
}

/// A dependency's version, as `"auth-token": "^5.0.2-beta1"` has it.
fn is_version(value: &[u8]) -> bool {
    let number = &value[skip(value, 0, |byte| b"^~>=v".contains(&byte))..];
    let number = &number[..skip(number, 0, |byte| byte.is_ascii_digit() || byte == b'.')];
    number.split_str(".").filter(|part| !part.is_empty()).count() >= 3 && !is_random(value, 20)
}

fn is_variable(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| !is_random(name, 10);
    match value {
        [b'$', rest @ ..] => {
            let (name, after) = rest.split_at(skip(rest, 0, is_identifier_byte));
            let is_position = matches!(name, [b'0'..=b'9']) && after.is_empty();
            let is_leet = has_mixed_case(name)
                && name
                    .windows(2)
                    .any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_lowercase());
            is_position
                || (is_identifier(name)
                    && !is_leet
                    && is_name(rest)
                    && (after.is_empty() || !has_digit(after)))
        }
        [b'%', b's' | b'v' | b'q' | b'd' | b'r' | b'w', rest @ ..]
            if !rest.first().is_some_and(u8::is_ascii_alphanumeric) =>
        {
            true
        }
        [b'%', name @ .., b'%'] | [b'@', name @ .., b'@'] | [b'_', b'_', name @ .., b'_', b'_'] => {
            is_name(name)
        }
        [b'{', name @ .., b'}'] | [b'[', name @ .., b']'] | [b'(', name @ .., b')'] => {
            is_name(name)
        }
        [b'<', .., b'>'] => true,
        // The first word of `<a longer hint>`, or of a structure.
        [b'<' | b'{' | b'[' | b'(', rest @ ..] => is_name(rest) && !has_digit(rest),
        _ => (value.contains_str("${") || value.contains_str("{{")) && value.contains(&b'}'),
    }
}

fn is_path(value: &[u8]) -> bool {
    const EXTENSIONS: Words = Words(".pem .key .json .txt .crt .p12 .jks .yml .yaml .env");
    let is_rooted = matches!(
        value,
        [b'/', ..]
            | [b'.' | b'~', b'/', ..]
            | [b'.', b'.', b'/', ..]
            | [b'A'..=b'Z', b':', b'\\', ..]
    );
    // One base64 value in 64 starts with a slash.
    (is_rooted
        && (is_wordy(value)
            || !is_random(value, 10)
            || Words("/tmp/ /var/ /home/ /Users/").iter().any(|root| value.starts_with(root))))
        || EXTENSIONS.has_suffix_of(value)
}

fn is_placeholder(value: &[u8]) -> bool {
    let is_crossed_out =
        |part: &[u8]| part.len() >= 3 && part.iter().all(|byte| b"xX".contains(byte));
    let says_so = || {
        parts(value).any(|part| PLACEHOLDER_WORDS.has(part) || is_crossed_out(part))
            || starts_like(value, "your")
            || Words("change-me change_me").iter().any(|start| starts_like(value, start))
    };
    let is_variable_name = || {
        is_upper_case(value)
            && is_identifier(value)
            && is_wordy(value)
            && names::holds(value).is_some()
            && !has_digit(value)
    };
    !value.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        || value.ends_with(b"...")
        || ["***", "…", "••"].iter().any(|dots| value.contains_str(dots))
        || (says_so() && !is_random(value, 12))
        || is_variable_name()
}
