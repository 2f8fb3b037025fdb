//! What people ask of Codex, among all that it and its apps put in the user's role.

use std::{borrow::Cow, mem};

use serde::{Deserialize, Serialize};

use crate::{
    agents::{
        blocks::text_of,
        context::Context,
        harness::{Element, Harness, Role},
    },
    event::UserMessage,
    json::Json,
};

#[rustfmt::skip]
pub(super) const HARNESS: Harness = Harness {
    elements: &[
        (Role::Output, &[
            "agent_message_board_notification", "heartbeat", "hook_prompt",
            "subagent_notification", "user_action",
        ]),
        (Role::Context, &[
            "codex_internal_context", "environment_context", "goal_context",
            "in-app-browser-context", "recommended_plugins", "turn_aborted", "user_instructions",
            "user_verification_notice",
        ]),
    ],
    request_in,
};

/// How the injected blocks begin that are no element.
const INJECTED: &[&str] = &[
    "# AGENTS.md",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged",
];

/// Gives each prompt once, though most are written both as an item and as an event.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Prompts {
    /// Whether an `event_msg` has given a prompt. Those hold the true prompts. A `response_item`
    /// mixes them with injected text, and serves only until then, since the oldest files have
    /// nothing else.
    has_events: bool,
    /// A prompt that an `event_msg` may still repeat.
    unrepeated: String,
    /// The objective of the thread's goal.
    goal: String,
    /// Whether that was given as a prompt.
    is_goal_a_prompt: bool,
}

impl Prompts {
    pub(super) fn read_item<'a>(&mut self, content: Json<'a>, cx: &mut Context<'_, 'a>) {
        let mut blocks = content.into_items();
        for text in blocks.iter().map(|block| block["text"].str()) {
            self.read_injected(text, cx);
        }
        if !self.has_events {
            blocks.retain(|block| !is_injected(block["text"].str()));
            let text = text_of(Json::Array(blocks), "\n");
            self.unrepeated.push_str(&text);
            emit(text, cx);
        }
    }

    /// Takes what no other record tells from a block that Codex injected.
    fn read_injected(&mut self, text: &str, cx: &mut Context<'_, '_>) {
        let inner = |outer, name| {
            Some(Element::find(Element::leading(text, outer)?.content, name)?.content)
        };
        if cx.header().cwd.is_none() {
            cx.set_cwd(inner("environment_context", "cwd"));
        }
        if let Some(command) = inner("user_shell_command", "command") {
            let result = inner("user_shell_command", "result").unwrap_or_default();
            cx.shell_line(command, result.split_once("Output:").map_or("", |(_, output)| output));
        }
        let reminder = ["codex_internal_context", "goal_context"]
            .into_iter()
            .find_map(|name| Some(Element::leading(text, name)?.content));
        if let Some(reminder) = reminder {
            self.read_reminder(reminder, cx);
        }
    }

    fn read_reminder(&mut self, reminder: &str, cx: &mut Context<'_, '_>) {
        let is_edit =
            reminder.starts_with("The active thread goal objective was edited by the user");
        let objective = ["objective", "untrusted_objective"]
            .into_iter()
            .find_map(|name| Element::find(reminder, name));
        // Later on, the goal that Codex is reminded of may be one that it set itself.
        if let Some(objective) = objective.filter(|_| is_edit || !cx.has_begun()) {
            if !self.is_goal_a_prompt {
                self.goal.clear();
            }
            self.set_goal(&unescaped(objective.content), cx);
        }
    }

    pub(super) fn read_event<'a>(&mut self, text: Cow<'a, str>, cx: &mut Context<'_, 'a>) {
        self.has_events = true;
        if !mem::take(&mut self.unrepeated).contains(text.trim()) {
            emit(text, cx);
        }
    }

    /// Codex writes the goal again whenever its status or its cost changes.
    pub(super) fn read_goal(&mut self, update: &Json<'_>, cx: &mut Context<'_, '_>) {
        let objective = update["goal"]["objective"].str().trim();
        // Only the agent's own updates belong to a turn.
        if update["turnId"].is_null() || !cx.has_begun() {
            self.set_goal(objective, cx);
        } else if self.goal != objective {
            objective.clone_into(&mut self.goal);
            self.is_goal_a_prompt = false;
        }
    }

    fn set_goal(&mut self, objective: &str, cx: &mut Context<'_, '_>) {
        if self.goal != objective {
            objective.clone_into(&mut self.goal);
            objective.clone_into(&mut self.unrepeated);
            (self.has_events, self.is_goal_a_prompt) = (true, true);
            cx.user(objective.to_owned().into());
        }
    }

    /// Notes that the agent has gone on, so that the same words are a new prompt.
    pub(super) fn end(&mut self) {
        self.unrepeated.clear();
    }
}

/// Emits a message, as coming from whomever its wrapping names.
fn emit<'a>(text: Cow<'a, str>, cx: &mut Context<'_, 'a>) {
    let request = request_in(&text);
    let input = |outer: &Element<'_>| {
        Element::find(outer.content, "input").map(|it| unescaped(it.content)).unwrap_or_default()
    };
    if let Some(reply) = Element::leading(&request, "send_user_message_question_reply")
        && let Some(answers) = Json::parse(reply.content)
    {
        let answers: Vec<_> = answers.items().iter().map(|it| it["answer"].str()).collect();
        cx.message(UserMessage { queued: true, ..UserMessage::new(answers.join("\n")) });
    } else if let Some(spoken) = Element::leading(&request, "realtime_delegation") {
        // Codex writes the input itself when it hands over the end of a voice conversation.
        let meta = Element::find(spoken.content, "source")
            .is_some_and(|it| it.content == "transcript_tail_flush");
        cx.message(UserMessage { meta, ..UserMessage::new(input(&spoken)) });
    } else if let Some(task) = Element::leading(&request, "codex_delegation") {
        cx.relayed(UserMessage::new(input(&task)));
    } else {
        cx.user(text);
    }
}

fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// Reads a message between agents, which opens with lines that say what it is.
pub(super) fn read_relayed<'a>(text: Cow<'a, str>, cx: &mut Context<'_, 'a>) {
    let is_task = text.starts_with("Message Type: NEW_TASK");
    let payload = text.split_once("\nPayload:").filter(|_| text.starts_with("Message Type: "));
    let message = UserMessage::new(payload.map(|(_, it)| it.to_owned().into()).unwrap_or(text));
    // A task may follow a replay of the parent's history, or an earlier task.
    if is_task {
        cx.message(UserMessage { sidechain: true, ..message })
    } else {
        cx.relayed(message)
    }
}

fn is_injected(text: &str) -> bool {
    let text = text.trim();
    (text.starts_with('<') && text.ends_with('>'))
        || INJECTED.iter().any(|opening| text.starts_with(opening))
}

fn request_in(text: &str) -> Cow<'_, str> {
    if text.starts_with("A previous agent produced the plan below") {
        return text.split_once("\n\n").map_or(text, |(_, plan)| plan).into();
    }
    // The shorter heading could be the user's own, so it counts only after an app's sections.
    let has_sections =
        text.starts_with('#') && text.lines().next().is_some_and(|l| l.ends_with(':'));
    let split = text.rsplit_once("## My request for Codex:");
    let split = split.or_else(|| text.rsplit_once("## My request:").filter(|_| has_sections));
    let Some((preamble, request)) = split else { return text.into() };
    let comments = comments_in(preamble);
    if comments.is_empty() { request.trim().into() } else { (comments + request.trim()).into() }
}

/// What the user wrote beside a diff or a page, which the apps list before the request.
fn comments_in(preamble: &str) -> String {
    let (mut comments, mut in_section, mut in_comment) = (String::new(), false, false);
    for line in preamble.lines() {
        if line.starts_with("# ") {
            (in_section, in_comment) = (line.ends_with(" comments:"), false);
        } else if line.starts_with("## ") {
            in_comment = false;
        } else if in_comment {
            comments.extend([line, "\n"]);
        } else {
            in_comment = in_section && line == "Comment:";
        }
    }
    comments
}
