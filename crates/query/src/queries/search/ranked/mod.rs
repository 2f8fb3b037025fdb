//! Finds the sessions that best answer a question, whether or not they have all of its words.
//!
//! 1. [`question`] reads the query as [`keyword`]s, and [`leads`] looks up their forms.
//! 2. [`clues`] places the leads in their turns, and [`grade`] scores each session from those.
//! 3. [`assess`] makes sure of the best, and [`nearness`] orders the very best by their text.
//!    The [`mix`] has the weights of both scores.
//!
//! Results come in three bands: those that have the whole query in one place, those that were
//! graded, and those that have too little of it together but do have every word.

mod assess;
mod clues;
mod grade;
mod keyword;
mod leads;
mod mix;
mod nearness;
mod occurrences;
pub(super) mod paste;
mod proof;
pub(super) mod question;

use foldhash::HashMap;
use rayon::prelude::*;
use sidx_store::TextCache;

use self::{
    assess::{Assessment, Assessor, Contender, Prospect},
    keyword::KeywordIx,
    leads::Leads,
    nearness::Nearness,
    question::{Asked, Question},
};
use super::{
    exact::{self, Copies, Exact},
    hit::{self, Hit, Match},
    pager::{Found, Onward, Pager, Rarities},
    parallel::map_all,
    request::Sort,
    searched::{ByOwner, Searched},
    word::Words,
};
use crate::{corpus::ix::Owner, error::Result};

/// More than any graded score.
const PHRASE_SCORE: f32 = 100.0;

/// How many of the best sessions are ordered by their text. Further down it changes little.
const N_READ: usize = 12;

/// A paste has hundreds of keywords, and a cursor with all their rarities would outweigh a result.
const MAX_CURSOR_KEYWORDS: usize = 32;

/// A page of results, and the cursor of the next. `earlier` are the rarities of an earlier page.
pub(super) fn search<'a>(
    searched: &'a Searched<'a>,
    question: &Question,
    pager: Pager<'a>,
    earlier: &Rarities,
) -> Result<(Vec<Hit>, Onward)> {
    let mut spans = searched.spans(|_| true);
    if !question.required.is_empty() {
        let owners = exact::owners_with(searched, &spans, &question.required)?;
        spans = searched.spans(|owner| owners.contains(&owner));
    }
    let leads = Leads::find(searched, &spans, question, &earlier.keywords)?;
    let (by_owner, assessor) = (spans.by_owner(), Assessor::new(searched.view, &leads));
    let groups: Vec<_> = by_owner.groups().collect();
    let prospects = map_all(&groups, |spans| Ok((spans[0].owner, assessor.prospect(spans)?)))?;
    let mut bands = Bands { searched, question, pager, prospects: prospects.into_iter().collect() };

    let keywords = leads.rarities.iter().take(MAX_CURSOR_KEYWORDS).copied().collect();
    let mut rarities = Rarities { typed: earlier.typed.clone(), keywords };
    let mut results = bands.with_phrase(&mut rarities)?;
    let mut unproved = HashMap::default();
    if bands.has_room(&results) {
        for found in bands.graded(&by_owner, &assessor)? {
            let owner = found.live.owner;
            results.push(found.map(|Assessment { keywords, .. }| {
                unproved.extend(
                    assessor
                        .may_be_exact(&keywords)
                        .then(|| (owner, proof::unproved_words(question, &keywords))),
                );
                let has = |keyword: KeywordIx| keywords[keyword].is_some();
                let missing = question.words.iter().flat_map(|word| word.missing(question, has));
                Match { is_exact: false, missing: missing.collect(), marker: &leads.spotter }
            }));
        }
    }
    let words;
    if bands.has_room(&results) && !question.is_pasted {
        words = question.words.iter().map(Asked::literal).collect();
        results.extend(bands.scattered(&words)?);
    }

    let (mut results, onward) = pager.cut(results, rarities);
    let on_page = results
        .iter()
        .filter_map(|found| Some((found.live.owner, unproved.remove(&found.live.owner)?)));
    let exact = proof::exact_sessions(searched, question, on_page.collect())?;
    for found in results.iter_mut().filter(|found| exact.contains(&found.live.owner)) {
        // A short word may be there as typed, inside a longer one that is no form of it.
        (found.detail.is_exact, found.detail.missing) = (true, Vec::new());
    }
    Ok((hit::describe(searched, &results, !question.is_pasted)?, onward))
}

/// Gives each band's results as [`Pager::best_first`] does.
struct Bands<'q, 'a> {
    searched: &'a Searched<'a>,
    question: &'q Question,
    pager: Pager<'a>,
    /// The sessions that no band has given yet.
    prospects: HashMap<Owner, Prospect>,
}

impl<'q, 'a> Bands<'q, 'a> {
    /// Whether a later band may have results for the page.
    fn has_room<T>(&self, results: &[Found<'a, T>]) -> bool {
        self.pager.sort == Sort::Recent || !self.pager.is_full(results)
    }

    fn with_phrase(&mut self, rarities: &mut Rarities) -> Result<Vec<Found<'a, Match<'q>>>> {
        let spans = self
            .searched
            .spans(|owner| self.prospects.get(&owner).is_some_and(|it| it.may_have_phrase));
        let phrase = self.question.phrase.as_ref().filter(|_| self.pager.sort == Sort::Relevance);
        let Some(phrase) = phrase.filter(|_| !spans.is_empty()) else { return Ok(Vec::new()) };
        let exact = Exact {
            words: phrase,
            copies: Copies::Nothing,
            scoring: &|_, score| Some(PHRASE_SCORE + score),
            rarities: &rarities.typed,
        };
        let results;
        (results, rarities.typed) = exact.find(self.searched, &spans, self.pager)?;
        Ok(self.given(results))
    }

    fn graded(
        &mut self,
        by_owner: &ByOwner<'a>,
        assessor: &Assessor<'_>,
    ) -> Result<Vec<Found<'a, Assessment<'a>>>> {
        let n_read = if self.pager.sort == Sort::Relevance { N_READ } else { 0 };
        let pager = self.pager.reaching(n_read);
        let scores =
            self.prospects.iter().filter_map(|(&owner, prospect)| Some((owner, prospect.score?)));
        let bounds = scores.map(|(owner, score)| pager.found(by_owner.of(owner)[0], 0, score, ()));
        let place = |assessment: Assessment<'a>| {
            let Contender { score, shown, .. } = assessment.turns[0];
            pager.found(shown.live, shown.lead.entry, score, assessment)
        };
        let mut results = pager.best_first(bounds.collect::<Result<_>>()?, |bound| {
            assessor.assess(by_owner.of(bound.live.owner))?.map(place).transpose()
        })?;

        let nearness = Nearness::new(self.searched.view, assessor.leads);
        let rest = results.split_off(n_read.min(results.len()));
        let read = results.into_par_iter().map_init(TextCache::default, |texts, found| {
            let mut assessment = found.detail;
            for turn in &mut assessment.turns {
                turn.score += nearness.score(&turn.passages, texts)?;
            }
            assessment.turns.sort_by(|a, b| b.score.total_cmp(&a.score));
            place(assessment)
        });
        let mut results = read.collect::<Result<Vec<_>>>()?;
        results.extend(rest);
        Ok(self.given(results))
    }

    /// The sessions that a search for all the words gives, and no other band did.
    fn scattered<'w>(&self, words: &'w Words) -> Result<Vec<Found<'a, Match<'w>>>> {
        let spans = self
            .searched
            .spans(|owner| self.prospects.get(&owner).is_some_and(|it| it.may_be_exact));
        let scoring = |n_words, _| (n_words == words.len()).then_some(0.0);
        let exact = Exact {
            words,
            copies: Copies::for_words(words.len()),
            scoring: &scoring,
            rarities: &[],
        };
        Ok(exact.find(self.searched, &spans, self.pager)?.0)
    }

    fn given<T>(&mut self, results: Vec<Found<'a, T>>) -> Vec<Found<'a, T>> {
        for found in &results {
            self.prospects.remove(&found.live.owner);
        }
        results
    }
}
