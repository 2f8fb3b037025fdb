//! `archive` and `forget`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail, ensure};
use serde_json::json;
use sidx_query::{Archived, ArchivedSession, Doomed, ListQuery, Paging, Problem, Restored};

use crate::{
    app::{App, Found},
    output::{self, ACCENT, BOLD, Cell, Column, DIM, ID, PLAIN, Table, bytes, plural, text},
};

pub(super) const NOT_ARCHIVED: &str = "not safe in the archive";

/// Says what went wrong, and makes that the exit status.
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

pub(super) fn describe(archived: &Archived) -> String {
    let Archived { copied, unchanged, bytes_written, path, .. } = archived;
    format!(
        "Archived {} ({}) in {}; {unchanged} unchanged.",
        plural(*copied, "file"),
        bytes(*bytes_written),
        path.display()
    )
}

pub(super) fn update(app: &App) -> Result<Found> {
    let archived = app.index.archive()?;
    app.report(&archived, [describe(&archived)])?;
    conclude(archived.problems.iter(), NOT_ARCHIVED)
}

pub(super) fn list(app: &App) -> Result<Found> {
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
pub(super) fn restore(app: &App, id: Option<&str>) -> Result<Found> {
    let lines = |session: &Restored| {
        let groups = [
            ("Restored", &session.restored),
            ("Already there, and left as it is:", &session.present),
            ("Another version is beside it:", &session.beside),
        ];
        groups
            .into_iter()
            .flat_map(|(lead, paths)| paths.iter().map(move |path| format!("{lead} {path}")))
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
    conclude(sessions.iter().flat_map(|session| &session.problems), "not restored whole")
}

pub(super) fn forget(app: &App, id: &str, is_confirmed: bool) -> Result<Found> {
    let doomed = app.index.preview_forget(id)?;
    if doomed.only_copy && !is_confirmed {
        confirm(&doomed)?;
    }
    let forgotten = app.index.forget(&doomed.session_key)?;
    let summary = format!(
        "Forgot {}, and deleted {}.",
        name(&doomed),
        plural(forgotten.copies_deleted, "archived file")
    );
    let left = forgotten
        .transcripts_left
        .iter()
        .map(|path| format!("The agent's own file is untouched: {path}"));
    app.report(&forgotten, [summary].into_iter().chain(left))?;
    Ok(Found::Something)
}

fn name(doomed: &Doomed) -> String {
    let title = doomed
        .title
        .as_deref()
        .map(|title| format!(" ({})", text::cut_end(&text::one_line(title), 80)));
    let children =
        (doomed.children > 0).then(|| format!(" with {}", plural(doomed.children, "sub-agent")));
    format!("{}{}{}", doomed.session_key, title.unwrap_or_default(), children.unwrap_or_default())
}

/// Fails unless the user means to delete the only copy of a session.
fn confirm(doomed: &Doomed) -> Result<()> {
    let warning = format!("the archive has the only copy of {}", name(doomed));
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        ensure!(doomed.named_in_full, "{warning}; to delete it, give its whole id or --yes");
        return Ok(());
    }
    output::note(&warning);
    write!(io::stderr(), "Delete it for good? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    match &*answer.trim().to_lowercase() {
        "y" | "yes" => Ok(()),
        _ => bail!("nothing was forgotten"),
    }
}
