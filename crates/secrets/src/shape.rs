//! What a value looks like: drawn at random, or made of words as names in code are.

use std::iter;

use crate::text::{Words, is_identifier_byte, skip, skip_back};

/// For each letter, the letters that commonly follow it in English and in code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklortuy",
    "adeilorsuy",
    "abcdefgilmnpqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeimortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeis",
    "adefilostuy",
    "abeilmopsuy",
    "acdefgiklnopstuvy",
    "abcdfgijklmnoprstuvwxy",
    "aehiloprstuy",
    "lu",
    "acdegiklmnorstuvy",
    "acehiklmopqstuwy",
    "acehiloprstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinors",
    "aceipt",
    "elmnopst",
    "aeio",
];

/// The parts of a name: `parseHTTP2_frame` has `parse`, `HTTP`, `2` and `frame`.
pub(crate) fn parts(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut end = 0;
    iter::from_fn(move || {
        let start = skip(text, end, |byte| !byte.is_ascii_alphanumeric());
        end = if text.get(start)?.is_ascii_digit() {
            skip(text, start, |byte| byte.is_ascii_digit())
        } else {
            let capitals_end = skip(text, start, |byte| byte.is_ascii_uppercase());
            let word_end = skip(text, capitals_end, |byte| byte.is_ascii_lowercase());
            let opens_next_word = capitals_end - start > 1 && word_end > capitals_end;
            if opens_next_word { capitals_end - 1 } else { word_end }
        };
        Some(&text[start..end])
    })
}

/// The runs of letters and digits in `text`.
pub(crate) fn stretches(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|stretch| !stretch.is_empty())
}

/// Whether a part of a name could be a word, or several written as one.
fn is_word(part: &[u8]) -> bool {
    let is_rare = |pair: &&[u8]| {
        let followers = FOLLOWERS[usize::from(pair[0].to_ascii_lowercase() - b'a')];
        !followers.as_bytes().contains(&pair[1].to_ascii_lowercase())
    };
    part.len() >= 3
        && part[0].is_ascii_alphabetic()
        && part.iter().any(|byte| b"aeiouy".contains(&byte.to_ascii_lowercase()))
        && part.windows(2).filter(is_rare).count() <= part.len() / 5
}

/// Whether words make up at least half of the letters and digits in `value`.
pub(crate) fn is_wordy(value: &[u8]) -> bool {
    let in_words: usize = parts(value).filter(|part| is_word(part)).map(<[u8]>::len).sum();
    in_words * 2 >= value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count()
}

/// Whether `value` is one word of at least `min_len` bytes that seems to be drawn at random.
pub(crate) fn is_random(value: &[u8], min_len: usize) -> bool {
    if value.len() < min_len || !value.iter().all(u8::is_ascii_graphic) {
        return false;
    }
    // Abbreviations make no words either, but they come in short stretches, as in `x509_v3_ctx`.
    let is_jumble = |stretch: &[u8]| {
        let n_parts = parts(stretch).count();
        stretch.len() >= 8
            && (n_parts >= 4 || (stretch.len() >= 14 && has_letter(stretch)))
            && !is_wordy(stretch)
    };
    let is_scattered =
        || has_digit(value) && has_mixed_case(value) && parts(value).count() * 5 >= value.len() * 2;
    let has_long_jumble =
        || stretches(value).any(|stretch| stretch.len() >= 14 && is_jumble(stretch));
    if is_wordy(value) {
        has_long_jumble()
    } else {
        stretches(value).any(is_jumble) || is_scattered() || is_uuid(value)
    }
}

pub(crate) fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

pub(crate) fn has_letter(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_alphabetic)
}

pub(crate) fn has_mixed_case(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_lowercase) && value.iter().any(u8::is_ascii_uppercase)
}

/// Whether `name` is written as environment variables are.
pub(crate) fn is_upper_case(name: &[u8]) -> bool {
    has_letter(name) && !name.iter().any(u8::is_ascii_lowercase)
}

pub(crate) fn is_identifier(value: &[u8]) -> bool {
    value.first().is_some_and(|first| !first.is_ascii_digit())
        && value.iter().all(|&byte| is_identifier_byte(byte))
}

pub(crate) fn is_hex(value: &[u8]) -> bool {
    value.strip_prefix(b"0x").unwrap_or(value).iter().all(u8::is_ascii_hexdigit)
}

pub(crate) fn is_uuid(value: &[u8]) -> bool {
    value.split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
        && stretches(value).all(is_hex)
}

/// Whether `digits` is a number that the names of types and algorithms have.
pub(crate) fn is_bit_width(digits: &[u8]) -> bool {
    Words("8 16 32 64 128 256 384 512").has(digits)
}

/// Whether `value` is capitalised and ends in a number or a sign, as `Blue.Sky42` does.
fn ends_like_password(value: &[u8]) -> bool {
    let number = &value[skip_back(value, value.len(), |byte| byte.is_ascii_digit())..];
    value[0].is_ascii_uppercase()
        && (value.ends_with(b"!") || (number.len() >= 2 && !is_bit_width(number)))
}

/// Whether `value` reads as code that computes something: `a.b`, `f(x`, `&a[0]`, `Vec<u8>`.
pub(crate) fn is_expression(value: &[u8]) -> bool {
    let operand = &value[skip(value, 0, |byte| b"&*!@:([{-+~|".contains(&byte))..];
    let (head, rest) = operand.split_at(skip(operand, 0, is_identifier_byte));
    let is_operation = match rest {
        [] => operand.len() < value.len(),
        [b'.', next, ..] => {
            // No member is a number, but for a tuple's.
            let ends_in_number = value
                .rsplit(|&byte| byte == b'.')
                .next()
                .is_some_and(|last| last.len() > 1 && last.iter().all(u8::is_ascii_digit));
            is_identifier(head)
                && !next.is_ascii_digit()
                && !ends_in_number
                && !ends_like_password(value)
        }
        [b'(' | b'[' | b'<' | b'{' | b'|' | b')' | b']' | b',', ..]
        | [b':', b':', ..]
        | [b'-', b'>', ..]
        | [b'?' | b'!', b'.' | b'(' | b'[', ..] => true,
        _ => head.is_empty() && operand.len() < value.len(),
    };
    // A call's argument may be random without being the value, so closed brackets settle it.
    let is_closed = matches!(rest, [b'(' | b'[', .., b')' | b']']) && is_wordy(head);
    is_operation && (is_closed || !is_random(value, 10))
}
