//! What one query sees: a catalog, and the sessions in it.

use std::{borrow::Cow, path::PathBuf, sync::Arc};

use sidx_projector::{Class, TITLE_EVENT, Unreachable, path_of};
use sidx_secrets::Masker;
use sidx_store::{ArchivedAccess, ArchivedSummary, Reader, Span};
use sidx_transcript::EventId;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Coverage, EventRef, Index, Page, Result, SessionKey, Timestamp, credit::Credit, name,
    outgoing::Secrecy, policy::Reach, sessions::Sessions,
};

#[derive(Clone)]
pub(crate) struct View<'a> {
    pub(crate) index: &'a Index,
    pub(crate) reader: Reader<'a>,
    pub(crate) reach: &'a Reach,
    pub(crate) sessions: &'a Sessions,
    pub(crate) credit: Arc<Credit>,
    pub(crate) unreachable: &'a [Unreachable],
    pub(crate) refreshed: bool,
    pub(crate) degraded: Option<&'a str>,
}

pub(crate) fn timestamp(millis: Option<i64>) -> Option<Timestamp> {
    Timestamp::from_millis(millis?)
}

pub(crate) fn class_of(span: &Span<'_>, entry: u32) -> Result<Class> {
    Ok(Class(span.segment.traits()?(entry).class))
}

impl<'a> View<'a> {
    pub(crate) fn coverage(&self) -> Coverage {
        let Sessions { sources, unreadable, n_scanned, n_skipped_lines, .. } = self.sessions;
        let unreadable = unreadable.len() + self.unreachable.len();
        Coverage {
            complete: self.refreshed && unreadable == 0 && *n_skipped_lines == 0,
            refreshed: self.refreshed,
            indexed: sources.len() - n_scanned,
            scanned: *n_scanned,
            unreadable,
            lines_skipped: *n_skipped_lines,
            degraded: self.degraded.map(str::to_owned),
        }
    }

    pub(crate) fn page<T>(&self, results: Vec<T>, next: Option<String>) -> Page<T> {
        Page { results, next, coverage: self.coverage() }
    }

    /// What masks secrets in answers, unless they are revealed.
    pub(crate) fn masker(&self) -> Option<&'a Masker> {
        (self.index.secrecy != Secrecy::Revealed).then_some(&self.sessions.masker)
    }

    /// What finds the secrets that a query must not match, if it must not.
    pub(crate) fn guard(&self) -> Option<&'a Masker> {
        self.masker().filter(|_| self.index.secrecy == Secrecy::Guarded)
    }

    /// Text as it will be shown, for when it is to be cut or split first.
    pub(crate) fn shown<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.masker().map_or(Cow::Borrowed(text), |masker| masker.mask(text))
    }

    pub(crate) fn source_summary(&self, source: usize) -> &'a ArchivedSummary {
        self.sessions.sources[source].summary(self.reader.catalog)
    }

    pub(crate) fn source_path(&self, source: usize) -> PathBuf {
        path_of(self.reader.catalog.latest(self.sessions.sources[source].node)).into_owned()
    }

    pub(crate) fn session_of(&self, source: usize) -> usize {
        self.sessions.sources[source].session
    }

    pub(crate) fn spans(
        &self,
        source: usize,
    ) -> impl DoubleEndedIterator<Item = Span<'a>> + use<'a> {
        self.reader.spans(self.sessions.sources[source].node)
    }

    /// The summaries of a session's sources, oldest first.
    pub(crate) fn summaries(
        &self,
        session: usize,
    ) -> impl DoubleEndedIterator<Item = &'a ArchivedSummary> {
        self.sessions[session].sources.clone().map(|source| self.source_summary(source))
    }

    pub(crate) fn id(&self, session: usize) -> &'a str {
        &self.sessions.summary(self.reader.catalog, session).id
    }

    pub(crate) fn cwd(&self, session: usize) -> Option<&'a str> {
        self.summaries(session).find_map(|summary| summary.cwd.as_deref())
    }

    pub(crate) fn branches(&self, session: usize) -> impl Iterator<Item = &'a str> {
        self.summaries(session)
            .flat_map(|summary| summary.branches.iter().map(|branch| branch.as_str()))
    }

    pub(crate) fn title(&self, session: usize) -> Option<String> {
        let stored = self.summaries(session).rev().filter(|summary| summary.title_is_stored);
        let title =
            stored.chain(self.summaries(session)).find_map(|summary| summary.title.as_deref())?;
        Some(title.to_owned())
    }

    pub(crate) fn key(&self, session: usize) -> SessionKey {
        self.sessions.key(self.reader.catalog, session).into()
    }

    /// The key of the child that did some work shown under `row`.
    pub(crate) fn via(&self, row: usize, source: usize) -> Option<SessionKey> {
        let session = self.session_of(source);
        (session != row).then(|| self.key(session))
    }

    pub(crate) fn event_ref(&self, source: usize, event: u64) -> EventRef {
        let session = self.session_of(source);
        let event = if event == TITLE_EVENT {
            self.title_event(session)
        } else {
            EventId::from_bits(event)
        };
        EventRef::new(self.id(session), event)
    }

    /// What stands in a ref for a session's title, which is no event. A ref has only a hash of the
    /// id, so where sessions share one, this tells them apart.
    pub(crate) fn title_event(&self, session: usize) -> EventId {
        let is_shared = self.sessions.with_id(self.reader.catalog, self.id(session)).len() > 1;
        EventId::from_bits(if is_shared {
            xxh3_64(self.key(session).as_str().as_bytes())
        } else {
            TITLE_EVENT
        })
    }

    /// The session that `name` picks out: a key, an id, or a prefix of only one.
    pub(crate) fn resolve(&self, name: &str) -> Result<usize> {
        let keys =
            (0..self.sessions.len()).map(|session| self.sessions.key(self.reader.catalog, session));
        Ok(name::resolve(name, keys)?.0)
    }

    /// A session, and then all that work for it, however indirectly.
    pub(crate) fn with_descendants(&self, session: usize) -> impl Iterator<Item = usize> + use<> {
        let (mut family, mut next) = (vec![session], 0);
        while let Some(&member) = family.get(next) {
            family.extend(&self.sessions[member].children);
            next += 1;
        }
        family[1..].sort_unstable();
        family.into_iter()
    }

    /// Calls `each` with the accesses that are credited to a source.
    pub(crate) fn accesses(
        &self,
        source: usize,
        mut each: impl FnMut(&ArchivedAccess),
    ) -> Result<()> {
        for span in self.spans(source) {
            let is_credited = |access: &&ArchivedAccess| {
                (span.is_latest || !access.provisional)
                    && !self.credit.is_copy(source, access.ordinal.into())
            };
            span.accesses()?.iter().filter(is_credited).for_each(&mut each);
        }
        Ok(())
    }

    /// The entries that are credited to a source, each with its span.
    pub(crate) fn entries(&self, source: usize) -> impl Iterator<Item = (Span<'a>, u32)> {
        let all =
            self.spans(source).flat_map(|span| span.entries().map(move |entry| (span, entry)));
        all.filter(move |(span, entry)| !self.credit.is_copy(source, span.ordinal(*entry)))
    }

    /// What turns a source's own number for a turn into its session's.
    pub(crate) fn turn_offset(&self, source: usize) -> Result<isize> {
        let first = self.sessions[self.session_of(source)].sources.start;
        let n_turns = |source| self.source_summary(source).n_turns.to_native() as isize;
        // Only prompts that an earlier file does not have open new turns.
        let n_later =
            (first + 1..=source).map(|later| self.n_prompts(later)).sum::<Result<usize>>()?;
        Ok(n_turns(first) + n_later as isize - n_turns(source))
    }

    /// The number of turn-opening prompts that are credited to a source.
    pub(crate) fn n_prompts(&self, source: usize) -> Result<usize> {
        if self.credit.copies(source).is_empty() {
            return Ok(self.source_summary(source).n_prompts.to_native() as usize);
        }
        self.entries(source)
            .map(|(span, entry)| Ok(usize::from(class_of(&span, entry)?.opens_turn())))
            .sum()
    }
}
