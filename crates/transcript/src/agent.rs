use serde::{Deserialize, Serialize};
use sidx_secrets::textless;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// A coding agent whose transcripts can be read.
// An index stores a variant's number, so a new one goes last.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", parse_err_ty = UnknownAgent, parse_err_fn = unknown)]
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
    /// Cursor: its editor, and its command-line agent.
    Cursor,
    /// GitHub Copilot CLI.
    Copilot,
    /// Factory Droid.
    Droid,
    /// OpenCode.
    OpenCode,
    /// Kilo Code.
    Kilo,
    /// GitHub Copilot Chat, in VS Code and its forks.
    VsCode,
    /// Google Antigravity.
    Antigravity,
    /// Cline.
    Cline,
    /// Roo Code.
    Roo,
    /// Kimi Code.
    Kimi,
}

impl Agent {
    /// Every agent, in the order of the variants.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name used in flags and JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

textless!(Agent);

/// The name given is not that of an [`Agent`].
#[derive(Debug, thiserror::Error)]
#[error("expected one of {}", Agent::ALL.iter().map(|a| a.name()).collect::<Vec<_>>().join(", "))]
#[non_exhaustive]
pub struct UnknownAgent;

fn unknown(_: &str) -> UnknownAgent {
    UnknownAgent
}
