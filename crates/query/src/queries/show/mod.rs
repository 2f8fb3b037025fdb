//! A session's events as text for reading.

use std::{collections::VecDeque, ops::ControlFlow};

use foldhash::HashMap;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_projector::{Before, Bookmark, TITLE_EVENT};
use sidx_secrets::maskable;
use sidx_transcript::{
    Body, Call, CommandLine, Edit, Event, EventId, EventRef, Kind, Location, Outcome, Pairing,
    SessionKey, Timestamp, ToolCall, TurnCounter,
};

use super::query::Query;
use crate::{
    corpus::{
        ix::SessionIx,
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
        /// For a ref, how many events to give on each side of it; 3 by default.
        pub context: Option<usize>,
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

/// One event, without the harness's boilerplate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ShownEvent {
    /// The id of the session that the event is in.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The event's ref.
    pub r#ref: EventRef,
    /// Whether this is the event that was asked for.
    pub is_target: bool,
    /// The kind of the event's text.
    pub kind: Kind,
    /// The index of the event's turn.
    pub turn: usize,
    /// When the event happened.
    pub timestamp: Option<Timestamp>,
    /// The tool's name, if the event is a tool call or its result.
    pub tool_name: Option<String>,
    /// How the call ended, if the event is a tool call or its result.
    pub outcome: Option<Outcome>,
    /// The event's text. For a call, this is the path, the command or else all its arguments.
    pub text: String,
    /// The edits that the event asked for, if it is a tool call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

/// Which of a session's events are wanted.
#[derive(Clone, Copy)]
enum Wanted {
    /// `len` events, from just after a location or else from the start.
    Page { after: Option<Location>, len: usize },
    /// One event, with `context` events on each side.
    Around { anchor: EventId, context: usize },
}

/// An event that has something to show.
struct Piece {
    location: Location,
    /// The id of the call that the event is, or is a result of.
    call_id: Option<String>,
    event: ShownEvent,
}

/// Goes through a session's events and keeps only those that are wanted.
struct Reel<'v> {
    view: &'v View<'v>,
    session: SessionIx,
    wanted: Wanted,
    turns: TurnCounter,
    /// The tool of each call.
    calls: Pairing<String>,
    pieces: VecDeque<Piece>,
    /// The number of pieces that have been dropped from the front.
    n_dropped: usize,
    /// By call, the numbers of the pieces that a further result would change.
    by_call: HashMap<String, Vec<usize>>,
    /// How many more pieces are wanted, once that is known.
    n_missing: Option<usize>,
}

impl Query for ShowQuery {
    type Answer = Page<ShownEvent>;

    fn served() -> Self {
        Self::default().limit(50)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        Ok(move |view: &View<'_>| {
            let name = match &self.target {
                Target::Session(name) => name,
                &Target::Event(anchor) => {
                    let pieces = around(view, anchor, self.context.unwrap_or(DEFAULT_CONTEXT))?;
                    let (events, next) =
                        self.paging.cut_list('w', pieces.into_iter().map(|piece| piece.event))?;
                    return Ok(view.page(events, next));
                }
            };
            let (session, after) = (view.resolve(name)?, self.paging.after::<Location>('p')?);
            let start = Before::Offset(after.map_or(0, |after| after.position.offset));
            let wanted = Wanted::Page { after, len: self.paging.max_len().saturating_add(1) };
            let pieces = Reel::play(view, session, start, wanted)?.pieces.into_iter();
            let (events, next) = self
                .paging
                .cut('p', pieces.map(|piece| (piece.location, piece.event)).collect())?;
            Ok(view.page(events, next))
        })
    }
}

fn around(view: &View<'_>, anchor: EventRef, context: usize) -> Result<VecDeque<Piece>> {
    for session in view.sessions.all().filter(|&session| anchor.may_be_in(view.id(session))) {
        // A title's ref names no event, and opens the session at its start.
        if [TITLE_EVENT, view.title_event(session).bits()].contains(&anchor.event().bits()) {
            let wanted = Wanted::Page { after: None, len: context.saturating_add(1) };
            return Ok(Reel::play(view, session, Before::Entry(0), wanted)?.pieces);
        }
        let wanted = Wanted::Around { anchor: anchor.event(), context };
        // An event has up to two entries, and a few entries have nothing to show.
        let lead = u32::try_from(context)
            .map_or(u32::MAX, |context| context.saturating_mul(4).saturating_add(16));
        let start = ordinal_of(view, session, anchor.event())?.unwrap_or(0).saturating_sub(lead);
        let mut reel = Reel::play(view, session, Before::Entry(start), wanted)?;
        if start > 0 && reel.pieces.iter().position(|piece| piece.event.is_target) != Some(context)
        {
            reel = Reel::play(view, session, Before::Entry(0), wanted)?;
        }
        if reel.n_missing.is_some() {
            return Ok(reel.pieces);
        }
    }
    Err(Error::UnknownRef(anchor))
}

/// Where an event is among the entries of a session's first source, if it is there.
fn ordinal_of(view: &View<'_>, session: SessionIx, event: EventId) -> Result<Option<u32>> {
    let spans = || view.spans(view.sessions[session].first_source());
    // With one span there is no place to start from but the beginning.
    for span in spans().filter(|_| spans().nth(1).is_some()) {
        for entry in span.entries() {
            if span.segment.row(entry)?.event == event.bits() {
                return Ok(Some(span.ordinal(entry)));
            }
        }
    }
    Ok(None)
}

impl<'v> Reel<'v> {
    fn play(view: &'v View<'v>, session: SessionIx, start: Before, wanted: Wanted) -> Result<Self> {
        // What a later source repeats can be told only by reading the earlier ones whole.
        let Bookmark { parser, turns, calls } = match view.sessions[session].sources().len() {
            1 => Bookmark::find(
                view.reader,
                view.sessions.sources[view.sessions[session].first_source()].node,
                start,
            )?,
            _ => Bookmark::default(),
        };
        let n_missing = match wanted {
            Wanted::Page { len, .. } => Some(len),
            Wanted::Around { .. } => None,
        };
        let (pieces, by_call) = Default::default();
        let mut reel =
            Self { view, session, wanted, turns, calls, pieces, n_dropped: 0, by_call, n_missing };
        view.read(session, parser, |event, location| reel.take(&event, location))?;
        Ok(reel)
    }

    fn take(&mut self, event: &Event<'_>, location: Location) -> ControlFlow<()> {
        let turn = self.turns.count(event.opens_turn());
        let mut status = None;
        let call = match &event.body {
            Body::Call(call) => {
                status = self
                    .calls
                    .call(&call.id, call.name.to_string())
                    .and_then(|(_, early)| early)
                    .map(|early| (&call.id, early));
                self.by_call.remove(&*call.id);
                Some((&*call.id, call.name.to_string()))
            }
            Body::Result(result) => {
                status = Some((&result.call_id, result.status));
                self.calls.result(result).map(|tool| (&*result.call_id, tool.clone()))
            }
            _ => None,
        };
        let is_wanted = match self.wanted {
            Wanted::Page { after, .. } => after.is_none_or(|after| location > after),
            Wanted::Around { .. } => true,
        };
        if is_wanted && self.n_missing != Some(0) {
            self.keep(event, location, turn as usize, call);
        }
        if let Some((call_id, status)) = status {
            self.settle(call_id, status.into());
        }
        let awaits_results = || self.calls.waiting().any(|(id, _)| self.by_call.contains_key(id));
        if self.n_missing == Some(0) && !awaits_results() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// `call` is the id and the tool of the call that the event is, or is a result of.
    fn keep(
        &mut self,
        event: &Event<'_>,
        location: Location,
        turn: usize,
        call: Option<(&str, String)>,
    ) {
        let (session_id, (call_id, tool_name)) = (self.view.id(self.session), call.unzip());
        let edits = Edit::all_of(session_id, event, turn);
        let (kind, text) = text_of(event, tool_name.as_deref().unwrap_or_default(), &edits);
        let is_target = matches!(self.wanted, Wanted::Around { anchor, .. } if anchor == event.id);
        if kind != Kind::ToolCall && text.trim().is_empty() && !is_target {
            return;
        }
        if let Some(id) = call_id {
            self.by_call.entry(id.to_owned()).or_default().push(self.n_dropped + self.pieces.len());
        }
        let event = ShownEvent {
            session_id: session_id.to_owned(),
            session_key: self.view.key(self.session),
            r#ref: EventRef::new(session_id, event.id),
            is_target,
            kind,
            turn,
            timestamp: event.timestamp,
            outcome: call_id.map(|_| Outcome::Unknown),
            tool_name,
            text,
            edits,
        };
        self.pieces.push_back(Piece { location, call_id: call_id.map(str::to_owned), event });
        match (&mut self.n_missing, self.wanted) {
            (Some(n_missing), _) => *n_missing -= 1,
            (None, Wanted::Around { context, .. }) if is_target => self.n_missing = Some(context),
            (None, Wanted::Around { context, .. }) if self.pieces.len() > context => {
                self.drop_oldest()
            }
            (None, _) => {}
        }
    }

    fn drop_oldest(&mut self) {
        let call_id = self.pieces.pop_front().and_then(|piece| piece.call_id);
        self.n_dropped += 1;
        if let Some(id) = call_id
            && self.by_call.get(&id).is_some_and(|numbers| numbers.last() < Some(&self.n_dropped))
        {
            self.by_call.remove(&id);
        }
    }

    fn settle(&mut self, call_id: &str, outcome: Outcome) {
        let numbers = self.by_call.get(call_id).into_iter().flatten();
        for place in numbers.filter_map(|number| number.checked_sub(self.n_dropped)) {
            let event = &mut self.pieces[place].event;
            event.outcome = Some(outcome);
            event.edits.iter_mut().for_each(|edit| edit.outcome = outcome);
        }
    }
}

/// What an event is, and its text without the harness's boilerplate. `tool` is that of a result.
fn text_of(event: &Event<'_>, tool: &str, edits: &[Edit]) -> (Kind, String) {
    match &event.body {
        Body::Mention { path, .. } => (Kind::ToolCall, format!("@{path}")),
        Body::Call(call) => (Kind::ToolCall, call_text(call, edits)),
        _ => {
            let first = event
                .passages(tool)
                .reduce(|first, next| if first.text.is_empty() { next } else { first });
            first.map_or((Kind::Summary, String::new()), |passage| {
                (passage.kind, passage.text.into_owned())
            })
        }
    }
}

fn call_text(call: &ToolCall<'_>, edits: &[Edit]) -> String {
    match call.typed() {
        _ if !edits.is_empty() => {
            edits.iter().map(|edit| &*edit.file_path).collect::<Vec<_>>().join(" ")
        }
        Call::Read { paths } => paths.join(" "),
        Call::Shell { command: CommandLine::Script(script), .. } => script.to_owned(),
        Call::Shell { command: CommandLine::Words(words), .. } => words.join(" "),
        Call::Search { path } if call.input["pattern"].as_str().is_some() => {
            call.input["pattern"].as_str().into_iter().chain(path).collect::<Vec<_>>().join(" in ")
        }
        _ => call.input.flattened(),
    }
}
