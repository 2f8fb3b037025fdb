//! How segments are laid out in redb.
//!
//! It has two tables. `sidx-manifest` lists the segments. `sidx-pages` has each segment's bytes,
//! cut into pages that fill a redb leaf exactly, under keys that lead with the segment's id.

use redb::{ConcurrencyMode, TableDefinition};

pub(super) const MANIFEST: TableDefinition<(), &[u8]> = TableDefinition::new("sidx-manifest");
pub(super) const PAGES: TableDefinition<u64, &[u8]> = TableDefinition::new("sidx-pages");

/// redb gives a leaf a power of two, and needs 24 bytes of it for itself and the key.
pub(super) const PAGE_BYTES: usize = (16 << 10) - 24;

pub(super) fn page_key(segment: u32, page: usize) -> u64 {
    u64::from(segment) << 32 | page as u64
}

pub(super) fn redb_builder(cache_bytes: usize) -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_concurrency_mode(ConcurrencyMode::SingleWriter).set_cache_size(cache_bytes);
    builder
}
