//! Qwen Code: Claude Code's envelope around Gemini's parts.

use std::{
    mem,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    blocks,
    context::Context,
    format::Format,
    harness::{Harness, Role},
    place::Placement,
    profile::{Profile, Worktrees, expanded, home_folder, setting, variable},
};
use crate::{
    dialect::Dialect,
    disk::{self, folder_name},
    event::usage::Usage,
    event::{Body, CallStatus, ToolResult, UserMessage},
    json::Json,
    side,
    time::Timestamp,
};

pub(super) const PROFILE: Profile = Profile {
    other_files: &[".ledger.jsonl"],
    harness: Harness {
        elements: &[(Role::Context, &["qwen:user-prompt-submit-context"])],
        request_in: blocks::before_referenced_files,
    },
    obstacle: |_, path| {
        let is_archived =
            [1, 2].map(|level| folder_name(path, level)) == [Some("archive"), Some("chats")];
        is_archived.then(|| "qwen has archived this session; unarchive it there first".to_owned())
    },
    worktrees: Some(Worktrees::Inside(".qwen/worktrees")),
    ..Profile::new(homes, Some(["qwen", "--resume"]), place)
};

fn homes() -> Vec<Option<PathBuf>> {
    let own = home_folder("QWEN_HOME", ".qwen", "").and_then(expanded);
    let bases = match variable("QWEN_RUNTIME_DIR") {
        Some(moved) => vec![expanded(moved)],
        // A project's own settings may say otherwise, so the usual folder still counts.
        None => {
            vec![own.as_ref().and_then(|own| setting(own, &["advanced", "runtimeOutputDir"])), own]
        }
    };
    bases.into_iter().map(|base| Some(base?.join("projects"))).collect()
}

/// What the records so far have said of the prompt that is being sent.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Qwen {
    /// The command that was typed, which the prompt is the expansion of.
    command: Option<String>,
    /// The files that it names with `@`.
    files: Vec<String>,
    /// A command that a user record gave as it was typed. Under an editor, that record comes first.
    given: Option<String>,
}

impl Format for Qwen {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        record["sessionId"].filled().is_some()
            && (!record["message"]["parts"].is_null() || record["systemPayload"].is_object())
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        cx.windows_shell = Some(Dialect::Cmd);
        if cx.header().started_at.is_none() {
            let stem = disk::stem(cx.path);
            let session = record["sessionId"].filled();
            if let Some(id) = stem.strip_prefix("agent-") {
                cx.header().id = record["agentId"].filled().unwrap_or(id).to_owned();
                let in_subagents = folder_name(cx.path, 2) == Some("subagents");
                let folder = folder_name(cx.path, 1).filter(|_| in_subagents);
                cx.header().parent = folder.or(session).map(str::to_owned);
            } else if let Some(id) = session {
                cx.header().id = id.to_owned();
            }
        }
        let fork = &record["forkedFrom"];
        let id = fork["messageUuid"].filled().or(record["uuid"].filled());
        cx.begin(id, Timestamp::from_json(&record["timestamp"]));
        cx.inherited = fork.is_object();
        cx.set_cwd(record["cwd"].filled());
        cx.header().note_origin(fork["sessionId"].filled());
        cx.header().note_branch(record["gitBranch"].filled());
        cx.header().note_title(record["systemPayload"]["customTitle"].as_str());

        match &*record.take_text("type") {
            "user" => self.read_user(record, cx),
            "assistant" | "tool_result" => {
                *self = Self::default();
                for part in record.take("message").take("parts").into_items() {
                    read_part(part, &record["toolCallResult"], cx);
                }
                cx.spend(usage_of(&record));
            }
            "system" => self.read_system(record, cx),
            _ => {}
        }
    }
}

impl Qwen {
    fn read_user<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        let sent = blocks::text_of(record.take("message").take("parts"), "\n");
        let shown = record.take("systemPayload").take_text("displayText");
        match (record["subtype"].str(), record["provenance"].str()) {
            ("goal_runtime", _) | (_, "goal_runtime") => cx.injected(sent),
            ("cron", _) => cx.relayed(UserMessage::new(sent)),
            // What a monitor or another agent sends to a running sub-agent.
            _ if record["externalInputKind"].filled().is_some() => cx.notice(sent),
            ("notification", _) | (_, "system") => cx.notice(sent),
            (subtype, _) => {
                let Self { command, files, .. } = mem::take(self);
                let is_expansion = command.is_some();
                let text =
                    command.map(Into::into).unwrap_or(if shown.is_empty() { sent } else { shown });
                self.given =
                    (!is_expansion && text.starts_with('/')).then(|| text.trim().to_owned());
                cx.message(UserMessage {
                    queued: subtype == "mid_turn_user_message",
                    ..UserMessage::new(text)
                });
                files.into_iter().for_each(|path| cx.mention(path.into()));
            }
        }
    }

    fn read_system<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        let mut payload = record.take("systemPayload").unwrapped();
        match record["subtype"].str() {
            "at_command" if payload["status"].str() != "error" => {
                let files = payload["filesRead"].items().iter().filter_map(Json::filled);
                self.files = files.map(str::to_owned).collect();
            }
            "slash_command" if payload["phase"].str() == "invocation" => {
                let command = payload.take_text("rawCommand");
                if self.given.take().is_some_and(|given| given == command) {
                    return;
                }
                if payload["sentToModel"].is_true() {
                    self.command = Some(command.into_owned());
                } else {
                    cx.user(command);
                }
            }
            // The rest of the new history repeats earlier records and files.
            "chat_compression" => {
                let first = payload.take("compressedHistory").into_items().into_iter().next();
                let text = blocks::text_of(first.unwrap_or_default().take("parts"), "\n");
                let summary =
                    text.rsplit_once("\n\nResume the prior task using the summary above.");
                cx.emit(Body::Summary(summary.map(|(it, _)| it.to_owned().into()).unwrap_or(text)));
            }
            _ => {}
        }
    }
}

fn usage_of(record: &Json<'_>) -> Usage {
    let counts = &record["usageMetadata"];
    let keys = ["promptTokenCount", "candidatesTokenCount", "cachedContentTokenCount", ""];
    let usage = Usage::read(record["model"].str(), counts, keys);
    // Only some providers count reasoning in the candidates.
    let output = usage.output.max(counts["totalTokenCount"].count().saturating_sub(usage.input));
    Usage { output, ..usage }.less_cached()
}

/// `outcome` is what the record says of the call that it answers.
fn read_part<'a>(mut part: Json<'a>, outcome: &Json<'a>, cx: &mut Context<'_, 'a>) {
    let (mut call, mut response) = (part.take("functionCall"), part.take("functionResponse"));
    if call.is_object() {
        let (id, name, mut input) =
            (call.take_text("id"), call.take_text("name"), call.take("args").unwrapped());
        // A tool that is loaded on demand is called through this one.
        if name == "tool_call" && input["name"].filled().is_some() {
            cx.call(id, input.take_text("name"), input.take("arguments"));
        } else {
            cx.call(id, name, input);
        }
    } else if response.is_object() {
        let (status, text) =
            blocks::function_response(response.take("response"), outcome["status"].str());
        // The status is what the model was told. This is how far the tool got.
        let status = match (outcome["executionStatus"].str(), status) {
            ("not_started", CallStatus::Failed) => CallStatus::Refused,
            ("cancelled" | "unknown", CallStatus::Refused) => CallStatus::Running,
            ("success", CallStatus::Refused) => CallStatus::Ok,
            ("error", CallStatus::Refused) => CallStatus::Failed,
            _ => status,
        };
        let text = saved_output(&text, cx).map_or(text, Into::into);
        let details = answers_in(&outcome["resultDisplay"]);
        cx.emit(Body::Result(ToolResult {
            call_id: response.take_text("id"),
            status,
            text,
            details,
        }));
    } else if part["thought"].is_true() {
        cx.emit(Body::Thinking(part.take_text("text")));
    } else {
        cx.emit(Body::Reply(part.take_text("text")));
    }
}

/// The whole of a long output, if `text` is the notice that stands in for it.
///
/// It lies in a folder that is named by the hash of the project's. No other project's is read.
fn saved_output(text: &str, cx: &mut Context<'_, '_>) -> Option<String> {
    let is_stub = text.starts_with("<persisted-output>");
    if !is_stub && !text.starts_with("Tool output was too large") {
        return None;
    }
    let recorded = text.lines().nth(1)?.split_once("saved to: ")?.1;
    let hash = |text: &str| format!("{:x}", Sha256::digest(text));
    // On Windows, the path is hashed in lower case.
    let mut projects =
        cx.carried.header.folders.iter().flat_map(|it| [hash(it), hash(&it.to_lowercase())]);
    let inner = projects.find_map(|project| {
        let result = side::name_within(recorded, [&project, "tool-results"])
            .map(|name| format!("{project}/tool-results/{name}"));
        result.or_else(|| {
            Some(format!("{project}/{}", side::name_within(recorded, ["tmp", &project])?))
        })
    })?;
    let n_up = (3..=4).find(|&level| folder_name(cx.path, level) == Some("projects"))?;
    let output = cx.read_side(&format!("{}tmp/{inner}", "../".repeat(n_up)), true)?;
    // A stub's file is named after the call's id, which another session may have used since.
    (!is_stub || text.contains(&hash(&output))).then_some(output)
}

/// The user's answers to the agent's questions, each under its question as in Claude Code.
fn answers_in(display: &Json<'_>) -> Json<'static> {
    let answers = display.probe("answers");
    let member =
        |pair: &Json<'static>| (pair["question"].str().to_owned().into(), pair["answer"].clone());
    let members: Vec<_> = answers.items().iter().map(member).collect();
    if members.is_empty() { Json::Null } else { Json::object([("answers", Json::Object(members))]) }
}

fn place(session: &Placement<'_>) -> PathBuf {
    let (project, id) =
        (PathBuf::from(session.slug(|c| c.is_ascii_alphanumeric())), session.key.id);
    match session.key.parent {
        Some(parent) => project.join("subagents").join(parent).join(format!("agent-{id}.jsonl")),
        None => project.join("chats").join(format!("{id}.jsonl")),
    }
}
