use anyhow::Result;
use sidx_query::{ListQuery, SessionInfo, Tokens};

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
    output::{ACCENT, Cell, Column, DIM, ID, PLAIN, Table, deeds, tokens},
};

#[derive(clap::Args)]
pub(crate) struct Args;

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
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
                Column::number("TOKENS").optional().unpiped(),
                Column::new("GIT", PLAIN).optional().unpiped(),
                Column::text("TITLE"),
                Column::path("FOLDER", DIM),
                Column::path("BRANCH", DIM).optional(),
                Column::new("MODEL", DIM).optional().unpiped(),
            ];
            let row = |session: &SessionInfo| {
                [
                    Cell::of(name(&session.session_key)),
                    Cell::of(session.agent),
                    Cell::Time(session.ended_at),
                    Cell::of(session.turns),
                    Cell::of(session.files_written),
                    Cell::of(tokens(Tokens::from_iter(&session.usage).total())),
                    Cell::of(deeds(&session.commits, &session.pull_requests)),
                    Cell::title(&session.title, session.prompts_only),
                    Cell::Path(session.cwd.clone().unwrap_or_default()),
                    Cell::maybe(&session.branches.last().cloned()),
                    Cell::maybe(&session.models.first().cloned()),
                ]
            };
            Table::new(columns, page.results.iter().map(row)).print(out);
            Ok(())
        })
    }
}
