//! Which transcripts go into the archive, and which sessions it has.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Agent, SessionKey, Timestamp};

use super::{
    handle::{Freshness, Index},
    sync::lock,
};
use crate::{
    archive::{
        keep::{Check, Keeper, Original, Tally},
        layout::Archive,
        lock::DataLock,
    },
    corpus::{
        filter::Filter,
        ix::{Owner, SessionIx},
        owners::Owners,
        page::Page,
        problem::Problem,
        scope::Roots,
        view::{View, timestamp},
    },
    error::{Error, Result},
    queries::list::ListQuery,
};

/// What an update of the archive did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ArchiveReport {
    /// The archive's folder.
    #[serde(serialize_with = "crate::local::lossy")]
    pub path: PathBuf,
    /// The number of transcripts and side files that were copied, being new or changed.
    pub copied: usize,
    /// The number of files whose copies were already current.
    pub unchanged: usize,
    /// The compressed size of the new copies, in bytes.
    pub bytes_written: u64,
    /// The files that could not be archived, and the damaged copies that could not be repaired.
    pub problems: Vec<Problem>,
}

/// A session that has copies in the archive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ArchivedSession {
    /// The agent's own id for the session.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// The session's title.
    pub title: Option<String>,
    /// The session's working directory.
    pub cwd: Option<String>,
    /// When the session was last active.
    pub ended_at: Option<Timestamp>,
    /// Whether some or all of the session exists nowhere but in the archive.
    pub only_copy: bool,
    /// The paths of the archived transcripts: more than one if the session was rewritten, or has
    /// folded sub-agents.
    #[serde(serialize_with = "crate::local::all_lossy")]
    pub copies: Vec<PathBuf>,
    /// The compressed size of the copies, in bytes.
    pub bytes: u64,
}

/// Why the archive is being updated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    /// The user asked, so all of the handle's roots join the archive.
    Request,
    /// A build, which updates the copies of only the roots that have joined.
    Build,
}

impl Index {
    /// Keeps a compressed copy of every transcript, with its side files, in the user's data folder,
    /// and checks the copies that are there.
    ///
    /// From then on the archive is read too, and [`Index::build`] keeps it current. A copy is
    /// replaced only by one that has all of its events, and only [`Index::forget`] removes any.
    /// A file that fails does not stop the rest, so look at [`ArchiveReport::problems`].
    pub fn archive(&self) -> Result<ArchiveReport> {
        self.report_of(|| self.keep_archive(Occasion::Request))
    }

    pub(super) fn keep_archive(&self, occasion: Occasion) -> Result<ArchiveReport> {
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
            self.with_freshness(Freshness::Current).query(|view| Ok(transcripts(view)))?;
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
        Ok(ArchiveReport {
            path: archive.folder().to_owned(),
            copied,
            unchanged,
            bytes_written,
            problems,
        })
    }

    /// Lists the sessions that the archive has, the most recently active first.
    pub fn archived(&self, query: impl Into<ListQuery>) -> Result<Page<ArchivedSession>> {
        let query = query.into();
        self.answer(|view| {
            let (owners, found) = archived_owners(view, &query.filter)?;
            let keyed = found
                .into_iter()
                .map(|(owner, members)| (owners.key(view, owner), (owner, members)));
            let (page, next) = query.paging.cut('k', keyed.collect())?;
            let describe = |(owner, members): (Owner, Vec<SessionIx>)| {
                let copies: Vec<_> =
                    members.iter().flat_map(|&member| copies_of(view, member)).collect();
                ArchivedSession {
                    session_id: view.id(owner).to_owned(),
                    session_key: view.key(owner),
                    agent: view.agent(owner),
                    title: view.title(owner),
                    cwd: view.cwd(owner).map(str::to_owned),
                    ended_at: timestamp(Some(owners.last_active(owner))),
                    only_copy: members.iter().any(|&member| needs_archive(view, member)),
                    bytes: copies
                        .iter()
                        .flat_map(|copy| copy.metadata())
                        .map(|meta| meta.len())
                        .sum(),
                    copies,
                }
            };
            Ok(view.page(page.into_iter().map(describe).collect(), next))
        })
    }
}

/// Every transcript that a view has, and what it could not read.
fn transcripts(view: &View<'_>) -> (Vec<Original>, Vec<Problem>) {
    let records = view
        .sessions
        .all()
        .flat_map(|session| view.sessions.nodes(session))
        .map(|node| view.reader.catalog.latest(node));
    let originals = records.filter_map(|record| {
        let summary = record.summary()?;
        let sides = summary.sides().map(|side| side.relative().to_owned()).collect();
        Some(Original {
            path: record.file().into_owned(),
            session_id: summary.id().to_owned(),
            sides,
        })
    });
    (originals.collect(), view.unreadable())
}

/// The owners that pass `filter`, and those of them that have anything archived, each with its
/// sessions.
pub(super) fn archived_owners(
    view: &View<'_>,
    filter: &Filter,
) -> Result<(Owners, BTreeMap<Owner, Vec<SessionIx>>)> {
    let owners = Owners::new(view, filter)?;
    let members = |owner: Owner| {
        view.with_descendants(owner.0)
            .filter(|&member| owners.of_session(member) == Some(owner))
            .collect::<Vec<_>>()
    };
    let found = owners.iter().map(|owner| (owner, members(owner)));
    let found = found
        .filter(|(_, members)| members.iter().any(|&member| !copies_of(view, member).is_empty()))
        .collect();
    Ok((owners, found))
}

fn copies_of(view: &View<'_>, session: SessionIx) -> Vec<PathBuf> {
    let Some(archive) = &view.scope.archive else { return Vec::new() };
    let paths = view
        .sessions
        .nodes(session)
        .map(|node| view.reader.catalog.latest(node).file().into_owned());
    let copies = paths
        .map(|path| if path.starts_with(archive.folder()) { path } else { archive.copy_of(&path) });
    let mut copies: Vec<_> = copies.filter(|copy| copy.exists()).collect();
    copies.sort();
    copies.dedup();
    copies
}

/// Whether the archive has anything of a session that no live file has.
pub(super) fn needs_archive(view: &View<'_>, session: SessionIx) -> bool {
    view.sessions[session]
        .sources()
        .any(|source| view.scope.original_of(&view.source_path(source)).is_some())
}
