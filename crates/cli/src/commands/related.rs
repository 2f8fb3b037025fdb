use anyhow::Result;
use sidx_query::{RelatedQuery, RelatedSession};

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
    output::{ACCENT, Cell, Column, DIM, ID, PLAIN, Table},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id, or a unique prefix
    id: String,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let Self { id } = self;
        let mut query = RelatedQuery::new(id).folder(&app.folder).filter(app.filter.clone());
        query.paging = app.paging(&query.paging);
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
}
