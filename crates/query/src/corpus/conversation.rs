//! Where a source's turns, prompts and replies are, from the index alone.

use std::ops::Range;

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_projector::Class;
use sidx_secrets::maskable;
use sidx_store::{Span, TextCache};
use sidx_transcript::{EventRef, Kind};

use super::{ix::SourceIx, view::View};
use crate::error::Result;

/// Enough for the sentence or two in which a reply says what came of a turn.
const MAX_ANSWER_CHARS: usize = 240;

/// The last reply of a turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct LastReply {
    /// The first 240 characters of the reply, on one line.
    pub text: String,
    /// The ref of the reply's event.
    pub r#ref: EventRef,
}

/// The entries of one source that make up its conversation. Each list has ordinals, in order.
#[derive(Default)]
pub(crate) struct Conversation<'a> {
    spans: Vec<Span<'a>>,
    /// The entries that open a turn.
    openers: Vec<u32>,
    pub(crate) prompts: Vec<u32>,
    /// The prompts that say enough to explain the edits after them.
    pub(crate) substantial: Vec<u32>,
    pub(crate) replies: Vec<u32>,
    /// About how many terms the prompts and replies have.
    pub(crate) length: f32,
}

impl<'a> Conversation<'a> {
    pub(crate) fn of(view: &View<'a>, source: SourceIx) -> Result<Self> {
        let mut conversation = Self::default();
        for span in view.spans(source).filter(|span| !span.entries().is_empty()) {
            let traits = span.segment.traits()?;
            for (entry, ordinal) in span.entries().zip(span.ordinal(span.entries().start)..) {
                let class = Class(traits(entry).class);
                if class.opens_turn() {
                    conversation.openers.push(ordinal);
                }
                match class.kind() {
                    Kind::Prompt => conversation.prompts.push(ordinal),
                    Kind::Reply => conversation.replies.push(ordinal),
                    _ => continue,
                }
                conversation.substantial.extend(class.is_substantial().then_some(ordinal));
                conversation.length += traits(entry).length();
            }
            conversation.spans.push(span);
        }
        Ok(conversation)
    }

    /// The span that has an entry, and its segment's number for it.
    pub(crate) fn locate(&self, ordinal: u32) -> (Span<'a>, u32) {
        let first = |span: &Span<'_>| span.ordinal(span.entries().start);
        let span = self.spans[self.spans.partition_point(|span| first(span) <= ordinal) - 1];
        (span, span.entries().start + ordinal - first(&span))
    }

    /// The ordinal at which the first turn with a prompt starts.
    pub(crate) fn start(&self) -> u32 {
        self.openers.first().copied().unwrap_or(0)
    }

    /// How one of the turns ended. `source` is the one that this is the conversation of.
    pub(crate) fn last_reply(
        &self,
        view: &View<'_>,
        source: SourceIx,
        turn: &TurnPlace<'_>,
        texts: &mut TextCache,
    ) -> Result<Option<LastReply>> {
        let Some((span, entry)) = turn.replies.last().map(|&ordinal| self.locate(ordinal)) else {
            return Ok(None);
        };
        Ok(Some(LastReply {
            text: texts
                .with_text(span.segment, entry, |text| view.excerpt(text, MAX_ANSWER_CHARS))?,
            r#ref: view.event_ref(source, span.segment.row(entry)?.event),
        }))
    }

    /// The turn that an entry is in.
    pub(crate) fn turn_at(&self, ordinal: u32) -> TurnPlace<'_> {
        let n_opened = self.openers.partition_point(|&opener| opener <= ordinal);
        let start = n_opened.checked_sub(1).map_or(0, |last| self.openers[last]);
        let ordinals = start..self.openers.get(n_opened).copied().unwrap_or(u32::MAX);
        TurnPlace {
            n_opened,
            n_later: self.openers.len() - n_opened,
            replies: within(&self.replies, &ordinals),
            ordinals,
        }
    }
}

impl View<'_> {
    /// The index, in its session, of one of a source's turns.
    pub(crate) fn turn_number(&self, source: SourceIx, turn: &TurnPlace<'_>) -> Result<usize> {
        let own = self.source_summary(source).n_turns().saturating_sub(turn.n_later + 1);
        Ok(own.saturating_add_signed(self.turn_offset(source)?))
    }
}

/// Where one turn is in its source.
pub(crate) struct TurnPlace<'c> {
    /// How many turns have been opened, this one included.
    pub(crate) n_opened: usize,
    /// How many turns follow.
    pub(crate) n_later: usize,
    pub(crate) ordinals: Range<u32>,
    pub(crate) replies: &'c [u32],
}

fn within<'l>(list: &'l [u32], ordinals: &Range<u32>) -> &'l [u32] {
    let before = |limit: u32| list.partition_point(|&ordinal| ordinal < limit);
    &list[before(ordinals.start)..before(ordinals.end)]
}
