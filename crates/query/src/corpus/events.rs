//! Reads a session's events from its transcripts again, through the parser that indexed them.

use std::{collections::BTreeMap, ops::ControlFlow};

use sidx_transcript::{
    ActivityLift, Event, Location, Parser, Position, SessionActivity, read_session,
};

use super::{
    ix::{SessionIx, SourceIx},
    view::View,
};
use crate::error::{Error, Result};

impl View<'_> {
    /// Reads a session's events from where `parser` stands in its first source.
    pub(crate) fn read(
        &self,
        session: SessionIx,
        parser: Parser,
        mut each: impl FnMut(Event<'_>, Location) -> ControlFlow<()>,
    ) -> Result<()> {
        let paths: Vec<_> =
            self.sessions[session].sources().map(|source| self.source_path(source)).collect();
        read_session(self.id(session), &paths, parser, |event, location| {
            match self.check_cancel() {
                Ok(()) => each(event, location),
                Err(_) => ControlFlow::Break(()),
            }
        })?;
        self.check_cancel()
    }

    /// The events at some positions of a source. There are none if its file has just gone.
    pub(crate) fn events_at(
        &self,
        source: SourceIx,
        positions: &[Position],
    ) -> Result<BTreeMap<Position, Event<'static>>> {
        let (path, agent) = (self.source_path(source), self.agent(self.session_of(source)));
        match sidx_transcript::events_at(&path, agent, positions) {
            Err(error) if sidx_projector::is_absence(&error) => Ok(BTreeMap::default()),
            other => other.map_err(Error::io(&path)),
        }
    }

    /// Lifts a session into turns, reading only as far as its first `n_turns` turns need.
    pub(crate) fn lift(
        &self,
        session: SessionIx,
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

    /// Like [`View::lift`], but without the text of replies and results.
    pub(crate) fn outline(&self, session: SessionIx, n_turns: usize) -> Result<SessionActivity> {
        self.lift(session, ActivityLift::new(self.id(session)).without_text(), n_turns)
    }
}
