use anyhow::Result;
use sidx_query::{Tokens, TurnInfo, TurnsQuery};

use super::Run;
use crate::{
    app::{App, Found},
    options::{Groups, PAGING, REVEAL, SCAN, STALE},
    output::{Cell, Column, DIM, PLAIN, Table, deeds, tokens},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id, or a unique prefix
    id: String,
}

impl Run for Args {
    const TAKES: Groups = &[PAGING, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let Self { id } = self;
        let mut query = TurnsQuery::from(id);
        query.paging = app.paging(&query.paging);
        let page = app.index.turns(query)?;
        app.answer(&page, "the session has no turns", |out| {
            let columns = [
                Column::number("TURN"),
                Column::new("STARTED", PLAIN),
                Column::number("TOOLS"),
                Column::number("EDITS"),
                Column::number("TOKENS").optional().unpiped(),
                Column::new("GIT", PLAIN).unpiped(),
                Column::new("REF", DIM).optional(),
                Column::text("PROMPT"),
            ];
            let row = |turn: &TurnInfo| {
                let event = Cell::maybe(&turn.r#ref.map(|event| event.to_string()));
                [
                    Cell::of(turn.index),
                    Cell::Time(turn.started_at),
                    Cell::of(turn.tool_uses.len()),
                    Cell::of(turn.edits.len()),
                    Cell::of(tokens(Tokens::from_iter(&turn.usage).total())),
                    Cell::of(deeds(&turn.commits, &turn.pull_requests)),
                    event,
                    Cell::of(&turn.prompt),
                ]
            };
            Table::new(columns, page.results.iter().map(row)).print(out);
            Ok(())
        })
    }
}
