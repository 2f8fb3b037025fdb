//! OpenCode: messages and their parts in one database, each updated in place.

pub(super) mod database;

use std::{borrow::Borrow, path::Path};

use serde::{Deserialize, Serialize};

use self::database::Database;
use super::{blocks, context::Context, format::Format, harness::Harness, profile::Profile};
use crate::{
    agent::Agent,
    dialect::Dialect,
    event::usage::Usage,
    event::{Body, CallStatus},
    json::Json,
    time::Timestamp,
};

static DATABASE: Database = Database::new(Agent::OpenCode, "OPENCODE_DB");

pub(super) const PROFILE: Profile = Profile {
    containers: &[&DATABASE],
    harness: Harness {
        request_in: |text| {
            text.strip_prefix("You are a subagent spawned by another session.\n")
                .unwrap_or(text)
                .into()
        },
        ..Harness::PLAIN
    },
    // The root is the database itself, since its folder also holds whole repositories.
    ..Profile::new(
        || vec![DATABASE.path()],
        Some(["opencode", "--session"]),
        |session| (*session.file_name()).into(),
    )
};

/// The message that the next parts belong to.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct OpenCode {
    author: Author,
    created: Option<i64>,
    /// Whether Kilo Code copied it from a task of its extension.
    is_imported: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
enum Author {
    User,
    #[default]
    Assistant,
    /// The assistant, summing up the history so far.
    Summariser,
}

impl Format for OpenCode {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        matches!(record["opencode"].str(), "session" | "message")
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        // Its tool is called `bash` whatever the shell.
        cx.windows_shell = Some(Dialect::PowerShell);
        let data = record.take("data").unwrapped();
        match record["opencode"].str() {
            "session" => read_session(&record, cx),
            "message" => {
                self.is_imported = record["id"].str().starts_with("msg_migrated_");
                self.read_message(record["type"].str(), data, cx);
            }
            "part" => self.read_part(data, cx),
            _ => {}
        }
    }
}

fn read_session(record: &Json<'_>, cx: &mut Context<'_, '_>) {
    cx.begin(None, Timestamp::from_json(&record["created"]));
    cx.set_cwd(record["directory"].filled());
    let header = cx.header();
    if let Some(id) = record["id"].filled() {
        header.id = id.to_owned();
    }
    header.parent = record["parent"].filled().map(str::to_owned);
    header.note_origin(record["origin"].filled());
    // These stand in until a model has written a title.
    let is_title = |title: &&str| {
        !["New session - ", "Child session - "].iter().any(|start| title.starts_with(start))
    };
    header.note_title(record["title"].filled().filter(is_title));
}

impl OpenCode {
    /// `kind` is empty in version 1, whose messages have all their text in parts.
    fn read_message<'a>(&mut self, kind: &str, mut message: Json<'a>, cx: &mut Context<'_, 'a>) {
        self.created = message["time"]["created"].as_i64();
        self.author = match message["role"].str() {
            "user" => Author::User,
            _ if message["summary"].is_true() => Author::Summariser,
            _ => Author::Assistant,
        };
        // A fork gives the messages that it copies new ids, but keeps their times.
        let turn = self.created.unwrap_or_default().to_string();
        cx.enter_turn(&turn);
        self.begin(&Json::Null, cx);
        cx.set_cwd(message["path"]["cwd"].filled().or(message["location"]["directory"].filled()));
        match kind {
            "user" => cx.user(message.take_text("text")),
            "synthetic" => cx.injected(message.take_text("text")),
            "compaction" => cx.emit(Body::Summary(message.take_text("summary"))),
            "assistant" => {
                let parts = message.take("content").into_items();
                parts.into_iter().for_each(|part| self.read_part(part, cx));
            }
            "shell" => {
                let id = format!("user-shell/{turn}");
                let input = Json::object([("command", message.take("command"))]);
                cx.call(id.clone().into(), "shell".into(), input);
                if let Some(exit) = message["exit"].as_i64() {
                    let status = if exit == 0 { CallStatus::Ok } else { CallStatus::Failed };
                    cx.result(id.into(), status, message.take("output").take_text("output"));
                }
            }
            _ => {}
        }
        let (tokens, model) =
            (&message["tokens"], either(&message["modelID"], &message["model"]["id"]).str());
        let usage = Usage {
            cache_read: tokens["cache"]["read"].count(),
            cache_write: tokens["cache"]["write"].count(),
            ..Usage::read(model, tokens, ["input", "output", "", ""])
        };
        cx.spend(usage.plus_reasoning(&tokens["reasoning"]).costing(&message["cost"]));
    }

    fn read_part<'a>(&self, mut part: Json<'a>, cx: &mut Context<'_, 'a>) {
        self.begin(&Json::Null, cx);
        match (&*part.take_text("type"), &self.author) {
            ("text", Author::User) if part["synthetic"].is_true() => {
                cx.injected(part.take_text("text"))
            }
            // A plugin shows these to the user, and the model never sees them.
            ("text", Author::User) if part["ignored"].is_true() => {
                cx.notice(part.take_text("text"))
            }
            ("text", Author::User) => cx.user(part.take_text("text")),
            ("text", Author::Assistant) => cx.emit(Body::Reply(part.take_text("text"))),
            ("text", Author::Summariser) => cx.emit(Body::Summary(part.take_text("text"))),
            ("reasoning", _) => cx.emit(Body::Thinking(part.take_text("text"))),
            ("subtask", _) => cx.user(part.take_text("prompt")),
            ("file", _) => cx.mention(part.take("source").take_text("path")),
            ("tool", _) => self.read_tool(part, cx),
            _ => {}
        }
    }

    /// One part holds a call and, once that has ended, its result.
    fn read_tool<'a>(&self, mut part: Json<'a>, cx: &mut Context<'_, 'a>) {
        let mut state = part.take("state");
        // The model is still writing the arguments.
        if matches!(state["status"].str(), "pending" | "streaming") {
            return;
        }
        let id = either(part.take("callID"), part.take("id"));
        let name = either(part.take("tool"), part.take("name"));
        let (id, name) = (blocks::text_of(id, ""), blocks::text_of(name, ""));
        self.begin(either(&state["time"]["start"], &part["time"]["created"]), cx);
        // This tool stands in for a call that could not be made.
        let is_invalid = name == "invalid";
        cx.call(id.clone(), name, state.take("input"));

        let (status, text) = match &*state.take_text("status") {
            "completed" => {
                let output = either(state.take("output"), state.take("content"));
                let status =
                    if is_invalid { CallStatus::Failed } else { completion(&state["metadata"]) };
                (status, blocks::text_of(output, "\n"))
            }
            "error" => {
                let mut error = state.take("error");
                let is_denial = error["type"].str().starts_with("permission");
                let text = blocks::text_of(either(error.take("message"), error), "");
                let status = if is_denial || DENIALS.iter().any(|it| text.starts_with(it)) {
                    CallStatus::Refused
                } else if state["metadata"]["interrupted"].is_true() {
                    CallStatus::Running
                } else {
                    CallStatus::Failed
                };
                (status, text)
            }
            _ => return,
        };
        self.begin(either(&state["time"]["end"], &part["time"]["completed"]), cx);
        cx.result(id, status, text);
    }

    /// Starts a record at `time`, or else at its message's.
    fn begin(&self, time: &Json<'_>, cx: &mut Context<'_, '_>) {
        cx.begin(None, time.as_i64().or(self.created).and_then(Timestamp::from_millis));
        cx.inherited = self.is_imported;
    }
}

/// How version 1 begins the error of a call that the user, or a rule of theirs, did not allow.
const DENIALS: [&str; 2] = ["The user rejected permission", "The user has specified a rule"];

/// A shell command is a completed call however it ends. One that was killed has a null exit code.
fn completion(metadata: &Json<'_>) -> CallStatus {
    let exit = metadata.members().into_iter().find(|&(key, _)| key == "exit");
    match exit.map(|(_, code)| code.as_i64()) {
        None | Some(Some(0)) => CallStatus::Ok,
        Some(Some(_)) => CallStatus::Failed,
        Some(None) => CallStatus::Running,
    }
}

/// Whichever of two fields is there, where versions differ in their names.
fn either<'a, T: Borrow<Json<'a>>>(first: T, second: T) -> T {
    if first.borrow().is_null() { second } else { first }
}
