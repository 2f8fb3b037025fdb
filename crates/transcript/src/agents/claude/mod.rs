//! Claude Code: no header, one line for each block of a reply, and a file for each sub-agent.

mod desktop;
pub(crate) mod harness;
mod usage;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    blocks,
    context::Context,
    format::Format,
    place::Placement,
    profile::{FolderHint, Outputs, Profile, Worktrees, home_folder, name_above},
    prompt_list::{self, PromptList},
    resume::only_in,
};
use crate::{
    disk::{self, folder_name},
    event::{Body, ToolResult, UserMessage},
    json::Json,
    side::{self, SideCache},
    time::Timestamp,
};

pub(super) const PROFILE: Profile = Profile {
    outputs: Some(Outputs {
        name: "tool-results",
        of_session: |key| key.parent.is_none().then(|| format!("{}/tool-results", key.id)),
    }),
    other_files: &[prompt_list::FILE_NAME, "journal.jsonl"],
    ledgers: &[desktop::RECORDS],
    fence: Some(desktop::FENCE),
    containers: &[&PromptList],
    obstacle: |id, path| desktop::record_of(path).map(|_| only_in("Claude Desktop", id)),
    is_transcript: |_, name| memchr::memmem::find(name, b".jsonl.superseded-").is_some(),
    worktrees: Some(Worktrees::Inside(".claude/worktrees")),
    harness: harness::HARNESS,
    folder_hint: |path| name_above(path, "subagents", 2).map(FolderHint::Slug),
    ..Profile::new(
        || {
            let own = ["projects", prompt_list::FILE_NAME]
                .map(|inner| home_folder("CLAUDE_CONFIG_DIR", ".claude", inner));
            own.into_iter().chain(desktop::homes()).collect()
        },
        Some(["claude", "--resume"]),
        place,
    )
};

/// Bounds the summaries that wait for their leaf. Most describe other sessions, and wait forever.
const MAX_WAITING_SUMMARIES: usize = 256;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Claude {
    title_source: Option<TitleSource>,
    /// Each `summary` whose `leafUuid` has not been seen in this file: the leaf, then the text.
    summaries: VecDeque<(String, String)>,
    has_messages: bool,
    id_source: IdSource,
}

/// Where the session's id came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum IdSource {
    /// The file's name, since no message has an id.
    #[default]
    FileName,
    /// The latest message. The messages so far may be copies from the session that was resumed.
    LatestMessage,
    /// A message that agrees with the file's name, or the first of a sub-agent.
    Settled,
}

/// Where a title came from, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum TitleSource {
    Summary,
    Generated,
    Name,
    Custom,
}

impl Format for Claude {
    fn recognises(record: &Json<'_>, _: &Path) -> bool {
        match record["type"].str() {
            "user" | "assistant" => !record["message"]["content"].is_null(),
            "system" => record["subtype"].str() == "local_command",
            "" => is_listed_prompt(record),
            _ => false,
        }
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        let kind = record.take_text("type");
        if kind.is_empty() && is_listed_prompt(&record) {
            return read_listed_prompt(&record, cx);
        }
        if matches!(&*kind, "user" | "assistant" | "attachment" | "system") {
            self.begin_conversation(&kind, &record, cx);
        } else {
            cx.begin(None, Timestamp::from_json(&record["timestamp"]));
        }
        match &*kind {
            "user" => return read_user(record, cx),
            "assistant" => {
                let mut message = record.take("message");
                blocks::read_assistant(message.take("content"), cx);
                return cx.spend(usage::of_reply(&message).costing(&record["costUSD"]));
            }
            "attachment" => return read_attachment(record.take("attachment"), cx),
            "system" => return read_system(record, cx),
            "pr-link" => {
                // The record is written again and again, and this makes those the same one.
                cx.begin(record["prUrl"].filled(), Timestamp::from_json(&record["timestamp"]));
                return cx.notice(record.take_text("prUrl"));
            }
            "agent-name" => self.title(TitleSource::Name, record["agentName"].str(), cx),
            "custom-title" => self.title(TitleSource::Custom, record["customTitle"].str(), cx),
            "ai-title" => self.title(TitleSource::Generated, record["aiTitle"].str(), cx),
            "summary" => self.read_summary(record["leafUuid"].str(), record["summary"].str(), cx),
            "relocated" => {
                if let Some(cwd) = record["relocatedCwd"].filled() {
                    cx.header().cwd = Some(cwd.to_owned());
                    cx.header().folders.insert(cwd.to_owned());
                }
            }
            _ => {}
        }
        cx.emit(Body::Other);
    }

    fn has_final_id(&self) -> bool {
        self.id_source == IdSource::Settled
    }

    fn finish(&mut self, cx: &mut Context<'_, '_>, _: &mut SideCache) {
        if cx.header().parent.is_some() {
            let name = format!("{}.meta.json", disk::stem(cx.path));
            let text = cx.read_side(&name, false).unwrap_or_default();
            let meta = Json::parse(&text).unwrap_or_default();
            cx.header().side_title = meta["description"].filled().map(str::to_owned);
            cx.header().spawner = meta["parentAgentId"].filled().map(str::to_owned);
        }
        desktop::describe(cx);
    }
}

impl Claude {
    fn begin_conversation(&mut self, kind: &str, record: &Json<'_>, cx: &mut Context<'_, '_>) {
        // An SDK fork gives its copies new ids; going by the old ones makes them the same events.
        let fork = &record["forkedFrom"];
        let uuid = record["uuid"].filled();
        cx.begin(fork["messageUuid"].filled().or(uuid), Timestamp::from_json(&record["timestamp"]));
        cx.inherited = fork.is_object();
        cx.sidechain = record["isSidechain"].is_true();
        cx.set_cwd(record["cwd"].filled());
        cx.header().note_branch(record["gitBranch"].filled());

        if matches!(kind, "user" | "assistant") {
            let session = record["sessionId"].filled();
            // That is `claude -p`. The SDK's other entry points are also behind editors and desktop apps.
            if let Some(entrypoint) = record["entrypoint"].filled() {
                cx.header().is_unattended = entrypoint == "sdk-cli";
            }
            if !std::mem::replace(&mut self.has_messages, true) {
                cx.header().is_unattended |=
                    cx.sidechain && record["message"]["content"].str() == "Warmup";
                let stem = disk::stem(cx.path);
                let named = stem.strip_prefix("agent-").filter(|_| cx.sidechain);
                if let Some(id) = record["agentId"].filled().filter(|_| cx.sidechain).or(named) {
                    cx.header().id = id.to_owned();
                    cx.header().parent = session.map(str::to_owned);
                    self.id_source = IdSource::Settled;
                }
            }
            if let Some(session) = session {
                self.note_session(session, cx);
            }
            let is_child = cx.header().parent.is_some();
            cx.header().note_origin(fork["sessionId"].filled().or(session.filter(|_| !is_child)));
        }
        while let Some(at) = self.summaries.iter().position(|(leaf, _)| Some(&**leaf) == uuid) {
            let (_, summary) = self.summaries.remove(at).unwrap_or_default();
            self.title(TitleSource::Summary, &summary, cx);
        }
    }

    /// Older releases resume into a new file, whose copies keep the old session's id. So the file's
    /// own id is the last one in it.
    fn note_session(&mut self, session: &str, cx: &mut Context<'_, '_>) {
        if self.id_source == IdSource::Settled {
            return;
        }
        let earlier = std::mem::replace(&mut cx.header().id, session.to_owned());
        cx.header().origins.retain(|origin| origin != session);
        cx.header()
            .note_origin(Some(&*earlier).filter(|_| self.id_source == IdSource::LatestMessage));
        let is_named = disk::stem(cx.path) == session;
        self.id_source = if is_named { IdSource::Settled } else { IdSource::LatestMessage };
    }

    fn read_summary(&mut self, leaf: &str, summary: &str, cx: &mut Context<'_, '_>) {
        if cx.has_seen(leaf) {
            return self.title(TitleSource::Summary, summary, cx);
        }
        if self.summaries.len() == MAX_WAITING_SUMMARIES {
            self.summaries.pop_front();
        }
        self.summaries.push_back((leaf.to_owned(), summary.to_owned()));
    }

    fn title(&mut self, source: TitleSource, title: &str, cx: &mut Context<'_, '_>) {
        if Some(source) >= self.title_source && !title.trim().is_empty() {
            self.title_source = Some(source);
            cx.header().note_title(Some(title));
        }
    }
}

fn is_listed_prompt(record: &Json<'_>) -> bool {
    record["display"].as_str().is_some() && record["sessionId"].filled().is_some()
}

/// Reads a line of the list of prompts. That has a small paste beside a mark for it, and of a large
/// one only the mark.
fn read_listed_prompt(record: &Json<'_>, cx: &mut Context<'_, '_>) {
    let mut pieces = record["display"].str().split("[Pasted text #");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let number = piece.split([' ', ']']).next().unwrap_or_default();
        match record["pastedContents"][number]["content"].as_str().zip(piece.split_once(']')) {
            Some((pasted, (_, rest))) => text.extend([pasted, rest]),
            None => text.extend(["[Pasted text #", piece]),
        }
    }
    cx.set_cwd(record["project"].filled());
    prompt_list::read(record["sessionId"].str(), record["timestamp"].as_i64(), text.into(), cx);
}

fn read_user<'a>(mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
    let (results, others) = blocks::split_results(record.take("message").take("content"));
    // Text beside a result comes first, so that the turn it opens holds the whole record.
    let message = UserMessage {
        compact_summary: record["isCompactSummary"].is_true(),
        interrupted: record["interruptedMessageId"].filled().is_some(),
        ..UserMessage::new(blocks::text_of(Json::Array(others), " "))
    };
    attribute(message, &record, cx);
    for mut result in results {
        result.details = record.take("toolUseResult");
        result.status = harness::status_of(&result, &record);
        if let Some(output) = spilled_output(&result, cx) {
            result.text = output.into();
        }
        cx.emit(Body::Result(result));
    }
}

/// Emits a message as coming from whomever its record names, or else its opening gives away.
fn attribute<'a>(mut message: UserMessage<'a>, record: &Json<'_>, cx: &mut Context<'_, 'a>) {
    let (text, origin) = (message.text.trim_start(), &record["origin"]);
    message.meta = record["isMeta"].is_true()
        || origin["kind"].str() == "auto-continuation"
        || text == "Tool loaded.";
    message.compact_summary |=
        text.starts_with("This session is being continued from a previous conversation");
    message.notice = ["<task-notification>", "Operation stopped by hook", "Unknown skill: "]
        .iter()
        .any(|opening| text.starts_with(opening));
    let is_by_person = matches!(origin["kind"].str(), "" | "human" | "channel" | "unclassified");
    if is_by_person && !message.is_relayed() { cx.message(message) } else { cx.relayed(message) }
}

fn spilled_output(result: &ToolResult<'_>, cx: &mut Context<'_, '_>) -> Option<String> {
    let notice = result.text.strip_prefix("<persisted-output>")?;
    let stated = result.details.probe("persistedOutputPath");
    let recorded = stated.filled().or_else(|| notice.split_once("saved to: ")?.1.lines().next())?;
    let header = &cx.carried.header;
    let session = header.parent.as_ref().unwrap_or(&header.id);
    let name = side::name_within(recorded, [session, "tool-results"])?;
    // A child's file lies somewhere inside the session's folder, and the main one beside it.
    let folder = match (1..=4).find(|&level| folder_name(cx.path, level) == Some(session)) {
        Some(level) => "../".repeat(level - 1),
        None if session.starts_with('.') => return None,
        None => format!("{session}/"),
    };
    cx.read_side(&format!("{folder}tool-results/{name}"), true)
}

fn read_system<'a>(mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
    let text = record.take_text("content");
    match record["subtype"].str() {
        "local_command" => {
            // A command is always in tags, so bare text is what one printed.
            cx.message(UserMessage { notice: !text.starts_with('<'), ..UserMessage::new(text) })
        }
        "away_summary" => {
            let recap = text.strip_suffix(" (disable recaps in /config)");
            cx.emit(Body::Summary(recap.map(|recap| recap.to_owned().into()).unwrap_or(text)));
        }
        _ => cx.emit(Body::Other),
    }
}

fn read_attachment<'a>(mut attachment: Json<'a>, cx: &mut Context<'_, 'a>) {
    match &*attachment.take_text("type") {
        "file" => cx.mention(attachment.take_text("filename")),
        "queued_command" => {
            let text = blocks::text_of(attachment.take("prompt"), " ");
            attribute(UserMessage { queued: true, ..UserMessage::new(text) }, &attachment, cx);
        }
        _ => cx.emit(Body::Other),
    }
}

fn place(session: &Placement<'_>) -> PathBuf {
    /// A longer name is cut, and ends in a hash that only Claude Code can make.
    const MAX_SLUG_BYTES: usize = 200;
    let slug = session.slug(|c| c.is_ascii_alphanumeric());
    let is_cut_slug =
        |name: &&str| slug.len() > MAX_SLUG_BYTES && name.starts_with(&slug[..MAX_SLUG_BYTES]);
    let project = session.original.iter().filter_map(|name| name.to_str()).find(is_cut_slug);
    let project = Path::new(project.unwrap_or(&slug[..slug.len().min(MAX_SLUG_BYTES)]));
    let id = session.key.id;
    match session.key.parent {
        Some(parent) => {
            project.join(session.tail_from(parent, 0).unwrap_or(format!("agent-{id}.jsonl").into()))
        }
        None if disk::stem(session.original) == id => project.join(&*session.file_name()),
        None => project.join(format!("{id}.jsonl")),
    }
}
