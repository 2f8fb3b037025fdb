use std::ops::RangeInclusive;

use anyhow::Result;
use sidx_query::{BlameQuery, BlameRun};

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
    output::{BOLD, DIM, ID, Out, PLAIN, ago, text},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file
    file: String,
    /// Only these lines
    #[arg(short = 'L', value_name = "A,B", value_parser = line_range)]
    lines: Option<RangeInclusive<usize>>,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let Self { file, lines } = self;
        let mut query = BlameQuery::new(file).folder(&app.folder).filter(app.filter.clone());
        query.lines = lines;
        query.paging = app.paging(&query.paging);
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
