//! GitHub Copilot CLI: a log of typed events, with sub-agents inline.

use std::{
    borrow::Cow,
    mem,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    context::Context,
    format::Format,
    harness::{Harness, Role},
    place::Placement,
    profile::{Profile, home_folder},
};
use crate::{
    disk::folder_name,
    event::usage::Usage,
    event::{Body, CallStatus, ToolResult, UserMessage},
    json::Json,
    side::SideCache,
};

pub(super) const PROFILE: Profile = Profile {
    harness: Harness {
        elements: &[
            (Role::Output, &["system_notification"]),
            (
                Role::Context,
                &["current_datetime", "reminder", "skill-context", "sql_tables", "tagged_files"],
            ),
        ],
        ..Harness::PLAIN
    },
    ..Profile::new(
        || vec![home_folder("COPILOT_HOME", ".copilot", "session-state")],
        Some(["copilot", "--resume"]),
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Copilot {
    /// The hash of the last reasoning, which both a message and an event of its own may hold.
    last_reasoning: u64,
}

/// The stem of every transcript's file name, which says nothing of the session.
const STEM: &str = "events";

impl Format for Copilot {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        matches!(record["type"].str(), "session.start" | "user.message")
            && !record["data"].is_null()
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        let is_first = cx.header().started_at.is_none();
        cx.begin_record(&record, "id");
        cx.sidechain = record["agentId"].filled().is_some();
        let kind = record.take_text("type");
        // The system prompt is most of a file.
        let mut data =
            if kind == "system.message" { Json::Null } else { record.take("data").unwrapped() };
        if is_first {
            let folder = folder_name(cx.path, 1).filter(|_| cx.carried.header.id == STEM);
            if let Some(id) = data["sessionId"].filled().or(folder) {
                cx.header().id = id.to_owned();
            }
        }
        match &*kind {
            "session.start" | "session.resume" | "session.context_changed" => {
                let place = if data["context"].is_object() { &data["context"] } else { &data };
                cx.set_cwd(place["cwd"].filled());
                cx.header().note_branch(place["branch"].filled());
                let remote = place["repository"].filled().map(|name| format!("host:{name}"));
                cx.header().note_checkout(
                    place["gitRoot"].filled(),
                    remote.as_deref(),
                    place["headCommit"].filled(),
                );
            }
            "user.message" => read_user(data, cx),
            "assistant.reasoning" => self.reason(data.take_text("content"), cx),
            "assistant.message" => {
                self.reason(data.take_text("reasoningText"), cx);
                cx.emit(Body::Reply(data.take_text("content")));
                cx.spend(Usage::of(data["model"].str()));
            }
            "session.shutdown" => {
                // These are totals for each model, which go on after a resume.
                for (model, metrics) in data["modelMetrics"].members() {
                    let keys =
                        ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
                    let total = format!("{} {model}", cx.header().id);
                    cx.spend(
                        Usage::read(model, &metrics["usage"], keys)
                            .less_cached()
                            .for_request(Some(&total)),
                    );
                }
            }
            "session.compaction_complete" => {
                cx.emit(Body::Summary(data.take_text("summaryContent")))
            }
            "tool.execution_start" | "tool.user_requested" => {
                cx.call(
                    data.take_text("toolCallId"),
                    data.take_text("toolName"),
                    data.take("arguments"),
                );
            }
            "tool.execution_complete" => cx.emit(Body::Result(read_result(data))),
            _ => {}
        }
    }

    fn finish(&mut self, cx: &mut Context<'_, '_>, _: &mut SideCache) {
        let workspace = cx.read_side("workspace.yaml", false).unwrap_or_default();
        cx.header().side_title = ["name:", "summary:"].iter().find_map(|key| {
            let mut lines = workspace.lines().skip_while(|line| !line.starts_with(key));
            let value = lines.next()?[key.len()..].trim();
            let value = if value.starts_with(['|', '>']) { lines.next()?.trim() } else { value };
            Some(value.trim_matches(['"', '\'']).to_owned()).filter(|title| !title.is_empty())
        });
    }
}

impl Copilot {
    fn reason<'a>(&mut self, text: Cow<'a, str>, cx: &mut Context<'_, 'a>) {
        let hash = xxh3_64(text.as_bytes());
        if !text.is_empty() && mem::replace(&mut self.last_reasoning, hash) != hash {
            cx.emit(Body::Thinking(text));
        }
    }
}

fn read_user<'a>(mut data: Json<'a>, cx: &mut Context<'_, 'a>) {
    // Some releases record only what the model was sent.
    let key = if data["content"].filled().is_some() { "content" } else { "transformedContent" };
    let text = data.take_text(key);
    let queued = data["delivery"].str() == "steering";
    match data["source"].str() {
        _ if data["isAutopilotContinuation"].is_true() => cx.injected(text),
        source if source == "system" || source.starts_with("skill-") => cx.injected(text),
        // A sub-agent's task lies in the middle of its parent's file.
        _ if cx.sidechain => cx.user(text),
        "" | "user" => cx.message(UserMessage { queued, ..UserMessage::new(text) }),
        _ => cx.relayed(UserMessage::new(text)),
    }
    for mut attachment in data.take("attachments").into_items() {
        match &*attachment.take_text("type") {
            "file" => cx.mention(attachment.take_text("path")),
            "selection" => cx.mention(attachment.take_text("filePath")),
            _ => {}
        }
    }
}

fn read_result(mut data: Json<'_>) -> ToolResult<'_> {
    let mut error = data.take("error");
    let text = if error.is_object() {
        error.take_text("message")
    } else {
        data.take("result").take_text("content")
    };
    // A shell command that fails is still a successful call.
    let exit = data["shellExecution"]["exitCode"].as_i64().or_else(|| {
        text.trim_end().strip_suffix('>')?.rsplit_once("with exit code ")?.1.parse().ok()
    });
    let status = match (data["success"].is_true(), error["code"].str()) {
        (true, _) if exit.is_none_or(|code| code == 0) => CallStatus::Ok,
        (false, "denied" | "rejected") => CallStatus::Refused,
        _ => CallStatus::Failed,
    };
    let details = Json::object([("fileEdits", data.take("fileEdits"))]);
    ToolResult { call_id: data.take_text("toolCallId"), status, text, details }
}

fn place(session: &Placement<'_>) -> PathBuf {
    Path::new(session.key.id).join(format!("{STEM}.jsonl"))
}
