use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// A coding agent whose transcripts can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// Codex CLI.
    Codex,
    /// pi.
    Pi,
    /// Step, which writes pi's format.
    Step,
    /// Gemini CLI.
    Gemini,
    /// Qwen Code.
    Qwen,
    /// Cursor's agent.
    Cursor,
    /// GitHub Copilot CLI.
    Copilot,
    /// Factory Droid.
    Droid,
}

impl Agent {
    /// Every agent, in the order of the variants.
    pub const ALL: &[Self] = &[
        Self::Claude,
        Self::Codex,
        Self::Pi,
        Self::Step,
        Self::Gemini,
        Self::Qwen,
        Self::Cursor,
        Self::Copilot,
        Self::Droid,
    ];

    /// The name used in flags and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::Step => "step",
            Self::Gemini => "gemini",
            Self::Qwen => "qwen",
            Self::Cursor => "cursor",
            Self::Copilot => "copilot",
            Self::Droid => "droid",
        }
    }

    /// The program, and the argument that precedes a session's id, that resume a session.
    pub fn resume_command(self) -> [&'static str; 2] {
        match self {
            Self::Codex => ["codex", "resume"],
            Self::Pi | Self::Step => [self.name(), "--session"],
            Self::Cursor => ["cursor-agent", "--resume"],
            _ => [self.name(), "--resume"],
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The name given is not that of an [`Agent`].
#[derive(Debug, thiserror::Error)]
#[error("expected one of {}", Agent::ALL.iter().map(|a| a.name()).collect::<Vec<_>>().join(", "))]
pub struct UnknownAgent;

impl FromStr for Agent {
    type Err = UnknownAgent;

    fn from_str(name: &str) -> Result<Self, UnknownAgent> {
        Self::ALL.iter().copied().find(|agent| agent.name() == name).ok_or(UnknownAgent)
    }
}
