use anyhow::Result;
use sidx_query::{Hit, Paging, Search, Syntax};

use crate::{
    app::{App, Found},
    args::SearchArgs,
    output::{ACCENT, BOLD, Cell, Column, DIM, ID, MATCH, Out, PLAIN, Table, text},
};

const N_NEAREST: usize = 5;

pub(super) fn run(app: &App, args: SearchArgs) -> Result<Found> {
    let syntax = if args.regex {
        Syntax::Regex
    } else if args.fixed_strings {
        Syntax::Literal
    } else {
        Syntax::Words
    };
    let mut search = Search::new(args.query.join(" ")).syntax(syntax).filter(app.filter.clone());
    (search.case_sensitive, search.whole_words, search.any) =
        (args.case_sensitive, args.word, args.any);
    (search.kinds, search.tool, search.sort, search.hits) =
        (args.kinds, args.tool, args.sort, args.hits);
    (search.file, search.folder, search.own_output) =
        (args.file, Some(app.folder.clone()), args.own_output);
    search.paging = app.paging(&search.paging);

    let page = app.index.search(&search)?;
    let has_words =
        syntax == Syntax::Words && !search.any && search.query.trim().contains(char::is_whitespace);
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
