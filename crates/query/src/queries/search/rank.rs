//! Puts candidates in order, confirming no more of them than the page needs.
//!
//! A session's score is the sum of each word's best entry, plus its best single entry, which gains
//! by having several words together. Postings give a bound on that. Sessions are evaluated in the
//! order of their bounds, until the next bound cannot reach the page.

use std::{cmp::Reverse, collections::BinaryHeap};

use serde::{Deserialize, Serialize};
use sidx_projector::Class;

use super::{
    candidates::{Candidates, LiveSpan, LiveSpanIx, kind_weight},
    confirm::Texts,
    parallel::map_all,
    request::{Search, Sort},
};
use crate::{
    corpus::{
        ix::Owner,
        owners::{OwnerKey, Owners},
        view::View,
    },
    error::Result,
};

/// The most candidates that are evaluated before the page is looked at again.
const MAX_BATCH: usize = 4096;

/// Orders results: by score or time, then by session, then by the place in it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Key<'a> {
    rank: Reverse<i64>,
    owner: OwnerKey<'a>,
    place: Reverse<u64>,
}

/// The order of [`Key`], without reading any id: sessions are numbered in the order of theirs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    rank: Reverse<i64>,
    last_active: Reverse<i64>,
    owner: Owner,
    place: Reverse<u64>,
}

/// A result, or a candidate with an upper bound on its rank.
#[derive(Clone, Copy)]
pub(super) struct Found {
    /// An index into [`Candidates::spans`].
    pub(super) span: LiveSpanIx,
    pub(super) entry: u32,
    pub(super) score: f32,
    order: Order,
}

pub(super) struct Ranking<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) owners: &'a Owners,
    pub(super) search: &'a Search,
    pub(super) candidates: &'a Candidates<'a>,
    pub(super) texts: &'a Texts<'a>,
    pub(super) after: Option<&'a Key<'a>>,
}

/// What the postings say of one word in one entry: that it may be there, and what it would score.
#[derive(Clone, Copy)]
struct Lead {
    entry: u32,
    word: u8,
    /// Whether the postings prove the match, so that the text need not be read.
    is_sure: bool,
    score: f32,
}

/// A score as a sort key. Scores are never negative, so their bits are in the same order as they
/// are.
fn ordered(score: f32) -> u32 {
    score.to_bits()
}

impl Ranking<'_> {
    /// The page, and whether there is more.
    pub(super) fn page(&self) -> Result<(Vec<Found>, bool)> {
        if self.search.hits {
            return self.best_first(self.possible_hits()?, |found| self.evaluate_hit(found));
        }
        let mut by_owner: Vec<_> = LiveSpanIx::range(0..self.candidates.spans.len()).collect();
        by_owner.sort_by_key(|&span| self.candidates.spans[span].owner);
        let owner_of = |&span: &LiveSpanIx| self.candidates.spans[span].owner;
        let bounds = by_owner
            .chunk_by(|a, b| owner_of(a) == owner_of(b))
            .filter_map(|spans| self.session_bound(spans));
        self.best_first(bounds.collect(), |found| {
            let start = by_owner.partition_point(|span| owner_of(span) < owner_of(&found.span));
            let len =
                by_owner[start..].partition_point(|span| owner_of(span) == owner_of(&found.span));
            self.evaluate_session(&by_owner[start..start + len])
        })
    }

    pub(super) fn key(&self, found: &Found) -> Key<'_> {
        let Order { rank, owner, place, .. } = found.order;
        Key { rank, owner: self.owners.key(self.view, owner), place }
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
    fn found(
        &self,
        span: LiveSpanIx,
        entry: u32,
        n_words: usize,
        score: f32,
    ) -> Result<Option<Found>> {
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
        let order = Order {
            rank: Reverse(rank),
            last_active: Reverse(self.owners.last_active(live.owner)),
            owner: live.owner,
            place: Reverse(place),
        };
        Ok(Some(Found { span, entry, score, order }))
    }

    /// Where an entry is in its owner. This does not change when other sessions come or go.
    fn place(&self, live: &LiveSpan<'_>, entry: u32) -> u64 {
        u64::from(live.label) << 32 | u64::from(live.span.ordinal(entry))
    }

    /// The leads in a span, by entry and then by word.
    fn leads(&self, live: &LiveSpan<'_>, entries: &std::ops::Range<u32>) -> Result<Vec<Lead>> {
        let mut leads = Vec::new();
        for (word, set) in (0..).zip(&self.candidates.sets[live.span.id.segment as usize]) {
            // The terms of a secret are indexed too, so only the text can tell a guarded query.
            let is_sure = self.texts.words[usize::from(word)].is_proved_by_terms
                && self.view.guard().is_none();
            let listed = set.within(entries);
            leads.extend(listed.iter().map(|&(entry, score)| Lead { entry, word, is_sure, score }));
            if set.is_open {
                let (traits, mut listed) = (live.span.segment.traits()?, listed.iter().peekable());
                for entry in entries
                    .clone()
                    .filter(|&entry| listed.next_if(|known| known.0 == entry).is_none())
                {
                    if self.candidates.admits(live, entry, traits(entry).class)? {
                        leads.push(Lead { entry, word, is_sure: false, score: 0.0 });
                    }
                }
            }
        }
        leads.sort_by_key(|lead| lead.entry);
        Ok(leads)
    }

    fn holds(&self, span: LiveSpanIx, lead: &Lead) -> Result<bool> {
        let span = &self.candidates.spans[span].span;
        Ok(lead.is_sure
            || self.texts.has(
                span.id.segment,
                span.segment.row(lead.entry)?.place,
                lead.word.into(),
            )?)
    }

    /// The number of one entry's leads that hold, and their score.
    fn confirmed(&self, span: LiveSpanIx, leads: &[Lead]) -> Result<(usize, f32)> {
        leads.iter().try_fold((0, 0.0), |(n, sum), lead| {
            Ok(if self.holds(span, lead)? { (n + 1, sum + lead.score) } else { (n, sum) })
        })
    }

    fn possible_hits(&self) -> Result<Vec<Found>> {
        let mut possible = Vec::new();
        for (span, live) in self.candidates.spans.iter().enumerate() {
            let span = LiveSpanIx::new(span);
            for leads in self.leads(live, &live.entries)?.chunk_by(|a, b| a.entry == b.entry) {
                possible.extend(self.found(span, leads[0].entry, leads.len(), total(leads))?);
            }
        }
        Ok(possible)
    }

    fn evaluate_hit(&self, &Found { span, entry, .. }: &Found) -> Result<Option<Found>> {
        let (n_words, score) =
            self.confirmed(span, &self.leads(&self.candidates.spans[span], &(entry..entry + 1))?)?;
        self.found(span, entry, n_words, score)
    }

    fn session_bound(&self, spans: &[LiveSpanIx]) -> Option<Found> {
        let best = |word: usize| {
            let in_span = |&span: &LiveSpanIx| {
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

    fn evaluate_session(&self, spans: &[LiveSpanIx]) -> Result<Option<Found>> {
        let n_words = self.texts.words.len();
        let leads = spans
            .iter()
            .map(|&span| &self.candidates.spans[span])
            .map(|live| self.leads(live, &live.entries));
        let leads = leads.collect::<Result<Vec<_>>>()?;
        // Each entry with its leads, and what settles a tie: the weightier kind, then the earlier.
        let mut entries = Vec::with_capacity(leads.iter().map(Vec::len).sum());
        for (&span, leads) in spans.iter().zip(&leads).filter(|(_, leads)| !leads.is_empty()) {
            let live = &self.candidates.spans[span];
            let traits = live.span.segment.traits()?;
            entries.extend(leads.chunk_by(|a, b| a.entry == b.entry).map(|leads| {
                let kind = Class(traits(leads[0].entry).class).kind();
                (
                    span,
                    leads,
                    (ordered(kind_weight(kind)), Reverse(self.place(live, leads[0].entry))),
                )
            }));
        }

        // Finds the best of the session's own entries. One that scores below its bound goes back
        // into the queue at its true value.
        let value = |n: usize, score: f32| (ordered(score * (n as f32 / n_words as f32)), n);
        let seeming = entries
            .iter()
            .enumerate()
            .filter(|(_, (span, leads, _))| !self.candidates.spans[*span].is_copy(leads[0].entry))
            .map(|(at, &(_, leads, tie))| (value(leads.len(), total(leads)), tie, at));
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
            let lead_of = |at: usize| entries[at].1.iter().find(|lead| lead.word == word);
            let mut queue: BinaryHeap<_> = (0..entries.len())
                .filter_map(|at| Some((ordered(lead_of(at)?.score), entries[at].2, at)))
                .collect();
            while let Some((_, _, at)) = queue.pop() {
                if let Some(lead) = lead_of(at)
                    && self.holds(entries[at].0, lead)?
                {
                    (n_found, sum) = (n_found + 1, sum + lead.score);
                    break;
                }
            }
        }
        self.found(best.0, best.1[0].entry, n_found, sum + best_value)
    }
}

fn total(leads: &[Lead]) -> f32 {
    leads.iter().fold(0.0, |sum, lead| sum + lead.score)
}
