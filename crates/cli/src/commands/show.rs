use anyhow::{Result, ensure};
use sidx_query::{EventRef, Kind, Outcome, ShownEvent};

use super::Run;
use crate::{
    app::{App, Found},
    args::EventArgs,
    options::{Groups, PAGING, REVEAL, SCAN, STALE},
    output::{
        ACCENT, ADDED, BOLD, DIM, ID, MATCH, Out, PLAIN, REMOVED, in_reading_order, local_time,
        markdown::Styled, plural, text,
    },
};

/// How many lines of folded text still show.
const FOLDED_LINES: usize = 3;
const FOLDED_DIFF_LINES: usize = 40;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id or unique prefix, or a ref
    target: String,
    /// Events on each side of a ref [default: 3, and after an error what came of it]
    #[arg(short = 'C', long, value_name = "N", conflicts_with = "turn")]
    context: Option<usize>,
    #[command(flatten)]
    events: EventArgs,
    /// Do not fold tool output and reasoning
    #[arg(long)]
    full: bool,
}

impl Run for Args {
    const TAKES: Groups = &[PAGING, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let Self { target, context, events, full } = self;
        ensure!(
            context.is_none() || target.parse::<EventRef>().is_ok(),
            "--context needs a ref; for the start of a session, use --limit"
        );
        let mut query = events.of(target);
        query.context = context;
        query.paging = app.paging(&query.paging);
        let page = app.index.show(query)?;
        app.answer(&page, "nothing to show; `sidx outline` lists a session's turns", |out| {
            out.use_pager();
            print_all(out, &page.results, full);
            Ok(())
        })
    }
}

/// Shows a session in the pager, from just before `target` if that is a ref. The pager stays open
/// however short the text is, since the picker takes the screen back.
#[cfg(feature = "picker")]
pub(crate) fn page(app: &App, index: &sidx_query::Index, target: &str) -> Result<()> {
    let mut query = sidx_query::ShowQuery::from(target);
    query.context = Some(usize::MAX);
    let (mut out, events) = (app.out(), index.show(query)?.results);
    print_all(&mut out, &events, false);
    // less finds the mark, and leaves some lines above it.
    let jump = if events.iter().any(|event| event.is_target) { " -j8 +/▶" } else { "" };
    Ok(out.page("", &format!(" -R -+F{jump}"))?)
}

fn print_all(out: &mut Out, events: &[ShownEvent], full: bool) {
    if let Some(first) = events.first() {
        out.put(DIM, "session ").line(ID, &first.session_id);
    }
    for (event, follows_call) in in_reading_order(events) {
        if event.follows_gap && !follows_call {
            out.line(DIM, "⋮");
        }
        print(out, event, full || event.is_target, follows_call);
    }
}

fn print(out: &mut Out, event: &ShownEvent, is_whole: bool, follows_call: bool) {
    let mark = if event.is_target { "▶ " } else { "" };
    let stamp = format!("  {}  {}", local_time(event.timestamp, "%Y-%m-%d %H:%M"), event.r#ref);
    let max_lines = if is_whole { usize::MAX } else { FOLDED_LINES };
    if event.kind == Kind::ToolResult {
        if event.is_target || !follows_call {
            let tool =
                event.tool_name.as_ref().map(|tool| format!(" of {tool}")).unwrap_or_default();
            out.put(MATCH, mark).put(ACCENT, &format!("Result{tool}")).line(DIM, &stamp);
        }
        return body(out, "    ", if is_whole { PLAIN } else { DIM }, &event.text, max_lines);
    }
    if event.kind == Kind::ToolCall {
        let tool = event.tool_name.as_deref().unwrap_or("Attached");
        let lead = format!("{mark}● {tool}");
        let failure = if event.outcome == Some(Outcome::Failed) { " (failed)" } else { "" };
        let subject =
            if is_whole { String::new() } else { text::one_line(&out.places.shorten(&event.text)) };
        let room = out
            .width
            .map_or(200, |width| width.saturating_sub(text::width(&lead) + failure.len() + 1));
        out.put(ACCENT, &lead).put(REMOVED, failure);
        if is_whole {
            out.line(DIM, &stamp);
            body(out, "    ", PLAIN, &event.text, max_lines);
        } else {
            out.line(PLAIN, &format!(" {}", text::cut_end(&subject, room)));
        }
        return event
            .edits
            .iter()
            .for_each(|edit| out.diff("    ", &edit.hunks, max_lines.max(FOLDED_DIFF_LINES)));
    }
    let (label, label_style, style, max_lines) = match event.kind {
        Kind::Prompt => (format!("User, turn {}", event.turn), ADDED.bold(), BOLD, usize::MAX),
        Kind::Reply => ("Agent".to_owned(), ACCENT.bold(), PLAIN, usize::MAX),
        Kind::Thinking => ("Thinking".to_owned(), DIM, DIM, max_lines),
        _ => ("Summary".to_owned(), DIM, DIM, max_lines),
    };
    out.end();
    out.put(MATCH, mark).put(label_style, &label).line(DIM, &stamp);
    match out.width.filter(|_| event.kind == Kind::Reply) {
        Some(width) => reply(out, &event.text, width.saturating_sub(2)),
        None => body(out, "  ", style, &event.text, max_lines),
    }
}

/// Prints Markdown with its styles. A line that is wrapped goes on under its own text.
fn reply(out: &mut Out, markdown: &str, room: usize) {
    let lines: Vec<_> = markdown
        .trim_matches('\n')
        .lines()
        .map(|line| text::printable(line).replace('\t', "    "))
        .collect();
    let (styled, mut at) = (Styled::new(&lines.join("\n")), 0);
    for line in styled.text.split('\n') {
        let content = line.trim_start_matches(|c: char| c.is_ascii_digit() || " -*.>".contains(c));
        let n_hanging =
            line[..line.len() - content.len()].rfind(' ').map_or(0, |gap| gap + 1).min(room / 2);
        let (lead, rest) = line.split_at(n_hanging);
        let (mut indent, mut from) = (lead.to_owned(), 0);
        for row in textwrap::wrap(rest, textwrap::Options::new(room - n_hanging).break_words(false))
        {
            let start = from + rest[from..].find(&*row).unwrap_or(0);
            from = start + row.len();
            out.put(PLAIN, if line.is_empty() { "" } else { "  " }).put(PLAIN, &indent);
            for (style, run) in styled.runs(at + n_hanging + start..at + n_hanging + from) {
                out.put(style, run);
            }
            out.end();
            indent = " ".repeat(n_hanging);
        }
        at += line.len() + 1;
    }
}

fn body(out: &mut Out, indent: &str, style: anstyle::Style, text: &str, max_lines: usize) {
    let lines: Vec<_> = text.trim_matches('\n').lines().collect();
    let is_folded = max_lines < usize::MAX;
    for line in lines.iter().take(max_lines) {
        let line = text::printable(line).replace('\t', "    ");
        let room = out
            .width
            .unwrap_or(if is_folded { 200 } else { usize::MAX })
            .saturating_sub(indent.len());
        let rows = if is_folded {
            vec![text::cut_end(&line, room)]
        } else {
            textwrap::wrap(&line, textwrap::Options::new(room).break_words(false))
        };
        for row in rows {
            out.put(PLAIN, if row.is_empty() { "" } else { indent }).line(style, &row);
        }
    }
    if lines.len() > max_lines {
        out.line(DIM, &format!("{indent}… {}", plural(lines.len() - max_lines, "more line")));
    }
}
