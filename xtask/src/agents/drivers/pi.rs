//! pi.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::json;

use super::driver::{Driver, Launch, Registration, Setup};
use crate::agents::{
    model::{Call, ChatCompletions, Protocol, Summary},
    story::{Act, Feature},
};

pub(super) struct Pi;

impl Driver for Pi {
    fn package(&self) -> &'static str {
        "@earendil-works/pi-coding-agent"
    }

    fn program(&self) -> &'static str {
        "pi"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn lacks(&self, feature: Feature) -> Option<&'static str> {
        (feature == Feature::SubAgent)
            .then_some("it has no sub-agents, and those of its example extension save no session")
    }

    fn configure(&self, setup: &Setup<'_>) -> Result<()> {
        let provider = json!({
            "baseUrl": format!("{}/v1", setup.model_url), "api": "openai-completions",
            "apiKey": "scripted", "models": [{"id": "scripted", "contextWindow": 200_000}],
        });
        let settings = json!({
            "defaultProvider": "scripted", "defaultModel": "scripted",
            // By default it would keep all of so short a conversation, and have nothing to sum up.
            "compaction": {"keepRecentTokens": 1},
        });
        let models = json!({"providers": {"scripted": provider}});
        setup.stage.write_in_home(".pi/agent/models.json", models)?;
        setup.stage.write_in_home(".pi/agent/settings.json", settings)
    }

    fn add_mcp_server(&self) -> Registration {
        Registration::Command(&["mcp", "add", "sidx", "--"])
    }

    fn launch(&self, command: &mut Command, launch: &Launch<'_>, setup: &Setup<'_>) {
        // Only an extension can deny a call.
        if launch.denies {
            let extension = setup.package.join("examples/extensions/protected-paths.ts");
            command.arg("--extension").arg(extension);
        }
        if launch.is_fork {
            command.arg("--fork").args(launch.resume.last());
        } else {
            command.args(launch.resume);
        }
        command.args(["--offline", "--print", launch.prompt]);
    }

    fn calls(&self, act: &Act, _: &Path) -> Vec<Call> {
        let (name, input) = match act {
            Act::Read { path } => ("read", json!({"path": path})),
            Act::Write { path, text } => {
                ("write", json!({"path": path, "content": format!("{text}\n")}))
            }
            Act::Edit { path, old, new } => {
                ("edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}))
            }
            Act::Shell { command, .. } => ("bash", json!({"command": command})),
            Act::Delegate { .. } => unreachable!("pi lacks sub-agents"),
            // By default, an MCP server's tools are reached only from a script.
            Act::AskSidx { query, .. } => {
                let code = format!("text(await tools.mcp__sidx__search({}));", json!({"q": query}));
                ("codemode", json!({"code": code}))
            }
        };
        vec![Call::new(name, input)]
    }

    fn denial(&self) -> &'static str {
        "is protected"
    }

    fn full_context(&self) -> u32 {
        190_000
    }

    fn summary(&self, text: &str) -> Summary {
        Summary { cue: "context summarization assistant", text: text.to_owned() }
    }
}
