//! Runs the rules over some lines of a text.
//!
//! Three invariants make a scan of a few lines agree with a scan of all of them. No secret spans a
//! line end. What a rule finds from one place never depends on what was found from another line.
//! And each rule has a reach, beyond which it finds nothing.

use bstr::ByteSlice;

use crate::{
    cues,
    escapes::{Unescaped, escaped_lines},
    known::SeenSecrets,
    rules::{REACH, kubernetes, private_keys, tokens},
    text::{ByteRange, MASK, line_start},
};

/// JSON in a string in JSON, in colour, is as deep as tools go.
const MAX_ESCAPE_DEPTH: usize = 3;

/// The secrets on `lines`, which are whole lines of `text`: in order, apart, and on the boundaries
/// of characters.
pub(crate) fn secrets(text: &str, lines: ByteRange, known: &SeenSecrets) -> Vec<ByteRange> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    apply_rules(bytes, lines.clone(), MAX_ESCAPE_DEPTH, &mut found);
    known.find(bytes, lines.clone(), &mut found);
    found.retain(|secret| {
        !secret.is_empty() && lines.contains(&secret.start) && !touches_mask(bytes, secret)
    });
    for secret in &mut found {
        *secret = text.floor_char_boundary(secret.start)..text.ceil_char_boundary(secret.end);
    }
    merge(&mut found, |gap| gap.is_empty());
    found
}

fn apply_rules(text: &[u8], lines: ByteRange, depth: usize, found: &mut Vec<ByteRange>) {
    tokens::find(text, lines.clone(), found);
    private_keys::find(text, lines.clone(), found);
    kubernetes::find(text, lines.clone(), found);
    follow_cues(text, line_start(text, lines.start.saturating_sub(REACH))..lines.end, found);
    if depth > 0 {
        for line in escaped_lines(text, lines) {
            look_inside(text, line, depth - 1, found);
        }
    }
}

fn follow_cues(text: &[u8], lines: ByteRange, found: &mut Vec<ByteRange>) {
    // Without this, a long secret that is full of cues would be read again for each.
    let mut last_secret = 0..0;
    cues::for_each(text, lines, |cue, rule| {
        if last_secret.contains(&cue.start) {
            return;
        }
        let n_before = found.len();
        rule(text, cue.clone(), found);
        if let Some(secret) = found[n_before..].last()
            && !text[cue.start..secret.start.max(cue.start)].contains(&b'\n')
        {
            last_secret = secret.clone();
        }
    });
}

fn look_inside(text: &[u8], line: ByteRange, depth: usize, found: &mut Vec<ByteRange>) {
    let escaped = &text[line.clone()];
    let inner = Unescaped::new(escaped);
    let mut secrets = Vec::new();
    apply_rules(&inner.text, 0..inner.text.len(), depth, &mut secrets);
    secrets.retain(|secret| !secret.is_empty());
    // The lines of an escaped key are one line here, and get one mask.
    merge(&mut secrets, |gap| matches!(inner.text[gap], [] | [b'\n'] | [b'\r', b'\n']));
    found.extend(secrets.into_iter().map(|secret| {
        let origin = inner.origin(escaped, secret);
        line.start + origin.start..line.start + origin.end
    }));
}

/// Sorts `ranges`, and joins those that overlap or whose gap passes `is_bridged`.
fn merge(ranges: &mut Vec<ByteRange>, is_bridged: impl Fn(ByteRange) -> bool) {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let joins = next.start < last.end || is_bridged(last.end..next.start);
        if joins {
            last.end = last.end.max(next.end);
        }
        joins
    });
}

/// Whether `secret` overlaps a mask, and so is what an earlier scan left.
fn touches_mask(text: &[u8], secret: &ByteRange) -> bool {
    let overhang = MASK.len() - 1;
    text[secret.start.saturating_sub(overhang)..text.len().min(secret.end + overhang)]
        .contains_str(MASK)
}
