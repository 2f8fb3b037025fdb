//! Finds words as they were typed. The index narrows, and the text decides.
//!
//! 1. [`candidates`] finds the entries with each word's terms, and scores them from postings alone.
//! 2. [`rank`] goes through them best first, and stops once the page cannot change. Where the
//!    terms do not prove a match, [`confirm`] reads the text.

mod candidates;
mod confirm;
mod rank;

pub(super) use self::candidates::Copies;
use self::{
    candidates::Candidates,
    confirm::Texts,
    rank::{Ranking, Scoring},
};
use super::{
    hit::Match,
    pager::{Found, Pager},
    searched::{Rarity, Searched, Spans},
    snippet::Marker,
    word::{Word, WordSet},
};
use crate::error::Result;

/// A search for words as they were typed.
pub(super) struct Exact<'w> {
    pub(super) words: &'w [Word],
    pub(super) copies: Copies,
    pub(super) scoring: Scoring<'w>,
    /// The rarities of an earlier page, or none to have them counted.
    pub(super) rarities: &'w [Rarity],
}

impl<'w> Exact<'w> {
    /// The results among `spans` as [`Pager::best_first`] gives them, and the rarities that they
    /// were scored by.
    pub(super) fn find<'a>(
        &self,
        searched: &'a Searched<'a>,
        spans: &Spans<'a>,
        pager: Pager<'a>,
    ) -> Result<(Vec<Found<'a, Match<'w>>>, Vec<Rarity>)> {
        let &Self { words, copies, scoring, rarities } = self;
        let candidates = Candidates::find(searched, spans, words, copies, rarities)?;
        let texts = Texts::new(searched.view, words);
        let results =
            Ranking { pager, scoring, candidates: &candidates, texts: &texts }.results(spans)?;
        let describe = |had: WordSet| {
            let lacking = words.iter().enumerate().filter(|&(nth, _)| !had.contains(nth));
            let missing: Vec<_> = lacking.map(|(_, word)| &*word.text).collect();
            Match { is_exact: missing.is_empty(), missing, marker: Marker::Words(words) }
        };
        Ok((results.into_iter().map(|found| found.map(describe)).collect(), candidates.rarities))
    }
}
