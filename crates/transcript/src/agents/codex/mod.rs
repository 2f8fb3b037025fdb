//! Codex CLI: what the model saw (`response_item`), interleaved with what the user saw
//! (`event_msg`, in a legacy and a paginated dialect). The oldest files have bare items.

mod calls;
mod imports;
mod output;
mod patches;
mod prompts;
mod scripts;
pub mod titles;
mod tokens;

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use self::{calls::Calls, imports::History, patches::Patches, prompts::Prompts};
use super::{
    blocks::text_of,
    context::Context,
    format::Format,
    place::Placement,
    profile::{Profile, Worktrees, home_folder},
    prompt_list,
};
use crate::{
    disk::{self, folder_name},
    event::Body,
    json::Json,
    side::{self, Listed, SideCache},
    time::Timestamp,
};

pub(super) const PROFILE: Profile = Profile {
    other_files: &[prompt_list::FILE_NAME, titles::FILE_NAME],
    ledgers: &[imports::FILE_NAME],
    obstacle: |id, path| {
        (folder_name(path, 1) == Some("archived_sessions"))
            .then(|| format!("codex has archived this session; run `codex unarchive {id}` first"))
    },
    worktrees: Some(Worktrees::Apart(".codex/worktrees")),
    harness: prompts::HARNESS,
    ..Profile::new(
        || {
            vec![
                home_folder("CODEX_HOME", ".codex", "sessions"),
                home_folder("CODEX_HOME", ".codex", "archived_sessions"),
                home_folder("CODEX_HOME", ".codex", prompt_list::FILE_NAME),
            ]
        },
        Some(["codex", "resume"]),
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Codex {
    has_meta: bool,
    /// Whether the thread is a fork or a sub-agent's, and so may open with a replay of another.
    is_derived: bool,
    scripts: scripts::Scripts,
    patches: Patches,
    /// The first ordinal of the thread's own work, if its header says.
    own_from: Option<i64>,
    /// Whether the current turn began before the thread did, if their ids tell.
    in_older_turn: Option<bool>,
    /// Whether the thread reviews another's request for approval. Its prompts only quote that one.
    is_review: bool,
    history: History,
    prompts: Prompts,
    /// How the last reply began, and whether an `event_msg` gave it. The other kind of record may
    /// repeat it.
    last_reply: Option<(String, bool)>,
    calls: Calls,
    tokens: tokens::Tokens,
}

impl Format for Codex {
    fn recognises(record: &Json<'_>, path: &Path) -> bool {
        match record["type"].str() {
            "session_meta" | "response_item" | "event_msg" => record["payload"].is_object(),
            "" if is_listed_prompt(record) => true,
            "" => {
                let has_header_keys =
                    record["id"].filled().is_some() && !record["timestamp"].is_null();
                let has_instructions =
                    record.members().iter().any(|&(key, _)| key == "instructions");
                has_header_keys && (has_instructions || disk::stem(path).starts_with("rollout-"))
            }
            _ => false,
        }
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        if !self.has_meta && is_listed_prompt(&record) {
            let time = record["ts"].as_i64().and_then(|seconds| seconds.checked_mul(1000));
            let text = record.take_text("text");
            return prompt_list::read(record["session_id"].str(), time, text, cx);
        }
        cx.begin(None, Timestamp::from_json(&record["timestamp"]));
        let payload = record.take("payload");
        if let Some(turn) =
            payload["turn_id"].filled().filter(|_| payload["type"].str() == "task_started")
        {
            cx.enter_turn(turn);
            self.in_older_turn = is_older(turn, &cx.header().id).filter(|_| self.is_derived);
        }
        // A migrated child counts its own work as replayed too, so the turn's age decides first.
        let before_own = self.own_from.zip(record["ordinal"].as_i64()).map(|(own, at)| at < own);
        cx.inherited = before_own != Some(false) && self.in_older_turn.or(before_own) == Some(true);
        if cx.inherited {
            let parent = cx.header().parent.clone();
            cx.header().note_origin(parent.as_deref());
        }
        self.history.read(record["type"].str(), &payload, cx);
        cx.inherited |= self.history == History::Imported;

        let began_at = payload["started_at_ms"].as_i64();
        match record["type"].str() {
            "session_meta" => self.read_meta(&payload, cx),
            "" if !self.has_meta => self.read_meta(&record, cx),
            "turn_context" => {
                cx.set_cwd(payload["cwd"].filled());
                self.tokens.read_turn_context(&payload);
            }
            "response_item" => self.read_item(payload, cx),
            "event_msg" => self.read_event(payload, cx),
            "compacted" => cx.emit(Body::Summary({ payload }.take_text("message"))),
            _ if payload.is_null() => self.read_item(record, cx),
            _ => {}
        }
        self.scripts.mark(cx.record_events(), began_at);
        self.patches.follow(cx);
    }

    fn finish(&mut self, cx: &mut Context<'_, '_>, cache: &mut SideCache) {
        let Some(relative) = in_home(cx.path, titles::FILE_NAME) else { return };
        let id = cx.header().id.clone();
        let listed = cx.look_up(&relative, &id, cache, |file| {
            let listed = |(id, title)| (id, Listed { title: Some(title), folder: None });
            Ok(side::read(file)?.lines().filter_map(titles::parse_line).map(listed).collect())
        });
        cx.header().side_title = listed.title;
    }
}

impl Codex {
    fn read_meta(&mut self, meta: &Json<'_>, cx: &mut Context<'_, '_>) {
        // A later header is the parent's, replayed.
        if std::mem::replace(&mut self.has_meta, true) {
            return cx.header().note_origin(meta["id"].filled().filter(|_| self.is_derived));
        }
        cx.set_cwd(meta["cwd"].filled());
        let header = cx.header();
        if let Some(id) = meta["id"].filled() {
            header.id = id.to_owned();
        }
        let spawn = &meta["source"]["subagent"]["thread_spawn"];
        let parent = spawn["parent_thread_id"].filled().or(meta["parent_thread_id"].filled());
        // A review of an approval always works for another thread, though it may not say which.
        self.is_review = meta["source"]["subagent"]["other"].str() == "guardian"
            || meta["thread_source"].str() == "guardian_review";
        header.parent = parent.or(self.is_review.then_some("")).map(str::to_owned);
        header.note_origin(meta["forked_from_id"].filled());
        header.base = meta["history_base"]["thread_id"]
            .filled()
            .filter(|&base| base != header.id)
            .map(str::to_owned);
        let git = &meta["git"];
        header.note_branch(git["branch"].filled());
        header.note_checkout(
            meta["cwd"].filled(),
            git["repository_url"].filled(),
            git["commit_hash"].filled(),
        );
        header.is_unattended = meta["source"].str() == "exec";
        self.is_derived = parent.is_some() || !header.origins.is_empty();
        self.own_from = meta["subagent_history_start_ordinal"].as_i64();
    }

    fn read_item<'a>(&mut self, mut item: Json<'a>, cx: &mut Context<'_, 'a>) {
        let kind = item.take_text("type");
        let call_id = item.take_text("call_id");
        match (&*kind, &*item.take_text("role")) {
            ("message", "user") if self.is_review => {}
            ("message", "user") => return self.prompts.read_item(item.take("content"), cx),
            ("message", "assistant") => self.reply(text_of(item.take("content"), "\n"), false, cx),
            ("reasoning", _) => {
                let parts = [item.take("summary"), item.take("content")].map(Json::into_items);
                cx.emit(Body::Thinking(text_of(Json::Array(parts.concat()), "\n")));
            }
            ("agent_message", _) => prompts::read_relayed(text_of(item.take("content"), "\n"), cx),
            ("function_call", _) => self.calls.read_function(call_id, item, cx),
            ("custom_tool_call", _) => {
                self.calls.start(call_id, item.take_text("name"), item.take("input"), cx)
            }
            ("local_shell_call", _) => {
                self.calls.start(call_id, "local_shell".into(), item.take("action"), cx)
            }
            ("web_search_call", _) => cx.call(call_id, "web_search".into(), item.take("action")),
            ("function_call_output" | "custom_tool_call_output", _) => {
                self.calls.read_output(call_id, item.take("output"), cx)
            }
            _ => return,
        }
        self.prompts.end();
    }

    fn read_event<'a>(&mut self, mut event: Json<'a>, cx: &mut Context<'_, 'a>) {
        if event["type"].str() == "item_completed" {
            event = event.take("item");
        }
        match &*event.take_text("type") {
            "user_message" | "UserMessage" if self.is_review => {}
            "user_message" => self.prompts.read_event(event.take_text("message"), cx),
            "UserMessage" => self.prompts.read_event(text_of(event.take("content"), "\n"), cx),
            "agent_message" => self.reply(event.take_text("message"), true, cx),
            "AgentMessage" => self.reply(text_of(event.take("content"), "\n"), true, cx),
            "token_count" => self.tokens.read_count(&event["info"], self.is_derived, cx),
            "thread_goal_updated" => self.prompts.read_goal(&event, cx),
            "thread_name_updated" => cx.header().note_title(event["thread_name"].as_str()),
            kind => self.calls.read_event(kind, event, cx),
        }
    }

    fn reply<'a>(&mut self, text: Cow<'a, str>, is_event: bool, cx: &mut Context<'_, 'a>) {
        if text == imports::END_MARK {
            return;
        }
        // An item can end in markup that its event lacks.
        let start: String = text.trim().chars().take(40).collect();
        let is_twin = |(last, was_event): &(String, bool)| {
            *was_event != is_event && (last.starts_with(&start) || start.starts_with(last))
        };
        if !start.is_empty() && !self.last_reply.take().as_ref().is_some_and(is_twin) {
            self.last_reply = Some((start, is_event));
            cx.emit(Body::Reply(text));
        }
    }
}

fn is_listed_prompt(record: &Json<'_>) -> bool {
    record["session_id"].filled().is_some() && !record["ts"].is_null() && !record["text"].is_null()
}

/// The path from a transcript's folder to the file called `name` in Codex's home.
fn in_home(transcript: &Path, name: &str) -> Option<String> {
    let is_root = |level| {
        matches!(
            folder_name(transcript, level),
            Some("sessions" | "archived_sessions" | prompt_list::FILE_NAME)
        )
    };
    Some("../".repeat((1..=4).find(|&level| is_root(level))?) + name)
}

/// Whether one UUIDv7 was made before another. Their first 13 characters are the time.
fn is_older(id: &str, than: &str) -> Option<bool> {
    let [id, than] = [id, than].map(|id| id.get(..13).filter(|_| id.get(13..15) == Some("-7")));
    Some(id? < than?)
}

/// Codex finds a thread by the time and the id in its file's name.
fn place(session: &Placement<'_>) -> PathBuf {
    let is_rollout = |name: &&str| name.starts_with("rollout-") && name.contains(session.key.id);
    let name =
        Some(&*session.file_name()).filter(is_rollout).map(str::to_owned).unwrap_or_else(|| {
            let start =
                jiff::Timestamp::from_millisecond(session.started_at.map_or(0, Timestamp::millis));
            format!(
                "rollout-{}-{}.jsonl",
                start.unwrap_or_default().strftime("%Y-%m-%dT%H-%M-%S"),
                session.key.id
            )
        });
    let day = name["rollout-".len()..].split(['-', 'T']).take(3);
    day.chain([&*name]).collect()
}
