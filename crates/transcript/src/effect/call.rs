//! What a tool call asks for, whichever agent's name and field names it uses.

use std::borrow::Cow;

use super::{hunk::Hunk, patch::search_replace_hunks};
use crate::{event::ToolCall, json::Json};

/// A [`ToolCall`], typed. A call whose input lacks what its tool needs is [`Call::Other`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants' docs cover their fields")]
pub enum Call<'c> {
    /// Reads files.
    Read { paths: Vec<&'c str> },
    /// Searches or lists a file or folder. Without a path it names none, and is no access.
    Search { path: Option<&'c str> },
    /// Writes a whole file.
    Write { path: &'c str, content: &'c str },
    /// Replaces parts of a file.
    Edit { path: &'c str, hunks: Vec<Hunk>, replace_all: bool },
    /// Deletes a file.
    Delete { path: &'c str },
    /// Applies a patch in Codex's `*** Begin Patch` format, to `path` if it names no file itself.
    Patch { text: &'c str, path: Option<&'c str> },
    /// A patch known only by the changes that Codex reported for it.
    Changes { changes: &'c Json<'c> },
    /// Runs a shell command, in `workdir` if given.
    Shell { command: CommandLine<'c>, workdir: Option<&'c str> },
    /// Starts a sub-agent.
    Task { prompt: &'c str },
    /// Loads a skill.
    Skill { name: &'c str },
    /// Asks the user something.
    Question,
    /// Any other tool; see [`ToolCall::input`].
    Other,
}

/// A shell command, in either form that tools take.
#[derive(Clone, Debug, PartialEq)]
pub enum CommandLine<'c> {
    /// Text for a shell to parse.
    Script(&'c str),
    /// A program and its arguments.
    Words(Vec<&'c str>),
}

/// Codex's tool whose input is JavaScript that calls its other tools.
pub(crate) const SCRIPT_TOOL: &str = "exec";

/// pi's like tool, which takes the JavaScript as `code`.
pub(crate) const PI_SCRIPT_TOOL: &str = "codemode";

/// What a tool is for, going by its name alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Tool {
    Read,
    Search,
    Write,
    Edit,
    Delete,
    Patch,
    Shell,
    Task,
    Skill,
    Question,
    Other,
}

impl Tool {
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "Read" | "LSP" | "NotebookRead" | "ReadFile" | "lsp" | "read" | "read_file"
            | "read_many_files" | "read_files" | "read_file_v2" | "ReadMediaFile" | "view_file"
            | "copilot_readFile" | "view" | "view_image" => Self::Read,
            "Grep"
            | "Glob"
            | "LS"
            | "grep"
            | "glob"
            | "find"
            | "ls"
            | "list"
            | "rg"
            | "search_files"
            | "find_files"
            | "list_directory"
            | "list_dir"
            | "grep_files"
            | "grep_search"
            | "list_files"
            | "list_dir_v2"
            | "list_code_definition_names"
            | "find_by_name"
            | "codebase_search"
            | "ripgrep_raw_search"
            | "search_file_content" => Self::Search,
            "Write" | "Create" | "write" | "write_file" | "create" | "create_file"
            | "write_to_file" | "WriteFile" => Self::Write,
            "Edit"
            | "MultiEdit"
            | "NotebookEdit"
            | "MultiStrReplace"
            | "StrReplace"
            | "StrReplaceFile"
            | "edit"
            | "edit_file"
            | "notebook_edit"
            | "replace"
            | "str_replace"
            | "apply_diff"
            | "edit_notebook"
            | "edit_notebook_file"
            | "fast_edit_file"
            | "insert_content"
            | "insert_edit_into_file"
            | "multi_replace_file_content"
            | "multi_replace_string_in_file"
            | "replace_file_content"
            | "replace_in_file"
            | "replace_string_in_file"
            | "search_and_replace"
            | "search_replace"
            | "textEditGroup"
            | "editor"
            | "edit_file_v2" => Self::Edit,
            "Delete" | "delete_file" => Self::Delete,
            "PowerShell" | "powershell" => Self::Shell,
            "apply_patch" | "ApplyPatch" | "patch" => Self::Patch,
            "Bash"
            | "Execute"
            | "Shell"
            | "bash"
            | "shell"
            | "shell_command"
            | "exec_command"
            | "local_shell"
            | "container.exec"
            | "run_command"
            | "run_shell_command"
            | "execute_command"
            | "run_commands"
            | "run_in_terminal"
            | "run_terminal_cmd"
            | "run_terminal_command"
            | "run_terminal_command_v2"
            | "mcp__workspace__bash" => Self::Shell,
            "Agent" | "Task" | "agent" | "task" | "spawn_agent" | "subagent" | "runSubagent"
            | "task_v2" | "invoke_subagent" => Self::Task,
            "Skill" | "skill" => Self::Skill,
            "AskUserQuestion"
            | "AskUser"
            | "ask_user"
            | "ask_user_question"
            | "request_user_input"
            | "question"
            | "ask_followup_question"
            | "ask_question" => Self::Question,
            _ => Self::Other,
        }
    }

    /// Like [`Tool::named`], but also for a tool whose input says which of several jobs it does.
    pub(crate) fn of(call: &ToolCall<'_>) -> Self {
        let lacks = |key| call.input[key].is_null();
        match &*call.name {
            "str_replace_editor" | "str_replace_based_edit_tool" => {
                match call.input["command"].str() {
                    "view" => Self::Read,
                    "create" => Self::Write,
                    "str_replace" | "insert" | "edit" | "undo_edit" => Self::Edit,
                    _ => Self::Other,
                }
            }
            "editor" if lacks("old_text") && lacks("insert_line") => Self::Write,
            "edit_file_v2" if !lacks("contents") => Self::Write,
            "Write" | "WriteFile" if call.input["mode"].str() == "append" => Self::Edit,
            name => Self::named(name),
        }
    }
}

const PATH_KEYS: &[&str] = &[
    "file_path",
    "filePath",
    "path",
    "notebook_path",
    "absolute_path",
    "dir_path",
    "directory_path",
    "folder",
    "absolutePath",
    "target_file",
    "targetFile",
    "target_notebook",
    "relativeWorkspacePath",
    "AbsolutePath",
    "DirectoryPath",
    "Path",
    "SearchDirectory",
    "SearchPath",
    "TargetFile",
];
const WORKDIR_KEYS: &[&str] =
    &["workdir", "working_directory", "cwd", "dir_path", "directory", "Cwd"];
const CONTENT_KEYS: &[&str] =
    &["content", "contents", "file_text", "new_text", "CodeContent", "Content"];

impl ToolCall<'_> {
    /// What the call asks for.
    pub fn typed(&self) -> Call<'_> {
        self.try_typed().unwrap_or(Call::Other)
    }

    /// The whole text that a writing tool was given. A transcript may have cut it out.
    pub(super) fn content(&self) -> Option<&str> {
        CONTENT_KEYS.iter().find_map(|&key| self.input[key].as_str())
    }

    fn try_typed(&self) -> Option<Call<'_>> {
        let input = &self.input;
        let filled = |keys: &[&str]| keys.iter().find_map(|&key| input[key].filled());
        // Older pi builds accept a path as the user typed it, after an `@`.
        let is_pi = matches!(&*self.name, "read" | "write" | "edit");
        let path =
            path_in(input).map(|path| path.strip_prefix('@').filter(|_| is_pi).unwrap_or(path));
        Some(match Tool::of(self) {
            Tool::Read => {
                let lists =
                    ["include", "paths", "files", "file_paths"].iter().map(|&key| &input[key]);
                let listed = lists
                    .chain(Some(input).filter(|input| !input.is_object()))
                    .flat_map(Json::items);
                let listed = listed.filter_map(|file| file.filled().or_else(|| path_in(file)));
                let listed = listed.filter(|path| !path.contains(['*', '?']));
                let paths: Vec<_> = path.into_iter().chain(listed).collect();
                (!paths.is_empty()).then_some(Call::Read { paths })?
            }
            Tool::Search => Call::Search { path },
            Tool::Write => Call::Write { path: path?, content: self.content().unwrap_or_default() },
            Tool::Edit => {
                let mut lists = ["edits", "edit", "operations", "ReplacementChunks"]
                    .iter()
                    .map(|&key| &input[key]);
                let edits = match lists.find(|list| !list.is_null()) {
                    None => Cow::Borrowed(input),
                    Some(text @ Json::Text(_)) => Cow::Owned(text.clone().unwrapped()),
                    Some(edits) => Cow::Borrowed(edits),
                };
                let is_global = |edit: &Json<'_>| {
                    ["replace_all", "replaceAll", "allow_multiple", "AllowMultiple"]
                        .iter()
                        .any(|&key| edit[key].is_true())
                };
                let replace_all = edits.items().iter().any(is_global);
                Call::Edit {
                    path: path?,
                    hunks: input["diff"].as_str().map_or_else(
                        || edits.items().iter().filter_map(hunk).collect(),
                        search_replace_hunks,
                    ),
                    replace_all,
                }
            }
            Tool::Delete => Call::Delete { path: path? },
            Tool::Patch if input["changes"].is_object() => {
                Call::Changes { changes: &input["changes"] }
            }
            Tool::Patch => Call::Patch {
                text: input.as_str().or(filled(&["input", "patch", "patchText"]))?,
                path,
            },
            Tool::Shell => {
                let command = match [&input["command"], &input["cmd"], &input["CommandLine"]]
                    .into_iter()
                    .find(|c| !c.is_null())?
                {
                    Json::Array(words) => {
                        CommandLine::Words(words.iter().map(Json::as_str).collect::<Option<_>>()?)
                    }
                    script => CommandLine::Script(script.as_str()?),
                };
                Call::Shell { command, workdir: filled(WORKDIR_KEYS) }
            }
            Tool::Task => Call::Task { prompt: filled(&["prompt", "message", "task", "Prompt"])? },
            Tool::Skill => Call::Skill { name: filled(&["skill", "command", "name", "id"])? },
            Tool::Question => Call::Question,
            Tool::Other => Call::Other,
        })
    }
}

fn path_in<'j>(input: &'j Json<'_>) -> Option<&'j str> {
    PATH_KEYS.iter().find_map(|&key| input[key].filled())
}

fn hunk(edit: &Json<'_>) -> Option<Hunk> {
    let text = |keys: &[&str]| keys.iter().find_map(|&key| edit[key].as_str());
    let old = text(&[
        "old_string",
        "oldString",
        "oldText",
        "old_str",
        "old_text",
        "search",
        "Target",
        "TargetContent",
        "old",
    ]);
    let new = text(&[
        "new_string",
        "newString",
        "newText",
        "new_str",
        "replace",
        "new_source",
        "insert_text",
        "new_text",
        "content",
        "Replacement",
        "ReplacementContent",
        "new",
    ]);
    old.or(new).map(|_| Hunk::new(old.unwrap_or_default(), new.unwrap_or_default()))
}
