use anyhow::Result;
use sidx_query::{Action, Evidence, LogEntry, LogQuery, Outcome};

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
    output::{self, ACCENT, ADDED, BOLD, DIM, ID, Out, PLAIN, REMOVED, ago, rfc3339, short_hash},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file
    file: String,
    /// Show diffs
    #[arg(short, long)]
    patch: bool,
    /// Print only the diffs, oldest first, as a patch that `git apply` takes
    #[arg(short, long)]
    unified: bool,
    /// Only edits that add or remove this text
    #[arg(short = 'S', value_name = "TEXT", allow_hyphen_values = true)]
    pickaxe: Option<String>,
    /// Also its names before it was renamed
    #[arg(long)]
    follow: bool,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let Self { file, patch, unified, pickaxe, follow } = self;
        let mut query =
            LogQuery::new(&file).follow(follow).folder(&app.folder).filter(app.filter.clone());
        (query.pickaxe, query.unified) = (pickaxe, unified);
        query.paging = app.paging(&query.paging);
        let page = app.index.log(&query)?;
        let elsewhere = page.results.is_empty().then(|| app.known_elsewhere(&file)).flatten();
        let advice = elsewhere
            .as_deref()
            .unwrap_or("--follow also tries its former names, and `sidx by-file` similar paths");
        let hint = format!("no session made such an edit to that file; {advice}");
        if unified && !app.globals.json {
            let found = print_patch(&page.results)?;
            app.conclude(&page, &hint);
            return Ok(found);
        }
        app.answer(&page, &hint, |out| {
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
                first.prompt.iter().for_each(|prompt| out.brief("  > ", BOLD, prompt));
                if has_other_paths {
                    out.brief("  in ", DIM, &out.places.shorten(&first.resolved_path));
                }
                turn.iter()
                    .enumerate()
                    .for_each(|(at, edit)| log_edit(out, edit, turn.get(at + 1), patch));
            }
            Ok(())
        })
    }
}

/// Git passes over the line that introduces each diff.
fn print_patch(edits: &[LogEntry]) -> Result<Found> {
    let mut patch = String::new();
    for edit in edits.iter().rev() {
        patch.extend(edit.drift.iter().map(|drift| format!("# changed in other ways\n{drift}")));
        let diff = edit.diff.as_ref().filter(|diff| !diff.is_empty());
        patch.extend(diff.map(|diff| format!("# {}\n{diff}", edit.r#ref)));
    }
    output::verbatim(&patch)?;
    let n_missing = edits.iter().filter(|edit| edit.diff.is_none()).count();
    if n_missing > 0 {
        let edits = output::plural(n_missing, "edit");
        output::note(&format!("the patch is incomplete: {edits} could not be rebuilt"));
    }
    if let Some(gap) = edits.iter().rev().find_map(|edit| edit.gaps.first()) {
        output::note(&format!("the patch may not be exact: {gap}"));
    }
    let hides = |drift: &String| drift.contains(sidx_query::MASK);
    if edits.iter().any(|edit| edit.masked || edit.drift.as_ref().is_some_and(hides)) {
        output::note_masking();
    }
    Ok(Found::when(!patch.is_empty()))
}

fn log_fields(out: &mut Out, edit: &LogEntry, session: &str) {
    let time = rfc3339(edit.timestamp);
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
        edit.commit.as_deref().map(|hash| format!("in {}", short_hash(hash))),
        edit.renamed_from.as_ref().map(|old| format!("renamed from {}", out.places.shorten(old))),
        (matches!(edit.action, Action::Delete | Action::Rename) && edit.renamed_from.is_none())
            .then(|| edit.action.to_string() + "d"),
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
