//! A session's events as text for reading.

pub(crate) mod event;
mod reel;
mod text;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use sidx_projector::{Before, TITLE_EVENT};
use sidx_transcript::{EventRef, Kind, Location};

use self::{
    event::ShownEvent,
    reel::{MAX_PARALLEL_EVENTS, Piece, Reel, Stretch, Wanted},
};
use super::query::Query;
use crate::{
    corpus::{
        page::{Page, Paging},
        view::View,
    },
    error::{Error, Result},
};

/// How many events are shown on each side of a ref, unless the query says.
const DEFAULT_CONTEXT: usize = 3;

request! {
    /// Reads a session's transcript, or the events around a ref from another result.
    #[derive(Default)]
    pub struct ShowQuery {
        /// A session's key, id or unique prefix, or a ref.
        #[cfg_attr(feature = "schema", schemars(with = "String"))]
        #[setters(into)]
        pub target: Target,
        /// For a ref, how many events to give on each side of it. By default there are 3, and after
        /// an error also the later edits of its turn and the last reply.
        pub context: Option<usize>,
        /// Only these turns of the session. With this, a ref names only its session.
        pub turns: Option<RangeInclusive<usize>>,
        /// Only these kinds of event, such as prompts and replies for the conversation alone.
        #[serde(rename = "entryTypes")]
        #[setters(into)]
        pub kinds: Vec<Kind>,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(ShowQuery.target);
paged!(ShowQuery);

impl ShowQuery {
    /// Asks for this event, and those around it.
    pub fn around(anchor: EventRef) -> Self {
        Self::default().target(Target::Event(anchor))
    }
}

/// What to show. A string converts into an event if it has the form of a ref, and else into a
/// session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Target {
    /// An event, with those around it.
    Event(EventRef),
    /// The session with this key, id or unique prefix.
    Session(String),
}

impl Default for Target {
    fn default() -> Self {
        Self::Session(String::new())
    }
}

impl<S: AsRef<str>> From<S> for Target {
    fn from(text: S) -> Self {
        text.as_ref().parse().map_or_else(|_| Self::Session(text.as_ref().to_owned()), Self::Event)
    }
}

impl Query for ShowQuery {
    type Answer = Page<ShownEvent>;

    fn served() -> Self {
        Self::default().limit(50)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        if self.turns.as_ref().is_some_and(RangeInclusive::is_empty) {
            return Err(Error::invalid("the range of turns ends before it starts"));
        }
        if self.turns.is_some() && self.context.is_some() {
            return Err(Error::invalid("turns and context exclude each other"));
        }
        Ok(move |view: &View<'_>| {
            let session = match &self.target {
                Target::Session(name) => view.resolve(name)?,
                &Target::Event(anchor) if self.turns.is_some() => view.resolve_ref(anchor)?,
                &Target::Event(anchor) => {
                    let events =
                        self.around_ref(view, anchor)?.into_iter().map(|piece| piece.event);
                    let (events, next) = self.paging.cut_list('w', events)?;
                    return Ok(view.page(events, next));
                }
            };
            let after = self.paging.after::<Location>('p')?;
            let start = Before::Offset(after.map_or(0, |after| after.position.offset));
            let wanted =
                self.wanted(Stretch::Page { after, len: self.paging.max_len().saturating_add(1) });
            let pieces = Reel::play(view, session, start, wanted)?.into_pieces().into_iter();
            let (events, next) = self
                .paging
                .cut('p', pieces.map(|piece| (piece.location, piece.event)).collect())?;
            Ok(view.page(events, next))
        })
    }
}

impl ShowQuery {
    fn wanted(&self, stretch: Stretch) -> Wanted<'_> {
        Wanted { stretch, turns: self.turns.as_ref(), kinds: &self.kinds }
    }

    fn around_ref(&self, view: &View<'_>, anchor: EventRef) -> Result<Vec<Piece>> {
        let context = self.context.unwrap_or(DEFAULT_CONTEXT);
        for session in view.sessions.all().filter(|&session| anchor.may_be_in(view.id(session))) {
            // A title's ref names no event, and opens the session at its start.
            if [TITLE_EVENT, view.title_event(session).bits()].contains(&anchor.event().bits()) {
                let wanted =
                    self.wanted(Stretch::Page { after: None, len: context.saturating_add(1) });
                return Ok(Reel::play(view, session, Before::Entry(0), wanted)?.into_pieces());
            }
            let follows_up = self.context.is_none();
            let wanted =
                self.wanted(Stretch::Around { anchor: anchor.event(), context, follows_up });
            let n_before = context.saturating_add(MAX_PARALLEL_EVENTS);
            // An event has up to two entries, and a few entries have nothing to show.
            let lead = u32::try_from(n_before.saturating_mul(4)).unwrap_or(u32::MAX);
            let source = view.sessions[session].first_source();
            // With one span there is no place to start from but the beginning.
            let is_long = view.spans(source).nth(1).is_some();
            let ordinal = if is_long { view.ordinal_of(source, anchor.event())? } else { None };
            let start = ordinal.unwrap_or(0).saturating_sub(lead);
            let mut reel = Reel::play(view, session, Before::Entry(start), wanted)?;
            if start > 0 && reel.n_before_anchor() < Some(n_before) {
                reel = Reel::play(view, session, Before::Entry(0), wanted)?;
            }
            if reel.n_before_anchor().is_some() {
                return Ok(reel.into_pieces());
            }
        }
        Err(Error::UnknownRef(anchor))
    }
}
