//! GitHub Copilot Chat in VS Code, which records a chat in up to three forms: as one document, as a
//! log of changes that builds that document, and as events like Copilot CLI's, which lack results.

mod log;
mod request;
mod tools;

use std::{
    mem,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use self::log::Log;
use super::{
    context::Context, copilot::Copilot, editors, fence::Fence, format::Format, place::Placement,
    profile::Profile,
};
use crate::{disk::folder_name, event::form::Form, json::Json, side::SideCache, time::Timestamp};

const EXTENSION: &str = "GitHub.copilot-chat";

pub(super) const PROFILE: Profile = Profile {
    in_editors: &[
        "workspaceStorage",
        "globalStorage/emptyWindowChatSessions",
        "globalStorage/transferredChatSessions",
    ],
    // Every extension keeps its caches there.
    fence: Some(Fence {
        gate: &["workspaceStorage"],
        routes: &[&["*", "chatSessions"], &["*", EXTENSION, "transcripts"]],
    }),
    is_transcript: |folder, name| {
        name.ends_with(b".json") && (folder == b"chatSessions" || folder.ends_with(b"ChatSessions"))
    },
    ..Profile::new(Vec::new, None, place)
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct VsCode {
    has_records: bool,
    events: Copilot,
    #[serde(skip)]
    log: Log,
}

fn is_chat(state: &Json<'_>) -> bool {
    matches!(state["requests"], Json::Array(_))
        && ["sessionId", "responderUsername", "initialLocation"]
            .iter()
            .any(|&key| !state[key].is_null())
}

impl Format for VsCode {
    fn recognises(record: &Json<'_>, path: &Path) -> bool {
        let is_editors = || {
            folder_name(path, 2).is_some_and(|name| name.eq_ignore_ascii_case(EXTENSION))
                || !record["data"].probe("vscodeVersion").is_null()
        };
        is_chat(record)
            || (record["kind"].as_i64() == Some(0) && is_chat(&record["v"]))
            || (Copilot::recognises(record, path) && is_editors())
    }

    fn read<'a>(&mut self, record: Json<'a>, cx: &mut Context<'_, 'a>) {
        let is_event = record["type"].filled().is_some();
        if !mem::replace(&mut self.has_records, true) {
            let workspace = if is_event { "../../workspace.json" } else { "../workspace.json" };
            let text = cx.read_side(workspace, true).unwrap_or_default();
            cx.set_cwd(editors::workspace_folder(&text).as_deref());
        }
        if is_event {
            cx.header().form = Form::Abridged;
            self.events.read(record, cx);
        } else {
            self.log.apply(record.into_owned());
        }
    }

    /// Only the end of the file tells whether anything was asked.
    fn has_final_id(&self) -> bool {
        false
    }

    /// A later change can replace any request.
    fn can_resume(&self) -> bool {
        false
    }

    fn finish(&mut self, cx: &mut Context<'_, '_>, _: &mut SideCache) {
        if cx.header().form == Form::Abridged {
            return;
        }
        let (chat, requests) = mem::take(&mut self.log).finish();
        cx.set_cwd(editors::path_of(&chat["workingDirectory"]).as_deref());
        let header = cx.header();
        // The editor saves a chat whose panel was merely opened.
        header.agent.take_if(|_| requests.is_empty());
        if let Some(id) = chat["sessionId"].filled() {
            header.id = id.to_owned();
        }
        header.note_time(Timestamp::from_json(&chat["creationDate"]));
        header.note_title(chat["customTitle"].filled().or(chat["computedTitle"].filled()));
        requests.into_iter().for_each(|request| request::read(request, cx));
    }
}

fn place(session: &Placement<'_>) -> PathBuf {
    let unknown = || Path::new("no-workspace/chatSessions").join(&*session.file_name());
    session
        .tail_from("chatSessions", 1)
        .or_else(|| session.tail_from(EXTENSION, 1))
        .unwrap_or_else(unknown)
}
