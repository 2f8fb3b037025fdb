//! The sizes at which indexing and searching change their ways. No answer depends on them.

use std::sync::OnceLock;

/// Thresholds that only large inputs reach, in one place so that tests can reach them with small ones.
#[derive(Debug)]
pub struct Limits {
    /// The weight at which a segment is full. Weight is roughly bytes of text, and a builder's memory
    /// is about the same. Larger segments repeat fewer terms, and a query visits fewer of them.
    pub segment_weight: u64,
    /// A long file has a record, and so a checkpoint, for about every this many bytes. Reading can
    /// then start near any part of it.
    pub span_bytes: u64,
    /// The size at which a block of text is closed: for conversation, and for bulky entries. Snippets
    /// mostly come from the first and cost a block each; the index's size depends on the second.
    pub text_block_bytes: [usize; 2],
    /// Segments that are not going to the store stay in memory until they add up to this.
    pub resident_bytes: u64,
    /// What is parsed at a step: little enough to stay in a core's cache between the passes over it.
    pub window_bytes: usize,
    /// Less work than this for a worker is done sooner than the worker is started and its segment read.
    pub bytes_per_worker: u64,
    /// Below this, setting up a memory map costs more than reading.
    pub min_mapped_bytes: u64,
    /// Fewer paths than this are not worth waking other threads to `stat`.
    pub min_shared_paths: usize,
    /// How many paths a thread takes at once.
    pub paths_per_task: usize,
    /// Work, in bytes parsed, that is cheaper to commit than to repeat in every query. A commit takes
    /// a dozen `fsync`s.
    pub worth_committing: u64,
    /// Segments in memory of less work than this are not compressed.
    pub worth_compressing: u64,
    /// How many blocks of text a search keeps once read. Further ones are matched whole and dropped.
    pub kept_blocks: usize,
    /// How many of a phrase's best candidates are confirmed before any worse one is looked at.
    pub first_candidates: usize,
    /// Past this many bytes of postings, a very short word is cheaper to look for in the text.
    pub short_posting_bytes: usize,
}

const USUAL: Limits = Limits {
    segment_weight: 32 << 20,
    span_bytes: 16 << 20,
    text_block_bytes: [12 << 10, 96 << 10],
    resident_bytes: 48 << 20,
    window_bytes: 256 << 10,
    bytes_per_worker: 8 << 20,
    min_mapped_bytes: 256 << 10,
    min_shared_paths: 256,
    paths_per_task: 32,
    worth_committing: 256 << 10,
    worth_compressing: 4 << 20,
    kept_blocks: 48,
    first_candidates: 128,
    short_posting_bytes: 16 << 10,
};

const TINY: Limits = Limits {
    segment_weight: 6 << 10,
    span_bytes: 3 << 10,
    text_block_bytes: [128, 256],
    resident_bytes: 4 << 10,
    window_bytes: 512,
    bytes_per_worker: 12 << 10,
    min_mapped_bytes: 1 << 10,
    min_shared_paths: 4,
    paths_per_task: 1,
    worth_committing: 40 << 10,
    worth_compressing: 16 << 10,
    kept_blocks: 2,
    first_candidates: 2,
    short_posting_bytes: 16,
};

static CHOSEN: OnceLock<&Limits> = OnceLock::new();

/// The limits of this process.
pub fn limits() -> &'static Limits {
    CHOSEN.get_or_init(|| &USUAL)
}

impl Limits {
    /// Makes a few kilobytes of transcripts cross every limit, for the rest of this process.
    ///
    /// # Panics
    ///
    /// If the usual limits have been used.
    pub fn shrink_for_tests() {
        assert_eq!(CHOSEN.get_or_init(|| &TINY).segment_weight, TINY.segment_weight);
    }
}
