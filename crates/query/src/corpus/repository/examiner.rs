//! Weighs what is known of one recorded folder: what Git showed there, what it is on disk, and its files.
//!
//! Each visit may give a vote: that some root is the repository's, or that the folder held another.

use std::{cell::OnceCell, cmp::Reverse, collections::BTreeMap, path::Path, rc::Rc};

use foldhash::HashSet;
use sidx_transcript::{
    git::remote_name,
    paths::{self, strip_folder},
};

use super::{
    likeness::{Fit, Likeness, Touched},
    shapes::Shapes,
    visits::{Proof, Testimony, Visit, Visits},
    votes::{Finding, Vote},
};
use crate::{
    corpus::{ix::SessionIx, view::View},
    error::Result,
    git::dir::GitDir,
    local::slashed,
};

/// How many sessions' files are compared for one folder.
const MAX_SAMPLED_SESSIONS: usize = 8;
const FEW_SESSIONS: usize = 2;

/// What a recorded folder is on this machine now.
enum OnDisk {
    /// It is in a clone with this top.
    Ours(String, Proof),
    /// It is in a repository with this top, whose remotes are others.
    Other(String),
    /// It is in a repository that nothing ties to this one.
    Unrelated,
    Absent,
}

pub(super) struct Examiner<'a> {
    view: &'a View<'a>,
    shapes: &'a Shapes,
    git: &'a GitDir,
    pub(super) visits: Visits<'a>,
    pub(super) likeness: Likeness<'a>,
    names: OnceCell<HashSet<String>>,
    /// The remotes that are folders.
    origins: Vec<String>,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(
        shapes: &'a Shapes,
        git: &'a GitDir,
        view: &'a View<'a>,
        former: &'a [(String, String)],
    ) -> Self {
        let visits = Visits::new(view, git);
        let likeness = Likeness::new(view, &git.root, former);
        Self { view, shapes, git, visits, likeness, names: OnceCell::new(), origins: origins(git) }
    }

    pub(super) fn examine(&self, folder: &str, visits: &[Visit<'a>]) -> Result<Vec<Finding>> {
        let testimonies: Vec<_> =
            visits.iter().map(|visit| (visit, self.visits.testimony(visit))).collect();
        // A repository that is renamed keeps its commits.
        let certain = || testimonies.iter().filter(|(_, it)| matches!(it, Testimony::For(_)));
        let former_remotes: HashSet<_> = certain().flat_map(|(visit, _)| &visit.remotes).collect();
        let is_vouched = certain().next().is_some();
        let is_local = self.shapes.relative(folder).is_some();
        let (mut claims, mut denials, mut has_doubt) = (Vec::new(), Vec::new(), false);
        for &(visit, testimony) in &testimonies {
            let vote = |proof| Vote::new(Some(visit.session), proof);
            match testimony {
                Testimony::For(proof) => claims.push(vote(Some(proof))),
                Testimony::Silent => {}
                Testimony::OtherRemote
                    if visit.remotes.iter().any(|it| former_remotes.contains(it)) => {}
                Testimony::Hint(proof) => {
                    let is_likely =
                        is_vouched || !self.best_fit(folder, visit.session)?.1.contradicts();
                    claims.extend(is_likely.then_some(vote(Some(proof))));
                }
                Testimony::OtherCommits | Testimony::OtherRemote if is_vouched && !is_local => {
                    denials.push(Vote::unheard(visit.session, testimony));
                }
                Testimony::OtherCommits | Testimony::OtherRemote => {
                    let is_refuted =
                        self.is_refuted(folder, visit.session, testimony, is_vouched)?;
                    denials.extend((!is_refuted).then_some(vote(None)));
                    has_doubt = true;
                }
            }
        }
        if is_local && denials.is_empty() {
            return Ok(Vec::new());
        }
        let mut findings = Vec::new();
        if !claims.is_empty() {
            let (root, is_top) = self.root_of(folder, &claims)?;
            findings.push(Finding::new(self.view, root, is_top, claims));
        } else if !is_local {
            let on_disk = self.on_disk(folder);
            has_doubt |= matches!(on_disk, OnDisk::Unrelated | OnDisk::Other(_));
            findings = self.by_files(folder, visits, &denials, has_doubt)?;
            match on_disk {
                OnDisk::Ours(folder, proof) => {
                    let votes = vec![Vote::new(None, Some(proof))];
                    findings.push(Finding::new(self.view, &folder, true, votes));
                }
                OnDisk::Other(root) => findings.retain(|finding| finding.folder != root),
                OnDisk::Unrelated | OnDisk::Absent => {}
            }
        }
        findings
            .extend((!denials.is_empty()).then(|| Finding::new(self.view, folder, false, denials)));
        Ok(findings)
    }

    /// Whether a session's files refute what Git showed it against a folder that Git vouches for.
    pub(super) fn hear(
        &self,
        folder: &str,
        session: SessionIx,
        testimony: Testimony,
    ) -> Result<bool> {
        self.is_refuted(folder, session, testimony, true)
    }

    /// The root from which a session's files in `folder` are most like the repository's, and how alike.
    fn best_fit<'f>(&self, folder: &'f str, session: SessionIx) -> Result<(&'f str, Fit)> {
        let sample = self.likeness.sample(session)?;
        let fits = self.possible_roots(folder).map(|root| (root, self.likeness.fit(&sample, root)));
        Ok(fits.max_by_key(|(_, fit)| (fit.n_telling, fit.n_present)).unwrap_or_default())
    }

    /// Whether a session's files outweigh what Git showed it against the folder. `is_vouched` says that
    /// Git showed other sessions this repository there.
    fn is_refuted(
        &self,
        folder: &str,
        session: SessionIx,
        testimony: Testimony,
        is_vouched: bool,
    ) -> Result<bool> {
        let ((root, fit), is_weak) =
            (self.best_fit(folder, session)?, testimony == Testimony::OtherCommits);
        if fit.n_telling == 0 || (is_weak && fit.n_telling > 2 - usize::from(is_vouched)) {
            return Ok(is_weak && (fit.n_telling > 0 || (fit.n_files == 0 && is_vouched)));
        }
        let sample = self.likeness.sample(session)?;
        let is_present = |file: &&Touched| {
            strip_folder(&file.path, root).is_some_and(|relative| self.likeness.has(relative))
        };
        let texts =
            self.likeness.compare(root, &Vec::from_iter(sample.iter().filter(is_present)))?;
        Ok(texts.n_telling_alike > 0
            || (is_weak && texts.n_unlike == 0 && (fit.supports() || fit.n_telling > 1)))
    }

    /// The folders that may be the top of a repository in which Git ran at `folder`. That comes last.
    fn possible_roots<'f>(&self, folder: &'f str) -> impl Iterator<Item = &'f str> {
        self.likeness.roots_of(folder).chain([folder])
    }

    /// The top of the repository that is at `folder`, and whether files show that.
    fn root_of<'f>(&self, folder: &'f str, claims: &[Vote]) -> Result<(&'f str, bool)> {
        let mut scores: Vec<_> = self.possible_roots(folder).map(|root| ((0, 0), root)).collect();
        for session in claims.iter().filter_map(|vote| vote.session).take(MAX_SAMPLED_SESSIONS) {
            let sample = self.likeness.sample(session)?;
            if scores.len() == 1 && self.likeness.has_telling(&sample, folder) {
                return Ok((folder, true));
            }
            for ((n_telling, n_present), root) in &mut scores {
                let fit = self.likeness.fit(&sample, root);
                (*n_telling, *n_present) = (*n_telling + fit.n_telling, *n_present + fit.n_present);
            }
            if scores.iter().any(|&((n_telling, _), _)| n_telling > 0) {
                break;
            }
        }
        // With nothing else to go by, `/x/app/docs` is more likely in a repository with `docs` than one.
        let merit = |&(counts, root): &(_, &str)| {
            (counts, self.is_named_alike(root, false), Reverse(root.len()))
        };
        let ((n_telling, _), root) =
            scores.into_iter().max_by_key(merit).unwrap_or(((0, 0), folder));
        Ok((root, n_telling > 0))
    }

    /// Judges a folder by the repository that it is in now, if it is on this machine.
    fn on_disk(&self, folder: &str) -> OnDisk {
        if let Some(origin) =
            self.origins.iter().find(|origin| strip_folder(folder, origin).is_some())
        {
            return OnDisk::Ours(origin.clone(), Proof::Remote);
        }
        // Looking at another machine's path could mount a share, or wait for one.
        let start = |path: &Path| path.components().take(3).collect::<std::path::PathBuf>();
        let is_near = start(folder.as_ref()) == start(&self.git.root) && Path::new(folder).exists();
        let Some(theirs) = is_near.then(|| GitDir::find(folder.as_ref())).flatten() else {
            return OnDisk::Absent;
        };
        let root = slashed(&theirs.root.to_string_lossy());
        let is_ours = |folder: &String| {
            self.origins.contains(folder) || self.shapes.relative(folder) == Some("")
        };
        let remotes: Vec<_> = theirs.remotes().iter().filter_map(|url| remote_name(url)).collect();
        if theirs.shares_repository(self.git) {
            OnDisk::Ours(root, Proof::Worktree)
        } else if remotes.iter().any(|name| self.visits.remotes.contains(name))
            || origins(&theirs).iter().any(is_ours)
        {
            OnDisk::Ours(root, Proof::Remote)
        } else if !remotes.is_empty() && !self.visits.remotes.is_empty() {
            OnDisk::Other(root)
        } else {
            OnDisk::Unrelated
        }
    }

    /// The roots that the files of a folder's sessions point to. With `has_doubt`, only sure ones.
    fn by_files(
        &self,
        folder: &str,
        visits: &[Visit<'a>],
        denials: &[Vote],
        has_doubt: bool,
    ) -> Result<Vec<Finding>> {
        let (mut sampled, mut visits) = (Vec::new(), visits.iter());
        // The first few sessions nearly always settle it.
        for n_sessions in [FEW_SESSIONS, MAX_SAMPLED_SESSIONS] {
            while sampled.len() < n_sessions
                && let Some(visit) = visits.next()
            {
                let sample = self.likeness.sample(visit.session)?;
                sampled.extend((!sample.is_empty()).then_some((visit.session, sample)));
            }
            let is_last = visits.len() == 0 || n_sessions == MAX_SAMPLED_SESSIONS;
            let found = self.among_samples(folder, &sampled, denials, has_doubt || !is_last)?;
            if is_last
                || found.iter().any(|finding| strip_folder(folder, &finding.folder).is_some())
            {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }

    fn among_samples(
        &self,
        folder: &str,
        sampled: &[(SessionIx, Rc<[Touched]>)],
        denials: &[Vote],
        has_doubt: bool,
    ) -> Result<Vec<Finding>> {
        let files = || sampled.iter().flat_map(|(_, sample)| sample.iter());
        let mut by_root = BTreeMap::<_, Vec<_>>::new();
        for file in files() {
            self.likeness
                .roots_of(&file.path)
                .take(1)
                .for_each(|root| by_root.entry(root).or_default().push(file));
        }
        let mut findings = Vec::new();
        for (root, mut present) in by_root {
            let is_denied = |session| {
                strip_folder(folder, root).is_some()
                    && denials.iter().any(|vote| vote.session == Some(session))
            };
            let fits: Vec<_> = sampled
                .iter()
                .map(|(session, sample)| (*session, self.likeness.fit(sample, root)))
                .collect();
            let voters = fits.iter().filter(|(session, fit)| {
                fit.n_present > 0 && !fit.contradicts() && !is_denied(*session)
            });
            let votes: Vec<_> =
                voters.map(|&(session, _)| Vote::new(Some(session), Some(Proof::Files))).collect();
            let (n_files, n_present) =
                fits.iter().fold((0, 0), |(a, b), (_, fit)| (a + fit.n_files, b + fit.n_present));
            if !votes.is_empty() && 2 * n_present >= n_files {
                present.sort_by_key(|file| &file.path);
                let texts = self.likeness.compare(root, &present)?;
                if texts.is_sure()
                    || (!has_doubt
                        && texts.is_likely(self.is_named_alike(root, true), n_present == n_files))
                {
                    findings.push(Finding::new(self.view, root, true, votes));
                }
            }
        }
        Ok(findings)
    }

    /// Whether a folder has the repository's name here or at a remote; or, `widely`, in a clone that Git
    /// vouches for.
    fn is_named_alike(&self, folder: &str, widely: bool) -> bool {
        let name = paths::file_name(folder).to_lowercase();
        let of_clones = || {
            let is_vouched = |visit| matches!(self.visits.testimony(visit), Testimony::For(_));
            let vouched =
                self.visits.folders.iter().filter(|(_, visits)| visits.iter().any(is_vouched));
            let tops =
                vouched.map(|(folder, _)| self.possible_roots(folder).next().unwrap_or(folder));
            tops.map(|folder| paths::file_name(folder).to_lowercase()).collect()
        };
        let mut known = self.visits.remotes.iter().chain(&self.origins).chain([&self.shapes.name]);
        known.any(|known| paths::file_name(known).to_lowercase() == name)
            || (widely && self.names.get_or_init(of_clones).contains(&name))
    }
}

/// The folders that a repository has as remotes.
fn origins(git: &GitDir) -> Vec<String> {
    let folders = git.remotes().into_iter().filter(|url| remote_name(url).is_none());
    let folder = |url: String| {
        let path = slashed(&paths::resolve(url.trim_start_matches("file://"), git.root.to_str()));
        path.trim_end_matches("/.git").to_owned()
    };
    folders.map(folder).collect()
}
