//! Cline, which rewrites a session whole as one document. Its editor extension keeps a task as a list
//! of messages, and its newer store as an object beside a manifest.

mod calls;
mod harness;
mod messages;
mod results;
pub(super) mod task;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(super) use self::harness::HARNESS;
use self::messages::Conversation;
use super::{
    context::Context,
    format::Format,
    place::Placement,
    profile::{Profile, home_folder, variable},
    resume::only_in,
};
use crate::{
    agent::Agent,
    disk::{self, folder_name},
    json::Json,
    time::Timestamp,
};

const ENDING: &str = ".messages.json";

pub(super) const PROFILE: Profile = Profile {
    in_editors: &["globalStorage/saoudrizwan.claude-dev/tasks"],
    is_transcript: |_, name| {
        name.ends_with(ENDING.as_bytes()) || task::FILE_NAMES.iter().any(|it| name == it.as_bytes())
    },
    ledgers: &[task::LEDGER],
    obstacle: |id, path| task::is_named(path).then(|| only_in("its editor", id)),
    harness: HARNESS,
    ..Profile::new(homes, Some(["cline", "--id"]), place)
};

fn homes() -> Vec<Option<PathBuf>> {
    let data = variable("CLINE_DATA_DIR").or_else(|| home_folder("CLINE_DIR", ".cline", "data"));
    let inside = |name| Some(data.as_ref()?.join(name));
    vec![variable("CLINE_SESSION_DATA_DIR").or_else(|| inside("sessions")), inside("tasks")]
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cline;

impl Format for Cline {
    fn recognises(record: &Json<'_>, path: &Path) -> bool {
        task::writer_of(record, path) == Some(Agent::Cline)
            || (matches!(record["messages"], Json::Array(_))
                && matches!(record["agent"].str(), "lead" | "subagent" | "teammate"))
    }

    fn read<'a>(&mut self, mut session: Json<'a>, cx: &mut Context<'_, 'a>) {
        if !session.is_object() {
            return task::read(session, cx);
        }
        let stem = disk::stem(cx.path);
        let stem = stem.strip_suffix(".messages").unwrap_or(&stem);
        // A sub-agent's file lies in its parent's folder, and has no manifest.
        let parent = session["origin"]["parentThreadId"].filled().or(folder_name(cx.path, 1));
        let parent = parent.filter(|_| session["agent"].str() != "lead");
        let name = parent.and(folder_name(cx.path, 1)).unwrap_or(stem);
        let text = cx.read_side(&format!("{name}.json"), true).unwrap_or_default();
        let manifest = Json::parse(&text).unwrap_or_default();
        let stated = session["system_prompt"].str().split_once("Working Directory: ");
        let stated = stated.and_then(|(_, rest)| rest.lines().next());
        cx.set_cwd(manifest["cwd"].filled().or(manifest["workspace_root"].filled()).or(stated));

        let header = cx.header();
        session["sessionId"].filled().unwrap_or(stem).clone_into(&mut header.id);
        header.parent = parent.map(str::to_owned);
        if parent.is_none() {
            header.note_time(Timestamp::from_json(&manifest["started_at"]));
            header.note_title(manifest["metadata"]["title"].filled());
            header.note_origin(manifest["metadata"]["fork"]["forkedFromSessionId"].filled());
            header.is_unattended = matches!(manifest["interactive"], Json::Bool(false));
        }
        let mut conversation = Conversation::default();
        let mut messages = session.take("messages").into_items();
        let compaction = cx.read_side(&format!("{stem}.compaction.json"), true);
        insert_summary(&compaction.unwrap_or_default(), &mut messages);
        for message in messages {
            let time = Timestamp::from_json(&message["ts"]);
            conversation.read(message, time, time, cx);
        }
    }

    fn can_resume(&self) -> bool {
        false
    }
}

/// Compacting leaves the messages as they are. The latest summary is in a file of its own, with the
/// number of messages that the model had been sent by then.
fn insert_summary(compaction: &str, messages: &mut Vec<Json<'_>>) -> Option<()> {
    let mut compaction = Json::parse(compaction)?;
    let n_sent = usize::try_from(compaction["source_message_count"].as_i64()?).ok()?;
    let mut sent =
        messages.iter().enumerate().filter(|(_, it)| !it["metadata"]["displayOnly"].is_true());
    let (last, _) = sent.nth(n_sent.checked_sub(1)?)?;
    let mut kept = compaction.take("messages").into_items().into_iter();
    let mut summary = kept.find(|it| it["metadata"]["kind"].str() == "compaction_summary")?;
    let mut metadata = summary.take("metadata");
    // Older releases put the summary among the messages, and a later compaction may keep it.
    if messages.iter().all(|it| it["metadata"]["summary"].as_str() != metadata["summary"].as_str())
    {
        let (time, content) = (metadata.take("generatedAt"), summary.take("content"));
        let summary = Json::object([("ts", time), ("content", content), ("metadata", metadata)]);
        messages.insert(last + 1, summary.into_owned());
    }
    Some(())
}

fn place(session: &Placement<'_>) -> PathBuf {
    Path::new(session.key.parent.unwrap_or(session.key.id)).join(&*session.file_name())
}
