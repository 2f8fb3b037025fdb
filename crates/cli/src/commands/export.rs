use anyhow::{Result, ensure};
use serde::Serialize;
use sidx_query::{Coverage, DiffLine, Error, Feed, Kind, Outcome, SessionInfo, ShownEvent};

use super::Run;
use crate::{
    app::{App, Found},
    args::EventArgs,
    options::{CHILDREN, FILTERS, Groups, REVEAL, SCAN, STALE},
    output::{self, JsonLines, Out, PLAIN, in_reading_order, markdown, text},
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ExportFormat {
    Markdown,
    Json,
    Jsonl,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id or unique prefix, or a ref in it
    #[arg(required_unless_present = "all")]
    id: Option<String>,
    #[command(flatten)]
    events: EventArgs,
    /// The format [default: markdown, or jsonl with --all]
    #[arg(long)]
    format: Option<ExportFormat>,
    /// Every session, event and access, a line each; the filters apply
    #[arg(long, conflicts_with_all = ["id", "turn", "kinds"])]
    all: bool,
    /// Only what has changed since the feed that ended with this cursor; if it is empty, all
    #[arg(long, value_name = "CURSOR", conflicts_with = "id")]
    after: Option<String>,
    /// The label that tells this machine's lines from others' [default: a random one, kept]
    #[arg(long, value_name = "LABEL", conflicts_with = "id")]
    machine: Option<String>,
}

impl Run for Args {
    const TAKES: Groups = &[FILTERS, CHILDREN, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let Self { id, events, format, .. } = self;
        let Some(id) = id else {
            ensure!(
                !app.globals.json && format.is_none_or(|format| format == ExportFormat::Jsonl),
                "--all is written only with --format jsonl"
            );
            return feed(app, self.machine, self.after);
        };
        ensure!(
            format != Some(ExportFormat::Jsonl),
            "--format jsonl takes --all; for one session, use --format json"
        );
        let snapshot = app.index.snapshot()?;
        let session = snapshot.session(&id)?;
        let query = events.of(&session.session_key);
        let is_partial = query.turns.is_some() || !query.kinds.is_empty();
        let page = snapshot.show(query)?;
        drop(snapshot);
        if page.results.is_empty() && is_partial {
            return Ok(
                app.conclude(&page, "nothing to export; `sidx outline` lists a session's turns")
            );
        }
        if format == Some(ExportFormat::Json) || app.globals.json {
            output::json(&Export {
                session: &session,
                events: &page.results,
                coverage: &page.coverage,
            })?;
            return Ok(Found::Something);
        }
        let mut out = app.out();
        out.line(
            PLAIN,
            &format!("# {}", inline(session.title.as_ref().unwrap_or(&session.session_id))),
        );
        out.end();
        let facts = [
            ("Session", Some(session.session_id.clone())),
            ("Agent", Some(session.agent.to_string())),
            ("Folder", session.cwd.clone()),
            ("Started", session.started_at.map(|time| time.to_string())),
        ];
        for (name, value) in facts {
            value.iter().for_each(|value| out.line(PLAIN, &format!("- {name}: {}", inline(value))));
        }
        in_reading_order(&page.results).into_iter().for_each(|(event, _)| print(&mut out, event));
        out.finish()?;
        app.warn(&page.coverage);
        Ok(Found::Something)
    }
}

fn feed(app: &App, machine: Option<String>, after: Option<String>) -> Result<Found> {
    let mut feed = Feed::default().filter(app.filter.clone());
    // A script that asks its engine for the last cursor gets an empty one the first time.
    (feed.machine, feed.after) = (machine, after.filter(|cursor| !cursor.is_empty()));
    let end = match app.index.feed(&feed, JsonLines) {
        Err(Error::Output(error)) => return Err(error.into()),
        end => end?,
    };
    app.explain_if_empty(&end.coverage);
    app.warn(&end.coverage);
    Ok(Found::Something)
}

#[derive(Serialize)]
struct Export<'a> {
    #[serde(flatten)]
    session: &'a SessionInfo,
    events: &'a [ShownEvent],
    coverage: &'a Coverage,
}

fn print(out: &mut Out, event: &ShownEvent) {
    let tool = inline(event.tool_name.as_deref().unwrap_or("a command"));
    let heading = match event.kind {
        Kind::Prompt => format!("## User, turn {}", event.turn),
        Kind::Reply => "### Agent".to_owned(),
        Kind::Thinking => "### Thinking".to_owned(),
        Kind::ToolCall => format!(
            "### Call of {tool}{}",
            if event.outcome == Some(Outcome::Failed) { " (failed)" } else { "" }
        ),
        Kind::ToolResult => format!("### Result of {tool}"),
        _ => "### Summary".to_owned(),
    };
    out.end();
    out.line(PLAIN, &heading);
    match (event.kind == Kind::Reply).then(|| markdown::quoted(&event.text)).flatten() {
        Some(quote) => {
            out.end();
            quote.lines().for_each(|line| out.line(PLAIN, line));
        }
        None => fenced(out, "text", &event.text),
    }
    for hunk in event.edits.iter().flat_map(|edit| &edit.hunks) {
        let lines = hunk.diff().into_iter().flat_map(|line| match line {
            DiffLine::Same(line) => [" ", line, "\n"],
            DiffLine::Removed(line) => ["-", line, "\n"],
            DiffLine::Added(line) => ["+", line, "\n"],
        });
        fenced(out, "diff", &lines.collect::<String>());
    }
}

/// Puts text in a fence that it cannot close, so no HTML, image or link in it is live.
fn fenced(out: &mut Out, language: &str, text: &str) {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    out.end();
    out.line(PLAIN, &format!("{fence}{language}"));
    text.lines().for_each(|line| out.line(PLAIN, line));
    out.line(PLAIN, &fence);
}

/// One line that means nothing to Markdown: plain words as they are, and the rest as code.
fn inline(text: &str) -> String {
    let text = text::one_line(text);
    if text.chars().all(|c| c.is_alphanumeric() || " ,-?'".contains(c)) {
        return text;
    }
    let ticks = "`".repeat(longest_backticks(&text) + 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
