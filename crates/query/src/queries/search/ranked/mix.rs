//! What each kind of evidence adds to a score, if it covers the whole question.
//!
//! The weights of typed queries are fitted to model-labelled queries about real sessions, and to
//! words drawn from those sessions. They are rounded.

use super::{
    clues::{Clue, Role},
    question::Question,
};

/// The roles of the entries that [`Mix::entries`] weighs.
pub(super) const ENTRY_ROLES: [&[Role]; 4] = [
    &[Role::Title, Role::Prompt],
    &[Role::LastReply],
    &[Role::LastReply, Role::Reply, Role::Aside],
    &[Role::Tool],
];

pub(super) struct Mix {
    /// The keywords anywhere in the session.
    pub(super) session: f32,
    /// Every keyword as it is in some prompt; in some prompt or reply.
    pub(super) all_prompted: f32,
    pub(super) all_said: f32,
    /// For each factor of e by which the conversation is shorter than a long one. A long session
    /// has more words by chance.
    pub(super) brevity: f32,
    /// The keywords in a turn and its neighbours.
    pub(super) window: f32,
    /// The keywords in a turn's prompt and last reply.
    pub(super) exchange: f32,
    /// The keywords in a turn's best entry of each of the [`ENTRY_ROLES`].
    pub(super) entries: [f32; ENTRY_ROLES.len()],
    /// The keywords in one entry, however long. The power favours having nearly all of them.
    pub(super) together: f32,
    pub(super) together_power: i32,
    /// Keywords side by side, as they are in the question.
    pub(super) keyword_pairs: f32,
    /// Filler beside the same word as in the question; the same filler anywhere.
    pub(super) filler_pairs: f32,
    pub(super) fillers: f32,
    /// What a pair with filler counts for besides the worth of its keyword.
    pub(super) filler_worth: f32,
    /// The keywords at the start of what was said.
    pub(super) opening: f32,
    /// Every word as it is in one entry, in whatever order.
    pub(super) every_word: f32,
    /// What a keyword counts for in reasoning, and in tool text, where it counts 1 in conversation.
    in_aside: f32,
    in_tool: f32,
    /// A turn and its neighbours must have this share of the keywords, or else this many of them.
    pub(super) min_share: f32,
    pub(super) min_keywords: f32,
}

/// Loose words may be from anywhere in a session.
const WORDS: Mix = Mix {
    session: 5.4,
    all_prompted: 3.1,
    all_said: 1.3,
    brevity: 1.6,
    window: 3.2,
    exchange: 0.9,
    entries: [1.2, 0.8, 1.4, 1.1],
    together: 2.3,
    together_power: 4,
    keyword_pairs: 3.8,
    filler_pairs: 2.0,
    fillers: 2.4,
    filler_worth: 0.1,
    opening: 2.6,
    every_word: 2.0,
    in_aside: 0.6,
    in_tool: 0.3,
    min_share: 0.26,
    min_keywords: 1.9,
};

/// A question is about what one turn asked and answered, and is in the asker's own words.
const ASKED: Mix = Mix {
    session: 3.4,
    all_prompted: 1.6,
    all_said: 0.3,
    brevity: 1.5,
    window: 2.1,
    exchange: 3.5,
    entries: [1.5, 2.3, 2.9, 0.5],
    together: 0.9,
    keyword_pairs: 3.3,
    filler_pairs: 2.7,
    fillers: 2.1,
    opening: 4.3,
    every_word: 1.6,
    ..WORDS
};

/// An error is in one entry, which is usually a tool's and may be long. The order of its words is
/// most of what tells it from another.
const PASTED: Mix = Mix {
    session: 0.0,
    all_prompted: 0.0,
    all_said: 0.0,
    brevity: 0.0,
    window: 1.0,
    exchange: 0.0,
    entries: [0.0; _],
    together: 10.0,
    together_power: 2,
    keyword_pairs: 10.0,
    filler_pairs: 2.3,
    fillers: 2.3,
    filler_worth: 0.0,
    opening: 0.0,
    every_word: 2.5,
    in_aside: 0.6,
    in_tool: 1.0,
    min_share: 0.35,
    min_keywords: 24.0,
};

impl Mix {
    pub(super) fn for_question(question: &Question) -> &'static Self {
        match question {
            Question { is_pasted: true, .. } => &PASTED,
            Question { is_interrogative: true, .. } => &ASKED,
            _ => &WORDS,
        }
    }

    pub(super) fn of(&self, role: Role) -> f32 {
        match role {
            Role::Aside => self.in_aside,
            Role::Tool => self.in_tool,
            _ => 1.0,
        }
    }

    pub(super) fn weigh(&self, clue: &Clue<'_>) -> f32 {
        self.of(clue.role) * clue.strength()
    }
}
