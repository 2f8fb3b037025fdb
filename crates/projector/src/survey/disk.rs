//! What is at a path, be it a file, a folder, a container or a member of one.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, PoisonError, RwLock},
};

use foldhash::HashMap;
use sidx_store::{Catalog, RecordState, Stamp};
use sidx_transcript::container::{Container, Revision};

use crate::{
    scope::{Scope, path_bytes},
    stamp::{self, Clock, Marks, SECOND},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileKind {
    File,
    Folder,
    Container,
    Member,
    /// A device, socket or pipe.
    Special,
}

#[derive(Clone, Copy)]
pub(super) struct Stat {
    pub(super) kind: FileKind,
    pub(super) stamp: Stamp,
    /// In nanoseconds. It serves only to put recent work first.
    pub(super) modified: i128,
}

/// The disk as one survey sees it. Each container is looked at once, and opened only if it changed.
pub(super) struct Disk<'a> {
    catalog: &'a Catalog,
    pub(super) clock: Clock,
    /// By their paths as text, which hashes faster than a path does.
    containers: RwLock<HashMap<OsString, Option<Arc<Listing>>>>,
}

struct Listing {
    stamp: Stamp,
    is_idle: bool,
    /// `None` if the container is unchanged, so that the catalog has them all.
    members: Option<io::Result<HashMap<OsString, Stat>>>,
}

impl<'a> Disk<'a> {
    pub(super) fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, clock: Clock::now(), containers: RwLock::default() }
    }

    /// Like [`fs::metadata`], it follows links.
    pub(super) fn stat(&self, path: &Path) -> io::Result<Stat> {
        if let Some(contents) = Container::above(path).and_then(|above| self.listing(above)) {
            let stat = match contents.members()? {
                Some(members) => members.get(path.as_os_str()).copied(),
                None => self.recorded(path).map(|stamp| Stat {
                    kind: FileKind::Member,
                    stamp: Stamp { settled: true, ..stamp },
                    modified: 0,
                }),
            };
            return stat.ok_or_else(|| io::ErrorKind::NotFound.into());
        }
        if let Some(contents) = Container::named(path).and_then(|named| self.listing(named)) {
            return Ok(Stat { kind: FileKind::Container, stamp: contents.stamp, modified: 0 });
        }
        let meta = fs::metadata(path)?;
        let kind = match meta.file_type() {
            kind if kind.is_file() => FileKind::File,
            kind if kind.is_dir() => FileKind::Folder,
            _ => FileKind::Special,
        };
        Ok(Stat { kind, stamp: self.clock.stamp(&meta), modified: Marks::of(&meta).modified })
    }

    /// The members of the container at `path`, if it has changed.
    pub(super) fn members(&self, path: &Path) -> io::Result<Vec<PathBuf>> {
        let Some(contents) = Container::named(path).and_then(|named| self.listing(named)) else {
            return Ok(Vec::new());
        };
        Ok(contents.members()?.into_iter().flat_map(HashMap::keys).map(PathBuf::from).collect())
    }

    /// Whether the container at `path` has long been left alone.
    pub(super) fn is_idle(&self, path: &Path) -> bool {
        Container::named(path).and_then(|named| self.listing(named)).is_some_and(|it| it.is_idle)
    }

    /// The live transcript that the one at `path` is a compressed copy of, with its stamp.
    pub(super) fn twin_of(&self, path: &Path, scope: &dyn Scope) -> Option<(PathBuf, Stamp)> {
        scope.twins_of(path).into_iter().find_map(|twin| {
            let Stat { kind, stamp, .. } = self.stat(&twin).ok()?;
            matches!(kind, FileKind::File | FileKind::Member).then_some((twin, stamp))
        })
    }

    /// `None` if no regular file is there.
    fn listing(&self, container: Container<'_>) -> Option<Arc<Listing>> {
        let path = container.path().as_os_str();
        if let Some(known) =
            self.containers.read().unwrap_or_else(PoisonError::into_inner).get(path)
        {
            return known.clone();
        }
        let mut containers = self.containers.write().unwrap_or_else(PoisonError::into_inner);
        containers
            .entry(path.to_owned())
            .or_insert_with(|| self.inspect(container).map(Arc::new))
            .clone()
    }

    fn inspect(&self, container: Container<'_>) -> Option<Listing> {
        let meta = fs::metadata(container.path()).ok().filter(fs::Metadata::is_file)?;
        // The stamp is taken first, so that a change during the listing shows in the next survey.
        let (stamp, is_idle) = self.clock.stamp_container(&meta, container.companions());
        let is_unchanged =
            self.recorded(container.path()).is_some_and(|then| stamp::is_unchanged(then, stamp));
        let list = || {
            let members = container.members()?;
            // Only reading a member tells its size, so the mean stands in for it.
            let size = stamp.size / members.len().max(1) as u64;
            let stat = |Revision { version, modified }| Stat {
                kind: FileKind::Member,
                stamp: Stamp { size, version: version | 1, settled: true },
                modified: i128::from(modified) * SECOND,
            };
            Ok(members.into_iter().map(|(path, revision)| (path.into(), stat(revision))).collect())
        };
        Some(Listing { stamp, is_idle, members: (!is_unchanged).then(list) })
    }

    fn recorded(&self, path: &Path) -> Option<Stamp> {
        let record = self.catalog.latest(self.catalog.find(&path_bytes(path))?);
        (record.state() != RecordState::Gone).then(|| record.stamp())
    }
}

impl Listing {
    /// The error never says that something is absent: what cannot be listed may all be there.
    fn members(&self) -> io::Result<Option<&HashMap<OsString, Stat>>> {
        let members = self.members.as_ref().map(Result::as_ref).transpose();
        members.map_err(|error| io::Error::other(error.to_string()))
    }
}
