//! The `data` and `stringData` of a Kubernetes Secret, where every value is a secret whatever its
//! name.

use std::{iter, mem, sync::LazyLock};

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::{blocks, literals};
use crate::{
    margin::{self, Content},
    stand_ins::is_stand_in,
    text::{
        ByteRange, clip, ends_line, is_blank, lead, line_end, lines_after, lines_before, skip,
        trim, unquote,
    },
};

/// How many bytes this rule looks across. A certificate may come before the other values, and
/// `kind` after them all.
const REACH: usize = 16 << 10;

/// What `data` and `stringData` end in, in YAML and in JSON.
static ENDINGS: LazyLock<[Finder<'static>; 2]> =
    LazyLock::new(|| ["ata:", "ata\":"].map(Finder::new));

pub(crate) fn find(text: &[u8], lines: ByteRange, found: &mut Vec<ByteRange>) {
    if text.len() < "kind: Secret\ndata:\n a: b".len() {
        return;
    }
    let from = lines.start.saturating_sub(REACH);
    for finder in &*ENDINGS {
        for at in finder.find_iter(&text[from..lines.end]).map(|at| from + at) {
            let after =
                skip(text, at + finder.needle().len(), |byte| is_blank(byte) || byte == b'{');
            if !ends_line(text, after) {
                if text[after - 1] == b'{' {
                    compact(text, at, after, found);
                }
                continue;
            }
            let header = margin::content(text, at - lead(text, at).len()..at + "ata".len());
            let key = text[header.range].trim_start_with(|char| "-\" ".contains(char));
            if matches!(key, b"data" | b"stringData") && is_in_secret(text, at, header.indent) {
                values(text, at, header.indent, found);
            }
        }
    }
}

/// A Secret as one line of JSON, which is how `kubectl apply` keeps a copy among the annotations.
fn compact(text: &[u8], key_end: usize, mut at: usize, found: &mut Vec<ByteRange>) {
    const MAX_BYTES: usize = 1024;
    let (lead, near) = (lead(text, key_end), clip(text, at, MAX_BYTES));
    let is_data = lead.ends_with(b"\"d") || lead.ends_with(b"\"stringD");
    let says_secret = |part: &[u8]| {
        part.contains_str(r#""kind":"Secret""#) || part.contains_str(r#""kind": "Secret""#)
    };
    if !is_data || !(says_secret(lead) || says_secret(&near[at..line_end(near, at)])) {
        return;
    }
    let strings = iter::from_fn(|| {
        let string = literals::quoted(text, at)?;
        at = skip(text, string.end + usize::from(text.get(string.end) == Some(&b'"')), |byte| {
            b":, ".contains(&byte)
        });
        Some(string)
    });
    found.extend(strings.skip(1).step_by(2).filter(|value| !is_stand_in(&text[value.clone()])));
}

/// Whether the mapping that has a key at `at` also has `kind: Secret`.
fn is_in_secret(text: &[u8], at: usize, indent: usize) -> bool {
    let above = kind(text, lines_before(text, at, REACH), indent);
    let kind = above.or_else(|| {
        kind(clip(text, at, REACH), lines_after(clip(text, at, REACH), at, REACH), indent)
    });
    kind.is_some_and(|kind| &text[kind] == b"Secret")
}

/// The value of `kind` among `lines`, as far as they belong to one mapping.
fn kind(text: &[u8], lines: impl Iterator<Item = ByteRange>, indent: usize) -> Option<ByteRange> {
    let mut has_data = false;
    for line in lines {
        let content = margin::content(text, line);
        let bytes = &text[content.range.clone()];
        // Of the indentation, one space may be a diff's.
        if bytes.is_empty() || content.indent > indent + 1 {
            continue;
        }
        match bytes.trim_start_with(|char| "-\" ".contains(char)) {
            key if key.starts_with(b"kind") => return value(text, &content),
            // `---` or a second `data` starts another document.
            key if key.is_empty()
                || (key.starts_with(b"data") && mem::replace(&mut has_data, true)) =>
            {
                return None;
            }
            _ if content.indent + 1 < indent => return None,
            _ => {}
        }
    }
    None
}

fn values(text: &[u8], at: usize, indent: usize, found: &mut Vec<ByteRange>) {
    let lines = lines_after(text, at, REACH).map(|line| margin::content(text, line));
    let lines = lines.filter(|line| !line.range.is_empty()).take_while(|line| line.indent > indent);
    let lines = lines.take_while(|line| !blocks::is_masked(&text[line.range.clone()]));
    let mut key_indent = None;
    for line in lines.filter(|line| text[line.range.start] != b'#') {
        let is_continuation = line.indent > *key_indent.get_or_insert(line.indent) + 1;
        let secret = if is_continuation { Some(line.range) } else { value(text, &line) };
        found.extend(secret.filter(|secret| {
            !blocks::opens(text, secret.start) && !is_stand_in(&text[secret.clone()])
        }));
    }
}

/// What follows the colon on `line`, without quotes, comma or comment.
fn value(text: &[u8], line: &Content) -> Option<ByteRange> {
    let text = &text[..line.range.end];
    let colon = line.range.start + text[line.range.clone()].find_byte(b':')?;
    let start = skip(text, colon + 1, is_blank);
    let end = text[start..].find(" #").map_or(line_end(text, start), |len| start + len);
    let end = end - usize::from(text[start..end].ends_with(b"\","));
    Some(unquote(text, trim(text, start..end)))
}
