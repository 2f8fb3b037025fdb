//! Respells a query that found nothing.

use std::{cmp::Reverse, ops::ControlFlow};

use foldhash::HashMap;
use sidx_store::text::{self, Case};

use super::{
    exact,
    plan::Plan,
    request::{Search, Syntax},
    searched::{Searched, Spans},
    spelling::Spelling,
    word::{Word, WordSet, Words},
};
use crate::error::Result;

/// How many spellings of a word are tried. All but the first are for when that is a secret.
const MAX_TRIED: usize = 4;

/// The query with each word that is nowhere replaced by its likeliest spelling, or else its one
/// word without punctuation, if that finds something. `searched` must be guarded, or a near miss of a secret would spell it out.
pub(super) fn suggestion(searched: &Searched<'_>, search: &Search) -> Result<Option<String>> {
    let (query, spans) = (text::fold(&search.query, Case::Ignore), searched.spans(|_| true));
    let mut places = Vec::new();
    if search.syntax != Syntax::Regex {
        text::for_each_term(&query, |place| places.push(place));
    }
    let is_anywhere = |term: &str| {
        exact::is_anywhere(
            searched,
            &spans,
            &Words(vec![Word::literal(term, Case::Ignore, search.whole_words)]),
        )
    };
    let mut respelt = query.clone();
    for place in places.iter().rev() {
        let term = &query[place.clone()];
        let Some(spelling) = Spelling::of(term) else { continue };
        if place.len() < query.len() && is_anywhere(term)? {
            continue;
        }
        for other in spellings(searched, &spans, &spelling)?.into_iter().take(MAX_TRIED) {
            if is_anywhere(&other)? {
                respelt.replace_range(place.clone(), &other);
                break;
            }
        }
    }
    let terms = places.iter().map(|place| query[place.clone()].replace('_', " "));
    let is_one_word = search.syntax == Syntax::Words && !query.trim().contains([' ', '"']);
    let apart = is_one_word.then(|| terms.collect::<Vec<_>>().join(" "));
    for other in [Some(respelt), apart].into_iter().flatten() {
        if other == query || other.trim().is_empty() || other.split(' ').count() > WordSet::CAPACITY
        {
            continue;
        }
        let search = search.clone().query(other).limit(1);
        if !Plan::of(&search)?.run(searched, &search, None)?.0.is_empty() {
            return Ok(Some(search.query));
        }
    }
    Ok(None)
}

/// The terms of live entries that may have been meant: the nearest first, and then the commonest.
fn spellings<'a>(
    searched: &Searched<'a>,
    spans: &Spans<'a>,
    spelling: &Spelling<'_>,
) -> Result<Vec<String>> {
    let by_segment = spans.by_segment(searched.view, |segment, spans| {
        let mut found = Vec::new();
        let _ = segment.terms(&spelling.patterns(), |term| {
            if let Some(slips) = spelling.slips_from(term.text) {
                let (mut spans, mut n_entries) = (spans, 0);
                term.postings(|posting| {
                    n_entries += usize::from(spans.seek(posting.entry).is_some())
                })?;
                found.push(((slips, term.text.to_owned()), n_entries));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(found)
    })?;
    let mut counts: HashMap<_, usize> = HashMap::default();
    by_segment
        .into_iter()
        .flatten()
        .for_each(|(term, n_entries)| *counts.entry(term).or_default() += n_entries);
    let live = counts.into_iter().filter(|&(_, n_entries)| n_entries > 0);
    let mut ranked: Vec<_> =
        live.map(|((slips, term), n_entries)| (slips, Reverse(n_entries), term)).collect();
    ranked.sort_unstable();
    Ok(ranked.into_iter().map(|(.., term)| term).collect())
}
