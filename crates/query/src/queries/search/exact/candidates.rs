//! The entries that may have each word, scored from postings alone.
//!
//! Nothing here may depend on how entries are divided among segments, or an index that grew by
//! appends would rank differently from a fresh one, and both from a scan.

use std::{
    ops::{ControlFlow, Range},
    slice,
};

use sidx_projector::Class;
use sidx_store::{SegmentReader, TermPattern, Traits, limits};
use sidx_transcript::Kind;

use crate::{
    corpus::page::invalid_cursor,
    error::Result,
    queries::search::{
        need::Need,
        searched::{LiveSpan, Rarity, Searched, SpanCursor, Spans},
        word::Word,
    },
};

/// BM25's constants, with a typical entry's number of terms in place of an average.
const K1: f32 = 1.2;
const B: f32 = 0.4;
const TYPICAL_LENGTH: f32 = 96.0;

/// The weight of each [`Kind`]. People remember their own words best, and a long dump should not
/// win.
const KIND_WEIGHTS: [f32; 7] = [3.0, 2.0, 1.0, 0.7, 0.8, 0.5, 0.5];

/// What a term counts for when the query is only a part of it.
const FRAGMENT_WEIGHT: f32 = 0.4;

/// Text this short is part of a great many terms. Those do not add to a score, so they can be left
/// unread when reading them would cost more than confirming entries in their order.
const SHORT_BYTES: usize = 2;

pub(super) fn kind_weight(kind: Kind) -> f32 {
    KIND_WEIGHTS[kind as usize]
}

/// Entries in order, each with a score.
#[derive(Clone, Default)]
pub(super) struct Set {
    pub(super) listed: Vec<(u32, f32)>,
    /// Every entry that is not listed belongs too, with a score of 0.
    pub(super) is_open: bool,
    /// How many of the entries have the text as a whole term. Rarity goes by these alone: if fragments
    /// counted, it would tell whether a guess is the start of some secret.
    n_whole: usize,
}

impl Set {
    const EVERYTHING: Self = Self { listed: Vec::new(), is_open: true, n_whole: 0 };

    pub(super) fn within(&self, entries: &Range<u32>) -> &[(u32, f32)] {
        let start = self.listed.partition_point(|&(entry, _)| entry < entries.start);
        let len = self.listed[start..].partition_point(|&(entry, _)| entry < entries.end);
        &self.listed[start..start + len]
    }

    /// Adds up the scores of the entries in both, and keeps those in only one if `keeps` says so.
    fn combine(&self, other: &Self, keeps: [bool; 2], is_open: bool) -> Self {
        let (mut a, mut b, mut listed) = (&self.listed[..], &other.listed[..], Vec::new());
        while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b) {
            match x.0.cmp(&y.0) {
                std::cmp::Ordering::Less => listed.extend(keeps[0].then_some(*x)),
                std::cmp::Ordering::Greater => listed.extend(keeps[1].then_some(*y)),
                std::cmp::Ordering::Equal => listed.push((x.0, x.1 + y.1)),
            }
            (a, b) = (if x.0 <= y.0 { a_rest } else { a }, if y.0 <= x.0 { b_rest } else { b });
        }
        listed.extend(
            [a, b].into_iter().zip(keeps).filter(|&(_, keeps)| keeps).flat_map(|(rest, _)| rest),
        );
        Self { listed, is_open, n_whole: self.n_whole + other.n_whole }
    }

    fn and(self, other: &Self) -> Self {
        self.combine(other, [other.is_open, self.is_open], self.is_open && other.is_open)
    }

    fn or(self, other: &Self) -> Self {
        self.combine(other, [true; 2], self.is_open || other.is_open)
    }

    fn scaled(mut self, factor: f32) -> Self {
        self.listed.iter_mut().for_each(|(_, score)| *score *= factor);
        self
    }

    /// The same entries, adding nothing to a score or a rarity.
    fn unscored(self) -> Self {
        Self { n_whole: 0, ..self.scaled(0.0) }
    }
}

/// What the entries count for that a fork copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::queries::search) enum Copies {
    Nothing,
    /// They supply some of the words, if the fork's own entries have another.
    SomeWords,
    /// As much as its own.
    Everything,
}

impl Copies {
    /// What copies count for when a session must have this many words.
    pub(in crate::queries::search) fn for_words(n_words: usize) -> Self {
        if n_words > 1 { Self::SomeWords } else { Self::Nothing }
    }
}

pub(super) struct Candidates<'a> {
    pub(super) searched: &'a Searched<'a>,
    pub(super) copies: Copies,
    /// The candidate entries, by segment and then by word.
    pub(super) sets: Vec<Vec<Set>>,
    /// The rarity of each scored term.
    pub(super) rarities: Vec<Rarity>,
}

impl<'a> Candidates<'a> {
    /// `rarities` are those of an earlier page, or empty to have them counted.
    pub(super) fn find(
        searched: &'a Searched<'a>,
        spans: &Spans<'a>,
        words: &[Word],
        copies: Copies,
        rarities: &[Rarity],
    ) -> Result<Self> {
        let mut found = Self { searched, copies, sets: Vec::new(), rarities: rarities.to_vec() };
        let parts: Vec<_> = words
            .iter()
            .flat_map(|word| word.need.parts().iter().map(|part| (part, word.need.parts())))
            .collect();
        let by_segment = spans.by_segment(searched.view, |segment, spans| {
            let lookup = Lookup { candidates: &found, segment, spans };
            parts
                .iter()
                .map(|(part, siblings)| lookup.need(part, siblings.iter().all(is_short)))
                .collect::<Result<Vec<_>>>()
        })?;

        let rarity = |part: usize| {
            searched.rarity(
                by_segment.iter().flat_map(|sets| sets.get(part)).map(|set| set.n_whole).sum(),
            )
        };
        if rarities.is_empty() {
            found.rarities = (0..parts.len()).map(rarity).collect();
        } else if rarities.len() != parts.len() {
            return Err(invalid_cursor());
        }
        for sets in by_segment {
            let mut weighted = sets
                .into_iter()
                .zip(&found.rarities)
                .map(|(set, rarity)| set.scaled(rarity.weight()));
            let word_set = |word: &Word| {
                weighted.by_ref().take(word.need.parts().len()).reduce(|a, b| a.and(&b))
            };
            found.sets.push(
                words.iter().map(word_set).map(|set| set.unwrap_or(Set::EVERYTHING)).collect(),
            );
        }
        Ok(found)
    }

    /// Whether an entry of a span is searched at all.
    pub(super) fn admits(&self, live: &LiveSpan<'_>, entry: u32, class: u8) -> Result<bool> {
        Ok(!(self.copies == Copies::Nothing && live.is_copy(entry))
            && self.searched.admits(&live.span, entry, class)?)
    }
}

fn is_short(need: &Need) -> bool {
    matches!(need, Need::Term(term) if term.text.len() <= SHORT_BYTES)
}

/// Reads one segment's postings.
struct Lookup<'l, 'a> {
    candidates: &'l Candidates<'a>,
    segment: SegmentReader<'a>,
    spans: SpanCursor<'l, 'a>,
}

impl Lookup<'_, '_> {
    /// The entries that meet `need`. `must_narrow` says that no longer term goes with this one, so
    /// even a short one must be looked up.
    fn need(&self, need: &Need, must_narrow: bool) -> Result<Set> {
        match need {
            Need::Term(term) if is_short(need) && !(term.at_start && term.at_end) => {
                let whole = self.term(&TermPattern::whole(&term.text), usize::MAX)?;
                let fragments = if must_narrow {
                    self.term(term, limits().short_posting_bytes)?
                } else {
                    Set::EVERYTHING
                };
                Ok(whole.or(&fragments.unscored()))
            }
            Need::Term(term) => self.term(term, usize::MAX),
            Need::All(parts) => parts
                .iter()
                .try_fold(Set::EVERYTHING, |all, part| Ok(all.and(&self.need(part, false)?))),
            Need::Any(parts) => parts.iter().try_fold(Set::default(), |any, part| {
                Ok(any.or(&self.need(part, true)?.unscored()))
            }),
        }
    }

    /// The searched entries with a matching term, scored but for the term's rarity.
    fn term(&self, pattern: &TermPattern, max_bytes: usize) -> Result<Set> {
        // For each entry, how often it has the whole text and how often a longer term.
        let mut counts: Vec<[u8; 2]> = Vec::new();
        let mut touched: Vec<u64> = Vec::new();
        let n_entries = self.segment.n_entries();
        let mut n_bytes = 0;
        let flow = self.segment.terms(slice::from_ref(pattern), |term| {
            n_bytes += term.cost();
            if n_bytes > max_bytes {
                return Ok(ControlFlow::Break(()));
            }
            if counts.is_empty() {
                (counts, touched) = (vec![[0; 2]; n_entries], vec![0; n_entries.div_ceil(64)]);
            }
            let is_fragment = term.text.len() != pattern.text.len();
            term.postings(|posting| {
                let count = &mut counts[posting.entry as usize][usize::from(is_fragment)];
                *count = count.saturating_add(posting.frequency);
                touched[posting.entry as usize / 64] |= 1 << (posting.entry % 64);
            })
            .map(ControlFlow::Continue)
        })?;
        let is_complete = flow.is_continue();
        if !is_complete || touched.is_empty() {
            return Ok(Set { is_open: !is_complete, ..Set::default() });
        }
        let traits = self.segment.traits()?;
        let mut listed =
            Vec::with_capacity(touched.iter().map(|bits| bits.count_ones() as usize).sum());
        let (mut spans, mut n_whole) = (self.spans, 0);
        for (base, mut bits) in (0..).step_by(64).zip(touched) {
            while bits != 0 {
                let entry = base + bits.trailing_zeros();
                bits &= bits - 1;
                if let Some(live) = spans.seek(entry)
                    && self.candidates.admits(live, entry, traits(entry).class)?
                {
                    listed.push((entry, score(counts[entry as usize], traits(entry))));
                    n_whole += usize::from(counts[entry as usize][0] > 0);
                }
            }
        }
        Ok(Set { listed, is_open: false, n_whole })
    }
}

fn score([whole, fragments]: [u8; 2], traits: Traits) -> f32 {
    let (frequency, weight) = if whole > 0 { (whole, 1.0) } else { (fragments, FRAGMENT_WEIGHT) };
    let saturated = f32::from(frequency) * (K1 + 1.0)
        / (f32::from(frequency) + K1 * (1.0 - B + B * traits.length() / TYPICAL_LENGTH));
    weight * kind_weight(Class(traits.class).kind()) * saturated
}
