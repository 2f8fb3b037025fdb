use anyhow::Result;
use sidx_query::{Hit, Kind, Paging, Search, Sort, Syntax};

use strum::VariantArray;

use super::Run;
use crate::{
    app::{App, Found},
    args::named,
    options::{self, Groups},
    output::{ACCENT, BOLD, Cell, Column, DIM, ID, MATCH, Out, PLAIN, Table, text},
};

const N_NEAREST: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Words that must each occur in a session, as substrings in any case
    #[arg(required = true)]
    query: Vec<String>,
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
    /// One word is enough; sessions with more come first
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
        } else {
            Syntax::Words
        };
        let mut search = Search::new(self.query.join(" "))
            .syntax(syntax)
            .case_sensitive(self.case_sensitive)
            .whole_words(self.word)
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
        let has_words = syntax == Syntax::Words
            && !search.any
            && search.query.trim().contains(char::is_whitespace);
        let hint = if has_words {
            "nothing has every word; try --any, or fewer words"
        } else {
            "nothing matches; try a shorter piece of it"
        };
        app.answer(&page, hint, |out| {
            if page.results.is_empty() && has_words && out.is_table() {
                (search.any, search.paging) = (true, Paging { limit: N_NEAREST, cursor: None });
                let nearest = app.index.search(&search)?.results;
                if !nearest.is_empty() {
                    out.line(BOLD, "Nothing has every word. These are the nearest:");
                }
                return print(app, out, &nearest);
            }
            print(app, out, &page.results)
        })
    }
}

fn print(app: &App, out: &mut Out, hits: &[Hit]) -> Result<()> {
    let name = app.names(out, hits.iter().map(|hit| &hit.session_key))?;
    let Some(width) = out.width else {
        for hit in hits {
            let (time, event) = (
                hit.timestamp.map(|time| time.to_string()).unwrap_or_default(),
                hit.r#ref.to_string(),
            );
            let title = hit.title.as_deref().unwrap_or_default();
            out.fields([
                &name(&hit.session_key),
                hit.agent.name(),
                &time,
                hit.kind.name(),
                &event,
                title,
                &hit.snippet,
            ]);
        }
        return Ok(());
    };

    let columns = [
        Column::new("SESSION", ID),
        Column::new("AGENT", ACCENT),
        Column::new("WHEN", PLAIN),
        Column::text("TITLE"),
        Column::new("REF", DIM).optional(),
        Column::path("FOLDER", DIM).optional(),
    ];
    let row = |hit: &Hit| {
        let folder = Cell::Path(hit.cwd.clone().unwrap_or_default());
        [
            Cell::of(name(&hit.session_key)),
            Cell::of(hit.agent),
            Cell::Time(hit.timestamp),
            Cell::maybe(&hit.title),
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
    });
    Ok(())
}
