//! Qwen Code.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::json;

use super::driver::{Driver, Launch, Registration, Setup};
use crate::agents::{
    model::{Call, ChatCompletions, Protocol, Summary},
    story::Act,
};

pub(super) struct Qwen;

impl Driver for Qwen {
    fn package(&self) -> &'static str {
        "@qwen-code/qwen-code"
    }

    fn program(&self) -> &'static str {
        "qwen"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn configure(&self, setup: &Setup<'_>) -> Result<()> {
        let settings = json!({
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": false},
            "model": {"name": "scripted", "generationConfig": {"contextWindowSize": 200_000}},
        });
        setup.stage.write_in_home(".qwen/settings.json", settings)
    }

    fn add_mcp_server(&self) -> Registration {
        Registration::Command(&["mcp", "add", "--scope", "user", "sidx"])
    }

    fn launch(&self, command: &mut Command, launch: &Launch<'_>, setup: &Setup<'_>) {
        command.env("OPENAI_BASE_URL", format!("{}/v1", setup.model_url));
        command.env("OPENAI_API_KEY", "scripted");
        // With nobody to ask, whatever needs approval is denied.
        let approval = if launch.denies { "default" } else { "yolo" };
        command.args(launch.resume).args(launch.is_fork.then_some("--fork-session"));
        command.args(["--approval-mode", approval, launch.prompt]);
    }

    fn calls(&self, act: &Act, project: &Path) -> Vec<Call> {
        let (name, input) = match act {
            Act::Read { path } => ("read_file", json!({"file_path": project.join(path)})),
            Act::Write { path, text } => (
                "write_file",
                json!({"file_path": project.join(path), "content": format!("{text}\n")}),
            ),
            Act::Edit { path, old, new } => (
                "edit",
                json!({"file_path": project.join(path), "old_string": old, "new_string": new}),
            ),
            Act::Shell { command, .. } => ("run_shell_command", json!({"command": command})),
            Act::Delegate { task, .. } => (
                "agent",
                json!({"description": "Errand", "prompt": task, "run_in_background": false}),
            ),
            Act::AskSidx { query, .. } => {
                // The model must have been shown a deferred tool's schema before it may call it.
                let tool = "mcp__sidx__search";
                return vec![
                    Call::new("tool_search", json!({"query": format!("select:{tool}")})),
                    Call::new("tool_call", json!({"name": tool, "arguments": {"q": query}})),
                ];
            }
        };
        vec![Call::new(name, input)]
    }

    fn denial(&self) -> &'static str {
        "it needs the user's confirmation"
    }

    fn full_context(&self) -> u32 {
        175_000
    }

    fn summary(&self, text: &str) -> Summary {
        let text = format!("<state_snapshot>{text}</state_snapshot>");
        Summary { cue: "produce the <state_snapshot>", text }
    }
}
