use std::ops::RangeInclusive;

use anyhow::Result;
use sidx_query::{BlameQuery, BlameRun, LineEvidence};

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
    output::{self, BOLD, DIM, ID, Out, PLAIN, ago, rfc3339, short_hash, text},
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
            let session =
                |run: &BlameRun| run.session_key.as_ref().map_or("unknown".to_owned(), &name);
            if !out.is_table() {
                page.results.iter().for_each(|run| blame_fields(out, run, &session(run)));
                return Ok(());
            }
            for block in page.results.chunk_by(is_one_change) {
                let first = block
                    .iter()
                    .find(|run| run.evidence == Some(LineEvidence::Edit))
                    .unwrap_or(&block[0]);
                heading(out, first, &session(first));
                block.iter().for_each(|run| numbered_lines(out, run, digits));
            }
            Ok(())
        })?;
        if page.results.iter().all(|run| run.session_key.is_none()) {
            app.known_elsewhere(&file).inspect(|note| output::note(note));
        }
        Ok(found)
    }
}

/// Whether two runs read as one change: they are one session's, in one commit or for one reason.
fn is_one_change(a: &BlameRun, b: &BlameRun) -> bool {
    a.session_key == b.session_key
        && ((a.commit.is_some() && a.commit == b.commit) || a.reason == b.reason)
}

fn heading(out: &mut Out, run: &BlameRun, session: &str) {
    let Some((agent, event)) = run.agent.zip(run.r#ref) else { return out.line(DIM, session) };
    let by = if run.evidence == Some(LineEvidence::Commit) { "by commit " } else { "" };
    let commit =
        run.commit.as_deref().map(|hash| format!("{by}{}  ", short_hash(hash))).unwrap_or_default();
    let lead = format!("  {agent}  {}  {commit}{event}  ", ago(run.timestamp));
    let room = out.width.unwrap_or_default().saturating_sub(text::width(session) + lead.len());
    let reason = text::one_line(run.reason.as_deref().unwrap_or_default());
    out.put(ID, session).put(DIM, &lead).line(BOLD, &text::cut_end(&reason, room));
}

fn numbered_lines(out: &mut Out, run: &BlameRun, digits: usize) {
    let rule = if run.evidence == Some(LineEvidence::Commit) { '~' } else { '│' };
    for (number, line) in (run.start_line..).zip(&run.lines) {
        out.put(DIM, &format!("  {number:>digits$} {rule} "))
            .line(PLAIN, &line.replace('\t', "    "));
    }
}

fn blame_fields(out: &mut Out, run: &BlameRun, session: &str) {
    let event = match (run.evidence, &run.commit) {
        (Some(LineEvidence::Commit), Some(hash)) => format!("commit:{hash}"),
        _ => run.r#ref.map(|event| event.to_string()).unwrap_or_default(),
    };
    let time = rfc3339(run.timestamp);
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
