//! Values on the lines below their name: YAML's block scalars, and strings moved down to fit.

use bstr::ByteSlice;

use super::{REACH, literals, name::Name};
use crate::{
    margin::{self, Content},
    text::{ByteRange, MASK, clip, ends_line, lines_after, skip},
    verdict::Notation,
};

/// Whether the line ends at `at`, with at most a sign that the value follows.
pub(super) fn opens(text: &[u8], at: usize) -> bool {
    let sign_end = match text[at..] {
        [b'|' | b'>', ..] => skip(clip(text, at, 3), at + 1, |byte| b"+-123456789".contains(&byte)),
        [b'(' | b'[' | b'\\', ..] => at + 1,
        _ => at,
    };
    ends_line(text, sign_end)
}

/// Whether a line of a block is masked already. Masks are shorter than most secrets, so reading on
/// would reach further at each scan.
pub(super) fn is_masked(line: &[u8]) -> bool {
    line.contains_str(MASK)
}

/// Adds the secrets in the block that opens at `at`.
pub(super) fn find(name: &Name<'_>, at: usize, found: &mut Vec<ByteRange>) {
    let text = name.text;
    let lines = lines_after(text, name.range.start, REACH).map(|line| margin::content(text, line));
    if !matches!(text.get(at), Some(b'|' | b'>')) {
        // A list goes on for as long as its items are secrets.
        found.extend(lines.map_while(|line| moved_down(name, line)));
        return;
    }
    let Some(indent) = name.indent() else { return };
    let block = lines.filter(|line| !line.range.is_empty()).take_while(|line| line.indent > indent);
    // The markers of a key or a certificate say what it is, and another rule reads them.
    let block = block.take_while(|line| !text[line.range.clone()].starts_with(b"-----"));
    let block = block.take_while(|line| !is_masked(&text[line.range.clone()]));
    found.extend(block.filter_map(|line| name.judge(Notation::Data, line.range)));
}

/// The value that has `line` to itself. With a colon it would be the first key of a mapping.
fn moved_down(name: &Name<'_>, line: Content) -> Option<ByteRange> {
    let text = &name.text[..line.range.end];
    let is_item = text[line.range.clone()].starts_with(b"- ");
    let start = line.range.start + if is_item { "- ".len() } else { 0 };
    let value = match literals::quoted(text, start) {
        Some(value) => (!text[value.end..].contains(&b':')).then_some(value)?,
        None => {
            let unpadded = text[start..].trim_end_with(|char| char == '=');
            let is_value = unpadded.find_byteset(b":=").is_none() && line.indent > name.indent()?;
            is_value.then_some(start..line.range.end)?
        }
    };
    name.judge(Notation::Loose, value)
}
