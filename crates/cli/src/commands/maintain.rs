//! The commands that write the index: `build`, `compact` and `clear`.

use anyhow::Result;

use serde_json::json;
use sidx_query::Built;

use super::{Run, archive};
use crate::{
    app::{App, Found},
    options::{Groups, REVEAL},
    output::{self, bytes, plural},
};

#[derive(clap::Args)]
pub(crate) struct Build {
    /// Read every transcript again
    #[arg(long)]
    full: bool,
}

impl Run for Build {
    const TAKES: Groups = &[REVEAL];
    const MAPS: bool = true;

    fn run(self, app: &App) -> Result<Found> {
        let Self { full } = self;
        let built = if full { app.index.rebuild(|_| {}) } else { app.index.build(|_| {}) }?;
        let read = match built.files_read {
            0 => "Nothing new".to_owned(),
            n => format!(
                "Read {} ({}) in {:.2} s",
                plural(n, "file"),
                bytes(built.bytes_read),
                built.elapsed_ms as f64 / 1e3
            ),
        };
        report_index(app, &built, &read)?;
        if !app.explain_if_empty(&built.coverage)
            && built.is_new
            && built.archive.is_none()
            && !app.globals.json
        {
            output::note(ARCHIVE_HINT);
        }
        Ok(Found::Something)
    }
}

#[derive(clap::Args)]
pub(crate) struct Compact;

impl Run for Compact {
    const TAKES: Groups = &[REVEAL];

    fn run(self, app: &App) -> Result<Found> {
        report_index(app, &app.index.compact(|_| {})?, "Compacted")
    }
}

#[derive(clap::Args)]
pub(crate) struct Clear;

impl Run for Clear {
    const TAKES: Groups = &[];

    fn run(self, app: &App) -> Result<Found> {
        let freed = app.index.clear()?;
        let line = if freed == 0 {
            "There is no index.".to_owned()
        } else {
            format!("Deleted the index ({}).", bytes(freed))
        };
        app.report(&json!({"bytes_freed": freed}), [line])?;
        Ok(Found::Something)
    }
}

pub(super) const ARCHIVE_HINT: &str =
    "agents delete old transcripts, Claude Code after 30 days; `sidx archive` keeps them";

fn report_index(app: &App, built: &Built, done: &str) -> Result<Found> {
    let summary = format!(
        "{done}; the index has {} in {}.",
        plural(built.sessions, "session"),
        bytes(built.index_bytes)
    );
    let archived =
        built.archive.iter().filter(|archived| archived.copied > 0).map(archive::describe);
    app.report(built, [summary].into_iter().chain(archived))?;
    app.warn(&built.coverage);
    archive::conclude(
        built.archive.iter().flat_map(|archived| &archived.problems),
        archive::NOT_ARCHIVED,
    )
}
