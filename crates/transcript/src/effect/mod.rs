//! What an event does to files. Accesses, edits, history and blame all start here.

pub(crate) mod call;
pub(crate) mod content;
pub(crate) mod examine;
pub(crate) mod hunk;
pub(crate) mod output;
pub(crate) mod patch;
pub(crate) mod pending;
pub(crate) mod shell;
pub(crate) mod sweep;
mod targets;

use serde::{Deserialize, Serialize};
use sidx_secrets::textless;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use self::hunk::Hunk;
use crate::{
    event::{CallStatus, Outcome},
    paths,
};

/// One file that an event reads or changes, if it succeeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// The file's path, as the transcript recorded it.
    pub path: String,
    /// The path made absolute, where a working directory is known.
    pub resolved: String,
    /// What is done to the file.
    pub action: Action,
    /// Whether the transcript states the effect, or it was inferred from a shell command.
    pub evidence: Evidence,
    /// For the new name in a rename, the old path, resolved. A rename has an effect on each of its
    /// two paths.
    pub renamed_from: Option<String>,
    /// Whether the effect may not have taken place even if its call succeeded, as that of `rm a` in
    /// `make && rm a; echo done`.
    pub is_uncertain: bool,
    /// What is written, as far as the transcript tells.
    #[serde(skip)]
    pub change: Change,
}

/// What a write puts in a file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The replacements, in order. Empty if unknown.
    pub hunks: Vec<Hunk>,
    /// Whether the one hunk is the file's whole new content.
    pub whole_file: bool,
    /// Whether a hunk applies wherever its old text occurs.
    pub replace_all: bool,
}

/// What is done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// The file's content is read.
    Read,
    /// The path is searched or listed, and may well be a folder.
    Search,
    /// The file is written whole, and not known to have existed.
    Create,
    /// The file is changed.
    Edit,
    /// The file is removed.
    Delete,
    /// The path is the old or the new name in a move.
    Rename,
}

/// Whether an action changes the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(Display, EnumString, IntoStaticStr, VariantArray)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[strum(serialize_all = "lowercase")]
pub enum Operation {
    /// The file is read or searched.
    Read,
    /// The file is created, changed, moved or deleted.
    Write,
}

/// How an [`Effect`] is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Evidence {
    /// The transcript states the effect.
    Tool,
    /// The effect is inferred from a shell command.
    Shell,
}

textless!(Action, Evidence, Operation);

impl Action {
    /// Whether the action is a read or a write.
    pub fn operation(self) -> Operation {
        match self {
            Self::Read | Self::Search => Operation::Read,
            _ => Operation::Write,
        }
    }
}

impl Change {
    pub(crate) fn of(hunks: Vec<Hunk>) -> Self {
        Self { hunks, ..Self::default() }
    }

    pub(crate) fn whole(content: impl Into<String>) -> Self {
        Self { hunks: vec![Hunk::new("", content)], whole_file: true, replace_all: false }
    }
}

impl Effect {
    pub(crate) fn new(path: &str, cwd: Option<&str>, action: Action, evidence: Evidence) -> Self {
        let resolved = paths::resolve(path, cwd);
        Self {
            path: path.to_owned(),
            resolved,
            action,
            evidence,
            renamed_from: None,
            is_uncertain: false,
            change: Change::default(),
        }
    }

    pub(crate) fn with(self, change: Change) -> Self {
        Self { change, ..self }
    }

    /// Turns this into the effect on the old name in a move, and returns the effect on the new
    /// name.
    pub(crate) fn rename(&mut self, to: &str, cwd: Option<&str>) -> Self {
        self.action = Action::Rename;
        let renamed_from = Some(self.resolved.clone());
        Self {
            renamed_from,
            ..Self::new(to, cwd, Action::Rename, self.evidence).with(self.change.clone())
        }
    }

    pub(crate) fn is_stated_write(&self) -> bool {
        self.evidence == Evidence::Tool && self.action.operation() == Operation::Write
    }

    /// Whether the effect took place, given how its call ended.
    pub(crate) fn outcome(&self, status: CallStatus) -> Outcome {
        match (self.evidence, status) {
            (Evidence::Shell, CallStatus::Failed) => Outcome::Unknown,
            (_, CallStatus::Ok) if self.is_uncertain => Outcome::Unknown,
            _ => status.into(),
        }
    }
}

/// All that is learned from a call's input.
#[derive(Debug, Default)]
pub struct Examined {
    /// What the call does to files, if it succeeds.
    pub effects: Vec<Effect>,
    /// Whether the call runs the watched program, and no other that adds output of its own.
    pub runs_only_watched: bool,
    /// Whether the call's command is too large to parse, so that the files which it touches are not
    /// known.
    pub is_past_bounds: bool,
    /// What the call does with Git, if anything.
    pub git: Option<crate::git::GitUse>,
}
