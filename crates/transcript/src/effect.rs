//! What an event does to files. Accesses, edits, history and blame all start here.

use serde::{Deserialize, Serialize};

use crate::{
    Body, Call, CommandLine, Event, Json, Outcome, Status, ToolCall, ToolResult, patch, paths,
    shell,
};

/// One file that an event reads or changes, if it succeeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// The path as recorded.
    pub path: String,
    /// The path made absolute, where a working directory is known.
    pub resolved: String,
    /// What is done to it.
    pub action: Action,
    /// How that is known.
    pub evidence: Evidence,
    /// A rename has an effect on each of its paths. On the new one, this is the old, resolved.
    pub renamed_from: Option<String>,
    /// What is written, as far as the transcript tells.
    #[serde(skip)]
    pub change: Change,
}

/// What a write puts in a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// The replacements, in order. Empty if unknown.
    pub hunks: Vec<Hunk>,
    /// The one hunk is the file's whole new content.
    pub whole_file: bool,
    /// A hunk applies wherever its old text occurs.
    pub replace_all: bool,
}

/// Text before and after an edit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hunk {
    /// What was there; empty when a whole file is written.
    pub old: String,
    /// What replaced it.
    pub new: String,
    /// The lines of `new`, counted from 0, that changed although masking may make them look the same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masked_changes: Vec<usize>,
}

/// What is done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Its content is read.
    Read,
    /// It is searched or listed, and may well be a folder.
    Search,
    /// It is written whole, and not known to have existed.
    Create,
    /// It is changed.
    Edit,
    /// It is removed.
    Delete,
    /// It is the old or the new name in a move.
    Rename,
}

/// Whether an [`Action`] changes the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    /// It does not.
    Read,
    /// It does.
    Write,
}

/// How an [`Effect`] is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The transcript states it.
    Tool,
    /// It is inferred from a shell command.
    Shell,
}

impl Action {
    /// Whether this reads or writes.
    pub fn operation(self) -> Operation {
        match self {
            Self::Read | Self::Search => Operation::Read,
            _ => Operation::Write,
        }
    }
}

impl Hunk {
    /// The hunk that replaces `old` with `new`.
    pub fn new(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { old: old.into(), new: new.into(), masked_changes: Vec::new() }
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
            change: Change::default(),
        }
    }

    pub(crate) fn with(self, change: Change) -> Self {
        Self { change, ..self }
    }

    /// Makes this the old name in a move, and gives the effect on the new one.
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

    /// Whether this took effect, given how its call ended.
    pub(crate) fn outcome(&self, status: Status) -> Outcome {
        match (self.evidence, status) {
            (Evidence::Shell, Status::Failed) => Outcome::Unknown,
            _ => status.into(),
        }
    }
}

impl Event<'_> {
    /// What the event does to files. For a result, these are the changes that it reports.
    pub fn effects(&self) -> Vec<Effect> {
        match &self.body {
            Body::Call(call) => call.examine().effects,
            Body::Result(result) => result
                .overwrite()
                .map_or_else(|| result.reported_effects(None), |effect| vec![effect]),
            Body::Mention { path, cwd } => {
                vec![Effect::new(path, cwd.as_deref(), Action::Read, Evidence::Tool)]
            }
            _ => Vec::new(),
        }
    }
}

/// All that is learned from a call's input.
#[derive(Debug, Default)]
pub(crate) struct Examined {
    pub(crate) effects: Vec<Effect>,
    /// The call does nothing but query sidx, so its result is a copy of other history.
    pub(crate) queries_sidx: bool,
    /// Its command is too large to parse, so the files that it touches are not known.
    pub(crate) is_past_bounds: bool,
}

impl ToolCall<'_> {
    pub(crate) fn examine(&self) -> Examined {
        let cwd = self.cwd.as_deref();
        let stated = |path, action| Effect::new(path, cwd, action, Evidence::Tool);
        let mut effects = match self.typed() {
            Call::Read { paths } => {
                paths.into_iter().map(|path| stated(path, Action::Read)).collect()
            }
            Call::Search { path: Some(path) } => vec![stated(path, Action::Search)],
            Call::Write { path, content } => {
                vec![stated(path, Action::Create).with(Change::whole(content))]
            }
            Call::Edit { path, hunks, replace_all } => {
                vec![stated(path, Action::Edit).with(Change { replace_all, ..Change::of(hunks) })]
            }
            Call::Delete { path } => vec![stated(path, Action::Delete)],
            Call::Patch { text, path } => patch::effects(text, cwd).unwrap_or_else(|| {
                let change = Change::of(patch::unified_hunks(text));
                path.map(|path| stated(path, Action::Edit).with(change)).into_iter().collect()
            }),
            Call::Changes { changes } => patch::reported_effects(changes, cwd),
            Call::Shell { command, workdir } => {
                let workdir = workdir.map(|workdir| paths::resolve(workdir, cwd));
                return shell::examine(&command, workdir.as_deref().or(cwd));
            }
            _ => Vec::new(),
        };
        let then = self.input["then_run"]
            .filled()
            .map(|script| shell::examine(&CommandLine::Script(script), cwd))
            .unwrap_or_default();
        effects.extend(then.effects);
        let mut name_parts = self.name.split(['_', '-', '.']);
        Examined {
            effects,
            queries_sidx: name_parts.any(|part| part == "sidx"),
            is_past_bounds: then.is_past_bounds,
        }
    }
}

impl ToolResult<'_> {
    /// What writing a whole file changed in it, if the result says what was there before.
    pub(crate) fn overwrite(&self) -> Option<Effect> {
        let details = self.details.parsed();
        let path = details["filePath"].filled().filter(|_| details["type"].str() == "update")?;
        let hunks = match details["originalFile"].as_str().zip(details["content"].as_str()) {
            Some((old, new)) => vec![Hunk::new(old, new)],
            None => structured_hunks(&details["structuredPatch"]),
        };
        (!hunks.is_empty())
            .then(|| Effect::new(path, None, Action::Edit, Evidence::Tool).with(Change::of(hunks)))
    }

    /// The changes that the harness saw a call make.
    pub(crate) fn reported_effects(&self, cwd: Option<&str>) -> Vec<Effect> {
        let stated = |path: &Json<'_>, action| {
            Some(Effect::new(path.filled()?, cwd, action, Evidence::Tool))
        };
        let mut effects = patch::reported_effects(&self.details["changes"], cwd);
        effects.extend(self.details["fileEdits"].items().iter().filter_map(|edit| {
            let action = match edit["kind"].str() {
                "create" => Action::Create,
                "delete" => Action::Delete,
                _ => Action::Edit,
            };
            stated(&edit["path"], action)
        }));
        let diff = self.details.probe("bashEditDiff");
        let diffed = diff["files"].items();
        effects.extend(diffed.iter().filter_map(|file| {
            Some(
                stated(&file["filePath"], Action::Edit)?
                    .with(Change::of(structured_hunks(&file["hunks"]))),
            )
        }));
        let undiffed = diff["changedFiles"]
            .items()
            .iter()
            .filter(|&path| diffed.iter().all(|file| file["filePath"] != *path));
        effects.extend(undiffed.filter_map(|path| stated(path, Action::Edit)));
        effects
    }
}

/// Reads Claude Code's hunks, each a list of diff lines.
pub(crate) fn structured_hunks(hunks: &Json<'_>) -> Vec<Hunk> {
    let hunks = hunks.items().iter();
    hunks.filter_map(|hunk| patch::hunk(hunk["lines"].items().iter().map(Json::str))).collect()
}
