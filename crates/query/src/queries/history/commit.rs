use std::{cell::LazyCell, path::PathBuf};

use sidx_transcript::git::is_hash;

use super::{
    contribution::{Contribution, Contributor},
    makers::Makers,
    writers,
};
use crate::{
    corpus::{
        filter::Filter,
        page::{Page, Paging},
        repository::Repository,
        touches::standing_in,
        view::View,
    },
    error::{Error, Result},
    git::{SHALLOW, commit::Commit, run::GitError},
    queries::query::Query,
};

request! {
    /// Finds the sessions that made a Git commit or wrote its lines, the likeliest first, also after an
    /// amend, a rebase or a squash.
    #[derive(Default)]
    pub struct CommitQuery {
        /// A revision, such as HEAD~2. Outside a clone, only a hash of at least 7 digits.
        #[setters(into)]
        pub rev: String,
        /// A folder in the clone; by default, the working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Also give the sessions that only mention the hash.
        pub mentions: bool,
        /// Which sessions to look at.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(CommitQuery.rev);
paged!(CommitQuery);

impl Query for CommitQuery {
    type Answer = Page<Contributor>;

    fn served() -> Self {
        Self::default().limit(20)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let rev = self.rev.trim();
        if rev.is_empty() || rev.starts_with(['-', '^']) || rev.contains("..") {
            return Err(Error::invalid(format!("{rev:?} names no single commit")));
        }
        let hash = Some(rev.to_ascii_lowercase()).filter(|hash| is_hash(hash));
        let repository = Repository::at(&standing_in(self.folder.as_deref()));
        if repository.git.is_none() && hash.is_none() {
            return Err(Error::invalid(
                "outside a Git repository, a commit needs a hash of at least 7 digits",
            ));
        }
        let log = repository.git.as_ref().map(|git| git.show(&[rev], true));
        let shown = LazyCell::new(|| log.map(|log| log.finish()));
        Ok(move |view: &View<'_>| {
            let (view, owners) = &view.select(&self.filter)?;
            // Whether such a search fails would tell what the messages say.
            if view.guard().is_some() && (rev.starts_with(':') || rev.contains("^{/")) {
                return Err(Error::invalid("a server does not search commits' messages"));
            }
            let commit = match (&*shown, &repository.git) {
                (Some(Ok(found)), _) => Ok(found.first().cloned()),
                // Its subject and its date may be there without its lines.
                (
                    Some(Err(
                        error @ (GitError::Partial | GitError::TooLarge | GitError::Failed(_)),
                    )),
                    Some(git),
                ) => {
                    view.note_git_gap(error);
                    git.show(&[rev], false).finish().map(|mut found| found.pop())
                }
                (Some(Err(error)), _) => Err(error.clone()),
                (None, _) => Ok(None),
            };
            let former = files_of(commit.iter().flatten());
            let locator = repository.locator(view).knowing(&former);
            let makers = Makers::new(&locator, owners);
            let (mut found, hash) = match (commit, &hash) {
                (Ok(Some(commit)), _) => (contributions(&makers, &commit)?, commit.hash),
                (commit, Some(hash)) => {
                    view.note_git_gap(commit.map_or_else(
                        |error| error.to_string(),
                        |_| "this folder is in no Git repository".to_owned(),
                    ));
                    (makers.of_hash(hash).collect(), hash.clone())
                }
                (commit, None) => {
                    return Err(Error::invalid(format!(
                        "cannot look up {rev}: {}",
                        commit.err().unwrap_or(GitError::Unknown)
                    )));
                }
            };
            if self.mentions {
                let mentions = Contribution::mentions(view, &abbreviations(&hash), &self.filter)?;
                found.extend(
                    mentions
                        .into_iter()
                        .map(|mention| Contribution { name: Some(hash.clone()), ..mention }),
                );
            }
            Contribution::page(view, found, &self.paging)
        })
    }
}

/// The files of some commits with the lines added to them, which the worktree may have lost since.
pub(super) fn files_of<'c>(commits: impl IntoIterator<Item = &'c Commit>) -> Vec<(String, String)> {
    let files = commits.into_iter().flat_map(|commit| commit.files.iter().take(writers::MAX_FILES));
    files.map(|file| (file.path.clone(), file.added.join("\n"))).collect()
}

/// The sessions that made a commit, and those that wrote it.
pub(super) fn contributions(makers: &Makers<'_, '_>, commit: &Commit) -> Result<Vec<Contribution>> {
    let (Makers { locator, owners, .. }, mut found) = (makers, makers.of(commit)?);
    if found.is_empty() {
        found.extend(makers.of_delegated(commit)?);
    }
    let git = locator.repository.git.as_ref();
    // The patch of a shallow clone's first commit has all the files, and so has little to do with it.
    if git.is_some_and(|git| git.shallow_ends().contains(&commit.hash)) {
        locator.view.note_git_gap(SHALLOW);
    } else if commit.parents.len() < 2 || commit.pull_request().is_some() {
        found.extend(writers::of(locator, owners, commit)?);
    }
    found.extend(makers.of_squashed(commit)?);
    Ok(found)
}

/// A regex for a hash, however it is abbreviated.
fn abbreviations(hash: &str) -> String {
    let (start, rest) = hash.split_at(7);
    let opened: String = rest.chars().map(|digit| format!("(?:{digit}")).collect();
    format!(r"(?-u:\b){start}{opened}[0-9a-f]*{}(?-u:\b)", ")?".repeat(rest.len()))
}
