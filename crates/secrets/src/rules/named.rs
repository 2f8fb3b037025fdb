//! Finds the name around a cue, and tries each way in which a value can follow it.

use super::{assignments, calls, directives, flags, markup, members, name::Name};
use crate::text::ByteRange;

pub(crate) fn find(text: &[u8], cue: ByteRange, found: &mut Vec<ByteRange>) {
    let Some(name) = Name::around(text, cue) else { return };
    if assignments::find(&name, found) {
        return;
    }
    match text[name.range.end..] {
        _ if name.is_flag() => found.extend(flags::find(&name)),
        [b'>', ..] => found.extend(markup::element(&name)),
        _ if name.may_be_verb() => {}
        [b'(', ..] => calls::arguments(&name, found),
        [b'"' | b'\'', b',', ..] => {
            found.extend(members::find(&name).or_else(|| calls::next_argument(&name)))
        }
        _ => found.extend(
            members::find(&name)
                .or_else(|| markup::element(&name))
                .or_else(|| directives::find(&name)),
        ),
    }
}
