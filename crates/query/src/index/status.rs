use std::path::{Path, PathBuf};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::{maskable, textless};

use super::{
    handle::{Freshness, Index},
    refresh::Intent,
};
use crate::{
    corpus::{page::Coverage, problem::Problem, view::View},
    error::Result,
    queries::{FoldersQuery, RepositoryFolder, query::Query},
};

/// The state of the index, and what it holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct IndexStatus {
    /// Whether the index is ready, being written or unusable.
    pub state: IndexState,
    /// Why the index is not ready, if it is not.
    pub reason: Option<String>,
    /// The index file, if an index is in use.
    #[serde(serialize_with = "crate::local::maybe_lossy")]
    pub index_path: Option<PathBuf>,
    /// The bytes that the index takes on disk.
    pub index_bytes: u64,
    /// The number of segments in the index.
    pub segments: usize,
    /// The archive's folder, if there is an archive.
    #[serde(serialize_with = "crate::local::maybe_lossy")]
    pub archive_path: Option<PathBuf>,
    /// The folders and files that are read for transcripts.
    pub roots: Vec<RootStatus>,
    /// The number of sessions, sub-agents' included.
    pub sessions: usize,
    /// The number of transcripts.
    pub sources: usize,
    /// The total size of the transcripts, in bytes.
    pub source_bytes: u64,
    /// The number of entries: searchable pieces of text, such as a prompt or a tool's output.
    pub entries: usize,
    /// Each root or file that could not be read, and the first 20 skipped lines of each file.
    pub problems: Vec<Problem>,
    /// From [`Index::status_in`], the recorded folders that count as that repository.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<RepositoryFolder>,
    /// How current and complete the data behind a query is.
    pub coverage: Coverage,
}

/// Whether the index is ready, being written or unusable. Answers are the same in every state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum IndexState {
    /// The index is in use and can be written.
    Ready,
    /// Some process is writing the index.
    Backfilling,
    /// The index is missing, damaged or unusable, so queries read the transcripts.
    Degraded,
}

textless!(IndexState);

/// One root: a folder or file that is read for transcripts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct RootStatus {
    /// The root's path.
    #[serde(serialize_with = "crate::local::lossy")]
    pub path: PathBuf,
    /// Whether the root exists.
    pub exists: bool,
    /// The number of transcripts under the root.
    pub sources: usize,
}

impl Index {
    /// Checks every part of the index, and reports on it. This never builds or rebuilds the index.
    pub fn status(&self) -> Result<IndexStatus> {
        self.inspect(None)
    }

    /// Like [`Index::status`], with the [`folders`](IndexStatus::folders) of the repository that `folder`
    /// is in.
    pub fn status_in(&self, folder: &Path) -> Result<IndexStatus> {
        self.inspect(Some(FoldersQuery::default().folder(folder)))
    }

    fn inspect(&self, folders: Option<FoldersQuery>) -> Result<IndexStatus> {
        let is_written = self.store().is_some_and(|store| store.is_locked());
        // Catching up in memory would only race the writer.
        let index = if is_written { &self.with_freshness(Freshness::Stored) } else { self };
        self.report_of(|| {
            index.query_in(Intent::Inspect, |view| {
                let reason = match (self.store(), &view.corpus.degraded) {
                    _ if is_written => Some("the index is being written".to_owned()),
                    (_, Some(reason)) => Some(reason.to_owned()),
                    (None, _) => Some("no index is in use".to_owned()),
                    (Some(_), _) if view.corpus.stored.is_none() => {
                        Some("there is no index yet; the next query builds it".to_owned())
                    }
                    (Some(store), _) => store
                        .check_writable()
                        .err()
                        .map(|error| format!("the index cannot be written: {error}")),
                };
                let state = if is_written {
                    IndexState::Backfilling
                } else if reason.is_some() {
                    IndexState::Degraded
                } else {
                    IndexState::Ready
                };
                let catalog = view.reader.catalog;
                let records =
                    || view.sessions.sources.iter().map(|source| catalog.latest(source.node));
                let roots = view.scope.roots.iter().map(|root| RootStatus {
                    path: root.path.clone(),
                    exists: root.path.exists(),
                    sources: records().filter(|&record| root.covers(record)).count(),
                });
                let spans = view.sessions.all_sources().flat_map(|source| view.spans(source));
                Ok(IndexStatus {
                    state,
                    reason,
                    index_path: self.store().map(|store| store.path().to_owned()),
                    index_bytes: self.store().map_or(0, |store| store.size_on_disk()),
                    segments: catalog
                        .segments()
                        .iter()
                        .filter(|segment| segment.is_stored())
                        .count(),
                    archive_path: view
                        .scope
                        .archive
                        .as_ref()
                        .map(|archive| archive.folder().to_owned()),
                    roots: roots.collect(),
                    sessions: view.sessions.len(),
                    sources: view.sessions.sources.len(),
                    source_bytes: records().map(|record| record.stamp().size).sum(),
                    entries: spans.map(|span| span.entries().len()).sum(),
                    problems: problems(view, !self.confines.is_empty()),
                    folders: match &folders {
                        Some(query) => query.plan()?(view)?.results,
                        None => Vec::new(),
                    },
                    coverage: view.coverage(),
                })
            })
        })
    }
}

fn problems(view: &View<'_>, is_confined: bool) -> Vec<Problem> {
    // The path of a file that cannot be read may tell of a project outside the handle's confines.
    let mut problems = if is_confined { Vec::new() } else { view.unreadable() };
    for source in view.sessions.all_sources() {
        let n_commands = view.source_summary(source).n_unparsed_commands();
        problems.extend((n_commands > 0).then(|| Problem {
            path: view.source_path(source),
            line: None,
            reason: format!(
                "shell commands too large to parse, whose files are unknown: {n_commands}"
            ),
        }));
        problems.extend(view.source_summary(source).skipped().map(|skipped| Problem {
            path: view.source_path(source),
            line: Some(skipped.line),
            reason: skipped.reason.to_owned(),
        }));
    }
    problems.sort();
    problems
}
