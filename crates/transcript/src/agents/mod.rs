//! One module for each agent, with its [`Format`] and its [`Profile`]. Nothing outside knows an
//! agent's records, folders or habits, but for `plan` and the framing of reads in `effect`. Tools
//! are another matter: agents copy each other's, so `effect` knows each tool by its name, whoever calls it.

mod blocks;
pub(crate) mod context;
mod editors;
pub(crate) mod fence;
mod format;
pub(crate) mod harness;
pub(crate) mod place;
pub(crate) mod profile;
mod prompt_list;
pub(crate) mod resume;

mod antigravity;
pub(crate) mod claude;
mod cline;
pub(crate) mod codex;
mod copilot;
mod cursor;
mod droid;
mod gemini;
mod kilo;
mod kimi;
mod opencode;
mod pi;
mod qwen;
mod roo;
mod step;
mod vscode;

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use serde::{Deserialize, Serialize};

use self::{
    context::{Carried, Context},
    format::Format,
    place::Placement,
    profile::{FolderHint, Profile, Worktrees},
};
use crate::{
    agent::Agent,
    disk,
    json::Json,
    key::KeyRef,
    side::{SideCache, SideFile},
};

macro_rules! agents {
    ($($module:ident::$agent:ident),* $(,)?) => {
        /// The state of whichever format a file turns out to have.
        #[derive(Debug, Serialize, Deserialize)]
        #[expect(clippy::large_enum_variant, reason = "a parser has only one")]
        pub(crate) enum FormatState {
            /// Claude Code's files have no header and may open with titles, so until some format is
            /// recognised, records are read as Claude Code's and their events dropped.
            Undecided(claude::Claude),
            $($agent($module::$agent)),*
        }

        impl FormatState {
            pub(crate) fn new(agent: Agent) -> Self {
                match agent { $(Agent::$agent => Self::$agent(Default::default())),* }
            }

            fn format(&self) -> &dyn Format {
                match self {
                    Self::Undecided(claude) => claude,
                    $(Self::$agent(format) => format),*
                }
            }

            fn format_mut(&mut self) -> &mut dyn Format {
                match self {
                    Self::Undecided(claude) => claude,
                    $(Self::$agent(format) => format),*
                }
            }
        }

        pub(crate) fn recognise(record: &Json<'_>, path: &Path) -> Option<Agent> {
            None$(.or_else(|| $module::$agent::recognises(record, path).then_some(Agent::$agent)))*
        }

        impl Agent {
            pub(crate) fn profile(self) -> &'static Profile {
                match self { $(Self::$agent => &$module::PROFILE),* }
            }
        }
    };
}

// A record goes to the first that recognises it, so the stricter formats come first.
agents![
    codex::Codex,
    droid::Droid,
    pi::Pi,
    step::Step,
    vscode::VsCode,
    copilot::Copilot,
    gemini::Gemini,
    qwen::Qwen,
    claude::Claude,
    cursor::Cursor,
    kilo::Kilo,
    opencode::OpenCode,
    antigravity::Antigravity,
    kimi::Kimi,
    roo::Roo,
    cline::Cline
];

impl Default for FormatState {
    fn default() -> Self {
        Self::Undecided(claude::Claude::default())
    }
}

impl FormatState {
    pub(crate) fn has_final_id(&self) -> bool {
        self.format().has_final_id()
    }

    pub(crate) fn can_resume(&self) -> bool {
        self.format().can_resume()
    }

    pub(crate) fn read<'a>(&mut self, record: Json<'a>, cx: &mut Context<'_, 'a>) {
        if let Self::Undecided(claude) = self {
            let Some(agent) = recognise(&record, cx.path) else {
                claude.read(record, cx);
                return cx.drop_events();
            };
            if agent == Agent::Claude {
                *self = Self::Claude(std::mem::take(claude));
            } else {
                *cx.carried = Carried::default();
                *self = Self::new(agent);
            }
            cx.header().agent = Some(agent);
            // A format with a header record replaces this.
            cx.header().id = disk::stem(cx.path);
        }
        self.format_mut().read(record, cx);
        cx.end_record();
    }

    pub(crate) fn finish(&mut self, cx: &mut Context<'_, '_>, cache: &mut SideCache) {
        self.format_mut().finish(cx, cache);
    }
}

pub(crate) fn profiles() -> impl Iterator<Item = &'static Profile> {
    Agent::ALL.iter().map(|agent| agent.profile())
}

impl Agent {
    /// The folders that it writes to on this machine, whether or not they exist, the usual one
    /// first. Its own environment variables are honoured.
    pub fn homes(self) -> Vec<PathBuf> {
        self.homes_among(&editors::user_folders()).collect()
    }

    fn homes_among(self, editors: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
        let Profile { homes, in_editors, .. } = self.profile();
        let inside =
            editors.iter().flat_map(|user| in_editors.iter().map(|inner| user.join(inner)));
        homes().into_iter().flatten().chain(inside)
    }

    /// What the place of one of its transcripts tells of the folder that the session started in.
    pub fn folder_hint(self, transcript: &Path) -> Option<FolderHint<'_>> {
        (self.profile().folder_hint)(transcript)
    }
}

/// Every agent's [`Agent::homes`].
pub fn homes() -> Vec<(Agent, PathBuf)> {
    let editors = editors::user_folders();
    let of_agent = |&agent: &Agent| agent.homes_among(&editors).map(move |home| (agent, home));
    Agent::ALL.iter().flat_map(of_agent).collect()
}

/// Whether another agent writes this one's format too.
pub fn is_lent(format: Agent) -> bool {
    static LENDERS: LazyLock<Vec<Agent>> =
        LazyLock::new(|| profiles().filter_map(|profile| Some(profile.borrows?.0)).collect());
    LENDERS.contains(&format)
}

/// The agent that wrote the file at `path`, which is in the format of `format`. `is_in_home` says
/// whether the file lies in an agent's own folder.
pub fn writer_of(format: Agent, path: &Path, is_in_home: impl Fn(Agent) -> bool) -> Agent {
    let borrows = |&agent: &Agent| {
        agent.profile().borrows.is_some_and(|(lender, folders)| {
            lender == format
                && (is_in_home(agent)
                    || path.iter().any(|step| folders.iter().any(|&folder| step == folder)))
        })
    };
    Agent::ALL.iter().copied().find(borrows).unwrap_or(format)
}

/// Where the agents make git worktrees.
pub fn worktrees() -> impl Iterator<Item = Worktrees> {
    profiles().filter_map(|profile| profile.worktrees)
}

impl SideFile {
    /// Where the side file at `relative` is, if it is there, no link leads to it, and it belongs
    /// with a copy of the transcript. An agent's ledger of all its sessions does not.
    pub fn find(transcript: &Path, relative: &str) -> Option<PathBuf> {
        let name = relative.rsplit('/').next().unwrap_or(relative);
        let mut ledgers = profiles().flat_map(|profile| profile.ledgers);
        let is_ledger = ledgers.any(|ledger| fence::fits(ledger, name.as_bytes()));
        Self::find_any(transcript, relative).filter(|_| !is_ledger)
    }
}

impl Placement<'_> {
    /// The transcript's path in one of its agent's `homes`, unless an id in it is no plain file name.
    /// An editor's task goes where such tasks are, and any other transcript into the usual home.
    pub fn among<'h>(&self, homes: impl Iterator<Item = &'h Path>) -> Option<PathBuf> {
        let Profile { in_editors, place, .. } = self.key.agent.profile();
        let is_task = cline::task::is_named(self.original);
        let mut homes =
            homes.filter(|home| !is_task || in_editors.iter().any(|inner| home.ends_with(inner)));
        has_plain_ids(self.key).then(|| Some(homes.next()?.join(place(self))))?
    }
}

/// The folder in which a session alone saves long tool output, given its transcript.
pub fn output_folder(key: KeyRef<'_>, transcript: &Path) -> Option<PathBuf> {
    let relative = (key.agent.profile().outputs.as_ref()?.of_session)(key)?;
    has_plain_ids(key).then(|| SideFile::locate(transcript, &relative))
}

/// Ids come from transcripts, and one such as `../x` must not lead anywhere.
fn has_plain_ids(key: KeyRef<'_>) -> bool {
    key.parent
        .into_iter()
        .chain([key.id])
        .all(|id| !id.starts_with('.') && !id.contains(['/', '\\', ':', '\0']))
}
