//! Why an edit was made, from the text that the index already holds.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use sidx_store::TextCache;

use crate::{
    corpus::{
        conversation::{Conversation, LastReply},
        ix::SourceIx,
        view::View,
    },
    error::Result,
};

const MAX_PROMPT_CHARS: usize = 1000;
const MAX_NOTE_CHARS: usize = 300;

pub(super) struct Reason {
    /// The last substantial prompt; failing that, the last of any kind.
    pub(super) prompt: Option<String>,
    /// The last sentence of the agent's last reply since then.
    pub(super) note: Option<String>,
    /// Whether the last prompt was substantial, and not one such as "ok, go on".
    pub(super) is_prompted: bool,
}

/// Finds the reasons for edits. Each source is gone through once, and each text is read once,
/// however many edits follow it.
#[derive(Default)]
pub(super) struct Reasons<'a> {
    sources: HashMap<SourceIx, Conversation<'a>>,
    /// The texts read so far, by source and ordinal.
    excerpts: HashMap<(SourceIx, u32), String>,
    texts: TextCache,
}

impl<'a> Reasons<'a> {
    /// The reason for an edit, found by looking back from the entry numbered `ordinal`.
    pub(super) fn before(
        &mut self,
        view: &View<'a>,
        source: SourceIx,
        ordinal: u32,
    ) -> Result<Reason> {
        let conversation = conversation(&mut self.sources, view, source)?;
        let last =
            |list: &[u32]| list[..list.partition_point(|&said| said < ordinal)].last().copied();
        let substantial = last(&conversation.substantial);
        let prompt = substantial.or(last(&conversation.prompts));
        let reply = last(&conversation.replies)
            .filter(|&reply| substantial.is_none_or(|prompt| prompt < reply));
        let mut excerpt = |said: u32, pick: fn(&str) -> &str, max_chars| -> Result<String> {
            if let Some(known) = self.excerpts.get(&(source, said)) {
                return Ok(known.clone());
            }
            let (span, entry) = conversation.locate(said);
            let place = span.segment.row(entry)?.place;
            let block = self.texts.block(span.segment, place)?;
            // Masking comes first, since a cut could leave half a secret.
            let text = view.shown(block.get(place.slot())?);
            let text = pick(&text);
            let cut =
                text.char_indices().nth(max_chars).map(|(end, _)| format!("{}…", &text[..end]));
            let excerpt = cut.unwrap_or_else(|| text.to_owned());
            Ok(self.excerpts.entry((source, said)).or_insert(excerpt).clone())
        };
        Ok(Reason {
            is_prompted: substantial.is_some() && substantial == last(&conversation.prompts),
            prompt: prompt.map(|said| excerpt(said, str::trim, MAX_PROMPT_CHARS)).transpose()?,
            note: reply.map(|said| excerpt(said, last_sentence, MAX_NOTE_CHARS)).transpose()?,
        })
    }

    /// The index of the turn that an entry is in, and how that ended.
    pub(super) fn turn_at(
        &mut self,
        view: &View<'a>,
        source: SourceIx,
        ordinal: u32,
    ) -> Result<(usize, Option<LastReply>)> {
        let conversation = conversation(&mut self.sources, view, source)?;
        let turn = conversation.turn_at(ordinal);
        Ok((
            view.turn_number(source, &turn)?,
            conversation.last_reply(view, source, &turn, &mut self.texts)?,
        ))
    }
}

fn conversation<'c, 'a>(
    known: &'c mut HashMap<SourceIx, Conversation<'a>>,
    view: &View<'a>,
    source: SourceIx,
) -> Result<&'c Conversation<'a>> {
    Ok(match known.entry(source) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => new.insert(Conversation::of(view, source)?),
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
