//! How each agent is set up, started and made to use its tools.

mod claude;
mod cline;
mod codex;
mod driver;
mod gemini;
mod kimi;
mod opencode;
mod pi;
mod qwen;

use clap::ValueEnum;

pub(super) use self::driver::{Driver, Launch, Registration, Setup};

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Agent {
    Claude,
    Codex,
    Gemini,
    Qwen,
    Pi,
    #[value(name = "opencode")]
    OpenCode,
    Kilo,
    Cline,
    Kimi,
}

impl Agent {
    pub(super) fn driver(self) -> &'static dyn Driver {
        match self {
            Self::Claude => &claude::Claude,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
            Self::Qwen => &qwen::Qwen,
            Self::Pi => &pi::Pi,
            Self::OpenCode => &opencode::OPENCODE,
            Self::Kilo => &opencode::KILO,
            Self::Cline => &cline::Cline,
            Self::Kimi => &kimi::Kimi,
        }
    }
}
