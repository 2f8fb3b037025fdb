use anyhow::Result;
use sidx_query::{CatQuery, RecoveredFile, paths};

use super::Run;
use crate::{
    app::{App, Found},
    options::{CHILDREN, FILTERS, Groups, REVEAL, SCAN, STALE},
    output::{self, plural},
};

/// More reasons than this are left to `--json`.
const MAX_GAPS: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file, which need not exist any more
    file: String,
    /// As it was just after this event, or at this time: 3d, yesterday, 2026-03-11 or RFC 3339
    #[arg(long, value_name = "REF|TIME")]
    at: Option<String>,
    /// As this session left it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl Run for Args {
    const TAKES: Groups = &[FILTERS, CHILDREN, REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let mut query = CatQuery::new(&self.file).folder(&app.folder).filter(app.filter.clone());
        (query.at, query.session) = (self.at, self.session);
        let page = app.index.cat(&query)?;
        let file = page.results.first();
        let content = file.and_then(|file| file.content.as_deref());
        if app.globals.json {
            output::json(&page)?;
        } else if let Some(file) = file {
            output::verbatim(content.unwrap_or_default())?;
            remark(app, file, &self.file);
        }
        let is_narrowed = query.at.is_some() || query.session.is_some();
        let elsewhere = (file.is_none() && !is_narrowed).then(|| app.known_elsewhere(&self.file));
        let advice = elsewhere.flatten().unwrap_or("`sidx by-file` tries similar paths".to_owned());
        let when = if query.session.is_some() {
            " there"
        } else if is_narrowed {
            " by then"
        } else {
            ""
        };
        app.conclude(&page, &format!("no session touched that file{when}; {advice}"));
        Ok(Found::when(content.is_some()))
    }
}

/// Says on standard error all that sets the output apart from the file that was asked for.
fn remark(app: &App, file: &RecoveredFile, typed: &str) {
    if !paths::is_same(&paths::resolve(typed, app.folder.to_str()), &file.resolved_path) {
        output::note(&format!("this is the copy at {}", file.resolved_path));
    }
    if file.deleted && file.content.is_some() {
        output::note(&format!("this is its last text; it was deleted or moved at {}", file.r#ref));
    }
    if !file.complete {
        let mut gaps: Vec<_> = file.gaps.iter().take(MAX_GAPS).map(ToString::to_string).collect();
        let n_more = file.gaps.len() - gaps.len();
        gaps.extend((n_more > 0).then(|| format!("--json has {}", plural(n_more, "more reason"))));
        gaps.extend(file.content.is_none().then(|| "`sidx log -p` shows any edits".to_owned()));
        output::note(&format!("the result is incomplete:\n  {}", gaps.join("\n  ")));
    }
    if file.masked {
        output::note_masking();
    }
}
