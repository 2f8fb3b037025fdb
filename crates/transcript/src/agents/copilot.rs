//! GitHub Copilot CLI: a log of typed events, with sub-agents inline.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    context::Context,
    format::Format,
    place::Placement,
    profile::{Profile, home_folder},
};
use crate::{
    disk::folder_name,
    event::{Body, CallStatus, ToolResult},
    json::Json,
    side::SideCache,
};

pub(super) const PROFILE: Profile = Profile::new(
    || vec![home_folder("COPILOT_HOME", ".copilot", "session-state")],
    ["copilot", "--resume"],
    place,
);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Copilot;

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
            }
            "user.message" => cx.user(data.take_text("content")),
            "assistant.message" => {
                cx.emit(Body::Thinking(data.take_text("reasoningText")));
                cx.emit(Body::Reply(data.take_text("content")));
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

fn read_result(mut data: Json<'_>) -> ToolResult<'_> {
    let mut error = data.take("error");
    let text = if error.is_object() {
        error.take_text("message")
    } else {
        data.take("result").take_text("content")
    };
    // A shell command that fails is still a successful call.
    let exit =
        text.trim_end().strip_suffix('>').and_then(|text| text.rsplit_once("with exit code "));
    let status = match (data["success"].is_true(), error["code"].str()) {
        (true, _) if exit.is_none_or(|(_, code)| code == "0") => CallStatus::Ok,
        (false, "denied" | "rejected") => CallStatus::Refused,
        _ => CallStatus::Failed,
    };
    let details = Json::object([("fileEdits", data.take("fileEdits"))]);
    ToolResult { call_id: data.take_text("toolCallId"), status, text, details }
}

fn place(session: &Placement<'_>) -> PathBuf {
    Path::new(session.key.id).join(format!("{STEM}.jsonl"))
}
