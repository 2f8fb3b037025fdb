use anyhow::{Result, ensure};
use serde_json::json;
use sidx_query::{ArchiveReport, ArchivedSession, ListQuery, Paging, Problem, Restored};

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, FILTERS, Groups, REVEAL, SCAN},
    output::{self, ACCENT, BOLD, Cell, Column, DIM, ID, PLAIN, Table, bytes, plural},
};

pub(super) const NOT_ARCHIVED: &str = "not safe in the archive";

#[derive(clap::Subcommand)]
enum Verb {
    /// List the archived sessions, and which of them exist nowhere else
    List,
    /// Put an archived session back so that it can be resumed, losing nothing that is there
    Restore {
        /// A session's id, or a unique prefix
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Every session of which the archive has the only copy
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Verb>,
}

impl Run for Args {
    const TAKES: Groups = &[REVEAL, SCAN];
    const INNER_TAKE: &[(&str, Groups)] =
        &[("list", options::ALL), ("restore", &[FILTERS, REVEAL, SCAN])];

    fn run(self, app: &App) -> Result<Found> {
        let Self { action } = self;
        match action {
            None => update(app),
            Some(Verb::List) => list(app),
            Some(Verb::Restore { id, .. }) => restore(app, id.as_deref()),
        }
    }
}

/// Prints the problems, and fails if there are any.
pub(super) fn conclude<'p>(
    problems: impl Iterator<Item = &'p Problem>,
    outcome: &str,
) -> Result<Found> {
    let mut n_problems = 0;
    for Problem { path, reason, .. } in problems {
        output::note(&format!("{}: {reason}", path.display()));
        n_problems += 1;
    }
    ensure!(n_problems == 0, "{outcome}: {}", plural(n_problems, "path"));
    Ok(Found::Something)
}

pub(super) fn describe(archived: &ArchiveReport) -> String {
    let ArchiveReport { copied, unchanged, bytes_written, path, .. } = archived;
    format!(
        "Archived {} ({}) in {}; {unchanged} unchanged.",
        plural(*copied, "file"),
        bytes(*bytes_written),
        path.display()
    )
}

fn update(app: &App) -> Result<Found> {
    let archived = app.index.archive()?;
    app.report(&archived, [describe(&archived)])?;
    conclude(archived.problems.iter(), NOT_ARCHIVED)
}

fn list(app: &App) -> Result<Found> {
    let mut query = ListQuery::default().filter(app.filter.clone());
    query.paging = app.paging(&Paging::default());
    let page = app.index.archived(&query)?;
    app.answer(&page, "the archive has no such sessions; `sidx archive` adds them", |out| {
        let name = app.names(out, page.results.iter().map(|session| &session.session_key))?;
        let columns = [
            Column::new("SESSION", ID),
            Column::new("AGENT", ACCENT),
            Column::new("ACTIVE", PLAIN),
            Column::new("KEPT", BOLD),
            Column::number("SIZE").optional(),
            Column::text("TITLE"),
            Column::path("FOLDER", DIM).optional(),
        ];
        let is_table = out.is_table();
        let row = |session: &ArchivedSession| {
            [
                Cell::of(name(&session.session_key)),
                Cell::of(session.agent),
                Cell::Time(session.ended_at),
                Cell::of(if session.only_copy { "only here" } else { "also live" }),
                if is_table { Cell::of(bytes(session.bytes)) } else { Cell::of(session.bytes) },
                Cell::maybe(&session.title),
                Cell::Path(session.cwd.clone().unwrap_or_default()),
            ]
        };
        Table::new(columns, page.results.iter().map(row)).print(out);
        Ok(())
    })
}

/// Without an `id`, restores every session that passes the filters.
fn restore(app: &App, id: Option<&str>) -> Result<Found> {
    let lines = |session: &Restored| {
        let groups = [
            ("Restored", &session.restored),
            ("Already there, and left as it is:", &session.present),
            ("Another version is beside it:", &session.beside),
        ];
        groups
            .into_iter()
            .flat_map(|(lead, paths)| {
                paths.iter().map(move |path| format!("{lead} {}", path.display()))
            })
            .collect::<Vec<_>>()
    };
    let sessions = match id {
        Some(id) => vec![app.index.restore(id)?],
        None => app.index.restore_all(&app.filter)?,
    };
    let document = if id.is_some() { json!(sessions[0]) } else { json!({"results": sessions}) };
    app.report(&document, sessions.iter().flat_map(lines))?;
    if sessions.is_empty() {
        output::note("nothing to restore: the agents still have every such session");
    }
    for Restored { session_id, session_key, restored, .. } in &sessions {
        let agent = session_key.agent();
        if agent.deletes_restored_sessions() && !restored.is_empty() {
            output::note(&format!(
                "resume {session_id} now: {agent} deletes old sessions whenever it starts another"
            ));
        }
    }
    conclude(sessions.iter().flat_map(|session| &session.problems), "not restored whole")
}
