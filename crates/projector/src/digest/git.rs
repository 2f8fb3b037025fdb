//! Collects a session's commits and pull requests, and what Git showed of its repositories.

use serde::{Deserialize, Serialize};
use sidx_store::{Deed, DeedKind, StoredCheckout};
use sidx_transcript::{
    CallStatus, EventId, Timestamp, ToolResult,
    git::{self, Checkout, Committing, GitUse, PullRequestUrl},
};

/// Every query loads these, so a runaway loop of commits must not make them endless.
const MAX_DEEDS: usize = 4096;

/// A longer first line is no subject that a person would look for.
const MAX_SUBJECT_BYTES: usize = 1000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct GitFacts {
    checkouts: Vec<Checkout>,
    deeds: Vec<Deed>,
    /// Whether the last thing done with pull requests was to look at one, or to change it.
    is_visiting: bool,
}

/// The event that a deed goes with.
#[derive(Clone, Copy)]
pub(super) struct Occasion {
    pub(super) ordinal: u32,
    pub(super) event: EventId,
    /// When it began, and when it was last heard of.
    pub(super) times: [Option<Timestamp>; 2],
}

impl GitFacts {
    pub(crate) fn deeds(&self) -> &[Deed] {
        &self.deeds
    }

    /// The checkouts that commands showed, and then those that only the agent `recorded`.
    pub(crate) fn checkouts(&self, recorded: &[Checkout]) -> Vec<StoredCheckout> {
        let mut all = self.checkouts.clone();
        for own in recorded {
            Checkout::at(&mut all, &own.folder).into_iter().for_each(|known| known.absorb(own));
        }
        let stored =
            |Checkout { folder, remotes, hashes, .. }| StoredCheckout { folder, remotes, hashes };
        all.into_iter().map(stored).collect()
    }

    /// Takes a result of a call, and strikes from `call` what that settles. A long command has
    /// several results.
    pub(super) fn settle(
        &mut self,
        call: &mut GitUse,
        result: &ToolResult<'_>,
        occasion: Occasion,
    ) {
        if result.status == CallStatus::Refused {
            return;
        }
        let (output, folder) = (&*result.text, call.folder.clone());
        let folder = folder.as_deref();
        if call.shows_repository
            && let Some(checkout) = self.checkout(folder)
        {
            checkout.note_output(output, call.tells_url);
        }
        for (folder, url) in call.clones.iter().filter(|_| result.status == CallStatus::Ok) {
            self.checkout(Some(folder)).into_iter().for_each(|checkout| checkout.note_remote(url));
        }
        self.is_visiting =
            !call.opens_pull_request && (self.is_visiting || call.visits_pull_request);
        if call.opens_pull_request && !output.contains("already exists") {
            let mut opened: Vec<_> = PullRequestUrl::printed(output).collect();
            let is_sure = opened.is_empty() && result.status == CallStatus::Ok;
            opened.extend(PullRequestUrl::first_in(output).filter(|_| is_sure));
            for PullRequestUrl { url, repository, .. } in opened {
                self.checkout(folder)
                    .into_iter()
                    .for_each(|checkout| checkout.note_remote(&format!("host:{repository}")));
                self.add(DeedKind::PullRequest, Some(url), None, folder, occasion);
            }
        }
        if !call.commits.is_empty() {
            self.settle_commits(call, result, folder, occasion);
        }
        // A quiet commit's hash shows in the next log.
        if let Some(Deed {
            kind: DeedKind::Commit, name: name @ None, subject: Some(subject), ..
        }) = self.deeds.last_mut()
            && call.shows_repository
        {
            *name = git::listed_hash(output, subject).map(str::to_owned);
        }
    }

    fn settle_commits(
        &mut self,
        call: &mut GitUse,
        result: &ToolResult<'_>,
        folder: Option<&str>,
        occasion: Occasion,
    ) {
        let output = &*result.text;
        for (hash, subject) in git::announced_commits(output) {
            // A hook may have reworded the subject.
            let own = call.commits.iter().position(|it| it.subject.as_deref() == Some(subject));
            let own = own.or(call.commits.iter().position(|it| !it.is_merge));
            own.map(|at| call.commits.remove(at));
            self.add(DeedKind::Commit, Some(hash), Some(subject), folder, occasion);
        }
        if result.status == CallStatus::Running {
            return;
        }
        while !call.commits.is_empty() {
            let Committing { subject, is_certain, is_merge, .. } = call.commits.remove(0);
            let subject = subject.as_deref().filter(|text| text.len() <= MAX_SUBJECT_BYTES);
            // A log after a commit that failed may list an earlier one with the same subject.
            let is_listed = subject.and_then(|subject| git::listed_hash(output, subject)).is_some()
                && !output.contains("nothing to commit");
            let is_made = if is_merge {
                output.contains("Merge made by")
            } else {
                is_listed || (is_certain && result.status == CallStatus::Ok)
            };
            let hash = git::lone_hash(output)
                .filter(|_| is_made && call.tells_head && call.commits.is_empty());
            if is_made || (subject.is_some() && !is_merge) {
                self.add(
                    if is_made { DeedKind::Commit } else { DeedKind::Attempt },
                    hash,
                    subject,
                    folder,
                    occasion,
                );
            }
        }
    }

    /// Takes what the agent itself recorded of a call, after its command and output have been.
    pub(super) fn confirm(&mut self, result: &ToolResult<'_>, occasion: Occasion) {
        let [hash, url] = result.git_operation();
        match self
            .deeds
            .last_mut()
            .filter(|last| last.event == occasion.event.bits() && hash.is_some())
        {
            Some(last) if last.name.is_none() => (last.kind, last.name) = (DeedKind::Commit, hash),
            Some(_) => {}
            None => hash
                .iter()
                .for_each(|hash| self.add(DeedKind::Commit, Some(hash), None, None, occasion)),
        }
        url.iter().for_each(|url| self.add(DeedKind::PullRequest, Some(url), None, None, occasion));
    }

    /// Takes a notice of the harness. Claude Code gives one that is a URL when it links a session to a
    /// pull request, which it also does for one that the session only looked at.
    pub(super) fn notice(&mut self, text: &str, occasion: Occasion) {
        if !self.is_visiting
            && text.starts_with("http")
            && PullRequestUrl::parse(text).is_some_and(|it| it.url == text)
        {
            self.add(DeedKind::Link, Some(text), None, None, occasion);
        }
    }

    fn checkout(&mut self, folder: Option<&str>) -> Option<&mut Checkout> {
        Checkout::at(&mut self.checkouts, folder?)
    }

    fn add(
        &mut self,
        kind: DeedKind,
        name: Option<&str>,
        subject: Option<&str>,
        folder: Option<&str>,
        occasion: Occasion,
    ) {
        let is_known = name.is_some() && self.deeds.iter().any(|deed| deed.name.as_deref() == name);
        if is_known || self.deeds.len() == MAX_DEEDS {
            return;
        }
        self.checkout(folder);
        let checkout = self.checkouts.iter().position(|known| Some(&*known.folder) == folder);
        let Occasion { ordinal, event, times: [start, end] } = occasion;
        self.deeds.push(Deed {
            kind,
            name: name.map(str::to_owned),
            subject: subject.map(str::to_owned),
            checkout: checkout.map(|nth| nth as u8),
            ordinal,
            event: event.bits(),
            period: start.map(|start| [start, end.unwrap_or(start)].map(Timestamp::millis)),
        });
    }
}
