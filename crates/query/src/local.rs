//! Paths on this machine, and how they are spelled for comparing.

use std::{
    env,
    path::{Component, Path, PathBuf},
};

use serde::Serializer;
use sidx_transcript::paths;

use crate::error::{Error, Result};

/// Replaces a leading `~` with the home folder.
pub(crate) fn expand_home(path: &str) -> String {
    match (paths::strip_folder(path, "~"), env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest).to_string_lossy().into_owned(),
        _ => path.to_owned(),
    }
}

pub(crate) fn slashed(path: &str) -> String {
    path.replace('\\', "/")
}

/// Gives all the spellings of one Windows file the same one: the first in byte order, which has kept
/// its capitals if any has.
pub(crate) fn unify_spellings<'p>(spellings: impl IntoIterator<Item = &'p mut String>) {
    let keyed =
        |path: &'p mut String| Some((paths::fold_windows(path)?, !paths::is_windows(path), path));
    let mut keyed: Vec<_> = spellings.into_iter().filter_map(keyed).collect();
    keyed.sort_unstable();
    for same in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
        // Paths that may all be from Unix stay apart.
        if let [(_, false, first), others @ ..] = same {
            others.iter_mut().for_each(|(.., other)| other.clone_from(first));
        }
    }
}

/// One spelling for each path, since records are found by their paths' bytes. Links are left as
/// they are, so that a root keeps its name while it is unmounted.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    let path: PathBuf = std::path::absolute(path).map_err(Error::io(path))?.components().collect();
    let goes_up = path.components().any(|component| component == Component::ParentDir);
    Ok(goes_up.then(|| path.canonicalize().ok()).flatten().unwrap_or(path))
}

/// Where `path` is once the links in it are followed, as far as it exists.
pub(crate) fn real_path(path: &Path) -> Option<PathBuf> {
    // From the top down, a path from another machine takes a system call or two, and not one a step.
    let ancestors: Vec<_> = path.ancestors().take_while(|_| path.is_absolute()).collect();
    let existing = ancestors
        .into_iter()
        .rev()
        .take_while(|step| step.parent().is_none() || step.exists())
        .last()?;
    let (real, rest) = (existing.canonicalize().ok()?, path.strip_prefix(existing).ok()?);
    Some(real.components().chain(rest.components()).collect())
}

/// Serialises a path as text. serde itself refuses one that is not UTF-8.
pub(crate) fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Like [`lossy`], for a path that may be missing.
pub(crate) fn maybe_lossy<S: Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&path.as_deref().map(Path::to_string_lossy), serializer)
}

/// Like [`lossy`], for a list of paths.
pub(crate) fn all_lossy<S: Serializer>(
    paths: &[PathBuf],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}
