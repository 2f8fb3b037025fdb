//! Threads that Codex made from another agent's session. Only its list of imports says from which.

use serde::{Deserialize, Serialize};

use crate::{agents::context::Context, disk, json::Json, paths};

pub(super) const FILE_NAME: &str = "external_agent_session_imports.json";

/// The reply with which Codex ends what it imported.
pub(super) const END_MARK: &str = "<EXTERNAL SESSION IMPORTED>";

/// Whose history is being read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum History {
    /// There has been no message or turn yet.
    #[default]
    Undecided,
    Imported,
    Own,
}

impl History {
    /// Takes the next record. Most threads start a turn of their own before any message, and so
    /// never depend on the list.
    pub(super) fn read(&mut self, kind: &str, payload: &Json<'_>, cx: &mut Context<'_, '_>) {
        if *self == Self::Own {
            return;
        }
        match (kind, payload["type"].str()) {
            (_, "task_started") if payload["turn_id"].str().starts_with("external-import-") => {}
            ("turn_context", _) | (_, "task_started") => *self = Self::Own,
            (_, "message" | "user_message" | "item_completed") if *self == Self::Undecided => {
                let origin = origin(cx);
                cx.header().note_origin(origin.as_deref());
                *self = if origin.is_some() { Self::Imported } else { Self::Own };
            }
            _ => {}
        }
    }
}

/// The id of the session that the thread was imported from.
fn origin(cx: &mut Context<'_, '_>) -> Option<String> {
    let list = cx.read_side(&super::in_home(cx.path, FILE_NAME)?, true)?;
    let id = &cx.header().id;
    let list = list.contains(id).then(|| Json::parse(&list))??;
    let import = list["records"].items().iter().rfind(|it| it["imported_thread_id"].str() == id)?;
    Some(disk::stem(paths::file_name(import["source_path"].filled()?).as_ref()))
}
