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

mod archive;
mod config;
mod credit;
mod diff;
mod error;
mod file;
mod filter;
mod history;
mod index;
mod list;
mod local;
mod name;
mod outgoing;
mod page;
mod policy;
mod related;
mod search;
mod service;
mod session;
mod sessions;
mod stats;
mod status;
mod view;

pub use config::{Alias, Config};
pub use diff::{DiffLine, diff};
pub use error::{Error, IndexError, Result};
pub use file::{FileAccess, FileQuery, FileSession, FileSessions, FilesQuery};
pub use filter::{Children, Filter, parse_since, parse_until};
pub use history::{BlameQuery, BlameRun, LogEntry, LogQuery};
pub use index::{
    Archived, ArchivedSession, Built, CancelToken, Doomed, Forgotten, Freshness, Index,
    IndexBuilder, Persisted, Progress, Restored,
};
pub use list::{ListQuery, SessionInfo};
pub use page::{Coverage, Page, Paging};
pub use related::{RelatedQuery, RelatedSession};
pub use search::{Hit, Search, Sort, Syntax};

pub use service::{Method, Service, ServiceError};
pub use session::{EditsQuery, ShowQuery, ShownEvent, ToolUseInfo, TurnInfo, TurnsQuery, Window};
pub use sidx_secrets::mask;
pub use sidx_transcript::{
    Action, Agent, EventRef, Evidence, Hunk, InvalidKey, Kind, Operation, Outcome, SessionKey,
    Timestamp, paths,
};
pub use stats::{Count, Stats, ToolStats};
pub use status::{Problem, RootStatus, State, Status};

pub mod activity {
    //! A session as turns, tool uses and edits, and the events that they are lifted from.
    //!
    //! [`Index::activity`](crate::Index::activity) finds a session by a prefix of its id, and masks
    //! secrets. [`SessionActivity::from_session`] needs no index, and gives the text as it is.

    pub use sidx_transcript::{
        Body, Call, CommandLine, Event, EventId, Header, Json, Output, Status, ToolCall,
        ToolResult, Transcript, UserMessage, UserParts,
        activity::{
            ActivityLift, Edit, SessionActivity, SessionError, ToolUse, TranscriptExpired, Turn,
            UserClassifier, hunk_overlap, native_user_classifier, result_index,
        },
    };
}

/// The manual's example compiles.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
