use anyhow::Result;
use sidx_query::{OutlineQuery, TurnOutline};

use super::Run;
use crate::{
    app::{App, Found},
    options::{Groups, PAGING, REVEAL, SCAN, STALE},
    output::{Cell, Column, DIM, Table},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id, or a unique prefix
    id: String,
}

impl Run for Args {
    const TAKES: Groups = &[PAGING, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let mut query = OutlineQuery::new(self.id);
        query.paging = app.paging(&query.paging);
        let page = app.index.outline(query)?;
        app.answer(&page, "the session has no turns", |out| {
            let columns = [
                Column::number("TURN"),
                Column::number("TOOLS").optional(),
                Column::new("REF", DIM).optional(),
                Column::text("PROMPT"),
                Column::text("REPLY"),
            ];
            let row = |turn: &TurnOutline| {
                [
                    Cell::of(turn.turn),
                    Cell::of(turn.tool_calls),
                    Cell::of(turn.r#ref),
                    Cell::maybe(&turn.prompt),
                    Cell::maybe(&turn.reply),
                ]
            };
            Table::new(columns, page.results.iter().map(row)).print(out);
            Ok(())
        })
    }
}
