//! Where an agent keeps a session's files.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use crate::{Agent, KeyRef, SideFile, Timestamp, formats};

/// A transcript that is to go where its agent will find it.
#[derive(Clone, Copy, Debug)]
pub struct Placement<'a> {
    /// Its session.
    pub key: KeyRef<'a>,
    /// Where it was written, perhaps on another machine.
    pub original: &'a Path,
    /// The folder that the session is to go on in. For a sub-agent, that of its top parent.
    pub cwd: &'a str,
    /// When the session began.
    pub started_at: Option<Timestamp>,
}

impl Placement<'_> {
    /// Its path from the agent's root, unless an id in it is no plain file name.
    pub fn path(&self) -> Option<PathBuf> {
        let place = match self.key.agent {
            Agent::Claude => formats::claude::place,
            Agent::Codex => formats::codex::place,
            Agent::Pi | Agent::Step => formats::pi::place,
            Agent::Gemini => formats::gemini::place,
            Agent::Qwen => formats::qwen::place,
            Agent::Cursor => formats::cursor::place,
            Agent::Copilot => formats::copilot::place,
            Agent::Droid => formats::droid::place,
        };
        has_plain_ids(self.key).then(|| place(self))
    }

    pub(crate) fn file_name(&self) -> Cow<'_, str> {
        self.original.file_name().unwrap_or_default().to_string_lossy()
    }

    /// The original path from the last folder called `name` on, with `n_above` folders before that.
    pub(crate) fn tail_from(&self, name: &str, n_above: usize) -> Option<PathBuf> {
        let steps: Vec<_> = self.original.iter().skip(1).collect();
        let at = steps.iter().rposition(|&step| step == name)?;
        Some(steps[at.checked_sub(n_above)?..].iter().collect())
    }

    /// The working directory as one name, with `-` for each character that `is_kept` refuses.
    pub(crate) fn slug(&self, is_kept: impl Fn(char) -> bool) -> String {
        // The agents are JavaScript, and replace each UTF-16 unit.
        let spell = |c: char| if is_kept(c) { c.to_string() } else { "-".repeat(c.len_utf16()) };
        let slug: String = self.cwd.chars().map(spell).collect();
        if slug.trim_matches('.').is_empty() { "-".to_owned() } else { slug }
    }
}

/// The folder in which a session alone saves long tool output, given its transcript.
pub fn output_folder(key: KeyRef<'_>, transcript: &Path) -> Option<PathBuf> {
    let relative = match (key.agent, key.parent) {
        (Agent::Claude, None) => format!("{}/tool-results", key.id),
        (Agent::Gemini, None) => format!("../tool-outputs/session-{}", key.id),
        (Agent::Gemini, Some(_)) => format!("../../tool-outputs/session-{}", key.id),
        _ => return None,
    };
    has_plain_ids(key).then(|| SideFile::locate(transcript, &relative))
}

/// Ids come from transcripts, and one such as `../x` must not lead anywhere.
fn has_plain_ids(key: KeyRef<'_>) -> bool {
    key.parent
        .into_iter()
        .chain([key.id])
        .all(|id| !id.starts_with('.') && !id.contains(['/', '\\', ':', '\0']))
}
