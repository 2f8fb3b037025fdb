use std::{cmp::Reverse, path::PathBuf};

use foldhash::HashSet;
use macro_rules_attribute::macro_rules_derive;
use serde::Serialize;

use super::{Closeness, Target, Touch};
use crate::{
    Agent, Filter, Index, Operation, Page, Paging, Result, SessionKey, Timestamp,
    outgoing::outgoing,
    page::builder_methods,
    view::{View, timestamp},
};

/// Asks which sessions touched a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileQuery {
    /// Any part of a path. Case and the kind of slash do not matter, and nothing is a wildcard.
    /// `./x`, `../x`, `~/x` and `x:12:3` work as typed.
    pub text: String,
    /// The folder that `text` is taken from; by default, the working directory.
    pub folder: Option<PathBuf>,
    /// Only accesses of this kind.
    pub operation: Option<Operation>,
    /// Only that very file, in any worktree of its repository.
    pub exact: bool,
    /// Also the names that the file had before recorded renames.
    pub follow: bool,
    /// Which sessions.
    pub filter: Filter,
    /// All, by default.
    pub paging: Paging,
}

impl FileQuery {
    /// Asks for any access to a path that contains `text`.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Only sessions that read it.
    #[must_use]
    pub fn reads(self) -> Self {
        Self { operation: Some(Operation::Read), ..self }
    }

    /// Only sessions that wrote it.
    #[must_use]
    pub fn writes(self) -> Self {
        Self { operation: Some(Operation::Write), ..self }
    }
}

builder_methods!(FileQuery, filter);

/// The sessions that touched a file: those that touched that very file first, then those with a
/// path ending in the same components, then others; within each, writers first, then the newest.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct FileSessions {
    /// The sessions.
    #[serde(flatten)]
    pub page: Page<FileSession>,
    /// With [`FileQuery::exact`], how many more sessions touched that relative path elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elsewhere: Option<usize>,
}

/// One session that touched a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct FileSession {
    /// The agent's own id for it.
    pub session_id: String,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: SessionKey,
    /// Who wrote it.
    pub agent: Agent,
    /// Its title.
    pub title: Option<String>,
    /// The folder that it worked in.
    pub cwd: Option<String>,
    /// The matching paths, resolved, the closest first.
    pub paths: Vec<String>,
    /// How often it read or searched them.
    pub reads: usize,
    /// How often it wrote them.
    pub writes: usize,
    /// When it last did either.
    pub last_timestamp: Option<Timestamp>,
    /// If folded children did some of that, the one that did last.
    pub via: Option<String>,
    /// The key of the child that `via` names.
    pub via_key: Option<SessionKey>,
}

impl Index {
    /// Finds the sessions that touched a file. Failed and denied calls do not count.
    pub fn by_file(&self, query: &FileQuery) -> Result<FileSessions> {
        let target = Target::new(&query.text, query.folder.as_deref())?;
        self.answer(|view| {
            let (view, rows) = &view.select(&query.filter)?;
            let touches = if query.exact {
                target.touches(view, query.follow)?
            } else {
                target.matches(view, query.follow)?
            };
            let is_wanted = |touch: &&Touch| {
                query.operation.is_none_or(|wanted| touch.op.action().operation() == wanted)
            };
            let wanted = touches.list.iter().filter(is_wanted);
            let mut found: Vec<_> = wanted
                .filter_map(|touch| Some((rows.of_source(view, touch.source)?, touch)))
                .collect();
            let elsewhere = query.exact.then(|| {
                let rows_with = |closeness| -> HashSet<usize> {
                    found
                        .iter()
                        .filter(|(_, touch)| touch.closeness == closeness)
                        .map(|&(row, _)| row)
                        .collect()
                };
                rows_with(Closeness::Namesake).difference(&rows_with(Closeness::Same)).count()
            });
            found.retain(|(_, touch)| !query.exact || touch.closeness == Closeness::Same);
            found.sort_unstable_by_key(|&(row, touch)| (row, touch.closeness, touch.path));

            let keyed = found.chunk_by(|a, b| a.0 == b.0).map(|group| {
                let (row, closeness) = (group[0].0, group[0].1.closeness);
                let closest = || {
                    group
                        .iter()
                        .map(|(_, touch)| touch)
                        .take_while(|touch| touch.closeness == closeness)
                };
                let wrote = closest().any(|touch| touch.op.writes());
                let last = closest().filter_map(|touch| touch.time).max().unwrap_or(i64::MIN);
                ((closeness, Reverse(wrote), view.key_at(last, row)), group)
            });
            let (groups, next) = query.paging.cut('b', keyed.collect())?;
            let results =
                groups.into_iter().map(|group| describe(view, group, &touches.paths)).collect();
            Ok(FileSessions { page: view.page(results, next), elsewhere })
        })
    }
}

fn describe(view: &View<'_>, group: &[(usize, &Touch)], all_paths: &[String]) -> FileSession {
    let row = group[0].0;
    let touches = || group.iter().map(|&(_, touch)| touch);
    let firsts = group.chunk_by(|a, b| a.1.path == b.1.path).map(|same| same[0].1);
    let mut paths: Vec<_> = firsts.map(|touch| (touch.closeness, &all_paths[touch.path])).collect();
    paths.sort_unstable();
    paths.dedup_by_key(|&mut (_, path)| path);
    let writes = touches().filter(|touch| touch.op.writes()).count();
    let of_children = touches().filter(|touch| view.session_of(touch.source) != row);
    let via = of_children
        .max_by_key(|touch| (touch.time, touch.source))
        .and_then(|touch| view.via(row, touch.source));
    FileSession {
        session_id: view.id(row).to_owned(),
        session_key: view.key(row),
        agent: view.sessions[row].agent,
        title: view.title(row),
        cwd: view.cwd(row).map(str::to_owned),
        paths: paths.into_iter().map(|(_, path)| path.clone()).collect(),
        reads: group.len() - writes,
        writes,
        last_timestamp: timestamp(touches().filter_map(|touch| touch.time).max()),
        via: via.as_ref().map(|key| key.id().to_owned()),
        via_key: via,
    }
}
