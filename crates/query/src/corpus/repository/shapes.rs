//! A repository's worktrees on this machine.
//!
//! Live ones are read from `.git`. Deleted ones are known by the shapes that agents and worktree
//! tools give their paths.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use sidx_transcript::{
    Worktrees,
    paths::{self, home_of, strip_folder},
    worktrees,
};

use crate::{
    corpus::{ix::SessionIx, view::View},
    git::dir::GitDir,
    local::slashed,
};

/// A folder inside a repository that holds its worktrees.
#[derive(Clone, Copy)]
struct Holder {
    folder: &'static str,
    /// A worktree's name there can have several components, as a branch's can.
    may_nest: bool,
}

/// The folders in which agents, people and worktree tools keep worktrees inside a repository.
static INNER_HOLDERS: LazyLock<Vec<Holder>> = LazyLock::new(|| {
    let of_agents = worktrees().filter_map(|place| match place {
        Worktrees::Inside(folder) => Some(folder),
        Worktrees::Apart(_) => None,
    });
    let flat = of_agents.chain([".conductor"]).map(|folder| Holder { folder, may_nest: false });
    let nested = [".worktrees", ".worktree", ".trees", ".wt"]
        .map(|folder| Holder { folder, may_nest: true });
    flat.chain(nested).collect()
});

/// Where a repository's worktrees are, or may have been.
pub(super) struct Shapes {
    /// The worktree from which the repository was found.
    pub(super) root: PathBuf,
    /// Every live worktree, with forward slashes, longest first.
    worktrees: Vec<String>,
    /// Path prefixes that are followed by a worktree's name, for worktrees kept outside the
    /// repository.
    outer_holders: Vec<String>,
    /// The folder that holds the main worktree; `name` is that worktree's name.
    pub(super) parent: String,
    pub(super) name: String,
}

impl Shapes {
    /// Those of the repository `git`, or else of a plain `folder`.
    pub(super) fn new(folder: &Path, git: Option<&GitDir>) -> Self {
        let root = git.map_or(folder, |git| &git.root).to_owned();
        let main = &git.map_or_else(|| root.clone(), GitDir::main_worktree);
        let linked = git.into_iter().flat_map(GitDir::linked_worktrees);
        let all = linked.chain([root.clone(), main.clone()]).chain(root.canonicalize());
        let mut worktrees: Vec<_> = all.map(|path| slashed(&path.to_string_lossy())).collect();
        worktrees.sort_by_key(|path| std::cmp::Reverse(path.len()));

        let name = git.and(main.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        let parent = slashed(&main.parent().unwrap_or(main).to_string_lossy())
            .trim_end_matches('/')
            .to_owned();
        let holders = ["worktrees", ".worktrees", "wt", "conductor/workspaces"]
            .map(|holder| format!("/{holder}/{name}/"));
        let siblings = [".", "-", "_"].map(|joint| format!("{parent}/{name}{joint}worktrees/"));
        let outer_holders =
            holders.into_iter().chain(siblings).filter(|_| !name.is_empty()).collect();
        Self { root, worktrees, outer_holders, parent, name }
    }

    /// The repository-relative form of a path on this machine, if it is in the repository.
    pub(super) fn relative<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.worktrees.iter().find_map(|worktree| strip_folder(path, worktree))
    }

    /// The repository-relative form of a path that `session` recorded, if it is in a worktree.
    pub(super) fn locate(
        &self,
        view: &View<'_>,
        session: SessionIx,
        recorded: &str,
    ) -> Option<String> {
        let path = view.scope.localize(recorded);
        // Another user's repository of the same name is another repository.
        let is_ours = || {
            home_of(&path).map(paths::identity) == home_of(&self.parent).map(paths::identity)
                && !self.name.is_empty()
        };
        let after =
            |marker: &str| Some(&path[path.find(marker).filter(|_| is_ours())? + marker.len()..]);
        let (rest, may_nest) = if let Some(rest) = self.relative(&path) {
            let holder = INNER_HOLDERS
                .iter()
                .find_map(|holder| Some((strip_folder(rest, holder.folder)?, holder.may_nest)));
            // Without its dot, such a folder holds worktrees only if the session worked in one.
            let sat_there = || {
                view.cwd(session).is_some_and(|cwd| {
                    self.relative(&view.scope.localize(cwd))
                        .is_some_and(|cwd| cwd.starts_with("worktrees/"))
                })
            };
            let holder = holder
                .or_else(|| Some((strip_folder(rest, "worktrees").filter(|_| sat_there())?, true)));
            let Some(inside) = holder else { return Some(rest.to_owned()) };
            inside
        } else if let Some(rest) = self.outer_holders.iter().find_map(|holder| after(holder)) {
            (rest, true)
        } else if let Some(rest) = self.in_sibling(view, session, &path) {
            return Some(rest.to_owned());
        } else {
            let apart = worktrees().find_map(|place| match place {
                Worktrees::Apart(folder) => after(&format!("/{folder}/")),
                Worktrees::Inside(_) => None,
            });
            let (_id, rest) = apart?.split_once('/')?;
            return strip_folder(rest, &self.name).map(str::to_owned);
        };

        // What is left starts with the worktree's name.
        let by_branch = view
            .branches(session)
            .filter(|_| may_nest)
            .filter_map(|branch| strip_folder(rest, branch));
        let (_, inside) = rest.split_once('/').unwrap_or_default();
        let (second, deeper) = inside.split_once('/').unwrap_or((inside, ""));
        // If the session worked two levels down, in a folder that the repository lacks, the
        // worktree's name has both components.
        let sat_deeper = || {
            let cwd = view.scope.localize(view.cwd(session).unwrap_or_default());
            strip_folder(&cwd, &path[..path.len() - deeper.len()]).is_some()
                && !self.root.join(second).exists()
        };
        let by_place = || if may_nest && sat_deeper() { deeper } else { inside };
        Some(by_branch.min_by_key(|rest| rest.len()).unwrap_or_else(by_place).to_owned())
    }

    /// The repository-relative form of `path` in a removed sibling worktree such as `../app-fix`,
    /// which is recognised by the session's branch.
    fn in_sibling<'p>(
        &self,
        view: &View<'_>,
        session: SessionIx,
        path: &'p str,
    ) -> Option<&'p str> {
        let beside = strip_folder(path, &self.parent).filter(|_| !self.name.is_empty())?;
        let (folder, rest) = beside.split_once('/').unwrap_or((beside, ""));
        let label =
            folder.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix(['-', '_', '.']))?;
        let is_named = |branch: &str| {
            branch.rsplit('/').next() == Some(label) || branch.replace('/', "-") == label
        };
        (view.branches(session).any(is_named) && !Path::new(&self.parent).join(folder).exists())
            .then_some(rest)
    }
}

/// A path with any worktree inside its repository taken out, for grouping with no repository at
/// hand.
pub(crate) fn without_worktree(view: &View<'_>, session: SessionIx, recorded: &str) -> String {
    let path = view.scope.localize(recorded);
    let Some((repository, rest)) = split_at_holder(&path) else { return path };
    let by_branch = view.branches(session).find_map(|branch| strip_folder(rest, branch));
    let inside = by_branch.unwrap_or(rest.split_once('/').unwrap_or_default().1);
    format!("{repository}{inside}").trim_end_matches('/').to_owned()
}

/// For a path in a worktree inside its repository: that repository with a final slash, and the path
/// from the worktree's name on.
fn split_at_holder(path: &str) -> Option<(&str, &str)> {
    path.match_indices("/.").find_map(|(at, _)| {
        let (repository, rest) = path.split_at(at + 1);
        Some((
            repository,
            INNER_HOLDERS.iter().find_map(|holder| strip_folder(rest, holder.folder))?,
        ))
    })
}

/// A short name for the project that a session worked on, given its working directory. For a
/// worktree inside a repository, this is the repository's name.
pub fn project_name(cwd: &str) -> &str {
    paths::file_name(
        split_at_holder(cwd).map_or(cwd, |(repository, _)| repository.trim_end_matches('/')),
    )
}
