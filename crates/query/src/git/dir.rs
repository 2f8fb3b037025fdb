//! What a repository's own files say. Reading them costs a hundredth of starting `git`.

use std::{
    fs,
    hash::{Hash, Hasher},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use sidx_transcript::paths::{self, resolve};

/// One worktree of a Git repository.
#[derive(Clone)]
pub(crate) struct GitDir {
    /// The top of the worktree.
    pub(crate) root: PathBuf,
    /// The worktree's own Git folder, and the one that all the worktrees share.
    own: PathBuf,
    common: PathBuf,
}

impl GitDir {
    /// The worktree that the absolute `folder` is in.
    pub(crate) fn find(folder: &Path) -> Option<Self> {
        // Another system's absolute path is relative here, and would lead to the working directory.
        let is_foreign = folder.is_relative() && paths::is_windows(&folder.to_string_lossy());
        let roots = || folder.ancestors().filter(|root| !is_foreign && root.join(".git").exists());
        let real = roots().find(|root| !is_empty(&root.join(".git")));
        if real.is_none()
            && !is_foreign
            && ["HEAD", "objects", "refs"].iter().all(|name| folder.join(name).exists())
        {
            let bare = folder.to_owned();
            return Some(Self { root: bare.clone(), own: bare.clone(), common: bare });
        }
        let root = real.or_else(|| roots().next())?;
        let own = follow(&root.join(".git"), "gitdir:").unwrap_or_else(|| root.join(".git"));
        let common = follow(&own.join("commondir"), "").unwrap_or_else(|| own.clone());
        Some(Self { root: root.to_owned(), own, common })
    }

    /// Whether Git has anything here. A sandbox may leave an empty `.git` in any folder that it guards.
    pub(crate) fn is_real(&self) -> bool {
        !is_empty(&self.own)
    }

    /// Whether both are worktrees of one repository. Either may have been reached through a link.
    pub(crate) fn shares_repository(&self, other: &Self) -> bool {
        let real = |git: &Self| git.common.canonicalize().unwrap_or_else(|_| git.common.clone());
        self.common == other.common || real(self) == real(other)
    }

    /// Whether `HEAD` is a branch that has no commit yet.
    pub(super) fn is_unborn(&self) -> bool {
        let [head, packed] = [self.own.join("HEAD"), self.common.join("packed-refs")]
            .map(|file| fs::read_to_string(file).unwrap_or_default());
        head.strip_prefix("ref:").map(str::trim).is_some_and(|branch| {
            // A reftable leaves a placeholder in `HEAD`.
            !branch.ends_with(".invalid")
                && !self.common.join(branch).exists()
                && !packed.lines().any(|line| line.ends_with(branch))
        })
    }

    pub(super) fn is_partial(&self) -> bool {
        self.settings("remote", "promisor").iter().any(|value| value == "true")
    }

    /// The main worktree, or this one if the repository does not say where that is.
    pub(crate) fn main_worktree(&self) -> PathBuf {
        let usual = self.common.parent().filter(|_| self.common.ends_with(".git"));
        // A submodule's Git folder lies inside its superproject's.
        let configured = || {
            Some(resolve(self.settings("core", "worktree").first()?, self.common.to_str()).into())
        };
        usual.map(Path::to_owned).or_else(configured).unwrap_or_else(|| self.root.clone())
    }

    pub(crate) fn linked_worktrees(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten();
        entries.filter_map(|entry| {
            Some(follow(&entry.path().join("gitdir"), "")?.parent()?.to_owned())
        })
    }

    /// The worktree of which this one is a submodule.
    pub(crate) fn superproject(&self) -> Option<Self> {
        let outer = Self::find(self.root.parent().filter(|_| !self.own.ends_with(".git"))?)?;
        self.own.starts_with(outer.own.join("modules")).then_some(outer)
    }

    /// The URLs of the remotes, some of which may be folders.
    pub(crate) fn remotes(&self) -> Vec<String> {
        self.settings("remote", "url")
    }

    /// When the repository was made or cloned, in milliseconds, if the file system knows.
    pub(crate) fn born(&self) -> Option<i64> {
        let age = self.common.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
        age.as_millis().try_into().ok()
    }

    /// The commits at which a shallow clone's history is cut off.
    pub(crate) fn shallow_ends(&self) -> Vec<String> {
        let list = fs::read_to_string(self.common.join("shallow")).unwrap_or_default();
        list.lines().map(str::to_owned).collect()
    }

    /// Hashes what changes whenever `HEAD` moves, or commits arrive.
    pub(super) fn hash_state(&self, hasher: &mut impl Hasher) {
        let head = fs::read_to_string(self.own.join("HEAD")).unwrap_or_default();
        let branch = head.strip_prefix("ref:").map(|name| self.common.join(name.trim()));
        (&head, branch.and_then(|file| fs::read(file).ok())).hash(hasher);
        let own = ["FETCH_HEAD", "reftable/tables.list"].map(|name| self.own.join(name));
        let common = ["objects", "objects/pack", "packed-refs", "reftable/tables.list", "shallow"];
        for path in own.into_iter().chain(common.map(|name| self.common.join(name))) {
            path.metadata().ok().map(|meta| (meta.len(), meta.modified().ok())).hash(hasher);
        }
    }

    /// The values of a key in every section of one kind, in the repository's own configuration.
    fn settings(&self, section: &str, key: &str) -> Vec<String> {
        let text = fs::read_to_string(self.common.join("config")).unwrap_or_default();
        let (mut values, mut is_inside) = (Vec::new(), false);
        for line in text.lines().map(str::trim) {
            if let Some(heading) = line.strip_prefix('[') {
                is_inside = heading.split([' ', ']']).next() == Some(section);
            } else if let Some((name, value)) = line.split_once('=')
                && is_inside
                && name.trim_end() == key
            {
                values.push(value.trim().trim_matches('"').replace(r"\\", "/"));
            }
        }
        values
    }
}

fn is_empty(folder: &Path) -> bool {
    !folder.join("HEAD").exists()
        && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

/// The path that a file of Git's holds after `prefix`.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let target = fs::read_to_string(file).ok()?;
    Some(resolve(target.trim().strip_prefix(prefix)?.trim(), file.parent()?.to_str()).into())
}
