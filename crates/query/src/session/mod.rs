//! Queries on one session, which read its transcript again through the same parser.

mod show;

use std::ops::ControlFlow;

use macro_rules_attribute::macro_rules_derive;
use serde::Serialize;
use sidx_transcript::{
    Event, Parser,
    activity::{ActivityLift, Edit, Location, SessionActivity, ToolUse, Turn, read_session},
};

pub use self::show::{ShowQuery, ShownEvent};
use crate::{
    EventRef, Index, Outcome, Page, Paging, Result, Timestamp, outgoing::outgoing,
    page::builder_methods, view::View,
};

/// Asks for a session's turns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TurnsQuery {
    /// The session's id, or a unique prefix.
    pub session: String,
    /// All, by default.
    pub paging: Paging,
}

/// Asks for a session's edits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EditsQuery {
    /// The session's id, or a unique prefix.
    pub session: String,
    /// Also those that failed or were denied.
    pub failed: bool,
    /// Only those near an event.
    pub window: Option<Window>,
    /// All, by default.
    pub paging: Paging,
}

/// The edits on one side of an event. If the event is gone, there are none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Window {
    /// As [`SessionActivity::edits_before`].
    Before {
        /// The event.
        anchor: EventRef,
        /// How many whole turns before its own.
        turns: usize,
    },
    /// As [`SessionActivity::edits_after`].
    After {
        /// The event.
        anchor: EventRef,
        /// The path, exactly as recorded.
        file: String,
        /// How many whole turns after its own.
        turns: usize,
    },
}

impl<S: AsRef<str>> From<S> for TurnsQuery {
    fn from(session: S) -> Self {
        Self { session: session.as_ref().to_owned(), ..Self::default() }
    }
}

impl<S: AsRef<str>> From<S> for EditsQuery {
    fn from(session: S) -> Self {
        Self { session: session.as_ref().to_owned(), ..Self::default() }
    }
}

builder_methods!(TurnsQuery);
builder_methods!(EditsQuery);

/// A [`Turn`], in brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct TurnInfo {
    /// Its number. Events before the first prompt form turn 0, whose prompt is empty.
    pub index: usize,
    /// The whole text of the message that opened it.
    pub prompt: String,
    /// Names its first event.
    pub r#ref: Option<EventRef>,
    /// The time of its first event.
    pub started_at: Option<Timestamp>,
    /// The time of its last event.
    pub ended_at: Option<Timestamp>,
    /// The calls made in it.
    pub tool_uses: Vec<ToolUseInfo>,
    /// Its edits that did not fail.
    pub edits: Vec<Edit>,
}

/// A [`ToolUse`], in brief.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct ToolUseInfo {
    /// Names the call.
    pub r#ref: EventRef,
    /// The tool.
    pub tool_name: String,
    /// When it was called.
    pub timestamp: Option<Timestamp>,
    /// When its result came.
    pub result_timestamp: Option<Timestamp>,
    /// The time between the two.
    pub duration_ms: Option<i64>,
    /// Whether it succeeded.
    pub outcome: Outcome,
}

impl Index {
    /// Lifts the session with this id or unique prefix into turns, tool uses and edits.
    pub fn activity(&self, session: impl AsRef<str>) -> Result<SessionActivity> {
        self.answer(|view| {
            let session = view.resolve(session.as_ref())?;
            view.lift(session, ActivityLift::new(view.id(session)), usize::MAX)
        })
    }

    /// Lists a session's turns.
    pub fn turns(&self, query: impl Into<TurnsQuery>) -> Result<Page<TurnInfo>> {
        let query = query.into();
        self.answer(|view| {
            let first = query.paging.after::<u64>('t')?.map_or(0, |last| last as usize + 1);
            let activity = view.outline(
                view.resolve(&query.session)?,
                first.saturating_add(query.paging.max_len()),
            )?;
            let (turns, next) = query.paging.cut_list('t', &activity.turns)?;
            let brief = |tool_use: &ToolUse| ToolUseInfo {
                r#ref: tool_use.r#ref,
                tool_name: tool_use.call.name.to_string(),
                timestamp: tool_use.ts,
                result_timestamp: tool_use.result_ts,
                duration_ms: tool_use.duration_ms(),
                outcome: tool_use.outcome(),
            };
            let describe = |turn: &Turn| TurnInfo {
                index: turn.index,
                prompt: turn.prompt.clone(),
                r#ref: turn
                    .events
                    .first()
                    .map(|event| EventRef::new(&activity.session_id, event.id)),
                started_at: turn.started_at,
                ended_at: turn.ended_at,
                tool_uses: turn.tool_uses.iter().map(brief).collect(),
                edits: turn
                    .edits()
                    .filter(|edit| edit.outcome != Outcome::Failed)
                    .cloned()
                    .collect(),
            };
            Ok(view.page(turns.into_iter().map(describe).collect(), next))
        })
    }

    /// Lists a session's edits, but for those that its transcript marks as another session's.
    pub fn edits(&self, query: impl Into<EditsQuery>) -> Result<Page<Edit>> {
        let query = query.into();
        self.answer(|view| {
            let session = view.resolve(&query.session)?;
            let activity = view.outline(session, usize::MAX)?;
            let edits = match &query.window {
                None => activity.edits().collect(),
                Some(Window::Before { anchor, turns }) => activity.edits_before(*anchor, *turns),
                Some(Window::After { anchor, file, turns }) => {
                    activity.edits_after(*anchor, file, *turns)
                }
            };
            // If the original is gone, its edits are credited to this copy.
            let has_copies = view.sessions[session]
                .sources
                .clone()
                .any(|source| !view.credit.copies(source).is_empty());
            let is_wanted = |edit: &&Edit| {
                (query.failed || edit.outcome != Outcome::Failed) && !(edit.inherited && has_copies)
            };
            let (edits, next) = query.paging.cut_list('e', edits.into_iter().filter(is_wanted))?;
            Ok(view.page(edits.into_iter().cloned().collect(), next))
        })
    }
}

impl View<'_> {
    /// Reads a session's events from where `parser` stands in its first source.
    fn read(
        &self,
        session: usize,
        parser: Parser,
        mut each: impl FnMut(Event<'_>, Location) -> ControlFlow<()>,
    ) -> Result<()> {
        let paths: Vec<_> =
            self.sessions[session].sources.clone().map(|source| self.source_path(source)).collect();
        read_session(self.id(session), &paths, parser, |event, location| {
            match self.index.check_cancel() {
                Ok(()) => each(event, location),
                Err(_) => ControlFlow::Break(()),
            }
        })?;
        self.index.check_cancel()
    }

    /// Lifts a session as far as its first `n_turns` turns need.
    fn lift(
        &self,
        session: usize,
        mut lift: ActivityLift,
        n_turns: usize,
    ) -> Result<SessionActivity> {
        self.read(session, Parser::default(), |event, _| {
            let has_all =
                lift.extend([event]).turns.len() > n_turns && !lift.awaits_results(n_turns);
            if has_all { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(lift.into_activity())
    }

    fn outline(&self, session: usize, n_turns: usize) -> Result<SessionActivity> {
        self.lift(session, ActivityLift::new(self.id(session)).without_text(), n_turns)
    }
}
