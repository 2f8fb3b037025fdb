//! Cursor: bare messages, with no ids, times, working directory or tool results.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    blocks,
    context::Context,
    format::Format,
    place::Placement,
    profile::{FolderHint, Profile, home_folder, name_above},
};
use crate::{disk::folder_name, json::Json};

pub(super) const PROFILE: Profile = Profile {
    folder_hint: |path| name_above(path, "agent-transcripts", 1).map(FolderHint::Slug),
    ..Profile::new(
        || vec![home_folder("CURSOR_DATA_DIR", ".cursor", "projects")],
        ["cursor-agent", "--resume"],
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cursor;

impl Format for Cursor {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        matches!(record["role"].str(), "user" | "assistant")
            && !record["message"]["content"].is_null()
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        cx.begin(None, None);
        if folder_name(cx.path, 1) == Some("subagents") {
            cx.header().parent = folder_name(cx.path, 2).map(str::to_owned);
        }
        let content = record.take("message").take("content");
        match record["role"].str() {
            "user" => {
                let text = blocks::text_of(content, "\n");
                let tagged = text
                    .split_once("<user_query>")
                    .and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
                let query = tagged.map(|(query, _)| query.trim().to_owned().into());
                cx.user(query.unwrap_or(text));
            }
            "assistant" => {
                // Cursor writes this in place of the model's reasoning.
                let mut content = content.into_items();
                content.retain(|block| block["text"].str() != "[REDACTED]");
                blocks::read_assistant(Json::Array(content), cx);
            }
            _ => {}
        }
    }
}

/// Cursor's transcripts name no folder, so only the original path tells the project.
fn place(session: &Placement<'_>) -> PathBuf {
    let unknown = || Path::new("-/agent-transcripts").join(&*session.file_name());
    session.tail_from("agent-transcripts", 1).unwrap_or_else(unknown)
}
