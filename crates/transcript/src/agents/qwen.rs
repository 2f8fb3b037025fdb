//! Qwen Code: Claude Code's envelope around Gemini's parts.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    blocks,
    context::Context,
    format::Format,
    place::Placement,
    profile::{Profile, Worktrees, home_folder, variable},
};
use crate::{
    disk::{self, folder_name},
    event::Body,
    json::Json,
    time::Timestamp,
};

pub(super) const PROFILE: Profile = Profile {
    other_files: &[".ledger.jsonl"],
    worktrees: Some(Worktrees::Inside(".qwen/worktrees")),
    ..Profile::new(
        || {
            vec![
                variable("QWEN_RUNTIME_DIR")
                    .map(|base| base.join("projects"))
                    .or_else(|| home_folder("QWEN_HOME", ".qwen", "projects")),
            ]
        },
        ["qwen", "--resume"],
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Qwen;

impl Format for Qwen {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        record["sessionId"].filled().is_some()
            && (!record["message"]["parts"].is_null() || record["systemPayload"].is_object())
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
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

        let parts = record.take("message").take("parts");
        match record["type"].str() {
            "user" => cx.user(blocks::text_of(parts, "\n")),
            "assistant" | "tool_result" => {
                for part in parts.into_items() {
                    read_part(part, record["toolCallResult"]["status"].str(), cx);
                }
            }
            _ => {}
        }
    }
}

fn read_part<'a>(mut part: Json<'a>, status: &str, cx: &mut Context<'_, 'a>) {
    let (mut call, mut response) = (part.take("functionCall"), part.take("functionResponse"));
    if call.is_object() {
        cx.call(call.take_text("id"), call.take_text("name"), call.take("args"));
    } else if response.is_object() {
        let (status, text) = blocks::function_response(response.take("response"), status);
        cx.result(response.take_text("id"), status, text);
    } else if part["thought"].is_true() {
        cx.emit(Body::Thinking(part.take_text("text")));
    } else {
        cx.emit(Body::Reply(part.take_text("text")));
    }
}

fn place(session: &Placement<'_>) -> PathBuf {
    let (project, id) =
        (PathBuf::from(session.slug(|c| c.is_ascii_alphanumeric())), session.key.id);
    match session.key.parent {
        Some(parent) => project.join("subagents").join(parent).join(format!("agent-{id}.jsonl")),
        None => project.join("chats").join(format!("{id}.jsonl")),
    }
}
