//! Finds the long words of a text, and in them the tokens that need no name.

use std::iter;

use super::providers;
use crate::{
    shape::is_random,
    text::{ByteRange, clip, is_base64_byte, is_quote, skip, skip_back},
    verdict::MAX_JUDGED_BYTES,
};

/// No provider's token is shorter.
const MIN_TOKEN_BYTES: usize = 20;

static IS_TOKEN_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'~');
        byte += 1;
    }
    table
};

fn is_token_byte(byte: u8) -> bool {
    IS_TOKEN_BYTE[usize::from(byte)]
}

pub(crate) fn find(text: &[u8], lines: ByteRange, found: &mut Vec<ByteRange>) {
    let text = &text[..lines.end];
    let mut start = lines.start;
    // Testing from the far end of the shortest token skips most of the text unread.
    while let Some(window) = text.get(start..start + MIN_TOKEN_BYTES) {
        if let Some(gap) = window.iter().rposition(|&byte| !is_token_byte(byte)) {
            start += gap + 1;
            continue;
        }
        let end = skip(text, start + MIN_TOKEN_BYTES, is_token_byte);
        let token = token_in(text, start..skip_back(text, end, |byte| byte == b'.').max(start));
        start = token.as_ref().map_or(end, |token| token.end.max(end));
        if let Some(token) = token {
            found.extend(aws_secret_key(text, &token));
            found.push(token);
        }
    }
}

fn token_in(text: &[u8], word: ByteRange) -> Option<ByteRange> {
    if let Some(token) = continued_token(text, &word) {
        return Some(token);
    }
    // What follows a slash in base64 is chance, however it starts.
    let is_in_base64 = || {
        let before = &text[word.start.saturating_sub(48)..word.start];
        before.len() == 48
            && before.iter().all(|&byte| is_base64_byte(byte))
            && before.last() != Some(&b'=')
            && is_random(before, 48)
    };
    let start = starts(text, &word)
        .find(|&start| {
            providers::is_token(&clip(&text[..word.end], start, MAX_JUDGED_BYTES)[start..])
        })
        .filter(|_| !is_in_base64())?;
    let is_base64 = providers::is_base64(&text[start..word.end]);
    Some(
        start..if is_base64 {
            skip(text, word.end, |byte| is_base64_byte(byte) || byte == b'_')
        } else {
            word.end
        },
    )
}

/// Where in `word` a token can start: first, after an escape (`\n`, `%3D`), or after a dash.
fn starts(text: &[u8], word: &ByteRange) -> impl Iterator<Item = usize> {
    let ByteRange { start, end } = *word;
    let after_escape = match text[..start] {
        [.., b'\\'] => Some(start + 1),
        [.., b'%'] => Some(start + 2),
        _ => None,
    };
    let after_dashes = memchr::memchr3_iter(b'-', b'_', b'.', &text[start..end])
        .map(move |dash| start + dash + 1)
        // `task-sk-learn` and `my_secret_…` are names.
        .filter(|&at| !matches!(text[at..], [b's', b'k', b'-', ..] | [b's', b'e' | b'.', ..]));
    iter::once(start)
        .chain(after_escape)
        .chain(after_dashes)
        .take_while(move |at| at + MIN_TOKEN_BYTES <= end)
}

/// Tokens that start before their long word: Telegram's `123456789:AA…` and Google's `1//0…`.
fn continued_token(text: &[u8], word: &ByteRange) -> Option<ByteRange> {
    let start = match (&text[..word.start], &text[word.clone()]) {
        ([.., b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b':'], [b'A', b'A', ..])
            if is_random(&text[word.clone()], 34) =>
        {
            skip_back(text, word.start - 1, |byte| byte.is_ascii_digit())
        }
        ([.., before, b'1', b'/', b'/'], [b'0', ..])
            if word.len() >= 40 && !is_base64_byte(*before) =>
        {
            word.start - 3
        }
        _ => return None,
    };
    Some(start..word.end)
}

/// The secret that follows an AWS key's id in a downloaded CSV file or a list of arguments.
fn aws_secret_key(text: &[u8], id: &ByteRange) -> Option<ByteRange> {
    if !providers::is_aws_key_id(&text[id.clone()]) {
        return None;
    }
    let start = skip(text, id.end, |byte| is_quote(byte) || b",:; \t|".contains(&byte));
    let end = skip(text, start, |byte| is_base64_byte(byte) && byte != b'=');
    (start > id.end && is_random(&text[start..end], 24)).then_some(start..end)
}
