//! Gives each line of a file its author: the edit that wrote it, or else the session behind its commit.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    contribution::{Contribution, Trace},
    makers::Makers,
    rewind::Rewind,
    writers::{self, LATE_MS},
    writes::Loaded,
};
use crate::{
    corpus::{owners::Owners, repository::Locator},
    error::Result,
    git::{blame::Blame, commit::Commit},
};

/// How many commits are read whole, to see who wrote their other files.
const MAX_PATCHES: usize = 20;

/// Only a commit from this soon after some session's work is worth reading whole.
const IDLE_MS: i64 = 30 * 60_000;

/// Where a line comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Origin {
    /// An index among the edits.
    pub(super) edit: Option<usize>,
    /// An index among the commits of the [`Blame`].
    pub(super) commit: Option<usize>,
}

pub(super) struct Attribution {
    pub(super) origins: Vec<Origin>,
    /// By commit, the session behind it, for those with lines that no edit explains.
    pub(super) sessions: BTreeMap<usize, Contribution>,
}

impl Attribution {
    /// `edits` are the file's, the newest first.
    pub(super) fn new(
        text: &str,
        edits: &[Loaded],
        blame: &Blame,
        locator: &Locator<'_>,
        owners: &Owners,
    ) -> Result<Self> {
        let mut rewind = Rewind::new(text);
        for (number, edit) in edits.iter().enumerate() {
            locator.view.check_cancel()?;
            edit.changes.iter().rev().for_each(|change| rewind.undo(number, change));
        }
        let lines: Vec<_> = text.lines().collect();
        let origin = |(edit, commit): (Option<usize>, Option<usize>)| {
            // An edit that came after a line's commit only wrote it again.
            let latest = commit.map(|nth| blame.commits[nth].committed + LATE_MS);
            Origin {
                edit: edit.filter(|&nth| latest.is_none() || edits[nth].write.touch.time <= latest),
                commit,
            }
        };
        let mut origins: Vec<_> =
            rewind.finish().into_iter().zip(blame.commits_of(&lines)).map(origin).collect();
        join_bare_lines(&lines, &mut origins);
        let sessions = sessions_behind(&origins, edits, &blame.commits, locator, owners)?;
        Ok(Self { origins, sessions })
    }
}

/// Gives braces and blank lines the origin of the lines around them. Any of them is as good as another
/// to a diff, so where one came from says nothing.
fn join_bare_lines(lines: &[&str], origins: &mut [Origin]) {
    let is_bare = |line: &str| !line.contains(char::is_alphanumeric);
    let mut start = 0;
    for run in lines.chunk_by(|a, b| is_bare(a) == is_bare(b)) {
        let end = start + run.len();
        let neighbours = [start.checked_sub(1).map(|at| origins[at]), origins.get(end).copied()];
        let neighbours = || neighbours.iter().flatten();
        for own in origins[start..end].iter_mut().filter(|_| is_bare(run[0])) {
            let nearest = neighbours()
                .find(|&other| other == own)
                .or(neighbours().find(|other| other.commit == own.commit));
            *own = *nearest.or(neighbours().next()).unwrap_or(own);
        }
        start = end;
    }
}

fn sessions_behind(
    origins: &[Origin],
    edits: &[Loaded],
    commits: &[Commit],
    locator: &Locator<'_>,
    owners: &Owners,
) -> Result<BTreeMap<usize, Contribution>> {
    // For each commit, how many of its lines each edit explains, or none does.
    let mut counts = vec![BTreeMap::<Option<usize>, usize>::new(); commits.len()];
    for Origin { edit, commit } in origins {
        commit.iter().for_each(|&nth| *counts[nth].entry(*edit).or_default() += 1);
    }
    let (view, makers) = (locator.view, Makers::new(locator, owners));
    let (mut sessions, mut open) = (BTreeMap::new(), Vec::new());
    for (nth, (commit, counts)) in commits.iter().zip(&counts).enumerate() {
        let Some(&n_unexplained) = counts.get(&None) else { continue };
        let explained = || counts.iter().filter_map(|(&edit, &n_lines)| Some((n_lines, edit?)));
        let is_mostly_explained =
            explained().map(|(n_lines, _)| n_lines).sum::<usize>() >= n_unexplained;
        let of_edit = explained()
            .max()
            .filter(|_| is_mostly_explained)
            .map(|(_, edit)| edits[edit].contribution(Trace::Lines));
        let maker = makers.of(commit)?.into_iter().next();
        let is_near = |[start, end]: [i64; 2]| (start..end + IDLE_MS).contains(&commit.authored);
        match maker.or(of_edit) {
            Some(session) => drop(sessions.insert(nth, session)),
            None if explained().next().is_some()
                || view
                    .sessions
                    .all()
                    .filter_map(|session| view.sessions[session].period)
                    .any(is_near) =>
            {
                open.push((Reverse(n_unexplained), nth));
            }
            None => {}
        }
    }
    open.sort_unstable();
    open.truncate(MAX_PATCHES);
    let hashes: Vec<_> = open.iter().map(|&(_, nth)| &*commits[nth].hash).collect();
    let Some(git) = locator.repository.git.as_ref().filter(|_| !open.is_empty()) else {
        return Ok(sessions);
    };
    for (commit, (_, nth)) in
        view.unless_gap(git.show(&hashes, true).finish()).into_iter().flatten().zip(open)
    {
        let writers = if commit.parents.len() < 2 {
            writers::of(locator, owners, &commit)?
        } else {
            Vec::new()
        };
        sessions.extend(writers.into_iter().next().map(|session| (nth, session)));
    }
    Ok(sessions)
}
