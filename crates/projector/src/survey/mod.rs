//! Compares the disk with a catalog: one `stat` for each known path, and a listing of each folder
//! that has changed. A container is listed like a folder, and its members need no `stat`.

mod check;
mod disk;
mod walk;
pub(crate) mod work;

use std::{collections::BTreeSet, ffi::OsString, path::PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sidx_store::{Catalog, NodeIx, RecordState, Stamp, limits};

use self::{
    check::Checker,
    disk::Disk,
    walk::Walk,
    work::{Job, Survey},
};
use crate::{
    scope::{Scope, is_under},
    screen::Screening,
};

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

        let check = |sides: &mut HashMap<OsString, Stamp>, node| {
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
