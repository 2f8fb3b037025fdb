use std::io::{self, Read};

use anyhow::Result;
use sidx_query::{Hit, Kind, Search, Sort, Syntax};

use strum::VariantArray;

use super::Run;
use crate::{
    app::{App, Found},
    args::named,
    options::{self, Groups},
    output::{ACCENT, BOLD, Cell, Column, DIM, ID, MATCH, Out, PLAIN, Table, rfc3339, text},
};

/// Twice the longest paste, so that a longer one is refused for its length.
const MAX_STDIN_BYTES: u64 = 2 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A question, or some words. One word alone is matched as a substring, in any case
    #[arg(required_unless_present = "stdin")]
    query: Vec<String>,
    /// Read a pasted error or paragraph from standard input, and find where it occurred before
    #[arg(long, conflicts_with = "query")]
    stdin: bool,
    /// Take the whole query as one literal
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Take the query as a regular expression
    #[arg(short = 'e', long, alias = "regexp", conflicts_with = "fixed_strings")]
    regex: bool,
    /// Respect case
    #[arg(short = 's', long)]
    case_sensitive: bool,
    /// Match only whole words
    #[arg(short, long)]
    word: bool,
    /// Only sessions that have every word as it is typed
    #[arg(long, conflicts_with = "any")]
    all: bool,
    /// Sessions that have any word as it is typed; those with more come first
    #[arg(long)]
    any: bool,
    /// Only these kinds of text, separated by commas
    #[arg(long = "in", value_name = "KINDS", value_delimiter = ',', value_parser = named(Kind::ALL, Kind::name))]
    kinds: Vec<Kind>,
    /// Only sessions that touched a path with this text
    #[arg(long, value_name = "TEXT")]
    file: Option<String>,
    /// Only calls and results of this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The order
    #[arg(long, default_value = "relevance", value_parser = named(Sort::VARIANTS, <&str>::from))]
    sort: Sort,
    /// One result for each entry that holds the whole query
    #[arg(long)]
    hits: bool,
    /// Also earlier runs of sidx and their output
    #[arg(long)]
    own_output: bool,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let syntax = if self.regex {
            Syntax::Regex
        } else if self.fixed_strings {
            Syntax::Literal
        } else if self.stdin {
            Syntax::Pasted
        } else {
            Syntax::Words
        };
        let query = if self.stdin { read_stdin()? } else { self.query.join(" ") };
        let mut search = Search::new(query)
            .syntax(syntax)
            .case_sensitive(self.case_sensitive)
            .whole_words(self.word)
            .all(self.all)
            .any(self.any)
            .kinds(self.kinds)
            .folder(&app.folder)
            .sort(self.sort)
            .hits(self.hits)
            .own_output(self.own_output)
            .filter(app.filter.clone());
        search.tool = self.tool;
        search.file = self.file;
        search.paging = app.paging(&search.paging);

        let page = app.index.search(&search)?;
        app.answer(&page, &hint(&search, page.suggestion.as_deref()), |out| {
            let Some(suggestion) = page.suggestion.as_ref().filter(|_| out.is_table()) else {
                return print(app, out, &page.results);
            };
            out.put(PLAIN, "Results for ").put(BOLD, suggestion).line(PLAIN, ":");
            print(app, out, &app.index.search(search.clone().query(suggestion))?.results)
        })
    }
}

/// What to try if nothing matches.
fn hint(search: &Search, suggestion: Option<&str>) -> String {
    match suggestion {
        Some(suggestion) => format!("nothing matches; try {suggestion:?}"),
        None if search.all => "nothing has every word; try without --all".to_owned(),
        None => "nothing matches; try other words, or a shorter piece of one".to_owned(),
    }
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_STDIN_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned())
}

fn closeness(hit: &Hit) -> &'static str {
    match (hit.exact, hit.missing.is_empty()) {
        (true, _) => "exact",
        (false, true) => "close",
        (false, false) => "partial",
    }
}

fn print(app: &App, out: &mut Out, hits: &[Hit]) -> Result<()> {
    let name = app.names(out, hits.iter().map(|hit| &hit.session_key))?;
    let Some(width) = out.width else {
        for hit in hits {
            let (time, event) = (rfc3339(hit.timestamp), hit.r#ref.to_string());
            let title = hit.title.as_deref().unwrap_or_default();
            out.fields([
                name(&hit.session_key).as_str(),
                hit.agent.name(),
                &time,
                hit.kind.name(),
                &event,
                title,
                &hit.snippet,
                closeness(hit),
                &hit.missing.join(" "),
                hit.answer.as_ref().map_or("", |answer| &answer.text),
            ]);
        }
        return Ok(());
    };

    let columns = [
        Column::new("SESSION", ID),
        Column::new("AGENT", ACCENT),
        Column::new("WHEN", PLAIN),
        Column::new("MATCH", DIM),
        Column::text("TITLE"),
        Column::new("REF", DIM).optional(),
        Column::path("FOLDER", DIM).optional(),
    ];
    let are_all_exact = hits.iter().all(|hit| hit.exact);
    let row = |hit: &Hit| {
        let folder = Cell::Path(hit.cwd.clone().unwrap_or_default());
        [
            Cell::of(name(&hit.session_key)),
            Cell::of(hit.agent),
            Cell::Time(hit.timestamp),
            Cell::of(if are_all_exact { "" } else { closeness(hit) }),
            Cell::title(&hit.title, hit.prompts_only),
            Cell::of(hit.r#ref),
            folder,
        ]
    };
    Table::new(columns, hits.iter().map(row)).print_with(out, |out, at| {
        let hit = &hits[at];
        let lead = format!(
            "  {}{}: ",
            hit.kind.name(),
            if hit.via.is_some() { " via a sub-agent" } else { "" }
        );
        out.put(DIM, &lead);
        for (piece, is_match) in
            text::highlight(&hit.snippet, &hit.matches, width.saturating_sub(lead.len()))
        {
            out.put(if is_match { MATCH } else { PLAIN }, &piece);
        }
        out.end();
        if !hit.missing.is_empty() {
            out.brief("  lacks: ", DIM, &hit.missing.join(", "));
        }
        if let Some(answer) = hit.answer.as_ref().filter(|answer| answer.r#ref != hit.r#ref) {
            out.brief("  answer: ", PLAIN, &answer.text);
        }
    });
    Ok(())
}
