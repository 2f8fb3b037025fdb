//! Replaces a run of segments with one, by feeding what is live in them back through the builder.
//!
//! Only neighbours merge, because a record's meaning depends on those before it.

use std::ops::Range;

use rkyv::rancor::Panic;

use crate::{
    catalog::{Catalog, NodeIx},
    error::StoreResult,
    limits::limits,
    reader::{CatalogReader, Span},
    record::RecordState,
    segment::{
        Segment,
        builder::{Builder, SpanEnd, StoredEntry},
        texts::TextCache,
    },
};

/// Segments wait until this many of a size can merge, so that each byte is rewritten few times.
const TIER_WIDTH: usize = 4;

/// Segments lighter than this are all of one tier.
const LIGHT: u64 = 64 << 10;

/// The weight of each segment that is still live, and its whole weight.
fn weights(catalog: &Catalog) -> Vec<(u64, u64)> {
    let whole = |segment: &Segment| {
        segment.records().iter().map(|r| u64::from(r.extent.weight.to_native())).sum()
    };
    let mut weights: Vec<_> =
        catalog.segments().iter().map(|segment| (0, whole(segment))).collect();
    for span in catalog.nodes().flat_map(|node| catalog.node(node).spans()) {
        weights[span.segment as usize].0 +=
            u64::from(catalog.record(span).0.extent.weight.to_native());
    }
    weights
}

/// The next run of segments, from number `first` on, that is worth merging: one that is a quarter
/// dead, or several of which none outweighs those after it.
pub fn plan_merge(catalog: &Catalog, first: usize) -> Option<Range<usize>> {
    let weights = weights(catalog);
    (first..weights.len()).rev().find_map(|last| {
        let (mut start, mut total) = (last, weights[last].0);
        while let Some(&(live, _)) = weights[first..start].last()
            && live <= total.max(LIGHT)
            && total + live <= limits().segment_weight
        {
            (start, total) = (start - 1, total + live);
        }
        let (live, whole) = weights[last];
        if last + 1 - start >= TIER_WIDTH {
            Some(start..last + 1)
        } else {
            (whole - live > (whole / 4).max(LIGHT)).then_some(last..last + 1)
        }
    })
}

/// Divides all segments into runs that each fit in one.
pub fn plan_compaction(catalog: &Catalog) -> Vec<Range<usize>> {
    let mut runs: Vec<(Range<usize>, u64)> = Vec::new();
    for (number, (live, _)) in weights(catalog).into_iter().enumerate() {
        match runs.last_mut() {
            Some((run, total)) if *total + live <= limits().segment_weight => {
                (run.end, *total) = (number + 1, *total + live)
            }
            _ => runs.push((number..number + 1, live)),
        }
    }
    runs.into_iter().map(|(run, _)| run).collect()
}

/// A segment that can stand in for `run`, with only the nodes that `keep` accepts.
///
/// A node may be dropped only if it is dropped from every other segment too.
pub fn merge(
    reader: CatalogReader<'_>,
    run: Range<usize>,
    keep: impl Fn(NodeIx) -> bool,
) -> StoreResult<Segment> {
    let in_run = |span: &Span<'_>| run.contains(&(span.id.segment as usize));
    let mut files: Vec<Vec<_>> = reader
        .catalog
        .nodes()
        .filter(|&node| keep(node))
        .map(|node| reader.spans(node).filter(in_run).collect())
        .collect();
    // A tombstone is needed only while an earlier segment may have something for it to hide.
    files.retain(|spans| {
        spans.last().is_some_and(|last| run.start > 0 || last.record.state() != RecordState::Gone)
    });
    files.sort_unstable_by_key(|spans| spans[0].id);

    let (mut builder, mut texts) = (Builder::new(true), TextCache::default());
    let stretch =
        |span: &Span<'_>| span.record.stamp().size.saturating_sub(1) / limits().span_bytes;
    let is_partway = |span: &Span<'_>| span.record.stamp().version == 0;
    let joins = |a: &Span<'_>, b: &Span<'_>| !is_partway(a) && stretch(a) == stretch(b);
    for spans in files.iter().flat_map(|spans| spans.chunk_by(joins)) {
        let (first, last) = (spans[0], spans[spans.len() - 1]);
        let mut record = last.record.to_record();
        record.state = first.record.state();
        let mut checkpoint = Vec::new();
        if last.record.is_source() {
            spans.iter().try_for_each(|span| copy_span(span, &mut builder, &mut texts))?;
            checkpoint = last.checkpoint()?;
        }
        let n_provisional = if last.is_latest { record.extent.n_provisional } else { 0 };
        let first_ordinal = first.record.0.extent.first_ordinal.into();
        builder.record(record, SpanEnd { first_ordinal, n_provisional, checkpoint: &checkpoint });
    }
    Ok(builder.finish())
}

fn copy_span(span: &Span<'_>, builder: &mut Builder, texts: &mut TextCache) -> StoreResult<()> {
    let traits = span.segment.traits()?;
    for entry in span.entries() {
        let row = span.segment.row(entry)?;
        let block = texts.block(span.segment, row.place)?;
        let (text, class) = (block.get(row.place.slot())?, traits(entry).class);
        builder.entry(StoredEntry {
            text,
            class,
            event: row.event,
            time: row.time,
            tool: row.tool,
        });
    }
    span.spends()?.into_iter().for_each(|spend| builder.spend(spend));
    span.accesses(|access| {
        let Ok(access) = rkyv::deserialize::<_, Panic>(access.0);
        builder.access(access);
    })
}
