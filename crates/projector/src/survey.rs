//! Compares the disk with a catalog: one `stat` for each known path, and a listing of each folder
//! that has changed.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sidx_store::{ArchivedRecord, Catalog, Record, Stamp, State};
use sidx_transcript::{
    SideFile,
    discover::{self, Entered, Listing},
};

use crate::{
    Absence, Policy, Root, Scope, Screening, VERSION, path_bytes, path_of,
    stamp::{self, Clock, Marks},
};

/// Looking at a changed file or folder costs about as much as parsing this many bytes.
const VISIT_COST: u64 = 8 << 10;

/// Fewer paths than this are not worth waking other threads for.
const MIN_SHARED_PATHS: usize = 256;
const PATHS_PER_TASK: usize = 32;

/// A root, folder or file that is missing or unreadable. Its records are kept, but do not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreachable {
    /// Its path.
    pub path: PathBuf,
    /// What the system said.
    pub reason: String,
}

/// What a catalog lacks.
pub struct Survey {
    /// What could not be reached.
    pub unreachable: Vec<Unreachable>,
    /// The catalog's nodes that lie there, in order.
    pub hidden: Vec<usize>,

    /// The files to read, newest first.
    pub(crate) jobs: Vec<Job>,
    /// Records of folders and of what is gone. A folder's record vouches for its children, so
    /// these must be committed last.
    pub(crate) closing: Vec<Record>,
}

pub(crate) struct Job {
    pub(crate) path: PathBuf,
    /// The node whose checkpoint may still hold.
    pub(crate) resumes: Option<usize>,
    /// About how many bytes there are to read.
    pub(crate) bytes: u64,
    modified: i128,
    /// The live file that this is a compressed copy of, with its stamp.
    pub(crate) twin: Option<(PathBuf, Stamp)>,
    /// The jobs of which this is the twin. They depend on what this one finds, so they follow it.
    pub(crate) copies: Vec<Job>,
}

/// What has become of a known path.
enum Finding {
    Gone,
    /// It is a link that is broken or not followed. That can change with no change to its folder.
    Link,
    Unreachable(io::Error),
    Changed {
        meta: Box<Metadata>,
        can_resume: bool,
    },
}

impl Survey {
    /// Surveys `scope`. The files in `rewritten` are read from their start, changed or not.
    pub fn new(
        catalog: &Catalog,
        scope: Scope<'_>,
        screening: &Screening,
        rewritten: &[PathBuf],
    ) -> Self {
        let survey = Self {
            unreachable: Vec::new(),
            hidden: Vec::new(),
            jobs: Vec::new(),
            closing: Vec::new(),
        };
        let mut walk = Walk {
            survey,
            catalog,
            policy: scope.policy,
            clock: Clock::now(),
            visited: HashSet::default(),
            links: BTreeSet::new(),
        };
        let (present, missing) = walk.visit_roots(scope.roots);

        let scope = Scope { roots: &present, ..scope };
        let check = |sides: &mut HashMap<PathBuf, Stamp>, node| {
            let record = catalog.latest(node);
            let checker = Checker { scope, rewritten, clock: walk.clock };
            (record.state != State::Gone && scope.covers(record))
                .then(|| Some((node, checker.check(record, screening.bars(node), sides)?)))?
        };
        let nodes = 0..catalog.nodes().len();
        let findings: Vec<_> = if nodes.len() < MIN_SHARED_PATHS {
            let mut sides = HashMap::default();
            nodes.filter_map(|node| check(&mut sides, node)).collect()
        } else {
            nodes
                .into_par_iter()
                .with_min_len(PATHS_PER_TASK)
                .with_max_len(4 * PATHS_PER_TASK)
                .map_init(HashMap::default, check)
                .flatten_iter()
                .collect()
        };
        findings.into_iter().for_each(|(node, finding)| walk.follow_up(node, finding));
        walk.follow_links(scope);
        missing.into_iter().for_each(|(root, error)| walk.hide(root, &error, scope));

        let mut survey = walk.survey;
        survey.jobs = with_copies_attached(survey.jobs);
        survey.jobs.sort_unstable_by(|a, b| (b.modified, &a.path).cmp(&(a.modified, &b.path)));
        survey.hidden.sort_unstable();
        survey.unreachable.sort_by(|a, b| a.path.cmp(&b.path));
        survey.unreachable.dedup_by(|inner, outer| inner.path.starts_with(&outer.path));
        survey
    }

    /// Whether the catalog lacks nothing.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.closing.is_empty()
    }

    /// The number of files to read.
    pub fn n_files(&self) -> usize {
        self.jobs.iter().map(|job| 1 + job.copies.len()).sum()
    }

    /// About how many bytes there are to read.
    pub fn n_bytes(&self) -> u64 {
        self.jobs.iter().map(|job| job.bytes).sum()
    }

    /// About how much work it is to catch up, in bytes parsed.
    pub fn cost(&self) -> u64 {
        self.n_bytes() + VISIT_COST * (self.n_files() + self.closing.len()) as u64
    }
}

fn with_copies_attached(jobs: Vec<Job>) -> Vec<Job> {
    let (copies, mut jobs): (Vec<_>, Vec<_>) = jobs.into_iter().partition(|job| job.twin.is_some());
    let places: HashMap<_, _> = if copies.is_empty() {
        HashMap::default()
    } else {
        jobs.iter().enumerate().map(|(place, job)| (job.path.clone(), place)).collect()
    };
    for copy in copies {
        match copy.twin.as_ref().and_then(|(twin, _)| places.get(twin)) {
            Some(&place) => jobs[place].copies.push(copy),
            None => jobs.push(copy),
        }
    }
    jobs
}

/// Whether the error says that there is nothing at a path.
pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

struct Checker<'a> {
    scope: Scope<'a>,
    rewritten: &'a [PathBuf],
    clock: Clock,
}

impl Checker<'_> {
    /// `None` if the record holds. `sides` spares looking twice at a side file that many share.
    fn check(
        &self,
        record: &ArchivedRecord,
        is_barred: bool,
        sides: &mut HashMap<PathBuf, Stamp>,
    ) -> Option<Finding> {
        let path = path_of(record);
        if record.state == State::IdleLink || record.state == State::LostLink {
            return Some(Finding::Link);
        }
        let meta = match fs::metadata(&path) {
            Ok(meta) if meta.is_file() || meta.is_dir() => meta,
            Err(error) if !is_absence(&error) => return Some(Finding::Unreachable(error)),
            Err(_) if path.is_symlink() => return Some(Finding::Link),
            _ => return Some(Finding::Gone),
        };
        let mut holds = stamp::is_unchanged(record.stamp.get(), self.clock.stamp(&meta));
        let mut can_resume = record.is_source();
        if let Some(summary) = record.summary() {
            let twin = self.scope.policy.twin_of(&path).filter(|_| record.state != State::Withheld);
            holds &= match (summary.twin.as_ref(), &twin) {
                (Some(then), Some((_, now))) => {
                    stamp::is_unchanged(then.get(), self.clock.stamp(now))
                }
                (then, now) => then.is_none() && now.is_none(),
            };
            let owner_of_sides = twin
                .as_ref()
                .filter(|_| record.state == State::Shadowed)
                .map_or(&*path, |(twin, _)| twin);
            let mut is_valid = summary.projector == VERSION
                && (is_barred || record.state != State::Withheld)
                && !self.rewritten.iter().any(|rewritten| *rewritten == *path);
            for side in summary.sides.iter() {
                let side_path = SideFile::locate(owner_of_sides, &side.relative);
                let now =
                    *sides.entry(side_path).or_insert_with_key(|path| self.clock.stamp_path(path));
                if !stamp::is_unchanged(side.stamp.get(), now) {
                    holds = false;
                    is_valid &= !side.restarts;
                }
            }
            holds &= is_valid;
            can_resume &= is_valid;
        }
        (!holds).then(|| Finding::Changed { meta: Box::new(meta), can_resume })
    }
}

struct Walk<'a> {
    survey: Survey,
    catalog: &'a Catalog,
    policy: &'a dyn Policy,
    clock: Clock,
    /// New paths, which overlapping roots could come to twice.
    visited: HashSet<PathBuf>,
    /// Links to look at once all that needs no link has been.
    links: BTreeSet<PathBuf>,
}

impl Walk<'_> {
    /// Returns the roots that are there, and those that are not.
    fn visit_roots<'r>(&mut self, roots: &'r [Root]) -> (Vec<Root>, Vec<(&'r Root, io::Error)>) {
        let (mut present, mut missing) = (Vec::new(), Vec::new());
        for root in roots {
            match fs::metadata(&root.path) {
                Ok(meta) if meta.is_file() || meta.is_dir() => {
                    present.push(root.clone());
                    self.visit_if_new(root.path.clone());
                }
                Ok(_) => {
                    missing.push((root, io::Error::other("neither a folder nor a regular file")))
                }
                Err(error) => missing.push((root, error)),
            }
        }
        (present, missing)
    }

    fn hide(&mut self, root: &Root, error: &io::Error, present: Scope<'_>) {
        let was_there = self.is_known(&root.path)
            && !present.roots.iter().any(|outer| root.path.starts_with(&outer.path));
        let is_problem = !is_absence(error)
            || root.absence == Absence::Problem
            || (was_there && root.absence == Absence::Usual);
        if is_problem {
            self.report(&root.path, error);
        }
        if is_problem || was_there {
            let is_hidden = |record: &ArchivedRecord| {
                root.covers(&record.path, record.summary.is_none()) && !present.covers(record)
            };
            self.survey.hidden.extend(
                (0..self.catalog.nodes().len())
                    .filter(|&node| is_hidden(self.catalog.latest(node))),
            );
        }
    }

    fn report(&mut self, path: &Path, error: &io::Error) {
        self.survey
            .unreachable
            .push(Unreachable { path: path.to_owned(), reason: error.to_string() });
    }

    fn is_known(&self, path: &Path) -> bool {
        self.catalog
            .find(&path_bytes(path))
            .is_some_and(|node| self.catalog.latest(node).state != State::Gone)
    }

    fn follow_up(&mut self, node: usize, finding: Finding) {
        let record = self.catalog.latest(node);
        let path = path_of(record).into_owned();
        match finding {
            Finding::Gone => self.leave(&path, State::Gone, Stamp::default()),
            Finding::Link => _ = self.links.insert(path),
            Finding::Unreachable(error) => {
                self.report(&path, &error);
                self.survey.hidden.push(node);
            }
            Finding::Changed { meta, .. } if meta.is_dir() => self.list(path, &meta),
            Finding::Changed { meta, can_resume } => {
                let then = record.stamp.get();
                let only_grew = can_resume
                    && (meta.len() > then.size || stamp::looks_same(then, self.clock.stamp(&meta)));
                let bytes = meta.len() - if only_grew { then.size } else { 0 };
                self.add_job(path, can_resume.then_some(node), bytes, Marks::of(&meta).modified);
            }
        }
    }

    /// Follows each link that leads to a folder which nothing else does.
    fn follow_links(&mut self, scope: Scope<'_>) {
        let mut entered = None;
        while let Some(link) = self.links.pop_first() {
            let was = self
                .catalog
                .find(&path_bytes(&link))
                .map(|node| self.catalog.latest(node).state.get());
            let name = link.file_name().unwrap_or_default().as_encoded_bytes();
            let state = match fs::metadata(&link) {
                Ok(_) if !link.is_symlink() => {
                    self.visit(link);
                    continue;
                }
                Err(_) if !link.is_symlink() => State::Gone,
                Ok(meta)
                    if meta.is_dir()
                        && discover::may_hold_transcripts(name)
                        && entered.get_or_insert_with(|| self.entered(scope)).enter(&link) =>
                {
                    self.list(link, &meta);
                    continue;
                }
                Ok(meta) if meta.is_file() && discover::may_be_transcript(name) => {
                    self.visit(link);
                    continue;
                }
                Err(_) if matches!(was, Some(State::FollowedLink | State::LostLink)) => {
                    self.report(
                        &link,
                        &io::Error::other("the folder that this link led to is missing"),
                    );
                    State::LostLink
                }
                _ => State::IdleLink,
            };
            if was != Some(state) {
                self.leave(&link, state, Stamp::default());
            }
        }
    }

    /// The roots, and the links that are followed already.
    fn entered(&self, scope: Scope<'_>) -> Entered {
        let records = (0..self.catalog.nodes().len()).map(|node| self.catalog.latest(node));
        let followed = records
            .filter(|record| record.state == State::FollowedLink && scope.covers(record))
            .map(path_of);
        let mut entered = Entered::default();
        scope
            .roots
            .iter()
            .map(|root| Cow::from(&root.path))
            .chain(followed)
            .for_each(|folder| _ = entered.enter(&folder));
        entered
    }

    fn visit_if_new(&mut self, path: PathBuf) {
        if !self.is_known(&path) && self.visited.insert(path.clone()) {
            self.visit(path);
        }
    }

    fn visit(&mut self, path: PathBuf) {
        match fs::metadata(&path) {
            Ok(meta) if meta.is_dir() => self.list(path, &meta),

            Err(error) if is_absence(&error) => {}
            // If the file cannot be read, its job finds that out and leaves a record that says so.
            meta => {
                let (bytes, modified) =
                    meta.map_or((0, 0), |meta| (meta.len(), Marks::of(&meta).modified));
                self.add_job(path, None, bytes, modified);
            }
        }
    }

    fn add_job(&mut self, path: PathBuf, resumes: Option<usize>, bytes: u64, modified: i128) {
        let twin = self.policy.twin_of(&path).map(|(twin, meta)| (twin, self.clock.stamp(&meta)));
        self.survey.jobs.push(Job { path, resumes, bytes, modified, twin, copies: Vec::new() });
    }

    fn list(&mut self, folder: PathBuf, meta: &Metadata) {
        let mut stamp = self.clock.stamp(meta);
        match discover::list(&folder) {
            Ok(Listing { files, folders, links }) => {
                files.into_iter().chain(folders).for_each(|child| self.visit_if_new(child));
                let new: Vec<_> = links.into_iter().filter(|link| !self.is_known(link)).collect();
                self.links.extend(new);
            }
            Err(error) => {
                stamp.settled = false;
                if !is_absence(&error) {
                    self.report(&folder, &error);
                }
            }
        }
        self.leave(
            &folder,
            if folder.is_symlink() { State::FollowedLink } else { State::Folder },
            stamp,
        );
    }

    fn leave(&mut self, path: &Path, state: State, stamp: Stamp) {
        self.survey.closing.push(Record::new(&path_bytes(path), state, stamp, None));
    }
}
