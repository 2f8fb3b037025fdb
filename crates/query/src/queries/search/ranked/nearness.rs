//! What only the text can tell of a match: whether its words stand as they do in the question.

use foldhash::HashSet;
use sidx_store::TextCache;

use super::{
    clues::Clue,
    keyword::Form,
    leads::Leads,
    mix::Mix,
    occurrences::Occurrence,
    question::{Question, Token},
};
use crate::{corpus::view::View, error::Result};

/// Up to this many words are all in a long entry by chance.
const MAX_BY_CHANCE: usize = 5;

/// A prompt or a reply says what it is about within this many bytes.
const OPENING_BYTES: usize = 200;

/// How many occurrences after one are tried as its neighbour. Several can be in one term.
const LOOKAHEAD: usize = 4;

/// An entry of one of a session's best turns.
#[derive(Clone, Copy)]
pub(super) struct Passage<'a> {
    /// One of its clues.
    pub(super) clue: Clue<'a>,
    /// The strength of all of them.
    pub(super) strength: f32,
}

pub(super) struct Nearness<'n> {
    view: &'n View<'n>,
    leads: &'n Leads<'n>,
    mix: &'static Mix,
    /// The question's neighbouring tokens, with what each pair adds.
    pairs: Vec<([Token; 2], f32)>,
}

impl<'n> Nearness<'n> {
    pub(super) fn new(view: &'n View<'n>, leads: &'n Leads<'n>) -> Self {
        let Question { tokens, .. } = leads.spotter.question;
        let worth = |pair: &[Token]| {
            pair.iter()
                .filter_map(|token| token.keyword())
                .map(|keyword| leads.worth(keyword, Form::Whole))
                .sum::<f32>()
        };
        let keywords: Vec<_> =
            tokens.iter().copied().filter(|token| token.keyword().is_some()).collect();
        let mix = Mix::for_question(leads.spotter.question);

        let of_keywords = keywords
            .windows(2)
            .map(|pair| ([pair[0], pair[1]], mix.keyword_pairs * worth(pair) / 2.0));
        let with_filler = tokens
            .windows(2)
            .filter(|pair| pair.iter().any(|token| token.keyword().is_none()))
            .map(|pair| {
                ([pair[0], pair[1]], mix.filler_pairs * (worth(pair) + mix.filler_worth) / 2.0)
            });
        let mut seen = HashSet::default();
        let pairs = of_keywords.chain(with_filler).filter(|&(pair, _)| seen.insert(pair)).collect();
        Self { view, leads, mix, pairs }
    }

    /// What these entries add to their session's score.
    pub(super) fn score(&self, passages: &[Passage<'_>], texts: &mut TextCache) -> Result<f32> {
        let question = self.leads.spotter.question;
        let (mut neighbours, mut fillers, mut opening) = (HashSet::default(), 0.0_f32, 0.0_f32);
        let mut has_every_word = false;
        for Passage { clue, strength } in passages {
            let found = texts.with_text(clue.live.span.segment, clue.lead.entry, |text| {
                let found = self.leads.spotter.occurrences(text, self.view.guard());
                neighbours.extend(side_by_side(text, &found));
                found
            })?;
            let whole = found.iter().filter(|occurrence| occurrence.form == Form::Whole);
            has_every_word |=
                whole.map(|occurrence| occurrence.token).collect::<HashSet<_>>().len()
                    == question.keywords.len() + question.fillers.len();
            let mut has_filler = vec![false; question.fillers.len()];
            let mut opens_with = vec![0.0_f32; question.keywords.len()];
            for Occurrence { place, token, form, .. } in found {
                match token {
                    Token::Filler(filler) => has_filler[filler] = true,
                    Token::Keyword(keyword) if place.start < OPENING_BYTES => {
                        opens_with[keyword] =
                            opens_with[keyword].max(self.leads.worth(keyword, form));
                    }
                    Token::Keyword(_) => {}
                }
            }
            let n_fillers = has_filler.into_iter().filter(|&has| has).count();
            fillers = fillers.max(strength * n_fillers as f32 / question.tokens.len() as f32);
            if clue.role.is_said() {
                opening = opening.max(opens_with.iter().sum());
            }
        }
        // People remember which keywords went together, but not in which order.
        let is_there = |&[a, b]: &[Token; 2]| {
            neighbours.contains(&[a, b])
                || (a.keyword().and(b.keyword()).is_some() && neighbours.contains(&[b, a]))
        };
        let pairs = self.pairs.iter().filter(|(pair, _)| is_there(pair)).map(|(_, adds)| adds);
        Ok(pairs.sum::<f32>()
            + self.mix.fillers * fillers
            + self.mix.opening * opening
            + self.mix.every_word
                * f32::from(has_every_word && question.tokens.len() > MAX_BY_CHANCE))
    }
}

/// The pairs of tokens that have no other word between them.
fn side_by_side(text: &str, found: &[Occurrence]) -> impl Iterator<Item = [Token; 2]> {
    found.iter().enumerate().flat_map(move |(at, first)| {
        let follows = |next: &&Occurrence| {
            let gap = text.get(first.place.end..next.place.start).unwrap_or_default();
            next.place.start > first.place.start
                && gap.len() <= 4
                && !gap.contains(char::is_alphanumeric)
        };
        found[at + 1..].iter().take(LOOKAHEAD).filter(follows).map(|next| [first.token, next.token])
    })
}
