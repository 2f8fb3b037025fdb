//! Which transcripts go into the archive, and which sessions it has.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use macro_rules_attribute::macro_rules_derive;
use serde::Serialize;
use sidx_projector::path_of;

use super::{Freshness, Index, lock};
use crate::{
    Agent, Error, Filter, ListQuery, Page, Problem, Result, SessionKey, Timestamp,
    archive::{Archive, Check, DataLock, Keeper, Original, Tally},
    filter::Rows,
    list::lossy,
    outgoing::outgoing,
    policy::Roots,
    view::{View, timestamp},
};

/// What bringing the archive up to date did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct Archived {
    /// The archive's folder.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The transcripts and side files that were new or had changed.
    pub copied: usize,
    /// Those whose copies were current.
    pub unchanged: usize,
    /// The size of the new copies.
    pub bytes_written: u64,
    /// What could not be archived, and the copies that are damaged past mending.
    pub problems: Vec<Problem>,
}

/// A session that the archive has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct ArchivedSession {
    /// The agent's own id for it.
    pub session_id: String,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote it.
    pub agent: Agent,
    /// Its title.
    pub title: Option<String>,
    /// The folder that it worked in.
    pub cwd: Option<String>,
    /// When it was last active.
    pub ended_at: Option<Timestamp>,
    /// Some or all of it exists nowhere but in the archive.
    pub only_copy: bool,
    /// Its archived transcripts: more than one if it was rewritten, or has folded sub-agents.
    pub copies: Vec<String>,
    /// Their size, compressed.
    pub bytes: u64,
}

/// Who wants the archive brought up to date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    /// The user asked, so all of the handle's roots join the archive.
    Request,
    /// A build, which keeps current only what has joined.
    Build,
}

impl Index {
    /// Keeps a compressed copy of every transcript, with its side files, in the user's data folder,
    /// and checks the copies that are there.
    ///
    /// From then on the archive is read too, and [`Index::build`] keeps it current. A copy is
    /// replaced only by one that has all of its events, and only [`Index::forget`] removes any.
    /// A file that fails does not stop the rest, so look at [`Archived::problems`].
    pub fn archive(&self) -> Result<Archived> {
        self.report_of(|| self.keep_archive(Occasion::Request))
    }

    pub(super) fn keep_archive(&self, occasion: Occasion) -> Result<Archived> {
        let data = self.data_folder()?;
        let (data_lock, archive) = (DataLock::acquire(data)?, Archive::new(data));
        let Roots { reads_homes, given, .. } = lock(&self.shared.roots).clone();
        if occasion == Occasion::Request {
            archive.join_roots(&data_lock, &given).map_err(Error::io(data))?;
        }
        let joined = archive.joined_roots().map_err(Error::io(data))?;
        let under =
            |roots: &[PathBuf], path: &Path| roots.iter().any(|root| path.starts_with(root));
        let belongs = |path: &Path| {
            !path.starts_with(archive.folder())
                && ((reads_homes && !under(&given, path))
                    || under(&joined, path)
                    || archive.copy_of(path).exists())
        };
        let (mut originals, mut problems) =
            self.with_freshness(Freshness::Current).query(|view| Ok(survey(view)))?;
        originals.retain(|original| belongs(&original.path));
        problems.retain(|problem| belongs(&problem.path));

        let check = if occasion == Occasion::Request { Check::Contents } else { Check::Times };
        let keeper = Keeper {
            lock: &data_lock,
            archive: &archive,
            check,
            check_cancel: &|| self.check_cancel(),
        };
        let Tally { copied, unchanged, bytes_written, failures } = keeper.keep_all(&originals)?;
        problems.extend(failures.into_iter().map(|(path, reason)| Problem {
            path,
            line: None,
            reason,
        }));
        problems.sort();
        problems.dedup_by(|next, kept| next.path == kept.path);
        Ok(Archived {
            path: archive.folder().to_owned(),
            copied,
            unchanged,
            bytes_written,
            problems,
        })
    }

    /// Lists the sessions that the archive has, the most recently active first.
    pub fn archived(&self, query: &ListQuery) -> Result<Page<ArchivedSession>> {
        self.answer(|view| {
            let (rows, found) = archived_rows(view, &query.filter)?;
            let keyed =
                found.into_iter().map(|(row, members)| (rows.key(view, row), (row, members)));
            let (page, next) = query.paging.cut('k', keyed.collect())?;
            let describe = |(row, members): (usize, Vec<usize>)| {
                let copies: Vec<_> =
                    members.iter().flat_map(|&member| copies_of(view, member)).collect();
                ArchivedSession {
                    session_id: view.id(row).to_owned(),
                    session_key: view.key(row),
                    agent: view.sessions[row].agent,
                    title: view.title(row),
                    cwd: view.cwd(row).map(str::to_owned),
                    ended_at: timestamp(Some(rows.last_active(row))),
                    only_copy: members.iter().any(|&member| needs_archive(view, member)),
                    bytes: copies
                        .iter()
                        .flat_map(|copy| copy.metadata())
                        .map(|meta| meta.len())
                        .sum(),
                    copies: copies.iter().map(|copy| copy.display().to_string()).collect(),
                }
            };
            Ok(view.page(page.into_iter().map(describe).collect(), next))
        })
    }
}

/// Every transcript that a view has, and what it could not read.
fn survey(view: &View<'_>) -> (Vec<Original>, Vec<Problem>) {
    let records = (0..view.sessions.len())
        .flat_map(|session| view.sessions.nodes(session))
        .map(|node| view.reader.catalog.latest(node));
    let originals = records.filter_map(|record| {
        let summary = record.summary()?;
        let sides = summary.sides.iter().map(|side| side.relative.to_string()).collect();
        Some(Original {
            path: path_of(record).into_owned(),
            session_id: summary.id.to_string(),
            sides,
        })
    });
    (originals.collect(), view.unreadable())
}

/// The rows that pass `filter`, and those of them that have anything archived, each with its sessions.
pub(super) fn archived_rows(
    view: &View<'_>,
    filter: &Filter,
) -> Result<(Rows, BTreeMap<usize, Vec<usize>>)> {
    let rows = Rows::new(view, filter)?;
    let members = |row| {
        view.with_descendants(row)
            .filter(|&member| rows.of_session(member) == Some(row))
            .collect::<Vec<_>>()
    };
    let found = rows.iter().map(|row| (row, members(row)));
    let found = found
        .filter(|(_, members)| members.iter().any(|&member| !copies_of(view, member).is_empty()))
        .collect();
    Ok((rows, found))
}

fn copies_of(view: &View<'_>, session: usize) -> Vec<PathBuf> {
    let Some(archive) = &view.reach.archive else { return Vec::new() };
    let paths = view
        .sessions
        .nodes(session)
        .map(|node| path_of(view.reader.catalog.latest(node)).into_owned());
    let copies = paths
        .map(|path| if path.starts_with(archive.folder()) { path } else { archive.copy_of(&path) });
    let mut copies: Vec<_> = copies.filter(|copy| copy.exists()).collect();
    copies.sort();
    copies.dedup();
    copies
}

/// Whether the archive has anything of a session that no live file has.
pub(super) fn needs_archive(view: &View<'_>, session: usize) -> bool {
    view.sessions[session]
        .sources
        .clone()
        .any(|source| view.reach.original_of(&view.source_path(source)).is_some())
}
