//! Why a rebuilt file may differ from the real one.

use std::fmt;

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::{maskable, textless};
use sidx_transcript::{EventRef, Timestamp};

/// One reason why a rebuilt file may differ from the real one. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Gap {
    /// What is not known.
    pub kind: GapKind,
    /// The tool that was called, or a command such as `git stash`.
    pub by: String,
    /// The ref of the call.
    pub r#ref: EventRef,
    /// When the call was made.
    pub timestamp: Option<Timestamp>,
}

/// What a [`Gap`] leaves unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GapKind {
    /// No transcript has the whole file from before the call.
    NoCopy,
    /// The last whole copy is from another worktree or clone, or from under another name.
    OtherCopy,
    /// The text is that of the next whole copy, since the one before had gaps.
    LaterCopy,
    /// An edit does not apply, and is left out.
    DoesNotApply,
    /// The call shows that the file had other text than the edits before it give.
    Differs,
    /// The call changed the file, and the transcript does not say how.
    Unrecorded,
    /// The call may not have taken effect.
    UnknownOutcome,
    /// A command that does not name the file may have changed it.
    Command,
    /// The transcript has the lines, but not the exact bytes, such as how the lines end.
    Inexact,
    /// The text has the mark that tools leave where they take a secret out of a transcript.
    Redacted,
}

textless!(GapKind);

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = match self.kind {
            GapKind::NoCopy => "has no whole copy of the file before it",
            GapKind::OtherCopy => "is taken to start from the file as it was at another path",
            GapKind::LaterCopy => "is where this text is from, which is later than was asked",
            GapKind::DoesNotApply => "does not apply, and is left out",
            GapKind::Differs => "shows that something else had changed the file",
            GapKind::Unrecorded => "changed the file in a way that is not recorded",
            GapKind::UnknownOutcome => "may not have taken effect",
            GapKind::Command => "may have changed the file",
            GapKind::Inexact => "records the lines, but not their exact bytes",
            GapKind::Redacted => {
                "leaves text with `REDACTED`, which may stand for what the file had"
            }
        };
        write!(f, "`{}` at {} {problem}", self.by, self.r#ref)
    }
}
