//! What a list of segments says is true now.

use std::{ops::Range, sync::Arc};

use hashbrown::HashTable;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Access, Archived, ArchivedRecord, Result, Segment, SegmentReader, Snapshot, State};

/// Segments in order, and the latest record of each path in them.
#[derive(Clone, Default)]
pub struct Catalog {
    segments: Vec<Arc<Segment>>,
    nodes: Vec<Node>,
    /// Indexes into `nodes`, each with the hash of its path.
    by_path: HashTable<(u64, u32)>,
}

/// One record in a catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpanId {
    /// The segment's place in the catalog.
    pub segment: u32,
    /// The record's place in the segment.
    pub record: u32,
}

/// The records of one path that still count.
#[derive(Clone, Debug)]
pub struct Node {
    /// The record that says what is at the path.
    pub latest: SpanId,
    /// The records that it continues, oldest first.
    earlier: Vec<SpanId>,
}

impl Node {
    /// The records whose entries are live, oldest first.
    pub fn spans(&self) -> impl DoubleEndedIterator<Item = SpanId> + '_ {
        self.earlier.iter().copied().chain([self.latest])
    }
}

impl Catalog {
    /// Adds a segment, whose records replace or continue those so far.
    pub fn push(&mut self, segment: Arc<Segment>) {
        let number = self.segments.len() as u32;
        self.segments.push(segment.clone());
        self.nodes.reserve(segment.records().len());
        self.by_path.reserve(segment.records().len(), |&(hash, _)| hash);
        for (record, archived) in (0..).zip(segment.records()) {
            let latest = SpanId { segment: number, record };
            let hash = xxh3_64(&archived.path);
            if let Some(known) = self.find_hashed(hash, &archived.path) {
                let node = &mut self.nodes[known];
                node.earlier.push(std::mem::replace(&mut node.latest, latest));
                if archived.state != State::Continued {
                    node.earlier.clear();
                }
            } else {
                self.by_path
                    .insert_unique(hash, (hash, self.nodes.len() as u32), |&(hash, _)| hash);
                self.nodes.push(Node { latest, earlier: Vec::new() });
            }
        }
    }

    /// The segments, oldest first.
    pub fn segments(&self) -> &[Arc<Segment>] {
        &self.segments
    }

    /// Every path that has a record, even one that says it is gone. A node keeps its index when
    /// segments are pushed.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The index of a path's node.
    pub fn find(&self, path: &[u8]) -> Option<usize> {
        self.find_hashed(xxh3_64(path), path)
    }

    fn find_hashed(&self, hash: u64, path: &[u8]) -> Option<usize> {
        let is_path = |&(known, node): &(u64, u32)| {
            known == hash && *self.latest(node as usize).path == *path
        };
        self.by_path.find(hash, is_path).map(|&(_, node)| node as usize)
    }

    /// A record.
    pub fn record(&self, span: SpanId) -> &ArchivedRecord {
        &self.segments[span.segment as usize].records()[span.record as usize]
    }

    /// Every record, live or not, oldest first.
    pub fn records(&self) -> impl Iterator<Item = (SpanId, &ArchivedRecord)> {
        (0..).zip(&self.segments).flat_map(|(segment, holder)| {
            (0..)
                .zip(holder.records())
                .map(move |(record, archived)| (SpanId { segment, record }, archived))
        })
    }

    /// The latest record of the node at this index.
    pub fn latest(&self, node: usize) -> &ArchivedRecord {
        self.record(self.nodes[node].latest)
    }

    /// The number of records in a segment.
    pub fn n_records(&self, segment: usize) -> usize {
        self.segments[segment].records().len()
    }
}

impl FromIterator<Arc<Segment>> for Catalog {
    fn from_iter<I: IntoIterator<Item = Arc<Segment>>>(segments: I) -> Self {
        let mut catalog = Self::default();
        segments.into_iter().for_each(|segment| catalog.push(segment));
        catalog
    }
}

/// A catalog, with the snapshot that its stored segments are in.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// The catalog.
    pub catalog: &'a Catalog,
    /// The snapshot, which is needed if any segment is stored.
    pub snapshot: Option<&'a Snapshot>,
}

impl<'a> Reader<'a> {
    /// One segment.
    pub fn segment(self, number: usize) -> SegmentReader<'a> {
        SegmentReader { segment: &self.catalog.segments[number], snapshot: self.snapshot }
    }

    /// Checks every part of every segment against its checksum.
    pub fn verify(self) -> Result<()> {
        self.segments().par_bridge().try_for_each(SegmentReader::verify)
    }

    /// All segments, oldest first.
    pub fn segments(self) -> impl ExactSizeIterator<Item = SegmentReader<'a>> {
        (0..self.catalog.segments.len()).map(move |number| self.segment(number))
    }

    /// The live spans of the node at this index, oldest first.
    pub fn spans(self, node: usize) -> impl DoubleEndedIterator<Item = Span<'a>> {
        let node = &self.catalog.nodes[node];
        node.spans().map(move |id| Span {
            id,
            segment: self.segment(id.segment as usize),
            record: self.catalog.record(id),
            is_latest: id == node.latest,
        })
    }
}

/// The entries and accesses that one record of a file owns.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    /// Where the record is.
    pub id: SpanId,
    /// The segment that holds it.
    pub segment: SegmentReader<'a>,
    /// No later record continues it, so what is provisional in it holds.
    pub is_latest: bool,
    pub(crate) record: &'a ArchivedRecord,
}

impl Span<'_> {
    /// The segment's numbers for the live entries.
    pub fn entries(&self) -> Range<u32> {
        let extent = &self.record.extent;
        let n_stale = if self.is_latest { 0 } else { extent.n_provisional.to_native() };
        extent.start.to_native()..extent.start + extent.n_entries - n_stale
    }

    /// The file's own number for one of the span's entries.
    pub fn ordinal(&self, entry: u32) -> u32 {
        self.record.extent.first_ordinal + (entry - self.record.extent.start)
    }

    /// The number of distinct paths that its accesses write.
    pub fn n_written(&self) -> u32 {
        self.record.extent.n_written.into()
    }

    /// Its accesses. Provisional ones count only if it [is the latest](Self::is_latest).
    pub fn accesses(&self) -> Result<Archived<Vec<Access>>> {
        self.segment.read(self.record.extent.accesses.get())
    }

    /// What is needed to read on from its end.
    pub fn checkpoint(&self) -> Result<Vec<u8>> {
        Ok(self.segment.bytes(self.record.extent.checkpoint.get())?.into_vec())
    }
}
