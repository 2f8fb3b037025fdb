//! The plans that agents put to the user before they start, wherever each agent keeps them.

use crate::{
    agent::Agent,
    event::{Body, Event, Kind},
    paths,
};

/// The tools that put a plan to the user.
const TOOLS: &[&str] =
    &["ExitPlanMode", "exit_plan_mode", "ExitSpecMode", "CreatePlan", "create_plan"];

/// Codex has no such tool, and marks the plan in a reply.
const TAGS: [&str; 2] = ["<proposed_plan>", "</proposed_plan>"];

/// How Claude Code and Codex start a new session from a plan that was approved in another.
const HANDOVERS: [&str; 2] =
    ["Implement the following plan:", "A previous agent produced the plan below"];

/// A plan, as one event has it.
#[derive(Debug)]
pub struct StatedPlan {
    /// The plan's text.
    pub text: String,
    /// The file that the agent kept it in, if the event says.
    pub path: Option<String>,
}

impl StatedPlan {
    /// Whether a tool of this name puts a plan to the user.
    pub fn is_tool(name: &str) -> bool {
        TOOLS.contains(&name)
    }

    /// Whether this agent's replies can have plans.
    pub fn is_in_replies_of(agent: Agent) -> bool {
        agent == Agent::Codex
    }

    /// Whether an event with this searchable text may be a plan. A prompt's text has lost the words
    /// that hand a plan over, so only its heading is left to go by.
    pub fn may_be(kind: Kind, text: &str) -> bool {
        match kind {
            Kind::Prompt => text.trim_start().starts_with('#'),
            _ => text.contains(TAGS[0]),
        }
    }

    /// Whether a path is in the folder where some agent keeps its plans.
    pub fn is_file(path: &str) -> bool {
        let folders = || path.rsplit(['/', '\\']).skip(1);
        let is_under = |names: &[&str]| folders().any(|folder| names.contains(&folder));
        let agents = [".claude", ".cursor", ".gemini", ".kimi-code", ".opencode", ".qwen"];
        match folders().next() {
            _ if !path.ends_with(".md") || is_under(&["worktrees"]) => false,
            Some("plans") => is_under(&agents),
            Some("specs") => is_under(&[".factory"]),
            _ => paths::file_name(path) == "plan.md" && is_under(&[".copilot"]),
        }
    }

    /// The plan in a reply or a prompt, or in the call or the result of a plan's tool. That of a
    /// result is as the user approved it.
    pub fn of(event: &Event<'_>) -> Option<Self> {
        let plan = |text: &str, path: Option<&str>| {
            let path = path.map(str::to_owned);
            (!text.trim().is_empty()).then(|| Self { text: text.to_owned(), path })
        };
        match &event.body {
            Body::Call(call) if Self::is_tool(&call.name) => {
                plan(call.input["plan"].as_str()?, call.input["planFilePath"].filled())
            }
            Body::Result(result) => {
                let details = result.details.parsed();
                let saved = result.text.lines().find_map(|it| it.strip_prefix("Plan saved to: "));
                let quoted = || Some(result.text.split_once("## Approved Plan:\n")?.1);
                plan(
                    details["plan"].as_str().or_else(quoted)?,
                    details["filePath"].filled().or(saved),
                )
            }
            Body::Reply(text) => {
                let (_, rest) = text.split_once(&format!("{}\n", TAGS[0]))?;
                plan(rest.rsplit_once(TAGS[1])?.0, None)
            }
            Body::User(user) if HANDOVERS.iter().any(|words| user.text.starts_with(words)) => {
                plan(&format!("{}\n", user.parts().typed.trim()), None)
            }
            _ => None,
        }
    }
}
