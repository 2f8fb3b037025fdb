//! What one query sees: a catalog, and the sessions in it.

use std::{
    borrow::Cow,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use sidx_projector::{Class, TITLE_EVENT, Unreachable, form_of};
use sidx_secrets::Masker;
use sidx_store::{
    AccessRef, Catalog, CatalogReader, NodeIx, Span, Store, StoreSnapshot, SummaryRef,
};
use sidx_transcript::{Agent, EventId, EventRef, Form, SessionKey, Timestamp};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    credit::Credit,
    ix::{Owner, SessionIx, SourceIx},
    name,
    page::{Coverage, Page},
    scope::CurrentScope,
    sessions::Sessions,
};
use crate::{
    cancel::Cancellation,
    error::{Error, Result},
};

/// What a handle does about secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Secrecy {
    /// Results have secrets as they are.
    Revealed,
    /// Secrets are masked in results.
    Masked,
    /// Secrets are masked, and a query cannot match one, or its hits would spell it out.
    Guarded,
}

/// A catalog's files grouped into sessions, with the credit for the events that they share.
#[derive(Clone)]
pub(crate) struct Grouping {
    sessions: Arc<Sessions>,
    credit: Arc<Credit>,
}

impl Grouping {
    /// `hidden` lists, in order, the nodes to leave out.
    pub(crate) fn new(
        reader: CatalogReader<'_>,
        scope: &CurrentScope,
        hidden: &[NodeIx],
    ) -> Result<Self> {
        let sessions = Sessions::new(reader, scope, hidden)?;
        Ok(Self { credit: Arc::new(Credit::new(&sessions, reader)?), sessions: Arc::new(sessions) })
    }
}

/// The transcripts at one moment. It owns all that a [`View`] borrows.
pub(crate) struct Corpus {
    pub(crate) stored: Option<StoreSnapshot>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) scope: Arc<CurrentScope>,
    pub(crate) grouping: Grouping,
    /// The roots and folders that could not be listed. `None` if the disk was not checked for
    /// changes.
    pub(crate) unreachable: Option<Vec<Unreachable>>,
    /// Why the index was not used, if it should have been.
    pub(crate) degraded: Option<String>,
    /// Where answers from Git may be kept.
    pub(crate) memos: Option<Store>,
    pub(crate) secrecy: Secrecy,
    pub(crate) cancellation: Cancellation,
}

impl Corpus {
    pub(crate) fn view(&self) -> View<'_> {
        View {
            corpus: self,
            reader: CatalogReader::new(&self.catalog, self.stored.as_ref()),
            scope: &self.scope,
            sessions: &self.grouping.sessions,
            credit: self.grouping.credit.clone(),
            secrecy: self.secrecy,
            git_gap: Arc::default(),
        }
    }
}

/// All that a query may look at.
#[derive(Clone)]
pub(crate) struct View<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) reader: CatalogReader<'a>,
    pub(crate) scope: &'a CurrentScope,
    pub(crate) sessions: &'a Sessions,
    /// The credit among the sessions that the query looks at.
    pub(crate) credit: Arc<Credit>,
    pub(super) secrecy: Secrecy,
    /// What this query could not learn from Git, and why.
    pub(super) git_gap: Arc<OnceLock<String>>,
}

pub(crate) fn timestamp(millis: Option<i64>) -> Option<Timestamp> {
    Timestamp::from_millis(millis?)
}

pub(crate) fn class_of(span: &Span<'_>, entry: u32) -> Result<Class> {
    Ok(Class(span.segment.traits()?(entry).class))
}

impl<'a> View<'a> {
    pub(crate) fn check_cancel(&self) -> Result<()> {
        self.corpus.cancellation.check()
    }

    /// The roots and folders that could not be listed.
    pub(crate) fn unreachable(&self) -> &'a [Unreachable] {
        self.corpus.unreachable.as_deref().unwrap_or_default()
    }

    pub(crate) fn coverage(&self) -> Coverage {
        let Sessions { sources, unreadable, n_scanned, n_skipped_lines, .. } = self.sessions;
        let unreadable = unreadable.len() + self.unreachable().len();
        let refreshed = self.corpus.unreachable.is_some();
        Coverage {
            complete: refreshed && unreadable == 0 && *n_skipped_lines == 0,
            refreshed,
            indexed: sources.len() - n_scanned,
            scanned: *n_scanned,
            unreadable,
            lines_skipped: *n_skipped_lines,
            degraded: self.corpus.degraded.clone(),
            git: self.git_gap.get().cloned(),
        }
    }

    /// Has the answer say that it goes by the transcripts where Git could not help.
    pub(crate) fn note_git_gap(&self, why: impl ToString) {
        self.git_gap.get_or_init(|| why.to_string());
    }

    /// What Git answered. If it did not, the answer says why.
    pub(crate) fn unless_gap<T>(&self, answer: Result<T, impl ToString>) -> Option<T> {
        answer.map_err(|why| self.note_git_gap(why)).ok()
    }

    /// When the first session began, in milliseconds. Git need look no further back.
    pub(crate) fn first_time(&self) -> i64 {
        let starts =
            self.sessions.all().filter_map(|session| Some(self.sessions[session].period?[0]));
        starts.min().unwrap_or(0)
    }

    pub(crate) fn memos(&self) -> Option<&'a Store> {
        self.corpus.memos.as_ref()
    }

    pub(crate) fn page<T>(&self, results: Vec<T>, next: Option<String>) -> Page<T> {
        Page { results, next, cursors: Vec::new(), suggestion: None, coverage: self.coverage() }
    }

    /// The masker for answers, or `None` if secrets are revealed.
    pub(crate) fn masker(&self) -> Option<&'a Masker> {
        (self.secrecy != Secrecy::Revealed).then_some(&self.sessions.masker)
    }

    /// The masker that finds the secrets which a guarded query must not match. `None` if the query
    /// is not guarded.
    pub(crate) fn guard(&self) -> Option<&'a Masker> {
        self.masker().filter(|_| self.secrecy == Secrecy::Guarded)
    }

    /// A view in which a query cannot match a secret, unless secrets are revealed.
    pub(crate) fn guarded(&self) -> Self {
        let secrecy = if self.secrecy == Secrecy::Masked { Secrecy::Guarded } else { self.secrecy };
        Self { secrecy, ..self.clone() }
    }

    /// `text` with its secrets masked, unless they are revealed. Use this before cutting or
    /// splitting text.
    pub(crate) fn shown<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.masker().map_or(Cow::Borrowed(text), |masker| masker.mask(text))
    }

    /// The first `max_chars` characters of `text` on one line, masked.
    pub(crate) fn excerpt(&self, text: &str, max_chars: usize) -> String {
        // Masking comes first, since a cut could leave half a secret.
        let shown = self.shown(text);
        let mut chars =
            shown.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
        let mut excerpt: String = chars.by_ref().take(max_chars).collect();
        excerpt.extend(chars.next().map(|_| '…'));
        excerpt
    }

    pub(crate) fn source_summary(&self, source: SourceIx) -> SummaryRef<'a> {
        self.sessions.sources[source].summary(self.reader.catalog)
    }

    pub(crate) fn source_path(&self, source: SourceIx) -> PathBuf {
        self.reader.catalog.latest(self.sessions.sources[source].node).file().into_owned()
    }

    pub(crate) fn session_of(&self, source: SourceIx) -> SessionIx {
        self.sessions.sources[source].session
    }

    pub(crate) fn spans(
        &self,
        source: SourceIx,
    ) -> impl DoubleEndedIterator<Item = Span<'a>> + use<'a> {
        self.reader.spans(self.sessions.sources[source].node)
    }

    /// The summaries of a session's sources, oldest first.
    pub(crate) fn summaries(
        &self,
        session: SessionIx,
    ) -> impl DoubleEndedIterator<Item = SummaryRef<'a>> {
        self.sessions[session].sources().map(|source| self.source_summary(source))
    }

    pub(crate) fn id(&self, session: impl Into<SessionIx>) -> &'a str {
        let session = session.into();
        self.sessions.summary(self.reader.catalog, session).id()
    }

    pub(crate) fn agent(&self, session: impl Into<SessionIx>) -> Agent {
        let session = session.into();
        self.sessions[session].agent
    }

    pub(crate) fn cwd(&self, session: impl Into<SessionIx>) -> Option<&'a str> {
        let session = session.into();
        self.summaries(session).find_map(|summary| summary.cwd())
    }

    /// How much of a session its fullest file holds.
    pub(crate) fn form(&self, session: impl Into<SessionIx>) -> Form {
        form_of(self.sessions.summary(self.reader.catalog, session.into()))
    }

    pub(crate) fn branches(&self, session: SessionIx) -> impl Iterator<Item = &'a str> {
        self.summaries(session).flat_map(|summary| summary.branches())
    }

    pub(crate) fn title(&self, session: impl Into<SessionIx>) -> Option<String> {
        let session = session.into();
        let stored = self.summaries(session).rev().filter(|summary| summary.title_is_stored());
        let title = stored.chain(self.summaries(session)).find_map(|summary| summary.title())?;
        Some(title.to_owned())
    }

    pub(crate) fn key(&self, session: impl Into<SessionIx>) -> SessionKey {
        let session = session.into();
        self.sessions.key(self.reader.catalog, session).into()
    }

    /// The key of the sub-agent that `source` belongs to, or `None` if it belongs to `owner`
    /// itself.
    pub(crate) fn via(&self, owner: Owner, source: SourceIx) -> Option<SessionKey> {
        let session = self.session_of(source);
        (session != owner.0).then(|| self.key(session))
    }

    pub(crate) fn event_ref(&self, source: SourceIx, event: u64) -> EventRef {
        let session = self.session_of(source);
        let event = if event == TITLE_EVENT {
            self.title_event(session)
        } else {
            EventId::from_bits(event)
        };
        EventRef::new(self.id(session), event)
    }

    /// The event id that a ref uses for a session's title, which is no event. A ref has only a hash
    /// of the session's id, so where sessions share an id, this tells them apart.
    pub(crate) fn title_event(&self, session: SessionIx) -> EventId {
        let is_shared = self.sessions.with_id(self.reader.catalog, self.id(session)).len() > 1;
        EventId::from_bits(if is_shared {
            xxh3_64(self.key(session).as_str().as_bytes())
        } else {
            TITLE_EVENT
        })
    }

    /// The session that `name` picks out: a key, an id, a prefix of only one, or a ref.
    pub(crate) fn resolve(&self, name: &str) -> Result<SessionIx> {
        if let Ok(event) = name.parse() {
            return self.resolve_ref(event);
        }
        let keys =
            self.sessions.all().map(|session| self.sessions.key(self.reader.catalog, session));
        Ok(SessionIx::new(name::resolve(name, keys)?.0))
    }

    /// The session that has the event which a ref names.
    pub(crate) fn resolve_ref(&self, event: EventRef) -> Result<SessionIx> {
        for session in self.sessions.all().filter(|&session| event.may_be_in(self.id(session))) {
            let mut has_event =
                [TITLE_EVENT, self.title_event(session).bits()].contains(&event.event().bits());
            for source in self.sessions[session].sources() {
                has_event = has_event || self.ordinal_of(source, event.event())?.is_some();
            }
            if has_event {
                return Ok(session);
            }
        }
        Err(Error::UnknownRef(event))
    }

    /// Where an event is among the entries of a source, if it is there.
    pub(crate) fn ordinal_of(&self, source: SourceIx, event: EventId) -> Result<Option<u32>> {
        for span in self.spans(source) {
            for entry in span.entries() {
                if span.segment.row(entry)?.event == event.bits() {
                    return Ok(Some(span.ordinal(entry)));
                }
            }
        }
        Ok(None)
    }

    /// A session, and then all its sub-agents at any depth.
    pub(crate) fn with_descendants(
        &self,
        session: SessionIx,
    ) -> impl Iterator<Item = SessionIx> + use<> {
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
        source: SourceIx,
        mut each: impl FnMut(AccessRef<'_>),
    ) -> Result<()> {
        self.all_accesses(source, |access| {
            if !self.credit.is_copy(source, access.ordinal()) {
                each(access);
            }
        })
    }

    /// Like [`View::accesses`], but also with those that the source copied.
    pub(crate) fn all_accesses(
        &self,
        source: SourceIx,
        mut each: impl FnMut(AccessRef<'_>),
    ) -> Result<()> {
        for span in self.spans(source) {
            span.accesses(|access| {
                if span.is_latest || !access.provisional() {
                    each(access);
                }
            })?;
        }
        Ok(())
    }

    /// The entries that are credited to a source, each with its span.
    pub(crate) fn entries(&self, source: SourceIx) -> impl Iterator<Item = (Span<'a>, u32)> {
        let all =
            self.spans(source).flat_map(|span| span.entries().map(move |entry| (span, entry)));
        all.filter(move |(span, entry)| !self.credit.is_copy(source, span.ordinal(*entry)))
    }

    /// The amount to add to a source's own number for a turn to get its session's.
    pub(crate) fn turn_offset(&self, source: SourceIx) -> Result<isize> {
        let first = self.sessions[self.session_of(source)].first_source();
        let n_turns = |source| self.source_summary(source).n_turns() as isize;
        // Only prompts that an earlier file does not have open new turns.
        let n_later = SourceIx::range(first.get() + 1..source.get() + 1)
            .map(|later| self.n_prompts(later))
            .sum::<Result<usize>>()?;
        Ok(n_turns(first) + n_later as isize - n_turns(source))
    }

    /// The number of turn-opening prompts that are credited to a source.
    pub(crate) fn n_prompts(&self, source: SourceIx) -> Result<usize> {
        if self.credit.copies(source).is_empty() {
            return Ok(self.source_summary(source).n_prompts());
        }
        self.entries(source)
            .map(|(span, entry)| Ok(usize::from(class_of(&span, entry)?.opens_turn())))
            .sum()
    }
}
