//! Decides whether a recorded path was in this repository.
//!
//! A session goes by its own [`Vote`] on the folders around the path. If it has none, it goes by the one
//! nearest in time, since folders are reused.

use std::{cell::OnceCell, cmp::Reverse};

use sidx_transcript::paths::{self, strip_folder};

use super::{
    examiner::Examiner,
    likeness::is_telling,
    shapes::without_worktree,
    visits::Proof,
    votes::{Finding, Vote},
};
use crate::{
    corpus::{ix::SessionIx, view::View},
    error::Result,
};

pub(super) enum Verdict {
    /// The path is in the repository, whose top was this folder.
    Ours(String, Proof),
    Other,
    Unknown,
}

pub(super) struct Clones<'a> {
    view: &'a View<'a>,
    examiner: Examiner<'a>,
    /// For each of the visited folders, once it has been asked about.
    findings: Vec<OnceCell<Vec<Finding>>>,
}

impl<'a> Clones<'a> {
    pub(super) fn new(view: &'a View<'a>, examiner: Examiner<'a>) -> Self {
        let findings = examiner.visits.folders.iter().map(|_| OnceCell::new()).collect();
        Self { view, examiner, findings }
    }

    /// Judges a path without worktrees. `presumed` is its root if it seems to be in a worktree here.
    pub(super) fn judge(
        &self,
        session: SessionIx,
        path: &str,
        presumed: Option<&str>,
    ) -> Result<Verdict> {
        let cwd = self.view.cwd(session).map(|cwd| without_worktree(self.view, session, cwd));
        let above = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
        let folders: Vec<_> = above
            .chain(cwd.as_deref())
            .filter_map(|folder| self.examiner.visits.find(folder))
            .collect();
        let mut findings = Vec::new();
        for &folder in &folders {
            findings.extend(
                self.findings(folder)?.iter().filter(|it| strip_folder(path, &it.folder).is_some()),
            );
        }
        let claimed = || findings.iter().filter(|finding| finding.best.is_some());
        let deepest_top = claimed().filter(|it| it.is_top).max_by_key(|it| it.folder.len());
        let claimed_root = deepest_top.or_else(|| claimed().min_by_key(|it| it.folder.len()));
        let Some(root) = presumed.or(claimed_root.map(|finding| &*finding.folder)) else {
            folders.iter().for_each(|&folder| {
                self.examiner.visits.note_gap(&self.examiner.visits.folders[folder].1)
            });
            return Ok(if findings.is_empty() { Verdict::Unknown } else { Verdict::Other });
        };

        findings.retain(|finding| strip_folder(&finding.folder, root).is_some());
        let Some(nearest) = self.nearest_vote(session, &findings)? else {
            return Ok(Verdict::Unknown);
        };
        let best = findings.iter().filter_map(|finding| finding.best).min();
        let relative = strip_folder(path, root).unwrap_or_default();
        let fit = || {
            self.examiner
                .likeness
                .sample(session)
                .map(|sample| self.examiner.likeness.fit(&sample, root))
        };
        let is_ours = match nearest.proof {
            proof if nearest.session == Some(session) => proof.is_some(),
            None => fit()?.supports(),
            // A container's `/workspace` holds one repository today, and another tomorrow.
            Some(_) => {
                presumed.is_some()
                    || (path != root && cwd.as_deref() != Some(path) && is_telling(relative))
                    || !fit()?.contradicts()
            }
        };
        Ok(if is_ours {
            Verdict::Ours(root.to_owned(), best.unwrap_or(Proof::Files))
        } else {
            Verdict::Other
        })
    }

    /// The session's own vote, or else the nearest in time. Between equals, the deeper folder's wins.
    fn nearest_vote<'f>(
        &self,
        session: SessionIx,
        findings: &[&'f Finding],
    ) -> Result<Option<&'f Vote>> {
        let hear = &|folder: &str, voter, testimony| self.examiner.hear(folder, voter, testimony);
        let mut votes = Vec::new();
        for finding in findings {
            votes.extend(finding.own_vote(self.view, session, hear)?.zip(Some(finding)));
        }
        if votes.is_empty() {
            for finding in findings {
                let around = finding.votes_around(self.view, session, hear)?;
                votes.extend(around.into_iter().flatten().map(|vote| (vote, finding)));
            }
        }
        let nearest = votes.into_iter().min_by_key(|(vote, finding)| {
            (self.distance(session, vote), Reverse(finding.folder.len()), vote.proof)
        });
        Ok(nearest.map(|(vote, _)| vote))
    }

    /// The time between a session and a vote's. The disk's vote is the furthest.
    fn distance(&self, session: SessionIx, vote: &Vote) -> i64 {
        let Some(voter) = vote.session else { return i64::MAX };
        match self.view.sessions[session].period.zip(self.view.sessions[voter].period) {
            Some(([start, end], [other_start, other_end])) => {
                (other_start - end).max(start - other_end).max(0)
            }
            None => i64::MAX - 1,
        }
    }

    fn findings(&self, folder: usize) -> Result<&[Finding]> {
        if let Some(known) = self.findings[folder].get() {
            return Ok(known);
        }
        self.view.check_cancel()?;
        let (path, visits) = &self.examiner.visits.folders[folder];
        let found = if paths::is_absolute(path) {
            self.examiner.examine(path, visits)?
        } else {
            Vec::new()
        };
        Ok(self.findings[folder].get_or_init(|| found))
    }
}
