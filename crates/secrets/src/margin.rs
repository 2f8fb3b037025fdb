//! What tools print in front of a file's lines: numbers, paths, times and diff marks.

use crate::text::{ByteRange, Words, is_blank, is_name_byte, skip};

/// A log of a diff of a numbered file has about this many margins.
const MAX_MARGINS: usize = 4;

/// A line without its margin.
pub(crate) struct Content {
    /// The line from its first visible byte on.
    pub(crate) range: ByteRange,
    /// The white space between the margin and that byte.
    pub(crate) indent: usize,
}

pub(crate) fn content(text: &[u8], line: ByteRange) -> Content {
    let after_margin = line.start + width(&text[line.clone()]);
    let start = skip(&text[..line.end], after_margin, is_blank);
    let end = start + text[start..line.end].trim_ascii_end().len();
    // A diff's mark stands where its unchanged lines have a space.
    let is_marked = matches!(text[line.start..after_margin], [.., b'+' | b'-']);
    Content { range: start..end, indent: start - after_margin + usize::from(is_marked) }
}

/// The length of the margin of `line`.
pub(crate) fn width(line: &[u8]) -> usize {
    let mut at = 0;
    for _ in 0..MAX_MARGINS {
        let rest = &line[at..];
        match timestamp(rest).or_else(|| line_number(rest)).or_else(|| source(rest)) {
            Some(len) => at += len,
            None => break,
        }
    }
    at + usize::from(
        matches!(line[at..], [b'+' | b'-'] | [b'>' | b'<', b' ', ..]) || is_changed(&line[at..]),
    )
}

/// Whether `line` starts with a diff's mark rather than with a flag's dashes.
fn is_changed(line: &[u8]) -> bool {
    matches!(line, [b'+' | b'-', ..]) && !matches!(line, [b'-', b'-', ..])
}

/// `2026-12-01T10:00:00Z `, `[10:00:00] ` or a date and a space.
fn timestamp(line: &[u8]) -> Option<usize> {
    let start = usize::from(line.first() == Some(&b'['));
    line.get(start).filter(|byte| byte.is_ascii_digit())?;
    let end = skip(line, start, |byte| byte.is_ascii_digit() || b"-/:.,+TZ]".contains(&byte));
    (end >= "10:00:00".len() && line.get(end) == Some(&b' ')).then_some(end + 1)
}

/// `12→`, `12:`, `12 |`, `L12:`, or `12` and white space.
fn line_number(line: &[u8]) -> Option<usize> {
    let start = skip(line, 0, is_blank);
    let start = start + usize::from(matches!(line.get(start), Some(b'L' | b'#')));
    let end = skip(line, start, |byte| byte.is_ascii_digit());
    if end == start {
        return None;
    }
    if end == line.len() {
        return Some(end);
    }
    let marks = ["→", "\t", ":", "-", "|", "│", " |", " │", ". ", " "];
    let mark = marks.iter().find(|mark| line[end..].starts_with(mark.as_bytes()))?;
    Some(end + mark.len())
}

/// grep's `file:12:`, `file-12-` and `file:`, or a container's `web-1  |`.
fn source(line: &[u8]) -> Option<usize> {
    let end =
        skip(line, 0, |byte| is_name_byte(byte) || matches!(byte, b'/' | b'~' | b'@' | b'\\'));
    if end == 0 {
        return None;
    }
    let number_between = |mark: u8, at: usize| {
        line.get(at).filter(|&&byte| byte == mark)?;
        let number_end = skip(line, at + 1, |byte| byte.is_ascii_digit());
        (number_end > at + 1 && line.get(number_end) == Some(&mark)).then_some(number_end + 1)
    };
    let extension = skip(&line[..end], 0, |byte| byte != b'.');
    let bar = skip(line, end, is_blank);
    number_between(b':', end)
        .or_else(|| (extension..end).find_map(|dash| number_between(b'-', dash)))
        .or_else(|| (line.get(end) == Some(&b':') && is_file(&line[..end])).then_some(end + 1))
        .or_else(|| (bar > end && line[bar..].starts_with(b"| ")).then_some(bar + 2))
}

/// Whether what stands before a colon is a file's path rather than a setting's name.
fn is_file(name: &[u8]) -> bool {
    const EXTENSIONS: Words =
        Words(".yml .yaml .ini .conf .cfg .cnf .toml .properties .env .sh .txt .md .pem");
    name.contains(&b'/') || name.starts_with(b".") || EXTENSIONS.has_suffix_of(name)
}
