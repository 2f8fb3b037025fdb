//! The order of results, and which of them make a page.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{
    parallel::map_all,
    request::{Search, Sort},
    searched::{LiveSpan, Rarity, Searched},
};
use crate::{
    corpus::{ix::Owner, owners::OwnerKey, page::cursor},
    error::Result,
};

/// The most candidates that are evaluated before the page is looked at again.
const MAX_BATCH: usize = 4096;

const CURSOR_TAG: char = 's';

/// What a search's cursor holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Cursor<'a> {
    pub(super) rarities: Rarities,
    last: Key<'a>,
}

impl Cursor<'_> {
    pub(super) fn of(search: &Search) -> Result<Option<Self>> {
        search.paging.after(CURSOR_TAG)
    }
}

/// The rarities that the first page was scored by. Later pages keep them, so that a session's
/// score does not change when other sessions do.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Rarities {
    /// Those of the terms of the words as typed.
    pub(super) typed: Vec<Rarity>,
    /// Those of a ranked search's keywords.
    pub(super) keywords: Vec<KeywordRarity>,
}

/// How rare a keyword is, and how rare the terms are that it may be a misspelling of. Each is `None`
/// if no entry has any.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct KeywordRarity {
    pub(super) own: Option<Rarity>,
    pub(super) respelt: Option<Rarity>,
    /// How many entries have the keyword in a session that has it, on a scale where 2 more is twice
    /// as many.
    pub(super) clustering: u8,
}

/// Orders results: by score or time, then by session, then by the place in it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key<'a> {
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
pub(super) struct Found<'a, T> {
    pub(super) live: &'a LiveSpan<'a>,
    pub(super) entry: u32,
    pub(super) score: f32,
    /// What else its finder knows of it.
    pub(super) detail: T,
    order: Order,
}

impl<'a, T> Found<'a, T> {
    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Found<'a, U> {
        let Self { live, entry, score, detail, order } = self;
        Found { live, entry, score, detail: convert(detail), order }
    }
}

/// A score as a sort key. Scores are never negative, so their bits are in the same order as they
/// are.
pub(super) fn ordered(score: f32) -> u32 {
    score.to_bits()
}

#[derive(Clone, Copy)]
pub(super) struct Pager<'a> {
    searched: &'a Searched<'a>,
    pub(super) sort: Sort,
    /// Whether each entry is a result, rather than each session.
    pub(super) hits: bool,
    /// How many results the page holds.
    len: usize,
    after: Option<&'a Key<'a>>,
    gives_cursors: bool,
}

/// Where a search goes on after a page, and after each of its results if that was asked for.
pub(super) struct Onward {
    pub(super) next: Option<String>,
    pub(super) cursors: Vec<String>,
}

impl<'a> Pager<'a> {
    pub(super) fn new(
        searched: &'a Searched<'a>,
        search: &Search,
        cursor: Option<&'a Cursor<'a>>,
    ) -> Self {
        let (len, after) = (search.paging.max_len(), cursor.map(|cursor| &cursor.last));
        Self {
            searched,
            sort: search.sort,
            hits: search.hits,
            len,
            after,
            gives_cursors: search.cursors,
        }
    }

    /// A pager for the first `len` sessions, whatever their scores.
    pub(super) fn of_sessions(searched: &'a Searched<'a>, len: usize) -> Self {
        Self { searched, sort: Sort::Recent, hits: false, len, after: None, gives_cursors: false }
    }

    /// A pager that finds the best `n` results too, and enough others for the page if those move up.
    pub(super) fn reaching(self, n: usize) -> Self {
        let len = if self.after.is_some() { self.len.saturating_add(n) } else { self.len.max(n) };
        Self { len, ..self }
    }

    /// Whether the results fill the page, and show that there is another.
    pub(super) fn is_full<T>(&self, results: &[Found<'a, T>]) -> bool {
        results.iter().filter(|found| !self.is_earlier(found)).count() > self.len
    }

    /// Gives a result its place in the order.
    pub(super) fn found<T>(
        &self,
        live: &'a LiveSpan<'a>,
        entry: u32,
        score: f32,
        detail: T,
    ) -> Result<Found<'a, T>> {
        let rank = match (self.sort, self.hits) {
            (Sort::Relevance, _) => ordered(score).into(),
            (Sort::Recent, true) => live.span.segment.row(entry)?.time.unwrap_or(i64::MIN),
            (Sort::Recent, false) => 0,
        };
        let order = Order {
            rank: Reverse(rank),
            last_active: Reverse(self.searched.owners.last_active(live.owner)),
            owner: live.owner,
            place: Reverse(if self.hits { live.place(entry) } else { 0 }),
        };
        Ok(Found { live, entry, score, detail, order })
    }

    /// Evaluates candidates in the order of their bounds, until the next cannot reach the page.
    /// Returns, in order, the results of earlier pages, those of this one, and one more if there is.
    pub(super) fn best_first<B: Sync, T: Send>(
        &self,
        mut bounds: Vec<Found<'a, B>>,
        evaluate: impl Fn(&Found<'a, B>) -> Result<Option<Found<'a, T>>> + Sync + Send,
    ) -> Result<Vec<Found<'a, T>>> {
        let (mut earlier, mut results) = (Vec::new(), Vec::new());
        let (mut rest, mut batch) = (&mut bounds[..], self.len.min(MAX_BATCH) + 1);
        while !rest.is_empty() {
            if batch < rest.len() {
                rest.select_nth_unstable_by_key(batch, |found| found.order);
            }
            let next;
            (next, rest) = rest.split_at_mut(batch.min(rest.len()));
            // Neighbours in a segment share blocks of text.
            next.sort_unstable_by_key(|found| {
                (found.live.segment(), found.live.entries.start, found.entry)
            });
            for found in map_all(next, &evaluate)?.into_iter().flatten() {
                if self.is_earlier(&found) { &mut earlier } else { &mut results }.push(found);
            }
            if results.len() > self.len {
                results.sort_unstable_by_key(|found| found.order);
                results.truncate(self.len + 1);
                if rest.first().is_none_or(|best| results[self.len - 1].order < best.order) {
                    break;
                }
            }
            batch = (batch * 2).min(MAX_BATCH).max(rest.len() / 16);
        }
        results.append(&mut earlier);
        results.sort_unstable_by_key(|found| found.order);
        Ok(results)
    }

    /// The results that make the page, and the cursor of the next.
    pub(super) fn cut<T>(
        &self,
        mut results: Vec<Found<'a, T>>,
        rarities: Rarities,
    ) -> (Vec<Found<'a, T>>, Onward) {
        results.retain(|found| !self.is_earlier(found));
        results.sort_unstable_by_key(|found| found.order);
        let is_cut = results.len() > self.len;
        results.truncate(self.len);
        let after =
            |last| cursor(CURSOR_TAG, &Cursor { rarities: rarities.clone(), last: self.key(last) });
        let onward = Onward {
            next: results.last().filter(|_| is_cut).map(after),
            cursors: results.iter().filter(|_| self.gives_cursors).map(after).collect(),
        };
        (results, onward)
    }

    fn is_earlier<T>(&self, found: &Found<'a, T>) -> bool {
        self.after.is_some_and(|after| self.key(found) <= *after)
    }

    fn key<T>(&self, found: &Found<'a, T>) -> Key<'a> {
        let Order { rank, owner, place, .. } = found.order;
        Key { rank, owner: self.searched.owners.key(self.searched.view, owner), place }
    }
}
