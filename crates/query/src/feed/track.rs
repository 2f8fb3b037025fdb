//! The history of one list of rows, in a few dozen bytes.
//!
//! A row's key is its place in its list. Lists mostly grow at the end, so a hash of the whole list
//! tells an append from a rewrite, and one number says which rows a change touched.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

/// Older changes are merged, so a cursor that lies among them gets some rows again.
const MAX_CHANGES: usize = 8;

/// A list as it is now.
#[derive(Default)]
pub(super) struct Listing {
    /// A hash of each row.
    pub(super) hashes: Vec<u64>,
    /// How many rows at the end an append to the transcript would move or replace.
    pub(super) n_provisional: usize,
    /// The first row that reads differently now, although its hash may be the same.
    pub(super) first_stale: Option<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Track {
    whole: Prefix,
    /// The list without its provisional rows.
    settled: Prefix,
    /// Oldest first.
    changes: Vec<Change>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Prefix {
    len: usize,
    hash: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Change {
    version: u64,
    /// How many rows at the start stayed as they were.
    n_kept: usize,
    former_len: usize,
}

impl Prefix {
    fn of(hashes: &[u64]) -> Self {
        // A release may read or mask the same transcript differently, so it sends all rows again.
        let mut hasher = Xxh3::new();
        hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
        hasher.update(&sidx_projector::VERSION.to_le_bytes());
        hashes.iter().for_each(|hash| hasher.update(&hash.to_le_bytes()));
        Self { len: hashes.len(), hash: hasher.digest() }
    }

    fn begins(&self, hashes: &[u64]) -> bool {
        hashes.get(..self.len).is_some_and(|start| Self::of(start) == *self)
    }
}

impl Track {
    /// Takes the list as it is at `version`, and returns whether it has changed.
    pub(super) fn update(&mut self, now: &Listing, version: u64) -> bool {
        let kept = [self.whole, self.settled].into_iter().find(|old| old.begins(&now.hashes));
        let n_kept = kept.map_or(0, |kept| kept.len).min(now.first_stale.unwrap_or(usize::MAX));
        if n_kept == self.whole.len && n_kept == now.hashes.len() {
            return false;
        }
        self.changes.push(Change { version, n_kept, former_len: self.whole.len });
        if self.changes.len() > MAX_CHANGES {
            let oldest = self.changes.remove(0);
            let next = &mut self.changes[0];
            next.n_kept = next.n_kept.min(oldest.n_kept);
            next.former_len = next.former_len.max(oldest.former_len);
        }
        self.whole = Prefix::of(&now.hashes);
        self.settled = Prefix::of(&now.hashes[..now.hashes.len() - now.n_provisional]);
        true
    }

    /// Leaves the rows as they are while they cannot be read. A feed in that time passes over any
    /// that were due, so the next update takes them all as changed. Returns whether that is news.
    pub(super) fn suspend(&mut self) -> bool {
        let is_news = self.whole.hash != 0;
        (self.whole.hash, self.settled.hash) = (0, 0);
        is_news
    }

    /// The rows to set in an engine that has loaded the version `after`, and any part of later ones.
    pub(super) fn due(&self, after: Option<u64>) -> Range<usize> {
        let first = |after| self.since(after).map(|change| change.n_kept).min();
        after.map_or(Some(0), first).unwrap_or(self.whole.len)..self.whole.len
    }

    /// The rows to delete in such an engine.
    pub(super) fn deleted(&self, after: Option<u64>) -> Range<usize> {
        let reach = |after| self.since(after).map(|change| change.former_len).max();
        self.whole.len..after.and_then(reach).unwrap_or(0)
    }

    /// Whether the list has been empty ever since `version`.
    pub(super) fn is_empty_since(&self, version: u64) -> bool {
        self.whole.len == 0 && self.since(version).next().is_none()
    }

    fn since(&self, version: u64) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.version > version)
    }
}
