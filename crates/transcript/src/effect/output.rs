//! What a tool result says, typed by the tool that gave it.

use super::{call::Tool, hunk::Hunk, patch::structured_hunks};
use crate::{event::ToolResult, git::is_hash, json::Json};

/// A [`ToolResult`], typed. Only Claude Code records enough structure for the specific variants.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants' docs cover their fields")]
pub enum Output {
    /// What a shell command printed, and whether it was cut short.
    Shell { stdout: String, stderr: String, interrupted: bool },
    /// A file that was read.
    Read { path: String, content: String },
    /// A file that was edited, with its former content if that was kept.
    Edit { path: String, original: Option<String>, hunks: Vec<Hunk> },
    /// A file that was written, and whether it is new.
    Write { path: String, created: bool },
    /// A sub-agent that has finished.
    Task { agent_id: String, status: String },
    /// A sub-agent that was started in the background.
    TaskLaunch { agent_id: String },
    /// A skill that was loaded.
    Skill { name: String },
    /// Each question with the user's answer.
    Answers(Vec<(String, String)>),
    /// A result with no structure: an error, or any result of most agents.
    Text(String),
    /// A structured result of another tool, or of a shape that is not known.
    Other(Json<'static>),
}

impl ToolResult<'_> {
    /// What Claude Code itself saw a command do: the hash of the commit that it made, and the URL of the
    /// pull request that it opened.
    pub fn git_operation(&self) -> [Option<String>; 2] {
        let operation = self.details.probe("gitOperation");
        let opened = operation["pr"]["url"]
            .filled()
            .filter(|_| operation["pr"]["action"].str() == "created");
        [operation["commit"]["sha"].filled().filter(|hash| is_hash(hash)), opened]
            .map(|text| text.map(str::to_owned))
    }

    /// Types the result as one of the tool called `tool_name`.
    pub fn typed(&self, tool_name: &str) -> Output {
        match &*self.details.parsed() {
            Json::Null => Output::Text(self.text.to_string()),
            Json::Text(text) => Output::Text(text.to_string()),
            details => structured(Tool::named(tool_name), details)
                .unwrap_or_else(|| Output::Other(details.clone().into_owned())),
        }
    }
}

fn structured(tool: Tool, details: &Json<'_>) -> Option<Output> {
    let owned = |value: &Json<'_>| value.as_str().map(str::to_owned);
    let text = |key: &str| owned(&details[key]);
    Some(match tool {
        Tool::Shell => Output::Shell {
            stdout: text("stdout")?,
            stderr: text("stderr").unwrap_or_default(),
            interrupted: details["interrupted"].is_true(),
        },
        Tool::Read => {
            let file = &details["file"];
            Output::Read { path: owned(&file["filePath"])?, content: owned(&file["content"])? }
        }
        Tool::Edit => Output::Edit {
            path: text("filePath")?,
            original: text("originalFile"),
            hunks: structured_hunks(&details["structuredPatch"]),
        },
        Tool::Write => {
            Output::Write { path: text("filePath")?, created: text("type")? == "create" }
        }
        Tool::Task
            if details["isAsync"].is_true() || details["status"].str() == "async_launched" =>
        {
            Output::TaskLaunch { agent_id: text("agentId")? }
        }
        Tool::Task => Output::Task { agent_id: text("agentId")?, status: text("status")? },
        Tool::Skill => Output::Skill { name: text("commandName")? },
        Tool::Question if details["answers"].is_object() => {
            let answers = details["answers"].members().into_iter();
            Output::Answers(
                answers
                    .map(|(question, answer)| (question.to_owned(), answer.flattened()))
                    .collect(),
            )
        }
        _ => return None,
    })
}
