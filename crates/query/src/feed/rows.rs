//! The rows that a session has, from the index alone.

use foldhash::HashSet;
use serde::Serialize;
use sidx_projector::{Class, Scope, key_of};
use sidx_secrets::{Maskable, Masker};
use sidx_store::{RecordRef, SegmentReader, TextCache, Traits, codec};
use sidx_transcript::{Kind, SessionKey};
use xxhash_rust::xxh3::xxh3_64;

use super::track::Listing;
use crate::{
    corpus::{
        conversation::Conversation,
        ix::{Owner, SessionIx, SourceIx},
        owners::Owners,
        view::View,
    },
    error::{Error, Result},
    queries::{FileAccess, SessionInfo},
};

/// The kinds of row.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Table {
    Session,
    Event,
    Access,
}

impl Table {
    pub(super) const ALL: ByTable<Self> = [Self::Session, Self::Event, Self::Access];
}

/// Something for each table, in the order of [`Table::ALL`].
pub(super) type ByTable<T> = [T; 3];

#[derive(Serialize)]
pub(super) struct SessionRow {
    #[serde(flatten)]
    info: SessionInfo,
    /// The session that queries show this one's work under.
    owner_key: SessionKey,
}

/// An event, but for its text, which is read only if the row is sent.
#[derive(Clone, Copy)]
pub(super) struct EventRow<'a> {
    pub(super) source: SourceIx,
    pub(super) segment: SegmentReader<'a>,
    pub(super) entry: u32,
    pub(super) traits: Traits,
    pub(super) turn: usize,
}

impl EventRow<'_> {
    pub(super) fn class(&self) -> Class {
        Class(self.traits.class)
    }

    fn is_title(&self) -> bool {
        self.class().kind() == Kind::Title
    }

    /// Has only the 16 bits of the text's hash that the index keeps, and its rough length.
    fn hash(&self) -> Result<u64> {
        let (row, Traits { class, log_length }) = (self.segment.row(self.entry)?, self.traits);
        let facts = (row.event, row.time, row.tool, row.wording, class, log_length, self.turn);
        Ok(xxh3_64(&codec::encode(&facts)))
    }
}

/// The sessions that pass a filter, in the view that goes with it.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) owners: &'a Owners,
}

impl<'a> Rows<'a> {
    pub(super) fn sessions(self) -> impl Iterator<Item = SessionIx> {
        self.view.sessions.all().filter(|&session| self.owners.of_session(session).is_some())
    }

    /// The keys of the sessions whose files cannot be reached just now, as in a locked database.
    /// They are not gone.
    pub(super) fn out_of_reach(self) -> HashSet<String> {
        let View { reader, scope, .. } = self.view;
        let key = |record: RecordRef<'_>| {
            let path = record.is_source().then(|| record.file())?;
            self.view.unreachable().iter().find(|place| path.starts_with(&place.path))?;
            let key = key_of(record, *scope)?;
            (!scope.is_forgotten(key, &path)).then(|| SessionKey::from(key).to_string())
        };
        reader.catalog.latest_records().filter_map(key).collect()
    }

    /// The secrets that are masked by their values, whichever session showed them.
    pub(super) fn secrets(self) -> impl Iterator<Item = &'a str> {
        let View { sessions, reader, .. } = self.view;
        let masking = sessions.all().filter(move |_| self.view.masker().is_some());
        let summaries = masking
            .flat_map(|session| sessions.nodes(session))
            .filter_map(|node| reader.catalog.latest(node).summary());
        summaries.flat_map(|summary| summary.secrets())
    }

    /// Counts leave out the session's sub-agents, which have rows of their own.
    pub(super) fn session(self, session: SessionIx) -> Result<SessionRow> {
        let mut info = self.view.info(session, &[])?;
        // The rest of the path names the user, and means nothing on another machine.
        info.source_path = info.source_path.file_name().unwrap_or_default().into();
        let owner = self.owners.of_session(session).unwrap_or(Owner(session));
        Ok(SessionRow { info: self.masked(info), owner_key: self.view.key(owner) })
    }

    /// The entries that a session has the credit for, with its stored titles last.
    pub(super) fn events(self, session: SessionIx) -> Result<Vec<EventRow<'a>>> {
        let (view, mut events) = (self.view, Vec::new());
        for source in view.sessions[session].sources() {
            let conversation = Conversation::of(view, source)?;
            let (n_turns, offset) =
                (view.source_summary(source).n_turns(), view.turn_offset(source)?);
            for (span, entry) in view.entries(source) {
                let traits = span.segment.traits()?(entry);
                let mut event = EventRow { source, segment: span.segment, entry, traits, turn: 0 };
                if !event.is_title() {
                    let n_later = conversation.turn_at(span.ordinal(entry)).n_later;
                    event.turn = n_turns.saturating_sub(n_later + 1).saturating_add_signed(offset);
                } else if event.class().is_echo() {
                    continue;
                }
                events.push(event);
            }
        }
        events.sort_by_key(EventRow::is_title);
        Ok(events)
    }

    /// The accesses that a session has the credit for, and how many at the end await a result.
    pub(super) fn accesses(self, session: SessionIx) -> Result<(Vec<FileAccess>, usize)> {
        let (view, mut settled, mut provisional) = (self.view, Vec::new(), Vec::new());
        for source in view.sessions[session].sources() {
            let offset = view.turn_offset(source)?;
            view.accesses(source, |access| {
                let list = if access.provisional() { &mut provisional } else { &mut settled };
                list.push(self.masked(view.describe(access, Owner(session), source, offset)));
            })?;
        }
        let n_provisional = provisional.len();
        settled.append(&mut provisional);
        Ok((settled, n_provisional))
    }

    /// What the ledger compares. With a `former_masker`, the texts are read too, to find those
    /// that it masked differently.
    pub(super) fn listings(
        self,
        session: SessionIx,
        former_masker: Option<&Masker>,
    ) -> Result<ByTable<Listing>> {
        self.view.check_cancel()?;
        let (events, (accesses, n_provisional)) = (self.events(session)?, self.accesses(session)?);
        Ok([
            Listing { hashes: vec![hash_of(&self.session(session)?)?], ..Listing::default() },
            Listing {
                hashes: events.iter().map(EventRow::hash).collect::<Result<_>>()?,
                n_provisional: events.iter().rev().take_while(|event| event.is_title()).count(),
                first_stale: former_masker
                    .map_or(Ok(None), |former| self.first_remasked(&events, former))?,
            },
            Listing {
                hashes: accesses.iter().map(hash_of).collect::<Result<_>>()?,
                n_provisional,
                first_stale: None,
            },
        ])
    }

    fn first_remasked(self, events: &[EventRow<'_>], former: &Masker) -> Result<Option<usize>> {
        let differs = |text: &str| {
            let now = self.view.shown(text);
            now != text && now != former.mask(text)
        };
        let mut texts = TextCache::default();
        for (seq, event) in events.iter().enumerate() {
            if texts.with_text(event.segment, event.entry, differs)? {
                return Ok(Some(seq));
            }
        }
        Ok(None)
    }

    fn masked<T: Maskable>(self, mut value: T) -> T {
        self.view.masker().inspect(|masker| value.mask(masker));
        value
    }
}

fn hash_of(row: &impl Serialize) -> Result<u64> {
    let json = serde_json::to_vec(row).map_err(|error| Error::Internal(error.to_string()))?;
    Ok(xxh3_64(&json))
}
