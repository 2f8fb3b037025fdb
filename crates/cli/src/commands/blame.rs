use std::ops::RangeInclusive;

use anyhow::Result;
use sidx_query::{BlameQuery, BlameRun, LineEvidence};

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
    output::{self, BOLD, DIM, ID, Out, PLAIN, ago, short_hash, text},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file, or FILE:120 for one line
    file: String,
    /// Only these lines
    #[arg(short = 'L', value_name = "A,B", value_parser = line_range)]
    lines: Option<RangeInclusive<usize>>,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let Self { file, lines } = self;
        let mut query = BlameQuery::new(&file).folder(&app.folder).filter(app.filter.clone());
        query.lines = lines;
        query.paging = app.paging(&query.paging);
        let page = app.index.blame(&query)?;
        let found = app.answer(&page, "the file is empty", |out| {
            out.use_pager();
            let name =
                app.names(out, page.results.iter().filter_map(|run| run.session_key.as_ref()))?;
            let digits = page.results.last().map_or(1, |run| run.end_line.to_string().len());
            for (nth, run) in page.results.iter().enumerate() {
                let session = run.session_key.as_ref().map_or("unknown".to_owned(), &name);
                if out.is_table() {
                    // Edits that follow each other for one reason read as one change.
                    let is_same = |other: &BlameRun| {
                        (&other.session_key, other.evidence, &other.commit, &other.reason)
                            == (&run.session_key, run.evidence, &run.commit, &run.reason)
                    };
                    if !page.results[..nth].last().is_some_and(is_same) {
                        heading(out, run, &session);
                    }
                    numbered_lines(out, run, digits)
                } else {
                    blame_fields(out, run, &session)
                }
            }
            Ok(())
        })?;
        if page.results.iter().all(|run| run.session_key.is_none()) {
            app.known_elsewhere(&file).inspect(|note| output::note(note));
        }
        Ok(found)
    }
}

fn heading(out: &mut Out, run: &BlameRun, session: &str) {
    let by = if run.evidence == Some(LineEvidence::Commit) { "by commit " } else { "" };
    let facts = [
        run.agent.map(|agent| format!("{agent}  {}", ago(run.timestamp))),
        run.commit.as_deref().map(|hash| format!("{by}{}", short_hash(hash))),
        run.r#ref.map(|event| event.to_string()),
    ];
    let lead: String = facts.into_iter().flatten().map(|fact| format!("  {fact}")).collect();
    let room = out.width.unwrap_or_default().saturating_sub(text::width(session) + lead.len() + 2);
    let [name_style, reason_style] = if run.agent.is_some() { [ID, BOLD] } else { [DIM; 2] };
    out.put(name_style, session).put(DIM, &lead);
    if let Some(reason) = run.reason.as_ref().or(run.subject.as_ref()) {
        out.put(PLAIN, "  ").put(reason_style, &text::cut_end(&text::one_line(reason), room));
    }
    out.end();
}

fn numbered_lines(out: &mut Out, run: &BlameRun, digits: usize) {
    for (number, line) in (run.start_line..).zip(&run.lines) {
        out.put(DIM, &format!("  {number:>digits$} │ ")).line(PLAIN, &line.replace('\t', "    "));
    }
}

fn blame_fields(out: &mut Out, run: &BlameRun, session: &str) {
    let event = match (run.evidence, &run.commit) {
        (Some(LineEvidence::Commit), Some(hash)) => format!("commit:{hash}"),
        _ => run.r#ref.map(|event| event.to_string()).unwrap_or_default(),
    };
    let time = run.timestamp.map(|time| time.to_string()).unwrap_or_default();
    for (number, line) in (run.start_line..).zip(&run.lines) {
        out.fields([&number.to_string(), session, &time, &event, line]);
    }
}

fn line_range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let number = |text: &str| {
        text.trim()
            .parse::<usize>()
            .map_err(|_| "expected lines such as 40,60 or 40,+20".to_owned())
    };
    let (start, end) = text.split_once(',').unwrap_or((text, text));
    let start = number(start)?;
    Ok(start..=match end.strip_prefix('+') {
        Some(count) => start.saturating_add(number(count)?).saturating_sub(1),
        None if end.is_empty() => usize::MAX,
        None => number(end)?,
    })
}
