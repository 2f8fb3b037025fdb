//! Where coding agents keep their transcripts, and what happened in each.
//!
//! Every agent's format yields the same [`Event`]s. All else derives from those, once:
//! [`activity`] lifts them into turns, tool uses and edits, and a [`Digest`] reduces them to
//! searchable entries and file accesses. This crate knows nothing of the index.
//!
//! ```
//! use sidx_transcript::{Transcript, activity::SessionActivity};
//!
//! let line = r#"{"type":"user","uuid":"u1","message":{"content":"Why is the build red?"}}"#;
//! let transcript = Transcript::read("3f2a.jsonl".as_ref(), line.as_bytes())?;
//! let activity = SessionActivity::from_events(&transcript.header.id, transcript.events);
//! assert_eq!(activity.turns[0].prompt, "Why is the build red?");
//! # Ok::<(), std::io::Error>(())
//! ```

pub mod activity;
mod agent;
mod call;
mod digest;
pub mod discover;
mod effect;
mod event;
mod formats;
mod harness;
mod header;
mod input;
mod json;
mod key;
mod output;
mod pairing;
mod parser;
mod patch;
pub mod paths;
mod place;
mod prompt;
mod rotation;
mod shell;
mod side;
mod time;
pub mod titles;
mod transcript;

pub use agent::{Agent, UnknownAgent};
pub use call::{Call, CommandLine};
pub use digest::{Access, Digest, Entry, Kind, Sink};
pub use effect::{Action, Change, Effect, Evidence, Hunk, Operation};
pub use event::{
    Body, Event, EventId, EventRef, InvalidRef, Outcome, Position, Status, ToolCall, ToolResult,
    UserMessage,
};
pub use harness::UserParts;
pub use header::Header;
pub use input::{Input, open};
pub use json::Json;
pub use key::{InvalidKey, KeyRef, SessionKey};
pub use output::Output;
pub use pairing::{Pairing, TurnCounter};
pub use parser::{MAX_LINE_BYTES, Parser, SkippedLine};
pub use place::{Placement, output_folder};
pub use side::{SideCache, SideFile, UnreadSide};
pub use time::Timestamp;
pub use transcript::{Transcript, events_at, for_each_event};
