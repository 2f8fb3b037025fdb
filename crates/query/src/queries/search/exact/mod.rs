//! Finds words as they were typed. The index narrows, and the text decides.
//!
//! 1. [`candidates`] finds the entries with each word's terms, and scores them from postings alone.
//! 2. [`rank`] goes through them best first, and stops once the page cannot change. Where the
//!    terms do not prove a match, [`confirm`] reads the text.

mod candidates;
mod confirm;
mod rank;

use foldhash::HashSet;

pub(super) use self::candidates::Copies;
use self::{
    candidates::Candidates,
    confirm::Texts,
    rank::{Ranking, Scoring},
};
use super::{
    hit::Match,
    pager::{Found, Pager},
    searched::{LiveSpan, Rarity, Searched, Spans},
    word::{WordSet, Words},
};
use crate::{corpus::ix::Owner, error::Result};

/// A search for words as they were typed.
pub(super) struct Exact<'e, 'w> {
    pub(super) words: &'w Words,
    pub(super) copies: Copies,
    pub(super) scoring: Scoring<'e>,
    /// The rarities of an earlier page, or none to have them counted.
    pub(super) rarities: &'e [Rarity],
}

impl<'w> Exact<'_, 'w> {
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
        let ranking = Ranking { pager, scoring, candidates: &candidates, texts: &texts };
        let results = ranking.results(spans)?;
        let mut rarities = candidates.rarities.clone();
        if searched.view.guard().is_some() && !results.is_empty() {
            // A cursor carries the rarities, and must not tell that a word is in some secret.
            let mut rest = &mut rarities[..];
            for (nth, word) in words.iter().enumerate() {
                let own = rest.split_off_mut(..word.need.parts().len()).unwrap_or_default();
                let is_had = results.iter().any(|found| found.detail.contains(nth));
                if !is_had && !ranking.is_in(spans.iter(), nth)? {
                    own.fill(searched.rarity(0));
                }
            }
        }
        rarities.retain(|_| !results.is_empty());
        let describe = |had: WordSet| {
            let lacking = words.iter().enumerate().filter(|&(nth, _)| !had.contains(nth));
            let missing: Vec<_> = lacking.map(|(_, word)| &*word.text).collect();
            Match { is_exact: missing.is_empty(), missing, marker: words }
        };
        Ok((results.into_iter().map(|found| found.map(describe)).collect(), rarities))
    }
}

/// The owners among `spans` that have all the words, in their own entries or in copied ones.
pub(super) fn owners_with<'a>(
    searched: &'a Searched<'a>,
    spans: &Spans<'a>,
    words: &Words,
) -> Result<HashSet<Owner>> {
    some_owners_with(searched, spans, words, usize::MAX)
}

/// Each owner among `spans` that has any of the words, with those that it has.
pub(super) fn words_by_owner<'a>(
    searched: &'a Searched<'a>,
    spans: &Spans<'a>,
    words: &Words,
) -> Result<Vec<(Owner, WordSet)>> {
    let candidates = Candidates::find(searched, spans, words, Copies::Everything, &[])?;
    let (pager, texts) =
        (Pager::of_sessions(searched, usize::MAX), Texts::new(searched.view, words));
    let ranking =
        Ranking { pager, scoring: &|_, _| Some(0.0), candidates: &candidates, texts: &texts };
    let of_owner = |spans: &[&'a LiveSpan<'a>]| {
        let is_had = |word| Ok(ranking.is_in(spans.iter().copied(), word)?.then_some(word));
        Ok((
            spans[0].owner,
            (0..words.len()).filter_map(|word| is_had(word).transpose()).collect::<Result<_>>()?,
        ))
    };
    spans.by_owner().groups().map(of_owner).collect()
}

/// Whether [`owners_with`] would give any.
pub(super) fn is_anywhere<'a>(
    searched: &'a Searched<'a>,
    spans: &Spans<'a>,
    words: &Words,
) -> Result<bool> {
    Ok(!some_owners_with(searched, spans, words, 1)?.is_empty())
}

fn some_owners_with<'a>(
    searched: &'a Searched<'a>,
    spans: &Spans<'a>,
    words: &Words,
    enough: usize,
) -> Result<HashSet<Owner>> {
    let scoring = |n_words, _| (n_words == words.len()).then_some(0.0);
    let exact = Exact { words, copies: Copies::Everything, scoring: &scoring, rarities: &[] };
    let (results, _) = exact.find(searched, spans, Pager::of_sessions(searched, enough))?;
    Ok(results.iter().map(|found| found.live.owner).collect())
}
