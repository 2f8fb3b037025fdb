//! Whether the files that a session touched under some folder are those of this worktree.

use std::{
    cell::{OnceCell, RefCell},
    fs,
    io::Read,
    path::Path,
    rc::Rc,
    sync::LazyLock,
};

use foldhash::{HashMap, HashSet};
use sidx_projector::Op;
use sidx_transcript::{Action, Outcome, Position, file, paths};

use super::shapes::without_worktree;
use crate::{
    corpus::{
        ix::{SessionIx, SourceIx},
        view::View,
    },
    error::Result,
};

/// How many of a session's files are looked for, and how much of one is read.
const MAX_SAMPLE: usize = 24;
const MAX_FILE_BYTES: u64 = 1 << 20;

/// In how many of the files under one folder the lines are compared.
const MAX_FILES_READ: usize = 6;

/// Written lines that have this many bytes are a sign, a good one and a sure one. Fewer are in many
/// projects, and are often changed again.
const WRITTEN_BYTES: [usize; 3] = [16, 40, 120];
const MIN_WRITTEN_BYTES: usize = 8;

/// The names, up to their first dot, that tools and frameworks give to files in every project.
const CONVENTIONAL: &str = "__init__ __main__ agents app application build cargo changelog claude cli \
    cmakelists config conftest constants contributing copying default docker-compose dockerfile error \
    eslint gemfile gemini globals go index layout lib license main makefile mod models next notes \
    package package-lock page plan pnpm-lock pom pyproject readme requirements routes schema server \
    settings setup style styles tailwind test tests todo tsconfig types urls util utils views vite yarn";

/// Whether a path says which project it is in.
pub(crate) fn is_telling(relative: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| CONVENTIONAL.split(' ').collect());
    let stem = paths::file_name(relative).split('.').next().unwrap_or_default();
    !relative.starts_with('.') && stem.len() > 1 && !NAMES.contains(&*stem.to_ascii_lowercase())
}

/// A file that a session touched.
pub(super) struct Touched {
    /// Without any worktree inside its repository.
    pub(super) path: String,
    /// The session's last write of it, with the path as that recorded it.
    write: Option<(SourceIx, Position, String)>,
}

/// How a session's files under some folder compare with the worktree's.
#[derive(Clone, Copy, Default)]
pub(super) struct Fit {
    pub(super) n_files: usize,
    pub(super) n_present: usize,
    /// How many of those present [tell](is_telling).
    pub(super) n_telling: usize,
}

impl Fit {
    pub(super) fn supports(self) -> bool {
        self.n_telling > 0 && 2 * self.n_present >= self.n_files
    }

    pub(super) fn contradicts(self) -> bool {
        self.n_telling == 0 && self.n_files - self.n_present >= self.n_present.max(2)
    }
}

pub(super) struct Likeness<'a> {
    view: &'a View<'a>,
    root: &'a Path,
    /// Files that the repository has had, with some of their text. The worktree may lack them.
    former: &'a [(String, String)],
    /// The names at the top of the worktree, which spare most paths a system call.
    top: OnceCell<HashSet<String>>,
    /// For each relative path that has been looked for, whether it exists.
    existing: RefCell<HashMap<String, bool>>,
    samples: RefCell<HashMap<SessionIx, Rc<[Touched]>>>,
}

impl<'a> Likeness<'a> {
    pub(super) fn new(view: &'a View<'a>, root: &'a Path, former: &'a [(String, String)]) -> Self {
        let (top, existing, samples) = Default::default();
        Self { view, root, former, top, existing, samples }
    }

    /// Whether the repository has this file or folder.
    pub(super) fn has(&self, relative: &str) -> bool {
        self.is_in_worktree(relative) || self.former.iter().any(|(path, _)| path == relative)
    }

    fn is_in_worktree(&self, relative: &str) -> bool {
        let top = self.top.get_or_init(|| {
            let entries = fs::read_dir(self.root).into_iter().flatten().flatten();
            entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
        });
        let Some((first, _)) = relative.split_once('/') else { return top.contains(relative) };
        if !top.contains(first) {
            return false;
        }
        let known = self.existing.borrow().get(relative).copied();
        known.unwrap_or_else(|| {
            let exists = self.root.join(relative).symlink_metadata().is_ok();
            self.existing.borrow_mut().insert(relative.to_owned(), exists);
            exists
        })
    }

    /// The folders above `path` from which it is a path that the worktree has, the highest first.
    pub(super) fn roots_of<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> {
        let cuts = path.match_indices('/').map(|(at, _)| at).filter(|&at| at > 0);
        cuts.filter(|&at| self.has(&path[at + 1..])).map(|at| &path[..at])
    }

    /// The first files that a session read or wrote.
    pub(super) fn sample(&self, session: SessionIx) -> Result<Rc<[Touched]>> {
        if let Some(known) = self.samples.borrow().get(&session) {
            return Ok(known.clone());
        }
        let (mut sample, mut places) = (Vec::new(), HashMap::<String, usize>::default());
        for source in self.view.sessions[session].sources() {
            self.view.all_accesses(source, |access| {
                let (op, resolved) = (Op(access.op()), access.resolved());
                let is_file = op.action() != Action::Search && op.outcome() != Outcome::Failed;
                if is_file && sample.len() < MAX_SAMPLE && !places.contains_key(resolved) {
                    places.insert(resolved.to_owned(), sample.len());
                    sample.push(Touched {
                        path: without_worktree(self.view, session, resolved),
                        write: None,
                    });
                }
                if let Some(&nth) = places.get(resolved).filter(|_| op.writes()) {
                    let position = Position { offset: access.offset(), nth: access.nth() };
                    sample[nth].write = Some((source, position, access.path().to_owned()));
                }
            })?;
        }
        Ok(self.samples.borrow_mut().entry(session).or_insert(sample.into()).clone())
    }

    /// Whether the worktree has any telling one of a session's files under `root`.
    pub(super) fn has_telling(&self, sample: &[Touched], root: &str) -> bool {
        let mut inside = sample.iter().filter_map(|file| paths::strip_folder(&file.path, root));
        inside.any(|relative| is_telling(relative) && self.has(relative))
    }

    /// Tools keep their own state in hidden folders, so those do not count. Nor does a file that is
    /// missing from a deep folder which the worktree has: it has been removed, or was never merged.
    pub(super) fn fit(&self, sample: &[Touched], root: &str) -> Fit {
        let inside = sample.iter().filter_map(|file| paths::strip_folder(&file.path, root));
        inside.filter(|relative| !relative.starts_with('.')).fold(
            Fit::default(),
            |fit, relative| {
                let is_present = self.has(relative);
                let folder = relative
                    .rsplit_once('/')
                    .map(|(folder, _)| folder)
                    .filter(|folder| folder.contains('/'));
                if !is_present && folder.is_some_and(|folder| self.has(folder)) {
                    return fit;
                }
                Fit {
                    n_files: fit.n_files + 1,
                    n_present: fit.n_present + usize::from(is_present),
                    n_telling: fit.n_telling + usize::from(is_present && is_telling(relative)),
                }
            },
        )
    }

    /// Compares the text of files under `root` that the repository has too. They are sorted by path.
    pub(super) fn compare(&self, root: &str, files: &[&Touched]) -> Result<Comparison> {
        let (mut all, mut n_read) = (Comparison::default(), 0);
        for same in files.chunk_by(|a, b| a.path == b.path) {
            let relative = paths::strip_folder(&same[0].path, root).unwrap_or_default();
            if relative.starts_with('.') || relative.to_uppercase().starts_with("LICEN") {
                continue;
            }
            let is_telling = usize::from(is_telling(relative));
            (all.n_files, all.n_telling) = (all.n_files + 1, all.n_telling + is_telling);
            let written = same.iter().rfind(|file| file.write.is_some());
            let Some(written) = written.filter(|_| n_read < MAX_FILES_READ && !all.is_sure())
            else {
                continue;
            };
            n_read += 1;
            let lines = self.written_lines(written)?;
            let (n_lines, is_long) =
                (lines.len(), lines.iter().any(|line| line.len() >= WRITTEN_BYTES[0]));
            let found = self.find_lines(relative, lines);
            let n_bytes: usize = found.iter().map(String::len).sum();
            if 2 * found.len() < n_lines {
                (all.n_unlike, all.has_long_unlike) =
                    (all.n_unlike + 1, all.has_long_unlike || is_long);
            } else if n_bytes >= MIN_WRITTEN_BYTES {
                (all.n_alike, all.n_telling_alike) =
                    (all.n_alike + 1, all.n_telling_alike + is_telling);
                all.n_steps += WRITTEN_BYTES.partition_point(|&step| step <= n_bytes);
            }
        }
        Ok(all)
    }

    /// The lines that a session last wrote in a file, if they are recorded.
    fn written_lines(&self, touched: &Touched) -> Result<HashSet<String>> {
        let mut written = HashSet::default();
        let Some((source, position, recorded)) = &touched.write else { return Ok(written) };
        let events = self.view.events_at(*source, &[*position])?;
        let effects = events
            .values()
            .flat_map(|event| event.effects())
            .filter(|effect| effect.path == *recorded);
        for hunk in effects.flat_map(|effect| effect.change.hunks) {
            let old: HashSet<_> = hunk.old.lines().map(str::trim).collect();
            let new = hunk.new.lines().map(str::trim).filter(|line| !old.contains(line));
            written
                .extend(new.filter(|line| line.contains(char::is_alphanumeric)).map(str::to_owned));
        }
        Ok(written)
    }

    /// Those of `lines` that the repository's file has.
    fn find_lines(&self, relative: &str, mut lines: HashSet<String>) -> Vec<String> {
        let mut bytes = Vec::new();
        // A file that cannot be read has none of them.
        let _ = file::open(&self.root.join(relative))
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
        let now = String::from_utf8_lossy(&bytes);
        let former =
            self.former.iter().filter(|(path, _)| path == relative).map(|(_, text)| &**text);
        let texts: Vec<_> = former.chain([&*now]).collect();
        let mut found: Vec<_> = texts
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(|line| lines.take(line.trim()))
            .collect();
        // An edit of one line may give only a part of it.
        if found.is_empty() && lines.len() == 1 {
            found.extend(
                lines.into_iter().filter(|part| texts.iter().any(|text| text.contains(part))),
            );
        }
        found
    }
}

/// How the files that a folder and the repository both have compare. Projects from one template share
/// the names of their files, but not what was written in them.
#[derive(Clone, Copy, Default)]
pub(super) struct Comparison {
    n_files: usize,
    n_telling: usize,
    /// In how many the repository has most of the lines that a session wrote, and in how many not.
    n_alike: usize,
    pub(super) n_telling_alike: usize,
    pub(super) n_unlike: usize,
    has_long_unlike: bool,
    /// For all those that are alike, how many of the [`WRITTEN_BYTES`] their lines reach.
    n_steps: usize,
}

impl Comparison {
    fn points(self) -> usize {
        self.n_telling + self.n_telling_alike + self.n_steps
    }

    /// Whether the folder is the repository, whatever else is known of it.
    pub(super) fn is_sure(self) -> bool {
        self.n_telling_alike > 0 && self.points() >= 5
    }

    /// Whether it is if nothing speaks against it. `is_whole` says that the repository has all its files.
    pub(super) fn is_likely(self, has_name: bool, is_whole: bool) -> bool {
        let is_flawless = is_whole && self.n_unlike == 0;
        let by_lines = self.n_alike > 0 && (self.n_alike >= self.n_unlike || self.points() >= 4);
        let by_names = (self.n_telling > 1 && !self.has_long_unlike)
            || (is_flawless && (self.n_telling > 0 || self.n_files > 2));
        (has_name && (by_lines || by_names))
            || (is_flawless && self.n_telling_alike > 0 && self.points() >= 3)
    }
}
