//! Everything that writes the index.

use std::{
    path::Path,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_projector::Scope;
use sidx_projector::{Depth, Screening, Screens, Survey, is_absence, is_under};
use sidx_secrets::maskable;
use sidx_store::{
    Catalog, CatalogReader, Lock, RecordState, Segment, Store, StoreSnapshot, Writer,
};
use sidx_transcript::container::Member;

use super::{
    archiving::{ArchiveReport, Occasion},
    handle::{Freshness, Index, Progress, contained},
    sync::{self},
};
use crate::{
    corpus::{page::Coverage, scope::CurrentScope},
    error::{Error, Result},
};

/// What a build did, and what the index now holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Built {
    /// The number of transcripts and other candidate files that were read, being new or changed.
    pub files_read: usize,
    /// The bytes read from those files.
    pub bytes_read: u64,
    /// Whether there was no index before, or it was replaced.
    pub is_new: bool,
    /// The number of sessions, sub-agents' included.
    pub sessions: usize,
    /// The bytes that the index takes on disk.
    pub index_bytes: u64,
    /// How long the build took, in milliseconds.
    pub elapsed_ms: u64,
    /// What was done to the archive, if there is one.
    pub archive: Option<ArchiveReport>,
    /// How current and complete the index is.
    pub coverage: Coverage,
}

/// What an update read.
#[derive(Default)]
pub(super) struct Updated {
    files: usize,
    bytes: u64,
    is_new: bool,
}

/// When a scrub writes the index anew.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrub {
    /// Only if the index has a record of barred text.
    IfTainted,
    /// In any case, since free pages may hold text that no record tells of.
    Always,
}

type Report<'a> = &'a mut dyn FnMut(Progress);
type Work<'a> = &'a dyn Fn(&Lock<'_>, &CurrentScope, Report<'_>) -> Result<Updated>;

impl Index {
    /// Brings the index up to date, and the archive if there is one.
    ///
    /// Queries update the index on their own. A build also checks every part of it, and waits if
    /// another process is writing.
    pub fn build(&self, mut progress: impl FnMut(Progress)) -> Result<Built> {
        self.write(&mut progress, &|lock, scope, progress| {
            let (snapshot, catalog) = self.stored(lock)?;
            CatalogReader::new(&catalog, snapshot.as_ref()).verify()?;
            drop(snapshot);
            self.update(lock, scope, progress)
        })
    }

    /// Like [`Index::build`], but reads every transcript again, into a new file. Queries go on
    /// with the old one meanwhile, and what was indexed for other roots is kept.
    pub fn rebuild(&self, mut progress: impl FnMut(Progress)) -> Result<Built> {
        self.write(&mut progress, &|lock, scope, progress| {
            let mut writer = self.draft_of_live(lock, scope, false)?;
            let empty = Catalog::default();
            let reader = CatalogReader::new(&empty, None);
            let survey =
                Survey::new(reader.catalog, scope, &Screening::default(), &[], Depth::Everything);
            let bytes = self.project_into(&mut writer, &survey, reader, scope, progress)?;
            writer.close()?;
            self.scrub(lock, scope, Scrub::IfTainted)?;
            Ok(Updated { files: survey.n_files(), bytes, is_new: true })
        })
    }

    /// Brings the index up to date and writes it anew, without any text of transcripts that were
    /// deleted, rewritten, excluded or forgotten.
    pub fn compact(&self, mut progress: impl FnMut(Progress)) -> Result<Built> {
        self.write(&mut progress, &|lock, scope, progress| {
            let updated = self.update(lock, scope, progress)?;
            self.draft_of_live(lock, scope, true)?.close()?;
            Ok(updated)
        })
    }

    /// Deletes the index, and returns the space that it took. The archive is left alone.
    pub fn clear(&self) -> Result<u64> {
        contained(|| {
            let store = self.required_store()?;
            let size = store.size_on_disk();
            if store.exists() {
                self.wait_for_lock(store, &mut |_| {})?.clear()?;
            }
            *sync::lock(&self.shared.known) = Default::default();
            Ok(size)
        })
    }

    fn required_store(&self) -> Result<&Store> {
        self.store().ok_or(Error::Unavailable("this needs an index, and none is in use"))
    }

    fn wait_for_lock<'s>(&self, store: &'s Store, progress: Report<'_>) -> Result<Lock<'s>> {
        // Polling, unlike a blocking lock, can be cancelled.
        let mut n_tries = 0_u64;
        loop {
            self.check_cancel()?;
            if let Some(lock) = store.try_lock()? {
                return Ok(lock);
            }
            // The first failure may be only another process looking at the lock.
            n_tries += 1;
            if n_tries == 2 {
                self.report(Progress::Waiting);
                progress(Progress::Waiting);
            }
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Runs `work` under the lock, and once more from nothing if the index proves damaged.
    pub(super) fn locked(&self, progress: Report<'_>, work: Work<'_>) -> Result<Updated> {
        let lock = self.wait_for_lock(self.required_store()?, progress)?;
        let scope = self.scope()?;
        match work(&lock, &scope, progress) {
            Err(error) if error.is_damage() => {
                lock.clear()?;
                work(&lock, &scope, progress)
            }
            outcome => outcome,
        }
    }

    fn write(&self, progress: Report<'_>, work: Work<'_>) -> Result<Built> {
        self.report_of(|| {
            let start = Instant::now();
            let Updated { files, bytes, is_new } = self.locked(progress, work)?;
            let current = self.with_freshness(Freshness::Current);
            let archive =
                self.scope()?.archive.map(|_| current.keep_archive(Occasion::Build)).transpose()?;
            let (sessions, coverage) =
                current.query(|view| Ok((view.sessions.len(), view.coverage())))?;
            let index_bytes = self.required_store()?.size_on_disk();
            let elapsed_ms = start.elapsed().as_millis() as u64;
            Ok(Built {
                files_read: files,
                bytes_read: bytes,
                is_new,
                sessions,
                index_bytes,
                elapsed_ms,
                archive,
                coverage,
            })
        })
    }

    fn stored(&self, lock: &Lock<'_>) -> Result<(Option<StoreSnapshot>, Catalog)> {
        let (snapshot, known) = (lock.snapshot()?, sync::lock(&self.shared.known).catalog.clone());
        let catalog = snapshot.as_ref().map(|snapshot| snapshot.catalog(&known)).transpose()?;
        Ok((snapshot, catalog.unwrap_or_default()))
    }

    /// Commits what the stored index lacks, a segment at a time, and then merges.
    pub(super) fn update(
        &self,
        lock: &Lock<'_>,
        scope: &CurrentScope,

        progress: Report<'_>,
    ) -> Result<Updated> {
        let (snapshot, catalog) = self.stored(lock)?;
        let rewritten = sync::lock(&self.shared.rewritten).clone();
        let screening = scope.screen(&catalog);
        let survey = Survey::new(&catalog, scope, &screening, &rewritten, Depth::Everything);
        let mut updated = Updated { files: survey.n_files(), bytes: 0, is_new: snapshot.is_none() };
        if !survey.is_empty() || updated.is_new || !screening.tainted.is_empty() {
            let mut writer = lock.writer()?;
            let reader = CatalogReader::new(&catalog, snapshot.as_ref());
            updated.bytes = self.project_into(&mut writer, &survey, reader, scope, progress)?;
            drop(snapshot);
            // A merge would leave barred text in freed pages, with no record left to say so.
            if scope.screens() != Screens::Nothing {
                writer.close()?;
                self.scrub(lock, scope, Scrub::IfTainted)?;
                writer = lock.writer()?;
            }
            if updated.is_new {
                writer.close()?;
            } else {
                self.merge(lock, writer, catalog)?;
            }
        }
        sync::lock(&self.shared.rewritten).retain(|path| !rewritten.contains(path));
        Ok(updated)
    }

    fn project_into(
        &self,
        writer: &mut Writer<'_>,
        survey: &Survey,
        reader: CatalogReader<'_>,
        scope: &CurrentScope,
        progress: Report<'_>,
    ) -> Result<u64> {
        let mut sink = |segments: Vec<Segment>| {
            segments.iter().try_for_each(|segment| writer.push(segment))?;
            writer.commit()
        };
        self.project(survey, reader, scope, true, &mut sink, progress)
    }

    /// Writes the index anew without the text of barred transcripts. Deleting that in place would
    /// leave it in the file's free pages.
    pub(super) fn scrub(&self, lock: &Lock<'_>, scope: &CurrentScope, when: Scrub) -> Result<()> {
        let (snapshot, mut catalog) = self.stored(lock)?;
        let screening = scope.screen(&catalog);
        if snapshot.is_none() || (when != Scrub::Always && screening.tainted.is_empty()) {
            return Ok(());
        }
        catalog.push(Arc::new(screening.retraction(&catalog)));
        let (reader, mut writer) = (CatalogReader::new(&catalog, snapshot.as_ref()), lock.draft()?);
        for (number, segment) in reader.segments().enumerate() {
            self.check_cancel()?;
            if screening.tainted.contains(&number) {
                writer.push(&sidx_store::merge(reader, number..number + 1, |_| true)?)?;
            } else {
                writer.copy(segment)?;
            }
        }
        Ok(writer.close()?)
    }

    /// Merges segments in tiers, and moves them to a new file if that has left this one bloated.
    fn merge<'l>(
        &self,
        lock: &'l Lock<'_>,
        mut writer: Writer<'l>,
        mut catalog: Catalog,
    ) -> Result<()> {
        while let Some(snapshot) = lock.snapshot()? {
            self.check_cancel()?;
            catalog = snapshot.catalog(&catalog)?;
            let reader = CatalogReader::new(&catalog, Some(&snapshot));
            if let Some(run) = sidx_store::plan_merge(&catalog, 0) {
                writer.replace(run.clone(), &sidx_store::merge(reader, run, |_| true)?)?;
                writer.commit()?;
                continue;
            }
            if snapshot.is_bloated() {
                writer.close()?;
                writer = lock.draft()?;
                reader.segments().try_for_each(|segment| writer.copy(segment))?;
            }
            break;
        }
        Ok(writer.close()?)
    }

    /// Drafts a new index from what the stored one has: either of all paths that still exist, or of
    /// all that are outside the scope's roots.
    fn draft_of_live<'l>(
        &self,
        lock: &'l Lock<'_>,
        scope: &CurrentScope,
        includes_scope: bool,
    ) -> Result<Writer<'l>> {
        let (snapshot, catalog) = self.stored(lock)?;

        let keeps = |node| {
            let record = catalog.latest(node);
            record.state() != RecordState::Gone
                && (includes_scope || !is_under(scope.roots(), record))
                && !(includes_scope && is_missing(&record.file()))
        };
        let kept: Vec<_> = catalog.nodes().map(keeps).collect();
        let mut writer = lock.draft()?;
        for run in
            sidx_store::plan_compaction(&catalog).into_iter().filter(|_| kept.contains(&true))
        {
            self.check_cancel()?;
            let reader = CatalogReader::new(&catalog, snapshot.as_ref());
            writer.push(&sidx_store::merge(reader, run, |node| kept[node])?)?;
        }
        Ok(writer)
    }
}

/// Whether nothing is at `path`. A member counts as there for as long as its container is.
fn is_missing(path: &Path) -> bool {
    Member::at(path).is_none() && path.symlink_metadata().is_err_and(|error| is_absence(&error))
}
