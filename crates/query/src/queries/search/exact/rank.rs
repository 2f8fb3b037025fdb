//! Puts candidates in order, confirming no more of them than the page needs.
//!
//! A session's score is the sum of each word's best entry, plus its best single entry, which gains
//! by having several words together. Postings give a bound on that. Sessions are evaluated in the
//! order of their bounds, until the next bound cannot reach the page.

use std::{cmp::Reverse, collections::BinaryHeap};

use sidx_projector::Class;
use sidx_store::limits;

use super::{
    candidates::{Candidates, Copies, kind_weight},
    confirm::Texts,
};
use crate::{
    error::Result,
    queries::search::{
        pager::{Found, Pager, ordered},
        request::Sort,
        searched::{LiveSpan, Spans},
        word::WordSet,
    },
};

/// How a result is scored, given how many of the words it has and what they add up to. `None` if
/// that is too few. More of either must never score less.
pub(in crate::queries::search) type Scoring<'s> = &'s (dyn Fn(usize, f32) -> Option<f32> + Sync);

pub(super) struct Ranking<'r, 'a> {
    pub(super) pager: Pager<'a>,
    pub(super) scoring: Scoring<'r>,
    pub(super) candidates: &'r Candidates<'a>,
    pub(super) texts: &'r Texts<'r>,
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

impl<'a> Ranking<'_, 'a> {
    /// The results as [`Pager::best_first`] gives them, each with the words that it has.
    pub(super) fn results(&self, spans: &Spans<'a>) -> Result<Vec<Found<'a, WordSet>>> {
        if self.pager.hits {
            return self
                .pager
                .best_first(self.possible_hits(spans)?, |found| self.evaluate_hit(found));
        }
        let by_owner = spans.by_owner();
        let bounds: Vec<_> =
            by_owner.groups().filter_map(|spans| self.session_bound(spans)).collect();
        let above = |bounds, floor| {
            self.pager.best_first(bounds, |found| {
                self.evaluate_session(by_owner.of(found.live.owner), floor)
            })
        };
        for (floor, ceiling) in self.floors() {
            let mut results =
                above(bounds.iter().filter(|it| it.score > ceiling).copied().collect(), floor)?;
            results.retain(|found| found.score > ceiling);
            if self.pager.is_full(&results) {
                return Ok(results);
            }
        }
        above(bounds, 0.0)
    }

    /// Falling scores, above one of which the entries may be enough to fill the page. With each
    /// comes the most that a session can score by an entry below it.
    ///
    /// A session scores by its best entry for a lone phrase, and most candidates lack the phrase.
    /// Without a floor, every session would be read down to its logs before any could be ruled out.
    fn floors(&self) -> Vec<(f32, f32)> {
        if self.texts.words.len() > 1 || self.is_sure(0) || self.pager.sort != Sort::Relevance {
            return Vec::new();
        }
        let listed = self.candidates.sets.iter().flatten().flat_map(|set| &set.listed);
        let mut scores: Vec<_> = listed.map(|&(_, score)| Reverse(ordered(score))).collect();
        let (mut floors, mut rest, mut n_more) =
            (Vec::new(), &mut scores[..], limits().first_candidates);
        while n_more < rest.len() {
            let (_, &mut Reverse(bits), lower) = rest.select_nth_unstable(n_more);
            let floor = f32::from_bits(bits);
            floors.extend((self.scoring)(1, floor + floor).map(|ceiling| (floor, ceiling)));
            (rest, n_more) = (lower, 2 * n_more);
        }
        floors.dedup_by_key(|&mut (_, ceiling)| ceiling);
        floors
    }

    /// Whether any entry that the postings list in these spans has word number `word`.
    pub(super) fn is_in(
        &self,
        spans: impl Iterator<Item = &'a LiveSpan<'a>>,
        word: usize,
    ) -> Result<bool> {
        for live in spans {
            for &(entry, score) in self.candidates.sets[live.segment()][word].within(&live.entries)
            {
                let lead = Lead { entry, word: word as u8, is_sure: self.is_sure(word), score };
                if self.holds(live, &lead)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether the postings prove a word. The terms of a secret are indexed too, so only the text can
    /// tell a guarded query.
    fn is_sure(&self, word: usize) -> bool {
        self.texts.words[word].is_proved_by_terms && self.candidates.searched.view.guard().is_none()
    }

    /// A result with these of the query's words, if that is enough.
    fn found(
        &self,
        live: &'a LiveSpan<'a>,
        entry: u32,
        sum: Sum,
    ) -> Result<Option<Found<'a, WordSet>>> {
        let score = (self.scoring)(sum.words.len(), sum.score).filter(|_| sum.words.len() > 0);
        score.map(|score| self.pager.found(live, entry, score, sum.words)).transpose()
    }

    /// The leads in a span, by entry and then by word.
    fn leads(&self, live: &LiveSpan<'_>, entries: &std::ops::Range<u32>) -> Result<Vec<Lead>> {
        let mut leads = Vec::new();
        for (word, set) in (0..).zip(&self.candidates.sets[live.segment()]) {
            let is_sure = self.is_sure(word.into());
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

    fn holds(&self, live: &LiveSpan<'_>, lead: &Lead) -> Result<bool> {
        Ok(lead.is_sure
            || self.texts.has(
                live.segment(),
                live.span.segment.row(lead.entry)?.place,
                lead.word.into(),
            )?)
    }

    /// The sum of those of one entry's leads that hold.
    fn confirmed(&self, live: &LiveSpan<'_>, leads: &[Lead]) -> Result<Sum> {
        leads.iter().try_fold(Sum::default(), |sum, lead| {
            Ok(if self.holds(live, lead)? { sum.plus(lead.word, lead.score) } else { sum })
        })
    }

    fn possible_hits(&self, spans: &Spans<'a>) -> Result<Vec<Found<'a, WordSet>>> {
        let mut possible = Vec::new();
        for live in spans.iter() {
            for leads in self.leads(live, &live.entries)?.chunk_by(|a, b| a.entry == b.entry) {
                possible.extend(self.found(live, leads[0].entry, Sum::of(leads))?);
            }
        }
        Ok(possible)
    }

    fn evaluate_hit(
        &self,
        &Found { live, entry, .. }: &Found<'a, WordSet>,
    ) -> Result<Option<Found<'a, WordSet>>> {
        self.found(live, entry, self.confirmed(live, &self.leads(live, &(entry..entry + 1))?)?)
    }

    fn session_bound(&self, spans: &[&'a LiveSpan<'a>]) -> Option<Found<'a, WordSet>> {
        let best = |word: u8| {
            let in_span = |live: &&LiveSpan<'_>| {
                let set = &self.candidates.sets[live.segment()][usize::from(word)];
                set.within(&live.entries)
                    .iter()
                    .map(|&(_, score)| ordered(score))
                    .max()
                    .or(set.is_open.then_some(0))
            };
            Some((word, f32::from_bits(spans.iter().filter_map(in_span).max()?)))
        };
        let sum = (0..self.texts.words.len() as u8)
            .filter_map(best)
            .fold(Sum::default(), |sum, (word, score)| sum.plus(word, score));
        self.found(spans[0], 0, Sum { score: sum.score + sum.score, ..sum }).ok()?
    }

    /// A session as a result, going by its leads that score at least `floor`.
    fn evaluate_session(
        &self,
        spans: &[&'a LiveSpan<'a>],
        floor: f32,
    ) -> Result<Option<Found<'a, WordSet>>> {
        let n_words = self.texts.words.len();
        let leads = spans.iter().map(|live| self.leads(live, &live.entries));
        let mut leads = leads.collect::<Result<Vec<_>>>()?;
        leads.iter_mut().for_each(|leads| leads.retain(|lead| lead.score >= floor));
        let mut entries = Vec::with_capacity(leads.iter().map(Vec::len).sum());
        for (&live, leads) in spans.iter().zip(&leads).filter(|(_, leads)| !leads.is_empty()) {
            let traits = live.span.segment.traits()?;
            entries.extend(leads.chunk_by(|a, b| a.entry == b.entry).map(|leads| {
                let kind = Class(traits(leads[0].entry).class).kind();
                let tie = (ordered(kind_weight(kind)), Reverse(live.place(leads[0].entry)));
                EntryLeads { live, leads, tie }
            }));
        }

        // Finds the best of the session's own entries. One that scores below its bound goes back
        // into the queue at its true value.
        let value = |sum: Sum| {
            (ordered(sum.score * (sum.words.len() as f32 / n_words as f32)), sum.words.len())
        };
        let is_own = |entry: &EntryLeads<'_, '_>| {
            self.candidates.copies == Copies::Everything
                || !entry.live.is_copy(entry.leads[0].entry)
        };
        let seeming = entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| is_own(entry))
            .map(|(at, entry)| (value(Sum::of(entry.leads)), entry.tie, at));
        let mut queue: BinaryHeap<_> = seeming.collect();
        let (best, best_value) = loop {
            let Some((seemed, tie, at)) = queue.pop() else { return Ok(None) };
            match value(self.confirmed(entries[at].live, entries[at].leads)?) {
                real if real == seemed => break (&entries[at], f32::from_bits(real.0)),
                real => queue.extend((real.1 > 0).then_some((real, tie, at))),
            }
        };

        let mut sum =
            if n_words == 1 { Sum::default().plus(0, best_value) } else { Sum::default() };
        for word in (0..n_words as u8).filter(|_| n_words > 1) {
            let lead_of = |at: usize| entries[at].leads.iter().find(|lead| lead.word == word);
            let mut queue: BinaryHeap<_> = (0..entries.len())
                .filter_map(|at| Some((ordered(lead_of(at)?.score), entries[at].tie, at)))
                .collect();
            while let Some((_, _, at)) = queue.pop() {
                if let Some(lead) = lead_of(at)
                    && self.holds(entries[at].live, lead)?
                {
                    sum = sum.plus(word, lead.score);
                    break;
                }
            }
        }
        self.found(best.live, best.leads[0].entry, Sum { score: sum.score + best_value, ..sum })
    }
}

/// One entry with its leads.
struct EntryLeads<'l, 'a> {
    live: &'a LiveSpan<'a>,
    leads: &'l [Lead],
    /// What settles a tie: the weightier kind, then the earlier.
    tie: (u32, Reverse<u64>),
}

/// Some of the query's words, and their scores added up.
#[derive(Clone, Copy, Default)]
struct Sum {
    words: WordSet,
    score: f32,
}

impl Sum {
    fn of(leads: &[Lead]) -> Self {
        leads.iter().fold(Self::default(), |sum, lead| sum.plus(lead.word, lead.score))
    }

    fn plus(self, word: u8, score: f32) -> Self {
        Self { words: self.words.with(word.into()), score: self.score + score }
    }
}
