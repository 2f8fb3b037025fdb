//! Where coding agents keep their transcripts, and what happened in each.
//!
//! Every agent's format yields the same [`Event`]s. All else derives from those, once: their
//! [`Effect`]s on files, their [`Passage`]s of text, and the turns of a [`SessionActivity`]. This
//! crate knows nothing of an index.
//!
//! It is a part of `sidx-query`, which re-exports all that is stable of it.
//!
//! ```
//! use sidx_transcript::{SessionActivity, Transcript};
//!
//! let line = r#"{"type":"user","uuid":"u1","message":{"content":"Why is the build red?"}}"#;
//! let transcript = Transcript::read("3f2a.jsonl".as_ref(), line.as_bytes())?;
//! let activity = SessionActivity::from_events(&transcript.header.id, transcript.events);
//! assert_eq!(activity.turns[0].prompt, "Why is the build red?");
//! # Ok::<(), std::io::Error>(())
//! ```

mod activity;
mod agent;
mod agents;
pub mod container;
mod dialect;
mod disk;
mod effect;
mod event;
pub mod file;
pub mod git;
mod json;
mod key;
mod layout;
pub mod paths;
mod plan;
mod read;
mod side;
mod time;

pub use activity::{
    Edit, SessionActivity, ToolUse, Turn, hunk_overlap,
    lift::{ActivityLift, UserClassifier, native_user_classifier},
    load::{Location, SessionError, TranscriptExpired, read_session},
    passage::Passage,
    result_index,
};
pub use agent::{Agent, UnknownAgent};
pub use agents::{
    codex::titles,
    harness::{UserParts, without_colours},
    homes, is_lent, output_folder,
    place::Placement,
    profile::{FolderHint, Worktrees},
    resume::Unresumable,
    worktrees, writer_of,
};
pub use effect::{
    Action, Change, Effect, Evidence, Examined, Operation,
    call::{Call, CommandLine},
    content::{
        rewrite::{Rewrite, Rewritten},
        step::Step,
    },
    hunk::{DiffLine, Hunk},
    output::Output,
    pending::{Pending, Settled},
    sweep::Exposed,
};
pub use event::{
    Body, CallStatus, Event, Kind, Outcome, ToolCall, ToolResult, UserMessage,
    form::{Form, KnownTurns},
    header::Header,
    id::{EventId, EventRef, InvalidRef, Position},
    pairing::{Pairing, TurnCounter},
    usage::Usage,
};
pub use json::Json;
pub use key::{InvalidKey, KeyRef, SessionKey};
pub use plan::StatedPlan;
pub use read::{
    discover,
    exchange::Exchange,
    input::Input,
    parser::{Parser, SkippedLine},
    transcript::{Transcript, events_at, for_each_event},
};
pub use side::{SideCache, SideFile, UnreadSide};
pub use time::{InvalidTimestamp, Timestamp};
