//! The commands that look after the index and the archive.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use sidx_query::{Archived, Built, State, Status};

use crate::{
    app::{App, Found},
    output::{self, ADDED, BOLD, DIM, Out, PLAIN, REMOVED, bytes, plural, word},
};

const ARCHIVE_HINT: &str =
    "agents delete old transcripts, Claude Code after 30 days; `sidx archive` keeps them";

/// Prints `value` as JSON, or else these lines.
fn report(
    app: &App,
    value: &impl Serialize,
    lines: impl IntoIterator<Item = String>,
) -> Result<Found> {
    app.print(value, |out| {
        lines.into_iter().for_each(|line| out.line(PLAIN, &line));
        Ok(())
    })?;
    Ok(Found::Something)
}

pub(super) fn build(app: &App, full: bool) -> Result<Found> {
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

pub(super) fn compact(app: &App) -> Result<Found> {
    report_index(app, &app.index.compact(|_| {})?, "Compacted")
}

fn report_index(app: &App, built: &Built, done: &str) -> Result<Found> {
    let summary = format!(
        "{done}; the index has {} in {}.",
        plural(built.sessions, "session"),
        bytes(built.index_bytes)
    );
    let archived = built.archive.iter().filter(|archived| archived.copied > 0).map(describe);
    report(app, built, [summary].into_iter().chain(archived))?;
    app.warn(&built.coverage);
    Ok(Found::Something)
}

pub(super) fn clear(app: &App) -> Result<Found> {
    let freed = app.index.clear()?;
    let line = if freed == 0 {
        "There is no index.".to_owned()
    } else {
        format!("Deleted the index ({}).", bytes(freed))
    };
    report(app, &json!({"bytes_freed": freed}), [line])
}

fn describe(archived: &Archived) -> String {
    let Archived { copied, unchanged, bytes_written, path, .. } = archived;
    format!(
        "Archived {} ({}) in {}; {unchanged} unchanged.",
        plural(*copied, "file"),
        bytes(*bytes_written),
        path.display()
    )
}

pub(super) fn archive(app: &App) -> Result<Found> {
    let archived = app.index.archive()?;
    report(app, &archived, [describe(&archived)])
}

pub(super) fn restore(app: &App, id: &str) -> Result<Found> {
    let restored = app.index.restore(id)?;
    let lines = restored.restored.iter().map(|path| format!("Restored {path}"));
    report(
        app,
        &restored,
        lines.chain(
            restored.present.iter().map(|path| format!("Already there, and left as it is: {path}")),
        ),
    )
}

pub(super) fn forget(app: &App, id: &str) -> Result<Found> {
    let forgotten = app.index.forget(id)?;
    let summary = format!(
        "Forgot {}, and deleted {}.",
        forgotten.session_ids.join(", "),
        plural(forgotten.copies_deleted, "archived file")
    );
    let left = forgotten
        .transcripts_left
        .iter()
        .map(|path| format!("The agent's own file is untouched: {path}"));
    report(app, &forgotten, [summary].into_iter().chain(left))
}

pub(super) fn status(app: &App) -> Result<Found> {
    let status = app.index.status()?;
    app.print(&status, |out| {
        print_status(out, &status);
        Ok(())
    })?;
    Ok(Found::Something)
}

fn print_status(out: &mut Out, status: &Status) {
    let places = out.places.clone();
    let mut field = |name: &str, style, value: &str| {
        if out.is_table() {
            out.put(DIM, &format!("{name:9}")).line(style, value)
        } else {
            out.fields([name, value])
        }
    };
    let reason = status.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    field(
        "state",
        if status.state == State::Ready { ADDED } else { BOLD },
        &(word(status.state) + &reason),
    );
    if let Some(path) = &status.index_path {
        field(
            "index",
            PLAIN,
            &format!(
                "{} ({}, {})",
                places.shorten(path),
                bytes(status.index_bytes),
                plural(status.segments, "segment")
            ),
        );
    }
    let counts =
        [(status.sessions, "session"), (status.entries, "entry"), (status.sources, "transcript")]
            .map(|(n, noun)| plural(n, noun));
    field("holds", PLAIN, &format!("{} ({})", counts.join(", "), bytes(status.source_bytes)));
    field(
        "archive",
        PLAIN,
        &status
            .archive_path
            .as_ref()
            .map_or(format!("none; {ARCHIVE_HINT}"), |path| places.shorten(path)),
    );
    for root in status.roots.iter().filter(|root| root.exists || status.sources == 0) {
        let holds =
            if root.exists { plural(root.sources, "transcript") } else { "missing".to_owned() };
        field(
            "root",
            PLAIN,
            &format!("{} ({holds})", places.shorten(&root.path.to_string_lossy())),
        );
    }
    if status.sources == 0 && status.coverage.refreshed {
        field("hint", PLAIN, "no transcripts were found; name another folder with --root DIR");
    }
    for problem in &status.problems {
        let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
        field("problem", REMOVED, &format!("{}{line}: {}", problem.path.display(), problem.reason));
    }
}
