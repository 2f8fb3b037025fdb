use std::{cmp::Reverse, collections::BTreeMap, path::PathBuf};

use foldhash::HashSet;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Agent, Operation, SessionKey, Timestamp};

use super::query::Query;
use crate::{
    corpus::{
        filter::Filter,
        ix::Owner,
        page::{Page, Paging},
        touches::{Closeness, NamedFile, Touch},
        view::{View, timestamp},
    },
    error::Result,
    local::{slashed, unify_spellings},
};

const MAX_OTHER_FOLDERS: usize = 20;

request! {
    /// Finds the sessions that read or wrote a file. Those that wrote it come first.
    #[derive(Default)]
    pub struct FileQuery {
        /// Any part of a path. Case and the kind of slash do not matter, and there are no
        /// wildcards. `./x`, `../x`, `~/x` and `x:12:3` work as typed.
        #[serde(rename = "path")]
        #[setters(into)]
        pub text: String,
        /// The folder that a relative path is taken from; by default, the working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Only reads, or only writes.
        pub operation: Option<Operation>,
        /// Match only the file that the path names, in any worktree or clone of its repository.
        pub exact: bool,
        /// Also match the names that the file had before it was renamed.
        pub follow: bool,
        /// Which sessions to look at.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(FileQuery.text);
paged!(FileQuery);

impl FileQuery {
    /// Counts only reads of the file.
    pub fn reads(self) -> Self {
        Self { operation: Some(Operation::Read), ..self }
    }

    /// Counts only writes of the file.
    pub fn writes(self) -> Self {
        Self { operation: Some(Operation::Write), ..self }
    }
}

/// The sessions that touched a file: those that touched that very file first, then those with a
/// path ending in the same components, then others; within each, writers first, then the newest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct FileSessions {
    /// The page of sessions that touched the file.
    #[serde(flatten)]
    pub page: Page<FileSession>,
    /// With [`FileQuery::exact`], how many more sessions touched that relative path elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elsewhere: Option<usize>,
    /// Up to 20 folders in which they did, those with the most sessions first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_folders: Vec<String>,
}

/// One session that touched a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct FileSession {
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
    /// The matching paths, resolved, the closest first.
    pub paths: Vec<String>,
    /// How often the session read or searched the matching paths.
    pub reads: usize,
    /// How often the session wrote the matching paths.
    pub writes: usize,
    /// When the session last read or wrote a matching path.
    pub last_timestamp: Option<Timestamp>,
    /// If folded sub-agents made some of the accesses, the id of the one that made the last.
    pub via: Option<String>,
    /// The key of the sub-agent that `via` names.
    pub via_key: Option<SessionKey>,
}

impl Query for FileQuery {
    type Answer = FileSessions;

    fn served() -> Self {
        Self::default().limit(50)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let target = NamedFile::new(&self.text, self.folder.as_deref())?;
        Ok(move |view: &View<'_>| {
            let (view, owners) = &view.select(&self.filter)?;
            let former_names = self.follow.then(|| target.former_names(view));
            let mut touches = if self.exact {
                target.touches_in(view, former_names.as_deref())?
            } else {
                target.matches(view, former_names.as_deref())?
            };
            unify_spellings(&mut touches.paths);
            let is_wanted = |touch: &&Touch| {
                self.operation.is_none_or(|wanted| touch.op.action().operation() == wanted)
            };
            let wanted = touches.list.iter().filter(is_wanted);
            let mut found: Vec<_> = wanted
                .filter_map(|touch| Some((owners.of_source(view, touch.source)?, touch)))
                .collect();
            let elsewhere = self.exact.then(|| {
                let owners_with = |closeness| -> HashSet<Owner> {
                    found
                        .iter()
                        .filter(|(_, touch)| touch.closeness == closeness)
                        .map(|&(owner, _)| owner)
                        .collect()
                };
                owners_with(Closeness::SameEnding).difference(&owners_with(Closeness::Same)).count()
            });
            let relative = target.file.relative.as_deref().filter(|_| self.exact);
            let other_folders = relative
                .map(|relative| other_folders(&found, &touches.paths, relative))
                .unwrap_or_default();
            found.retain(|(_, touch)| !self.exact || touch.closeness == Closeness::Same);
            found.sort_unstable_by_key(|&(owner, touch)| (owner, touch.closeness, touch.path));

            let keyed = found.chunk_by(|a, b| a.0 == b.0).map(|group| {
                let (owner, &Touch { closeness, .. }) = group[0];
                let closest = || {
                    group
                        .iter()
                        .map(|(_, touch)| touch)
                        .take_while(|touch| touch.closeness == closeness)
                };
                let wrote = closest().any(|touch| touch.op.writes());
                let last = closest().filter_map(|touch| touch.time).max().unwrap_or(i64::MIN);
                ((closeness, Reverse(wrote), view.key_at(last, owner)), group)
            });
            let (groups, next) = self.paging.cut('b', keyed.collect())?;
            let results =
                groups.into_iter().map(|group| describe(view, group, &touches.paths)).collect();
            Ok(FileSessions { page: view.page(results, next), elsewhere, other_folders })
        })
    }
}

/// The folders other than this repository's in which `relative` was touched.
fn other_folders(found: &[(Owner, &Touch)], paths: &[String], relative: &str) -> Vec<String> {
    let mut owners = BTreeMap::<_, HashSet<_>>::new();
    for (owner, touch) in found.iter().filter(|(_, touch)| touch.closeness == Closeness::SameEnding)
    {
        let path = &paths[touch.path.get()];
        if let Some(folder) =
            slashed(path).strip_suffix(relative).and_then(|rest| rest.strip_suffix('/'))
        {
            owners.entry(&path[..folder.len()]).or_default().insert(owner);
        }
    }
    let mut folders: Vec<_> = owners.into_iter().collect();
    folders.sort_by_key(|(_, owners)| Reverse(owners.len()));
    folders.into_iter().take(MAX_OTHER_FOLDERS).map(|(folder, _)| folder.to_owned()).collect()
}

fn describe(view: &View<'_>, group: &[(Owner, &Touch)], all_paths: &[String]) -> FileSession {
    let (owner, _) = group[0];
    let touches = || group.iter().map(|&(_, touch)| touch);
    let firsts = group.chunk_by(|(_, a), (_, b)| a.path == b.path).map(|same| same[0].1);
    let mut paths: Vec<_> =
        firsts.map(|touch| (touch.closeness, &all_paths[touch.path.get()])).collect();
    paths.sort_unstable();
    paths.dedup_by_key(|&mut (_, path)| path);
    let writes = touches().filter(|touch| touch.op.writes()).count();
    let of_children = touches().filter(|touch| view.session_of(touch.source) != owner.0);
    let via = of_children
        .max_by_key(|touch| (touch.time, touch.source))
        .and_then(|touch| view.via(owner, touch.source));
    FileSession {
        session_id: view.id(owner).to_owned(),
        session_key: view.key(owner),
        agent: view.agent(owner),
        title: view.title(owner),
        cwd: view.cwd(owner).map(str::to_owned),
        paths: paths.into_iter().map(|(_, path)| path.clone()).collect(),
        reads: group.len() - writes,
        writes,
        last_timestamp: timestamp(touches().filter_map(|touch| touch.time).max()),
        via: via.as_ref().map(|key| key.id().to_owned()),
        via_key: via,
    }
}
