//! How facts about transcripts are encoded as bytes for the store, which knows no agents.

use sidx_store::{StoredEntry, SummaryRef};
use sidx_transcript::{Action, Agent, Evidence, Form, Kind, Operation, Outcome};

use crate::digest::{Access, Entry};

/// The projector's version. Raise it whenever the same bytes would project differently. Sources
/// that an earlier version projected are then projected again.
pub const VERSION: u16 = 11;

/// The event id of a title's entry, which belongs to no event.
pub const TITLE_EVENT: u64 = 0;

/// The agent whose format a file has, if the file is a transcript.
pub fn agent_of(summary: SummaryRef<'_>) -> Option<Agent> {
    Agent::ALL.get(usize::from(summary.format()?)).copied()
}

/// How much of its session a file holds.
pub fn form_of(summary: SummaryRef<'_>) -> Form {
    [Form::Full, Form::Abridged, Form::Prompts][usize::from(summary.form()).min(2)]
}

/// An entry's kind, in the low three bits, and its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(pub u8);

impl Class {
    const INHERITED: u8 = 1 << 3;
    const OPENS_TURN: u8 = 1 << 4;
    /// Set on a prompt that is substantial, and on a result that failed.
    const NOTABLE: u8 = 1 << 5;
    const ECHO: u8 = 1 << 6;

    pub(crate) fn of(entry: &Entry<'_>) -> Self {
        let flags = [
            (entry.inherited, Self::INHERITED),
            (entry.opens_turn, Self::OPENS_TURN),
            (entry.substantial || entry.failed, Self::NOTABLE),
            (entry.echo, Self::ECHO),
            (entry.kind >= Kind::ToolCall, StoredEntry::BULKY),
        ];
        Self(
            flags
                .iter()
                .fold(entry.kind as u8, |bits, &(is_set, bit)| bits | if is_set { bit } else { 0 }),
        )
    }

    /// A title that is taken from a prompt repeats that prompt, and is marked as an echo.
    pub(crate) fn title(is_stored: bool) -> Self {
        Self(Kind::Title as u8 | if is_stored { 0 } else { Self::ECHO })
    }

    /// What kind of text the entry is.
    pub fn kind(self) -> Kind {
        Kind::ALL[usize::from(self.0 & 7).min(Kind::ALL.len() - 1)]
    }

    /// Whether the transcript marks the entry as a copy.
    pub fn is_inherited(self) -> bool {
        self.0 & Self::INHERITED != 0
    }

    /// Whether the entry opens a turn.
    pub fn opens_turn(self) -> bool {
        self.0 & Self::OPENS_TURN != 0
    }

    /// Whether the entry is a prompt that says enough to explain the edits after it.
    pub fn is_substantial(self) -> bool {
        self.0 & Self::NOTABLE != 0 && self.kind() == Kind::Prompt
    }

    /// Whether the entry is the first result of a call that failed or was denied.
    pub fn is_failure(self) -> bool {
        self.0 & Self::NOTABLE != 0 && self.kind() == Kind::ToolResult
    }

    /// Whether the entry repeats others: it is sidx's own output, or a title taken from a prompt.
    pub fn is_echo(self) -> bool {
        self.0 & Self::ECHO != 0
    }
}

/// An access's action in the low three bits, then its outcome in two and its evidence in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Op(pub u8);

impl Op {
    pub(crate) fn of(access: &Access<'_>) -> Self {
        Self(
            access.effect.action as u8
                | (access.outcome as u8) << 3
                | (access.effect.evidence as u8) << 5,
        )
    }

    /// What the access did to the file.
    pub fn action(self) -> Action {
        use Action::{Create, Delete, Edit, Read, Rename, Search};
        [Read, Search, Create, Edit, Delete, Rename][usize::from(self.0 & 7).min(5)]
    }

    /// Whether the access took effect.
    pub fn outcome(self) -> Outcome {
        [Outcome::Ok, Outcome::Failed, Outcome::Unknown][usize::from(self.0 >> 3 & 3).min(2)]
    }

    /// Whether the access is stated, or inferred from a shell command.
    pub fn evidence(self) -> Evidence {
        [Evidence::Tool, Evidence::Shell][usize::from(self.0 >> 5 & 1)]
    }

    /// Whether the file was changed, or may have been.
    pub fn writes(self) -> bool {
        self.action().operation() == Operation::Write && self.outcome() != Outcome::Failed
    }
}
