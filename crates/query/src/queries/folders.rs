use std::{cmp::Reverse, collections::BTreeMap, path::PathBuf};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::paths;

use super::query::Query;
use crate::{
    corpus::{
        filter::Filter,
        owners::Owners,
        page::{Page, Paging},
        repository::{Place, Repository, shapes::without_worktree, visits::Proof},
        touches::standing_in,
        view::View,
    },
    error::Result,
    local::slashed,
};

request! {
    /// Lists the recorded folders that count as a Git repository, on any machine, and why each does.
    #[derive(Default)]
    pub struct FoldersQuery {
        /// A folder in the clone; by default, the working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

paged!(FoldersQuery);

/// A folder in which sessions worked on a repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct RepositoryFolder {
    /// The top of the repository there, with forward slashes. Worktrees inside it count with it.
    pub folder: String,
    /// The strongest reason to take it for the repository.
    pub evidence: Proof,
    /// The number of sessions that worked on the repository there.
    pub sessions: usize,
}

impl Query for FoldersQuery {
    type Answer = Page<RepositoryFolder>;

    fn served() -> Self {
        Self::default().limit(50)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let repository = Repository::at(&standing_in(self.folder.as_deref()));
        Ok(move |view: &View<'_>| {
            let (locator, mut folders) = (repository.locator(view), BTreeMap::new());
            for owner in
                Owners::new(view, &Filter::default())?.iter().filter(|_| repository.git.is_some())
            {
                let Some(cwd) = view.cwd(owner) else { continue };
                let Place::Inside(relative, evidence) = locator.place(owner.0, cwd)? else {
                    continue;
                };
                let cwd = if evidence == Proof::Alias {
                    slashed(cwd)
                } else {
                    without_worktree(view, owner.0, cwd)
                };
                let folder =
                    cwd.strip_suffix(&relative).unwrap_or(&cwd).trim_end_matches('/').to_owned();
                let key = paths::identity(&folder).into_owned();
                let known = folders.entry(key).or_insert(RepositoryFolder {
                    folder,
                    evidence,
                    sessions: 0,
                });
                (known.evidence, known.sessions) =
                    (known.evidence.min(evidence), known.sessions + 1);
            }
            let mut folders: Vec<_> = folders.into_values().collect();
            folders.sort_by_key(|folder| Reverse(folder.sessions));
            let (results, next) = self.paging.cut_list('F', folders)?;
            Ok(view.page(results, next))
        })
    }
}

impl View<'_> {
    /// Where a session's working directory is in `repository`, if the session worked on
    /// that repository.
    pub(crate) fn cwd_in_clone(
        &self,
        name: &str,
        repository: &Repository,
    ) -> Result<Option<PathBuf>> {
        let session = self.resolve(name)?;
        let Some(cwd) = self.cwd(session).filter(|_| repository.git.is_some()) else {
            return Ok(None);
        };
        let inside = |relative: String| {
            let mut folders = repository.root().join(relative);
            while !folders.is_dir() && folders.pop() {}
            folders.components().collect()
        };
        Ok(repository.locator(self).locate(session, cwd)?.map(inside))
    }
}
