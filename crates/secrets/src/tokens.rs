//! Secrets that can be told by their own shape.

use std::ops::Range;

use super::run;

/// How providers' keys begin, and how many letters and digits must follow in one stretch.
#[rustfmt::skip]
const PREFIXES: &[(&str, usize)] = &[
    ("AGE-SECRET-KEY-", 40), ("AIza", 8), ("AKIA", 16), ("ASIA", 16), ("ATATT", 20),
    ("GOCSPX-", 8), ("SG.", 16),
    ("dapi", 32), ("dckr_pat_", 10), ("doo_v1_", 32), ("dop_v1_", 32), ("figd_", 16),
    ("gho_", 20), ("ghp_", 20), ("ghr_", 20), ("ghs_", 20), ("ghu_", 20), ("github_pat_", 20),
    ("glpat-", 8), ("glrt-", 8), ("gsk_", 32), ("hf_", 30), ("hvs.", 16), ("lin_api_", 20),
    ("npm_", 30), ("ntn_", 30), ("nvapi-", 16), ("pplx-", 30), ("pypi-AgE", 8), ("r8_", 30),
    ("rk_live_", 10), ("rk_test_", 10), ("sbp_", 30), ("shpat_", 30), ("shpss_", 30),
    ("sk-admin-", 8), ("sk-ant-", 8), ("sk-or-", 16), ("sk-proj-", 8), ("sk-svcacct-", 8), ("sk-", 20),
    ("sk_live_", 10), ("sk_test_", 10), ("sntrys_", 20), ("sntryu_", 20), ("tskey-", 16),
    ("tvly-", 20), ("whsec_", 16), ("xai-", 30), ("xapp-", 8), ("xoxa-", 8), ("xoxb-", 8),
    ("xoxe-", 8), ("xoxp-", 8), ("xoxr-", 8), ("xoxs-", 8), ("ya29.", 8),
];

/// No provider's key is shorter than this.
const MIN_TOKEN_BYTES: usize = 20;

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub(super) fn find(text: &[u8], add: &mut impl FnMut(Range<usize>)) {
    let mut at = 0;
    while at < text.len() {
        at += run(&text[at..], |byte| !is_token_byte(byte));
        let end = at + run(&text[at..], is_token_byte);
        if end - at >= MIN_TOKEN_BYTES {
            let end = end - text[at..end].iter().rev().take_while(|&&byte| byte == b'.').count();
            // A key starts a word, or follows a colour code or an escape such as `\n` or `%3D`.
            let starts_word = |&start: &usize| {
                let before = &text[..start];
                let is_coloured = || {
                    matches!(before, [.., b'm' | b'K'])
                        && before[start.saturating_sub(12)..].contains(&0x1B)
                };
                // `task-sk-learn` is no key.
                let follows_gap = || {
                    !before[start - 1].is_ascii_alphanumeric() && !text[start..].starts_with(b"sk-")
                };
                start == at
                    || follows_gap()
                    || is_coloured()
                    || matches!(before, [.., b'\\', _] | [.., b'%', _, _])
            };
            let mut starts = (at..(end + 1).saturating_sub(MIN_TOKEN_BYTES)).filter(starts_word);
            if let Some(start) = starts.find(|&start| {
                is_token(&text[start..end]) || is_introduced(&text[..start], &text[start..end])
            }) {
                add(start
                    ..end
                        + run(&text[end..], |byte| {
                            is_base64_byte(byte) && is_introduced(&text[..start], &text[start..end])
                        }));
            }
        }
        at = end;
    }
}

fn is_token(word: &[u8]) -> bool {
    // The bound keeps a long word with many places to start from being scanned for each.
    let word = &word[..word.len().min(4096)];
    if word.starts_with(b"eyJ") {
        return word
            .split(|&byte| byte == b'.')
            .nth(1)
            .is_some_and(|claims| claims.starts_with(b"ey") && claims.len() >= 8);
    }
    PREFIXES.iter().filter(|(prefix, _)| prefix.as_bytes()[0] == word[0]).any(
        |&(prefix, min_stretch)| {
            let Some(tail) = word.strip_prefix(prefix.as_bytes()) else { return false };
            if matches!(prefix, "AKIA" | "ASIA") {
                return run(tail, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
                    == min_stretch;
            }
            tail.split(|byte| !byte.is_ascii_alphanumeric())
                .any(|stretch| stretch.len() >= min_stretch)
        },
    )
}

/// Whether what comes before a long word says that it is a credential.
fn is_introduced(before: &[u8], word: &[u8]) -> bool {
    let line = &before[before.len().saturating_sub(64)..];
    let follows = |lead: &[u8]| {
        line.len() >= lead.len() && line[line.len() - lead.len()..].eq_ignore_ascii_case(lead)
    };
    let is_webhook = || {
        line.ends_with(b"/")
            && [&b"hooks.slack.com/services/"[..], b"discord.com/api/webhooks/"]
                .iter()
                .any(|host| memchr::memmem::find(line, host).is_some())
    };
    let is_header = || line.windows(12).any(|window| window == b"uthorization");
    (follows(b"Bearer ") && word.iter().any(u8::is_ascii_digit))
        || ((follows(b"Basic ") || follows(b"token ")) && is_header())
        || is_webhook()
}

/// The body of the private key whose marker has `PRIVATE KEY` at `at`. Code that only names the
/// marker has no body.
pub(super) fn private_key(text: &[u8], at: usize, max_len: usize) -> Option<Range<usize>> {
    /// Between lines there may be a line number, a diff's mark or a string's quotes; before the
    /// first, headers too.
    const FIRST_GAP: usize = 128;
    const GAP: usize = 24;
    let marker = &text[at.saturating_sub(24)..at];
    if let Some(end) = memchr::memmem::rfind(marker, b"--END ") {
        return key_before(&text[..at - marker.len() + end], max_len);
    }
    memchr::memmem::find(marker, b"BEGIN ")?;
    let text = &text[..text.len().min(at + max_len)];
    let mut body: Option<Range<usize>> = None;
    let mut next = at + memchr::memmem::find(&text[at..text.len().min(at + 24)], b"----")?;
    while next < text.len() {
        let reach = body.as_ref().map_or(at + FIRST_GAP, |body| body.end + GAP);
        if next > reach + 16 || text[next..].starts_with(b"--END") {
            break;
        }
        // The `n` of an escaped line end is no part of the key.
        let len = if text[next - 1] == b'\\' { 0 } else { run(&text[next..], is_base64_byte) };
        let line = &text[next..next + len];
        // The last line may be short.
        let is_last = || {
            body.is_some()
                && len > 1
                && memchr::memmem::find(
                    &text[next + len..text.len().min(next + len + GAP)],
                    b"--END",
                )
                .is_some()
        };
        if (len >= 16 && next <= reach && !line.iter().all(|&byte| byte == b'=')) || is_last() {
            body = Some(body.map_or(next, |body| body.start)..next + len);
        }
        next += len.max(1);
    }
    body
}

/// The lines of a key that `text` ends in, for when only its tail was printed.
fn key_before(text: &[u8], max_len: usize) -> Option<Range<usize>> {
    let end = text.iter().rposition(|&byte| byte != b'-')?;
    let lines = text[end.saturating_sub(max_len)..end].rsplit(|&byte| byte == b'\n');
    let is_body = |&(nth, line): &(usize, &[u8])| {
        (nth == 0 || line.len() >= 16)
            && run(line.trim_ascii_end(), is_base64_byte) == line.trim_ascii_end().len()
    };
    let len: usize = lines.enumerate().take_while(is_body).map(|(_, line)| line.len() + 1).sum();
    (text[end] == b'\n' && len > 16).then(|| end + 1 - len..end)
}
