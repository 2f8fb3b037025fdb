//! Finds the sessions behind several commits at once, from the last edits before each.
//!
//! This is for `blame`, which cannot afford to read each commit whole.

use std::collections::{BTreeMap, btree_map::Entry};

use foldhash::HashSet;

use super::{
    contribution::{Contribution, Relation, Trace},
    writers,
};
use crate::{
    corpus::{
        ix::{Owner, SourceIx},
        owners::Owners,
        repository::Locator,
        view::timestamp,
    },
    error::Result,
    git::commit::Commit,
};

/// For how many commits it is looked up whether they have some session's last edits, and in how many
/// files.
const MAX_PATCHES: usize = 6;
const N_LAST_FILES: usize = 2;

/// Only a commit from this soon after some session's last edit is worth that.
const IDLE_MS: i64 = 10 * 60_000;

/// One of a session's writes.
#[derive(Clone)]
struct Edit {
    owner: Owner,
    source: SourceIx,
    ordinal: u32,
    event: u64,
    time: i64,
    path: String,
}

/// For those of `commits` that are `wanted` and have a session's last edits, that session.
pub(super) fn writers(
    commits: &[Commit],
    wanted: &[usize],
    locator: &Locator<'_>,
    owners: &Owners,
) -> Result<Vec<(usize, Contribution)>> {
    let (view, mut writes) = (locator.view, BTreeMap::new());
    let befores = wanted
        .iter()
        .map(|&nth| Ok((nth, last_before(&commits[nth], &mut writes, locator, owners)?)));
    let worked_on = befores
        .filter(|found| !matches!(found, Ok((_, edits)) if edits.is_empty()))
        .take(MAX_PATCHES);
    let worked_on: Vec<(usize, Vec<Edit>)> = worked_on.collect::<Result<_>>()?;
    let Some(git) = locator.repository.git.as_ref().filter(|_| !worked_on.is_empty()) else {
        return Ok(Vec::new());
    };

    let hashes: Vec<_> = worked_on.iter().map(|&(nth, _)| &*commits[nth].hash).collect();
    let edits = || worked_on.iter().flat_map(|(_, edits)| edits);
    // For each commit, the place among its edits of one by the session that wrote it. `Err(None)` is a gap.
    let look = || -> Result<Vec<Option<usize>>, Option<_>> {
        let paths: Vec<_> = edits().map(|edit| edit.path.clone()).collect();
        let patches = view.unless_gap(git.show_files(&hashes, &paths).finish()).ok_or(None)?;
        let of_commit = |(hash, (_, edits)): (&&str, &(usize, Vec<Edit>))| {
            let Some(patch) = patches.iter().find(|patch| patch.hash == *hash) else {
                return Ok(None);
            };
            let writers = writers::of(locator, owners, patch)?;
            Ok(writers
                .iter()
                .find_map(|writer| edits.iter().position(|edit| edit.owner == writer.owner)))
        };
        hashes.iter().zip(&worked_on).map(of_commit).collect::<Result<_>>().map_err(Some)
    };
    let events: Vec<_> = edits().map(|edit| edit.event).collect();
    let places = git
        .recall(view.memos(), ("writers", &hashes), events, look)
        .or_else(|error| error.map_or(Ok(Vec::new()), Err))?;
    let found = worked_on.iter().zip(places).filter_map(|((nth, edits), place)| {
        let &Edit { owner, source, ordinal, event, time, .. } = edits.get(place?)?;
        let (event, time) = (view.event_ref(source, event), timestamp(Some(time)));
        let (relation, trace, name, subject) = (Relation::Wrote, Trace::Lines, None, None);
        Some((
            *nth,
            Contribution { owner, source, ordinal, event, time, relation, trace, name, subject },
        ))
    });
    Ok(found.collect())
}

/// Each session's edits of the last files that it wrote just before a commit, with their paths in the
/// repository. `writes` has those of the sources that have been read so far.
fn last_before(
    commit: &Commit,
    writes: &mut BTreeMap<SourceIx, Vec<Edit>>,
    locator: &Locator<'_>,
    owners: &Owners,
) -> Result<Vec<Edit>> {
    let (view, window) = (locator.view, commit.authored - IDLE_MS..commit.authored + 1000);
    let mut last = Vec::new();
    for source in view.sessions.all_sources() {
        let is_near = |[start, end]: [i64; 2]| window.start <= end && start <= window.end;
        let Some(owner) = owners
            .of_source(view, source)
            .filter(|_| view.source_summary(source).period().is_some_and(is_near))
        else {
            continue;
        };
        if let Entry::Vacant(new) = writes.entry(source) {
            let edits = new.insert(Vec::new());
            view.accesses(source, |access| {
                let (ordinal, event) = (access.ordinal(), access.event());
                let time = access.time().filter(|_| access.writes());
                edits.extend(time.map(|time| Edit {
                    owner,
                    source,
                    ordinal,
                    event,
                    time,
                    path: access.resolved().to_owned(),
                }));
            })?;
        }
        let mut seen = HashSet::default();
        let latest = writes[&source]
            .iter()
            .rev()
            .filter(|edit| window.contains(&edit.time) && seen.insert(&edit.path));
        for edit in latest.take(N_LAST_FILES) {
            let relative = locator
                .locate(view.session_of(source), &edit.path)?
                .filter(|path| !path.is_empty());
            last.extend(relative.map(|path| Edit { path, ..edit.clone() }));
        }
    }
    Ok(last)
}
