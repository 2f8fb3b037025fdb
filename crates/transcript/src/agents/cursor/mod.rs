//! Cursor, which keeps a chat in its editor's database or in its command-line agent's store, and
//! also as a transcript under the same id. That is abridged: bare messages, with no ids, working
//! directory or tool results.

mod bubble;
mod editor;
mod schema;
mod store;
mod workspaces;

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use jiff::{civil::DateTime, tz::Offset};
use serde::{Deserialize, Serialize};

use super::{
    blocks,
    context::Context,
    format::Format,
    harness::{Element, Harness, Role},
    place::Placement,
    profile::{FolderHint, Profile, application_folder, home_folder, name_above, variable},
    resume::only_in,
};
use crate::{
    disk::folder_name,
    event::usage::Usage,
    event::{Body, CallStatus, form::Form},
    json::Json,
    time::Timestamp,
};

pub(super) const PROFILE: Profile = Profile {
    harness: Harness {
        elements: &[
            (Role::Output, &["system_notification"]),
            (Role::Context, &["attached_files", "timestamp", "user_info"]),
        ],
        request_in,
    },
    folder_hint: |path| name_above(path, "agent-transcripts", 1).map(FolderHint::Slug),
    containers: &[&editor::Database, &store::Store],
    obstacle: |id, path| {
        (folder_name(path, 1) == Some(workspaces::FILE_NAME))
            .then(|| only_in("Cursor's editor", id))
    },
    ..Profile::new(homes, Some(["cursor-agent", "--resume"]), place)
};

fn homes() -> Vec<Option<PathBuf>> {
    let editor = application_folder()
        .map(|folder| folder.join("Cursor/User/globalStorage").join(workspaces::FILE_NAME));
    let configured =
        variable("XDG_CONFIG_HOME").filter(|_| variable("CURSOR_CONFIG_DIR").is_none());
    let stores = ["chats", "acp-sessions"].into_iter().flat_map(|inner| {
        let moved = configured.as_ref().map(|folder| folder.join("cursor").join(inner));
        [home_folder("CURSOR_CONFIG_DIR", ".cursor", inner), moved]
    });
    [home_folder("CURSOR_DATA_DIR", ".cursor", "projects"), editor]
        .into_iter()
        .chain(stores)
        .collect()
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// The last time that was stated. Outside the editor only prompts state one.
    time: Option<Timestamp>,
    model: String,
}

impl Format for Cursor {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        matches!(record["role"].str(), "user" | "assistant")
            && !record["message"]["content"].is_null()
            || record["cursor"].filled().is_some()
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        cx.begin(None, self.time);
        match record["cursor"].str() {
            "chat" => self.read_chat(&record, cx),
            "bubble" => bubble::read(record, &mut self.time, &mut self.model, cx),
            "message" => {
                let mut message = record.take("data").unwrapped();
                self.read_message(message.take("content"), &message, cx);
            }
            _ => {
                cx.header().form = Form::Abridged;
                if folder_name(cx.path, 1) == Some("subagents") {
                    cx.header().parent = folder_name(cx.path, 2).map(str::to_owned);
                }
                self.read_message(record.take("message").take("content"), &record, cx);
            }
        }
    }
}

impl Cursor {
    /// Reads the first line of a chat from either database.
    fn read_chat(&mut self, chat: &Json<'_>, cx: &mut Context<'_, '_>) {
        self.time = Timestamp::from_json(&chat["created"]);
        cx.set_cwd(chat["folder"].filled());
        self.model = bubble::named_model(&chat["model"]).unwrap_or_default().to_owned();
        let header = cx.header();
        chat["id"].str().clone_into(&mut header.id);
        header.parent = chat["parent"].filled().map(str::to_owned);
        header.note_title(chat["title"].filled());
        header.note_time(self.time);
        header.note_time(Timestamp::from_json(&chat["updated"]));
    }

    fn read_message<'a>(
        &mut self,
        content: Json<'a>,
        message: &Json<'_>,
        cx: &mut Context<'_, 'a>,
    ) {
        match message["role"].str() {
            "user" if message["providerOptions"]["cursor"]["isSummary"].is_true() => {
                cx.emit(Body::Summary(blocks::text_of(content, "\n")));
            }
            "user" => {
                let text = blocks::text_of(content, "\n");
                // One in the request itself is the user's.
                let query = text.split_once("<user_query>");
                let preamble = query.map_or(&*text, |(it, _)| it);
                let stated = Element::find(preamble, "timestamp");
                self.time = stated.and_then(|time| parse_time(time.content)).or(self.time);
                cx.begin(None, self.time);
                let info = Element::leading(preamble, "user_info");
                let is_context = query.is_none() && info.is_some();
                let folder = info
                    .and_then(|info| info.content.split_once("Workspace Path: ")?.1.lines().next());
                cx.set_cwd(folder.map(str::trim).filter(|_| cx.carried.header.cwd.is_none()));
                if is_context { cx.injected(text) } else { cx.user(text) }
            }
            "assistant" => {
                for mut block in content.into_items() {
                    match block["type"].str() {
                        "reasoning" => cx.emit(Body::Thinking(block.take_text("text"))),
                        "tool-call" => cx.call(
                            block.take_text("toolCallId"),
                            block.take_text("toolName"),
                            block.take("args"),
                        ),
                        _ => blocks::read_assistant(without_redaction(block), cx),
                    }
                }
                cx.spend(Usage::of(&self.model));
            }
            "tool" => {
                content.into_items().into_iter().for_each(|block| read_result(block, message, cx))
            }
            _ => {}
        }
    }
}

fn read_result<'a>(mut block: Json<'a>, message: &Json<'_>, cx: &mut Context<'_, 'a>) {
    let text = match block.take("result") {
        Json::Text(text) => text,
        other => other.flattened().into(),
    };
    let outcome = &message["providerOptions"]["cursor"]["highLevelToolCallResult"];
    let has = |keys: &[&str]| keys.iter().any(|&key| !outcome["output"][key].is_null());
    let exit = text.strip_prefix("Exit code: ").and_then(|rest| rest.lines().next());
    let status = if has(&["rejected", "permissionDenied"]) {
        CallStatus::Refused
    } else if outcome["isError"].is_true()
        || block["isError"].is_true()
        || has(&["error", "failure", "spawnError"])
        || exit.is_some_and(|code| code.trim() != "0")
    {
        CallStatus::Failed
    } else {
        CallStatus::Ok
    };
    cx.result(block.take_text("toolCallId"), status, text);
}

fn request_in(text: &str) -> Cow<'_, str> {
    let tagged =
        text.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
    tagged.map_or(text, |(query, _)| query).into()
}

/// Reads a time such as `Tuesday, Jul 21, 2026, 1:11 PM (UTC+5:30)`.
fn parse_time(text: &str) -> Option<Timestamp> {
    let (local, zone) = text.split_once(", ")?.1.strip_suffix(')')?.split_once(" (UTC")?;
    // Some locales' data has a narrow space before `PM`.
    let local = local.replace('\u{202F}', " ");
    let local = ["%b %d, %Y, %I:%M %p", "%B %d, %Y, %I:%M %p"]
        .iter()
        .find_map(|format| DateTime::strptime(format, &local).ok())?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let hours: i8 = if hours.is_empty() { 0 } else { hours.parse().ok()? };
    let seconds = i32::from(hours).abs() * 3600 + i32::from(minutes.parse::<u8>().ok()?) * 60;
    let offset =
        Offset::from_seconds(if zone.starts_with('-') { -seconds } else { seconds }).ok()?;
    offset.to_timestamp(local).ok()?.try_into().ok()
}

/// Cursor writes `[REDACTED]` after a block's text, in place of the model's reasoning.
fn without_redaction(block: Json<'_>) -> Json<'_> {
    let text = block["text"].str().strip_suffix("[REDACTED]");
    text.map(|text| Json::Text(text.trim_end().to_owned().into())).unwrap_or(block)
}

/// Cursor's transcripts name no folder, so only the original path tells the project.
fn place(session: &Placement<'_>) -> PathBuf {
    let unknown = || Path::new("-/agent-transcripts").join(&*session.file_name());
    session.tail_from("agent-transcripts", 1).unwrap_or_else(unknown)
}
