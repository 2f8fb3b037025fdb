//! Claude Code.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::json;

use super::driver::{Driver, Launch, Registration, Setup};
use crate::agents::{
    model::{Call, Messages, Protocol, Summary},
    story::Act,
};

pub(super) struct Claude;

impl Driver for Claude {
    fn package(&self) -> &'static str {
        "@anthropic-ai/claude-code"
    }

    fn program(&self) -> &'static str {
        "claude"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &Messages
    }

    fn configure(&self, setup: &Setup<'_>) -> Result<()> {
        let settings = json!({"permissions": {"defaultMode": "default"}});
        setup.stage.write_in_home(".claude/settings.json", settings)
    }

    fn add_mcp_server(&self) -> Registration {
        Registration::Command(&["mcp", "add", "--scope", "user", "sidx", "--"])
    }

    fn launch(&self, command: &mut Command, launch: &Launch<'_>, setup: &Setup<'_>) {
        command.env("ANTHROPIC_BASE_URL", setup.model_url).env("ANTHROPIC_API_KEY", "scripted");
        command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        command.args(launch.resume).args(launch.is_fork.then_some("--fork-session"));
        if !launch.denies {
            // With nobody to ask, whatever needs permission and lacks it is denied.
            command.args(["--allowedTools", "Bash,Edit,Write,mcp__sidx"]);
        }
        command.args(["--autocompact", "200000", "--print", launch.prompt]);
    }

    fn calls(&self, act: &Act, project: &Path) -> Vec<Call> {
        let (name, input) = match act {
            Act::Read { path } => ("Read", json!({"file_path": project.join(path)})),
            Act::Write { path, text } => {
                ("Write", json!({"file_path": project.join(path), "content": format!("{text}\n")}))
            }
            Act::Edit { path, old, new } => (
                "Edit",
                json!({"file_path": project.join(path), "old_string": old, "new_string": new}),
            ),
            Act::Shell { command, .. } => ("Bash", json!({"command": command})),
            Act::Delegate { task, .. } => (
                "Agent",
                json!({"description": "Errand", "prompt": task, "run_in_background": false}),
            ),
            Act::AskSidx { query, .. } => ("mcp__sidx__search", json!({"q": query})),
        };
        vec![Call::new(name, input)]
    }

    fn denial(&self) -> &'static str {
        "haven't granted it"
    }

    fn full_context(&self) -> u32 {
        175_000
    }

    fn summary(&self, text: &str) -> Summary {
        Summary { cue: "<summary> block", text: format!("<summary>{text}</summary>") }
    }
}
