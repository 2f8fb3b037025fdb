//! Steps through an object's members, so that a value which nobody wants need not be parsed.
//!
//! Nothing here says what is wrong with a text. It gives up, and the parser is asked.

/// Calls `take` with each key of the object at the start of `text`, and the text from its value on.
/// That returns the value's length. The result is the object's length.
pub(super) fn for_each<'a>(
    text: &'a str,
    mut take: impl FnMut(&'a str, &'a str) -> Option<usize>,
) -> Option<usize> {
    let mut rest = text.strip_prefix('{')?;
    loop {
        let quoted = rest.trim_ascii_start().strip_prefix('"')?;
        let (key, after) =
            quoted.split_at(quoted.bytes().position(|byte| matches!(byte, b'"' | b'\\'))?);
        let value = after.strip_prefix("\":")?.trim_ascii_start();
        rest = value[take(key, value)?..].trim_ascii_start();
        match rest.strip_prefix(',') {
            Some(more) => rest = more,
            None => return Some(text.len() - rest.strip_prefix('}')?.len()),
        }
    }
}

/// The length of the object or array at the start of `text`, going by its brackets and quotes.
pub(super) fn container_len(text: &str) -> Option<usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0_usize);
    text.starts_with(['{', '[']).then_some(())?;
    loop {
        let byte = *bytes.get(at)?;
        at += 1;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at),
            b'}' | b']' => depth -= 1,
            b'"' => {
                at += string_len(&bytes[at..])?;
                // A record that follows a torn string has its quotes the wrong way round.
                matches!(bytes[at..].trim_ascii_start().first()?, b':' | b',' | b'}' | b']')
                    .then_some(())?;
            }
            _ => {}
        }
    }
}

/// The length of what is left of a string, with its closing quote.
fn string_len(rest: &[u8]) -> Option<usize> {
    let n_backslashes =
        |end: usize| rest[..end].iter().rev().take_while(|&&byte| byte == b'\\').count();
    memchr::memchr_iter(b'"', rest)
        .find(|&quote| n_backslashes(quote) % 2 == 0)
        .map(|quote| quote + 1)
}
