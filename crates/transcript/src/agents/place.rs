//! Where an agent keeps a session's files.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use crate::{key::KeyRef, time::Timestamp};

/// A transcript that is to go where its agent will find it.
#[derive(Clone, Copy, Debug)]
pub struct Placement<'a> {
    /// The transcript's session.
    pub key: KeyRef<'a>,
    /// Where the transcript was written, perhaps on another machine.
    pub original: &'a Path,
    /// The folder that the session is to go on in. For a sub-agent, that of its top parent.
    pub cwd: &'a str,
    /// When the session began.
    pub started_at: Option<Timestamp>,
}

impl Placement<'_> {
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
