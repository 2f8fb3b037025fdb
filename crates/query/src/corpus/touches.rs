//! Finds the accesses to a file, however the user spelled it, and back through its renames.

use std::{
    env,
    path::{Path, PathBuf},
};

use foldhash::HashSet;
use sidx_projector::Op;
use sidx_store::{SpanId, fold_path};
use sidx_transcript::{Action, Outcome, paths};

use super::{
    ix::{PathIx, SessionIx, SourceIx},
    repository::Repository,
    view::View,
};
use crate::{
    error::{Error, Result},
    local::{expand_home, slashed, unify_spellings},
};

const MAX_PATH_BYTES: usize = 4096;

/// How many folders above a file are checked for having been renamed.
const MAX_FOLDER_DEPTH: usize = 4;

/// How closely a recorded path matches the one that was asked for, best first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Closeness {
    /// The same file, in any worktree.
    Same,
    /// A path that ends in the same whole components.
    SameEnding,
    /// Any other path that contains the text.
    Partial,
}

/// A path as the user typed it, and the file that it names from their working directory.
pub(crate) struct NamedFile {
    repository: Repository,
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
    relative: Option<String>,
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

#[derive(Default)]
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
        let typed = without_line_number(typed);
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
        Ok(Self { repository, is_anchored: text.len() < typed.len(), text: fold_path(text), file })
    }

    fn is_same(
        &self,
        view: &View<'_>,
        session: SessionIx,
        recorded: &str,
        file: &Identity,
    ) -> bool {
        let ignores_case = paths::is_windows(recorded) || paths::is_windows(&file.absolute);
        let equal = |a: &str, b: &str| a == b || (ignores_case && paths::is_same_caseless(a, b));
        equal(paths::file_name(recorded), paths::file_name(&file.absolute))
            && match &file.relative {
                Some(relative) => self
                    .repository
                    .locate(view, session, recorded)
                    .is_some_and(|own| equal(&own, relative)),
                None => paths::is_same(&view.scope.localize(recorded), &file.absolute),
            }
    }

    /// All matching accesses, each with its closeness. With `follows`, also those to the file's
    /// former names.
    pub(crate) fn touches(&self, view: &View<'_>, follows: bool) -> Result<Touches> {
        // Copies in other worktrees share only the end of a whole path.
        let is_whole = self.is_anchored || paths::is_absolute(&self.text);
        let needle = if is_whole { paths::file_name(&self.file.absolute) } else { &self.text };
        let whole = if self.is_anchored { &fold_path(&self.file.absolute) } else { &self.text };
        let ending = self.text.trim_matches('/');
        let mut touches = Touches::default();
        touches.gather(view, needle, i64::MAX, |recorded| {
            let folded = fold_path(recorded);
            let lead = folded.strip_suffix(ending).filter(|_| !ending.is_empty());
            let has_same_ending = lead.is_some_and(|lead| lead.is_empty() || lead.ends_with('/'));
            let is_partial = !is_whole
                || folded.contains(whole)
                || paths::strip_folder(recorded, &self.file.absolute).is_some();
            let fallback = if has_same_ending {
                Some(Closeness::SameEnding)
            } else {
                is_partial.then_some(Closeness::Partial)
            };
            move |session, recorded: &str| {
                self.is_same(view, session, recorded, &self.file)
                    .then_some(Closeness::Same)
                    .or(fallback)
            }
        })?;
        if follows {
            self.follow(view, &mut touches)?;
        }
        Ok(touches)
    }

    fn gather_same(
        &self,
        view: &View<'_>,
        touches: &mut Touches,
        file: &Identity,
        until: i64,
        closeness: Closeness,
    ) -> Result<()> {
        touches.gather(view, paths::file_name(&file.absolute), until, |_| {
            move |session, recorded: &str| {
                self.is_same(view, session, recorded, file).then_some(closeness)
            }
        })
    }

    fn follow(&self, view: &View<'_>, touches: &mut Touches) -> Result<()> {
        let mut followed = HashSet::default();
        // Each name that the file has had, until when, and the touches under that name.
        let mut names = vec![(self.file.clone(), i64::MAX, 0..touches.list.len())];
        while let Some((file, until, found)) = names.pop() {
            let own = touches.list[found]
                .iter()
                .map(|touch| (*touch, touches.paths[touch.path].clone(), ""));
            let mut moves: Vec<_> = own.collect();
            // Moving a folder moves all that is in it.
            for (end, _) in
                file.absolute.rmatch_indices('/').take(MAX_FOLDER_DEPTH).filter(|&(end, _)| end > 0)
            {
                let (folder, rest) = file.absolute.split_at(end);
                let folder = Identity {
                    absolute: folder.to_owned(),
                    relative: self.repository.relative(folder).map(str::to_owned),
                };
                let mut of_folder = Touches::default();
                self.gather_same(view, &mut of_folder, &folder, until, Closeness::Same)?;
                moves.extend(
                    of_folder
                        .list
                        .iter()
                        .map(|touch| (*touch, of_folder.paths[touch.path].clone(), rest)),
                );
            }
            moves.retain(|(touch, ..)| {
                touch.op.action() == Action::Rename && touch.closeness != Closeness::Partial
            });
            for (Touch { source, ordinal, time, closeness, .. }, new_name, rest) in moves {
                let mut old_name = None;
                view.accesses(source, |access| {
                    if access.ordinal() == ordinal && access.resolved() == new_name {
                        old_name = old_name
                            .take()
                            .or(access.renamed_from().map(|old| format!("{old}{rest}")));
                    }
                })?;
                let Some(old_name) =
                    old_name.filter(|_| followed.insert((source, ordinal, new_name)))
                else {
                    continue;
                };
                let relative = self.repository.locate(view, view.session_of(source), &old_name);
                let old = Identity { absolute: view.scope.localize(&old_name), relative };
                // What had that name after the move is another file.
                let (until, first) = (time.unwrap_or(i64::MAX), touches.list.len());
                self.gather_same(view, touches, &old, until, closeness)?;
                names.push((old, until, first..touches.list.len()));
            }
        }
        // A file that was moved away and back is found twice.
        let (mut seen, paths) = (HashSet::default(), &touches.paths);
        touches.list.sort_by_key(|touch| touch.closeness);
        touches.list.retain(|touch| {
            seen.insert((touch.source, touch.ordinal, touch.op.0, &paths[touch.path]))
        });
        Ok(())
    }

    /// Like [`NamedFile::touches`], but `./x` means that file. Other paths with the same ending are
    /// returned only if nothing has touched it.
    pub(crate) fn matches(&self, view: &View<'_>, follows: bool) -> Result<Touches> {
        let mut touches = self.touches(view, follows)?;
        if self.is_anchored
            && touches.list.iter().any(|touch| touch.closeness != Closeness::SameEnding)
        {
            touches.list.retain(|touch| touch.closeness != Closeness::SameEnding);
        }
        Ok(touches)
    }
}

impl Touches {
    /// Every access to any path.
    pub(crate) fn all(view: &View<'_>) -> Result<Self> {
        let mut touches = Self::default();
        touches.gather(view, "", i64::MAX, |_| |_, _: &str| Some(Closeness::Partial))?;
        unify_spellings(&mut touches.paths);
        Ok(touches)
    }

    /// Adds the accesses up to `until` to paths that contain `needle`. Given a path, `judge` says
    /// how close it is in each session.
    fn gather<J: Fn(SessionIx, &str) -> Option<Closeness>>(
        &mut self,
        view: &View<'_>,
        needle: &str,
        until: i64,
        judge: impl Fn(&str) -> J,
    ) -> Result<()> {
        let catalog = view.reader.catalog;
        for (segment, reader) in (0..).zip(view.reader.segments()) {
            view.check_cancel()?;
            reader.paths(needle, |resolved, postings| {
                // Hits on a path would spell out a secret in it.
                if view.guard().is_some_and(|guard| guard.mask(resolved) != resolved) {
                    return;
                }
                let (closeness_in, path, len) =
                    (judge(resolved), PathIx::new(self.paths.len()), self.list.len());
                let mut last = (None, None);
                for posting in postings {
                    let (span, op) = (SpanId { segment, record: posting.record }, Op(posting.op));
                    let Some(number) = view.sessions.source_of(span) else { continue };
                    let (source, ordinal, time) =
                        (&view.sessions.sources[number], posting.ordinal, posting.time);
                    let is_stale = posting.provisional && catalog.node(source.node).latest != span;
                    if is_stale
                        || op.outcome() == Outcome::Failed
                        || view.credit.is_copy(number, ordinal)
                        || time > Some(until)
                    {
                        continue;
                    }
                    if last.0 != Some(source.session) {
                        last = (Some(source.session), closeness_in(source.session, resolved));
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
        Ok(())
    }
}

/// The folder that relative paths are taken from: `folder`, or else the working directory.
pub(crate) fn standing_in(folder: Option<&Path>) -> PathBuf {
    folder.map_or_else(env::current_dir, std::path::absolute).unwrap_or_default()
}

/// Drops the `:12`, `:12:3` or `#L12` that compilers and editors add.
fn without_line_number(mut path: &str) -> &str {
    for marker in ["#L", ":", ":"] {
        let split = path.strip_suffix(':').unwrap_or(path).rsplit_once(marker);
        let is_number =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        path = split
            .filter(|(rest, number)| !rest.is_empty() && is_number(number))
            .map_or(path, |(rest, _)| rest);
    }
    path
}
