use std::collections::BTreeMap;

use anyhow::Result;
use jiff::{Span, civil::Date};
use sidx_query::{Count, Stats, StatsQuery, TokenCount, Tokens, ToolStats};

use super::Run;
use crate::{
    app::{App, Found},
    options::{CHILDREN, FILTERS, Groups, LIMIT, REVEAL, SCAN, STALE},
    output::{ACCENT, ADDED, BOLD, Cell, Column, DIM, Out, PLAIN, Table, cost, plural, tokens},
};

const USUAL_ROWS: usize = 10;
const MAX_WEEKS: usize = 53;
const BAR_WIDTH: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args;

impl Run for Args {
    const TAKES: Groups = &[FILTERS, CHILDREN, LIMIT, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let stats = app.index.stats(
            StatsQuery::default()
                .folder(&app.folder)
                .filter(app.filter.clone())
                .limit(app.globals.limit.unwrap_or(USUAL_ROWS)),
        )?;
        app.print(&stats, |out| {
            let lists = [
                ("file", "Most edited files", &stats.files),
                ("agent", "Sessions by agent", &stats.agents),
                ("project", "Sessions by project", &stats.projects),
            ];
            if !out.is_table() {
                stats
                    .activity
                    .iter()
                    .for_each(|(day, count)| out.fields(["day", day, &count.to_string()]));
                for (label, _, counts) in lists {
                    counts.iter().for_each(|Count { name, count, .. }| {
                        out.fields([label, name, &count.to_string()])
                    });
                }
                stats.tools.iter().for_each(|tool| {
                    out.fields([
                        "tool",
                        &tool.name,
                        &tool.calls.to_string(),
                        &tool.failures.to_string(),
                    ])
                });
                for (label, _, rows) in usage_lists(&stats) {
                    for (name, spent) in rows {
                        let cost =
                            spent.cost.map(|cost| f64::from(cost).to_string()).unwrap_or_default();
                        let counts = counts_of(&spent).map(|count| count.to_string());
                        out.fields(
                            [label, name]
                                .into_iter()
                                .chain(counts.iter().map(String::as_str))
                                .chain([&*cost]),
                        );
                    }
                }
                return Ok(());
            }
            let totals = [
                (stats.sessions, "session"),
                (stats.prompts, "prompt"),
                (stats.activity.len(), "active day"),
            ];
            out.line(BOLD, &totals.map(|(count, noun)| plural(count, noun)).join(", "));
            calendar(
                out,
                &stats
                    .activity
                    .iter()
                    .filter_map(|(day, &count)| Some((day.parse().ok()?, count)))
                    .collect(),
            );
            for (_, heading, counts) in lists {
                let most = counts.first().map_or(1, |first| first.count);
                let row = |Count { name, count, .. }: &Count| {
                    [Cell::Path(name.clone()), Cell::of(count), bar(*count, most)]
                };
                section(
                    out,
                    Table::new(
                        [
                            Column::path(heading, PLAIN),
                            Column::number(""),
                            Column::new("", ACCENT).optional(),
                        ],
                        counts.iter().map(row),
                    ),
                    counts.len(),
                );
            }
            let most = stats.tools.first().map_or(1, |first| first.calls);
            let row = |tool: &ToolStats| {
                let rate = format!("{:.1}%", 100.0 * tool.failures as f64 / tool.calls as f64);
                [Cell::of(&tool.name), Cell::of(tool.calls), Cell::of(rate), bar(tool.calls, most)]
            };
            let columns = [
                Column::text("Tools"),
                Column::number("calls"),
                Column::number("failed"),
                Column::new("", ACCENT).optional(),
            ];
            section(out, Table::new(columns, stats.tools.iter().map(row)), stats.tools.len());
            for (_, heading, rows) in usage_lists(&stats) {
                let row = |(name, spent): &(&str, Tokens)| {
                    let [input, output, read, written] =
                        counts_of(spent).map(|count| Cell::of(tokens(count)));
                    [
                        Cell::Path((*name).to_owned()),
                        input,
                        output,
                        read,
                        written,
                        Cell::of(cost(spent)),
                    ]
                };
                let [input, output, read, written, cost] =
                    ["input", "output", "cache read", "cache write", "cost"].map(Column::number);
                let columns = [
                    Column::path(heading, PLAIN),
                    input,
                    output,
                    read.optional(),
                    written.optional(),
                    cost,
                ];
                section(out, Table::new(columns, rows.iter().map(row)), rows.len());
            }
            Ok(())
        })?;
        app.explain_if_empty(&stats.coverage);
        app.warn(&stats.coverage);
        Ok(Found::when(stats.sessions > 0))
    }
}

type UsageList<'s> = (&'static str, &'static str, Vec<(&'s str, Tokens)>);

/// Each list of tokens, with its label in a pipe and its heading.
fn usage_lists(stats: &Stats) -> [UsageList<'_>; 3] {
    fn rows(counts: &[TokenCount]) -> Vec<(&str, Tokens)> {
        counts.iter().map(|count| (&*count.name, count.tokens)).collect()
    }
    [
        (
            "model-tokens",
            "Tokens by model",
            stats.usage.iter().map(|it| (&*it.model, it.tokens)).collect(),
        ),
        ("project-tokens", "Tokens by project", rows(&stats.usage_by_project)),
        ("day-tokens", "Tokens by day", rows(&stats.usage_by_day)),
    ]
}

fn counts_of(spent: &Tokens) -> [u64; 4] {
    [spent.input_tokens, spent.output_tokens, spent.cache_read_tokens, spent.cache_write_tokens]
}

fn section<const N: usize>(out: &mut Out, table: Table<N>, n_rows: usize) {
    if n_rows > 0 {
        out.end();
        table.print(out);
    }
}

fn bar(count: usize, most: usize) -> Cell {
    let eighths = (count * BAR_WIDTH * 8).div_ceil(most);
    Cell::Text("█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8])
}

/// The weeks up to the last active one, shaded by the quartile of each day's activity.
fn calendar(out: &mut Out, days: &BTreeMap<Date, usize>) {
    let Some((&first, &last)) = days.keys().next().zip(days.keys().next_back()) else { return };
    let add = |day: Date, n: i64| day.saturating_add(Span::new().days(n));
    let room = out.width.unwrap_or_default().saturating_sub(4);
    let monday = add(last, -i64::from(last.weekday().to_monday_zero_offset()));
    let mut weeks: Vec<_> = (0..MAX_WEEKS.min(room) as i64)
        .map(|n| add(monday, -7 * n))
        .take_while(|&week| add(week, 6) >= first)
        .collect();
    weeks.reverse();
    let cell_width = if weeks.len() * 2 <= room { 2 } else { 1 };

    let mut months = String::new();
    for (nth, week) in weeks.iter().enumerate() {
        let column = nth * cell_width;
        if nth == 0
            || (week.month() != weeks[nth - 1].month()
                && months.len() < column
                && column + 3 <= room)
        {
            months = format!("{months:column$}{}", week.strftime("%b"));
        }
    }
    out.end();
    out.line(DIM, &format!("    {months}"));
    let mut counts: Vec<_> = days.values().copied().collect();
    counts.sort_unstable();
    for (weekday, label) in (0..).zip(["Mon", "", "Wed", "", "Fri", "", "Sun"]) {
        out.put(DIM, &format!("{label:3}"));
        for (nth, day) in
            weeks.iter().map(|&week| add(week, weekday)).take_while(|&day| day <= last).enumerate()
        {
            let quartile = days.get(&day).map(|count| {
                (counts.partition_point(|other| other <= count) - 1) * 4 / counts.len()
            });
            out.put(PLAIN, if nth == 0 || cell_width == 2 { " " } else { "" });
            out.put(
                if quartile.is_some() { ADDED } else { DIM },
                quartile.map_or("·", |quartile| ["░", "▒", "▓", "█"][quartile]),
            );
        }
        out.end();
    }
    out.line(DIM, &format!("    fewer ░▒▓█ more prompts and tool calls, to {last}"));
}
