use anyhow::Result;
use sidx_query::{FileQuery, FileSession};

use super::Run;
use crate::{
    app::{App, Found},
    args::OperationArgs,
    options::{self, Groups},
    output::{self, ACCENT, Cell, Column, DIM, ID, PLAIN, Table, plural},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A path, or any part of one
    text: String,
    #[command(flatten)]
    operation: OperationArgs,
    /// Only that very file, in any worktree or clone of its repository
    #[arg(long)]
    exact: bool,
    /// Also its names before it was renamed
    #[arg(long)]
    follow: bool,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let Self { text, operation, exact, follow } = self;
        let mut query = FileQuery::new(text)
            .exact(exact)
            .follow(follow)
            .folder(&app.folder)
            .filter(app.filter.clone());
        query.operation = operation.get();
        query.paging = app.paging(&query.paging);
        let found = app.index.by_file(&query)?;
        app.print(&found, |out| {
            let name = app.names(
                out,
                found
                    .page
                    .results
                    .iter()
                    .flat_map(|found| found.via_key.iter().chain([&found.session_key])),
            )?;
            let columns = [
                Column::new("SESSION", ID),
                Column::new("AGENT", ACCENT),
                Column::new("LAST", PLAIN),
                Column::number("WRITES"),
                Column::number("READS"),
                Column::text("TITLE"),
                Column::new("VIA", DIM).optional(),
                Column::path("PATH", DIM),
            ];
            let row = |found: &FileSession| {
                [
                    Cell::of(name(&found.session_key)),
                    Cell::of(found.agent),
                    Cell::Time(found.last_timestamp),
                    Cell::of(found.writes),
                    Cell::of(found.reads),
                    Cell::maybe(&found.title),
                    Cell::maybe(&found.via_key.as_ref().map(&name)),
                    Cell::Paths(found.paths.clone()),
                ]
            };
            Table::new(columns, found.page.results.iter().map(row)).print(out);
            Ok(())
        })?;
        if let Some(count) = found.elsewhere.filter(|&count| count > 0 && !app.globals.json) {
            output::note(&format!(
                "{} touched that path elsewhere; drop --exact to see them",
                plural(count, "more session")
            ));
            let elsewhere =
                app.elsewhere(&found.other_folders).filter(|_| found.page.results.is_empty());
            elsewhere.inspect(|note| output::note(note));
        }
        Ok(app.conclude(
            &found.page,
            "no session touched such a path; try only its name, or `sidx search` for mentions",
        ))
    }
}
