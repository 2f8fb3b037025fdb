//! Finds the commit in which each of a file's edits landed.

use super::{
    contribution::Contribution, makers::Makers, overlap::ChangedLines, writers::LATE_MS,
    writes::Loaded,
};
use crate::{
    corpus::{owners::Owners, repository::Locator, touches::NamedFile},
    error::{Error, Result},
    git::{SHALLOW, commit::Commit, run::GitError},
};

/// For each edit, the hash of the first commit of `HEAD` that has it, if that is known.
pub(super) fn commits_of(
    target: &NamedFile,
    locator: &Locator<'_>,
    owners: &Owners,
    edits: &[Loaded],
) -> Result<Vec<Option<String>>> {
    let view = locator.view;
    let Some((git, path)) = target.in_git().filter(|_| !edits.is_empty()) else {
        return Ok(vec![None; edits.len()]);
    };
    let shallow_ends = git.shallow_ends();
    let find = || {
        let since = edits.iter().map(|edit| edit.write.touch.time.unwrap_or(0)).min().unwrap_or(0);
        let mut commits = git.file_log(path, since - LATE_MS).finish()?;
        commits.retain(|commit| !shallow_ends.contains(&commit.hash));
        let patches = commits
            .iter()
            .rev()
            .filter_map(|commit| Some((commit, ChangedLines::of(commit.files.first()?))));
        let (patches, makers) = (Vec::from_iter(patches), Makers::new(locator, owners));
        Ok(edits
            .iter()
            .map(|edit| commit_of(edit, &patches, &makers))
            .collect::<Result<Vec<_>>>()?)
    };
    let question: Vec<_> = edits.iter().map(|edit| (edit.access.r#ref, edit.has_text())).collect();
    match git.recall(view.memos(), ("log", path), question, find) {
        Ok(hashes) => {
            if !shallow_ends.is_empty() && hashes.contains(&None) {
                view.note_git_gap(SHALLOW);
            }
            Ok(hashes)
        }
        Err(Failure::Index(error)) => Err(error),
        Err(Failure::Git(error)) => {
            view.note_git_gap(error);
            Ok(vec![None; edits.len()])
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Index(#[from] Error),
}

/// `patches` are the file's, the oldest first.
fn commit_of(
    edit: &Loaded,
    patches: &[(&Commit, ChangedLines)],
    makers: &Makers<'_, '_>,
) -> Result<Option<String>> {
    let time = edit.write.touch.time;
    let mut later = patches.iter().filter(|(commit, _)| time <= Some(commit.committed + LATE_MS));
    if edit.has_text() {
        let found = later.find(|(_, lines)| !lines.written_by(&edit.changes).is_empty());
        return Ok(found.map(|(commit, _)| commit.hash.clone()));
    }
    // What a command changed is not recorded, so only the session's own next commit is sure to have it.
    for (commit, _) in later {
        let is_next = |maker: &Contribution| {
            maker.source == edit.write.touch.source && maker.ordinal >= edit.write.touch.ordinal
        };
        if makers.of(commit)?.iter().any(is_next) {
            return Ok(Some(commit.hash.clone()));
        }
    }
    Ok(None)
}
