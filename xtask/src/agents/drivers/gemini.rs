//! Gemini CLI.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::json;

use super::driver::{Driver, Launch, Registration, Setup};
use crate::agents::{
    model::{Call, GenerateContent, Protocol, Summary},
    story::{Act, DENIED_PATH, Feature},
};

const POLICY: &str = "deny.toml";

pub(super) struct Gemini;

impl Driver for Gemini {
    fn package(&self) -> &'static str {
        "@google/gemini-cli"
    }

    fn program(&self) -> &'static str {
        "gemini"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &GenerateContent
    }

    fn lacks(&self, feature: Feature) -> Option<&'static str> {
        (feature == Feature::Fork).then_some("it has no option that forks a session")
    }

    fn configure(&self, setup: &Setup<'_>) -> Result<()> {
        let settings = json!({
            "security": {
                "auth": {"selectedType": "gemini-api-key"},
                "folderTrust": {"enabled": false},
            },
            "privacy": {"usageStatisticsEnabled": false},
            // A model that is named is not chosen by asking another.
            "model": {"name": "gemini-2.5-pro"},
        });
        let rule = "[[rule]]\ntoolName = 'write_file'\ndecision = 'deny'\npriority = 900\n";
        // A rule for the whole tool would hide it from the model, and so deny nothing.
        setup.stage.write_in_home(POLICY, format!("{rule}argsPattern = '{DENIED_PATH}'\n"))?;
        setup.stage.write_in_home(".gemini/settings.json", settings)
    }

    fn add_mcp_server(&self) -> Registration {
        Registration::Command(&["mcp", "add", "--scope", "user", "sidx"])
    }

    fn launch(&self, command: &mut Command, launch: &Launch<'_>, setup: &Setup<'_>) {
        command.env("GOOGLE_GEMINI_BASE_URL", setup.model_url).env("GEMINI_API_KEY", "scripted");
        // It would otherwise start twice, the second time with a larger heap.
        command.env("GEMINI_CLI_NO_RELAUNCH", "true");
        if launch.denies {
            command.arg("--policy").arg(setup.stage.home.join(POLICY));
        }
        command.args(launch.resume).args(["--yolo", "--prompt", launch.prompt]);
    }

    fn calls(&self, act: &Act, _: &Path) -> Vec<Call> {
        let (name, input) = match act {
            Act::Read { path } => ("read_file", json!({"file_path": path})),
            Act::Write { path, text } => {
                ("write_file", json!({"file_path": path, "content": format!("{text}\n")}))
            }
            Act::Edit { path, old, new } => (
                "replace",
                json!({
                    "file_path": path, "instruction": "Swap it.",
                    "old_string": old, "new_string": new,
                }),
            ),
            Act::Shell { command, .. } => ("run_shell_command", json!({"command": command})),
            Act::Delegate { task, .. } => {
                ("invoke_agent", json!({"agent_name": "generalist", "prompt": task}))
            }
            Act::AskSidx { query, .. } => ("mcp_sidx_search", json!({"q": query})),
        };
        vec![Call::new(name, input)]
    }

    fn report(&self, text: &str) -> Option<Call> {
        Some(Call::new("complete_task", json!({"result": {"response": text}})))
    }

    fn denial(&self) -> &'static str {
        "denied by policy"
    }

    fn full_context(&self) -> u32 {
        800_000
    }

    fn summary(&self, text: &str) -> Summary {
        let text = format!("<state_snapshot>{text}</state_snapshot>");
        Summary { cue: "distilling chat history", text }
    }
}
