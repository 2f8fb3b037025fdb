//! The entries that may have each word, scored from postings alone.
//!
//! Nothing here may depend on how entries are divided among segments, or an index that grew by
//! appends would rank differently from a fresh one, and both from a scan.

use std::{
    ops::{ControlFlow, Range},
    slice,
};

use sidx_projector::Class;
use sidx_store::{SegmentReader, Span, TermPattern, Traits, limits};
use sidx_transcript::Kind;
use xxhash_rust::xxh3::xxh3_64;

use super::{need::Need, parallel::map_all, request::Search, word::Word};
use crate::{
    corpus::{
        ix::{Owner, SourceIx},
        owners::Owners,
        page::invalid_cursor,
        view::View,
    },
    error::Result,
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

/// A term in fewer entries than this gains no more weight. Weights are coarse so that a cursor can
/// carry them, and so that a score says nothing of whether a guess is part of some masked secret.
const MIN_FREQUENCY: usize = 8;

pub(super) fn kind_weight(kind: Kind) -> f32 {
    KIND_WEIGHTS[kind as usize]
}

/// Entries in order, each with a score.
#[derive(Clone, Default)]
pub(super) struct Set {
    pub(super) listed: Vec<(u32, f32)>,
    /// Every entry that is not listed belongs too, with a score of 0.
    pub(super) is_open: bool,
}

impl Set {
    const EVERYTHING: Self = Self { listed: Vec::new(), is_open: true };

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
        Self { listed, is_open }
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
}

sidx_store::index_type! {
    /// An index into [`Candidates::spans`].
    pub(super) struct LiveSpanIx;
}

/// A span whose session passes the filter.
pub(super) struct LiveSpan<'a> {
    pub(super) span: Span<'a>,
    pub(super) entries: Range<u32>,
    pub(super) source: SourceIx,
    pub(super) owner: Owner,
    /// Tells the source from the others of its owner, whichever others there are.
    pub(super) label: u32,
    copied: &'a [bool],
}

impl LiveSpan<'_> {
    pub(super) fn is_copy(&self, entry: u32) -> bool {
        !self.copied.is_empty() && self.copied.get(self.span.ordinal(entry) as usize) == Some(&true)
    }
}

pub(super) struct Candidates<'a> {
    /// The live spans, in the order of their segments and entries.
    pub(super) spans: Vec<LiveSpan<'a>>,
    /// The candidate entries, by segment and then by word.
    pub(super) sets: Vec<Vec<Set>>,
    /// How rare each scored term is: twice the base-2 logarithm of its share of the entries.
    pub(super) weights: Vec<u8>,
    /// By class, whether an entry is searched.
    classes: [bool; 256],
    tool: Option<&'a str>,
    /// A fork's copies can supply some of several words, if its own entries have another.
    admits_copies: bool,
}

impl<'a> Candidates<'a> {
    pub(super) fn find(
        view: &'a View<'a>,
        owners: &Owners,
        search: &'a Search,
        words: &[Word],
        weights: Option<Vec<u8>>,
    ) -> Result<Self> {
        let mut spans = Vec::with_capacity(view.sessions.sources.len());
        for (source, known) in view.sessions.all_sources().zip(&view.sessions.sources) {
            if let Some(owner) = owners.of_session(known.session) {
                let child = if known.session == owner.0 {
                    0
                } else {
                    xxh3_64(view.id(known.session).as_bytes()) as u32 | 1 << 31
                };
                let label = child
                    ^ (source.get() - view.sessions[known.session].first_source().get()) as u32;
                spans.extend(view.spans(source).map(|span| LiveSpan {
                    span,
                    entries: span.entries(),
                    source,
                    owner,
                    label,
                    copied: view.credit.copies(source),
                }));
            }
        }
        spans.sort_unstable_by_key(|live| live.span.id);
        let is_searched = |class: Class| {
            let is_asked = |kind| search.kinds.is_empty() || search.kinds.contains(&kind);
            // A title taken from a prompt is found as that prompt, if prompts are searched.
            let allows_echo = if class.kind() == Kind::Title {
                !is_asked(Kind::Prompt)
            } else {
                search.own_output
            };
            is_asked(class.kind()) && (allows_echo || !class.is_echo())
        };
        let classes = std::array::from_fn(|class| is_searched(Class(class as u8)));
        let mut found = Self {
            spans,
            sets: Vec::new(),
            weights: Vec::new(),
            classes,
            tool: search.tool.as_deref(),
            admits_copies: words.len() > 1 && !search.hits,
        };

        let parts: Vec<_> = words
            .iter()
            .flat_map(|word| word.need.parts().iter().map(|part| (part, word.need.parts())))
            .collect();
        let segments: Vec<_> = view.reader.segments().zip(0..).collect();
        let by_segment = map_all(&segments, |&(segment, number)| {
            view.check_cancel()?;
            let first = found.spans.partition_point(|live| live.span.id.segment < number);
            let len = found.spans[first..].partition_point(|live| live.span.id.segment == number);
            let lookup =
                Lookup { candidates: &found, segment, spans: &found.spans[first..first + len] };
            parts
                .iter()
                .map(|(part, siblings)| lookup.need(part, siblings.iter().all(is_short)))
                .collect::<Result<Vec<_>>>()
        })?;

        let n_entries = found.spans.iter().map(|live| live.entries.len()).sum::<usize>();
        let rarity = |part: usize| {
            let n_scored = |sets: &Vec<Set>| {
                sets[part].listed.iter().filter(|&&(_, score)| score > 0.0).count()
            };
            let frequency = by_segment.iter().map(n_scored).sum::<usize>().max(MIN_FREQUENCY);
            ((n_entries as f32 / frequency as f32).log2() * 2.0) as u8
        };
        found.weights = weights.unwrap_or_else(|| (0..parts.len()).map(rarity).collect());
        if found.weights.len() != parts.len() {
            return Err(invalid_cursor());
        }
        for sets in by_segment {
            let idf = |&weight: &u8| (f32::from(weight) / 2.0).exp2().ln_1p();
            let mut weighted =
                sets.into_iter().zip(&found.weights).map(|(set, weight)| set.scaled(idf(weight)));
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
        if !self.classes[usize::from(class)] || (!self.admits_copies && live.is_copy(entry)) {
            return Ok(false);
        }
        Ok(match self.tool {
            Some(tool) => live.span.segment.row(entry)?.tool.eq_ignore_ascii_case(tool),
            None => true,
        })
    }
}

fn is_short(need: &Need) -> bool {
    matches!(need, Need::Term(term) if term.text.len() <= SHORT_BYTES)
}

/// Reads one segment's postings.
struct Lookup<'a> {
    candidates: &'a Candidates<'a>,
    segment: SegmentReader<'a>,
    spans: &'a [LiveSpan<'a>],
}

impl Lookup<'_> {
    /// The entries that meet `need`. `must_narrow` says that no longer term goes with this one, so
    /// even a short one must be looked up.
    fn need(&self, need: &Need, must_narrow: bool) -> Result<Set> {
        match need {
            _ if self.spans.is_empty() => Ok(Set::default()),
            Need::Term(term) if is_short(need) && !(term.at_start && term.at_end) => {
                let whole = self.term(&TermPattern::whole(&term.text), usize::MAX)?;
                let fragments = if must_narrow {
                    self.term(term, limits().short_posting_bytes)?
                } else {
                    Set::EVERYTHING
                };
                Ok(whole.or(&fragments.scaled(0.0)))
            }
            Need::Term(term) => self.term(term, usize::MAX),
            Need::All(parts) => parts
                .iter()
                .try_fold(Set::EVERYTHING, |all, part| Ok(all.and(&self.need(part, false)?))),
            Need::Any(parts) => parts.iter().try_fold(Set::default(), |any, part| {
                Ok(any.or(&self.need(part, true)?.scaled(0.0)))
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
            return Ok(Set { listed: Vec::new(), is_open: !is_complete });
        }
        let traits = self.segment.traits()?;
        let mut listed =
            Vec::with_capacity(touched.iter().map(|bits| bits.count_ones() as usize).sum());
        let mut spans = self.spans;
        for (base, mut bits) in (0..).step_by(64).zip(touched) {
            while bits != 0 {
                let entry = base + bits.trailing_zeros();
                bits &= bits - 1;
                while spans.first().is_some_and(|live| live.entries.end <= entry) {
                    spans = &spans[1..];
                }
                if let Some(live) = spans.first().filter(|live| live.entries.start <= entry)
                    && self.candidates.admits(live, entry, traits(entry).class)?
                {
                    listed.push((entry, score(counts[entry as usize], traits(entry))));
                }
            }
        }
        Ok(Set { listed, is_open: false })
    }
}

fn score([whole, fragments]: [u8; 2], traits: Traits) -> f32 {
    let (frequency, weight) = if whole > 0 { (whole, 1.0) } else { (fragments, FRAGMENT_WEIGHT) };
    let saturated = f32::from(frequency) * (K1 + 1.0)
        / (f32::from(frequency) + K1 * (1.0 - B + B * traits.length() / TYPICAL_LENGTH));
    weight * kind_weight(Class(traits.class).kind()) * saturated
}
