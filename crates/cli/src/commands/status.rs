use anyhow::Result;

use sidx_query::{IndexState, IndexStatus, Proof, RepositoryFolder};

use super::{Run, maintain::ARCHIVE_HINT};
use crate::{
    app::{App, Found},
    options::{Groups, REVEAL, SCAN, STALE},
    output::{ADDED, BOLD, DIM, Out, PLAIN, REMOVED, bytes, plural},
};

#[derive(clap::Args)]
pub(crate) struct Args;

impl Run for Args {
    const TAKES: Groups = &[REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let status = app.index.status_in(&app.folder)?;
        app.print(&status, |out| {
            print_status(out, &status);
            Ok(())
        })?;
        Ok(Found::Something)
    }
}

fn print_status(out: &mut Out, status: &IndexStatus) {
    let places = out.places.clone();
    let mut field = |name: &str, style, value: &str| {
        if out.is_table() {
            out.put(DIM, &format!("{name:9}")).line(style, value)
        } else {
            out.fields([name, value])
        }
    };
    let reason = status.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    field(
        "state",
        if status.state == IndexState::Ready { ADDED } else { BOLD },
        &(status.state.to_string() + &reason),
    );
    if let Some(path) = &status.index_path {
        field(
            "index",
            PLAIN,
            &format!(
                "{} ({}, {})",
                places.shorten(&path.to_string_lossy()),
                bytes(status.index_bytes),
                plural(status.segments, "segment")
            ),
        );
    }
    let counts =
        [(status.sessions, "session"), (status.entries, "entry"), (status.sources, "transcript")]
            .map(|(n, noun)| plural(n, noun));
    field("holds", PLAIN, &format!("{} ({})", counts.join(", "), bytes(status.source_bytes)));
    field(
        "archive",
        PLAIN,
        &status.archive_path.as_ref().map_or(format!("none; {ARCHIVE_HINT}"), |path| {
            places.shorten(&path.to_string_lossy())
        }),
    );
    for root in status.roots.iter().filter(|root| root.exists || status.sources == 0) {
        let holds =
            if root.exists { plural(root.sources, "transcript") } else { "missing".to_owned() };
        field(
            "root",
            PLAIN,
            &format!("{} ({holds})", places.shorten(&root.path.to_string_lossy())),
        );
    }
    if status.sources == 0 && status.coverage.refreshed {
        field("hint", PLAIN, "no transcripts were found; name another folder with --root DIR");
    }
    for RepositoryFolder { folder, evidence, sessions, .. } in &status.folders {
        let counted = format!(
            "{} ({}; {})",
            places.shorten(folder),
            plural(*sessions, "session"),
            why(*evidence)
        );
        field("folder", PLAIN, &counted);
    }
    status.coverage.git.iter().for_each(|gap| field("git", REMOVED, gap));
    for problem in &status.problems {
        let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
        field("problem", REMOVED, &format!("{}{line}: {}", problem.path.display(), problem.reason));
    }
}

fn why(proof: Proof) -> &'static str {
    match proof {
        Proof::Alias => "an alias in the configuration",
        Proof::Worktree => "a worktree of this clone",
        Proof::Remote => "the same remote",
        Proof::Commits => "commits that this clone has",
        _ => "the same files",
    }
}
