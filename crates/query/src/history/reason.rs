//! Why an edit was made, from the text that the index already holds.

use sidx_store::{Span, TextCache};

use crate::{
    Kind, Result,
    view::{View, class_of},
};

const MAX_PROMPT_CHARS: usize = 1000;
const MAX_NOTE_CHARS: usize = 300;

pub(super) struct Reason {
    /// The last substantial prompt; failing that, the last of any kind.
    pub(super) prompt: Option<String>,
    /// The last sentence of the agent's last reply since then.
    pub(super) note: Option<String>,
}

/// Looks back from the entry numbered `ordinal`.
pub(super) fn find(
    view: &View<'_>,
    source: usize,
    ordinal: u32,
    texts: &mut TextCache,
) -> Result<Reason> {
    let entries = view
        .spans(source)
        .rev()
        .flat_map(|span| span.entries().rev().map(move |entry| (span, entry)));
    let (mut prompt, mut reply) = (None, None);
    for (span, entry) in entries.filter(|(span, entry)| span.ordinal(*entry) < ordinal) {
        let class = class_of(&span, entry)?;
        match class.kind() {
            _ if class.is_substantial() => {
                prompt = Some((span, entry));
                break;
            }
            Kind::Prompt => prompt = prompt.or(Some((span, entry))),
            Kind::Reply => reply = reply.or(Some((span, entry))),
            _ => {}
        }
    }
    // Masking comes first, since a cut could leave half a secret.
    let mut read =
        |(span, entry): (Span<'_>, u32), pick: fn(&str) -> &str, max_chars| -> Result<String> {
            let place = span.segment.row(entry)?.place;
            let block = texts.block(span.segment, place)?;
            let text = view.shown(block.get(place.slot())?);
            let text = pick(&text);
            Ok(text
                .char_indices()
                .nth(max_chars)
                .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end])))
        };
    Ok(Reason {
        prompt: prompt.map(|at| read(at, str::trim, MAX_PROMPT_CHARS)).transpose()?,
        note: reply.map(|at| read(at, last_sentence, MAX_NOTE_CHARS)).transpose()?,
    })
}

fn last_sentence(text: &str) -> &str {
    let line = text
        .lines()
        .map(str::trim)
        .rfind(|line| line.contains(char::is_alphabetic))
        .unwrap_or_default();
    let starts =
        [". ", "! ", "? "].iter().flat_map(|end| line.match_indices(end)).map(|(at, _)| at + 2);
    // "Let me fix that." says nothing without the sentence before it.
    let is_telling = |&start: &usize| {
        line[start..].starts_with(char::is_uppercase) && line[start..].split(' ').nth(4).is_some()
    };
    &line[starts.filter(is_telling).max().unwrap_or(0)..]
}
