//! One module for each agent's format, behind one trait.

mod blocks;
pub(crate) mod claude;
pub(crate) mod codex;
mod context;
pub(crate) mod copilot;
pub(crate) mod cursor;
pub(crate) mod droid;
pub(crate) mod gemini;
pub(crate) mod pi;
pub(crate) mod qwen;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use self::context::{Context, Shared};
use crate::{Agent, Body, Json, SideCache, discover};

/// Reads one agent's records. What it must remember between them, it keeps in `self`.
trait Format {
    /// Whether only this format has such a record.
    fn recognises(record: &Json<'_>, path: &Path) -> bool
    where
        Self: Sized;

    /// Gives the record's events to `cx`, and notes there what it says of the session.
    fn read<'a>(&mut self, record: Json<'a>, cx: &mut Context<'_, 'a>);

    /// Whether no later record can change the session's id.
    fn has_final_id(&self) -> bool {
        true
    }

    /// Runs at the present end of the file, which may be more than once.
    fn finish(&mut self, _cx: &mut Context<'_, '_>, _cache: &mut SideCache) {}
}

/// The state of whichever format a file turns out to have.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reader {
    /// Claude Code's files have no header and may open with titles, so until some format is
    /// recognised, records are read as Claude Code's and their events dropped.
    Undecided {
        claude: claude::Claude,
        has_preamble: bool,
    },
    Claude(claude::Claude),
    Codex(codex::Codex),
    Pi(pi::Pi),
    Gemini(gemini::Gemini),
    Qwen(qwen::Qwen),
    Cursor(cursor::Cursor),
    Copilot(copilot::Copilot),
    Droid(droid::Droid),
}

impl Default for Reader {
    fn default() -> Self {
        Self::Undecided { claude: claude::Claude::default(), has_preamble: false }
    }
}

fn recognise(record: &Json<'_>, path: &Path) -> Option<Agent> {
    type Test = fn(&Json<'_>, &Path) -> bool;
    const TESTS: [(Agent, Test); 8] = [
        (Agent::Codex, codex::Codex::recognises),
        (Agent::Droid, droid::Droid::recognises),
        (Agent::Pi, pi::Pi::recognises),
        (Agent::Copilot, copilot::Copilot::recognises),
        (Agent::Gemini, gemini::Gemini::recognises),
        (Agent::Qwen, qwen::Qwen::recognises),
        (Agent::Claude, claude::Claude::recognises),
        (Agent::Cursor, cursor::Cursor::recognises),
    ];
    TESTS.iter().find(|(_, test)| test(record, path)).map(|&(agent, _)| agent)
}

impl Reader {
    pub(crate) fn new(agent: Agent) -> Self {
        match agent {
            Agent::Claude => Self::Claude(Default::default()),
            Agent::Codex => Self::Codex(Default::default()),
            Agent::Pi | Agent::Step => Self::Pi(pi::Pi),
            Agent::Gemini => Self::Gemini(Default::default()),
            Agent::Qwen => Self::Qwen(qwen::Qwen),
            Agent::Cursor => Self::Cursor(cursor::Cursor),
            Agent::Copilot => Self::Copilot(copilot::Copilot),
            Agent::Droid => Self::Droid(droid::Droid),
        }
    }

    fn format(&mut self) -> &mut dyn Format {
        match self {
            Self::Undecided { claude, .. } | Self::Claude(claude) => claude,
            Self::Codex(format) => format,
            Self::Pi(format) => format,
            Self::Gemini(format) => format,
            Self::Qwen(format) => format,
            Self::Cursor(format) => format,
            Self::Copilot(format) => format,
            Self::Droid(format) => format,
        }
    }

    pub(crate) fn has_final_id(&mut self) -> bool {
        self.format().has_final_id()
    }

    pub(crate) fn can_resume(&self) -> bool {
        !matches!(self, Self::Gemini(_))
    }

    pub(crate) fn read<'a>(&mut self, record: Json<'a>, cx: &mut Context<'_, 'a>) {
        if let Self::Undecided { claude, has_preamble } = self {
            let Some(agent) = recognise(&record, cx.path) else {
                *has_preamble = true;
                claude.read(record, cx);
                return cx.drop_events();
            };
            if agent == Agent::Claude {
                if *has_preamble {
                    cx.begin(None, None);
                    cx.emit(Body::Other);
                }
                *self = Self::Claude(std::mem::take(claude));
            } else {
                *cx.shared = Shared::default();
                *self = Self::new(agent);
            }
            cx.header().agent = Some(agent);
            // A format with a header record replaces this.
            cx.header().id = discover::stem(cx.path);
        }
        self.format().read(record, cx);
        cx.end_record();
    }

    pub(crate) fn finish(&mut self, cx: &mut Context<'_, '_>, cache: &mut SideCache) {
        self.format().finish(cx, cache);
    }
}

/// The name of the folder `levels` above the file at `path`; 1 is its own.
fn folder_name(path: &Path, levels: usize) -> Option<&str> {
    path.ancestors().nth(levels)?.file_name()?.to_str()
}
