//! `IDENTIFIED BY`, which gives a password without naming it.

use super::arguments::CommandLine;
use crate::{
    names::Holds,
    text::{ByteRange, is_quote},
    verdict::{Notation, is_secret},
};

pub(crate) fn identified_by(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    // `WITH plugin` may come first.
    let mut words = CommandLine::after(text, cue.start..cue.end - 1).take(4);
    let by = words.find(|word| text[word.clone()].eq_ignore_ascii_case(b"by"));
    let Some(value) = by.and_then(|_| words.next()) else { return };
    let is_keyword =
        text[cue.start].is_ascii_uppercase() && text[cue.start + 1].is_ascii_uppercase();
    let notation = match (is_keyword, is_quote(text[value.start - 1])) {
        (true, true) => Notation::Data,
        (true, false) => Notation::Line,
        // "A row is identified by 'id'" is English, and no statement ends there.
        (false, true) if text[value.end..].starts_with(b"';") => Notation::Data,
        (false, true) if text[value.start - 1] == b'\'' => Notation::Loose,
        (false, false) if text[value.end..].starts_with(b";") => Notation::Loose,
        (false, _) => return,
    };
    if is_secret(Holds::Password, notation, &text[value.clone()]) {
        found.push(value);
    }
}
