//! Antigravity: a line for each step, at `brain/ID/.system_generated/logs/`, in a full file and in
//! an abridged one. Its primary store has no published format, and is not read.

use std::{
    collections::HashMap,
    env, io, mem,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    context::Context,
    editors::path_of,
    fence::Fence,
    format::Format,
    harness::{Element, Harness, Role},
    place::Placement,
    profile::Profile,
    resume::only_in,
};
use crate::{
    disk,
    event::usage::Usage,
    event::{Body, CallStatus, UserMessage, form::Form},
    json::Json,
    layout::sqlite,
    side::{self, Listed, SideCache},
    time::Timestamp,
};

const CLI_FOLDER: &str = "antigravity-cli";
const SUMMARIES: &str = "conversation_summaries.db";

pub(super) const PROFILE: Profile = Profile {
    // The rest is the model's own files, and the log again in pieces.
    fence: Some(Fence {
        gate: &["antigravity*", "brain"],
        routes: &[
            &["*", ".system_generated", "logs", "transcript*"],
            &["*", ".system_generated", "logs", "overview.txt*"],
        ],
    }),
    // Older releases of the editor give the abridged file this name.
    is_transcript: |folder, name| folder == b"logs" && name == b"overview.txt",
    ledgers: &["history.jsonl", "conversation_summaries.db*"],
    harness: Harness {
        elements: &[
            (Role::Words, &["USER_REQUEST"]),
            (Role::Context, &["ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE"]),
        ],
        ..Harness::PLAIN
    },
    obstacle: |id, path| {
        let is_editors = path.iter().any(|step| step == "antigravity" || step == "antigravity-ide");
        (is_editors && path.iter().all(|step| step != CLI_FOLDER))
            .then(|| only_in("Antigravity", id))
    },
    ..Profile::new(
        || {
            let brain = |name| Some(env::home_dir()?.join(".gemini").join(name).join("brain"));
            [CLI_FOLDER, "antigravity", "antigravity-ide"].map(brain).into()
        },
        Some(["agy", "--conversation"]),
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Antigravity {
    has_steps: bool,
    /// The model that the user last chose. Before version 1.5 no reply names its own.
    model: String,
    /// The second and the hash of the first prompt. The list of prompts has that without an id.
    first_prompt: Option<(i64, u64)>,
}

impl Format for Antigravity {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        record["step_index"].as_i64().is_some() && record["source"].filled().is_some()
    }

    fn read<'a>(&mut self, mut step: Json<'a>, cx: &mut Context<'_, 'a>) {
        let is_first = !mem::replace(&mut self.has_steps, true);
        let is_abridged = !disk::stem(cx.path).ends_with("_full");
        cx.header().form = if is_abridged { Form::Abridged } else { Form::Full };
        if let Some((_, id)) = conversation_of(cx.path).filter(|_| is_first) {
            cx.header().id = id.to_owned();
        }
        let (index, time) = (
            step["step_index"].as_i64().unwrap_or_default(),
            Timestamp::from_json(&step["created_at"]),
        );
        // A rewind uses numbers again, at later times. A replay repeats both.
        cx.begin(Some(&format!("{index} {}", step["created_at"].str())), time);
        let content = step.take_text("content");
        match (step["source"].str(), step["type"].str()) {
            (_, "USER_INPUT") => {
                let chosen = content
                    .split_once("`Model Selection` from ")
                    .and_then(|(_, rest)| rest.split_once(" to ")?.1.split_once(". No need"));
                chosen.into_iter().for_each(|(model, _)| model.clone_into(&mut self.model));
                let typed =
                    Element::find(&content, "USER_REQUEST").map_or(&*content, |it| it.content);
                let second = time.map_or(0, |time| time.millis() / 1000);
                self.first_prompt.get_or_insert((second, xxh3_64(typed.trim().as_bytes())));
                cx.user(typed.to_owned().into());
            }
            (_, "PLANNER_RESPONSE") => {
                cx.emit(Body::Thinking(step.take_text("thinking")));
                cx.emit(Body::Reply(content));
                // Calls have no ids, but each is answered by the next step in turn.
                for (mut call, nth) in step.take("tool_calls").into_items().into_iter().zip(1..) {
                    let input =
                        if is_abridged { decoded(call.take("args")) } else { call.take("args") };
                    cx.set_cwd(
                        input["Cwd"].filled().filter(|&folder| crate::paths::is_absolute(folder)),
                    );
                    cx.call(
                        index.saturating_add(nth).to_string().into(),
                        call.take_text("name"),
                        input,
                    );
                }
                let keys = ["input_tokens", "output_tokens", "cache_read_tokens", ""];
                cx.spend(Usage::read(step["model"].filled().unwrap_or(&self.model), &step, keys));
            }
            ("MODEL", _) => read_result(index, &content, &step, cx),
            (_, "ERROR_MESSAGE") if !step["error"].is_null() => {
                read_result(index, &content, &step, cx)
            }
            (_, "SYSTEM_MESSAGE") => {
                let message =
                    Element::find(&content, "SYSTEM_MESSAGE").map_or(&*content, |it| it.content);
                let (head, text) = message.split_once(" content=").unwrap_or(("", message));
                let sender = head.split(' ').find_map(|field| field.strip_prefix("sender="));
                if is_first && sender.is_some_and(|id| id != "system" && !id.contains('/')) {
                    cx.header().parent = sender.map(str::to_owned);
                    cx.relayed(UserMessage::new(text.to_owned()));
                } else {
                    cx.notice(text.to_owned().into());
                }
            }
            // One of these follows every first reply, and only repeats the prompt.
            (_, "CHECKPOINT") if !content.starts_with("{{ CHECKPOINT 0 }}") => {
                cx.emit(Body::Summary(content))
            }
            _ => {}
        }
    }

    fn finish(&mut self, cx: &mut Context<'_, '_>, cache: &mut SideCache) {
        let Some((level, id)) = conversation_of(cx.path) else { return };
        let at_top = |name: &str| "../".repeat(level + 1) + name;
        // A commit may change nothing but the write-ahead log.
        cx.with_side(&at_top(&format!("{SUMMARIES}-wal")), false, |_| Ok(()));
        let summary = cx.look_up(&at_top(SUMMARIES), id, cache, read_summaries);
        let (second, hash) = self.first_prompt.unwrap_or_default();
        let keys = (second - 10..=second + 1).rev().map(|second| prompt_key(second, hash));
        let history = at_top("history.jsonl");
        let mut folders = [id.to_owned()]
            .into_iter()
            .chain(keys)
            .map(|key| cx.look_up(&history, &key, cache, read_history).folder);
        let folder = folders.find_map(|folder| folder).or(summary.folder);
        cx.settle_in(folder);
        let annotations = cx.read_side(&at_top(&format!("annotations/{id}.pbtxt")), false);
        cx.header().side_title = annotations.as_deref().and_then(title_in).or(summary.title);
    }
}

/// How many levels above a transcript its conversation's folder is, and that folder's name.
fn conversation_of(transcript: &Path) -> Option<(usize, &str)> {
    let level =
        transcript.ancestors().position(|folder| folder.ends_with(".system_generated"))? + 1;
    Some((level, disk::folder_name(transcript, level)?))
}

/// The arguments in the abridged file, each of which is JSON in a string.
fn decoded(arguments: Json<'_>) -> Json<'_> {
    let Json::Object(members) = arguments else { return arguments };
    let is_cut = |text: &str| text.ends_with(" bytes>") && text.contains("\n<truncated ");
    // Under another name, a text that was cut is searched but never taken for a file's content.
    let is_partial = members.iter().any(|(_, value)| is_cut(value.str()));
    let decode = |(key, value): (std::borrow::Cow<'_, str>, Json<'_>)| {
        let is_text = key.contains("Content") || matches!(&*key, "Target" | "Replacement");
        let key = if is_cut(value.str()) || (is_partial && is_text) {
            format!("{key} (cut)")
        } else {
            key.into_owned()
        };
        let inner = value.as_str().and_then(Json::parse).map(Json::into_owned);
        (key.into(), inner.unwrap_or_else(|| value.into_owned()))
    };
    Json::Object(members.into_iter().map(decode).collect())
}

fn read_result(index: i64, content: &str, step: &Json<'_>, cx: &mut Context<'_, '_>) {
    let mut text = content;
    while let Some(rest) =
        ["Created At: ", "Completed At: "].iter().find_map(|it| text.strip_prefix(it))
    {
        text = rest.split_once('\n').map_or("", |(_, rest)| rest);
    }
    let (text, error) = (text.trim_start(), step["error"].str());
    let exit =
        ["The command failed with exit code: ", "The command exited with code "].iter().find_map(
            |opening| text.strip_prefix(opening)?.split(['.', '\n']).next()?.trim().parse().ok(),
        );
    let status = match step["status"].str() {
        _ if error.contains("user denied permission") => CallStatus::Refused,
        "RUNNING" | "CANCELED" => CallStatus::Running,
        "ERROR" => CallStatus::Failed,
        _ if !error.is_empty()
            || step["exit_code"].as_i64().or(exit).is_some_and(|code| code != 0) =>
        {
            CallStatus::Failed
        }
        _ => CallStatus::Ok,
    };
    cx.result(
        index.to_string().into(),
        status,
        if text.is_empty() { error } else { text }.to_owned().into(),
    );
}

fn prompt_key(second: i64, hash: u64) -> String {
    format!("{second} {hash}")
}

/// The folder of each conversation in the list of prompts, by its id or else by its first prompt.
fn read_history(file: &Path) -> io::Result<HashMap<String, Listed>> {
    let read_line = |line: &str| {
        let prompt = Json::parse(line)?;
        let key = prompt["conversationId"].filled().map(str::to_owned).or_else(|| {
            let hash = xxh3_64(prompt["display"].str().trim().as_bytes());
            Some(prompt_key(prompt["timestamp"].as_i64()? / 1000, hash))
        })?;
        Some((key, Listed { title: None, folder: Some(prompt["workspace"].filled()?.to_owned()) }))
    };
    Ok(side::read(file)?.lines().rev().filter_map(read_line).collect())
}

fn read_summaries(file: &Path) -> io::Result<HashMap<String, Listed>> {
    sqlite::read(file, |database| {
        let mut summaries = HashMap::new();
        let sql = "SELECT conversation_id, title, workspace_uris FROM conversation_summaries";
        database.query(sql, &[], &mut |row| {
            let folder = Json::parse(&row[2]).and_then(|uris| path_of(uris.items().first()?));
            let title = Some(row[1].to_string()).filter(|title| !title.is_empty());
            summaries.insert(row[0].to_string(), Listed { title, folder });
        })?;
        Ok(summaries)
    })
}

/// The title in Protocol Buffers' text format, whose usual escapes are also JSON's.
fn title_in(annotations: &str) -> Option<String> {
    let quoted = annotations.split_once("title:")?.1.replace("\\'", "'");
    Some(Json::record(&quoted).ok()?.0.filled()?.to_owned())
}

fn place(session: &Placement<'_>) -> PathBuf {
    [session.key.id, ".system_generated", "logs", &session.file_name()].iter().collect()
}
