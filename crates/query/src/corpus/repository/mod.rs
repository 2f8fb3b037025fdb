//! One identity for a file, in whichever worktree or clone of its repository it was touched.
//!
//! [`shapes`] knows the worktrees on this machine. The [`examiner`] weighs all other folders, by what
//! Git showed in their [`visits`] and by the [`likeness`] of their files. [`clones`] judges each
//! path by the [`votes`] that come of that.

mod clones;
mod examiner;
pub(crate) mod likeness;
pub(crate) mod shapes;
pub(crate) mod visits;
mod votes;

use std::{cell::OnceCell, path::Path};

use sidx_transcript::paths::strip_folder;

use self::{
    clones::{Clones, Verdict},
    examiner::Examiner,
    shapes::{Shapes, without_worktree},
    visits::Proof,
};
use super::{ix::SessionIx, view::View};
use crate::{error::Result, git::dir::GitDir, local::slashed};

/// A Git repository, or a plain folder if it is in none.
pub(crate) struct Repository {
    pub(crate) git: Option<GitDir>,
    shapes: Shapes,
    /// For a submodule: its superproject, and its path in that.
    outer: Option<(Box<Self>, String)>,
}

impl Repository {
    /// The repository that the absolute `folder` is in.
    pub(crate) fn at(folder: &Path) -> Self {
        Self::new(folder, GitDir::find(folder))
    }

    fn new(folder: &Path, git: Option<GitDir>) -> Self {
        let outer = git.as_ref().and_then(|git| {
            let outer = Self::new(folder, Some(git.superproject()?));
            let inside = outer.relative(&slashed(&git.root.to_string_lossy()))?.to_owned();
            Some((Box::new(outer), inside))
        });
        Self { shapes: Shapes::new(folder, git.as_ref()), git: git.filter(GitDir::is_real), outer }
    }

    /// The top of the worktree from which the repository was found.
    pub(crate) fn root(&self) -> &Path {
        &self.shapes.root
    }

    /// The repository-relative form of a path on this machine, if it is in the repository.
    pub(crate) fn relative<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.shapes.relative(path)
    }

    pub(crate) fn locator<'a>(&'a self, view: &'a View<'a>) -> Locator<'a> {
        Locator {
            repository: self,
            view,
            born: self.git.as_ref().and_then(GitDir::born),
            former: &[],
            clones: OnceCell::new(),
            outer: self
                .outer
                .as_ref()
                .map(|(outer, inside)| (Box::new(outer.locator(view)), &**inside)),
        }
    }
}

/// Finds the paths that one view's sessions recorded in a repository.
pub(crate) struct Locator<'a> {
    pub(crate) repository: &'a Repository,
    pub(crate) view: &'a View<'a>,
    born: Option<i64>,
    former: &'a [(String, String)],
    /// Most queries in a repository's only clone never need these.
    clones: OnceCell<Clones<'a>>,
    outer: Option<(Box<Self>, &'a str)>,
}

/// Where a recorded path is.
pub(crate) enum Place {
    /// In the repository, at this path from its top.
    Inside(String, Proof),
    /// In a folder that held another repository at the time.
    Other,
    Unknown,
}

impl<'a> Locator<'a> {
    /// Also counts these as the repository's files, each with some of its text. They are those of an
    /// earlier commit, or a file's former names.
    pub(crate) fn knowing(self, former: &'a [(String, String)]) -> Self {
        Self { former, ..self }
    }

    /// The repository-relative form of a path that `session` recorded, if it is in the repository.
    pub(crate) fn locate(&self, session: SessionIx, recorded: &str) -> Result<Option<String>> {
        Ok(match self.place(session, recorded)? {
            Place::Inside(relative, _) => Some(relative),
            Place::Other | Place::Unknown => None,
        })
    }

    pub(crate) fn place(&self, session: SessionIx, recorded: &str) -> Result<Place> {
        let Self { repository, view, .. } = *self;
        let local = repository.shapes.locate(view, session, recorded);
        let is_aliased = view.scope.is_aliased(recorded);
        let as_it_seems =
            |proof| local.clone().map_or(Place::Unknown, |relative| Place::Inside(relative, proof));
        let Some(git) = repository.git.as_ref().filter(|_| !is_aliased) else {
            return Ok(as_it_seems(if is_aliased { Proof::Alias } else { Proof::Worktree }));
        };
        let path = without_worktree(view, session, recorded);
        // A folder may have held another repository before this one, but not since.
        let is_since = self
            .born
            .zip(view.sessions[session].period)
            .is_some_and(|(born, [_, end])| born <= end);
        if is_since && local.is_some() && repository.relative(&path).is_some() {
            return Ok(as_it_seems(Proof::Worktree));
        }
        let clones = self.clones.get_or_init(|| {
            Clones::new(view, Examiner::new(&repository.shapes, git, view, self.former))
        });
        let local_root = local.as_ref().and_then(|relative| path.strip_suffix(relative));
        let place = match clones.judge(session, &path, local_root)? {
            Verdict::Other => Place::Other,
            Verdict::Ours(root, proof) if local.is_none() => {
                Place::Inside(strip_folder(&path, &root).unwrap_or_default().to_owned(), proof)
            }
            _ => as_it_seems(Proof::Worktree),
        };
        if let (Place::Other | Place::Unknown, Some((outer, inside))) = (&place, &self.outer)
            && let Place::Inside(relative, proof) = outer.place(session, recorded)?
            && let Some(relative) = strip_folder(&relative, inside)
        {
            return Ok(Place::Inside(relative.to_owned(), proof));
        }
        Ok(place)
    }

    /// One name for a recorded path, whichever of the repository's worktrees or clones it is in.
    pub(crate) fn unify(&self, session: SessionIx, recorded: &str) -> Result<String> {
        let Shapes { parent, name, .. } = &self.repository.shapes;
        Ok(match if name.is_empty() { None } else { self.locate(session, recorded)? } {
            Some(relative) => {
                format!("{parent}/{name}/{relative}").trim_end_matches('/').to_owned()
            }
            None => without_worktree(self.view, session, recorded),
        })
    }
}
