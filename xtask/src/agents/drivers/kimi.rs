//! Kimi Code.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::json;

use super::driver::{Driver, Launch, Registration, Setup};
use crate::agents::{
    model::{Call, ChatCompletions, Protocol, Summary},
    story::{Act, DENIED_PATH},
};

pub(super) struct Kimi;

impl Driver for Kimi {
    fn package(&self) -> &'static str {
        "@moonshot-ai/kimi-code"
    }

    fn program(&self) -> &'static str {
        "kimi"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn session_folder<'p>(&self, transcript: &'p Path) -> Option<&'p Path> {
        transcript.ancestors().nth(3)
    }

    fn configure(&self, setup: &Setup<'_>) -> Result<()> {
        let (url, denied) = (setup.model_url, setup.stage.project.join(DENIED_PATH));
        // Without a terminal it approves every call that no rule denies.
        let settings = format!(
            "default_model = 'scripted'\n\
             telemetry = false\n\
             [providers.scripted]\n\
             type = 'openai'\n\
             base_url = '{url}/v1'\n\
             api_key = 'scripted'\n\
             [models.scripted]\n\
             provider = 'scripted'\n\
             model = 'scripted'\n\
             max_context_size = 200000\n\
             [[permission.rules]]\n\
             decision = 'deny'\n\
             pattern = 'Write({})'\n",
            denied.display()
        );
        setup.stage.write_in_home(".kimi-code/config.toml", settings)
    }

    fn add_mcp_server(&self) -> Registration {
        Registration::File(".kimi-code/mcp.json")
    }

    fn fork_command(&self) -> Option<&'static str> {
        Some("fork")
    }

    fn launch(&self, command: &mut Command, launch: &Launch<'_>, _: &Setup<'_>) {
        command.env("KIMI_CODE_NO_AUTO_UPDATE", "1");
        command.args(launch.resume).args(["--prompt", launch.prompt]);
    }

    fn calls(&self, act: &Act, _: &Path) -> Vec<Call> {
        let (name, input) = match act {
            Act::Read { path } => ("Read", json!({"path": path})),
            Act::Write { path, text } => {
                ("Write", json!({"path": path, "content": format!("{text}\n")}))
            }
            Act::Edit { path, old, new } => {
                ("Edit", json!({"path": path, "old_string": old, "new_string": new}))
            }
            Act::Shell { command, .. } => ("Bash", json!({"command": command})),
            Act::Delegate { task, .. } => {
                ("Agent", json!({"description": "Errand", "prompt": task}))
            }
            Act::AskSidx { query, .. } => ("mcp__sidx__search", json!({"q": query})),
        };
        vec![Call::new(name, input)]
    }

    fn denial(&self) -> &'static str {
        "denied by permission rule"
    }

    fn full_context(&self) -> u32 {
        180_000
    }

    fn summary(&self, text: &str) -> Summary {
        Summary { cue: "Create a handoff summary", text: text.to_owned() }
    }
}
