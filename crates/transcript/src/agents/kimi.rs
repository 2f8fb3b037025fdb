//! Kimi Code: a log for each agent of a session, at `SESSION/agents/AGENT/wire.jsonl`.
//!
//! Undoing and clearing only change what the model sees from then on, so they are passed over.

use std::{
    borrow::Cow,
    mem,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    blocks::text_of,
    context::Context,
    format::Format,
    harness::{Harness, Role},
    place::Placement,
    profile::{Profile, home_folder},
};
use crate::{
    dialect::Dialect,
    disk::folder_name,
    event::usage::Usage,
    event::{Body, CallStatus, UserMessage},
    json::Json,
    time::Timestamp,
};

pub(super) const PROFILE: Profile = Profile {
    harness: Harness {
        elements: &[
            (Role::After('!'), &["bash-input"]),
            (Role::Output, &["bash-stderr", "bash-stdout"]),
            (Role::Context, &["git-context"]),
        ],
        ..Harness::PLAIN
    },
    ..Profile::new(
        || vec![home_folder("KIMI_CODE_HOME", ".kimi-code", "sessions")],
        Some(["kimi", "--session"]),
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Kimi {
    has_header: bool,
    /// Whether this sub-agent is a fork, and still repeats its origin's messages.
    is_copying: bool,
    /// When the turn began. All the turns of an imported session have one time.
    turn: Option<String>,
    /// The origins of the turn's inputs that a message has yet to repeat.
    echoed: Vec<String>,
}

impl Format for Kimi {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        match record["type"].str() {
            "metadata" => {
                record["protocol_version"].filled().is_some() && !record["created_at"].is_null()
            }
            kind => matches!(kind, "turn.prompt" | "context.append_message"),
        }
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        if !mem::replace(&mut self.has_header, true) {
            self.is_copying = read_state(cx);
        }
        // Its tool runs Git Bash there.
        cx.windows_shell = Some(Dialect::Posix);
        cx.begin(None, Timestamp::from_json(&record["time"]));
        match &*record.take_text("type") {
            "profile.bind" | "config.update" => {
                cx.set_cwd(record["environmentDisclosure"]["cwd"].filled())
            }
            kind @ ("turn.prompt" | "turn.steer") => {
                self.is_copying = false;
                let time = record["time"].flattened().to_string();
                if self.turn.as_ref() != Some(&time) {
                    cx.enter_turn(self.turn.insert(time));
                }
                self.echoed.retain(|_| kind == "turn.steer");
                self.echoed.push(origin_of(&record).to_owned());
                read_input(record.take("input"), &record, kind == "turn.steer", cx);
            }
            "context.append_message" if self.is_copying => {}
            "context.append_message" => self.read_message(record.take("message"), cx),
            "context.append_loop_event" => read_event(record.take("event"), cx),
            "usage.record" => {
                let keys = ["inputOther", "output", "inputCacheRead", "inputCacheCreation"];
                cx.spend(Usage::read(record["model"].str(), &record["usage"], keys));
            }
            "context.apply_compaction" => {
                let mut summary = record.take("summary");
                let content = if summary.is_object() { summary.take("content") } else { summary };
                cx.emit(Body::Summary(text_of(content, "\n")));
            }
            _ => {}
        }
    }
}

impl Kimi {
    /// Only history that was copied or imported has other roles than the user's here.
    fn read_message<'a>(&mut self, mut message: Json<'a>, cx: &mut Context<'_, 'a>) {
        let content = message.take("content");
        match message["role"].str() {
            "user" => match self.echoed.iter().position(|origin| origin == origin_of(&message)) {
                Some(at) => drop(self.echoed.remove(at)),
                None => read_input(content, &message, false, cx),
            },
            "assistant" => {
                content.into_items().into_iter().for_each(|part| read_part(part, cx));
                for mut call in message.take("toolCalls").into_items() {
                    let id = call.take_text("id");
                    // Protocol 1.0, in which sessions are imported, nests the rest.
                    let mut call =
                        if call["function"].is_object() { call.take("function") } else { call };
                    cx.call(id, call.take_text("name"), call.take("arguments"));
                }
            }
            "tool" => read_result(message.take_text("toolCallId"), content, &message, cx),
            _ => {}
        }
    }
}

/// Returns whether the agent is a fork of another in its session.
fn read_state(cx: &mut Context<'_, '_>) -> bool {
    let (Some(agent), Some("agents"), Some(session)) =
        (folder_name(cx.path, 1), folder_name(cx.path, 2), folder_name(cx.path, 3))
    else {
        return false;
    };
    let text = cx.read_side("../../state.json", true).unwrap_or_default();
    let state = Json::parse(&text).unwrap_or_default();
    cx.set_cwd(state["cwd"].filled().or(state["workDir"].filled()));
    let header = cx.header();
    if agent == "main" {
        header.id = session.to_owned();
        header.note_time(Timestamp::from_json(&state["createdAt"]));
        header.note_title(state["title"].filled().filter(|&title| title != "New Session"));
        header.note_origin(state["forkedFrom"].filled());
    } else {
        (header.id, header.parent) = (agent.to_owned(), Some(session.to_owned()));
        let spawner = state["agents"][agent]["labels"]["parentAgentId"].filled();
        header.spawner = spawner.filter(|&id| id != "main").map(str::to_owned);
    }
    state["agents"][agent]["forkedFrom"].filled().is_some()
}

fn origin_of<'j>(record: &'j Json<'_>) -> &'j str {
    record["origin"]["kind"].filled().unwrap_or("user")
}

fn read_input<'a>(parts: Json<'a>, record: &Json<'_>, queued: bool, cx: &mut Context<'_, 'a>) {
    let origin = &record["origin"];
    // Each skill that a prompt names is put before it.
    let typed = parts.into_items().into_iter().skip(origin["skillActivations"].items().len());
    let text = text_of(Json::Array(typed.collect()), "\n");
    let command =
        |name, arguments| Cow::from(format!("/{} {}", origin[name].str(), origin[arguments].str()));
    let typed = match (origin_of(record), origin["trigger"].str()) {
        ("user" | "shell_command", _) => text,
        ("skill_activation", "user-slash") => command("skillName", "skillArgs"),
        ("plugin_command", _) => command("commandName", "commandArgs"),
        ("system_trigger", _) if origin["name"].str() == "subagent" => {
            return cx.relayed(UserMessage::new(text));
        }
        ("task" | "cron_job", _) => return cx.relayed(UserMessage::new(text)),
        ("compaction_summary", _) => return cx.emit(Body::Summary(text)),
        _ => return cx.injected(text),
    };
    cx.message(UserMessage { queued, ..UserMessage::new(typed) });
}

fn read_event<'a>(mut event: Json<'a>, cx: &mut Context<'_, 'a>) {
    let id = event.take_text("toolCallId");
    match &*event.take_text("type") {
        "content.part" => read_part(event.take("part"), cx),
        "tool.call" => cx.call(id, event.take_text("name"), event.take("args")),
        "tool.result" => {
            let mut result = event.take("result");
            read_result(id, result.take("output"), &result, cx);
        }
        _ => {}
    }
}

fn read_part<'a>(mut part: Json<'a>, cx: &mut Context<'_, 'a>) {
    cx.emit(Body::Thinking(part.take_text("think")));
    cx.emit(Body::Reply(text_of(part, "")));
}

/// What follows `Tool "NAME" ` in the result of a call that was not allowed.
const DENIALS: [&str; 4] = ["was not run", "was denied", "needs approval", "is disabled"];

fn read_result<'a>(
    id: Cow<'a, str>,
    output: Json<'a>,
    result: &Json<'_>,
    cx: &mut Context<'_, 'a>,
) {
    let text = text_of(output, "\n");
    let about_tool = text.strip_prefix("Tool \"").and_then(|rest| rest.split_once("\" "));
    // Only its text tells how an imported call ended.
    let status = if text.starts_with("<system>ERROR: The tool call is rejected") {
        CallStatus::Refused
    } else if text.starts_with("[tool result unavailable") {
        CallStatus::Running
    } else if !result["isError"].is_true() && !text.starts_with("<system>ERROR") {
        // A command goes on in the background if it is asked to, or takes too long.
        let is_running = text.starts_with("task_id: ") && text.contains("\nstatus: running\n");
        if is_running { CallStatus::Running } else { CallStatus::Ok }
    } else if about_tool.is_some_and(|(_, said)| DENIALS.iter().any(|it| said.starts_with(it))) {
        CallStatus::Refused
    } else if text.starts_with("The user manually interrupted")
        || ["Interrupted by user", "Session closed"].iter().any(|it| text.ends_with(it))
    {
        CallStatus::Running
    } else {
        CallStatus::Failed
    };
    cx.result(id, status, text);
}

fn place(session: &Placement<'_>) -> PathBuf {
    let (id, agent) =
        session.key.parent.map_or((session.key.id, "main"), |parent| (parent, session.key.id));
    session
        .tail_from("agents", 2)
        .unwrap_or_else(|| ["-", id, "agents", agent, "wire.jsonl"].iter().collect())
}
