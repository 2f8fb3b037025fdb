//! Claude Desktop, which gives each Cowork session a Claude Code folder of its own:
//!
//! ```text
//! local-agent-mode-sessions/ACCOUNT/ORGANISATION/local_ID.json
//! local-agent-mode-sessions/ACCOUNT/ORGANISATION/local_ID/.claude/projects/SLUG/SESSION.jsonl
//! ```

use std::path::{Path, PathBuf};

use crate::{
    agents::{
        context::Context,
        fence::Fence,
        profile::{application_folder, variable},
    },
    disk::folder_name,
    json::Json,
};

const FOLDER: &str = "local-agent-mode-sessions";

/// Beside the transcripts lie the user's own files, and an audit log that repeats the conversation.
pub(super) const FENCE: Fence = Fence {
    gate: &[FOLDER],
    routes: &[
        &["*", "*", "*", ".claude", "projects"],
        &["*", "*", "agent", "*", ".claude", "projects"],
    ],
};

/// A session's record also has the settings of its MCP servers, with their keys.
pub(super) const RECORDS: &str = "local_*";

pub(super) fn homes() -> impl Iterator<Item = Option<PathBuf>> {
    let usual = ["Claude", "Claude-3p"].map(|name| Some(application_folder()?.join(name)));
    let local = [r"Packages\Claude_pzs8sxrjxfjjc\LocalCache\Roaming\Claude", "Claude-3p"]
        .map(|inner| Some(cfg!(windows).then(|| variable("LOCALAPPDATA"))??.join(inner)));
    usual.into_iter().chain(local).map(|folder| Some(folder?.join(FOLDER)))
}

/// The path from a transcript's folder to its session's record, if the session is Cowork's.
pub(super) fn record_of(transcript: &Path) -> Option<String> {
    let level = transcript.ancestors().position(|folder| folder.ends_with(".claude"))? + 1;
    let session = folder_name(transcript, level).filter(|name| name.starts_with("local_"))?;
    transcript
        .iter()
        .any(|step| step == FOLDER)
        .then(|| format!("{}{session}.json", "../".repeat(level)))
}

/// Takes the title and the folders from the session's record. The transcript's own folder is only
/// a scratch one, or lies in a virtual machine.
pub(super) fn describe(cx: &mut Context<'_, '_>) {
    let Some(text) = record_of(cx.path).and_then(|record| cx.read_side(&record, false)) else {
        return;
    };
    let record = Json::parse(&text).unwrap_or_default();
    for folder in record["userSelectedFolders"].items().iter().rev() {
        cx.settle_in(folder.filled().map(str::to_owned));
    }
    if cx.header().parent.is_none() {
        cx.header().side_title = record["title"].filled().map(str::to_owned);
    }
}
