//! Which files are to be indexed.

use std::{
    borrow::Cow,
    path::{Path, PathBuf, is_separator},
};

use bstr::ByteVec;
use sidx_store::{Record, RecordRef, RecordState, Stamp, Summary};
use sidx_transcript::{Agent, FolderHint, KeyRef, Placement, discover};

/// A path as records keep it.
pub fn path_bytes(path: &Path) -> Cow<'_, [u8]> {
    Vec::from_path_lossy(path)
}

/// A folder or file to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    /// The root's absolute path, without a final separator.
    pub path: PathBuf,
    /// What it means if the root is missing.
    pub absence: Absence,
}

/// What it means that a root is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    /// The user named the root, so its absence is a problem.
    Problem,
    /// The root is an agent's usual folder. Few users have every agent, so its absence is a problem
    /// only if it was there before.
    Usual,
    /// The archive stands in for the root, so its absence is no problem.
    Harmless,
}

/// Says which transcripts count: those under some roots, less the ones that are barred.
pub trait Scope: Sync {
    /// The roots, which may overlap.
    fn roots(&self) -> &[Root];

    /// How much of a transcript must be read to tell whether it is barred.
    fn screens(&self) -> Screens;

    /// Whether the transcript at `path` is excluded.
    fn excludes_file(&self, path: &Path) -> bool;

    /// Whether a transcript would be excluded in the place where its agent writes it.
    fn excludes_placed(&self, placement: &Placement<'_>) -> bool;

    /// Whether sessions that have been in this folder, as they recorded it, are excluded.
    fn excludes_folder(&self, folder: &str) -> bool;

    /// The sessions that were once seen in a folder that is excluded now, each with that folder.
    /// The transcripts that showed it may be gone.
    fn past_visits(&self) -> Vec<(KeyRef<'_>, &str)>;

    /// Whether an excluded folder may be the one that `hint` stands for.
    fn excludes_hinted(&self, hint: FolderHint<'_>) -> bool;

    /// Whether the session of the transcript at `path` is forgotten.
    fn is_forgotten(&self, key: KeyRef<'_>, path: &Path) -> bool;

    /// The agent that wrote the transcript at `path`, which is in the format of `format`.
    fn agent_of(&self, format: Agent, path: &Path) -> Agent;

    /// Where under a root the live file may be that the one at `path` is a compressed copy of. The
    /// first that exists is its twin.
    fn twins_of(&self, path: &Path) -> Vec<PathBuf>;
}

/// What a [`Scope`] goes by in barring transcripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screens {
    /// The scope bars nothing.
    Nothing,
    /// The scope goes by a transcript's session key, which its first lines tell.
    Keys,
    /// The scope also goes by every working directory of the session, which only the whole file
    /// tells.
    Folders,
}

/// The length of the shortest start of `path` from which a walk comes to it: nothing below that is a
/// folder which walks pass over.
fn reach_of(path: &[u8], is_folder: bool) -> usize {
    if discover::is_fenced_off(path) || !(is_folder || discover::may_be_transcript(path)) {
        return path.len();
    }
    let mut end = path.len();
    for (nth, step) in path.rsplit(|&byte| is_separator(byte.into())).enumerate() {
        if (is_folder || nth > 0) && !discover::may_hold_transcripts(step) {
            return end;
        }
        end = end.saturating_sub(step.len() + 1);
    }
    0
}

/// A record with no entries. Each query asks of every record whether a root covers it, so the part
/// of the answer that is the same for any root is stored.
pub(crate) fn record(
    path: &[u8],
    state: RecordState,
    stamp: Stamp,
    summary: Option<Summary>,
) -> Record {
    Record::new(path, reach_of(path, summary.is_none()) as u32, state, stamp, summary)
}

impl Root {
    /// Whether a walk of this root would come to what a record is of.
    pub fn covers(&self, record: RecordRef<'_>) -> bool {
        self.reaches(record.path(), || record.reach())
    }

    /// Whether a walk of this root would come to a file at `path`.
    pub fn covers_file(&self, path: &[u8]) -> bool {
        self.reaches(path, || reach_of(path, false))
    }

    fn reaches(&self, path: &[u8], reach: impl FnOnce() -> usize) -> bool {
        let root = self.path.as_os_str().as_encoded_bytes();
        let is_separator = |byte: &u8| is_separator((*byte).into());
        // Each query asks this of every path and root, and the cheap test rules out nearly all.
        (path.get(root.len()).is_none_or(is_separator) || root.last().is_some_and(is_separator))
            && path.starts_with(root)
            && root.len() >= reach()
    }
}

/// Whether a record is of something under one of `roots`.
pub fn is_under(roots: &[Root], record: RecordRef<'_>) -> bool {
    roots.iter().any(|root| root.covers(record))
}
