//! Finds secrets in transcript text, so that no answer shows them.
//!
//! Every rule but that for private keys looks at one line, so a snippet needs only its own lines
//! scanned. The rules are plain scans because compiling them as regexes takes longer than a query.

mod assignments;
mod tokens;

use std::{borrow::Cow, ops::Range};

use memchr::memmem;

pub use self::assignments::is_secret_member;

/// What is shown in place of a secret.
pub const MASK: &str = "[masked]";

/// The longest private key that is masked whole. One of 16,384 bits takes 13 KB.
const MAX_KEY_BYTES: usize = 32 << 10;

/// Replaces each secret in `text` with `[masked]`: the common providers' keys and tokens, private
/// keys, JWTs, and passwords in URLs and in `KEY=value` lines. The number of lines stays the same.
///
/// ```
/// assert_eq!(sidx_secrets::mask("DB_PASSWORD=hunter2 make"), "DB_PASSWORD=[masked] make");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, |secret| vec![MASK; secret.split('\n').count()].join("\n"))
}

/// Replaces each byte of each secret with a NUL, so that offsets stay the same.
pub fn blank(text: &str) -> Cow<'_, str> {
    replace(text, |secret| "\0".repeat(secret.len()))
}

fn replace(text: &str, with: impl Fn(&str) -> String) -> Cow<'_, str> {
    let secrets = find(text, 0..text.len());
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut masked, mut at) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        masked.extend([&text[at..secret.start], &with(&text[secret.clone()])]);
        at = secret.end;
    }
    Cow::Owned(masked + &text[at..])
}

/// The secrets that touch `lines`, which are whole lines of `text`, in order and apart.
fn find(text: &str, lines: Range<usize>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let part = &text.as_bytes()[lines.clone()];
    let mut add =
        |place: Range<usize>| found.push(lines.start + place.start..lines.start + place.end);
    tokens::find(part, &mut add);
    assignments::find(part, &mut add);
    let around =
        lines.start.saturating_sub(MAX_KEY_BYTES)..text.len().min(lines.end + MAX_KEY_BYTES);
    let mut key_end = 0;
    for at in memmem::find_iter(&text.as_bytes()[around.clone()], b"PRIVATE KEY")
        .map(|at| around.start + at)
    {
        let key = (at >= key_end)
            .then(|| tokens::private_key(text.as_bytes(), at, MAX_KEY_BYTES))
            .flatten();
        key_end = key.as_ref().map_or(key_end, |key| key.end);
        found.extend(key);
    }
    found.sort_unstable_by_key(|secret| secret.start);
    found.dedup_by(|next, last| {
        let overlaps = next.start <= last.end;
        last.end = if overlaps { last.end.max(next.end) } else { last.end };
        overlaps
    });
    found
}

/// The secrets of one text, found a few lines at a time as they are asked for.
pub struct Nearby<'t> {
    text: &'t str,
    lines: Range<usize>,
    secrets: Vec<Range<usize>>,
}

impl<'t> Nearby<'t> {
    /// Looks at nothing yet.
    pub fn new(text: &'t str) -> Self {
        Self { text, lines: 0..0, secrets: Vec::new() }
    }

    /// The secrets that overlap `place`, in order.
    pub fn overlapping(&mut self, place: &Range<usize>) -> &[Range<usize>] {
        if place.start < self.lines.start || place.end > self.lines.end {
            let start = self.text[..place.start].rfind('\n').map_or(0, |at| at + 1);
            self.lines = start
                ..self.text[place.end..].find('\n').map_or(self.text.len(), |at| place.end + at);
            self.secrets = find(self.text, self.lines.clone());
        }
        let first = self.secrets.partition_point(|secret| secret.end <= place.start);
        &self.secrets
            [first..self.secrets.partition_point(|secret| secret.start < place.end).max(first)]
    }
}

/// The length of the run at the start of `bytes` whose bytes pass `test`.
fn run(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !test(byte)).unwrap_or(bytes.len())
}
