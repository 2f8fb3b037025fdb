use anstyle::Style;
use anyhow::Result;
use jiff::civil::Date;
use sidx_query::{DigestQuery, Exchange, ProjectDay, SessionDay, Tokens};

use super::Run;
use crate::{
    app::{App, Found},
    options::{FILTERS, Groups, PAGING, REVEAL, SCAN, STALE},
    output::{ACCENT, BOLD, DIM, Out, PLAIN, cost, markdown, plural, text, tokens},
};

const MAX_COMMITS: usize = 4;
const TITLE_MATCH_CHARS: usize = 24;

/// How Git words a commit that only brings a branch up to date.
const MERGES: [&str; 2] = ["Merge branch ", "Merge remote-tracking branch "];

#[derive(clap::Args)]
pub(crate) struct Args;

impl Run for Args {
    const TAKES: Groups = &[FILTERS, PAGING, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let mut query = DigestQuery::default().filter(app.filter.clone());
        query.paging = app.paging(&query.paging);
        let page = app.index.digest(query)?;
        app.answer(&page, "nothing was done in those days; try an earlier --since", |out| {
            for (nth, days) in page.results.chunk_by(|a, b| a.project == b.project).enumerate() {
                if nth > 0 {
                    out.end();
                }
                line(out, "## ", BOLD, days[0].project.as_deref().unwrap_or("No folder"));
                days.iter().for_each(|day| print_day(out, day));
            }
            Ok(())
        })
    }
}

/// Prints a line of the transcripts' words after a lead of Markdown. In a terminal it is wrapped.
fn line(out: &mut Out, lead: &str, style: Style, words: &str) {
    let words = text::one_line(words);
    let Some(width) = out.width else {
        return out.line(PLAIN, &format!("{lead}{}", markdown::escaped(&words)));
    };
    let lead = if lead.starts_with('#') { "" } else { lead };
    let indent = " ".repeat(lead.find(char::is_alphabetic).unwrap_or(lead.len()));
    let options = textwrap::Options::new(width).initial_indent(lead).subsequent_indent(&indent);
    textwrap::wrap(&words, options).iter().for_each(|part| out.line(style, part));
}

fn print_day(out: &mut Out, day: &ProjectDay) {
    let date = day.date.parse::<Date>().map(|date| date.strftime("%A, %Y-%m-%d").to_string());
    out.end();
    line(out, "### ", ACCENT, &date.unwrap_or_else(|_| day.date.clone()));
    if !out.is_table() {
        out.end();
    }
    day.sessions.iter().for_each(|session| print_session(out, session));
    if !day.files.is_empty() {
        let files: Vec<_> = day.files.iter().map(|file| format!("`{}`", file.name)).collect();
        line(out, "- Main files: ", DIM, &files.join(", "));
    }
    let spent = Tokens::from_iter(&day.usage);
    if spent.total() > 0 {
        let (cost, model) = (cost(&spent), &day.usage[0].model);
        let (all, output) = (tokens(spent.total()), tokens(spent.output_tokens));
        let facts = [
            format!("{all} in all"),
            format!("{output} of output"),
            format!("mostly {model}"),
            cost,
        ];
        line(out, "- Tokens: ", DIM, facts.join(", ").trim_end_matches(", "));
    }
}

fn print_session(out: &mut Out, session: &SessionDay) {
    if session.runs > 1 {
        let lead = format!("- {}: ", plural(session.runs, "automated run"));
        return line(out, &lead, PLAIN, session.title.as_deref().unwrap_or_default());
    }
    let title = session.title.as_deref().unwrap_or(&session.session_id);
    // A title that was taken from a prompt is its start.
    let start: String = title.chars().take(TITLE_MATCH_CHARS).collect();
    let is_title = |request: &Exchange| request.prompt.starts_with(start.trim_end_matches('…'));
    let opening = session.requests.first().filter(|request| is_title(request));
    line(out, "- ", PLAIN, opening.map_or(title, |request| &request.prompt));
    // An amended commit comes again under its subject.
    let mut subjects = Vec::new();
    for subject in
        session.commits.iter().filter_map(|commit| commit.subject.as_ref().or(commit.hash.as_ref()))
    {
        let is_news =
            !subjects.contains(&subject) && !MERGES.iter().any(|merge| subject.starts_with(merge));
        subjects.extend(is_news.then_some(subject));
    }
    // Commits say what came of the work better than any later request does.
    let is_told = |&(nth, _): &(usize, _)| subjects.is_empty() || (nth == 0 && opening.is_some());
    for (nth, request) in session.requests.iter().enumerate().filter(is_told) {
        if nth > 0 || opening.is_none() {
            line(out, "  - Asked: ", DIM, &request.prompt);
        }
        if let Some(answer) = &request.answer {
            line(out, "  - ", DIM, answer);
        }
    }
    subjects
        .iter()
        .take(MAX_COMMITS)
        .for_each(|subject| line(out, "  - Committed: ", PLAIN, subject));
    if subjects.len() > MAX_COMMITS {
        line(
            out,
            "  - ",
            PLAIN,
            &format!("And {}", plural(subjects.len() - MAX_COMMITS, "more commit")),
        );
    }
    for opened in &session.pull_requests {
        line(out, "  - Opened: ", PLAIN, &opened.url);
    }
}
