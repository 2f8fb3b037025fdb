//! The messages of Cline and its forks, in the shape of Anthropic's API.

use std::{borrow::Cow, collections::VecDeque};

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    calls::{self, Awaited, Piece},
    harness::{HARNESS, PROMPT_TAGS},
    results,
};
use crate::{
    agents::{blocks::text_of, context::Context, harness::Element},
    event::usage::Usage,
    event::{Body, CallStatus, UserMessage},
    json::Json,
    time::Timestamp,
};

/// How the harness begins when it goes on to quote the user. Elsewhere such a tag is part of a file.
const LEAD_INS: &[&str] = &[
    "The user has provided",
    "The user provided",
    "The user denied",
    "The user approved",
    "[TASK RESUMPTION]",
    "New instructions",
    "New message to respond",
];

/// How the harness's own text begins.
const BOILERPLATE: &[&str] = &[
    "(The user did not provide a new message",
    "# TODO LIST",
    "# Todo List",
    "# task_progress",
    "Detected ",
    "ERROR: EMPTY CONTENT",
    "Files attached by the user:",
    "Stopped after ",
    "System-delivered teammate",
    "The user approved switching to act mode",
    "The user has provided feedback",
    "Warning: this is a legacy conversation",
    "[ERROR] You did not use a tool",
    "[SYSTEM]",
    "[Sliding window truncation",
    "[TASK RESUMPTION]",
];

#[derive(Default)]
pub(super) struct Conversation {
    /// The calls of the last reply that have no result yet.
    awaited: VecDeque<Awaited>,
    n_calls_in_turn: usize,
    /// How often each prompt was sent, by its hash.
    prompts: HashMap<u64, u32>,
    /// The time that the ids of the next turn's events depend on.
    salt: Option<Timestamp>,
}

impl Conversation {
    pub(super) fn read<'a>(
        &mut self,
        mut message: Json<'a>,
        time: Option<Timestamp>,
        salt: Option<Timestamp>,
        cx: &mut Context<'_, 'a>,
    ) {
        cx.begin(None, time);
        cx.sidechain = cx.carried.header.parent.is_some();
        cx.set_cwd(folder_in(&message).as_deref());
        self.salt = salt;
        let (content, metadata) = (message.take("content"), &message["metadata"]);
        match message["role"].str() {
            _ if message["isSummary"].is_true()
                || metadata["kind"].str() == "compaction_summary" =>
            {
                cx.emit(Body::Summary(text_of(content, "\n")));
            }
            _ if metadata["displayRole"].filled().is_some() => cx.notice(text_of(content, "\n")),
            "user" if metadata["kind"].filled().is_some() => cx.injected(text_of(content, "\n")),
            "user" => self.read_user(content.into_items(), cx),
            "assistant" => {
                self.read_assistant(content.into_items(), cx);
                cx.spend(usage_of(&message));
            }
            _ => {}
        }
    }

    fn read_assistant<'a>(&mut self, blocks: Vec<Json<'a>>, cx: &mut Context<'_, 'a>) {
        self.awaited.clear();
        let has_native_calls = blocks.iter().any(|block| block["type"].str() == "tool_use");
        for mut block in blocks {
            match block["type"].str() {
                "thinking" => cx.emit(Body::Thinking(block.take_text("thinking"))),
                "reasoning" => cx.emit(Body::Thinking(block.take_text("text"))),
                "tool_use" => {
                    let input = block.take("input").unwrapped();
                    self.awaited.push_back(calls::read(
                        block["id"].str(),
                        block["name"].str(),
                        input,
                        cx,
                    ));
                }
                _ if has_native_calls => cx.emit(Body::Reply(text_of(block, ""))),
                _ => {
                    for piece in calls::pieces_of(&text_of(block, "")) {
                        match piece {
                            Piece::Said(body) => cx.emit(body),
                            Piece::Call { name, input } => {
                                self.n_calls_in_turn += 1;
                                let id = format!("call-{}", self.n_calls_in_turn);
                                self.awaited.push_back(calls::read(&id, name, input, cx));
                            }
                        }
                    }
                }
            }
        }
    }

    fn read_user<'a>(&mut self, blocks: Vec<Json<'a>>, cx: &mut Context<'_, 'a>) {
        // Whether what the user says here was said while the agent was at work.
        let (mut is_mid_turn, mut has_results) = (false, false);
        let mut blocks = blocks.into_iter().peekable();
        while let Some(mut block) = blocks.next() {
            let is_result = block["type"].str() == "tool_result";
            if block["type"].str() == "file" {
                cx.mention(block.take_text("path"));
                continue;
            }
            let content = if is_result { block.take("content").unwrapped() } else { Json::Null };
            let text =
                if is_result { text_of(content.clone(), "\n") } else { text_of(block.clone(), "") };
            let header = results::split_header(&text);
            let at = self.awaited.iter().position(|call| match header {
                _ if is_result => call.id == block["tool_use_id"].str(),
                Some((name, _)) => call.name == name,
                None => text.starts_with("Skipping tool") || text.starts_with("Tool ["),
            });
            let Some(call) = at.and_then(|at| self.awaited.remove(at)) else {
                // A command that ends a task has its output in a block of its own.
                if is_result || header.is_some() || (has_results && text.starts_with("Command ")) {
                    cx.notice(text)
                } else {
                    self.read_text(text, is_mid_turn, cx)
                }
                continue;
            };
            let mut body = header.map_or(&*text, |(_, body)| body).to_owned();
            // Older releases give the header a block of its own.
            if body.is_empty() && !is_result {
                body = blocks
                    .next_if(|next| {
                        !next["text"].str().trim_start().starts_with("<environment_details>")
                    })
                    .map(|next| text_of(next, "").into_owned())
                    .unwrap_or_default();
            }
            (is_mid_turn, has_results) = (!call.parts.is_empty(), true);
            let said = quoted(&body, call.parts.is_empty() || call.is_question())
                .map(str::to_owned)
                .or_else(|| results::feedback(&content));
            if call.is_question() {
                let answer = said.map_or(body, |said| HARNESS.split(&said).typed);
                cx.results(call.parts, CallStatus::Ok, answer.into());
            } else {
                results::read(call, &content, body, block["is_error"].is_true(), cx);
                said.into_iter().for_each(|said| self.prompt(said.into(), is_mid_turn, cx));
            }
        }
    }

    fn read_text<'a>(&mut self, text: Cow<'a, str>, is_mid_turn: bool, cx: &mut Context<'_, 'a>) {
        let said = quoted(&text, true).map(str::to_owned);
        let typed = HARNESS.split(said.as_deref().unwrap_or(&text)).typed;
        // What is quoted as a task or as feedback is the user's, however it begins.
        let is_quoted = said.as_deref().is_some_and(|it| !it.starts_with("<user_input"));
        let is_boilerplate = !is_quoted && BOILERPLATE.iter().any(|it| typed.starts_with(it));
        if typed.is_empty() || is_boilerplate {
            cx.injected(text);
        } else {
            self.prompt(said.map_or(text.clone(), Cow::Owned), is_mid_turn, cx);
            let files = text
                .split("\n<file_content path=\"")
                .skip(1)
                .filter_map(|rest| rest.split_once("\">"));
            files.for_each(|(path, _)| cx.mention(path.to_owned().into()));
        }
    }

    fn prompt<'a>(&mut self, text: Cow<'a, str>, queued: bool, cx: &mut Context<'_, 'a>) {
        if !queued {
            let hash = xxh3_64(text.as_bytes());
            let n_sent = self.prompts.entry(hash).and_modify(|n| *n += 1).or_default();
            cx.enter_turn(&format!("{hash} {n_sent} {:?}", self.salt));
            self.n_calls_in_turn = 0;
        }
        cx.message(UserMessage { queued, ..UserMessage::new(text) });
    }
}

fn usage_of(reply: &Json<'_>) -> Usage {
    let (info, metrics) = (&reply["modelInfo"], &reply["metrics"]);
    let model = info["id"].filled().unwrap_or(info["modelId"].str());
    let usage = match &metrics["tokens"] {
        Json::Null => Usage::read(
            model,
            metrics,
            ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"],
        )
        .less_cached(),
        // The extension counts what it wrote to the cache with what it read.
        tokens => Usage::read(model, tokens, ["prompt", "completion", "cached", ""]),
    };
    usage.costing(&metrics["cost"])
}

/// The element with the user's own words, if `text` has one after a lead-in, or `may_open` with it.
fn quoted(text: &str, may_open: bool) -> Option<&str> {
    let text = text.trim_start();
    let has_lead_in = LEAD_INS.iter().any(|lead_in| text.starts_with(lead_in));
    let starts = text.match_indices('<').take(if has_lead_in { 16 } else { may_open.into() });
    starts.filter(|&(at, _)| has_lead_in || at == 0).find_map(|(at, _)| {
        let element = PROMPT_TAGS.iter().find_map(|tag| Element::leading(&text[at..], tag))?;
        Some(&text[at..text.len() - element.rest.len()])
    })
}

/// The working directory that a message's `environment_details` state.
pub(super) fn folder_in(message: &Json<'_>) -> Option<String> {
    let texts = message["content"].items().iter().filter(|_| message["role"].str() == "user");
    texts.filter_map(|block| block.as_str().or(block["text"].as_str())).find_map(|text| {
        let details = text
            .trim_end()
            .strip_suffix("</environment_details>")?
            .rsplit_once("<environment_details>")?
            .1;
        let stated = ["# Current Working Directory (", "# Current Workspace Directory ("]
            .iter()
            .find_map(|heading| details.split_once(heading)?.1.split_once(") Files"));
        // With several roots, only the name of the first is there.
        let rooted = || details.split_once("\"workspaces\":")?.1.split('"').nth(1);
        stated
            .map(|(folder, _)| folder)
            .filter(|folder| !folder.starts_with("Primary: "))
            .or_else(rooted)
            .map(str::to_owned)
    })
}
