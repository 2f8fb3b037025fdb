use std::path::PathBuf;

use macro_rules_attribute::macro_rules_derive;
use serde::Serialize;
use sidx_projector::path_of;

use crate::{
    Coverage, Freshness, Index, Result,
    index::Mode,
    list::lossy,
    outgoing::{outgoing, textless},
    view::View,
};

/// The state of the index, and what it holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct Status {
    /// Whether the index is doing its job.
    pub state: State,
    /// Why it is not ready.
    pub reason: Option<String>,
    /// The index file, if an index is in use.
    pub index_path: Option<String>,
    /// The space that it takes on disk.
    pub index_bytes: u64,
    /// The number of its segments.
    pub segments: usize,
    /// The archive's folder, if there is an archive.
    pub archive_path: Option<String>,
    /// What is read.
    pub roots: Vec<RootStatus>,
    /// The number of sessions, children included.
    pub sessions: usize,
    /// The number of transcripts.
    pub sources: usize,
    /// Their size.
    pub source_bytes: u64,
    /// The number of searchable pieces of text in them.
    pub entries: usize,
    /// What could not be read: each root or file, and the first 20 lines of each file.
    pub problems: Vec<Problem>,
    /// How much of the transcripts a query takes in.
    pub coverage: Coverage,
}

/// Whether the index is doing its job. Answers are the same in every state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It is.
    Ready,
    /// Some process is writing it.
    Backfilling,
    /// It is missing, damaged or unusable, so queries read the transcripts.
    Degraded,
}

textless!(State);

/// One folder or file that is read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct RootStatus {
    /// Its path.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Whether it is there.
    pub exists: bool,
    /// The number of transcripts in it.
    pub sources: usize,
}

/// Something that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct Problem {
    /// The root, folder or file.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The line, from 1, if only that was skipped.
    pub line: Option<u64>,
    /// The cause.
    pub reason: String,
}

impl Index {
    /// Checks every part of the index, and reports on it. This never builds or rebuilds it.
    pub fn status(&self) -> Result<Status> {
        let is_written = self.store().is_some_and(|store| store.is_locked());
        // Catching up in memory would only race the writer.
        let index = if is_written { &self.with_freshness(Freshness::Stored) } else { self };
        self.report_of(|| {
            index.query_in(Mode::Inspect, |view| {
                let reason = match (self.store(), view.degraded) {
                    _ if is_written => Some("the index is being written".to_owned()),
                    (_, Some(reason)) => Some(reason.to_owned()),
                    (None, _) => Some("no index is in use".to_owned()),
                    (Some(_), _) if view.reader.snapshot.is_none() => {
                        Some("there is no index yet; the next query builds it".to_owned())
                    }
                    (Some(store), _) => store
                        .check_writable()
                        .err()
                        .map(|error| format!("the index cannot be written: {error}")),
                };
                let state = if is_written {
                    State::Backfilling
                } else if reason.is_some() {
                    State::Degraded
                } else {
                    State::Ready
                };
                let catalog = view.reader.catalog;
                let records =
                    || view.sessions.sources.iter().map(|source| catalog.latest(source.node));
                let roots = view.reach.roots.iter().map(|root| RootStatus {
                    path: root.path.clone(),
                    exists: root.path.exists(),
                    sources: records().filter(|record| root.covers(&record.path, false)).count(),
                });
                let spans = (0..view.sessions.sources.len()).flat_map(|source| view.spans(source));
                Ok(Status {
                    state,
                    reason,
                    index_path: self.store().map(|store| store.path().display().to_string()),
                    index_bytes: self.store().map_or(0, |store| store.size_on_disk()),
                    segments: catalog
                        .segments()
                        .iter()
                        .filter(|segment| segment.is_stored())
                        .count(),
                    archive_path: view
                        .reach
                        .archive
                        .as_ref()
                        .map(|archive| archive.folder().display().to_string()),
                    roots: roots.collect(),
                    sessions: view.sessions.len(),
                    sources: view.sessions.sources.len(),
                    source_bytes: records().map(|record| record.stamp.size.to_native()).sum(),
                    entries: spans.map(|span| span.entries().len()).sum(),
                    problems: problems(view),
                    coverage: view.coverage(),
                })
            })
        })
    }
}

impl View<'_> {
    /// The roots, folders and files that could not be read to their end.
    pub(crate) fn unreadable(&self) -> Vec<Problem> {
        let unreachable = self.unreachable.iter().map(|place| (place.path.clone(), &*place.reason));
        let records = self.sessions.unreadable.iter().map(|&node| self.reader.catalog.latest(node));
        let failed = records.filter_map(|record| {
            Some((path_of(record).into_owned(), record.summary()?.error.as_deref()?))
        });
        unreachable
            .chain(failed)
            .map(|(path, reason)| Problem { path, line: None, reason: reason.to_owned() })
            .collect()
    }
}

fn problems(view: &View<'_>) -> Vec<Problem> {
    // The path of a file that cannot be read may tell of a project outside the handle's confines.
    let mut problems = if view.index.confines.is_empty() { view.unreadable() } else { Vec::new() };
    for source in 0..view.sessions.sources.len() {
        let n_commands = view.source_summary(source).n_unparsed_commands.to_native();
        problems.extend((n_commands > 0).then(|| Problem {
            path: view.source_path(source),
            line: None,
            reason: format!(
                "shell commands too large to parse, whose files are unknown: {n_commands}"
            ),
        }));
        problems.extend(view.source_summary(source).skipped.iter().map(|skipped| Problem {
            path: view.source_path(source),
            line: Some(skipped.0.into()),
            reason: skipped.1.to_string(),
        }));
    }
    problems.sort();
    problems
}
