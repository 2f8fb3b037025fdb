//! Puts candidates in order, confirming no more of them than the page needs.
//!
//! A session's score is the sum of each word's best entry, plus its best single entry, which gains
//! by having several words together. Postings give a bound on that. Sessions are evaluated in the
//! order of their bounds, until the next bound cannot reach the page.

use std::{cmp::Reverse, collections::BinaryHeap};

use sidx_projector::Class;

use super::{
    Search, Sort,
    candidates::{Candidates, LiveSpan, kind_weight},
    confirm::Texts,
    map_all,
};
use crate::{
    Result,
    filter::{RowKey, Rows},
    view::View,
};

/// The most candidates that are evaluated before the page is looked at again.
const MAX_BATCH: usize = 4096;

/// Orders results: by score or time, then by session, then by the place in it.
pub(super) type Key<'a> = (Reverse<i64>, RowKey<'a>, Reverse<u64>);

/// The same order, without reading any id: sessions are numbered in the order of theirs.
type Order = (Reverse<i64>, Reverse<i64>, usize, Reverse<u64>);

/// A result, or a candidate with the best that it could turn out.
#[derive(Clone, Copy)]
pub(super) struct Found {
    /// An index into [`Candidates::spans`].
    pub(super) span: usize,
    pub(super) entry: u32,
    pub(super) score: f32,
    order: Order,
}

pub(super) struct Ranking<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) rows: &'a Rows,
    pub(super) search: &'a Search,
    pub(super) candidates: &'a Candidates<'a>,
    pub(super) texts: &'a Texts<'a>,
    pub(super) after: Option<&'a Key<'a>>,
}

/// That an entry may have a word.
#[derive(Clone, Copy)]
struct Claim {
    entry: u32,
    word: u8,
    /// The postings leave no doubt.
    is_sure: bool,
    score: f32,
}

/// Scores are never negative, so their bits are in the same order as they are.
fn ordered(score: f32) -> u32 {
    score.to_bits()
}

impl Ranking<'_> {
    /// The page, and whether there is more.
    pub(super) fn page(&self) -> Result<(Vec<Found>, bool)> {
        if self.search.hits {
            return self.best_first(self.possible_hits()?, |found| self.evaluate_hit(found));
        }
        let mut by_row: Vec<_> = (0..self.candidates.spans.len()).collect();
        by_row.sort_by_key(|&span| self.candidates.spans[span].row);
        let row_of = |&span: &usize| self.candidates.spans[span].row;
        let bounds = by_row
            .chunk_by(|a, b| row_of(a) == row_of(b))
            .filter_map(|spans| self.session_bound(spans));
        self.best_first(bounds.collect(), |found| {
            let start = by_row.partition_point(|span| row_of(span) < row_of(&found.span));
            let len = by_row[start..].partition_point(|span| row_of(span) == row_of(&found.span));
            self.evaluate_session(&by_row[start..start + len])
        })
    }

    pub(super) fn key(&self, found: &Found) -> Key<'_> {
        let (rank, _, row, place) = found.order;
        (rank, self.rows.key(self.view, row), place)
    }

    fn best_first(
        &self,
        mut bounds: Vec<Found>,
        evaluate: impl Fn(&Found) -> Result<Option<Found>> + Sync + Send,
    ) -> Result<(Vec<Found>, bool)> {
        let wanted = self.search.paging.max_len();
        let (mut results, mut rest, mut batch) =
            (Vec::<Found>::new(), &mut bounds[..], wanted.min(MAX_BATCH) + 1);
        while !rest.is_empty() {
            if batch < rest.len() {
                rest.select_nth_unstable_by_key(batch, |found| found.order);
            }
            let next;
            (next, rest) = rest.split_at_mut(batch.min(rest.len()));
            // Neighbours in a segment share blocks of text.
            next.sort_unstable_by_key(|found| (found.span, found.entry));
            let evaluated = map_all(next, &evaluate)?.into_iter().flatten();
            results.extend(
                evaluated.filter(|found| self.after.is_none_or(|after| self.key(found) > *after)),
            );
            if results.len() > wanted {
                results.sort_unstable_by_key(|found| found.order);
                results.truncate(wanted + 1);
                if rest.first().is_none_or(|best| results[wanted - 1].order < best.order) {
                    break;
                }
            }
            batch = (batch * 2).min(MAX_BATCH).max(rest.len() / 16);
        }
        results.sort_unstable_by_key(|found| found.order);
        let is_cut = results.len() > wanted;
        results.truncate(wanted);
        Ok((results, is_cut))
    }

    /// A result with `n_words` of the query's words and this score, if that is enough.
    fn found(&self, span: usize, entry: u32, n_words: usize, score: f32) -> Result<Option<Found>> {
        let score = match n_words {
            0 => return Ok(None),
            // The number of words comes first, and the score only settles ties.
            _ if self.search.any => n_words as f32 + 0.99 * (1.0 - 1.0 / (1.0 + score)),
            _ if n_words < self.texts.words.len() => return Ok(None),
            _ => score,
        };
        let live = &self.candidates.spans[span];
        let rank = match (self.search.sort, self.search.hits) {
            (Sort::Relevance, _) => ordered(score).into(),
            (Sort::Recent, true) => live.span.segment.row(entry)?.time.unwrap_or(i64::MIN),
            (Sort::Recent, false) => 0,
        };
        let place = if self.search.hits { self.place(live, entry) } else { 0 };
        let order =
            (Reverse(rank), Reverse(self.rows.last_active(live.row)), live.row, Reverse(place));
        Ok(Some(Found { span, entry, score, order }))
    }

    /// Where an entry is in its row. This does not change when other sessions come or go.
    fn place(&self, live: &LiveSpan<'_>, entry: u32) -> u64 {
        u64::from(live.label) << 32 | u64::from(live.span.ordinal(entry))
    }

    /// What may be in a span, by entry and then by word.
    fn claims(&self, live: &LiveSpan<'_>, entries: &std::ops::Range<u32>) -> Result<Vec<Claim>> {
        let mut claims = Vec::new();
        for (word, set) in (0..).zip(&self.candidates.sets[live.span.id.segment as usize]) {
            let is_sure = self.texts.words[usize::from(word)].is_proved_by_terms;
            let listed = set.within(entries);
            claims.extend(listed.iter().map(|&(entry, score)| Claim {
                entry,
                word,
                is_sure,
                score,
            }));
            if set.is_open {
                let (traits, mut listed) = (live.span.segment.traits()?, listed.iter().peekable());
                for entry in entries
                    .clone()
                    .filter(|&entry| listed.next_if(|known| known.0 == entry).is_none())
                {
                    if self.candidates.admits(live, entry, traits(entry).class)? {
                        claims.push(Claim { entry, word, is_sure: false, score: 0.0 });
                    }
                }
            }
        }
        claims.sort_by_key(|claim| claim.entry);
        Ok(claims)
    }

    fn holds(&self, span: usize, claim: &Claim) -> Result<bool> {
        let span = &self.candidates.spans[span].span;
        Ok(claim.is_sure
            || self.texts.has(
                span.id.segment,
                span.segment.row(claim.entry)?.place,
                claim.word.into(),
            )?)
    }

    /// The number of one entry's claims that hold, and their score.
    fn confirmed(&self, span: usize, claims: &[Claim]) -> Result<(usize, f32)> {
        claims.iter().try_fold((0, 0.0), |(n, sum), claim| {
            Ok(if self.holds(span, claim)? { (n + 1, sum + claim.score) } else { (n, sum) })
        })
    }

    fn possible_hits(&self) -> Result<Vec<Found>> {
        let mut possible = Vec::new();
        for (span, live) in self.candidates.spans.iter().enumerate() {
            for claims in self.claims(live, &live.entries)?.chunk_by(|a, b| a.entry == b.entry) {
                possible.extend(self.found(span, claims[0].entry, claims.len(), total(claims))?);
            }
        }
        Ok(possible)
    }

    fn evaluate_hit(&self, &Found { span, entry, .. }: &Found) -> Result<Option<Found>> {
        let (n_words, score) =
            self.confirmed(span, &self.claims(&self.candidates.spans[span], &(entry..entry + 1))?)?;
        self.found(span, entry, n_words, score)
    }

    fn session_bound(&self, spans: &[usize]) -> Option<Found> {
        let best = |word: usize| {
            let in_span = |&span: &usize| {
                let live = &self.candidates.spans[span];
                let set = &self.candidates.sets[live.span.id.segment as usize][word];
                set.within(&live.entries)
                    .iter()
                    .map(|&(_, score)| ordered(score))
                    .max()
                    .or(set.is_open.then_some(0))
            };
            spans.iter().filter_map(in_span).max().map(f32::from_bits)
        };
        let (n_words, sum) = (0..self.texts.words.len())
            .filter_map(best)
            .fold((0, 0.0), |(n, sum), score| (n + 1, sum + score));
        self.found(spans[0], 0, n_words, sum + sum).ok()?
    }

    fn evaluate_session(&self, spans: &[usize]) -> Result<Option<Found>> {
        let n_words = self.texts.words.len();
        let claims = spans
            .iter()
            .map(|&span| &self.candidates.spans[span])
            .map(|live| self.claims(live, &live.entries));
        let claims = claims.collect::<Result<Vec<_>>>()?;
        // Each entry with its claims, and what settles a tie: the weightier kind, then the earlier.
        let mut entries = Vec::with_capacity(claims.iter().map(Vec::len).sum());
        for (&span, claims) in spans.iter().zip(&claims).filter(|(_, claims)| !claims.is_empty()) {
            let live = &self.candidates.spans[span];
            let traits = live.span.segment.traits()?;
            entries.extend(claims.chunk_by(|a, b| a.entry == b.entry).map(|claims| {
                let kind = Class(traits(claims[0].entry).class).kind();
                (
                    span,
                    claims,
                    (ordered(kind_weight(kind)), Reverse(self.place(live, claims[0].entry))),
                )
            }));
        }

        // The best of its own entries. One that turns out worse than it seemed goes back, at its true value.
        let value = |n: usize, score: f32| (ordered(score * (n as f32 / n_words as f32)), n);
        let seeming = entries
            .iter()
            .enumerate()
            .filter(|(_, (span, claims, _))| !self.candidates.spans[*span].is_copy(claims[0].entry))
            .map(|(at, &(_, claims, tie))| (value(claims.len(), total(claims)), tie, at));
        let mut queue: BinaryHeap<_> = seeming.collect();
        let (best, best_value) = loop {
            let Some((seemed, tie, at)) = queue.pop() else { return Ok(None) };
            let (n, score) = self.confirmed(entries[at].0, entries[at].1)?;
            match value(n, score) {
                real if real == seemed => break (&entries[at], f32::from_bits(real.0)),
                real => queue.extend((n > 0).then_some((real, tie, at))),
            }
        };

        let (mut n_found, mut sum) = if n_words == 1 { (1, best_value) } else { (0, 0.0) };
        for word in (0..n_words as u8).filter(|_| n_words > 1) {
            let claim_of = |at: usize| entries[at].1.iter().find(|claim| claim.word == word);
            let mut queue: BinaryHeap<_> = (0..entries.len())
                .filter_map(|at| Some((ordered(claim_of(at)?.score), entries[at].2, at)))
                .collect();
            while let Some((_, _, at)) = queue.pop() {
                if let Some(claim) = claim_of(at)
                    && self.holds(entries[at].0, claim)?
                {
                    (n_found, sum) = (n_found + 1, sum + claim.score);
                    break;
                }
            }
        }
        self.found(best.0, best.1[0].entry, n_found, sum + best_value)
    }
}

fn total(claims: &[Claim]) -> f32 {
    claims.iter().fold(0.0, |sum, claim| sum + claim.score)
}
