use std::path::PathBuf;

use sidx_store::DeedKind;
use sidx_transcript::{
    git::{PullRequestUrl, remote_name},
    paths::file_name,
};

use super::{
    commit::{contributions, files_of},
    contribution::{Contribution, Contributor, Trace},
    makers::Makers,
};
use crate::{
    corpus::{
        filter::Filter,
        page::{Page, Paging},
        repository::{Place, Repository},
        touches::standing_in,
        view::View,
    },
    error::{Error, Result},
    git::{SHALLOW, dir::GitDir},
    queries::query::Query,
};

/// How many of the commits that a merge brought in are looked at.
const MAX_COMMITS: usize = 100;

request! {
    /// Finds the session that opened a pull request, and once the clone has its merge, those that made or
    /// wrote its commits.
    #[derive(Default)]
    pub struct PullRequestQuery {
        /// The pull request's URL, or its number. Outside a clone, a number is that of any repository.
        #[setters(into)]
        pub pr: String,
        /// A folder in the clone; by default, the working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Also give the sessions that only mention its URL.
        pub mentions: bool,
        /// Which sessions to look at.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(PullRequestQuery.pr);
paged!(PullRequestQuery);

impl Query for PullRequestQuery {
    type Answer = Page<Contributor>;

    fn served() -> Self {
        Self::default().limit(20)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let typed = self.pr.trim();
        let url = PullRequestUrl::parse(typed);
        let number = url
            .as_ref()
            .map(|url| url.number)
            .or(typed.trim_start_matches(['#', '!']).parse().ok());
        let number = number.ok_or_else(|| {
            Error::invalid(format!("{typed:?} is neither a pull request's number nor its URL"))
        })?;
        let repository = Repository::at(&standing_in(self.folder.as_deref()));
        let remotes: Vec<_> = repository
            .git
            .iter()
            .flat_map(GitDir::remotes)
            .filter_map(|url| remote_name(&url))
            .collect();
        Ok(move |view: &View<'_>| {
            let (view, owners) = &view.select(&self.filter)?;
            let locator = repository.locator(view);
            let makers = Makers::new(&locator, owners);
            // The names under which this clone's pull requests are, and those that were asked about.
            let (mut own_names, mut names, mut found) = (remotes.clone(), Vec::new(), Vec::new());
            for &(owner, done) in &makers.deeds {
                let Some(opened) = done.pull_request() else { continue };
                // A session is linked to a pull request of any repository. A fork keeps its name.
                let has_name = |remote: &String| file_name(remote) == file_name(&opened.repository);
                let may_be_ours = done.deed.kind() != DeedKind::Link
                    || remotes.is_empty()
                    || remotes.iter().any(has_name);
                let is_here = remotes.contains(&opened.repository)
                    || (may_be_ours && matches!(makers.place_of(done)?, Place::Inside(..)));
                let is_meant = url.as_ref().map_or(is_here || repository.git.is_none(), |url| {
                    url.repository == opened.repository
                });
                own_names.extend(is_here.then(|| opened.repository.clone()));
                if is_meant && opened.number == number {
                    let trace =
                        if done.deed.kind() == DeedKind::Link { Trace::Link } else { Trace::Url };
                    found.push(Contribution::of_deed(view, owner, done, trace));
                    names.push(opened.repository);
                }
            }
            found.sort_by_key(|opener| {
                (opener.name.clone(), opener.trace == Trace::Link, opener.time)
            });
            found.dedup_by(|later, first| later.name == first.name);

            let is_here = url.as_ref().is_none_or(|url| own_names.contains(&url.repository));
            match repository.git.as_ref().filter(|_| is_here) {
                Some(git) => found.extend(of_merge(git, number, &makers)?),
                None => view.note_git_gap("this folder is in no clone of that repository"),
            }
            if self.mentions {
                names.extend(url.as_ref().map_or(own_names, |url| vec![url.repository.clone()]));
                found.extend(Contribution::mentions(view, &urls(names, number), &self.filter)?);
            }
            Contribution::page(view, found, &self.paging)
        })
    }
}

/// The sessions behind the commits that a pull request's merge brought in.
fn of_merge(git: &GitDir, number: u64, makers: &Makers<'_, '_>) -> Result<Vec<Contribution>> {
    let (repository, view) = (makers.locator.repository, makers.locator.view);
    let merge = view.unless_gap(git.merge_of(number, view.first_time())).flatten();
    let read = |with_patch: bool| {
        let merge = merge.as_ref()?;
        let log = match merge.parents.len() {
            0 | 1 => git.show(&[&merge.hash], with_patch),
            _ => git.merged_by(&merge.hash, MAX_COMMITS, with_patch),
        };
        view.unless_gap(log.finish())
    };
    // Their subjects and dates may be there without their lines.
    let commits = read(true).or_else(|| read(false)).unwrap_or_default();
    if commits.is_empty() && !git.shallow_ends().is_empty() {
        view.note_git_gap(SHALLOW);
    }
    let former = files_of(&commits);
    let locator = repository.locator(view).knowing(&former);
    let (makers, mut found) = (Makers::new(&locator, makers.owners), Vec::new());
    for commit in commits.iter().rev() {
        found.extend(contributions(&makers, commit)?);
    }
    Ok(found)
}

/// A regex for the URL of a pull request in any of these repositories, or in any at all.
fn urls(mut repositories: Vec<String>, number: u64) -> String {
    repositories.sort_unstable();
    repositories.dedup();
    let names: Vec<_> =
        repositories.iter().map(|name| format!("/{}", regex::escape(name))).collect();
    format!(r"(?:{})/(?:pulls?|-/merge_requests|pull-requests)/{number}(?-u:\b)", names.join("|"))
}
