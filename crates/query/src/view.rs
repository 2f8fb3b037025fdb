//! What one query sees: a catalog, and the sessions in it.

use std::{borrow::Cow, path::PathBuf};

use sidx_projector::{Class, Unreachable, path_of};
use sidx_store::{ArchivedAccess, ArchivedSummary, Reader, Span};
use sidx_transcript::EventId;

use crate::{
    Coverage, Error, EventRef, Index, Page, Result, Timestamp, index::Secrecy, policy::Reach,
    secrets, sessions::Sessions,
};

const MAX_CANDIDATES: usize = 20;

pub(crate) struct View<'a> {
    pub(crate) index: &'a Index,
    pub(crate) reader: Reader<'a>,
    pub(crate) reach: &'a Reach,
    pub(crate) sessions: &'a Sessions,
    pub(crate) unreachable: Vec<Unreachable>,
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

    /// Transcript text as it may be shown.
    pub(crate) fn shown<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.index.secrecy == Secrecy::Revealed {
            Cow::Borrowed(text)
        } else {
            secrets::mask(text)
        }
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
        Some(self.shown(title).into_owned())
    }

    /// The id of the child that did some work shown under `row`.
    pub(crate) fn via(&self, row: usize, source: usize) -> Option<String> {
        let session = self.session_of(source);
        (session != row).then(|| self.id(session).to_owned())
    }

    pub(crate) fn event_ref(&self, source: usize, event: u64) -> EventRef {
        EventRef::new(&self.source_summary(source).id, EventId::from_bits(event))
    }

    /// The session that `name` picks out: an id, or a prefix of only one. Where sessions have the
    /// same id, `agent/id` or `parent/id` tells them apart.
    pub(crate) fn resolve(&self, name: &str) -> Result<usize> {
        let catalog = self.reader.catalog;
        let qualifier = |session| {
            let parent = self.sessions.summary(catalog, session).parent.as_deref();
            parent.unwrap_or(self.sessions[session].agent.name())
        };
        let lookup = |prefix| {
            let exact = self.sessions.with_id(catalog, prefix);
            if exact.is_empty() && !prefix.is_empty() {
                self.sessions.with_prefix(catalog, prefix)
            } else {
                exact
            }
        };
        let mut found: Vec<_> = lookup(name).collect();
        if let (Some((outer, id)), true) = (name.rsplit_once('/'), found.is_empty()) {
            found = lookup(id).filter(|&session| qualifier(session).starts_with(outer)).collect();
        }
        match found[..] {
            [session] => Ok(session),
            [] => Err(Error::UnknownSession(name.to_owned())),
            _ => {
                let describe =
                    |&session: &usize| match self.sessions.with_id(catalog, self.id(session)).len()
                    {
                        1 => self.id(session).to_owned(),
                        _ => format!("{}/{}", qualifier(session), self.id(session)),
                    };
                let candidates = found.iter().take(MAX_CANDIDATES).map(describe).collect();
                Err(Error::AmbiguousSession { prefix: name.to_owned(), candidates })
            }
        }
    }

    /// A session, and then all that work for it, however indirectly.
    pub(crate) fn with_descendants(&self, session: usize) -> impl Iterator<Item = usize> {
        let table = self.sessions;
        let descends = move |&other: &usize| {
            other != session
                && table[other].top == table[session].top
                && table.ancestry(other).any(|a| a == session)
        };
        std::iter::once(session).chain((0..table.len()).filter(descends))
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
                    && !self.sessions.sources[source].is_copy(access.ordinal.into())
            };
            span.accesses()?.iter().filter(is_credited).for_each(&mut each);
        }
        Ok(())
    }

    /// The entries that are credited to a source, each with its span.
    pub(crate) fn entries(&self, source: usize) -> impl Iterator<Item = (Span<'a>, u32)> {
        let all =
            self.spans(source).flat_map(|span| span.entries().map(move |entry| (span, entry)));
        all.filter(move |(span, entry)| {
            !self.sessions.sources[source].is_copy(span.ordinal(*entry))
        })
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
        if self.sessions.sources[source].copied.is_empty() {
            return Ok(self.source_summary(source).n_prompts.to_native() as usize);
        }
        self.entries(source)
            .map(|(span, entry)| Ok(usize::from(class_of(&span, entry)?.opens_turn())))
            .sum()
    }
}
