//! Compares the disk with a catalog: one `stat` for each known path, and a listing of each folder
//! that has changed. A container is listed like a folder, and its members need no `stat`.

mod check;
mod disk;
mod walk;

use std::{collections::BTreeSet, path::PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sidx_store::{Catalog, NodeIx, Record, RecordState, Stamp, limits};

use self::{check::Checker, disk::Disk, walk::Walk};
use crate::{
    scope::{Scope, is_under},
    screen::Screening,
};

/// Looking at a changed file or folder costs about as much as parsing this many bytes.
const VISIT_COST: u64 = 8 << 10;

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
    pub hidden: Vec<NodeIx>,

    /// The files to read, newest first.
    pub(crate) jobs: Vec<Job>,
    /// Records of folders and of what is gone. A folder's record vouches for its children, so
    /// these must be committed last.
    pub(crate) closing: Vec<Record>,
}

pub(crate) struct Job {
    pub(crate) path: PathBuf,
    /// The node whose checkpoint may still hold.
    pub(crate) resumes: Option<NodeIx>,
    /// About how many bytes there are to read.
    pub(crate) bytes: u64,
    modified: i128,
    /// For a member of a container, its stamp as that was listed.
    pub(crate) member: Option<Stamp>,
    /// The live file that this is a compressed copy of, with its stamp.
    pub(crate) twin: Option<(PathBuf, Stamp)>,
    /// The jobs of which this is the twin. They depend on what this one finds, so they follow it.
    pub(crate) copies: Vec<Job>,
}

impl Survey {
    /// Surveys `scope`. The files in `rewritten` are read from their start, changed or not.
    pub fn new(
        catalog: &Catalog,
        scope: &dyn Scope,
        screening: &Screening,
        rewritten: &[PathBuf],
    ) -> Self {
        let survey = Self {
            unreachable: Vec::new(),
            hidden: Vec::new(),
            jobs: Vec::new(),
            closing: Vec::new(),
        };
        let disk = &Disk::new(catalog);
        let mut walk = Walk {
            survey,
            catalog,
            scope,
            disk,
            visited: HashSet::default(),
            links: BTreeSet::new(),
        };
        let (present, missing) = walk.visit_roots(scope.roots());

        let check = |sides: &mut HashMap<PathBuf, Stamp>, node| {
            let record = catalog.latest(node);
            let checker = Checker { scope, rewritten, disk };
            (record.state() != RecordState::Gone && is_under(&present, record))
                .then(|| Some((node, checker.check(record, screening.bars(node), sides)?)))?
        };
        let nodes = catalog.nodes();
        let findings: Vec<_> = if nodes.len() < limits().min_shared_paths {
            let mut sides = HashMap::default();
            nodes.filter_map(|node| check(&mut sides, node)).collect()
        } else {
            (0..nodes.len())
                .into_par_iter()
                .map(NodeIx::new)
                .with_min_len(limits().paths_per_task)
                .with_max_len(4 * limits().paths_per_task)
                .map_init(HashMap::default, check)
                .flatten_iter()
                .collect()
        };
        findings.into_iter().for_each(|(node, finding)| walk.follow_up(node, finding));
        walk.follow_links(&present);
        missing.into_iter().for_each(|(root, error)| walk.hide(root, &error, &present));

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
