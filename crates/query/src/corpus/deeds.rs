//! The commits that sessions made, and the pull requests that they opened.

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_store::{DeedKind, DeedRef};
use sidx_transcript::{EventRef, Timestamp, git::PullRequestUrl};

use super::{
    ix::SourceIx,
    view::{View, timestamp},
};

/// A commit that a session made, as its transcript has it. It may have been amended or rebased since.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct CommitInfo {
    /// The commit's hash, abbreviated as Git printed it. A quiet commit has none.
    pub hash: Option<String>,
    /// The commit's subject.
    pub subject: Option<String>,
    /// The ref of the call that made it.
    pub r#ref: EventRef,
    /// When that call was made.
    pub timestamp: Option<Timestamp>,
}

/// A pull request that a session opened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct PullRequestInfo {
    /// The pull request's number in its repository.
    pub number: u64,
    /// The pull request's URL.
    pub url: String,
    /// The ref of the call that opened it.
    pub r#ref: EventRef,
}

/// A commit or a pull request, and the source that has it.
#[derive(Clone, Copy)]
pub(crate) struct Done<'a> {
    pub(crate) source: SourceIx,
    pub(crate) deed: DeedRef<'a>,
}

impl<'a> Done<'a> {
    /// Whether it is a commit, or an attempt at one.
    pub(crate) fn is_commit(&self) -> bool {
        matches!(self.deed.kind(), DeedKind::Commit | DeedKind::Attempt)
    }

    pub(crate) fn pull_request(&self) -> Option<PullRequestUrl<'a>> {
        PullRequestUrl::parse(self.deed.name().filter(|_| !self.is_commit())?)
    }
}

impl<'a> View<'a> {
    /// A source's deeds in order, with those that it copied.
    pub(crate) fn all_deeds(&self, source: SourceIx) -> impl Iterator<Item = Done<'a>> + use<'a> {
        self.source_summary(source).deeds().map(move |deed| Done { source, deed })
    }

    /// The deeds that are credited to a source.
    pub(crate) fn deeds(&self, source: SourceIx) -> impl Iterator<Item = Done<'a>> {
        self.all_deeds(source).filter(move |done| !self.credit.is_copy(source, done.deed.ordinal()))
    }

    /// The folder that a deed was done in, if that is known.
    pub(crate) fn folder_of(&self, done: Done<'a>) -> Option<&'a str> {
        Some(self.source_summary(done.source).checkouts().nth(done.deed.checkout()?)?.folder())
    }

    /// Describes some deeds. A commit that may have failed is left out.
    pub(crate) fn describe_deeds(
        &self,
        deeds: impl Iterator<Item = Done<'a>>,
    ) -> (Vec<CommitInfo>, Vec<PullRequestInfo>) {
        let (mut commits, mut pull_requests) = (Vec::new(), Vec::new());
        for done @ Done { source, deed } in deeds {
            let r#ref = self.event_ref(source, deed.event());
            if let Some(PullRequestUrl { url, number, .. }) = done.pull_request() {
                pull_requests.push(PullRequestInfo { number, url: url.to_owned(), r#ref });
            } else if deed.kind() == DeedKind::Commit {
                commits.push(CommitInfo {
                    hash: deed.name().map(str::to_owned),
                    subject: deed.subject().map(str::to_owned),
                    r#ref,
                    timestamp: timestamp(deed.period().map(|[start, _]| start)),
                });
            }
        }
        (commits, pull_requests)
    }
}
