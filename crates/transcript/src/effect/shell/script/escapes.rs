//! The backslash escapes that Python's and JavaScript's strings share.

/// What a backslash does before a character that has no meaning after one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stray {
    Stays,
    Vanishes,
}

/// The value of a string's text, unless it has an escape that is not understood.
pub(super) fn unescape(mut text: &str, stray: Stray) -> Option<String> {
    let mut value = String::with_capacity(text.len());
    while let Some((plain, escaped)) = text.split_once('\\') {
        value += plain;
        let mut chars = escaped.chars();
        let c = chars.next()?;
        text = chars.as_str();
        let mut hex = |len| {
            let digits;
            (digits, text) = text.split_at_checked(len)?;
            char::from_u32(u32::from_str_radix(digits, 16).ok()?)
        };
        match c {
            'n' => value.push('\n'),
            'r' => value.push('\r'),
            't' => value.push('\t'),
            'x' => value.push(hex(2)?),
            'u' => value.push(hex(4)?),
            '\n' => {}
            '\\' | '\'' | '"' => value.push(c),
            'b' | 'f' | 'v' | '0'..='9' => return None,
            'a' | 'N' | 'U' if stray == Stray::Stays => return None,
            _ if stray == Stray::Stays => value.extend(['\\', c]),
            _ => value.push(c),
        }
    }
    Some(value + text)
}
