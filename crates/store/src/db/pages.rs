//! Reads the parts of stored segments out of their pages.

use std::sync::{Arc, Mutex, PoisonError};

use redb::{OwnedAccessGuard, ReadOnlyTable};
use rkyv::util::AlignedVec;

use super::tables::{PAGE_BYTES, page_key};
use crate::{
    error::{StoreError, StoreResult},
    part::Part,
    recent::Recent,
};

/// Parts that are read one after another often share a page, and keeping the last few halves a
/// search's reads. With more, touching new memory costs what reading again would.
const N_KEPT: usize = 12;

type Page = Arc<OwnedAccessGuard<&'static [u8]>>;

pub(super) struct PageTable {
    kept: Mutex<Recent<u64, Page, N_KEPT>>,
    table: ReadOnlyTable<u64, &'static [u8]>,
}

impl PageTable {
    pub(super) fn new(table: ReadOnlyTable<u64, &'static [u8]>) -> Self {
        Self { kept: Mutex::default(), table }
    }

    /// Appends one part of the segment with this id to `bytes`.
    pub(super) fn read(&self, segment: u32, part: Part, bytes: &mut AlignedVec) -> StoreResult<()> {
        let (mut at, end) = (part.offset as usize, part.end() as usize);
        while at < end {
            let start = at % PAGE_BYTES;
            let len = (end - at).min(PAGE_BYTES - start);
            let page = self.page(page_key(segment, at / PAGE_BYTES), len < PAGE_BYTES)?;
            bytes.extend_from_slice(page.value().get(start..start + len).ok_or_else(missing)?);
            at += len;
        }
        Ok(())
    }

    /// Only a page that `is_shared` with other parts is worth keeping.
    fn page(&self, key: u64, is_shared: bool) -> StoreResult<Page> {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(page) = kept().get(&key) {
            return Ok(page);
        }
        let page = self.table.get_owned(key).map_err(StoreError::from_redb)?;
        let page = Arc::new(page.ok_or_else(missing)?);
        if is_shared {
            kept().insert(key, page.clone());
        }
        Ok(page)
    }
}

fn missing() -> StoreError {
    StoreError::damaged("a page is missing")
}
