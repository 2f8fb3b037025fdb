//! An embedded index over the transcripts of coding agents: which sessions touched a file, which
//! files a session touched, and where anything was said.
//!
//! ```
//! use sidx_query::{FileQuery, Index, Search};
//!
//! # let home = tempfile::tempdir()?;
//! # let (transcripts, state) = (home.path().join("transcripts"), home.path().join("state"));
//! # std::fs::create_dir(&transcripts)?;
//! # std::fs::write(transcripts.join("7c1e.jsonl"), concat!(
//! #     r#"{"type":"user","cwd":"/app","message":{"content":"Add the migration"}}"#, "\n",
//! #     r#"{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","#,
//! #     r#""name":"Write","input":{"file_path":"src/main.rs","content":""}}]}}"#,
//! # ))?;
//! let index = Index::builder().root(transcripts).state_dir(state).open()?;
//!
//! let hits = index.search(&Search::new("migra").limit(20))?;
//! assert_eq!(hits.results[0].snippet, "Add the migration");
//!
//! let sessions = index.by_file(&FileQuery::new("src/main.rs").writes())?.page;
//! let files = index.files(&sessions.results[0].session_id)?;
//! assert_eq!(files.results[0].resolved_path, "/app/src/main.rs");
//! assert!(files.coverage.complete);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`Index`]. Every query first catches up with the transcripts, so there is nothing to
//! keep running, and a damaged or missing index costs time but never an answer. Results are plain
//! data; the JSON that the `sidx` command prints is their `Serialize`. Secrets in them are masked,
//! unless the handle is [`Index::revealing`].
//!
//! [`Service`] offers the same queries as JSON in and out, for any transport. The [`activity`]
//! module has the typed model of a session's turns, tool uses and edits.

#[macro_use]
mod request;

mod archive;
mod cancel;
mod config;
mod corpus;
mod dollars;
mod error;
mod feed;
mod git;
mod index;
mod local;
mod queries;
mod service;

pub use cancel::CancelToken;
pub use config::file::{Alias, Config, Price};
pub use corpus::{
    conversation::LastReply,
    deeds::{CommitInfo, PullRequestInfo},
    filter::{Children, Filter},
    page::{Coverage, Page, Paging},
    problem::Problem,
    repository::{shapes::project_name, visits::Proof},
    times::{parse_since, parse_until},
    tokens::{ModelUsage, Tokens},
};
pub use dollars::{Dollars, InvalidAmount};
pub use error::{Error, IndexError, IndexErrorKind, Result};
pub use feed::{Feed, FeedEnd};
pub use index::{
    archiving::{ArchiveReport, ArchivedSession},
    builder::IndexBuilder,
    forgetting::{Doomed, Forgotten},
    handle::{Freshness, Index, Progress},
    restoring::Restored,
    snapshot::Snapshot,
    status::{IndexState, IndexStatus, RootStatus},
    update::Built,
    worker::Persisted,
};
pub use queries::*;
pub use service::{
    Method, Service,
    error::{ErrorCode, ServiceError},
};
pub use sidx_secrets::{MASK, mask};
pub use sidx_transcript::{
    Action, Agent, DiffLine, EventRef, Evidence, Hunk, InvalidKey, InvalidRef, InvalidTimestamp,
    Kind, Operation, Outcome, SessionKey, Timestamp, UnknownAgent, paths,
};

pub mod activity {
    //! A session as turns, tool uses and edits, and the events that they are lifted from.
    //!
    //! [`Index::activity`](crate::Index::activity) finds a session by a prefix of its id, and masks
    //! secrets. [`SessionActivity::from_session`] needs no index, and gives the text as it is.

    pub use sidx_transcript::{
        ActivityLift, Body, Call, CallStatus, Change, CommandLine, Edit, Effect, Event, EventId,
        Form, Header, Json, Output, Passage, SessionActivity, SessionError, SideFile, ToolCall,
        ToolResult, ToolUse, Transcript, TranscriptExpired, Turn, Usage, UserClassifier,
        UserMessage, UserParts, hunk_overlap, native_user_classifier, result_index,
    };
}

/// The manual's example compiles.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
