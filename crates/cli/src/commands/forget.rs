use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail, ensure};
use sidx_query::Doomed;

use super::Run;
use crate::{
    app::{App, Found},
    options::{Groups, REVEAL, SCAN},
    output::{self, plural, text},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id, or a unique prefix
    id: String,
    /// Delete an only copy without asking
    #[arg(short, long)]
    yes: bool,
}

impl Run for Args {
    const TAKES: Groups = &[REVEAL, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let Self { id, yes } = self;
        let doomed = app.index.preview_forget(&id)?;
        if doomed.only_copy && !yes {
            confirm(&doomed)?;
        }
        let forgotten = app.index.forget(&doomed.session_key)?;
        let summary = format!(
            "Forgot {}, and deleted {}.",
            name(&doomed),
            plural(forgotten.copies_deleted, "archived file")
        );
        let left = forgotten
            .transcripts_left
            .iter()
            .map(|path| format!("The agent's own file is untouched: {}", path.display()));
        app.report(&forgotten, [summary].into_iter().chain(left))?;
        Ok(Found::Something)
    }
}

fn name(doomed: &Doomed) -> String {
    let title = doomed
        .title
        .as_deref()
        .map(|title| format!(" ({})", text::cut_end(&text::one_line(title), 80)));
    let children =
        (doomed.children > 0).then(|| format!(" with {}", plural(doomed.children, "sub-agent")));
    format!("{}{}{}", doomed.session_key, title.unwrap_or_default(), children.unwrap_or_default())
}

/// Fails unless the user means to delete the only copy of a session.
fn confirm(doomed: &Doomed) -> Result<()> {
    let warning = format!("the archive has the only copy of {}", name(doomed));
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        ensure!(doomed.named_in_full, "{warning}; to delete it, give its whole id or --yes");
        return Ok(());
    }
    output::note(&warning);
    write!(io::stderr(), "Delete it for good? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    match &*answer.trim().to_lowercase() {
        "y" | "yes" => Ok(()),
        _ => bail!("nothing was forgotten"),
    }
}
