use anyhow::Result;
use sidx_query::{DiffLine, EditsQuery, EventRef, Hunk, Outcome, Window, activity::Edit};

use super::Run;
use crate::{
    app::{App, Found},
    options::{Groups, PAGING, REVEAL, SCAN, STALE},
    output::{ACCENT, Cell, Column, DIM, PLAIN, REMOVED, Table},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id, or a unique prefix
    id: String,
    /// Also edits that failed or were denied
    #[arg(long)]
    failed: bool,
    /// Show diffs
    #[arg(short, long)]
    patch: bool,
    /// Only edits before this event, newest first
    #[arg(long, value_name = "REF", conflicts_with = "after")]
    before: Option<EventRef>,
    /// How many turns before the event's own [default: all]
    #[arg(long, value_name = "N", requires = "before")]
    lookback: Option<usize>,
    /// Only edits of one file after this event, oldest first
    #[arg(long, value_name = "REF", requires = "file")]
    after: Option<EventRef>,
    /// That file, exactly as recorded
    #[arg(long, value_name = "PATH", requires = "after")]
    file: Option<String>,
    /// How many turns after the event's own [default: all]
    #[arg(long, value_name = "N", requires = "after")]
    lookahead: Option<usize>,
}

impl Run for Args {
    const TAKES: Groups = &[PAGING, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let mut query = EditsQuery::from(&self.id).failed(self.failed);
        let before = self
            .before
            .map(|anchor| Window::Before { anchor, turns: self.lookback.unwrap_or(usize::MAX) });
        let after = self.after.zip(self.file).map(|(anchor, file)| Window::After {
            anchor,
            file,
            turns: self.lookahead.unwrap_or(usize::MAX),
        });
        query.window = before.or(after);
        query.paging = app.paging(&query.paging);
        let page = app.index.edits(query)?;
        app.answer(
            &page,
            "there are no such edits; `sidx files` also has writes by shell commands",
            |out| {
                out.use_pager();
                // Diffs do not fit in fields.
                out.width = out.width.or(self.patch.then_some(200));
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
                    let lines: Vec<_> = edit.hunks.iter().flat_map(Hunk::diff).collect();
                    let added = Cell::of(
                        lines.iter().filter(|line| matches!(line, DiffLine::Added(_))).count(),
                    );
                    let removed = Cell::of(
                        lines.iter().filter(|line| matches!(line, DiffLine::Removed(_))).count(),
                    );
                    let outcome = Cell::Text(if is_table && edit.outcome == Outcome::Ok {
                        String::new()
                    } else {
                        edit.outcome.to_string()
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
                        if self.patch { &page.results[at].hunks } else { &[] },
                        usize::MAX,
                    );
                });
                Ok(())
            },
        )
    }
}
