//! Finds the commit in which each of a file's edits landed.

use foldhash::HashMap;

use super::{
    contribution::Contribution,
    makers::{Makers, ROUNDING_MS, SKEW_MS},
    overlap::ChangedLines,
    writes::Loaded,
};
use crate::{
    corpus::{owners::Owners, repository::Locator, touches::NamedFile},
    error::{Error, Result},
    git::{SHALLOW, commit::Commit, run::GitError},
};

/// For each edit, the hash of the first commit of `HEAD` that has it, if that is known. `former`
/// has the other names that the file is followed to.
pub(super) fn commits_of(
    target: &NamedFile,
    former: &[(String, String)],
    locator: &Locator<'_>,
    owners: &Owners,
    edits: &[Loaded],
) -> Result<Vec<Option<String>>> {
    let view = locator.view;
    let Some((git, path)) = target.in_git().filter(|_| !edits.is_empty()) else {
        return Ok(vec![None; edits.len()]);
    };
    let shallow_ends = git.shallow_ends();
    let paths: Vec<_> = former.iter().map(|(name, _)| &**name).chain([path]).collect();
    let find = || {
        let since = edits.iter().map(|edit| edit.write.touch.time.unwrap_or(0)).min().unwrap_or(0);
        let mut commits = git.file_log(&paths, since - SKEW_MS).finish()?;
        commits.retain(|commit| !shallow_ends.contains(&commit.hash));
        let patches = commits.iter().rev().flat_map(|commit| {
            commit.files.iter().map(move |file| (commit, ChangedLines::of(file)))
        });
        let (patches, makers) = (Vec::from_iter(patches), Makers::new(locator, owners));
        let mut made = HashMap::default();
        Ok(edits
            .iter()
            .map(|edit| commit_of(edit, &patches, &makers, &mut made))
            .collect::<Result<Vec<_>>>()?)
    };
    // An edit with no text goes by its session's commits, which a transcript gets after Git does.
    let last_deed = |edit: &Loaded| {
        let deeds = view.deeds(edit.write.touch.source);
        deeds.map(|done| (done.deed.ordinal(), done.deed.name(), done.deed.period())).last()
    };
    let question: Vec<_> = edits
        .iter()
        .map(|edit| (edit.access.r#ref, (!edit.has_text()).then(|| last_deed(edit))))
        .collect();
    match git.recall(view.memos(), ("log", &paths), question, find) {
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

/// `patches` are the file's, the oldest first. `made` has the makers of the commits seen so far.
fn commit_of<'c>(
    edit: &Loaded,
    patches: &[(&'c Commit, ChangedLines)],
    makers: &Makers<'_, '_>,
    made: &mut HashMap<&'c str, Vec<Contribution>>,
) -> Result<Option<String>> {
    let time = edit.write.touch.time;
    let after =
        |slack| patches.iter().filter(move |(commit, _)| time <= Some(commit.committed + slack));
    if edit.has_text() {
        let has_edit =
            |(_, lines): &&(&Commit, ChangedLines)| !lines.written_by(&edit.changes).is_empty();
        let reworked =
            || after(ROUNDING_MS).next().filter(|(_, lines)| lines.has_remains_of(&edit.changes));
        let found = after(ROUNDING_MS)
            .find(has_edit)
            .or_else(reworked)
            .or_else(|| after(SKEW_MS).find(has_edit));
        return Ok(found.map(|(commit, _)| commit.hash.clone()));
    }
    // What a command changed is not recorded, so only the session's own next commit is sure to have it.
    for (commit, _) in after(SKEW_MS) {
        let is_next = |maker: &Contribution| {
            maker.source == edit.write.touch.source && maker.ordinal >= edit.write.touch.ordinal
        };
        if !made.contains_key(&*commit.hash) {
            made.insert(&commit.hash, makers.of(commit)?);
        }
        if made[&*commit.hash].iter().any(is_next) {
            return Ok(Some(commit.hash.clone()));
        }
    }
    Ok(None)
}
