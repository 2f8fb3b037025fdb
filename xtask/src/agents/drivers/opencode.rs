//! OpenCode, and Kilo, which is built on it.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::json;

use super::driver::{Driver, Launch, Registration, Setup};
use crate::agents::{
    model::{Call, ChatCompletions, Protocol, Summary},
    story::{Act, DENIED_PATH},
};

pub(super) struct OpenCode {
    package: &'static str,
    /// Its folders, files and variables are named after this too.
    program: &'static str,
}

pub(super) const OPENCODE: OpenCode = OpenCode { package: "opencode-ai", program: "opencode" };
pub(super) const KILO: OpenCode = OpenCode { package: "@kilocode/cli", program: "kilo" };

impl Driver for OpenCode {
    fn package(&self) -> &'static str {
        self.package
    }

    fn program(&self) -> &'static str {
        self.program
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn database(&self) -> Option<String> {
        Some(format!(".local/share/{0}/{0}.db", self.program))
    }

    fn configure(&self, setup: &Setup<'_>) -> Result<()> {
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"apiKey": "scripted", "baseURL": format!("{}/v1", setup.model_url)},
            "models": {"scripted": {"limit": {"context": 200_000, "output": 16_000}}},
        });
        let settings = json!({
            "model": "scripted/scripted", "provider": {"scripted": provider},
            // With `ask` and nobody to answer, Kilo would exit with an error.
            "permission": {"edit": {format!("*{DENIED_PATH}"): "deny"}},
        });
        setup.stage.write_in_home(&format!(".config/{0}/{0}.json", self.program), settings)
    }

    fn add_mcp_server(&self) -> Registration {
        Registration::Command(&["mcp", "add", "sidx", "--"])
    }

    fn launch(&self, command: &mut Command, launch: &Launch<'_>, _: &Setup<'_>) {
        // Each of these needs the network.
        for part in ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"] {
            command.env(format!("{}_DISABLE_{part}", self.program.to_uppercase()), "1");
        }
        command
            .args(["run", "--auto"])
            .args(launch.resume)
            .args(launch.is_fork.then_some("--fork"));
        // It would put quotes around an argument that has a space.
        command.args(launch.prompt.split(' '));
    }

    fn calls(&self, act: &Act, project: &Path) -> Vec<Call> {
        let (name, input) = match act {
            Act::Read { path } => ("read", json!({"filePath": project.join(path)})),
            Act::Write { path, text } => {
                ("write", json!({"filePath": project.join(path), "content": format!("{text}\n")}))
            }
            Act::Edit { path, old, new } => (
                "edit",
                json!({"filePath": project.join(path), "oldString": old, "newString": new}),
            ),
            Act::Shell { command, .. } => {
                ("bash", json!({"command": command, "description": "Errand"}))
            }
            Act::Delegate { task, .. } => (
                "task",
                json!({"description": "Errand", "prompt": task, "subagent_type": "general"}),
            ),
            Act::AskSidx { query, .. } => ("sidx_search", json!({"q": query})),
        };
        vec![Call::new(name, input)]
    }

    fn denial(&self) -> &'static str {
        "specified a rule"
    }

    fn full_context(&self) -> u32 {
        190_000
    }

    fn summary(&self, text: &str) -> Summary {
        Summary { cue: "context summarization", text: text.to_owned() }
    }
}
