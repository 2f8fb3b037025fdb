use std::{io, path::Path, sync::Arc};

use rayon::prelude::*;
use redb::{ReadOnlyDatabase, ReadableDatabase, TableError, TableHandle};
use rkyv::util::AlignedVec;

use super::{
    impatient::ImpatientFile,
    manifest::Manifest,
    pages::PageTable,
    tables::{MANIFEST, PAGES, redb_builder},
};
use crate::{
    catalog::Catalog,
    error::{StoreError, StoreResult, catching},
    part::Part,
    segment::{Backing, Segment, reader::Pages},
};

/// Enough for the top of the tree. Once it is full, redb's cache takes in hardly any other page.
const CACHE_BYTES: usize = 32 << 10;

/// The index at one moment. While it lives no process can reuse its pages, so keep it briefly.
pub struct StoreSnapshot {
    manifest: Manifest,
    /// The open table and database. `None` only while the snapshot is being dropped.
    handles: Option<(PageTable, ReadOnlyDatabase)>,
}

impl StoreSnapshot {
    pub(super) fn open(path: &Path) -> StoreResult<Option<Self>> {
        catching(|| {
            let database = match open_database(path) {
                Err(StoreError::Io(error)) if error.kind() == io::ErrorKind::NotFound => {
                    return Ok(None);
                }
                other => other?,
            };
            let transaction = database.begin_read().map_err(StoreError::from_redb)?;
            let manifest = match transaction.open_table(MANIFEST) {
                Err(TableError::TableDoesNotExist(_)) => {
                    return Err(if has_our_tables(path) {
                        StoreError::damaged("a table is missing")
                    } else {
                        StoreError::Foreign(path.to_owned())
                    });
                }
                other => Manifest::read(&other.map_err(StoreError::from_redb)?)?,
            };
            let pages = transaction.open_table(PAGES).map_err(StoreError::from_redb)?;
            Ok(Some(Self { manifest, handles: Some((PageTable::new(pages), database)) }))
        })
    }

    /// Whether the stored segments of `catalog` are exactly this snapshot's. Segments in memory may
    /// follow them.
    pub fn is_base_of(&self, catalog: &Catalog) -> bool {
        let stored = catalog.segments().iter().filter_map(|segment| segment.stored_as());
        stored.eq(self.manifest.segments.iter().copied())
    }

    /// The catalog of the stored segments. Those that `known` has too are not read again.
    pub fn catalog(&self, known: &Catalog) -> StoreResult<Catalog> {
        let load = |&(id, head): &(u32, Part)| match known
            .segments()
            .iter()
            .find(|segment| segment.stored_as() == Some((id, head)))
        {
            Some(segment) => Ok(segment.clone()),
            None => Segment::load(self, id, head).map(Arc::new),
        };
        let segments = &self.manifest.segments;
        // A handle that knows some segments mostly knows all, and then waking a thread is the only
        // cost.
        let min_len = if known.segments().is_empty() { 1 } else { segments.len().max(1) };
        let loaded: Vec<_> = segments.par_iter().with_min_len(min_len).map(load).collect();
        loaded.into_iter().collect()
    }

    /// Whether so much was removed that the file may be half as large again as what it holds.
    pub fn is_bloated(&self) -> bool {
        let live: u64 = self.manifest.segments.iter().map(|(_, head)| head.end()).sum();
        self.manifest.freed > live / 2 + (256 << 10)
    }
}

impl Pages for StoreSnapshot {
    fn read(&self, segment: u32, part: Part, bytes: &mut AlignedVec) -> StoreResult<()> {
        let (pages, _) = self.handles.as_ref().ok_or(StoreError::Busy)?;
        catching(|| pages.read(segment, part, bytes))
    }
}

fn open_database(path: &Path) -> StoreResult<ReadOnlyDatabase> {
    let file = ImpatientFile::open(path).map_err(StoreError::from_redb)?;
    redb_builder(CACHE_BYTES).open_read_only_with_backend(file).map_err(StoreError::from_redb)
}

/// Whether the file is a database that some release of sidx wrote.
pub(super) fn has_our_tables(path: &Path) -> bool {
    let check = || {
        let database = open_database(path)?;
        let transaction = database.begin_read().map_err(StoreError::from_redb)?;
        Ok(transaction
            .list_tables()
            .map_err(StoreError::from_redb)?
            .any(|table| table.name().starts_with("sidx-")))
    };
    catching(check).unwrap_or(false)
}

impl Drop for StoreSnapshot {
    fn drop(&mut self) {
        // Nothing was written, so there is nothing to report.
        let _ = catching(|| Ok(self.handles.take().map(drop)));
    }
}

impl Segment {
    fn stored_as(&self) -> Option<(u32, Part)> {
        match self.backing {
            Backing::Stored(id) => Some((id, self.head_part)),
            _ => None,
        }
    }
}
