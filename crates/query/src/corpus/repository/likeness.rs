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

/// The points that files must earn for a folder with the repository's name, and for any other. A
/// telling file that the repository has earns one, and lines that were written in it up to four.
const POINTS_WITH_NAME: usize = 2;
const POINTS_WITHOUT_NAME: usize = 5;

/// A shorter line is in many projects.
const MIN_LINE_BYTES: usize = 16;

/// The names, up to their first dot, that tools and frameworks give to files in every project.
const CONVENTIONAL: &str = "__init__ __main__ agents app application build cargo changelog claude cli \
    cmakelists config conftest constants contributing copying default docker-compose dockerfile error \
    eslint gemfile gemini globals go index layout lib license main makefile mod models next notes \
    package package-lock page plan pnpm-lock pom pyproject readme requirements routes schema server \
    settings setup style styles tailwind test tests todo tsconfig types urls util utils views vite yarn";

/// Whether a path says which project it is in.
pub(super) fn is_telling(relative: &str) -> bool {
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
    /// The names at the top of the worktree, which spare most paths a system call.
    top: OnceCell<HashSet<String>>,
    /// For each relative path that has been looked for, whether it exists.
    existing: RefCell<HashMap<String, bool>>,
    samples: RefCell<HashMap<SessionIx, Rc<[Touched]>>>,
}

impl<'a> Likeness<'a> {
    pub(super) fn new(view: &'a View<'a>, root: &'a Path) -> Self {
        let (top, existing, samples) = Default::default();
        Self { view, root, top, existing, samples }
    }

    /// Whether the worktree has this file or folder.
    pub(super) fn has(&self, relative: &str) -> bool {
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

    /// Whether files that the worktree has too, sorted by path, show that `root` held its repository.
    ///
    /// Projects from one template share the names of their files, but not what was written in them.
    pub(super) fn is_convincing(
        &self,
        root: &str,
        files: &[&Touched],
        has_name: bool,
    ) -> Result<bool> {
        let (mut points, mut n_read, mut n_unlike, mut has_own_lines) = (0, 0, 0, false);
        for same in files.chunk_by(|a, b| a.path == b.path) {
            let relative = paths::strip_folder(&same[0].path, root).unwrap_or_default();
            let is_telling = is_telling(relative);
            points += usize::from(is_telling);
            let is_boilerplate =
                relative.starts_with('.') || relative.to_uppercase().starts_with("LICEN");
            let written = same.iter().rfind(|file| file.write.is_some());
            let Some(written) = written.filter(|_| n_read < MAX_FILES_READ && !is_boilerplate)
            else {
                continue;
            };
            n_read += 1;
            match self.written_bytes(written, relative)? {
                Some(0) => n_unlike += 1,
                Some(n_bytes) => {
                    points += usize::from(is_telling)
                        + [MIN_LINE_BYTES, 40, 120].partition_point(|&step| step <= n_bytes);
                    has_own_lines |= is_telling || has_name;
                }
                None => {}
            }
            if has_own_lines && points >= POINTS_WITHOUT_NAME {
                return Ok(true);
            }
        }
        Ok(has_name && points >= POINTS_WITH_NAME && (has_own_lines || n_unlike == 0))
    }

    /// How many bytes of the long lines that a session last wrote in a file are in the worktree's file.
    /// It is 0 unless most are, and `None` if no such lines are recorded.
    fn written_bytes(&self, touched: &Touched, relative: &str) -> Result<Option<usize>> {
        let Some((source, position, recorded)) = &touched.write else { return Ok(None) };
        let events = self.view.events_at(*source, &[*position])?;
        let effects = events.values().flat_map(|event| event.effects());
        let hunks: Vec<_> = effects
            .filter(|effect| effect.path == *recorded)
            .flat_map(|effect| effect.change.hunks)
            .collect();
        let mut written = HashSet::default();
        for hunk in &hunks {
            let old: HashSet<_> = hunk.old.lines().map(str::trim).collect();
            written.extend(
                hunk.new
                    .lines()
                    .map(str::trim)
                    .filter(|line| line.len() >= MIN_LINE_BYTES && !old.contains(line)),
            );
        }
        let mut bytes = Vec::new();
        let read = file::open(&self.root.join(relative))
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
        if written.is_empty() || read.is_err() {
            return Ok(None);
        }
        let (text, n_written) = (String::from_utf8_lossy(&bytes), written.len());
        let found: Vec<_> = text.lines().filter_map(|line| written.take(line.trim())).collect();
        Ok(Some(if 2 * found.len() >= n_written {
            found.iter().map(|line| line.len()).sum()
        } else {
            0
        }))
    }
}
