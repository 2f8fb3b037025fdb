//! Codex.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::{Value, json};

use super::driver::{Driver, Launch, Registration, Setup};
use crate::agents::{
    ledger::Omissions,
    model::{Call, Protocol, Responses, Summary},
    story::Act,
};

pub(super) struct Codex;

impl Driver for Codex {
    fn package(&self) -> &'static str {
        "@openai/codex"
    }

    fn program(&self) -> &'static str {
        "codex"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &Responses
    }

    /// A fork points to its origin, and a task is kept in a field for the provider's ciphertext.
    fn omissions(&self) -> Omissions {
        Omissions { inherited_turns: true, tasks: true }
    }

    fn configure(&self, setup: &Setup<'_>) -> Result<()> {
        let (url, limit) = (setup.model_url, self.full_context());
        // Analytics and plugins need the network, and Codex would wait for it in every run.
        let settings = format!(
            "model_provider = 'scripted'\n\
             model_auto_compact_token_limit = {limit}\n\
             analytics.enabled = false\n\
             features.plugins = false\n\
             [model_providers.scripted]\n\
             name = 'scripted'\n\
             base_url = '{url}/v1'\n"
        );
        setup.stage.write_in_home(".codex/config.toml", settings)
    }

    fn add_mcp_server(&self) -> Registration {
        Registration::Command(&["mcp", "add", "sidx", "--"])
    }

    fn launch(&self, command: &mut Command, launch: &Launch<'_>, _: &Setup<'_>) {
        // With nobody to ask, a write that the sandbox does not allow is declined.
        let sandbox = if launch.denies { "read-only" } else { "workspace-write" };
        command.args(["exec", "--skip-git-repo-check", "--sandbox", sandbox]);
        // The sandbox leaves an empty `.git` in each folder that it may write to.
        command.args(["-c", "sandbox_workspace_write.exclude_slash_tmp=true"]);
        if launch.is_fork {
            command.arg("fork").args(launch.resume.last());
        } else {
            command.args(launch.resume);
        }
        command.arg(launch.prompt);
    }

    fn calls(&self, act: &Act, _: &Path) -> Vec<Call> {
        let shell = |command: &str| script("exec_command", json!({"cmd": command}));
        let patch =
            |body| script("apply_patch", json!(format!("*** Begin Patch\n{body}\n*** End Patch")));
        match act {
            Act::Read { path } => vec![shell(&format!("cat {path}"))],
            Act::Write { path, text } => vec![patch(format!("*** Add File: {path}\n+{text}"))],
            Act::Edit { path, old, new } => {
                vec![patch(format!("*** Update File: {path}\n@@\n-{old}\n+{new}"))]
            }
            Act::Shell { command, .. } => vec![shell(command)],
            Act::Delegate { task, .. } => {
                let spawn = json!({"task_name": "errand", "message": task});
                [("spawn_agent", spawn), ("wait_agent", json!({}))]
                    .map(|(name, input)| Call { namespace: Some("collaboration"), name, input })
                    .into()
            }
            Act::AskSidx { query, .. } => {
                vec![script("mcp__sidx__search", json!({"q": query}))]
            }
        }
    }

    fn denial(&self) -> &'static str {
        "approval request failed"
    }

    fn full_context(&self) -> u32 {
        100_000
    }

    fn summary(&self, text: &str) -> Summary {
        Summary { cue: "CONTEXT CHECKPOINT COMPACTION", text: text.to_owned() }
    }
}

/// Codex's default model reaches most tools only from a script.
fn script(tool: &str, input: Value) -> Call {
    Call::new("exec", format!("text(await tools.{tool}({input}));").into())
}
