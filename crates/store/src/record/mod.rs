//! What a segment says about files and folders. They are written as these plain values, and read
//! in place through the views in [`stored`].

#![allow(missing_docs, reason = "rkyv derives public types that cannot be documented")]

pub(crate) mod stored;

use rkyv::{Archive, Deserialize, Serialize};

use crate::part::Part;

/// The state of one path, as of the segment that holds this. A later record replaces it.
#[derive(Archive, Serialize, Deserialize, Clone, Debug)]
pub struct Record {
    /// The absolute path.
    pub path: Vec<u8>,
    /// The length of the shortest start of the path from which a walk comes to it.
    pub reach: u32,
    /// What is at the path.
    pub state: RecordState,
    /// The size and version of what was at the path when it was read.
    pub stamp: Stamp,
    /// What is known of the file as a whole, if the path is a file.
    pub summary: Option<Box<Summary>>,
    pub(crate) extent: Extent,
}

/// What a [`Record`] finds at its path.
#[derive(Archive, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[rkyv(compare(PartialEq))]
pub enum RecordState {
    /// The path no longer exists.
    Gone,
    /// A folder or container, all of whose children have records.
    Folder,
    /// A link to a folder, all of whose children have records under the link's path.
    FollowedLink,
    /// A link that is not followed: it is broken, or its folder is reached in another way.
    IdleLink,
    /// A followed link whose folder has gone missing.
    LostLink,
    /// A file whose text must not be indexed. Its summary has only what names its session.
    Withheld,
    /// A compressed copy, all of whose content a live file has. Its summary has that file's stamps.
    Shadowed,
    /// A file, read from its start. The entries of earlier records are out of date.
    Started,
    /// A file, read on from where the previous record stopped.
    Continued,
}

/// Tells whether a file or folder may have changed.
#[derive(Archive, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// The file's length in bytes.
    pub size: u64,
    /// A hash of the file's length, identity and times; 0 if it is missing.
    pub version: u64,
    /// Whether the stamp can be trusted: any later change is sure to alter `version`, and the whole
    /// file was read.
    pub settled: bool,
}

/// All that is known of a file as a whole.
#[derive(Archive, Serialize, Deserialize, Clone, Debug, Default)]
pub struct Summary {
    /// The version of the projector that read the file.
    pub projector: u16,
    /// A code for the file's format, or `None` if it is no transcript.
    pub format: Option<u8>,
    /// A code for how much of its session that format holds.
    pub form: u8,
    /// The session's id.
    pub id: String,
    /// For a sub-agent, the id of the session that it works for.
    pub parent: Option<String>,
    /// For a sub-agent, the id of the sibling that started it.
    pub spawner: Option<String>,
    /// The ids of the sessions that this one may have copied.
    pub origins: Vec<String>,
    /// The id of the session that this one cannot resume without.
    pub base: Option<String>,
    /// The session's working directory.
    pub cwd: Option<String>,
    /// The other working directories that the session has had.
    pub other_folders: Vec<String>,
    /// The Git branches that the session was on.
    pub branches: Vec<String>,
    /// What Git showed in the folders where the session ran it.
    pub checkouts: Vec<StoredCheckout>,
    /// The commits that the session made, and the pull requests that it opened.
    pub deeds: Vec<Deed>,
    /// The session's title.
    pub title: Option<String>,
    /// Whether the title was stored, rather than taken from a prompt.
    pub title_is_stored: bool,
    /// Whether a program ran the session with nobody at it.
    pub is_unattended: bool,
    /// The times of the earliest and the latest record, in milliseconds.
    pub period: Option<[i64; 2]>,
    /// The time of the first record in file order, in milliseconds.
    pub opened: Option<i64>,
    /// The number of prompts that open a turn.
    pub n_prompts: u32,
    /// The number of turns.
    pub n_turns: u32,
    /// The models that the session used, each with its tokens. One comes twice if only some of its
    /// requests have a recorded cost.
    pub models: Vec<ModelTotal>,
    /// Hashes that files with common history share.
    pub landmarks: Vec<u64>,
    /// Secrets that the transcript shows without their names.
    pub secrets: Vec<String>,
    /// The side files that reading the transcript consulted.
    pub sides: Vec<Side>,
    /// For a compressed copy, how the live file looked when the two were compared.
    pub twin: Option<Stamp>,
    /// The number of lines skipped.
    pub n_skipped: u64,
    /// The first few of the lines skipped.
    pub skipped: Vec<Skipped>,
    /// The number of shell commands that were too large to parse.
    pub n_unparsed_commands: u32,
    /// Why the file could not be read to its end.
    pub error: Option<String>,
}

/// What Git showed in one folder.
#[derive(Archive, Serialize, Deserialize, Clone, Debug)]
pub struct StoredCheckout {
    /// The folder, which may lie below the top of its repository.
    pub folder: String,
    /// The names of the repository's remotes.
    pub remotes: Vec<String>,
    /// The starts of the hashes of some of its commits.
    pub hashes: Vec<String>,
}

/// A commit that was made, or a pull request that was opened.
#[derive(Archive, Serialize, Deserialize, serde::Serialize, serde::Deserialize, Clone, Debug)]
pub struct Deed {
    /// What was done.
    pub kind: DeedKind,
    /// The commit's hash as Git printed it, or the pull request's URL.
    pub name: Option<String>,
    /// The commit's subject.
    pub subject: Option<String>,
    /// The index of the folder among the summary's checkouts.
    pub checkout: Option<u8>,
    /// The ordinal of the call's entry in its transcript.
    pub ordinal: u32,
    /// The id of the call's event.
    pub event: u64,
    /// The times of the call and of its result, in milliseconds.
    pub period: Option<[i64; 2]>,
}

/// What a [`Deed`] did.
#[derive(
    Archive,
    Serialize,
    Deserialize,
    serde::Serialize,
    serde::Deserialize,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
)]
pub enum DeedKind {
    /// A command made a commit.
    Commit,
    /// A command may have made a commit. The transcript does not show whether it succeeded.
    Attempt,
    /// A call opened a pull request.
    PullRequest,
    /// The agent linked its session to a pull request that it had not looked at before.
    Link,
}

/// A line that could not be read.
#[derive(Archive, Serialize, Deserialize, Clone, Debug)]
pub struct Skipped {
    /// The line's number, from 1.
    pub line: u64,
    /// Why the line was skipped.
    pub reason: String,
}

/// A side file: one that was consulted in reading a transcript.
#[derive(Archive, Serialize, Deserialize, Clone, Debug)]
pub struct Side {
    /// The side file's path from the transcript's folder.
    pub relative: String,
    /// The side file's stamp when it was consulted.
    pub stamp: Stamp,
    /// Whether a change to the side file means reading the transcript again from its start.
    pub restarts: bool,
}

/// Where a record's rows are in its segment.
#[derive(Archive, Serialize, Deserialize, Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    /// The segment's number for the first entry.
    pub(crate) start: u32,
    pub(crate) n_entries: u32,
    /// The last this many entries hold only until the file has a later record.
    pub(crate) n_provisional: u32,
    /// The file's own number for the first entry.
    pub(crate) first_ordinal: u32,
    /// The number of distinct paths written.
    pub(crate) n_written: u32,
    /// What the record adds to its segment's weight.
    pub(crate) weight: u32,
    pub(crate) accesses: Part,
    pub(crate) spends: Part,
    pub(crate) checkpoint: Part,
}

/// All that one file spent on a model.
#[derive(Archive, Serialize, Deserialize, serde::Serialize, serde::Deserialize, Clone, Debug)]
pub struct ModelTotal {
    /// The model's name.
    pub model: String,
    /// The input, output, cache read and cache write.
    pub tokens: [u64; 4],
    /// The cost that the agent recorded, in billionths of a US dollar.
    pub cost: Option<u64>,
}

/// What one request to a model took, or what it added since an earlier record of it.
#[derive(Archive, Serialize, Deserialize, Clone, Copy, Debug)]
pub struct Spend {
    /// A hash of the request's id, or 0 if it has none.
    pub request: u32,
    /// The index among the summary's models.
    pub model: u32,
    /// The ordinal of the entry before it, with which it is credited.
    pub ordinal: u32,
    /// The index of its turn.
    pub turn: u32,
    /// Its time, in seconds since the Unix epoch, or 0.
    pub time: u32,
    /// The input, output, cache read and cache write.
    pub tokens: [u64; 4],
    /// The cost that the agent recorded, in billionths of a US dollar, or 0.
    pub cost: u64,
}

/// One read or write of a file.
#[derive(Archive, Serialize, Deserialize, Clone, Debug)]
pub struct StoredAccess {
    /// The file's path, as the transcript recorded it.
    pub path: String,
    /// The path made absolute.
    pub resolved: String,
    /// For the new name in a rename, the old path.
    pub renamed_from: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// The action, outcome and evidence, in the projector's encoding.
    pub op: u8,
    /// Whether the access changed the file, or may have.
    pub writes: bool,
    /// Whether the access holds only until its transcript has a later record.
    pub provisional: bool,
    /// The ordinal of the call's entry in its transcript.
    pub ordinal: u32,
    /// The index of the call's turn.
    pub turn: u32,
    /// The id of the call's event.
    pub event: u64,
    /// The call's time, in milliseconds.
    pub time: Option<i64>,
    /// The offset of the line that holds the text written.
    pub offset: u64,
    /// The index, among that line's events, of the one that holds the text written.
    pub nth: u32,
}

impl Record {
    /// A record with no entries.
    pub fn new(
        path: &[u8],
        reach: u32,
        state: RecordState,
        stamp: Stamp,
        summary: Option<Summary>,
    ) -> Self {
        let (summary, extent) = (summary.map(Box::new), Extent::default());
        Self { path: path.to_vec(), reach, state, stamp, summary, extent }
    }
}

impl ArchivedRecordState {
    /// The state as a plain value.
    pub(crate) fn get(&self) -> RecordState {
        let Ok(state) = rkyv::deserialize::<_, rkyv::rancor::Panic>(self);
        state
    }
}

impl ArchivedStamp {
    /// The stamp as a plain value.
    fn get(&self) -> Stamp {
        Stamp { size: self.size.into(), version: self.version.into(), settled: self.settled }
    }
}
