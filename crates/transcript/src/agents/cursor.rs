//! Cursor: bare messages, with no ids, working directory or tool results. Only prompts have times.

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
    profile::{FolderHint, Profile, home_folder, name_above},
};
use crate::{disk::folder_name, json::Json, time::Timestamp};

pub(super) const PROFILE: Profile = Profile {
    harness: Harness {
        elements: &[
            (Role::Output, &["system_notification"]),
            (Role::Context, &["attached_files", "timestamp", "user_info"]),
        ],
        request_in,
    },
    folder_hint: |path| name_above(path, "agent-transcripts", 1).map(FolderHint::Slug),
    ..Profile::new(
        || vec![home_folder("CURSOR_DATA_DIR", ".cursor", "projects")],
        ["cursor-agent", "--resume"],
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// When the last prompt was sent, which stands for all of its turn.
    time: Option<Timestamp>,
}

impl Format for Cursor {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        matches!(record["role"].str(), "user" | "assistant")
            && !record["message"]["content"].is_null()
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        cx.begin(None, self.time);
        if folder_name(cx.path, 1) == Some("subagents") {
            cx.header().parent = folder_name(cx.path, 2).map(str::to_owned);
        }
        let content = record.take("message").take("content");
        match record["role"].str() {
            "user" => {
                let text = blocks::text_of(content, "\n");
                // One in the request itself is the user's.
                let preamble = text.split_once("<user_query>").map_or(&*text, |(it, _)| it);
                let stated = Element::find(preamble, "timestamp");
                self.time = stated.and_then(|time| parse_time(time.content)).or(self.time);
                cx.begin(None, self.time);
                cx.user(text);
            }
            "assistant" => {
                let content = content.into_items().into_iter().map(without_redaction);
                blocks::read_assistant(Json::Array(content.collect()), cx);
            }
            _ => {}
        }
    }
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
