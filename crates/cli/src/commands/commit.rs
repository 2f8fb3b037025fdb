use anyhow::Result;
use sidx_query::CommitQuery;

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A revision such as HEAD~2; outside a clone, a hash
    #[arg(value_name = "REV")]
    rev: String,
    /// Also the sessions that only mention its hash
    #[arg(long)]
    mentions: bool,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let mut query = CommitQuery::new(self.rev)
            .mentions(self.mentions)
            .folder(&app.folder)
            .filter(app.filter.clone());
        query.paging = app.paging(&query.paging);
        let hint = "no session is known to have made that commit or written its lines";
        app.contributors(&app.index.commit(&query)?, hint, self.mentions)
    }
}
