//! Gemini CLI: a change log, in which a later record replaces an earlier message. Older files are
//! one document. Either way no message is final before the end of the file.
//!
//! A rewind, a patch or a new list of messages says only what the model sees from then on. What
//! happened before stays.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    blocks,
    context::Context,
    format::Format,
    harness::{Element, Harness, Role},
    place::Placement,
    profile::{FolderHint, Outputs, Profile, Worktrees, home_folder, name_above},
};
use crate::{
    disk::folder_name,
    event::usage::Usage,
    event::{Body, CallStatus, UserMessage},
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
    is_transcript: |_, name| name.starts_with(b"session-") && name.ends_with(b".json"),
    harness: Harness {
        elements: &[(Role::Context, &["hook_context", "session_context", "system_note"])],
        request_in: blocks::before_referenced_files,
    },
    expires_by_content: true,
    worktrees: Some(Worktrees::Inside(".gemini/worktrees")),
    folder_hint: |path| name_above(path, "chats", 1).map(FolderHint::Sha256),
    ..Profile::new(
        // Inside the macOS sandbox it may write only to the second.
        || {
            [".gemini/tmp", ".cache/.gemini/tmp"]
                .map(|inner| home_folder("GEMINI_CLI_HOME", "", inner))
                .into()
        },
        Some(["gemini", "--resume"]),
        place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Gemini {
    has_header: bool,
    #[serde(skip)]
    messages: Vec<Message>,
    /// The index in `messages` of each id.
    #[serde(skip)]
    places: HashMap<String, usize>,
}

#[derive(Debug)]
struct Message {
    record: Json<'static>,
    /// Whether it only gives an earlier message a new id.
    is_repeat: bool,
}

impl Message {
    fn id(&self) -> &str {
        self.record["id"].str()
    }

    fn words(&self) -> (String, String) {
        let text = blocks::text_of(self.record["content"].clone(), "\n");
        (self.record["type"].str().to_owned(), text.into_owned())
    }
}

impl Format for Gemini {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        (record["sessionId"].filled().is_some() && !record["projectHash"].is_null())
            || record["$set"].is_object()
            || record["$patch"].is_object()
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        if record["$set"].is_object() {
            let mut fields = record.take("$set");
            cx.header().note_title(fields["summary"].as_str());
            if let Json::Array(seen) = fields.take("messages") {
                self.reconcile(seen);
            }
        } else if record["$patch"].is_object() {
            // Its other members shorten or reorder messages that are known in full.
            self.remove(record["$patch"]["removeIds"].items());
        } else if let Some(id) = record["sessionId"].filled() {
            if !std::mem::replace(&mut self.has_header, true) {
                cx.header().id = id.to_owned();
                cx.header().note_time(Timestamp::from_json(&record["startTime"]));
                if record["kind"].str() == "subagent" {
                    cx.header().parent = folder_name(cx.path, 1).map(str::to_owned);
                }
            }
            cx.header().note_title(record["summary"].as_str());
            record
                .take("messages")
                .into_items()
                .into_iter()
                .for_each(|message| self.upsert(message));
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
        for message in self.messages.drain(..).filter(|message| !message.is_repeat) {
            read_message(message.record, project, cx);
        }
    }
}

impl Gemini {
    /// Takes what is new from a list of the messages that the model sees.
    fn reconcile(&mut self, seen: Vec<Json<'_>>) {
        let ids: HashSet<_> = seen.iter().map(|message| message["id"].str().to_owned()).collect();
        for message in seen {
            if !self.places.contains_key(message["id"].str()) {
                self.upsert(message);
            }
        }
        self.mark_repeats(0, |message| !message.is_repeat && !ids.contains(message.id()));
    }

    /// Takes the ids of messages that the model no longer sees.
    fn remove(&mut self, ids: &[Json<'_>]) {
        if ids.is_empty() {
            return;
        }
        let ids: HashSet<_> = ids.iter().map(Json::str).collect();
        // The repeats are the last lines before the patch, and name no model.
        let is_older = |it: &Message| ids.contains(it.id()) || !it.record["model"].is_null();
        if let Some(last) = self.messages.iter().rposition(is_older) {
            self.mark_repeats(last + 1, |message| ids.contains(message.id()));
        }
    }

    /// When Gemini CLI shortens its history, it writes the messages that it keeps again, under new
    /// ids and without their tool calls. Such a repeat, which is at `first` or later, is known by
    /// having the words of an earlier message that is left out.
    fn mark_repeats(&mut self, first: usize, is_left_out: impl Fn(&Message) -> bool) {
        let mut left_out: HashMap<_, usize> = HashMap::new();
        for (at, message) in self.messages.iter_mut().enumerate() {
            if is_left_out(message) {
                *left_out.entry(message.words()).or_default() += 1;
            } else if at >= first
                && !left_out.is_empty()
                && !message.is_repeat
                && message.record["toolCalls"].is_null()
                && let Some(n_left_out @ 1..) = left_out.get_mut(&message.words())
            {
                *n_left_out -= 1;
                message.is_repeat = true;
            }
        }
    }

    fn upsert(&mut self, record: Json<'_>) {
        let Some(id) = record["id"].filled() else { return };
        let place = *self.places.entry(id.to_owned()).or_insert(self.messages.len());
        let message = Message { record: record.into_owned(), is_repeat: false };
        match self.messages.get_mut(place) {
            Some(earlier) => *earlier = message,
            None => self.messages.push(message),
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
    match message["type"].str() {
        "user" => read_user(message, cx),
        "gemini" => {
            for thought in message["thoughts"].items() {
                let text =
                    format!("{}\n{}", thought["subject"].str(), thought["description"].str());
                cx.emit(Body::Thinking(text.trim().to_owned().into()));
            }
            let text = blocks::text_of(message.take("content"), "\n");
            // Gemini CLI writes this answer to a summary itself.
            if text != "Got it. Thanks for the additional context!" {
                cx.emit(Body::Reply(text));
            }
            for call in message.take("toolCalls").into_items() {
                read_call(call, project, cx);
            }
            let tokens = &message["tokens"];
            let usage =
                Usage::read(message["model"].str(), tokens, ["input", "output", "cached", ""]);
            cx.spend(usage.less_cached().plus_reasoning(&tokens["thoughts"]));
        }
        _ => {}
    }
}

fn read_user<'a>(mut message: Json<'a>, cx: &mut Context<'_, 'a>) {
    const INJECTED: &[&str] = &[
        "<session_context>",
        "Here is a summary of changes in the user's editor context",
        "Here is the user's editor context",
        "System: Please continue.",
        "System: Potential loop detected",
        "[System: You previously",
        "[System: You successfully executed a tool",
    ];
    let answers_calls =
        message["content"].items().iter().any(|part| !part["functionResponse"].is_null());
    let mut parts = message.take("content").into_items();
    let hints: Vec<_> = parts.iter_mut().filter_map(take_hint).collect();
    let sent = blocks::text_of(Json::Array(parts), "\n");
    // A hint that comes too late for its turn is sent alone, and starts the next.
    let queued = answers_calls || !sent.is_empty();
    // This is what was typed, where the model was sent something else. A message that only urges
    // the model on repeats that of the prompt before it.
    let shown = blocks::text_of(message.take("displayContent"), "\n");
    let is_nudge = sent == "Please continue." && !shown.is_empty();
    let shell_line = sent
        .strip_prefix("I ran the following shell command:\n```sh\n")
        .and_then(|rest| rest.split_once("\n```\n\nThis produced the following result:\n```\n"));
    if is_nudge || INJECTED.iter().any(|opening| sent.starts_with(opening)) {
        cx.injected(sent);
    } else if let Some((command, output)) = shell_line {
        cx.shell_line(command, output.strip_suffix("```").unwrap_or(output));
    } else if is_snapshot(&sent) {
        cx.emit(Body::Summary(sent));
    } else if answers_calls {
        cx.notice(sent);
    } else {
        cx.user(if shown.is_empty() || !hints.is_empty() { sent } else { shown });
    }
    for hint in hints {
        cx.message(UserMessage { queued, ..UserMessage::new(hint) });
    }
}

/// Takes what the user typed during a turn from the start of `part`, and drops its wrapping.
fn take_hint(part: &mut Json<'_>) -> Option<String> {
    let text = part.as_str().unwrap_or(part["text"].str());
    let wrapped = ["User steering update:", "User hints:"]
        .into_iter()
        .find_map(|banner| text.strip_prefix(banner))?;
    let Element { content, rest, .. } = Element::leading(wrapped, "user_input")?;
    let instruction = rest.trim_start().strip_prefix("Internal instruction:")?;
    let rest = instruction.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    let hint = content.to_owned();
    *part = Json::Text(rest.to_owned().into());
    Some(hint)
}

fn read_call<'a>(mut call: Json<'a>, project: &str, cx: &mut Context<'_, 'a>) {
    /// What the result of a cancelled call says if the tool had begun.
    const STOPPED: &[&str] = &[
        "Command was cancelled by user before it could complete",
        "[Operation Cancelled] Operation cancelled.",
        "[Operation Cancelled] User cancelled tool execution",
    ];
    let id = call.take_text("id");
    cx.call(id.clone(), call.take_text("name"), call.take("args"));
    let mut first_part = call.take("result").into_items().into_iter().next().unwrap_or_default();
    let response = first_part.take("functionResponse").take("response");
    let (mut status, mut text) = blocks::function_response(response, call["status"].str());
    if status == CallStatus::Refused && STOPPED.iter().any(|words| text.contains(words)) {
        status = CallStatus::Running;
    }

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
