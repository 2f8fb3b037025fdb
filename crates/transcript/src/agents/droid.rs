//! Factory Droid: a header, then messages with Claude-style blocks.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    blocks,
    context::Context,
    format::Format,
    harness::{Harness, Role},
    place::Placement,
    profile::{Profile, home_folder},
};
use crate::{
    disk,
    event::usage::Usage,
    event::{Body, UserMessage},
    json::Json,
    side::SideCache,
};

pub(super) const PROFILE: Profile = Profile {
    harness: HARNESS,
    ..Profile::new(
        || vec![home_folder("FACTORY_HOME_OVERRIDE", "", ".factory/sessions")],
        Some(["droid", "--resume"]),
        place,
    )
};

const HARNESS: Harness =
    Harness { elements: &[(Role::Context, &["system-notification"])], ..Harness::PLAIN };

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Droid;

impl Format for Droid {
    fn recognises(record: &Json<'_>, path: &Path) -> bool {
        match record["type"].str() {
            "session_start" => record["id"].filled().is_some(),
            // Without its header, only the folder tells this from pi.
            "message" => path.iter().any(|step| step == ".factory"),
            _ => false,
        }
    }

    fn read<'a>(&mut self, mut record: Json<'a>, cx: &mut Context<'_, 'a>) {
        cx.begin_record(&record, "id");
        let mut message = record.take("message");
        match (record["type"].str(), message["role"].str()) {
            ("session_start", _) if cx.header().cwd.is_none() => {
                cx.set_cwd(record["cwd"].filled());
                let header = cx.header();
                if let Some(id) = record["id"].filled() {
                    header.id = id.to_owned();
                }
                header.parent = record["callingSessionId"].filled().map(str::to_owned);
                for key in ["title", "sessionTitle"] {
                    header.note_title(record[key].as_str().filter(|&title| title != "New Session"));
                }
            }
            ("compaction_state", _) => cx.emit(Body::Summary(record.take_text("summaryText"))),
            ("message", "assistant") => blocks::read_assistant(message.take("content"), cx),
            ("message", "user") => read_user(message, cx),
            _ => {}
        }
    }

    /// A later turn takes the session's total over.
    fn can_resume(&self) -> bool {
        false
    }

    /// Only the session's total is recorded, so all of it counts for the last turn.
    fn finish(&mut self, cx: &mut Context<'_, '_>, _: &mut SideCache) {
        let text = cx
            .read_side(&format!("{}.settings.json", disk::stem(cx.path)), true)
            .unwrap_or_default();
        let settings = Json::parse(&text).unwrap_or_default();
        let (counts, id) = (&settings["tokenUsage"], cx.header().id.clone());
        let keys = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens"];
        let ended_at = cx.header().ended_at;
        cx.begin(None, ended_at);
        cx.spend(Usage::read(settings["model"].str(), counts, keys).for_request(Some(&id)));
    }
}

fn read_user<'a>(mut message: Json<'a>, cx: &mut Context<'_, 'a>) {
    let (results, mut others) = blocks::split_results(message.take("content"));
    let mut mentions = Vec::new();
    others.retain(|block| {
        let text = block.as_str().unwrap_or(block["text"].str());
        let first_line = text.lines().next().unwrap_or_default();
        let mention =
            first_line.strip_prefix("Contents of ").and_then(|rest| rest.rsplit_once(" (lines "));
        mentions.extend(mention.map(|(path, _)| path.to_owned()));
        mention.is_none() && !HARNESS.without_context(text).trim().is_empty()
    });
    let text = blocks::text_of(Json::Array(others), "\n");
    let interrupted = matches!(&*text, "Request interrupted by user" | "Request cancelled by user");
    let meta =
        message["visibility"].str() == "llm_only" || message["hiddenFromUserViews"].is_true();
    cx.message(UserMessage { interrupted, meta, ..UserMessage::new(text) });
    mentions.into_iter().for_each(|path| cx.mention(path.into()));
    results.into_iter().for_each(|result| cx.emit(Body::Result(result)));
}

fn place(session: &Placement<'_>) -> PathBuf {
    let project = session.slug(|c| !matches!(c, '/' | '\\' | ':'));
    Path::new(&project).join(format!("{}.jsonl", session.key.id))
}
