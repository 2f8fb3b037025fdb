use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use sidx_query::{AccessesQuery, Action, Evidence, FileAccess, Operation, Outcome, paths};

use super::Run;
use crate::{
    app::{App, Found},
    args::OperationArgs,
    options::{CHILDREN, Groups, PAGING, REVEAL, SCAN, STALE},
    output::{BOLD, Cell, Column, DIM, Out, PLAIN, Table, plural, rfc3339},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id, or a unique prefix
    id: String,
    #[command(flatten)]
    operation: OperationArgs,
    /// Also calls that failed or were denied
    #[arg(long)]
    failed: bool,
}

impl Run for Args {
    const TAKES: Groups = &[CHILDREN, PAGING, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let Self { id, operation, failed } = self;
        let mut query = AccessesQuery::new(&id).failed(failed).children(app.filter.children);
        query.operation = operation.get();
        query.paging = app.paging(&query.paging);
        let page = app.index.files(query)?;
        app.answer(
            &page,
            "the session touched no such files; --failed adds calls that failed",
            |out| {
                if out.is_table() {
                    summarise(out, &page.results, app.index.session(&id)?.cwd.as_deref());
                    return Ok(());
                }
                for access in &page.results {
                    let time = rfc3339(access.timestamp);
                    let words = [
                        access.operation.to_string(),
                        access.action.to_string(),
                        access.outcome.to_string(),
                        access.evidence.to_string(),
                    ];
                    let [operation, action, outcome, evidence] =
                        words.each_ref().map(String::as_str);
                    out.fields([
                        &access.resolved_path,
                        operation,
                        action,
                        &access.tool_name,
                        &time,
                        outcome,
                        evidence,
                        &access.r#ref.to_string(),
                    ]);
                }
                Ok(())
            },
        )
    }
}

/// One row for each file, written files first, with those outside the project apart.
fn summarise(out: &mut Out, accesses: &[FileAccess], project: Option<&str>) {
    let (searches, touches): (Vec<_>, Vec<_>) =
        accesses.iter().partition(|access| access.action == Action::Search);
    let mut by_path: BTreeMap<&str, Vec<&FileAccess>> = BTreeMap::new();
    touches
        .into_iter()
        .for_each(|access| by_path.entry(&access.resolved_path).or_default().push(access));
    let count = |accesses: &[&FileAccess], operation| {
        accesses
            .iter()
            .filter(|access| access.operation == operation && access.outcome != Outcome::Failed)
            .count()
    };
    let mut files: Vec<_> = by_path.into_iter().collect();
    files.sort_by_key(|(_, accesses)| count(accesses, Operation::Write) == 0);
    let within = |path| project.map_or(Some(path), |project| paths::strip_folder(path, project));
    let (inside, outside): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|&(path, _)| within(path).is_some());

    let headings = [
        project.map(|project| format!("In {}", out.places.shorten(project))),
        Some("Outside the project".to_owned()),
    ];
    for (files, heading) in
        [inside, outside].into_iter().zip(headings).filter(|(files, _)| !files.is_empty())
    {
        heading.iter().for_each(|heading| out.brief("", BOLD, heading));
        let columns = [
            Column::number("WRITES"),
            Column::number("READS"),
            Column::path("FILE", PLAIN),
            Column::text(""),
        ];
        let blank_if_zero =
            |count| Cell::Text(if count == 0 { String::new() } else { format!("{count}") });
        let rows = files.iter().map(|(path, accesses)| {
            let [writes, reads] = [Operation::Write, Operation::Read]
                .map(|operation| blank_if_zero(count(accesses, operation)));
            [
                writes,
                reads,
                Cell::Path(within(path).unwrap_or(path).to_owned()),
                Cell::of(remarks(accesses)),
            ]
        });
        Table::new(columns, rows).print(out);
    }
    if !searches.is_empty() {
        let places: BTreeSet<_> = searches.iter().map(|access| &access.resolved_path).collect();
        out.line(
            DIM,
            &format!("{} in {}", plural(searches.len(), "search"), plural(places.len(), "place")),
        );
    }
}

fn remarks(accesses: &[&FileAccess]) -> String {
    let done = || accesses.iter().filter(|access| access.outcome != Outcome::Failed);
    let n_failed = accesses.len() - done().count();
    let last_write =
        done().rfind(|access| access.operation == Operation::Write).map(|access| access.action);
    let remarks = [
        (last_write == Some(Action::Delete)).then(|| "deleted".to_owned()),
        done().any(|access| access.action == Action::Rename).then(|| "renamed".to_owned()),
        accesses
            .iter()
            .all(|access| access.evidence == Evidence::Shell)
            .then(|| "by shell".to_owned()),
        accesses.iter().any(|access| access.via.is_some()).then(|| "via a sub-agent".to_owned()),
        (n_failed > 0).then(|| format!("{n_failed} failed")),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
