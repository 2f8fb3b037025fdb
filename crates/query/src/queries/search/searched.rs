//! The entries that a search looks at.

use std::ops::Range;

use sidx_projector::Class;
use sidx_store::{SegmentReader, Span};
use sidx_transcript::Kind;
use xxhash_rust::xxh3::xxh3_64;

use super::{parallel::map_all, request::Search};
use crate::{
    corpus::{
        ix::{Owner, SourceIx},
        owners::Owners,
        sessions::Source,
        view::View,
    },
    error::Result,
};

/// A term in fewer entries than this gains no more weight, unless there are few entries in all.
const MIN_FREQUENCY: usize = 8;

/// Below this, no term is common, whatever its share of the entries.
const MIN_COMMON_FREQUENCY: usize = 256;

/// A span whose session passes the filter.
pub(super) struct LiveSpan<'a> {
    pub(super) span: Span<'a>,
    pub(super) entries: Range<u32>,
    pub(super) source: SourceIx,
    pub(super) owner: Owner,
    /// Tells the source from the others of its owner, whichever others there are.
    label: u32,
    copied: &'a [bool],
}

impl LiveSpan<'_> {
    pub(super) fn is_copy(&self, entry: u32) -> bool {
        !self.copied.is_empty() && self.copied.get(self.span.ordinal(entry) as usize) == Some(&true)
    }

    /// Where an entry is in its owner. This does not change when other sessions come or go.
    pub(super) fn place(&self, entry: u32) -> u64 {
        u64::from(self.label) << 32 | u64::from(self.span.ordinal(entry))
    }

    /// The index of the span's segment in the catalog.
    pub(super) fn segment(&self) -> usize {
        self.span.id.segment as usize
    }
}

/// How rare a term is: twice the base-2 logarithm of its share of the entries.
///
/// It is coarse so that a cursor can carry it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Rarity(u8);

impl Rarity {
    /// BM25's inverse document frequency.
    pub(super) fn weight(self) -> f32 {
        (f32::from(self.0) / 2.0).exp2().ln_1p()
    }
}

pub(super) struct Searched<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) owners: &'a Owners,
    /// In the order of their segments and entries.
    spans: Vec<LiveSpan<'a>>,
    n_entries: usize,
    /// By class, whether an entry is searched.
    classes: [bool; 256],
    tool: Option<&'a str>,
}

impl<'a> Searched<'a> {
    pub(super) fn new(view: &'a View<'a>, owners: &'a Owners, search: &'a Search) -> Self {
        let mut spans = Vec::with_capacity(view.sessions.sources.len());
        for (id, source) in view.sessions.live_spans() {
            let Source { node, session } = view.sessions.sources[source];
            let Some(owner) = owners.of_session(session) else { continue };
            let child = if session == owner.0 {
                0
            } else {
                xxh3_64(view.id(session).as_bytes()) as u32 | 1 << 31
            };
            let label = child ^ (source.get() - view.sessions[session].first_source().get()) as u32;
            let (span, copied) = (view.reader.span(node, id), view.credit.copies(source));
            spans.push(LiveSpan { span, entries: span.entries(), source, owner, label, copied });
        }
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
        let n_entries = spans.iter().map(|live| live.entries.len()).sum();
        Self { view, owners, spans, n_entries, classes, tool: search.tool.as_deref() }
    }

    /// The spans of the owners that `is_wanted` accepts.
    pub(super) fn spans(&self, is_wanted: impl Fn(Owner) -> bool) -> Spans<'_> {
        Spans(self.spans.iter().filter(|live| is_wanted(live.owner)).collect())
    }

    /// Whether an entry of this class is searched at all.
    pub(super) fn admits(&self, span: &Span<'_>, entry: u32, class: u8) -> Result<bool> {
        Ok(self.classes[usize::from(class)]
            && match self.tool {
                Some(tool) => span.segment.row(entry)?.tool.eq_ignore_ascii_case(tool),
                None => true,
            })
    }

    /// Whether a term that is in this many of the entries is among the commonest.
    pub(super) fn is_common(&self, frequency: usize) -> bool {
        frequency > (self.n_entries / 100).max(MIN_COMMON_FREQUENCY)
    }

    /// The rarity of a term that is in this many of the entries.
    pub(super) fn rarity(&self, frequency: usize) -> Rarity {
        let floor = (self.n_entries / 256).clamp(1, MIN_FREQUENCY);
        Rarity(((self.n_entries as f32 / frequency.max(floor) as f32).log2() * 2.0) as u8)
    }
}

/// Some live spans, in the order of their segments and entries.
pub(super) struct Spans<'a>(Vec<&'a LiveSpan<'a>>);

impl<'a> Spans<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &'a LiveSpan<'a>> {
        self.0.iter().copied()
    }

    /// Calls `each` in parallel for every segment that has any of the spans. The results are by
    /// the segment's index in the catalog, with the default for the others.
    pub(super) fn by_segment<T: Default + Send>(
        &self,
        view: &View<'a>,
        each: impl Fn(SegmentReader<'a>, SpanCursor<'_, 'a>) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        let groups: Vec<_> = self.0.chunk_by(|a, b| a.segment() == b.segment()).collect();
        let results = map_all(&groups, |spans| {
            view.check_cancel()?;
            each(spans[0].span.segment, SpanCursor(spans))
        })?;
        let mut all: Vec<_> = view.reader.segments().map(|_| T::default()).collect();
        groups.iter().zip(results).for_each(|(spans, result)| all[spans[0].segment()] = result);
        Ok(all)
    }

    /// The spans grouped by owner. Each group is in the order of its sources, and of their entries.
    pub(super) fn by_owner(&self) -> ByOwner<'a> {
        let mut spans = self.0.clone();
        spans.sort_by_key(|live| (live.owner, live.source));
        ByOwner(spans)
    }
}

pub(super) struct ByOwner<'a>(Vec<&'a LiveSpan<'a>>);

impl<'a> ByOwner<'a> {
    pub(super) fn groups(&self) -> impl Iterator<Item = &[&'a LiveSpan<'a>]> {
        self.0.chunk_by(|a, b| a.owner == b.owner)
    }

    pub(super) fn of(&self, owner: Owner) -> &[&'a LiveSpan<'a>] {
        let rest = &self.0[self.0.partition_point(|live| live.owner < owner)..];
        &rest[..rest.partition_point(|live| live.owner == owner)]
    }
}

/// Finds the live spans of one segment's entries, which must be asked for in ascending order.
#[derive(Clone, Copy)]
pub(super) struct SpanCursor<'s, 'a>(&'s [&'a LiveSpan<'a>]);

impl<'a> SpanCursor<'_, 'a> {
    /// The span that has `entry`, or `None` if the entry is not live.
    pub(super) fn seek(&mut self, entry: u32) -> Option<&'a LiveSpan<'a>> {
        while self.0.first()?.entries.end <= entry {
            self.0 = &self.0[1..];
        }
        Some(self.0[0]).filter(|live| live.entries.start <= entry)
    }
}
