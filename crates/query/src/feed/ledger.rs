//! What a feed has held at each version, kept in the data folder.
//!
//! A cursor is too short to name what was deleted since, and the index may go at any time. So the
//! ledger remembers, and a cursor only names a ledger and one of its versions. It holds sessions'
//! keys, counts and hashes, and no text. Its file is bincode, and then 8 bytes of XXH3.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::SystemTime,
};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sidx_secrets::Masker;
use sidx_store::codec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    rows::{ByTable, Rows},
    shelf::Shelf,
    track::{Listing, Track},
};
use crate::{
    corpus::page::{self, Paging},
    error::{Error, Result},
};

const CURSOR_TAG: char = 'x';

/// An older cursor is refused, which lets the ledger drop the sessions that were deleted before it.
const MAX_VERSIONS: usize = 10_000;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    identity: u64,
    /// The versions that a cursor may name, oldest first.
    versions: Vec<u64>,
    /// Short hashes of the secrets that were masked by their values.
    secrets: BTreeSet<u32>,
    /// By key, the sessions that the feed has, or had at one of the `versions`.
    sessions: BTreeMap<String, ByTable<Track>>,
}

/// The identity and the version that a cursor names.
pub(super) fn parse_cursor(cursor: &str) -> Result<(u64, u64)> {
    let paging = Paging { cursor: Some(cursor.to_owned()), ..Paging::default() };
    let parsed = paging.after(CURSOR_TAG).ok().flatten();
    parsed.ok_or_else(|| Error::invalid("the cursor is not one that a feed gave"))
}

impl Ledger {
    /// Brings a feed's ledger up to date, on the disk too. Also gives the version that the cursor
    /// `after` names; if that is refused, nothing is written.
    pub(super) fn update(
        shelf: &Shelf,
        identity: u64,
        after: Option<&str>,
        rows: Rows<'_>,
    ) -> Result<(Self, Option<u64>)> {
        let name = format!("{identity:016x}");
        loop {
            let kept = shelf.read(&name)?;
            // One that is missing or damaged starts afresh, and knows no cursor.
            let mut ledger = Self::decode(&kept).unwrap_or(Self { identity, ..Self::default() });
            let after = after.map(|cursor| ledger.version_at(cursor)).transpose()?;
            if !ledger.catch_up(rows)? || shelf.swap(&name, &kept, &ledger.encode())? {
                return Ok((ledger, after));
            }
        }
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (body, checksum) = bytes.split_last_chunk()?;
        (xxh3_64(body).to_le_bytes() == *checksum).then(|| codec::decode(body))?
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = codec::encode(self);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// The latest version.
    pub(super) fn version(&self) -> u64 {
        self.versions.last().copied().unwrap_or(0)
    }

    pub(super) fn cursor(&self) -> String {
        page::cursor(CURSOR_TAG, &(self.identity, self.version()))
    }

    /// The version that a cursor names, if this ledger can tell what has changed since.
    fn version_at(&self, cursor: &str) -> Result<u64> {
        let (identity, version) = parse_cursor(cursor)?;
        if identity != self.identity {
            return Err(Error::invalid(
                "the cursor is of a feed with another label, filter, root or masking; ask as that \
                 one did, or start again without a cursor",
            ));
        }
        self.versions.binary_search(&version).map(|_| version).map_err(|_| {
            Error::invalid(
                "the data folder has no record of this cursor; delete this machine's rows in the \
                 engine, and start again without a cursor",
            )
        })
    }

    pub(super) fn sessions(&self) -> impl Iterator<Item = (&str, &ByTable<Track>)> {
        self.sessions.iter().map(|(key, tracks)| (&**key, tracks))
    }

    /// The tracks of a session that was there at the latest update.
    pub(super) fn tracks(&self, key: &str) -> ByTable<&Track> {
        self.sessions[key].each_ref()
    }

    /// Notes the rows as they are now, under a new version if any has changed. Returns whether the
    /// ledger has.
    fn catch_up(&mut self, rows: Rows<'_>) -> Result<bool> {
        // Going by the clock keeps versions rising when a ledger is lost.
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
        let version = now.max(self.version() + 1);
        let (secrets, former_masker) = self.secrets_of(rows);

        let mut live = BTreeMap::new();
        for session in rows.sessions() {
            let key = rows.view.key(session).to_string();
            self.sessions.entry(key.clone()).or_default();
            live.insert(key, session);
        }
        let out_of_reach = rows.out_of_reach();
        let update = |(key, tracks): (&String, &mut ByTable<Track>)| {
            let listings = match live.get(key) {
                Some(&session) => rows.listings(session, former_masker.as_ref())?,
                None if out_of_reach.contains(key) => {
                    return Ok(tracks.each_mut().map(Track::suspend).contains(&true));
                }
                None => ByTable::<Listing>::default(),
            };
            let updates = tracks.iter_mut().zip(&listings);
            Ok(updates.fold(false, |any, (track, now)| track.update(now, version) || any))
        };
        let has_changed: Result<_> =
            self.sessions.par_iter_mut().map(update).try_reduce(|| false, |a, b| Ok(a || b));

        let is_new_version = has_changed? || self.versions.is_empty();
        if is_new_version {
            self.versions.push(version);
            self.versions.drain(..self.versions.len().saturating_sub(MAX_VERSIONS));
            let is_forgettable = |track: &Track| track.is_empty_since(self.versions[0]);
            self.sessions.retain(|_, tracks| !tracks.iter().all(is_forgettable));
        }
        Ok(std::mem::replace(&mut self.secrets, secrets) != self.secrets || is_new_version)
    }

    /// The hashes of the secrets that are known now. If one is new, rows that were sent may show
    /// it, and this also gives a masker that knows only the others.
    fn secrets_of(&self, rows: Rows<'_>) -> (BTreeSet<u32>, Option<Masker>) {
        let hash = |secret: &str| xxh3_64_with_seed(secret.as_bytes(), self.identity) as u32;
        let secrets: BTreeSet<_> = rows.secrets().map(hash).collect();
        let has_new = !self.sessions.is_empty() && !secrets.is_subset(&self.secrets);
        let former = rows.secrets().filter(|secret| self.secrets.contains(&hash(secret)));
        (secrets, has_new.then(|| Masker::knowing(former)))
    }
}
