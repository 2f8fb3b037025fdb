//! Compares the disk with a catalog: one `stat` for each known path, and a listing of each folder
//! that has changed. A container is listed like a folder, and its members need no `stat`.

mod check;
mod disk;
mod walk;
mod witnesses;
pub(crate) mod work;

use std::{cmp::Reverse, collections::BTreeSet, ffi::OsString, path::PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sidx_store::{Catalog, NodeIx, RecordState, Stamp, limits};

use self::{
    check::Checker,
    disk::Disk,
    walk::Walk,
    witnesses::Witnesses,
    work::{Job, Survey},
};
use crate::{
    scope::{Scope, is_under},
    screen::Screening,
};

/// A file is huge if it is more than one part in this many of all that there is to read.
const HUGE_SHARE: u64 = 16;

/// How closely a survey looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// It takes sidx to be the only program that writes into a copy.
    Answers,
    /// It looks at every path.
    Everything,
}

impl Survey {
    /// Surveys `scope`. The files in `rewritten` are read from their start, changed or not.
    pub fn new(
        catalog: &Catalog,
        scope: &dyn Scope,
        screening: &Screening,
        rewritten: &[PathBuf],
        depth: Depth,
    ) -> Self {
        let survey = Self {
            unreachable: Vec::new(),
            hidden: Vec::new(),
            jobs: Vec::new(),
            closing: Vec::new(),
            n_idle_members: 0,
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

        let checker = Checker { scope, rewritten, disk };
        let check_all = |nodes: &[NodeIx]| -> Vec<_> {
            let check = |sides: &mut HashMap<OsString, Stamp>, &node| {
                Some((node, checker.check(catalog.latest(node), screening.bars(node), sides)?))
            };
            if nodes.len() < limits().min_shared_paths {
                let mut sides = HashMap::default();
                return nodes.iter().filter_map(|node| check(&mut sides, node)).collect();
            }
            (nodes.par_iter())
                .with_min_len(limits().paths_per_task)
                .with_max_len(4 * limits().paths_per_task)
                .map_init(HashMap::default, check)
                .flatten_iter()
                .collect()
        };
        let (mut copies, others): (Vec<_>, Vec<_>) = (catalog.nodes())
            .filter(|&node| {
                let record = catalog.latest(node);
                record.state() != RecordState::Gone && is_under(&present, record)
            })
            .partition(|&node| catalog.latest(node).state() == RecordState::Shadowed);
        let mut findings = check_all(&others);
        if depth == Depth::Answers && !copies.is_empty() && rewritten.is_empty() {
            let witnesses = Witnesses::new(catalog, &others, &findings);
            copies.retain(|&copy| !witnesses.vouch_for(catalog.latest(copy)));
        }
        findings.extend(check_all(&copies));
        findings.into_iter().for_each(|(node, finding)| walk.follow_up(node, finding));
        walk.follow_links(&present);
        missing.into_iter().for_each(|(root, error)| walk.hide(root, &error, &present));

        let mut survey = walk.survey;
        survey.jobs = with_copies_attached(survey.jobs);
        // Recent work comes first, after any file so large that it would otherwise be read last and alone.
        let huge = survey.n_bytes() / HUGE_SHARE;
        let rank =
            |job: &Job| Reverse((if job.bytes > huge { job.bytes } else { 0 }, job.modified));
        survey.jobs.sort_unstable_by(|a, b| (rank(a), &a.path).cmp(&(rank(b), &b.path)));
        survey.hidden.sort_unstable();
        survey.unreachable.sort_by(|a, b| a.path.cmp(&b.path));
        survey.unreachable.dedup_by(|inner, outer| inner.path.starts_with(&outer.path));
        survey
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
