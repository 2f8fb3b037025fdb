//! Why an edit was made, from the text that the index already holds.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use sidx_projector::Class;
use sidx_store::{SegmentReader, TextCache};
use sidx_transcript::Kind;

use crate::{
    corpus::{ix::SourceIx, view::View},
    error::Result,
};

const MAX_PROMPT_CHARS: usize = 1000;
const MAX_NOTE_CHARS: usize = 300;

pub(super) struct Reason {
    /// The last substantial prompt; failing that, the last of any kind.
    pub(super) prompt: Option<String>,
    /// The last sentence of the agent's last reply since then.
    pub(super) note: Option<String>,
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

/// Where a source's prompts and replies are, each in order.
#[derive(Default)]
struct Conversation<'a> {
    substantial: Vec<Said<'a>>,
    prompts: Vec<Said<'a>>,
    replies: Vec<Said<'a>>,
}

#[derive(Clone, Copy)]
struct Said<'a> {
    ordinal: u32,
    segment: SegmentReader<'a>,
    entry: u32,
}

impl<'a> Conversation<'a> {
    fn of(view: &View<'a>, source: SourceIx) -> Result<Self> {
        let mut conversation = Self::default();
        for span in view.spans(source) {
            let traits = span.segment.traits()?;
            for entry in span.entries() {
                let class = Class(traits(entry).class);
                let list = match class.kind() {
                    _ if class.is_substantial() => &mut conversation.substantial,
                    Kind::Prompt => &mut conversation.prompts,
                    Kind::Reply => &mut conversation.replies,
                    _ => continue,
                };
                list.push(Said { ordinal: span.ordinal(entry), segment: span.segment, entry });
            }
        }
        Ok(conversation)
    }
}

impl<'a> Reasons<'a> {
    /// The reason for an edit, found by looking back from the entry numbered `ordinal`.
    pub(super) fn before(
        &mut self,
        view: &View<'a>,
        source: SourceIx,
        ordinal: u32,
    ) -> Result<Reason> {
        let conversation = match self.sources.entry(source) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Conversation::of(view, source)?),
        };
        let last = |list: &[Said<'a>]| {
            list[..list.partition_point(|said| said.ordinal < ordinal)].last().copied()
        };
        let substantial = last(&conversation.substantial);
        let prompt = substantial.or(last(&conversation.prompts));
        let reply = last(&conversation.replies)
            .filter(|reply| substantial.is_none_or(|prompt| prompt.ordinal < reply.ordinal));
        let mut excerpt = |said: Said<'_>, pick: fn(&str) -> &str, max_chars| -> Result<String> {
            if let Some(known) = self.excerpts.get(&(source, said.ordinal)) {
                return Ok(known.clone());
            }
            let place = said.segment.row(said.entry)?.place;
            let block = self.texts.block(said.segment, place)?;
            // Masking comes first, since a cut could leave half a secret.
            let text = view.shown(block.get(place.slot())?);
            let text = pick(&text);
            let cut =
                text.char_indices().nth(max_chars).map(|(end, _)| format!("{}…", &text[..end]));
            let excerpt = cut.unwrap_or_else(|| text.to_owned());
            Ok(self.excerpts.entry((source, said.ordinal)).or_insert(excerpt).clone())
        };
        Ok(Reason {
            prompt: prompt.map(|said| excerpt(said, str::trim, MAX_PROMPT_CHARS)).transpose()?,
            note: reply.map(|said| excerpt(said, last_sentence, MAX_NOTE_CHARS)).transpose()?,
        })
    }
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
