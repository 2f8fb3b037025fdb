//! pi: a header, then a tree of entries. Abandoned branches count; their edits happened.

use std::{
    borrow::Cow,
    iter,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    blocks,
    context::Context,
    format::Format,
    harness::{Element, Harness, Role},
    place::Placement,
    profile::{Profile, expanded, home_folder, setting, variable},
};
use crate::{
    disk,
    event::usage::Usage,
    event::{Body, CallStatus, ToolResult},
    json::Json,
    paths,
};

pub(super) const PROFILE: Profile = Profile {
    harness: HARNESS,
    resumes_files: true,
    ..Profile::new(homes, Some(["pi", "--session"]), place)
};

/// The element that holds a file which the command line named with `@`.
const FILE: &str = "file name=";

pub(super) const HARNESS: Harness = Harness { elements: &[(Role::Context, &[FILE])], request_in };

fn homes() -> Vec<Option<PathBuf>> {
    let own = home_folder("PI_CODING_AGENT_DIR", ".pi/agent", "").and_then(expanded);
    vec![
        own.as_ref().map(|own| own.join("sessions")),
        variable("PI_CODING_AGENT_SESSION_DIR").and_then(expanded),
        own.and_then(|own| setting(&own, &["sessionDir"])),
    ]
}

/// pi stores `/skill:NAME` as the skill's whole text.
fn request_in(text: &str) -> Cow<'_, str> {
    let command = Element::leading(text, "skill name=").and_then(|skill| {
        Some(format!("/skill:{} {}", skill.attribute("name")?, skill.rest.trim()))
    });
    command.map_or(text.into(), Cow::Owned)
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pi;

impl Format for Pi {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        match record["type"].str() {
            "session" => record["id"].filled().is_some() && !record["cwd"].is_null(),
            // The header may be the one damaged line.
            "message" => record["message"]["role"].filled().is_some(),
            _ => false,
        }
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        cx.begin_record(&record, "id");
        match record["type"].str() {
            "session" if cx.header().cwd.is_none() => read_header(&record, cx),
            "session_info" => {
                // An empty name takes the title away.
                cx.header().title = None;
                cx.header().note_title(record["name"].as_str());
            }
            "compaction" | "branch_summary" => cx.emit(Body::Summary(record.take_text("summary"))),
            "custom_message" => read_extension_text(record, cx),
            "message" => read_message(record.take("message"), cx),
            _ => {}
        }
    }
}

fn read_header(record: &Json<'_>, cx: &mut Context<'_, '_>) {
    cx.set_cwd(record["cwd"].filled());
    let header = cx.header();
    if let Some(id) = record["id"].filled() {
        header.id = id.to_owned();
    }
    // The link is a path, whose name is `<time>_<id>.jsonl`.
    let link = record["parentSession"].filled().or(record["branchedFrom"].filled());
    let stem = link.map(|link| disk::stem(paths::file_name(link).as_ref()));
    let origin = stem.as_deref().map(|stem| stem.split_once('_').map_or(stem, |(_, id)| id));
    header.note_origin(origin);
    let is_child = record["origin"].str() == "subagent"
        || ["subagent-", "workflow-"].iter().any(|prefix| header.id.starts_with(prefix));
    if is_child {
        let parent = record["parentSessionId"].filled().or(origin);
        header.parent = Some(parent.unwrap_or_default().to_owned());
    }
}

fn read_extension_text<'a>(mut entry: Json<'a>, cx: &mut Context<'_, 'a>) {
    let text = blocks::text_of(entry.take("content"), "\n");
    if entry["display"].is_true() { cx.notice(text) } else { cx.injected(text) }
}

fn read_prompt<'a>(text: Cow<'a, str>, cx: &mut Context<'_, 'a>) {
    let files =
        iter::successors(Element::leading(&text, FILE), |file| Element::leading(file.rest, FILE));
    let paths: Vec<_> = files.filter_map(|file| Some(file.attribute("name")?.to_owned())).collect();
    cx.user(text);
    paths.into_iter().for_each(|path| cx.mention(path.into()));
}

fn read_message<'a>(mut message: Json<'a>, cx: &mut Context<'_, 'a>) {
    match &*message.take_text("role") {
        "user" => read_prompt(blocks::text_of(message.take("content"), "\n"), cx),
        "assistant" => {
            blocks::read_assistant(message.take("content"), cx);
            let counts = message.take("usage").unwrapped();
            let usage = Usage::read(
                message["model"].str(),
                &counts,
                ["input", "output", "cacheRead", "cacheWrite"],
            );
            cx.spend(usage.costing(&counts["cost"]["total"]));
        }
        "custom" | "hookMessage" => read_extension_text(message, cx),
        "toolResult" => {
            let call_id = message.take_text("toolCallId");
            for (nth, mut call) in
                message.take("nestedCalls").take("calls").into_items().into_iter().enumerate()
            {
                let id = format!("{call_id}/{nth}");
                cx.call(id.clone().into(), call.take_text("name"), call.take("arguments"));
                let status = match call["status"].str() {
                    "ok" => CallStatus::Ok,
                    "error" => CallStatus::Failed,
                    _ => CallStatus::Running,
                };
                cx.result(id.into(), status, "".into());
            }
            cx.emit(Body::Result(ToolResult {
                call_id,
                status: if message["isError"].is_true() {
                    CallStatus::Failed
                } else {
                    CallStatus::Ok
                },
                text: blocks::text_of(message.take("content"), "\n"),
                details: message.take("details"),
            }));
        }
        "bashExecution" => {
            let id = format!("user-shell/{}", message["timestamp"].as_i64().unwrap_or_default());
            let status = if message["exitCode"].as_i64() == Some(0) {
                CallStatus::Ok
            } else {
                CallStatus::Failed
            };
            cx.call(
                id.clone().into(),
                "bash".into(),
                Json::object([("command", message.take("command"))]),
            );
            cx.result(id.into(), status, message.take_text("output"));
        }
        _ => {}
    }
}

pub(super) fn place(session: &Placement<'_>) -> PathBuf {
    let slug = session.slug(|c| !matches!(c, '/' | '\\' | ':'));
    let slug = if session.cwd.starts_with(['/', '\\']) { &slug[1..] } else { &slug };
    Path::new(&format!("--{slug}--")).join(&*session.file_name())
}
