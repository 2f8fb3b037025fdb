//! Rows as lines of JSON. `docs/teams.md` has the schema.

use std::{borrow::Cow, ops::Range};

use serde::Serialize;
use sidx_store::TextCache;
use sidx_transcript::{Action, EventRef, Evidence, Kind, Operation, Outcome, Timestamp};

use super::{
    end::FeedEnd,
    rows::{EventRow, Rows, Table},
};
use crate::{
    corpus::{ix::SessionIx, view::timestamp},
    error::{Error, Result},
    queries::FileAccess,
};

/// Some lines that one thread makes.
pub(super) enum Piece<'a> {
    Session(SessionIx),
    /// Events, of which the first has the place `first` in its session.
    Events {
        session: SessionIx,
        first: usize,
        events: Vec<EventRow<'a>>,
    },
    Accesses {
        session: SessionIx,
        places: Range<usize>,
    },
    Deletions {
        key: &'a str,
        table: Table,
        places: Range<usize>,
    },
}

#[derive(Serialize)]
struct Line<'a, T> {
    r#type: Table,
    machine: &'a str,
    /// `None` for a row that has this field itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    session_key: Option<&'a str>,
    seq: usize,
    version: u64,
    deleted: bool,
    #[serde(flatten)]
    row: Option<T>,
}

#[derive(Serialize)]
struct Event<'a> {
    r#ref: EventRef,
    turn: usize,
    timestamp: Option<Timestamp>,
    kind: Kind,
    tool_name: Option<Cow<'a, str>>,
    failed: bool,
    own_output: bool,
    text: Cow<'a, str>,
}

#[derive(Serialize)]
struct Access<'a> {
    r#ref: EventRef,
    turn: usize,
    timestamp: Option<Timestamp>,
    tool_name: &'a str,
    path: &'a str,
    resolved_path: &'a str,
    renamed_from: Option<&'a str>,
    operation: Operation,
    action: Action,
    outcome: Outcome,
    evidence: Evidence,
}

impl<'a> From<&'a FileAccess> for Access<'a> {
    fn from(access: &'a FileAccess) -> Self {
        Self {
            r#ref: access.r#ref,
            turn: access.turn,
            timestamp: access.timestamp,
            tool_name: &access.tool_name,
            path: &access.path,
            resolved_path: &access.resolved_path,
            renamed_from: access.renamed_from.as_deref(),
            operation: access.operation,
            action: access.action,
            outcome: access.outcome,
            evidence: access.evidence,
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "cursor")]
struct End<'a> {
    machine: &'a str,
    version: u64,
    cursor: &'a str,
    complete: bool,
}

/// Makes the lines of one version of one machine's feed.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub(super) rows: Rows<'a>,
    pub(super) machine: &'a str,
    pub(super) version: u64,
}

impl Lines<'_> {
    pub(super) fn of(self, piece: &Piece<'_>, texts: &mut TextCache) -> Result<Vec<u8>> {
        let (view, mut out) = (self.rows.view, Vec::new());
        view.check_cancel()?;
        match piece {
            &Piece::Session(session) => {
                push(
                    &mut out,
                    &self.line(Table::Session, None, 0, Some(self.rows.session(session)?)),
                )?;
            }
            Piece::Events { session, first, events } => {
                let key = view.key(*session);
                for (seq, event) in (*first..).zip(events) {
                    let row = event.segment.row(event.entry)?;
                    let block = texts.block(event.segment, row.place)?;
                    let event = Event {
                        r#ref: view.event_ref(event.source, row.event),
                        turn: event.turn,
                        timestamp: timestamp(row.time),
                        kind: event.class().kind(),
                        tool_name: (!row.tool.is_empty()).then(|| view.shown(row.tool)),
                        failed: event.class().is_failure(),
                        own_output: event.class().is_echo(),
                        text: view.shown(block.get(row.place.slot())?),
                    };
                    push(&mut out, &self.line(Table::Event, Some(key.as_str()), seq, Some(event)))?;
                }
            }
            Piece::Accesses { session, places } => {
                let (key, (accesses, _)) = (view.key(*session), self.rows.accesses(*session)?);
                for seq in places.clone() {
                    let access = Some(Access::from(&accesses[seq]));
                    push(&mut out, &self.line(Table::Access, Some(key.as_str()), seq, access))?;
                }
            }
            Piece::Deletions { key, table, places } => {
                for seq in places.clone() {
                    push(&mut out, &self.line(*table, Some(key), seq, None::<()>))?;
                }
            }
        }
        Ok(out)
    }

    pub(super) fn last(self, end: &FeedEnd) -> Result<Vec<u8>> {
        let (Self { machine, version, .. }, mut out) = (self, Vec::new());
        let complete = end.coverage.complete;
        push(&mut out, &End { machine, version, cursor: &end.cursor, complete })?;
        Ok(out)
    }

    /// The line that sets a row, or without a `row` deletes it.
    fn line<'l, T>(
        &'l self,
        table: Table,
        session_key: Option<&'l str>,
        seq: usize,
        row: Option<T>,
    ) -> Line<'l, T> {
        let Self { machine, version, .. } = *self;
        Line { r#type: table, machine, session_key, seq, version, deleted: row.is_none(), row }
    }
}

fn push(out: &mut Vec<u8>, line: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, line).map_err(|error| Error::Internal(error.to_string()))?;
    out.push(b'\n');
    Ok(())
}
