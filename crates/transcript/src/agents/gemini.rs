//! Gemini CLI: a change log, in which a later record replaces or drops earlier messages. Older
//! files are one document. Either way no message is final before the end of the file.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    blocks,
    context::Context,
    format::Format,
    place::Placement,
    profile::{Outputs, Profile, Storage, Worktrees, home_folder},
};
use crate::{
    event::Body,
    file::folder_name,
    json::Json,
    side::{self, SideCache},
    time::Timestamp,
};

pub(super) const PROFILE: Profile = Profile {
    outputs: Some(Outputs {
        name: "tool-outputs",
        of_session: |key| {
            Some(format!("{}tool-outputs/session-{}", project_folder(key.parent), key.id))
        },
    }),
    storage_of: |name| {
        (name.starts_with(b"session-") && name.ends_with(b".json")).then_some(Storage::Document)
    },
    worktrees: Some(Worktrees::Inside(".gemini/worktrees")),
    ..Profile::new(
        || vec![home_folder("GEMINI_CLI_HOME", "", ".gemini/tmp")],
        ["gemini", "--resume"],
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Gemini {
    has_header: bool,
    #[serde(skip)]
    messages: Vec<Json<'static>>,
    /// How many messages precede the last resumption or compression. A list of messages written
    /// after that has only what the model still sees, so it must not remove these.
    #[serde(skip)]
    n_sealed: usize,
    /// The index in `messages` of each id.
    #[serde(skip)]
    places: HashMap<String, usize>,
}

impl Format for Gemini {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        (record["sessionId"].filled().is_some() && !record["projectHash"].is_null())
            || record["$set"].is_object()
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        if let Some(id) = record["$rewindTo"].filled() {
            self.truncate(self.places.get(id).copied().unwrap_or(usize::MAX));
        } else if record["$set"].is_object() {
            self.update(record.take("$set"), cx);
        } else if let Some(id) = record["sessionId"].filled() {
            if !std::mem::replace(&mut self.has_header, true) {
                cx.header().id = id.to_owned();
                cx.header().note_time(Timestamp::from_json(&record["startTime"]));
                if record["kind"].str() == "subagent" {
                    cx.header().parent = folder_name(cx.path, 1).map(str::to_owned);
                }
            }
            self.n_sealed = self.messages.len();
            self.update(record, cx);
        } else {
            self.upsert(record);
        }
    }

    /// A later record can replace an earlier one.
    fn can_resume(&self) -> bool {
        false
    }

    fn finish(&mut self, cx: &mut Context<'_, '_>, _: &mut SideCache) {
        let project = project_folder(cx.carried.header.parent.as_deref());
        let root = cx.read_side(&format!("{project}.project_root"), true);
        cx.set_cwd(root.as_deref().map(str::trim).filter(|root| !root.is_empty()));
        self.places.clear();
        for message in self.messages.drain(..) {
            read_message(message, project, cx);
        }
    }
}

impl Gemini {
    fn update(&mut self, mut fields: Json<'_>, cx: &mut Context<'_, '_>) {
        cx.header().note_title(fields["summary"].as_str());
        if let Json::Array(messages) = fields.take("messages") {
            let is_compressed =
                messages.iter().any(|message| is_snapshot(&message["content"].flattened()));
            self.n_sealed = if is_compressed {
                self.messages.len()
            } else {
                self.n_sealed.min(self.messages.len())
            };
            self.truncate(self.n_sealed);
            messages.into_iter().for_each(|message| self.upsert(message));
        }
    }

    fn upsert(&mut self, message: Json<'_>) {
        let Some(id) = message["id"].filled() else { return };
        let place = *self.places.entry(id.to_owned()).or_insert(self.messages.len());
        match self.messages.get_mut(place) {
            Some(earlier) => *earlier = message.into_owned(),
            None => self.messages.push(message.into_owned()),
        }
    }

    fn truncate(&mut self, len: usize) {
        for message in self.messages.drain(len.min(self.messages.len())..) {
            self.places.remove(message["id"].str());
        }
    }
}

/// The way from a transcript's folder to its project's.
fn project_folder(parent: Option<&str>) -> &'static str {
    if parent.is_some() { "../../" } else { "../" }
}

/// Whether this is the summary that a compression leaves.
fn is_snapshot(text: &str) -> bool {
    ["<state_snapshot>", "<scratchpad>"].iter().any(|tag| text.trim_start().starts_with(tag))
}

fn read_message<'a>(mut message: Json<'a>, project: &str, cx: &mut Context<'_, 'a>) {
    cx.begin_record(&message, "id");
    // The files that a prompt names with `@` are in `content`, and not in `displayContent`.
    let shown = if message["displayContent"].is_null() { "content" } else { "displayContent" };
    let text = blocks::text_of(message.take(shown), "\n");
    match message["type"].str() {
        "user" if text.starts_with("<session_context>") || text.starts_with("<hook_context>") => {}
        "user" if is_snapshot(&text) => cx.emit(Body::Summary(text)),
        "user" => cx.user(text),
        "gemini" => {
            for thought in message["thoughts"].items() {
                let text =
                    format!("{}\n{}", thought["subject"].str(), thought["description"].str());
                cx.emit(Body::Thinking(text.trim().to_owned().into()));
            }
            cx.emit(Body::Reply(text));
            for call in message.take("toolCalls").into_items() {
                read_call(call, project, cx);
            }
        }
        _ => {}
    }
}

fn read_call<'a>(mut call: Json<'a>, project: &str, cx: &mut Context<'_, 'a>) {
    let id = call.take_text("id");
    cx.call(id.clone(), call.take_text("name"), call.take("args"));
    let mut first_part = call.take("result").into_items().into_iter().next().unwrap_or_default();
    let response = first_part.take("functionResponse").take("response");
    let (status, mut text) = blocks::function_response(response, call["status"].str());

    let folder = format!("session-{}", cx.header().id);
    let recorded =
        text.split_once("For full output see: ").and_then(|(_, rest)| rest.lines().next());
    if let Some(name) = recorded.and_then(|path| side::name_within(path, ["tool-outputs", &folder]))
        && let Some(output) = cx.read_side(&format!("{project}tool-outputs/{folder}/{name}"), true)
    {
        text = output.into();
    }
    cx.result(id, status, text);
}

/// Gemini CLI names a project's folder itself, and knows it again by the `.project_root` there.
fn place(session: &Placement<'_>) -> PathBuf {
    session.tail_from("chats", 1).unwrap_or_else(|| {
        let project = session.slug(|c| c.is_ascii_alphanumeric());
        [&*project, "chats"]
            .into_iter()
            .chain(session.key.parent)
            .chain([&*session.file_name()])
            .collect()
    })
}
