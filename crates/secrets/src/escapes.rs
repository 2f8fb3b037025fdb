//! Reads a line as it was before it was escaped or coloured, so that no rule needs to know how.

use crate::text::{ByteRange, clip, line_end, line_start, skip};

const ESCAPE: u8 = 0x1B;

/// The text inside a line, and the way back to the line.
pub(crate) struct Unescaped {
    pub(crate) text: Vec<u8>,
    /// From each of these places in `text` on, bytes come one for one from that place in the line.
    origins: Vec<(usize, usize)>,
}

/// The lines among `lines` that hold an escaped line end or quote, or a colour code.
pub(crate) fn escaped_lines(text: &[u8], lines: ByteRange) -> impl Iterator<Item = ByteRange> {
    let text = &text[..lines.end];
    let mut from = lines.start;
    std::iter::from_fn(move || {
        let at = memchr::memchr2_iter(b'\\', ESCAPE, &text[from..])
            .map(|offset| from + offset)
            .find(|&at| matches!(text[at..], [b'\\', b'n' | b'"', ..] | [ESCAPE, b'[', ..]))?;
        from = line_end(text, at);
        Some(line_start(text, at)..from)
    })
}

impl Unescaped {
    /// Undoes one level of escapes. The quotes around each string become line ends, so that what
    /// was a file's first line starts a line again.
    pub(crate) fn new(line: &[u8]) -> Self {
        let mut text = Vec::with_capacity(line.len());
        let mut origins = vec![(0, 0)];
        let is_coloured = memchr::memchr(ESCAPE, line).is_some();
        let mut at = 0;
        while let Some(len) = memchr::memchr3(b'\\', b'"', ESCAPE, &line[at..]) {
            text.extend_from_slice(&line[at..at + len]);
            at += len;
            let (byte, len) = match line[at] {
                ESCAPE => (None, colour_code_len(&line[at..])),
                // Colours go first, and the escapes in the next round.
                byte if is_coloured => (Some(byte), 1),
                b'"' => (Some(b'\n'), 1),
                _ => {
                    unescape(&line[at..]).map_or((Some(b'\\'), 1), |(byte, len)| (Some(byte), len))
                }
            };
            text.extend(byte);
            at += len;
            if len > 1 || byte.is_none() {
                origins.push((text.len(), at));
            }
        }
        text.extend_from_slice(&line[at..]);
        Self { text, origins }
    }

    /// Where in the line `range` of the text came from. Colour codes at its ends are left out.
    pub(crate) fn origin(&self, line: &[u8], range: ByteRange) -> ByteRange {
        let locate = |at: usize| {
            let (inner, outer) =
                self.origins[self.origins.partition_point(|&(inner, _)| inner <= at) - 1];
            outer + (at - inner)
        };
        let last = locate(range.end - 1);
        let end = if line[last] == b'\\' { locate(range.end) } else { last + 1 };
        locate(range.start)..end
    }
}

fn colour_code_len(code: &[u8]) -> usize {
    let code = clip(code, 0, 32);
    let end = skip(code, 1, |byte| byte.is_ascii_digit() || b"[;".contains(&byte));
    end + usize::from(matches!(code.get(end), Some(b'm' | b'K')))
}

/// The byte that the escape at the start of `escape` stands for, and the escape's length.
fn unescape(escape: &[u8]) -> Option<(u8, usize)> {
    match *escape.get(1)? {
        b'n' => Some((b'\n', 2)),
        b'r' => Some((b'\r', 2)),
        b't' => Some((b'\t', 2)),
        byte @ (b'"' | b'\'' | b'\\' | b'/') => Some((byte, 2)),
        b'u' => {
            let byte = u8::from_str_radix(str::from_utf8(escape.get(2..6)?).ok()?, 16).ok()?;
            byte.is_ascii().then_some((byte, 6))
        }
        _ => None,
    }
}
