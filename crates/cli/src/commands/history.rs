//! `log` and `blame`.

use std::ops::RangeInclusive;

use anyhow::Result;
use sidx_query::{Action, BlameQuery, BlameRun, Evidence, LogEntry, LogQuery, Outcome};

use crate::{
    app::{App, Found},
    output::{ACCENT, ADDED, BOLD, DIM, ID, Out, PLAIN, REMOVED, ago, text, word},
};

pub(super) fn log(
    app: &App,
    file: String,
    patch: bool,
    pickaxe: Option<String>,
    follow: bool,
) -> Result<Found> {
    let mut query = LogQuery::new(file).filter(app.filter.clone());
    (query.pickaxe, query.follow) = (pickaxe, follow);
    (query.folder, query.paging) = (Some(app.folder.clone()), app.paging(&query.paging));
    let page = app.index.log(&query)?;
    app.answer(
        &page,
        "no session made such an edit to that file; `sidx by-file` also finds similar paths",
        |out| {
            let keys =
                page.results.iter().flat_map(|edit| edit.via_key.iter().chain([&edit.session_key]));
            let name = app.names(out, keys)?;
            if !out.is_table() && !patch {
                page.results
                    .iter()
                    .for_each(|edit| log_fields(out, edit, &name(&edit.session_key)));
                return Ok(());
            }
            out.use_pager();

            let has_other_paths =
                page.results.windows(2).any(|pair| pair[0].resolved_path != pair[1].resolved_path);
            let same_turn = |a: &LogEntry, b: &LogEntry| {
                (&a.session_key, &a.via_key, a.turn, &a.prompt)
                    == (&b.session_key, &b.via_key, b.turn, &b.prompt)
            };
            for (nth, turn) in page.results.chunk_by(same_turn).enumerate() {
                let first = &turn[0];
                if nth > 0 {
                    out.end();
                }
                let via = first
                    .via_key
                    .as_ref()
                    .map(|child| format!(", via {}", name(child)))
                    .unwrap_or_default();
                out.put(ID, &name(&first.session_key)).put(ACCENT, &format!("  {}", first.agent));
                out.put(PLAIN, &format!("  {}, turn {}{via}  ", ago(first.timestamp), first.turn));
                counts(out, turn).end();
                first.prompt.iter().for_each(|prompt| {
                    out.brief(
                        "  > ",
                        BOLD,
                        prompt.trim_start_matches("Implement the following plan:"),
                    )
                });
                if has_other_paths {
                    out.brief("  in ", DIM, &out.places.shorten(&first.resolved_path));
                }
                turn.iter()
                    .enumerate()
                    .for_each(|(at, edit)| log_edit(out, edit, turn.get(at + 1), patch));
            }
            Ok(())
        },
    )
}

fn log_fields(out: &mut Out, edit: &LogEntry, session: &str) {
    let time = edit.timestamp.map(|time| time.to_string()).unwrap_or_default();
    let (added, removed, event) =
        (edit.lines_added.to_string(), edit.lines_removed.to_string(), edit.r#ref.to_string());
    let [prompt, note] = [&edit.prompt, &edit.note].map(|text| text.as_deref().unwrap_or_default());
    out.fields([
        session,
        edit.agent.name(),
        &time,
        &event,
        &edit.tool_name,
        &added,
        &removed,
        &edit.resolved_path,
        prompt,
        note,
    ]);
}

fn counts<'o>(out: &'o mut Out, edits: &[LogEntry]) -> &'o mut Out {
    let (added, removed) = edits.iter().fold((0, 0), |(added, removed), edit| {
        (added + edit.lines_added, removed + edit.lines_removed)
    });
    out.put(ADDED, &format!("+{added}")).put(PLAIN, " ").put(REMOVED, &format!("-{removed}"))
}

fn log_edit(out: &mut Out, edit: &LogEntry, earlier: Option<&LogEntry>, patch: bool) {
    out.put(DIM, &format!("  {}", edit.r#ref)).put(PLAIN, &format!("  {} ", edit.tool_name));
    counts(out, std::slice::from_ref(edit));
    let remarks = [
        edit.renamed_from.as_ref().map(|old| format!("renamed from {}", out.places.shorten(old))),
        (matches!(edit.action, Action::Delete | Action::Rename) && edit.renamed_from.is_none())
            .then(|| word(edit.action) + "d"),
        (edit.evidence == Evidence::Shell).then(|| "by shell".to_owned()),
        (edit.outcome == Outcome::Unknown).then(|| "outcome unknown".to_owned()),
    ];
    out.line(
        DIM,
        &remarks.into_iter().flatten().map(|remark| format!(", {remark}")).collect::<String>(),
    );
    // One sentence often announces several edits, and goes with the first of them.
    if let Some(note) =
        edit.note.as_ref().filter(|_| earlier.is_none_or(|earlier| earlier.note != edit.note))
    {
        out.brief("    ", PLAIN, note);
    }
    out.diff("    ", edit.hunks.as_deref().filter(|_| patch).unwrap_or_default(), usize::MAX);
}

pub(super) fn blame(
    app: &App,
    file: String,
    lines: Option<RangeInclusive<usize>>,
) -> Result<Found> {
    let mut query = BlameQuery::new(file).filter(app.filter.clone());
    (query.lines, query.folder, query.paging) =
        (lines, Some(app.folder.clone()), app.paging(&query.paging));
    let page = app.index.blame(&query)?;
    app.answer(&page, "the file is empty", |out| {
        out.use_pager();
        let name =
            app.names(out, page.results.iter().filter_map(|run| run.session_key.as_ref()))?;
        let digits = page.results.last().map_or(1, |run| run.end_line.to_string().len());
        for run in &page.results {
            let session = run.session_key.as_ref().map_or("unknown".to_owned(), &name);
            if out.is_table() {
                blame_run(out, run, &session, digits)
            } else {
                blame_fields(out, run, &session)
            }
        }
        Ok(())
    })
}

fn blame_run(out: &mut Out, run: &BlameRun, session: &str, digits: usize) {
    match run.agent.zip(run.r#ref) {
        Some((agent, event)) => {
            let lead = format!("  {agent}  {}  {event}  ", ago(run.timestamp));
            let room =
                out.width.unwrap_or_default().saturating_sub(text::width(session) + lead.len());
            let prompt = text::one_line(run.prompt.as_deref().unwrap_or_default());
            out.put(ID, session).put(DIM, &lead).line(BOLD, &text::cut_end(&prompt, room));
        }
        None => out.line(DIM, session),
    }
    for (number, line) in (run.start_line..).zip(&run.lines) {
        out.put(DIM, &format!("  {number:>digits$} │ ")).line(PLAIN, &line.replace('\t', "    "));
    }
}

fn blame_fields(out: &mut Out, run: &BlameRun, session: &str) {
    let event = run.r#ref.map(|event| event.to_string()).unwrap_or_default();
    let time = run.timestamp.map(|time| time.to_string()).unwrap_or_default();
    for (number, line) in (run.start_line..).zip(&run.lines) {
        out.fields([&number.to_string(), session, &time, &event, line]);
    }
}
