//! JSON for standard output, with the control characters that JSON lets stand escaped too.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use serde::Serialize;

use super::text;

/// Prints one line of JSON.
pub(crate) fn json(value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    JsonLines.write_all(&line).and_then(|()| JsonLines.flush())
}

/// Standard output, for writes that are whole lines of JSON.
pub(crate) struct JsonLines;

impl Write for JsonLines {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        io::stdout().write_all(&escaped(lines)).map(|()| lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// A feed passes through here on one thread, so only the few characters that may be unsafe are
/// decoded: DEL, and those whose UTF-8 starts with C2 or E2.
fn escaped(json: &[u8]) -> Cow<'_, [u8]> {
    let (mut safe, mut copied) = (Vec::new(), 0);
    for start in memchr::memchr3_iter(0x7F, 0xC2, 0xE2, json) {
        let window = &json[start..json.len().min(start + 3)];
        let first = window.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        if let Some(c) = first.filter(|&c| text::is_unsafe(c)) {
            safe.extend(&json[copied..start]);
            safe.extend(format!("\\u{:04x}", u32::from(c)).bytes());
            copied = start + c.len_utf8();
        }
    }
    if copied == 0 {
        return Cow::Borrowed(json);
    }
    safe.extend(&json[copied..]);
    Cow::Owned(safe)
}
