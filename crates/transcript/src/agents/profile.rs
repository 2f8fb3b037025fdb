//! All that is known of one agent besides its records.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use super::{fence::Fence, harness::Harness, place::Placement};
use crate::{agent::Agent, json::Json, key::KeyRef, layout::Layout};

/// An agent's folders, files and habits. Start from [`Profile::new`].
pub(crate) struct Profile {
    /// The folders that it writes to on this machine, the usual one first.
    pub(crate) homes: fn() -> Vec<Option<PathBuf>>,
    /// The folders that it writes to in the `User` folder of VS Code and of each fork.
    pub(crate) in_editors: &'static [&'static str],
    /// The program, and the argument that precedes a session's id, that resume a session. `None`
    /// if only an editor does.
    pub(crate) resume: Option<[&'static str; 2]>,
    /// Whether a transcript's path may stand for the id, which it looks up only in its own folders.
    pub(crate) resumes_files: bool,
    /// Whether it deletes old sessions by a time inside them, which restoring does not renew.
    pub(crate) expires_by_content: bool,
    /// Why it cannot resume the session with this id and transcript, if it cannot.
    pub(crate) obstacle: fn(&str, &Path) -> Option<String>,
    /// Where a transcript goes, from the first of its folders.
    pub(crate) place: fn(&Placement<'_>) -> PathBuf,
    /// Where it saves long tool output, if it does.
    pub(crate) outputs: Option<Outputs>,
    /// The names of its `.jsonl` files that are no transcripts, or their endings after a dot.
    pub(crate) other_files: &'static [&'static str],
    /// The names of side files that are read in place, and never copied with a session: they tell
    /// of all its sessions, or hold its settings too. A final `*` stands for any ending.
    pub(crate) ledgers: &'static [&'static str],
    /// Whether a file that does not end in `.jsonl` may be a transcript, by its name and its
    /// folder's.
    pub(crate) is_transcript: fn(folder: &[u8], name: &[u8]) -> bool,
    /// The folder of which only a part may be walked, if it has one.
    pub(crate) fence: Option<Fence>,
    /// How it keeps many sessions in one file, for each kind of such file.
    pub(crate) containers: &'static [&'static dyn Layout],
    /// Where it makes git worktrees, if it does.
    pub(crate) worktrees: Option<Worktrees>,
    /// How it wraps what is in the user's role.
    pub(crate) harness: Harness,
    /// What the place of a transcript tells of the folder that its session started in.
    pub(crate) folder_hint: fn(&Path) -> Option<FolderHint<'_>>,
    /// For an agent that writes another's format: that agent, and the folders that give it away.
    pub(crate) borrows: Option<(Agent, &'static [&'static str])>,
}

/// The folders in which an agent saves long tool output.
pub(crate) struct Outputs {
    /// What such a folder, or the one above it, is called. No transcript is inside.
    pub(crate) name: &'static str,
    /// The one that only this session uses, from its transcript's folder.
    pub(crate) of_session: fn(KeyRef<'_>) -> Option<String>,
}

/// A name that an agent derives from a folder, and from which the folder cannot be told again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FolderHint<'a> {
    /// The folder's path, with dashes for whatever is no ASCII letter or digit.
    Slug(&'a str),
    /// The SHA-256 of the folder's path, in hex.
    Sha256(&'a str),
}

/// The name of the folder that is `n_above` steps above the last one in `path` called `name`.
pub(super) fn name_above<'p>(path: &'p Path, name: &str, n_above: usize) -> Option<&'p str> {
    path.iter().rev().skip_while(|&step| step != name).nth(n_above)?.to_str()
}

/// Where an agent makes git worktrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worktrees {
    /// At `REPOSITORY/FOLDER/NAME`, for this folder.
    Inside(&'static str),
    /// At `HOME/FOLDER/ID/REPOSITORY`, for this folder.
    Apart(&'static str),
}

impl Profile {
    pub(super) const fn new(
        homes: fn() -> Vec<Option<PathBuf>>,
        resume: Option<[&'static str; 2]>,
        place: fn(&Placement<'_>) -> PathBuf,
    ) -> Self {
        Self {
            homes,
            in_editors: &[],
            resume,
            resumes_files: false,
            expires_by_content: false,
            obstacle: |_, _| None,
            place,
            outputs: None,
            other_files: &[],
            ledgers: &[],
            is_transcript: |_, _| false,
            fence: None,
            containers: &[],
            worktrees: None,
            harness: Harness::PLAIN,
            folder_hint: |_| None,
            borrows: None,
        }
    }
}

/// The path in an environment variable.
pub(super) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// `path` with a leading `~` for the home folder, for the agents that read it so themselves.
pub(super) fn expanded(path: PathBuf) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(inner) => Some(env::home_dir()?.join(inner)),
        Err(_) => Some(path),
    }
}

/// The folder that these nested keys give in the `settings.json` in `folder`. A relative one lies
/// in each project, and so is not known.
pub(super) fn setting(folder: &Path, keys: &[&str]) -> Option<PathBuf> {
    let file = Some(folder.join("settings.json")).filter(|file| file.is_file())?;
    let text = fs::read_to_string(file).ok()?;
    let settings = Json::parse(text.trim_start_matches('\u{FEFF}'))?;
    let value = keys.iter().fold(&settings, |value, &key| &value[key]);
    expanded(value.filled()?.into()).filter(|path| path.is_absolute())
}

/// `inner` in the folder that the variable `name` gives, or else in `usual` under the home folder.
pub(super) fn home_folder(name: &str, usual: &str, inner: impl AsRef<Path>) -> Option<PathBuf> {
    Some(variable(name).or_else(|| Some(env::home_dir()?.join(usual)))?.join(inner))
}

/// The folder in which desktop applications keep their data.
pub(super) fn application_folder() -> Option<PathBuf> {
    if cfg!(windows) {
        home_folder("APPDATA", r"AppData\Roaming", "")
    } else if cfg!(target_os = "macos") {
        Some(env::home_dir()?.join("Library/Application Support"))
    } else {
        home_folder("XDG_CONFIG_HOME", ".config", "")
    }
}
