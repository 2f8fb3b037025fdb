//! Finds the session that ran the command which made a commit.
//!
//! An amend or a rebase gives a commit a new hash, and keeps its author date. Its subject mostly stays.

use sidx_store::{DeedKind, Span, TextCache};
use sidx_transcript::{Kind, git::is_same_hash, paths};

use super::contribution::{Contribution, Relation, Trace};
use crate::{
    corpus::{
        deeds::Done,
        ix::Owner,
        owners::Owners,
        repository::{Locator, Place, likeness::is_telling},
        view::{class_of, timestamp},
    },
    error::Result,
    git::{commit::Commit, dir::GitDir, run::GitError},
    local::slashed,
};

/// Git's dates are whole seconds, so one that lies within a call may seem this far outside it.
pub(super) const ROUNDING_MS: i64 = 2_000;

/// How far the clock of a container or a remote shell may be from the agent's.
pub(super) const SKEW_MS: i64 = 15 * 60_000;

/// `git commit` is usually among the last things that a call does.
const CALL_END_MS: i64 = 10_000;

/// How long the commits of a pull request may wait to be squashed.
const BRANCH_LIFE_MS: i64 = 30 * 24 * 3_600_000;

/// A shorter subject, such as "Fix a typo", is in many repositories.
const MIN_OWN_SUBJECT_BYTES: usize = 20;

/// The commits and pull requests of the sessions that a query looks at.
pub(super) struct Makers<'l, 'a> {
    pub(super) locator: &'l Locator<'a>,
    pub(super) owners: &'l Owners,
    pub(super) deeds: Vec<(Owner, Done<'a>)>,
}

impl<'l, 'a> Makers<'l, 'a> {
    pub(super) fn new(locator: &'l Locator<'a>, owners: &'l Owners) -> Self {
        let view = locator.view;
        let owned = view
            .sessions
            .all_sources()
            .filter_map(|source| Some((owners.of_source(view, source)?, source)));
        let deeds =
            owned.flat_map(|(owner, source)| view.deeds(source).map(move |done| (owner, done)));
        Self { locator, owners, deeds: deeds.collect() }
    }

    fn commits(&self) -> impl Iterator<Item = (Owner, Done<'a>)> {
        self.deeds.iter().copied().filter(|(_, done)| done.is_commit())
    }

    /// Where a deed was done.
    pub(super) fn place_of(&self, done: Done<'a>) -> Result<Place> {
        let view = self.locator.view;
        let session = view.session_of(done.source);
        let folder = view
            .folder_of(done)
            .or(view.cwd(session).filter(|_| done.deed.kind() != DeedKind::PullRequest));
        let Some(folder) = folder else { return Ok(Place::Unknown) };
        Ok(match (self.locator.place(session, folder)?, &self.locator.repository.git) {
            // A submodule, or a clone inside this one, has commits and pull requests of its own. But
            // it may be younger than the deed, or the command may have left it.
            (Place::Inside(relative, _), Some(git)) if is_nested(git, &relative) => Place::Unknown,
            (place, _) => place,
        })
    }

    /// The sessions to which Git announced a commit with this hash, in any repository.
    pub(super) fn of_hash(&self, hash: &str) -> impl Iterator<Item = Contribution> {
        let named = self
            .commits()
            .filter(move |(_, done)| done.deed.name().is_some_and(|own| is_same_hash(own, hash)));
        named
            .map(|(owner, done)| Contribution::of_deed(self.locator.view, owner, done, Trace::Hash))
    }

    /// The session that first made a commit, and then any that amended or picked it to give it its hash.
    pub(super) fn of(&self, commit: &Commit) -> Result<Vec<Contribution>> {
        let subject = commit.subject();
        let mut candidates = Vec::new();
        for (owner, done) in self.commits() {
            let (deed, lag) = (done.deed, lag(done, commit.authored));
            let (has_subject, is_during) = (deed.subject() == Some(&subject), lag <= ROUNDING_MS);
            let is_made = deed.kind() == DeedKind::Commit;
            let is_at_end =
                deed.period().is_some_and(|[_, end]| end - commit.authored <= CALL_END_MS);
            let trace = match deed.name() {
                Some(hash) if is_same_hash(hash, &commit.hash) => Trace::Hash,
                _ if has_subject && (is_during || (is_made && lag <= SKEW_MS)) => Trace::Subject,
                None if has_subject && self::lag(done, commit.committed) <= ROUNDING_MS => {
                    Trace::Subject
                }
                _ if is_made && is_during && is_at_end => Trace::Time,
                _ => continue,
            };
            let is_ours = match self.place_of(done)? {
                _ if trace == Trace::Hash && has_subject => true,
                Place::Inside(..) => true,
                Place::Other => false,
                Place::Unknown => {
                    trace == Trace::Hash
                        || (has_subject && is_during && subject.len() >= MIN_OWN_SUBJECT_BYTES)
                        || (has_subject && self.wrote_a_file_of(done, commit)?)
                }
            };
            if is_ours
                && (trace == Trace::Hash
                    || (has_subject && is_during)
                    || !self.is_other_commit(done, commit))
            {
                candidates.push((
                    (trace == Trace::Time, lag),
                    Contribution::of_deed(self.locator.view, owner, done, trace),
                ));
            }
        }
        candidates.sort_by_key(|&(doubt, _)| doubt);
        // If the commit that has the hash was made at its author date, it was never amended.
        let is_first = |((_, lag), it): &((bool, i64), Contribution)| {
            it.trace == Trace::Hash && *lag <= ROUNDING_MS
        };
        let first = candidates.iter().position(is_first).unwrap_or(0);
        let kept = candidates
            .into_iter()
            .enumerate()
            .filter(|(nth, (_, it))| *nth == first || it.trace == Trace::Hash);
        let mut makers: Vec<_> =
            kept.map(|(_, (_, contribution))| contribution.to(commit)).collect();
        makers.sort_by_key(|maker| maker.trace != Trace::Subject);
        Ok(makers)
    }

    /// The session that was waiting, when a commit was authored, for a call that has its subject. Such a
    /// call runs a script, another version control system, or a sub-agent whose transcript is gone.
    pub(super) fn of_delegated(&self, commit: &Commit) -> Result<Option<Contribution>> {
        let (view, subject) = (self.locator.view, commit.subject());
        for source in view.sessions.all_sources().filter(|_| subject.len() >= MIN_OWN_SUBJECT_BYTES)
        {
            let session = view.session_of(source);
            let is_active = view
                .source_summary(source)
                .period()
                .is_some_and(|[start, end]| (start..end + ROUNDING_MS).contains(&commit.authored));
            let Some((owner, cwd)) =
                self.owners.of_session(session).zip(view.cwd(session)).filter(|_| is_active)
            else {
                continue;
            };
            if self.locator.locate(session, cwd)?.is_none() {
                continue;
            }
            let (mut waiting, mut texts) = (Vec::new(), TextCache::default());
            for (span, entry) in view.entries(source) {
                let row = span.segment.row(entry)?;
                match class_of(&span, entry)?.kind() {
                    _ if row.time >= Some(commit.authored) => break,
                    Kind::ToolCall => waiting.push((span, entry)),
                    // The index does not say which call a result is of, only which tool's.
                    Kind::ToolResult => {
                        let is_own = |(span, call): &(Span<'_>, u32)| {
                            span.segment.row(*call).is_ok_and(|call| call.tool == row.tool)
                        };
                        waiting.iter().position(is_own).map(|nth| waiting.remove(nth));
                    }
                    _ => waiting.clear(),
                }
            }
            for (span, entry) in waiting {
                if texts.with_text(span.segment, entry, |text| text.contains(&subject))? {
                    let row = span.segment.row(entry)?;
                    let (ordinal, event, time) = (
                        span.ordinal(entry),
                        view.event_ref(source, row.event),
                        timestamp(row.time),
                    );
                    let (relation, trace, name, subject) =
                        (Relation::Made, Trace::Subject, None, None);
                    return Ok(Some(
                        Contribution {
                            owner,
                            source,
                            ordinal,
                            event,
                            time,
                            relation,
                            trace,
                            name,
                            subject,
                        }
                        .to(commit),
                    ));
                }
            }
        }
        Ok(None)
    }

    /// The sessions that made the commits which a squash lists in its message.
    pub(super) fn of_squashed(&self, commit: &Commit) -> Result<Vec<Contribution>> {
        let is_squash = commit.is_squash();
        let lines = commit
            .message
            .lines()
            .filter(|_| is_squash)
            .map(|line| line.trim().trim_start_matches("* "));
        let mut makers = Vec::new();
        for line in lines {
            let subject = line.rsplit_once(" (#").map_or(line, |(subject, _)| subject);
            let is_recent = |done: &Done<'_>| {
                done.deed.period().is_some_and(|[start, _]| {
                    (0..BRANCH_LIFE_MS).contains(&(commit.committed - start))
                })
            };
            let same = self
                .commits()
                .filter(|(_, done)| done.deed.subject() == Some(subject) && is_recent(done));
            if let Some((owner, done)) = same.max_by_key(|(_, done)| done.deed.period())
                && subject.len() >= MIN_OWN_SUBJECT_BYTES
                && matches!(self.place_of(done)?, Place::Inside(..))
            {
                let made = Contribution::of_deed(self.locator.view, owner, done, Trace::Subject);
                makers.push(Contribution { relation: Relation::Wrote, ..made.to(commit) });
            }
        }
        Ok(makers)
    }

    /// Whether the session of a deed wrote, in its folder, one of the commit's files that few projects have.
    fn wrote_a_file_of(&self, done: Done<'a>, commit: &Commit) -> Result<bool> {
        let (view, mut has_written) = (self.locator.view, false);
        let Some(folder) = view.folder_of(done) else { return Ok(false) };
        view.accesses(done.source, |access| {
            let relative = paths::strip_folder(access.resolved(), folder)
                .map(slashed)
                .filter(|path| access.writes() && is_telling(path));
            has_written |=
                relative.is_some_and(|path| commit.files.iter().any(|file| file.path == path));
        })?;
        Ok(has_written)
    }

    /// Whether a deed made some commit of the repository that is neither `commit` nor an earlier form of it.
    fn is_other_commit(&self, done: Done<'_>, commit: &Commit) -> bool {
        let (Some(git), deed) = (&self.locator.repository.git, done.deed) else { return false };
        // `blame` does not know a commit's parents, so both commits are looked up.
        let are_two = |found: &[Commit]| {
            let is_child = |own: &Commit| found.iter().any(|it| own.parents.contains(&it.hash));
            found.iter().any(|own| own.authored != commit.authored || is_child(own))
        };
        let fits_better = |own: &Commit| {
            own.hash != commit.hash
                && lag(done, own.authored)
                    <= if own.subject() == commit.subject() {
                        lag(done, commit.authored) - 1
                    } else {
                        SKEW_MS
                    }
        };
        let look = || match (
            deed.name().map(|hash| git.show(&[hash, &commit.hash], false).finish()),
            deed.subject().zip(deed.period()),
        ) {
            (None | Some(Err(GitError::Unknown)), Some((subject, [start, _]))) => {
                Ok(git.with_subject(subject, start - SKEW_MS)?.iter().any(fits_better))
            }
            (None | Some(Err(GitError::Unknown)), None) => Ok(false),
            (Some(found), _) => found.map(|found| are_two(&found)),
        };
        // One call may make several commits.
        let topic = ("other", deed.event(), deed.name(), deed.subject());
        git.recall(self.locator.view.memos(), topic, &commit.hash, look).unwrap_or(false)
    }
}

/// Whether a folder of the worktree is in another repository.
fn is_nested(git: &GitDir, relative: &str) -> bool {
    let own = (!relative.is_empty()).then(|| GitDir::find(&git.root.join(relative))).flatten();
    own.is_some_and(|own| !own.shares_repository(git))
}

/// How far a time is from the call of a deed.
fn lag(done: Done<'_>, time: i64) -> i64 {
    done.deed.period().map_or(i64::MAX, |[start, end]| (start - time).max(time - end).max(0))
}
