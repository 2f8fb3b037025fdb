//! Making any text safe to print, and fitting it to a width.

use std::{borrow::Cow, ops::Range};

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Characters that move the cursor, start an escape sequence or reorder the text around them.
pub(super) fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// `text` with its control characters spelled out, as `\n` or `\u{1b}`. Tabs stay.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 16);
    text.chars()
        .for_each(|c| if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) });
    Cow::Owned(safe)
}

/// The printable start of `text`, with each run of white space as one space.
pub(crate) fn one_line(text: &str) -> String {
    // No screen is wider, and the text may be megabytes.
    let start = &text[..text.floor_char_boundary(4096)];
    printable(&start.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

pub(crate) fn width(text: &str) -> usize {
    text.width()
}

/// The length in bytes of as many of `graphemes` as fit in `room` columns.
fn fitting<'a>(graphemes: impl Iterator<Item = &'a str>, mut room: usize) -> usize {
    graphemes
        .map_while(|grapheme| {
            room.checked_sub(grapheme.width()).map(|left| room = left).map(|()| grapheme.len())
        })
        .sum()
}

pub(crate) fn cut_end(text: &str, room: usize) -> Cow<'_, str> {
    match room.checked_sub(1) {
        _ if text.width() <= room => Cow::Borrowed(text),
        Some(room) => Cow::Owned(format!("{}…", &text[..fitting(text.graphemes(true), room)])),
        None => Cow::Borrowed(""),
    }
}

/// Cuts `text` at its start to fit `room` columns. The end of a path is what tells it apart.
pub(crate) fn cut_start(text: &str, room: usize) -> Cow<'_, str> {
    match room.checked_sub(1) {
        _ if text.width() <= room => Cow::Borrowed(text),
        Some(room) => Cow::Owned(format!(
            "…{}",
            &text[text.len() - fitting(text.graphemes(true).rev(), room)..]
        )),
        None => Cow::Borrowed(""),
    }
}

/// A snippet as pieces of one line of at most `room` columns, each with whether it is a match.
/// The first match is kept in sight.
pub(crate) fn highlight(
    snippet: &str,
    matches: &[Range<usize>],
    mut room: usize,
) -> Vec<(String, bool)> {
    let flatten = |text: &str| {
        let spaced = |is_spaced| if is_spaced { " " } else { "" };
        let (lead, trail) = (
            text.starts_with(char::is_whitespace),
            text.ends_with(char::is_whitespace) && !text.trim().is_empty(),
        );
        format!("{}{}{}", spaced(lead), one_line(text), spaced(trail))
    };
    let (mut pieces, mut at) = (Vec::new(), 0);
    for found in matches {
        pieces.extend([
            (flatten(&snippet[at..found.start]), false),
            (flatten(&snippet[found.clone()]), true),
        ]);
        at = found.end;
    }
    pieces.push((flatten(&snippet[at..]), false));
    if let [(lead, _), rest @ ..] = &mut pieces[..]
        && !rest.is_empty()
    {
        let after: usize = rest.iter().map(|(text, _)| text.width()).sum();
        *lead = cut_start(lead, room.saturating_sub(after).max(room / 3)).into_owned();
    }
    for (text, _) in &mut pieces {
        *text = cut_end(text, room).into_owned();
        room = room.saturating_sub(text.width());
    }
    pieces
}
