//! The commands that look after the index.

use anyhow::Result;

use serde_json::json;
use sidx_query::{Built, State, Status};

use super::archive;
use crate::{
    app::{App, Found},
    output::{self, ADDED, BOLD, DIM, Out, PLAIN, REMOVED, bytes, plural, word},
};

const ARCHIVE_HINT: &str =
    "agents delete old transcripts, Claude Code after 30 days; `sidx archive` keeps them";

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
    let archived =
        built.archive.iter().filter(|archived| archived.copied > 0).map(archive::describe);
    app.report(built, [summary].into_iter().chain(archived))?;
    app.warn(&built.coverage);
    archive::conclude(
        built.archive.iter().flat_map(|archived| &archived.problems),
        archive::NOT_ARCHIVED,
    )
}

pub(super) fn clear(app: &App) -> Result<Found> {
    let freed = app.index.clear()?;
    let line = if freed == 0 {
        "There is no index.".to_owned()
    } else {
        format!("Deleted the index ({}).", bytes(freed))
    };
    app.report(&json!({"bytes_freed": freed}), [line])?;
    Ok(Found::Something)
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
