//! What an agent must be told, and where it must run, to go on with a session.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::profile::FolderHint;
use crate::{agent::Agent, disk};

/// Why an agent cannot resume a session, and what to do instead.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unresumable(String);

/// The [`Profile::obstacle`](super::profile::Profile::obstacle) of a session that no command opens.
pub(super) fn only_in(application: &str, id: &str) -> String {
    format!("this session can go on only in {application}; to read it here, run `sidx show {id}`")
}

impl Agent {
    /// Whether it deletes an old session that was restored, unless that is resumed before any other
    /// starts.
    pub fn deletes_restored_sessions(self) -> bool {
        self.profile().expires_by_content
    }

    /// The program and the arguments that resume the session with this id and transcript.
    pub fn resume_command<'a>(
        self,
        id: &'a str,
        transcript: &'a Path,
    ) -> Result<[&'a str; 3], Unresumable> {
        let profile = self.profile();
        if let Some(obstacle) = (profile.obstacle)(id, transcript) {
            return Err(Unresumable(obstacle));
        }
        let [program, flag] =
            profile.resume.ok_or_else(|| Unresumable(only_in("its editor", id)))?;
        let is_in_home = || {
            let real = |path: &Path| path.canonicalize().ok();
            let transcript = real(transcript).unwrap_or_default();
            self.homes()
                .iter()
                .filter_map(|home| real(home))
                .any(|home| transcript.starts_with(home))
        };
        let needs_path = profile.resumes_files && !disk::is_compressed(transcript) && !is_in_home();
        Ok([program, flag, transcript.to_str().filter(|_| needs_path).unwrap_or(id)])
    }
}

impl FolderHint<'_> {
    /// The folder on this machine that has this name, if exactly one does.
    pub fn find_folder(self) -> Option<PathBuf> {
        let Self::Slug(slug) = self else { return None };
        let (words, mut found): (Vec<_>, _) = (words(slug).collect(), Vec::new());
        match &words[..] {
            [drive, rest @ ..] if cfg!(windows) => {
                descend(format!("{drive}:\\").into(), rest, &mut found)
            }
            _ => descend("/".into(), &words, &mut found),
        }
        found.pop().filter(|_| found.is_empty())
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// Adds each folder whose path from `folder` has just the words `wanted`.
fn descend(folder: PathBuf, wanted: &[&str], found: &mut Vec<PathBuf>) {
    if wanted.is_empty() {
        return found
            .extend(Some(folder).filter(|folder| folder.parent().is_some() && folder.is_dir()));
    }
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let own: Vec<_> = words(&name).collect();
        if let Some(rest) = wanted.strip_prefix(&own[..]).filter(|_| !own.is_empty()) {
            descend(entry.path(), rest, found);
        }
    }
}
