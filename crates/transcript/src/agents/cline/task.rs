//! A task of Cline's editor extension, or of a fork of that: `tasks/ID/api_conversation_history.json`.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::messages::Conversation;
use crate::{
    agent::Agent,
    agents::{context::Context, harness::Element, place::Placement},
    disk::{self, folder_name},
    event::usage::Usage,
    json::Json,
    time::Timestamp,
};

/// The names of a task's messages, the older last.
pub(super) const FILE_NAMES: [&str; 2] = ["api_conversation_history.json", "claude_messages.json"];

/// Cline's list of all its tasks.
pub(super) const LEDGER: &str = "taskHistory.json";

pub(in crate::agents) fn is_named(path: &Path) -> bool {
    let stem = disk::stem(path);
    FILE_NAMES.iter().any(|name| name.strip_suffix(".json") == Some(&stem))
}

/// The extension that wrote `record`, if that is a task. They write the same, so it goes by the
/// folder, or else by the id: Cline's is a number.
pub(in crate::agents) fn writer_of(record: &Json<'_>, path: &Path) -> Option<Agent> {
    let Json::Array(messages) = record else { return None };
    let by_folder = |name: &str| match name {
        "kilocode.kilo-code" | ".kilocode" => Some(Agent::Kilo),
        "rooveterinaryinc.roo-cline" | ".vscode-mock" | "roo" => Some(Agent::Roo),
        "saoudrizwan.claude-dev" | ".cline" => Some(Agent::Cline),
        _ => None,
    };
    let by_id = || {
        if folder_name(path, 1).is_some_and(|id| id.len() == 36) {
            Agent::Roo
        } else {
            Agent::Cline
        }
    };
    let is_task =
        is_named(path) && messages.iter().any(|message| message["role"].filled().is_some());
    is_task
        .then(|| path.iter().rev().find_map(|step| by_folder(step.to_str()?)).unwrap_or_else(by_id))
}

pub(in crate::agents) fn read<'a>(messages: Json<'a>, cx: &mut Context<'_, 'a>) {
    let (id, messages) = (folder_name(cx.path, 1).unwrap_or_default(), messages.into_items());
    id.clone_into(&mut cx.header().id);
    let text = cx.read_side("history_item.json", true).unwrap_or_default();
    let item = Json::parse(&text).unwrap_or_default();
    cx.header().parent = item["parentTaskId"].filled().map(str::to_owned);
    let stated = || messages.iter().find_map(super::messages::folder_in);
    let folder = item["workspace"]
        .filled()
        .map(str::to_owned)
        .or_else(stated)
        .or_else(|| listed_folder(id, cx));
    cx.set_cwd(folder.as_deref());

    let told = messages
        .iter()
        .rev()
        .flat_map(|message| message["content"].items())
        .map(|block| block["text"].str());
    let model = told
        .filter(|text| text.starts_with("<environment_details>"))
        .find_map(|text| Element::find(text, "model"));
    let model = model.map(|model| model.content.to_owned()).unwrap_or_default();
    let has_times = messages.first().is_some_and(|message| !message["ts"].is_null());
    let times = if has_times { HashMap::default() } else { times_shown(cx) };
    let started = id.parse().ok().filter(|_| id.len() == 13).and_then(Timestamp::from_millis);
    let (mut conversation, mut time) =
        (Conversation::default(), started.or(Timestamp::from_json(&item["ts"])));
    for (message, nth) in messages.into_iter().zip(0..) {
        time = Timestamp::from_json(&message["ts"]).or(times.get(&nth).copied()).or(time);
        // The copy that Cline's newer store makes of a task has no times, and must get the same ids.
        conversation.read(message, time, None, cx);
    }
    // Roo Code has only the task's total, and names the model only to the model.
    let total = Usage::read(&model, &item, ["tokensIn", "tokensOut", "cacheReads", "cacheWrites"]);
    cx.spend(total.less_cached().costing(&item["totalCost"]));
}

/// The folder in Cline's list of tasks. That changes with every turn of any task, and each that
/// consults it is then read again, so this comes last.
fn listed_folder(id: &str, cx: &mut Context<'_, '_>) -> Option<String> {
    let text = cx.read_side(&format!("../../state/{LEDGER}"), true)?;
    let list = Json::parse(&text)?;
    let task = list.items().iter().find(|task| task["id"].str() == id)?;
    task["cwdOnTaskInitialization"].filled().map(str::to_owned)
}

/// When each request was sent, by the index of its message, from what the editor showed.
fn times_shown(cx: &mut Context<'_, '_>) -> HashMap<i64, Timestamp> {
    let text = cx.read_side("ui_messages.json", true).unwrap_or_default();
    let shown = Json::parse(&text).unwrap_or_default();
    let requests = shown.items().iter().filter(|entry| entry["say"].str() == "api_req_started");
    let time = |(request, nth): (&Json<'_>, i64)| {
        let index = request["conversationHistoryIndex"]
            .as_i64()
            .map_or(2 * nth, |last| last.saturating_add(1));
        Some((index, Timestamp::from_json(&request["ts"])?))
    };
    requests.zip(0..).filter_map(time).collect()
}

pub(in crate::agents) fn place(session: &Placement<'_>) -> PathBuf {
    Path::new(session.key.id).join(&*session.file_name())
}
