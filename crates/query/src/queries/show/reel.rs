//! Goes through a session's events, and keeps only those that are wanted.

use std::{
    collections::BTreeMap,
    ops::{ControlFlow, RangeInclusive},
};

use foldhash::HashMap;
use sidx_projector::{Before, Bookmark};
use sidx_transcript::{
    Body, Edit, Event, EventId, EventRef, Kind, Location, Outcome, Pairing, TurnCounter,
};

use super::{event::ShownEvent, text::text_of};
use crate::{
    corpus::{ix::SessionIx, view::View},
    error::Result,
    queries::failure::names_failure,
};

/// How many events can lie between a call and its result, when calls are made in parallel.
pub(super) const MAX_PARALLEL_EVENTS: usize = 64;

/// The most edits that are shown of those after an error.
const MAX_LATER_EDITS: usize = 8;

/// Which of a session's events are wanted.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'q> {
    pub(super) stretch: Stretch,
    pub(super) turns: Option<&'q RangeInclusive<usize>>,
    /// All kinds, if it is empty.
    pub(super) kinds: &'q [Kind],
}

#[derive(Clone, Copy)]
pub(super) enum Stretch {
    /// `len` events, from just after a location or else from the start.
    Page { after: Option<Location>, len: usize },
    /// One event, with `context` events on each side and the other half of its call. If it is an
    /// error and `follows_up`, also the later edits of its turn, and the last reply.
    Around { anchor: EventId, context: usize, follows_up: bool },
}

/// An event that has something to show.
pub(super) struct Piece {
    pub(super) location: Location,
    pub(super) event: ShownEvent,
}

/// The event that a ref names.
struct Anchor {
    number: usize,
    /// The id of the call that it is, until a result of that has been kept.
    awaited_call: Option<String>,
    /// What is still wanted of its turn, if it is followed up.
    aftermath: Option<Aftermath>,
}

struct Aftermath {
    turn: usize,
    n_edits: usize,
    /// The number of the latest reply that was kept beyond the context.
    reply: Option<usize>,
}

pub(super) struct Reel<'v> {
    view: &'v View<'v>,
    session: SessionIx,
    wanted: Wanted<'v>,
    turns: TurnCounter,
    /// The tool of each call.
    calls: Pairing<String>,
    /// By their numbers among the events that could be shown.
    pieces: BTreeMap<usize, Piece>,
    n_seen: usize,
    /// By call, the numbers of the pieces that a further result would change.
    by_call: HashMap<String, Vec<usize>>,
    /// How many more pieces are wanted, once that is known.
    n_missing: Option<usize>,
    anchor: Option<Anchor>,
}

impl<'v> Reel<'v> {
    pub(super) fn play(
        view: &'v View<'v>,
        session: SessionIx,
        start: Before,
        wanted: Wanted<'v>,
    ) -> Result<Self> {
        // What a later source repeats can be told only by reading the earlier ones whole.
        let Bookmark { parser, turns, calls } = match view.sessions[session].sources().len() {
            1 => Bookmark::find(
                view.reader,
                view.sessions.sources[view.sessions[session].first_source()].node,
                start,
            )?,
            _ => Bookmark::default(),
        };
        let n_missing = match wanted.stretch {
            Stretch::Page { len, .. } => Some(len),
            Stretch::Around { .. } => None,
        };
        let (pieces, by_call) = Default::default();
        let mut reel = Self {
            view,
            session,
            wanted,
            turns,
            calls,
            pieces,
            n_seen: 0,
            by_call,
            n_missing,
            anchor: None,
        };
        view.read(session, parser, |event, location| reel.take(&event, location))?;
        Ok(reel)
    }

    /// How many events were seen before the one that a ref names, if that was found.
    pub(super) fn n_before_anchor(&self) -> Option<usize> {
        self.anchor.as_ref().map(|anchor| anchor.number)
    }

    pub(super) fn into_pieces(self) -> Vec<Piece> {
        let mut next = None;
        let mark_gap = |(number, mut piece): (usize, Piece)| {
            piece.event.follows_gap = next.replace(number + 1).is_some_and(|next| next < number);
            piece
        };
        self.pieces.into_iter().map(mark_gap).collect()
    }

    fn take(&mut self, event: &Event<'_>, location: Location) -> ControlFlow<()> {
        let turn = self.turns.count(event.opens_turn()) as usize;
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
        if self.wanted.turns.is_some_and(|turns| turn > *turns.end()) {
            self.n_missing = Some(0);
        }
        if let Some(anchor) = &mut self.anchor {
            anchor.aftermath.take_if(|aftermath| aftermath.turn != turn);
        }
        let has_begun = self.wanted.turns.is_none_or(|turns| turn >= *turns.start())
            && !matches!(self.wanted.stretch, Stretch::Page { after: Some(after), .. } if location <= after);
        if has_begun
            && self.wants_more()
            && let Some(event) = self.shown(event, turn, call)
        {
            let has_failed =
                status.is_some_and(|(_, status)| Outcome::from(status) == Outcome::Failed);
            self.offer(Piece { location, event }, has_failed);
        }
        if let Some((call_id, status)) = status {
            self.settle(call_id, status.into());
        }
        let awaits_results = || self.calls.waiting().any(|(id, _)| self.by_call.contains_key(id));
        let is_following = self.anchor.as_ref().is_some_and(|anchor| anchor.aftermath.is_some());
        if self.n_missing == Some(0) && !is_following && !awaits_results() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn wants_more(&self) -> bool {
        let is_open = |anchor: &Anchor| anchor.awaited_call.is_some() || anchor.aftermath.is_some();
        self.n_missing != Some(0) || self.anchor.as_ref().is_some_and(is_open)
    }

    /// `None` if the event has nothing to show, or is of an unwanted kind. `call` is the id and the
    /// tool of the call that the event is, or is a result of.
    fn shown(
        &self,
        event: &Event<'_>,
        turn: usize,
        call: Option<(&str, String)>,
    ) -> Option<ShownEvent> {
        let (session_id, (call_id, tool_name)) = (self.view.id(self.session), call.unzip());
        let edits = Edit::all_of(session_id, event, turn);
        let (kind, text) = text_of(event, tool_name.as_deref().unwrap_or_default(), &edits);
        let is_target =
            matches!(self.wanted.stretch, Stretch::Around { anchor, .. } if anchor == event.id);
        let is_wanted = (self.wanted.kinds.is_empty() || self.wanted.kinds.contains(&kind))
            && (kind == Kind::ToolCall || !text.trim().is_empty());
        (is_wanted || is_target).then(|| ShownEvent {
            session_id: session_id.to_owned(),
            session_key: self.view.key(self.session),
            r#ref: EventRef::new(session_id, event.id),
            is_target,
            kind,
            turn,
            timestamp: event.timestamp,
            call_id: call_id.map(str::to_owned),
            outcome: call_id.map(|_| Outcome::Unknown),
            tool_name,
            text,
            edits,
            follows_gap: false,
        })
    }

    /// Keeps a piece, if it is wanted.
    fn offer(&mut self, piece: Piece, has_failed: bool) {
        let (number, event) = (self.n_seen, &piece.event);
        self.n_seen += 1;
        let is_result = self.anchor.as_mut().is_some_and(|anchor| {
            let answers = |call: &mut String| {
                event.kind != Kind::ToolCall && event.call_id.as_ref() == Some(call)
            };
            anchor.awaited_call.take_if(answers).is_some()
        });
        match (self.n_missing, self.wanted.stretch) {
            (Some(0), _) if !is_result && !self.is_aftermath(number, event) => return,
            (Some(n_missing), _) => self.n_missing = Some(n_missing.saturating_sub(1)),
            (None, Stretch::Around { context, follows_up, .. }) if event.is_target => {
                let is_error = has_failed
                    || (matches!(event.kind, Kind::ToolResult | Kind::Prompt)
                        && names_failure(&event.text));
                let aftermath = Aftermath { turn: event.turn, n_edits: 0, reply: None };
                let call = event.call_id.clone().filter(|_| context > 0);
                let (awaited_call, answered) =
                    if event.kind == Kind::ToolCall { (call, None) } else { (None, call) };
                let own_call = answered.and_then(|id| self.by_call.get(&id)?.first().copied());
                self.drop_before(number.saturating_sub(context), own_call);
                self.anchor = Some(Anchor {
                    number,
                    awaited_call,
                    aftermath: (follows_up && is_error).then_some(aftermath),
                });
                self.n_missing = Some(context);
            }
            (None, Stretch::Around { context, .. }) => {
                self.drop_before(
                    number.saturating_sub(context.saturating_add(MAX_PARALLEL_EVENTS)),
                    None,
                );
            }
            (None, Stretch::Page { .. }) => {}
        }
        if let Some(id) = &event.call_id {
            self.by_call.entry(id.clone()).or_default().push(number);
        }
        self.pieces.insert(number, piece);
    }

    /// Whether an event beyond the context tells what came of an error. A reply takes the place of
    /// the one before.
    fn is_aftermath(&mut self, number: usize, event: &ShownEvent) -> bool {
        let Some(aftermath) = self.anchor.as_mut().and_then(|anchor| anchor.aftermath.as_mut())
        else {
            return false;
        };
        if event.kind == Kind::Reply {
            aftermath.reply.replace(number).and_then(|earlier| self.pieces.remove(&earlier));
            return true;
        }
        aftermath.n_edits += usize::from(!event.edits.is_empty());
        !event.edits.is_empty() && aftermath.n_edits <= MAX_LATER_EDITS
    }

    /// Drops the pieces with lower numbers than `first`, but for one that is `spared`.
    fn drop_before(&mut self, first: usize, spared: Option<usize>) {
        for (number, piece) in self.pieces.extract_if(..first, |&number, _| Some(number) != spared)
        {
            if let Some(id) = piece.event.call_id
                && self.by_call.get(&id).is_some_and(|numbers| numbers.last() == Some(&number))
            {
                self.by_call.remove(&id);
            }
        }
    }

    fn settle(&mut self, call_id: &str, outcome: Outcome) {
        for number in self.by_call.get(call_id).into_iter().flatten() {
            if let Some(Piece { event, .. }) = self.pieces.get_mut(number) {
                event.outcome = Some(outcome);
                event.edits.iter_mut().for_each(|edit| edit.outcome = outcome);
            }
        }
    }
}
