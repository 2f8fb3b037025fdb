//! The tables of sessions, and of one session's turns and edits.

use anyhow::Result;
use sidx_query::{
    DiffLine, EditsQuery, ListQuery, Outcome, RelatedQuery, RelatedSession, SessionInfo, TurnInfo,
    TurnsQuery, Window,
    activity::{Edit, UserMessage},
};

use crate::{
    app::{App, Found},
    args::EditsArgs,
    output::{ACCENT, Cell, Column, DIM, ID, PLAIN, REMOVED, Table, word},
};

pub(super) fn list(app: &App) -> Result<Found> {
    let mut query = ListQuery::default().filter(app.filter.clone());
    query.paging = app.paging(&query.paging);
    let page = app.index.list(&query)?;
    app.answer(&page, "there are no such sessions; see `sidx status`", |out| {
        let name = app.names(out, page.results.iter().map(|session| &session.session_key))?;
        let columns = [
            Column::new("SESSION", ID),
            Column::new("AGENT", ACCENT),
            Column::new("ACTIVE", PLAIN),
            Column::number("TURNS").optional(),
            Column::number("FILES").optional(),
            Column::text("TITLE"),
            Column::path("FOLDER", DIM),
            Column::path("BRANCH", DIM).optional(),
        ];
        let row = |session: &SessionInfo| {
            [
                Cell::of(name(&session.session_key)),
                Cell::of(session.agent),
                Cell::Time(session.ended_at),
                Cell::of(session.turns),
                Cell::of(session.files_written),
                Cell::maybe(&session.title),
                Cell::Path(session.cwd.clone().unwrap_or_default()),
                Cell::maybe(&session.branches.last().cloned()),
            ]
        };
        Table::new(columns, page.results.iter().map(row)).print(out);
        Ok(())
    })
}

pub(super) fn related(app: &App, id: &str) -> Result<Found> {
    let mut query = RelatedQuery::new(id).filter(app.filter.clone());
    (query.folder, query.paging) = (Some(app.folder.clone()), app.paging(&query.paging));
    let page = app.index.related(&query)?;
    app.answer(&page, "no other session touched the same files; see `sidx files`", |out| {
        let name = app.names(out, page.results.iter().map(|session| &session.session_key))?;
        let columns = [
            Column::new("SESSION", ID),
            Column::new("AGENT", ACCENT),
            Column::new("ACTIVE", PLAIN),
            Column::text("TITLE"),
            Column::path("SHARED", DIM),
        ];
        let row = |other: &RelatedSession| {
            let shared = Cell::Paths(other.shared_files.clone());
            [
                Cell::of(name(&other.session_key)),
                Cell::of(other.agent),
                Cell::Time(other.ended_at),
                Cell::maybe(&other.title),
                shared,
            ]
        };
        Table::new(columns, page.results.iter().map(row)).print(out);
        Ok(())
    })
}

pub(super) fn turns(app: &App, id: &str) -> Result<Found> {
    let mut query = TurnsQuery::from(id);
    query.paging = app.paging(&query.paging);
    let page = app.index.turns(query)?;
    app.answer(&page, "the session has no turns", |out| {
        let columns = [
            Column::number("TURN"),
            Column::new("STARTED", PLAIN),
            Column::number("TOOLS"),
            Column::number("EDITS"),
            Column::new("REF", DIM).optional(),
            Column::text("PROMPT"),
        ];
        let is_table = out.is_table();
        let row = |turn: &TurnInfo| {
            let parts =
                UserMessage { text: turn.prompt.as_str().into(), ..UserMessage::default() }.parts();
            let prompt = if !is_table {
                &turn.prompt
            } else if parts.typed.is_empty() {
                &parts.output
            } else {
                &parts.typed
            };
            let event = Cell::maybe(&turn.r#ref.map(|event| event.to_string()));
            [
                Cell::of(turn.index),
                Cell::Time(turn.started_at),
                Cell::of(turn.tool_uses.len()),
                Cell::of(turn.edits.len()),
                event,
                Cell::of(prompt),
            ]
        };
        let has_content = |turn: &&TurnInfo| {
            !is_table
                || !turn.prompt.is_empty()
                || !turn.tool_uses.is_empty()
                || page.results.len() == 1
        };
        Table::new(columns, page.results.iter().filter(has_content).map(row)).print(out);
        Ok(())
    })
}

pub(super) fn edits(app: &App, args: EditsArgs) -> Result<Found> {
    let mut query = EditsQuery::from(&args.id);
    let before = args
        .before
        .map(|anchor| Window::Before { anchor, turns: args.lookback.unwrap_or(usize::MAX) });
    let after = args.after.zip(args.file).map(|(anchor, file)| Window::After {
        anchor,
        file,
        turns: args.lookahead.unwrap_or(usize::MAX),
    });
    (query.failed, query.window, query.paging) =
        (args.failed, before.or(after), app.paging(&query.paging));
    let page = app.index.edits(query)?;
    app.answer(
        &page,
        "there are no such edits; `sidx files` also has writes by shell commands",
        |out| {
            out.use_pager();
            // Diffs do not fit in fields.
            out.width = out.width.or(args.patch.then_some(200));
            let columns = [
                Column::number("TURN"),
                Column::new("TOOL", ACCENT),
                Column::number("ADDED"),
                Column::number("REMOVED"),
                Column::path("FILE", PLAIN),
                Column::new("", REMOVED),
                Column::new("REF", DIM).optional(),
            ];
            let is_table = out.is_table();
            let row = |edit: &Edit| {
                let lines: Vec<_> = edit.hunks.iter().flat_map(sidx_query::diff).collect();
                let added = Cell::of(
                    lines.iter().filter(|line| matches!(line, DiffLine::Added(_))).count(),
                );
                let removed = Cell::of(
                    lines.iter().filter(|line| matches!(line, DiffLine::Removed(_))).count(),
                );
                let outcome = Cell::Text(if is_table && edit.outcome == Outcome::Ok {
                    String::new()
                } else {
                    word(edit.outcome)
                });
                [
                    Cell::of(edit.turn_index),
                    Cell::of(&edit.tool),
                    added,
                    removed,
                    Cell::Path(edit.file_path.clone()),
                    outcome,
                    Cell::of(edit.r#ref),
                ]
            };
            Table::new(columns, page.results.iter().map(row)).print_with(out, |out, at| {
                out.diff(
                    "    ",
                    if args.patch { &page.results[at].hunks } else { &[] },
                    usize::MAX,
                );
            });
            Ok(())
        },
    )
}
