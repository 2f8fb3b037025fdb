use std::{
    fs,
    ops::{Bound, Range},
    path::{Path, PathBuf},
};

use redb::{Database, ReadableDatabase, WriteTransaction};

use super::{
    manifest::Manifest,
    tables::{MANIFEST, PAGE_BYTES, PAGES, page_key, redb_builder},
};
use crate::{
    error::{StoreError, StoreResult, catching},
    private,
    segment::{Backing, Segment, reader::SegmentReader},
};

/// redb keeps dirty pages in half of this, and writes the rest out early.
const CACHE_BYTES: usize = 2 << 20;

/// Changes the list of segments. Readers see nothing of a change until it is committed.
pub struct Writer<'l> {
    /// The path of the index file.
    path: &'l Path,
    /// The path of the draft, which is written in place of the index file until it is published.
    draft: Option<PathBuf>,
    manifest: Manifest,
    transaction: Option<WriteTransaction>,
    /// The open database. `None` only once the writer is closed.
    database: Option<Database>,
}

impl<'l> Writer<'l> {
    pub(super) fn open(path: &'l Path) -> StoreResult<Self> {
        let mut writer = Self {
            path,
            draft: None,
            manifest: Manifest::default(),
            transaction: None,
            database: None,
        };
        catching(|| {
            let database = writer
                .database
                .insert(redb_builder(CACHE_BYTES).open(path).map_err(StoreError::from_redb)?);
            let transaction = database.begin_read().map_err(StoreError::from_redb)?;
            writer.manifest =
                Manifest::read(&transaction.open_table(MANIFEST).map_err(StoreError::from_redb)?)?;
            Ok(())
        })?;
        Ok(writer)
    }

    pub(super) fn draft(path: &'l Path) -> StoreResult<Self> {
        let draft = path.with_extension("draft");
        private::file_options().truncate(true).open(&draft)?;
        let mut writer = Self {
            path,
            draft: Some(draft.clone()),
            manifest: Manifest::default(),
            transaction: None,
            database: None,
        };
        catching(|| {
            writer.database =
                Some(redb_builder(CACHE_BYTES).create(draft).map_err(StoreError::from_redb)?);
            writer.transaction()?.open_table(PAGES).map_err(StoreError::from_redb)?;
            Ok(())
        })?;
        Ok(writer)
    }

    fn transaction(&mut self) -> StoreResult<&WriteTransaction> {
        let transaction = match self.transaction.take() {
            Some(transaction) => transaction,
            None => self
                .database
                .as_ref()
                .ok_or(StoreError::Busy)?
                .begin_write()
                .map_err(StoreError::from_redb)?,
        };
        Ok(self.transaction.insert(transaction))
    }

    /// Adds a segment after all others.
    pub fn push(&mut self, segment: &Segment) -> StoreResult<()> {
        self.copy(SegmentReader { segment, snapshot: None })
    }

    /// Adds a copy of a segment, which may be in another file, after all others.
    pub fn copy(&mut self, reader: SegmentReader<'_>) -> StoreResult<()> {
        let fetched;
        let bytes: &[u8] = match &reader.segment.backing {
            Backing::Memory(bytes) => bytes,
            _ => {
                fetched = reader.whole()?;
                &fetched
            }
        };
        let id = self.manifest.next_id;
        catching(|| {
            let mut pages = self.transaction()?.open_table(PAGES).map_err(StoreError::from_redb)?;
            let mut cursor =
                pages.upper_bound_mut(Bound::<u64>::Unbounded).map_err(StoreError::from_redb)?;
            for (nth, page) in bytes.chunks(PAGE_BYTES).enumerate() {
                cursor.insert_before(page_key(id, nth), page).map_err(StoreError::from_redb)?;
            }
            cursor.close().map_err(StoreError::from_redb)
        })?;
        self.manifest.segments.push((id, reader.segment.head_part));
        self.manifest.next_id += 1;
        Ok(())
    }

    /// Puts a segment in the place of a run of others.
    pub fn replace(&mut self, run: Range<usize>, merged: &Segment) -> StoreResult<()> {
        self.push(merged)?;
        let added = self.manifest.segments.pop();
        for (id, head) in self.manifest.segments.splice(run, added).collect::<Vec<_>>() {
            self.manifest.freed += head.end();
            catching(|| {
                let mut pages =
                    self.transaction()?.open_table(PAGES).map_err(StoreError::from_redb)?;
                pages
                    .retain_in(page_key(id, 0)..page_key(id + 1, 0), |_, _| false)
                    .map_err(StoreError::from_redb)
            })?;
        }
        Ok(())
    }

    /// Makes the changes so far durable and visible, all or none. A draft waits until it is closed.
    pub fn commit(&mut self) -> StoreResult<()> {
        let Some(mut transaction) = self.transaction.take_if(|_| self.draft.is_none()) else {
            return Ok(());
        };
        let manifest = self.manifest.encode();
        catching(move || {
            let mut table = transaction.open_table(MANIFEST).map_err(StoreError::from_redb)?;
            table.insert((), &*manifest).map_err(StoreError::from_redb)?;
            drop(table);
            // Without this, whoever comes after a killed writer would read the whole file.
            transaction.set_quick_repair(true);
            transaction.commit().map_err(StoreError::from_redb)
        })
    }

    /// Commits, and moves a draft into place. Readers of the file that it replaces read on.
    pub(super) fn publish(&mut self) -> StoreResult<()> {
        let draft = self.draft.take();
        let published = self
            .commit()
            .and_then(|()| Ok(draft.iter().try_for_each(|draft| fs::rename(draft, self.path))?));
        self.draft = draft.filter(|_| published.is_err());
        published
    }

    /// Commits, and closes the file.
    pub fn close(mut self) -> StoreResult<()> {
        self.publish()?;
        catching(|| {
            self.database.take().map_or(Ok(()), Database::close).map_err(StoreError::from_redb)
        })
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        // A writer is dropped unclosed only after an error, and that error is the one worth
        // reporting.
        let _ = catching(|| Ok(self.transaction.take().map(drop)));
        let _ = catching(|| Ok(self.database.take().map(drop)));
        let _ = self.draft.take().map(fs::remove_file);
    }
}
