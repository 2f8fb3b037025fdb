//! Places each lead in its session: in which turn it is, and who wrote it.

use sidx_projector::Class;
use sidx_transcript::Kind;

use super::leads::{Lead, Leads};
use crate::{
    corpus::{conversation::Conversation, view::View},
    error::Result,
    queries::search::searched::LiveSpan,
};

/// BM25's constants, with a typical entry's number of terms in place of an average.
const K1: f32 = 0.9;
const B: f32 = 0.75;
const TYPICAL_LENGTH: f32 = 96.0;

/// What an entry is to its turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It counts with the session's first turn.
    Title,
    Prompt,
    LastReply,
    Reply,
    /// Reasoning, or a summary.
    Aside,
    Tool,
}

impl Role {
    /// Whether a person or an agent said it to the other.
    pub(super) fn is_said(self) -> bool {
        !matches!(self, Self::Aside | Self::Tool)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Clue<'a> {
    pub(super) live: &'a LiveSpan<'a>,
    pub(super) lead: Lead,
    /// Neighbouring turns have neighbouring numbers, and turns of different sources do not.
    pub(super) turn: usize,
    pub(super) role: Role,
    /// Whether the entry is the session's own, and not one that it copied.
    pub(super) is_own: bool,
    /// See [`Leads::worth`].
    pub(super) worth: f32,
    /// Whether the text has shown that the keyword is there outside any secret.
    pub(super) is_confirmed: bool,
    /// More in a short entry, and in one that repeats the keyword.
    saturation: f32,
}

impl Clue<'_> {
    pub(super) fn strength(&self) -> f32 {
        self.worth * self.saturation
    }

    pub(super) fn shares_entry(&self, other: &Self) -> bool {
        self.lead.entry == other.lead.entry && std::ptr::eq(self.live, other.live)
    }
}

/// The clues of one owner.
#[derive(Default)]
pub(super) struct Clues<'a> {
    /// In the order of their turns. Those of one entry are side by side.
    pub(super) list: Vec<Clue<'a>>,
    /// About how many terms the prompts and replies have.
    pub(super) length: f32,
}

impl<'a> Clues<'a> {
    /// `spans` are all those of one owner, in the order of their sources.
    pub(super) fn gather(
        view: &View<'_>,
        leads: &Leads<'_>,
        spans: &[&'a LiveSpan<'a>],
    ) -> Result<Self> {
        let (mut clues, mut first_turn) = (Self::default(), 0);
        // For each keyword that has a clue, whether one has it as typed.
        let mut seen = vec![None; leads.spotter.question.keywords.len()];
        for spans in spans.chunk_by(|a, b| a.source == b.source) {
            let conversation = Conversation::of(view, spans[0].source)?;
            let mut turn = conversation.turn_at(0);
            clues.length += conversation.length;
            for &live in spans {
                let traits = live.span.segment.traits()?;
                for own in leads.within(live).chunk_by(|a, b| a.entry == b.entry) {
                    let entry = own[0].entry;
                    let (traits, ordinal) = (traits(entry), live.span.ordinal(entry));
                    let kind = Class(traits.class).kind();
                    // These are most of the leads, and tell only that the session has the keyword.
                    let is_known = own.iter().all(|lead| seen[lead.keyword] >= Some(lead.is_typed));
                    if kind >= Kind::ToolCall && is_known && leads.are_faint(own) {
                        continue;
                    }
                    let ordinal = if kind == Kind::Title { conversation.start() } else { ordinal };
                    if !turn.ordinals.contains(&ordinal) {
                        turn = conversation.turn_at(ordinal);
                    }
                    let role = match kind {
                        Kind::Title => Role::Title,
                        Kind::Prompt => Role::Prompt,
                        Kind::Reply if turn.replies.last() == Some(&ordinal) => Role::LastReply,
                        Kind::Reply => Role::Reply,
                        Kind::Thinking | Kind::Summary => Role::Aside,
                        _ => Role::Tool,
                    };
                    let damping = K1 * (1.0 - B + B * traits.length() / TYPICAL_LENGTH);
                    for &lead in own {
                        seen[lead.keyword] = seen[lead.keyword].max(Some(lead.is_typed));
                        let frequency = f32::from(lead.frequency);
                        clues.list.push(Clue {
                            live,
                            lead,
                            turn: first_turn + turn.n_opened,
                            role,
                            is_own: !live.is_copy(lead.entry),
                            worth: leads.worth(lead.keyword, lead.form),
                            is_confirmed: false,
                            saturation: frequency * (K1 + 1.0) / (frequency + damping),
                        });
                    }
                }
            }
            first_turn += turn.n_opened + turn.n_later + 2;
        }
        // Only titles are out of place.
        clues.list.sort_by_key(|clue| clue.turn);
        Ok(clues)
    }
}
