//! Cline's command line.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::json;

use super::driver::{Driver, Launch, Registration, Setup};
use crate::agents::{
    model::{Call, ChatCompletions, Protocol, Summary},
    story::{Act, Feature},
};

/// Cline goes by its own estimate of a request, and lets the model's count raise that at most
/// fourfold. So the window must hold a request with sidx's tools, but not four without them.
const CONTEXT_WINDOW: u32 = 24_000;

pub(super) struct Cline;

impl Driver for Cline {
    fn package(&self) -> &'static str {
        "cline"
    }

    fn program(&self) -> &'static str {
        "cline"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn lacks(&self, feature: Feature) -> Option<&'static str> {
        match feature {
            Feature::Resume => Some("`--id` always opens its terminal interface"),
            Feature::Fork => Some("only its terminal interface can fork"),
            Feature::Mcp | Feature::SubAgent => None,
        }
    }

    fn session_folder<'p>(&self, transcript: &'p Path) -> Option<&'p Path> {
        transcript.parent()
    }

    fn configure(&self, setup: &Setup<'_>) -> Result<()> {
        let settings = json!({
            "provider": "openai-compatible", "apiKey": "scripted", "model": "scripted",
            "baseUrl": format!("{}/v1", setup.model_url), "contextWindow": CONTEXT_WINDOW,
        });
        let provider = json!({
            "settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual",
        });
        let providers = json!({
            "version": 1, "lastUsedProvider": "openai-compatible",
            "providers": {"openai-compatible": provider},
        });
        setup.stage.write_in_home(".cline/data/settings/providers.json", providers)
    }

    fn add_mcp_server(&self) -> Registration {
        Registration::Command(&["mcp", "add", "--yes", "sidx", "--"])
    }

    fn launch(&self, command: &mut Command, launch: &Launch<'_>, _: &Setup<'_>) {
        // Otherwise the session may run in a daemon, which outlives the turn.
        command.env("CLINE_SESSION_BACKEND_MODE", "local");
        command.env("CLINE_NO_AUTO_UPDATE", "1").env("CLINE_TELEMETRY_DISABLED", "1");
        // With nobody to ask, whatever needs approval is denied.
        command.args(["--auto-approve", if launch.denies { "false" } else { "true" }]);
        // The default mode for a prompt has no sub-agents.
        command.args(["--act", launch.prompt]);
    }

    fn calls(&self, act: &Act, project: &Path) -> Vec<Call> {
        let (name, input) = match act {
            Act::Read { path } => ("read_files", json!({"files": [{"path": project.join(path)}]})),
            Act::Write { path, text } => {
                ("editor", json!({"path": project.join(path), "new_text": format!("{text}\n")}))
            }
            Act::Edit { path, old, new } => {
                ("editor", json!({"path": project.join(path), "old_text": old, "new_text": new}))
            }
            Act::Shell { command, .. } => ("run_commands", json!({"commands": [command]})),
            Act::Delegate { task, .. } => {
                ("spawn_agent", json!({"systemPrompt": "You run errands.", "task": task}))
            }
            Act::AskSidx { query, .. } => ("sidx__search", json!({"q": query})),
        };
        vec![Call::new(name, input)]
    }

    fn denial(&self) -> &'static str {
        "requires approval"
    }

    fn full_context(&self) -> u32 {
        CONTEXT_WINDOW * 2
    }

    fn summary(&self, text: &str) -> Summary {
        Summary { cue: "Summarize this session", text: text.to_owned() }
    }
}
