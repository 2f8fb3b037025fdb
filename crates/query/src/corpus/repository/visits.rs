//! The folders that sessions worked in, and whether what Git showed there is this repository.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use sidx_secrets::textless;
use sidx_store::DeedKind;
use sidx_transcript::{git::remote_name, paths};

use super::shapes::without_worktree;
use crate::{
    corpus::{ix::SessionIx, view::View},
    git::dir::GitDir,
};

/// A shorter hash may be some commit's by chance, in a long history.
const SURE_HASH_CHARS: usize = 10;

/// Why a folder is taken for a repository, the strongest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Proof {
    /// The configuration has an alias for it.
    Alias,
    /// It is, or was, one of the repository's worktrees on this machine.
    Worktree,
    /// It has one of the repository's remotes, or is one.
    Remote,
    /// Git showed commits there that the repository has.
    Commits,
    /// It has the repository's files, and its name or lines that were written there.
    Files,
}

textless!(Proof);

/// One session's work in one folder.
pub(super) struct Visit<'a> {
    pub(super) session: SessionIx,
    pub(super) remotes: Vec<&'a str>,
    /// The commits that Git listed there.
    seen: Vec<&'a str>,
    /// The commits that the session made there. Most are soon rebased, so their absence says nothing.
    made: Vec<&'a str>,
}

/// What Git showed in a visit, held against the repository.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Testimony {
    For(Proof),
    /// One short hash is the repository's; or a remote is, but none of the commits.
    Hint(Proof),
    Silent,
    /// None of the commits is in the repository. They may all have been on a branch that was squashed.
    OtherCommits,
    /// Nor is any of the remotes. It may be a fork's.
    OtherRemote,
}

/// The visits of all sessions.
pub(super) struct Visits<'a> {
    view: &'a View<'a>,
    git: &'a GitDir,
    /// The names of the repository's remotes.
    pub(super) remotes: Vec<String>,
    /// Each folder, without any worktree inside its repository, and the visits to it.
    pub(super) folders: Vec<(String, Vec<Visit<'a>>)>,
    by_identity: HashMap<String, usize>,
    commits: OnceCell<KnownCommits<'a>>,
}

/// Which of the visits' commits the repository has.
#[derive(Default)]
struct KnownCommits<'a> {
    present: HashSet<&'a str>,
    /// Why the repository may have others too.
    gap: Option<String>,
}

impl<'a> Visits<'a> {
    pub(super) fn new(view: &'a View<'a>, git: &'a GitDir) -> Self {
        let remotes = git.remotes().iter().filter_map(|url| remote_name(url)).collect();
        let (folders, by_identity, commits) = Default::default();
        let mut visits = Self { view, git, remotes, folders, by_identity, commits };
        for session in view.sessions.all() {
            for summary in view.summaries(session) {
                summary.cwd().map(|cwd| visits.visit(session, cwd));
                for (nth, checkout) in summary.checkouts().enumerate() {
                    let visit = visits.visit(session, checkout.folder());
                    visit.remotes.extend(checkout.remotes());
                    visit.seen.extend(checkout.hashes());
                    let commits = summary.deeds().filter(|deed| {
                        deed.checkout() == Some(nth) && deed.kind() == DeedKind::Commit
                    });
                    visit.made.extend(commits.filter_map(|deed| deed.name()));
                }
            }
        }
        visits
    }

    fn visit(&mut self, session: SessionIx, recorded: &str) -> &mut Visit<'a> {
        // Most folders are recorded as they are compared, and are known already.
        let known = self.find(recorded).filter(|_| !self.view.scope.is_aliased(recorded));
        let nth = known.unwrap_or_else(|| {
            let folder = without_worktree(self.view, session, recorded);
            *self.by_identity.entry(paths::identity(&folder).into_owned()).or_insert_with(|| {
                self.folders.push((folder, Vec::new()));
                self.folders.len() - 1
            })
        });
        let visits = &mut self.folders[nth].1;
        if visits.last().is_none_or(|last| last.session != session) {
            visits.push(Visit { session, remotes: Vec::new(), seen: Vec::new(), made: Vec::new() });
        }
        let last = visits.len() - 1;
        &mut visits[last]
    }

    /// The index of a folder, if any session worked in it.
    pub(super) fn find(&self, folder: &str) -> Option<usize> {
        self.by_identity.get(&*paths::identity(folder)).copied()
    }

    pub(super) fn testimony(&self, visit: &Visit<'a>) -> Testimony {
        if visit.remotes.iter().any(|&remote| self.remotes.iter().any(|ours| ours == remote)) {
            // Another host may have a repository with the same path.
            // And a project may have this one as a remote beside its own, while a fork keeps its name.
            let is_namesake = |&remote: &&str| {
                self.remotes.iter().any(|ours| paths::file_name(ours) == paths::file_name(remote))
            };
            let is_borne_out = (visit.seen.is_empty() && visit.remotes.iter().all(is_namesake))
                || visit.hashes().any(|hash| self.commits().present.contains(hash));
            return if is_borne_out {
                Testimony::For(Proof::Remote)
            } else {
                Testimony::Hint(Proof::Remote)
            };
        }
        let mut present = visit.hashes().filter(|hash| self.commits().present.contains(hash));
        match present.next() {
            Some(first)
                if first.len() >= SURE_HASH_CHARS || present.any(|other| other != first) =>
            {
                Testimony::For(Proof::Commits)
            }
            Some(_) => Testimony::Hint(Proof::Commits),
            None if !visit.remotes.is_empty() && !self.remotes.is_empty() => Testimony::OtherRemote,
            None if !visit.seen.is_empty() && self.commits().gap.is_none() => {
                Testimony::OtherCommits
            }
            None => Testimony::Silent,
        }
    }

    /// Has the answer say so, if these visits' commits could not all be looked up.
    pub(super) fn note_gap(&self, visits: &[Visit<'a>]) {
        if visits.iter().any(|visit| visit.hashes().next().is_some()) {
            self.commits().gap.iter().for_each(|gap| self.view.note_git_gap(gap));
        }
    }

    fn commits(&self) -> &KnownCommits<'a> {
        self.commits.get_or_init(|| {
            let visits = self.folders.iter().flat_map(|(_, visits)| visits);
            let hashes: Vec<_> = visits.flat_map(Visit::hashes).collect();
            match self
                .git
                .recall(self.view.memos(), "commits", &hashes, || self.git.has_commits(&hashes))
            {
                Ok(answers) => KnownCommits {
                    present: hashes
                        .into_iter()
                        .zip(answers)
                        .filter_map(|(hash, has)| has.then_some(hash))
                        .collect(),
                    gap: (!self.git.shallow_ends().is_empty())
                        .then(|| crate::git::SHALLOW.to_owned()),
                },
                Err(error) => {
                    KnownCommits { gap: Some(error.to_string()), ..KnownCommits::default() }
                }
            }
        })
    }
}

impl<'a> Visit<'a> {
    fn hashes(&self) -> impl Iterator<Item = &'a str> {
        self.seen.iter().chain(&self.made).copied()
    }
}
