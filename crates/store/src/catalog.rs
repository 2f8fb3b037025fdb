//! Folds the records of a list of segments into the current state of each path.

use std::sync::Arc;

use hashbrown::HashTable;

use xxhash_rust::xxh3::xxh3_64;

use crate::{
    record::{RecordState, stored::RecordRef},
    segment::Segment,
};

/// Segments in order, and the latest record of each path in them.
#[derive(Clone, Default)]
pub struct Catalog {
    segments: Vec<Arc<Segment>>,
    nodes: Vec<Node>,
    /// Each node, with the hash of its path.
    by_path: HashTable<(u64, NodeIx)>,
}

index_type! {
    /// A path's index in a catalog. It stays the same when segments are pushed.
    pub struct NodeIx;
}

/// The address of one record in a catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpanId {
    /// The segment's index in the catalog.
    pub segment: u32,
    /// The record's index in the segment.
    pub record: u32,
}

/// The records of one path that still count.
#[derive(Clone, Debug)]
pub struct Node {
    /// The record that says what is at the path.
    pub latest: SpanId,
    /// The records that `latest` continues, oldest first.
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
                if archived.state != RecordState::Continued {
                    node.earlier.clear();
                }
            } else {
                self.by_path.insert_unique(
                    hash,
                    (hash, NodeIx::new(self.nodes.len())),
                    |&(hash, _)| hash,
                );
                self.nodes.push(Node { latest, earlier: Vec::new() });
            }
        }
    }

    /// The segments, oldest first.
    pub fn segments(&self) -> &[Arc<Segment>] {
        &self.segments
    }

    /// Every path that has a record, even one that says it is gone.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeIx> + use<> {
        NodeIx::range(0..self.nodes.len())
    }

    /// The records of one path that still count.
    pub fn node(&self, node: NodeIx) -> &Node {
        &self.nodes[node]
    }

    /// The latest record of every path.
    pub fn latest_records(&self) -> impl Iterator<Item = RecordRef<'_>> {
        self.nodes().map(|node| self.latest(node))
    }

    /// The node whose latest record is `span`, unless that record has been replaced.
    pub fn node_with_latest(&self, span: SpanId) -> Option<NodeIx> {
        self.find(self.record(span).path()).filter(|&node| self.nodes[node].latest == span)
    }

    /// The node of a path, if the path has a record.
    pub fn find(&self, path: &[u8]) -> Option<NodeIx> {
        self.find_hashed(xxh3_64(path), path)
    }

    fn find_hashed(&self, hash: u64, path: &[u8]) -> Option<NodeIx> {
        let is_path =
            |&(known, node): &(u64, NodeIx)| known == hash && self.latest(node).path() == path;
        self.by_path.find(hash, is_path).map(|&(_, node)| node)
    }

    /// The record at `span`.
    pub fn record(&self, span: SpanId) -> RecordRef<'_> {
        RecordRef(&self.segments[span.segment as usize].records()[span.record as usize])
    }

    /// Every record, live or not, oldest first.
    pub fn records(&self) -> impl Iterator<Item = (SpanId, RecordRef<'_>)> {
        (0..).zip(&self.segments).flat_map(|(segment, holder)| {
            (0..)
                .zip(holder.records())
                .map(move |(record, archived)| (SpanId { segment, record }, RecordRef(archived)))
        })
    }

    /// The latest record of a node.
    pub fn latest(&self, node: NodeIx) -> RecordRef<'_> {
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
