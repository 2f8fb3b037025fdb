use anyhow::Result;
use sidx_query::PullRequestQuery;

use super::Run;
use crate::{
    app::{App, Found},
    options::{self, Groups},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A pull request's number or URL
    #[arg(value_name = "NUMBER|URL")]
    pr: String,
    /// Also the sessions that only mention its URL
    #[arg(long)]
    mentions: bool,
}

impl Run for Args {
    const TAKES: Groups = options::ALL;

    fn run(self, app: &App) -> Result<Found> {
        let mut query = PullRequestQuery::new(self.pr)
            .mentions(self.mentions)
            .folder(&app.folder)
            .filter(app.filter.clone());
        query.paging = app.paging(&query.paging);
        let hint = "no session is known to have opened that pull request or worked on its commits";
        app.contributors(&app.index.pull_request(&query)?, hint, self.mentions)
    }
}
