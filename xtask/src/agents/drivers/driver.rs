//! What a trial needs to know about an agent.

use std::{path::Path, process::Command};

use anyhow::Result;

use crate::agents::{
    ledger::Omissions,
    model::{Call, Protocol, Summary},
    stage::Stage,
    story::{Act, Feature},
};

pub(in crate::agents) trait Driver {
    /// The name on npm.
    fn package(&self) -> &'static str;

    /// The name of the program, which is also sidx's name for the agent.
    fn program(&self) -> &'static str;

    fn protocol(&self) -> &'static dyn Protocol;

    /// Why the agent cannot do this without a terminal, if it cannot.
    fn lacks(&self, _: Feature) -> Option<&'static str> {
        None
    }

    fn can_resume(&self) -> bool {
        self.lacks(Feature::Resume).is_none()
    }

    fn omissions(&self) -> Omissions {
        Omissions::default()
    }

    /// The file in the home that holds all sessions, if they are not in files of their own.
    fn database(&self) -> Option<String> {
        None
    }

    /// The folder that holds all of a transcript's session, and is deleted with it, if it has one.
    fn session_folder<'p>(&self, _transcript: &'p Path) -> Option<&'p Path> {
        None
    }

    /// Writes the agent's settings into the scratch home.
    fn configure(&self, setup: &Setup<'_>) -> Result<()>;

    fn add_mcp_server(&self) -> Registration;

    /// The subcommand that forks the session whose id follows it, if forking is a run of its own.
    fn fork_command(&self) -> Option<&'static str> {
        None
    }

    /// Makes `command` run one prompt, without a terminal.
    fn launch(&self, command: &mut Command, launch: &Launch<'_>, setup: &Setup<'_>);

    /// The tool calls by which the agent does `act`.
    fn calls(&self, act: &Act, project: &Path) -> Vec<Call>;

    /// How a sub-agent ends its task, if not by a reply.
    fn report(&self, _text: &str) -> Option<Call> {
        None
    }

    /// Words by which the agent tells the model that a call was denied, rather than that it failed.
    fn denial(&self) -> &'static str;

    /// How many tokens make the agent compact, without being more than it would send.
    fn full_context(&self) -> u32;

    /// `text` in the form that the agent asks the model for when it compacts.
    fn summary(&self, text: &str) -> Summary;
}

/// How an agent is told of an MCP server called `sidx`.
pub(in crate::agents) enum Registration {
    /// By these arguments, and then the server's own command line.
    Command(&'static [&'static str]),
    /// By this file in the home, which lists `mcpServers`.
    File(&'static str),
}

/// What holds for a whole trial.
pub(in crate::agents) struct Setup<'a> {
    pub(in crate::agents) stage: &'a Stage,
    /// The folder of the agent's package.
    pub(in crate::agents) package: &'a Path,
    pub(in crate::agents) model_url: &'a str,
}

pub(in crate::agents) struct Launch<'a> {
    /// The arguments of the command that `sidx resume` gives, or none for a new session.
    pub(in crate::agents) resume: &'a [String],
    pub(in crate::agents) is_fork: bool,
    /// Whether the agent must deny a write to [`DENIED_PATH`](crate::agents::story::DENIED_PATH).
    pub(in crate::agents) denies: bool,
    pub(in crate::agents) prompt: &'a str,
}
