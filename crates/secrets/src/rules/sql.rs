//! `IDENTIFIED BY`, which gives a password without naming it.

use super::arguments::Arguments;
use crate::{
    names::Holds,
    text::{Span, is_quote},
    verdict::{Syntax, is_secret},
};

pub(crate) fn identified_by(text: &[u8], cue: Span, found: &mut Vec<Span>) {
    // `WITH plugin` may come first.
    let mut words = Arguments::after(text, cue.start..cue.end - 1).take(4);
    let by = words.find(|word| text[word.clone()].eq_ignore_ascii_case(b"by"));
    let Some(value) = by.and_then(|_| words.next()) else { return };
    let is_keyword =
        text[cue.start].is_ascii_uppercase() && text[cue.start + 1].is_ascii_uppercase();
    let syntax = match (is_keyword, is_quote(text[value.start - 1])) {
        (true, true) => Syntax::Data,
        (true, false) => Syntax::Line,
        // "A row is identified by 'id'" is English, and no statement ends there.
        (false, true) if text[value.end..].starts_with(b"';") => Syntax::Data,
        (false, true) if text[value.start - 1] == b'\'' => Syntax::Loose,
        (false, false) if text[value.end..].starts_with(b";") => Syntax::Loose,
        (false, _) => return,
    };
    if is_secret(Holds::Password, syntax, &text[value.clone()]) {
        found.push(value);
    }
}
