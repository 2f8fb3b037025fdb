use std::{cmp::Reverse, path::PathBuf};

use foldhash::{HashMap, HashSet};
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Action, Agent, SessionKey, Timestamp, paths};

use super::query::Query;
use crate::{
    corpus::{
        filter::Filter,
        ix::{Owner, PathIx, SessionIx},
        owners::Owners,
        page::{Page, Paging},
        repository::Repository,
        touches::{Touches, standing_in},
        view::{View, timestamp},
    },
    error::Result,
    local::slashed,
};

request! {
    /// Finds the sessions that read or wrote the same files as a given session. Rare files count
    /// most.
    #[derive(Default)]
    pub struct RelatedQuery {
        /// The session's key, its id, or a unique prefix of its id.
        #[setters(into)]
        pub session: String,
        /// A folder in the repository whose worktrees and clones count as one; by default, the working
        /// directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Which sessions to look at.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(RelatedQuery.session);
paged!(RelatedQuery);

/// A session that shares files with another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct RelatedSession {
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
    /// The files that both sessions touched, the rarest first and scratch files last.
    pub shared_files: Vec<String>,
    /// The sum over the shared files of 1 / n, where n other sessions touched the file. Scratch
    /// files, which lie in a temporary folder and outside the session's project, add nothing.
    pub score: f64,
}

impl Query for RelatedQuery {
    type Answer = Page<RelatedSession>;

    fn served() -> Self {
        Self::default().limit(20)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let repository = Repository::at(&standing_in(self.folder.as_deref()));
        Ok(move |view: &View<'_>| {
            let own: HashSet<_> = view.with_descendants(view.resolve(&self.session)?).collect();
            let owners = Owners::new(view, &self.filter)?;
            let view = &view
                .among(|session| own.contains(&session) || owners.of_session(session).is_some())?;
            let touches = Touches::all(view)?;
            let files = touches.list.iter().filter(|touch| touch.op.action() != Action::Search);
            let pairs: HashSet<_> =
                files.map(|touch| (touch.path, view.session_of(touch.source))).collect();
            let locator = repository.locator(view);
            let file = |&(path, session): &(PathIx, SessionIx)| {
                locator.unify(session, &touches.paths[path])
            };
            let (ours, theirs): (Vec<_>, Vec<_>) =
                pairs.into_iter().partition(|(_, session)| own.contains(session));
            let mut others: HashMap<String, HashSet<Owner>> = ours
                .iter()
                .map(|pair| Ok((file(pair)?, HashSet::default())))
                .collect::<Result<_>>()?;
            let lasting: HashSet<_> = ours
                .iter()
                .filter(|&&(path, session)| !is_scratch(&touches.paths[path], view.cwd(session)))
                .map(file)
                .collect::<Result<_>>()?;
            let name = |&(path, _): &(PathIx, SessionIx)| {
                paths::file_name(&touches.paths[path]).to_lowercase()
            };
            let names: HashSet<_> = ours.iter().map(name).collect();
            for pair in theirs.iter().filter(|pair| names.contains(&name(pair))) {
                if let Some(others) = others.get_mut(&file(pair)?) {
                    others.extend(owners.of_session(pair.1));
                }
            }
            let mut shared: HashMap<Owner, Vec<SharedFile<'_>>> = HashMap::default();
            for (path, others) in &others {
                let file = SharedFile {
                    is_scratch: !lasting.contains(path),
                    n_sessions: others.len(),
                    path,
                };
                others.iter().for_each(|&owner| shared.entry(owner).or_default().push(file));
            }
            let keyed = shared.into_iter().map(|(owner, mut files)| {
                files.sort_unstable();
                let score: f64 = files.iter().map(SharedFile::weight).sum();
                ((Reverse(score.to_bits()), owners.key(view, owner)), (owner, files, score))
            });
            let (page, next) = self.paging.cut('r', keyed.collect())?;
            let results = page.into_iter().map(|(owner, files, score)| RelatedSession {
                session_id: view.id(owner).to_owned(),
                session_key: view.key(owner),
                agent: view.agent(owner),
                title: view.title(owner),
                cwd: view.cwd(owner).map(str::to_owned),
                ended_at: timestamp(Some(owners.last_active(owner))),
                shared_files: files.into_iter().map(|file| file.path.to_owned()).collect(),
                score,
            });
            Ok(view.page(results.collect(), next))
        })
    }
}

/// Ordered as the files are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SharedFile<'a> {
    is_scratch: bool,
    n_sessions: usize,
    path: &'a str,
}

impl SharedFile<'_> {
    fn weight(&self) -> f64 {
        if self.is_scratch { 0.0 } else { 1.0 / self.n_sessions as f64 }
    }
}

/// Whether a file lies in a temporary folder, and not in a project there that has `cwd`. Unrelated
/// sessions pick the same names for such files, and each name is rare enough to outweigh real ones.
fn is_scratch(path: &str, cwd: Option<&str>) -> bool {
    temporary_entry(path).is_some_and(|entry| cwd.and_then(temporary_entry) != Some(entry))
}

/// The first name under a temporary folder, if `path` is in one. The path may be another system's,
/// so this machine's own setting says nothing.
fn temporary_entry(path: &str) -> Option<String> {
    let path = slashed(path).to_lowercase();
    let names: Vec<_> = path.strip_prefix("/private").unwrap_or(&path).split('/').collect();
    match names[..] {
        ["", "tmp", entry, ..]
        | ["", "var", "tmp", entry, ..]
        | ["", "var", "folders", _, _, "t", entry, ..]
        | [_, "windows", "temp", entry, ..]
        | [_, "users", _, "appdata", "local", "temp", entry, ..] => Some(entry.to_owned()),
        _ => None,
    }
}
