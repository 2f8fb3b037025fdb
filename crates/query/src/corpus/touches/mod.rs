//! Finds the accesses to a file, however the user spelled it, and back through its renames.

mod renames;

use std::{
    env,
    path::{Path, PathBuf},
};

use sidx_projector::Op;
use sidx_store::{PathPattern, PathPosting, SpanId, fold_path};
use sidx_transcript::{Outcome, paths};

use super::{
    ix::{PathIx, SessionIx, SourceIx},
    repository::{Locator, Repository},
    view::View,
};
use crate::{
    error::{Error, Result},
    git::{commit::FormerName, dir::GitDir},
    local::{expand_home, slashed, unify_spellings},
};

const MAX_PATH_BYTES: usize = 4096;

/// How closely a recorded path matches the one that was asked for, best first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Closeness {
    /// The same file, in any worktree or clone.
    Same,
    /// A path that ends in the same whole components.
    SameEnding,
    /// Any other path that contains the text.
    Partial,
}

/// A path as the user typed it, and the file that it names from their working directory.
pub(crate) struct NamedFile {
    pub(crate) repository: Repository,
    /// The line that was typed after the path.
    pub(crate) line: Option<usize>,
    /// The text without a line number or any leading `./`, `../` or `~/`, folded.
    text: String,
    /// Whether the text began with `./`, `../` or `~/`, and so locates a file rather than being a
    /// fragment of a path.
    is_anchored: bool,
    pub(crate) file: Identity,
}

/// One file, as paths with forward slashes.
#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) absolute: String,
    /// The file's path relative to its repository, if it is in one.
    pub(crate) relative: Option<String>,
}

/// One access that did not fail.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub(crate) source: SourceIx,
    pub(crate) ordinal: u32,
    pub(crate) op: Op,
    pub(crate) time: Option<i64>,
    /// The index of the accessed path in [`Touches::paths`].
    pub(crate) path: PathIx,
    pub(crate) closeness: Closeness,
}

#[derive(Clone, Default)]
pub(crate) struct Touches {
    pub(crate) list: Vec<Touch>,
    /// Resolved paths, perhaps with repeats.
    pub(crate) paths: Vec<String>,
}

impl NamedFile {
    /// Parses a typed path. A relative one is taken from `folder`; by default, the working
    /// directory.
    pub(crate) fn new(typed: &str, folder: Option<&Path>) -> Result<Self> {
        if typed.trim().is_empty() || typed.len() > MAX_PATH_BYTES {
            return Err(Error::invalid(format!("a path must have 1 to {MAX_PATH_BYTES} bytes")));
        }
        let (typed, line) = match split_line_number(typed) {
            (_, Some(_)) if standing_in(folder).join(typed).exists() => (typed, None),
            split => split,
        };
        // A Windows path is resolved as it was typed, where a share cannot be taken for a Unix path.
        let typed =
            if paths::is_windows(typed) { paths::resolve(typed, None) } else { typed.to_owned() };
        let is_resolved = paths::is_windows(&typed);
        let typed = slashed(&typed);
        let folder = standing_in(folder);
        let resolve =
            || slashed(&paths::resolve(&expand_home(&typed), Some(&folder.to_string_lossy())));
        let absolute = if is_resolved { typed.clone() } else { resolve() };
        let mut text = &*typed;
        while let Some(rest) =
            [".", "..", "~"].iter().find_map(|lead| paths::strip_folder(text, lead))
        {
            text = rest;
        }
        // The file's own repository counts, which may not be that of the working directory.
        let repository = Repository::at(Path::new(&absolute).parent().unwrap_or(&folder));
        let file =
            Identity { relative: repository.relative(&absolute).map(str::to_owned), absolute };
        Ok(Self {
            repository,
            line,
            is_anchored: text.len() < typed.len(),
            text: fold_path(text),
            file,
        })
    }

    /// All matching accesses, each with its closeness. With `former_names`, also those to the file under
    /// these, and under the names that it had before recorded renames.
    pub(crate) fn touches(
        &self,
        locator: &Locator<'_>,
        former_names: Option<&[FormerName]>,
    ) -> Result<Touches> {
        // Copies in other worktrees share only the end of a whole path.
        let is_whole = self.is_anchored || paths::is_absolute(&self.text);
        // So do those in a clone of a submodule, if the path was typed from outside that.
        let is_from_outside = self.repository.git.is_some()
            && self
                .file
                .relative
                .as_ref()
                .is_some_and(|own| own.len() < self.text.trim_matches('/').len());
        // No recorded path has such steps.
        let is_untidy = ["//", "/./", "/../"].iter().any(|step| self.text.contains(step));
        let is_whole = is_whole || is_from_outside || is_untidy;
        let needle = if is_whole { paths::file_name(&self.file.absolute) } else { &self.text };
        let whole = if self.is_anchored { &fold_path(&self.file.absolute) } else { &self.text };
        let ending = self.text.trim_matches('/');
        let mut touches = Touches::default();
        touches.gather(
            locator.view,
            PathPattern::Containing(needle),
            |_| true,
            |recorded| {
                let folded = fold_path(recorded);
                let lead = folded.strip_suffix(ending).filter(|_| !ending.is_empty());
                let has_same_ending =
                    lead.is_some_and(|lead| lead.is_empty() || lead.ends_with('/'));
                let is_partial = !is_whole
                    || folded.contains(whole)
                    || paths::strip_folder(recorded, &self.file.absolute).is_some();
                let fallback = if has_same_ending {
                    Some(Closeness::SameEnding)
                } else {
                    is_partial.then_some(Closeness::Partial)
                };
                move |session, recorded: &str| {
                    Ok(self
                        .file
                        .is_at(locator, session, recorded)?
                        .then_some(Closeness::Same)
                        .or(fallback))
                }
            },
        )?;
        if let Some(former_names) = former_names {
            self.follow(locator, former_names, &mut touches)?;
        }
        Ok(touches)
    }

    /// The file's Git repository, and its path in that.
    pub(crate) fn in_git(&self) -> Option<(&GitDir, &str)> {
        self.repository
            .git
            .as_ref()
            .zip(self.file.relative.as_deref().filter(|path| !path.is_empty()))
    }

    /// Like [`NamedFile::touches`], for a query that has no other use for a locator.
    pub(crate) fn touches_in(
        &self,
        view: &View<'_>,
        former_names: Option<&[FormerName]>,
    ) -> Result<Touches> {
        let former = self.under_names(former_names.unwrap_or_default());
        self.touches(&self.repository.locator(view).knowing(&former), former_names)
    }

    /// Like [`NamedFile::touches`], but `./x` means that file. Other paths with the same ending are
    /// returned only if nothing has touched it.
    pub(crate) fn matches(
        &self,
        view: &View<'_>,
        former_names: Option<&[FormerName]>,
    ) -> Result<Touches> {
        let mut touches = self.touches_in(view, former_names)?;
        if self.is_anchored
            && touches.list.iter().any(|touch| touch.closeness != Closeness::SameEnding)
        {
            touches.list.retain(|touch| touch.closeness != Closeness::SameEnding);
        }
        Ok(touches)
    }
}

impl Identity {
    /// The file at a path from the top of a repository.
    pub(crate) fn inside(repository: &Repository, relative: &str) -> Self {
        let absolute = slashed(&repository.root().join(relative).to_string_lossy());
        Self { absolute, relative: Some(relative.to_owned()) }
    }

    /// Whether this is the file at a path that `session` recorded.
    fn is_at(&self, locator: &Locator<'_>, session: SessionIx, recorded: &str) -> Result<bool> {
        let ignores_case = paths::is_windows(recorded) || paths::is_windows(&self.absolute);
        let equal = |a: &str, b: &str| a == b || (ignores_case && paths::is_same_caseless(a, b));
        Ok(equal(paths::file_name(recorded), paths::file_name(&self.absolute))
            && match &self.relative {
                Some(relative) => {
                    locator.locate(session, recorded)?.is_some_and(|own| equal(&own, relative))
                }
                None => paths::is_same(&locator.view.scope.localize(recorded), &self.absolute),
            })
    }
}

impl Touches {
    /// Adds the accesses up to `until` to one file.
    pub(crate) fn gather_same(
        &mut self,
        locator: &Locator<'_>,
        file: &Identity,
        until: i64,
        closeness: Closeness,
    ) -> Result<()> {
        self.gather_same_if(locator, file, closeness, |posting| posting.time <= Some(until))
    }

    /// Adds the accesses to one file that `is_wanted` accepts. It is asked first, since telling
    /// whether a path is that file may take comparing its session's files.
    fn gather_same_if(
        &mut self,
        locator: &Locator<'_>,
        file: &Identity,
        closeness: Closeness,
        is_wanted: impl Fn(&PathPosting) -> bool,
    ) -> Result<()> {
        let pattern = PathPattern::Ending(paths::file_name(&file.absolute));
        self.gather(locator.view, pattern, is_wanted, |_| {
            move |session, recorded: &str| {
                Ok(file.is_at(locator, session, recorded)?.then_some(closeness))
            }
        })
    }

    /// Every access to any path.
    pub(crate) fn all(view: &View<'_>) -> Result<Self> {
        let mut touches = Self::default();
        touches.gather(
            view,
            PathPattern::Containing(""),
            |_| true,
            |_| |_, _: &str| Ok(Some(Closeness::Partial)),
        )?;
        unify_spellings(&mut touches.paths);
        Ok(touches)
    }

    /// Adds the accesses to matching paths that `is_wanted` accepts. Given a path, `judge` says how
    /// close it is in each session.
    fn gather<J: Fn(SessionIx, &str) -> Result<Option<Closeness>>>(
        &mut self,
        view: &View<'_>,
        pattern: PathPattern<'_>,
        is_wanted: impl Fn(&PathPosting) -> bool,
        judge: impl Fn(&str) -> J,
    ) -> Result<()> {
        let (catalog, mut failure) = (view.reader.catalog, None);
        for (segment, reader) in (0..).zip(view.reader.segments()) {
            view.check_cancel()?;
            reader.paths(pattern, |resolved, postings| {
                // Hits on a path would spell out a secret in it.
                if view.guard().is_some_and(|guard| guard.mask(resolved) != resolved) {
                    return;
                }
                let (closeness_in, path, len) =
                    (judge(resolved), PathIx::new(self.paths.len()), self.list.len());
                let mut last = (None, None);
                for posting in postings.filter(&is_wanted) {
                    let (span, op) = (SpanId { segment, record: posting.record }, Op(posting.op));
                    let Some(number) = view.sessions.source_of(span) else { continue };
                    let (source, ordinal, time) =
                        (&view.sessions.sources[number], posting.ordinal, posting.time);
                    let is_stale = posting.provisional && catalog.node(source.node).latest != span;
                    if is_stale
                        || op.outcome() == Outcome::Failed
                        || view.credit.is_copy(number, ordinal)
                    {
                        continue;
                    }
                    if last.0 != Some(source.session) {
                        let closeness = closeness_in(source.session, resolved)
                            .map_err(|error| failure = Some(error));
                        last = (Some(source.session), closeness.unwrap_or_default());
                    }
                    self.list.extend(last.1.map(|closeness| Touch {
                        source: number,
                        ordinal,
                        op,
                        time,
                        path,
                        closeness,
                    }));
                }
                if self.list.len() > len {
                    self.paths.push(resolved.to_owned());
                }
            })?;
        }
        failure.map_or(Ok(()), Err)
    }
}

/// The folder that relative paths are taken from: `folder`, or else the working directory.
pub(crate) fn standing_in(folder: Option<&Path>) -> PathBuf {
    folder.map_or_else(env::current_dir, std::path::absolute).unwrap_or_default()
}

/// Splits off the `:12`, `:12:3` or `#L12` that compilers and editors add.
fn split_line_number(mut path: &str) -> (&str, Option<usize>) {
    let mut line = None;
    for marker in ["#L", ":", ":"] {
        if let Some((rest, number)) = path.strip_suffix(':').unwrap_or(path).rsplit_once(marker)
            && !rest.is_empty()
            && !number.is_empty()
            && number.bytes().all(|byte| byte.is_ascii_digit())
        {
            (path, line) = (rest, number.parse().ok());
        }
    }
    (path, line)
}
