use anyhow::Result;
use sidx_query::{EventRef, Plan, PlansQuery};

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
    output::{self, ACCENT, Cell, Column, DIM, ID, Table},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A plan's ref, to print it; or a session's id, to list only its plans
    #[arg(value_name = "REF|ID")]
    of: Option<String>,
    /// Print the newest of the plans. With --json, include the text of each
    #[arg(short, long)]
    print: bool,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let prints =
            self.print || self.of.as_ref().is_some_and(|of| of.parse::<EventRef>().is_ok());
        let mut query = PlansQuery::default().content(prints).filter(app.filter.clone());
        query.of = self.of;
        query.paging = app.paging(&query.paging);
        let mut page = app.index.plans(query)?;
        let hint = "no such plan was found; `sidx search` also finds those that were only a reply";
        if let Some(plan) = page.results.first().filter(|_| prints && !app.globals.json) {
            print(plan)?;
            page.next = None;
            return Ok(app.conclude(&page, hint));
        }
        app.answer(&page, hint, |out| {
            let name = app.names(out, page.results.iter().map(|plan| &plan.session_key))?;
            let columns = [
                Column::new("REF", DIM),
                Column::new("SESSION", ID).optional(),
                Column::new("AGENT", ACCENT).optional(),
                Column::new("WHEN", DIM).optional(),
                Column::text("TITLE"),
            ];
            let row = |plan: &Plan| {
                [
                    Cell::of(plan.r#ref),
                    Cell::of(name(&plan.session_key)),
                    Cell::of(plan.agent),
                    Cell::Time(plan.timestamp),
                    Cell::of(&plan.title),
                ]
            };
            Table::new(columns, page.results.iter().map(row)).print(out);
            Ok(())
        })
    }
}

fn print(plan: &Plan) -> Result<()> {
    output::verbatim(plan.content.as_deref().unwrap_or_default())?;
    if let Some(path) = plan.resolved_path.as_ref().filter(|_| !plan.complete) {
        output::note(&format!("the result is incomplete; `sidx cat {path}` says why"));
    }
    if plan.masked {
        output::note_masking();
    }
    Ok(())
}
