//! Gives each line of a file its author: the edit that wrote it, or else the session behind its commit.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use sidx_transcript::{Evidence, Outcome};

use super::{
    contribution::{Contribution, Trace},
    last_edits,
    makers::{Makers, ROUNDING_MS, SKEW_MS},
    rewind::Rewind,
    writers::RECENT_MS,
    writes::{self, Loaded, Writes},
};
use crate::{
    corpus::{page::Paging, view::View},
    error::Result,
    git::{blame::Blame, commit::Commit},
};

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

/// A file's edits, and what they alone say of its lines.
pub(super) struct Rewound {
    /// The newest first.
    pub(super) edits: Vec<Loaded>,
    /// For each line, the index of the edit that wrote it.
    authors: Vec<Option<usize>>,
}

impl Rewound {
    pub(super) fn new(
        view: &View<'_>,
        text: &str,
        Writes { list, paths, .. }: Writes<'_>,
    ) -> Result<Self> {
        let (newest_first, _) = Paging::default().cut('g', list)?;
        let mut edits = writes::load(view, &paths, &newest_first)?;
        edits.retain(|edit| {
            edit.access.evidence == Evidence::Tool || edit.access.outcome == Outcome::Ok
        });
        let mut rewind = Rewind::new(text);
        for (number, edit) in edits.iter().enumerate() {
            view.check_cancel()?;
            edit.changes.iter().rev().for_each(|change| rewind.undo(number, change));
        }
        Ok(Self { edits, authors: rewind.finish() })
    }
}

impl Attribution {
    /// Only the commits of the `wanted` lines, counted from 1, are traced to sessions.
    pub(super) fn new(
        text: &str,
        wanted: &RangeInclusive<usize>,
        Rewound { edits, authors }: &Rewound,
        blame: &Blame,
        makers: &Makers<'_, '_>,
    ) -> Result<Self> {
        let lines: Vec<_> = text.lines().collect();
        let origin = |(&edit, commit)| Origin { edit, commit };
        let mut origins: Vec<_> =
            authors.iter().zip(blame.commits_of(&lines)).map(origin).collect();
        drop_late_edits(&mut origins, edits, &blame.commits);
        let before = origins.clone();
        join_bare_lines(&lines, &mut origins);
        // A guarded query gets the text of an edit's lines, which must then be in the transcript.
        for (origin, before) in
            origins.iter_mut().zip(before).filter(|_| makers.locator.view.guard().is_some())
        {
            origin.edit = origin.edit.filter(|_| before.edit.is_some());
        }
        let sessions = sessions_behind(&origins, wanted, edits, &blame.commits, makers)?;
        Ok(Self { origins, sessions })
    }
}

/// An edit that came after a line's commit only wrote the line again. One that came soon after, and is
/// all in that commit, was timed by another clock.
fn drop_late_edits(origins: &mut [Origin], edits: &[Loaded], commits: &[Commit]) {
    let mut commits_of = vec![BTreeSet::new(); edits.len()];
    for Origin { edit, commit } in &*origins {
        edit.iter().for_each(|&edit| commits_of[edit].extend([*commit]));
    }
    for origin in origins {
        let Origin { edit: Some(edit), commit: Some(commit) } = *origin else { continue };
        let slack = if commits_of[edit].len() == 1 { SKEW_MS } else { ROUNDING_MS };
        origin
            .edit
            .take_if(|_| edits[edit].write.touch.time > Some(commits[commit].committed + slack));
    }
}

/// Whether a line is blank, or only a brace or the like.
pub(super) fn is_bare(line: &str) -> bool {
    !line.contains(char::is_alphanumeric)
}

/// Gives braces and blank lines the origin of the lines around them. Any of them is as good as another
/// to a diff, so where one came from says nothing.
fn join_bare_lines(lines: &[&str], origins: &mut [Origin]) {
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
    wanted: &RangeInclusive<usize>,
    edits: &[Loaded],
    commits: &[Commit],
    makers: &Makers<'_, '_>,
) -> Result<BTreeMap<usize, Contribution>> {
    // For each commit, how many of its lines each edit explains, or none does.
    let mut counts = vec![BTreeMap::<Option<usize>, usize>::new(); commits.len()];
    for Origin { edit, commit } in origins {
        commit.iter().for_each(|&nth| *counts[nth].entry(*edit).or_default() += 1);
    }

    let shown = (1..)
        .zip(origins)
        .filter(|(number, origin)| wanted.contains(number) && origin.edit.is_none());
    let unexplained: BTreeSet<_> = shown.filter_map(|(_, origin)| origin.commit).collect();
    let (mut sessions, mut open) = (BTreeMap::new(), Vec::new());
    for nth in unexplained {
        let (commit, counts) = (&commits[nth], &counts[nth]);
        let n_unexplained = counts[&None];
        let explained = || counts.iter().filter_map(|(&edit, &n_lines)| Some((n_lines, edit?)));
        let n_explained: usize = explained().map(|(n_lines, _)| n_lines).sum();
        // A few lines of an old edit may have been moved or copied in the commit.
        let is_behind = |&(_, edit): &(usize, usize)| {
            n_explained >= n_unexplained
                || (n_explained > 1
                    && edits[edit].write.touch.time >= Some(commit.authored - RECENT_MS))
        };
        let of_edit = explained()
            .max()
            .filter(is_behind)
            .map(|(_, edit)| edits[edit].contribution(Trace::Lines));
        let maker = makers.of(commit)?.into_iter().next();
        match maker.or(of_edit) {
            Some(session) => drop(sessions.insert(nth, session)),
            None => open.push((Reverse(n_unexplained), nth)),
        }
    }

    open.sort_unstable();
    let mut rest = Vec::new();
    for (_, nth) in open {
        match makers.of_delegated(&commits[nth])? {
            Some(session) => drop(sessions.insert(nth, session)),
            None => rest.push(nth),
        }
    }
    sessions.extend(last_edits::writers(commits, &rest, makers.locator, makers.owners)?);
    Ok(sessions)
}
