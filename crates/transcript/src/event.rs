//! The one event model that every format yields.

use std::{borrow::Cow, fmt, str::FromStr};

use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Json, Timestamp, json::owned};

/// One thing that happened in a session: a message, a tool call or its result.
///
/// Events borrow from the transcript's bytes; [`Event::into_owned`] frees them from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Event<'a> {
    /// Names the event, in its session and in every fork that copies it.
    pub id: EventId,
    /// When it happened, if the transcript says.
    pub timestamp: Option<Timestamp>,
    /// The file itself marks the event as a copy of another session's.
    pub inherited: bool,
    /// What happened.
    pub body: Body<'a>,
}

/// What an [`Event`] is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Body<'a> {
    /// Text in the user's role, which the user or the harness may have written.
    User(UserMessage<'a>),
    /// The agent's visible text.
    Reply(Cow<'a, str>),
    /// The agent's reasoning.
    Thinking(Cow<'a, str>),
    /// A summary that stands in for earlier history.
    Summary(Cow<'a, str>),
    /// A call of a tool.
    Call(ToolCall<'a>),
    /// The result of a call.
    Result(ToolResult<'a>),
    /// A file that the user attached with `@`: a read without a tool call.
    Mention {
        /// The file, as recorded.
        path: Cow<'a, str>,
        /// The working directory at the time.
        cwd: Option<String>,
    },
    /// Bookkeeping.
    Other,
}

/// A message in the user's role, with what the transcript says of its origin.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserMessage<'a> {
    /// The whole text, the harness's tags included.
    pub text: Cow<'a, str>,
    /// The harness injected it.
    pub meta: bool,
    /// It belongs to a sub-agent's conversation, or comes from another agent.
    pub sidechain: bool,
    /// It is the summary that follows a compaction.
    pub compact_summary: bool,
    /// The record is flagged as an interruption.
    pub interrupted: bool,
    /// It was sent in the middle of a turn.
    pub queued: bool,
}

/// A call of a tool. [`ToolCall::typed`] says what it asks for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolCall<'a> {
    /// Pairs the call with its result. Empty if the format has no such ids.
    pub id: Cow<'a, str>,
    /// The tool's name, as recorded.
    pub name: Cow<'a, str>,
    /// The tool's arguments.
    pub input: Json<'a>,
    /// The working directory at the time.
    pub cwd: Option<String>,
}

/// The result of a [`ToolCall`].
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult<'a> {
    /// The [`ToolCall::id`] that this answers.
    pub call_id: Cow<'a, str>,
    /// How the call ended.
    pub status: Status,
    /// What the model was shown, or the whole output if it was spilled to a side file.
    pub text: Cow<'a, str>,
    /// The structured result, if the format keeps one.
    pub details: Json<'a>,
}

/// How a call ended, as far as its result tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// It succeeded.
    Ok,
    /// It ran and failed, perhaps halfway.
    Failed,
    /// It was denied or rejected, and never ran.
    Refused,
    /// It is still running; a later result may tell more.
    Running,
}

/// Whether a call or a file access took effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It did.
    Ok,
    /// It failed or was denied.
    Failed,
    /// There is no result, or a command line failed and some of its parts may have run.
    Unknown,
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        match status {
            Status::Ok => Self::Ok,
            Status::Failed | Status::Refused => Self::Failed,
            Status::Running => Self::Unknown,
        }
    }
}

impl Event<'_> {
    /// Copies whatever is borrowed.
    pub fn into_owned(self) -> Event<'static> {
        let body = match self.body {
            Body::User(user) => Body::User(UserMessage { text: owned(user.text), ..user }),
            Body::Reply(text) => Body::Reply(owned(text)),
            Body::Thinking(text) => Body::Thinking(owned(text)),
            Body::Summary(text) => Body::Summary(owned(text)),
            Body::Call(ToolCall { id, name, input, cwd }) => Body::Call(ToolCall {
                id: owned(id),
                name: owned(name),
                input: input.into_owned(),
                cwd,
            }),
            Body::Result(result) => Body::Result(ToolResult {
                call_id: owned(result.call_id),
                status: result.status,
                text: owned(result.text),
                details: result.details.into_owned(),
            }),
            Body::Mention { path, cwd } => Body::Mention { path: owned(path), cwd },
            Body::Other => Body::Other,
        };
        Event { id: self.id, timestamp: self.timestamp, inherited: self.inherited, body }
    }
}

/// Where an event is in its file, so that it can be read again without the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The offset of its line, in uncompressed bytes.
    pub offset: u64,
    /// Its place among the events of that line.
    pub nth: u32,
}

/// A 48-bit hash of an event's native id, or else of its content and what came before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(u64);

impl EventId {
    /// The id with the low 48 bits of `bits`.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits & ((1 << 48) - 1))
    }

    /// The id as a number.
    pub fn bits(self) -> u64 {
        self.0
    }
}

/// A short name for one event of one session, such as `9c41e7:03b2a6d1f54e`. It survives appends
/// and rebuilds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventRef {
    session: u32,
    event: EventId,
}

impl EventRef {
    /// Names `event` in the session `session_id`.
    pub fn new(session_id: &str, event: EventId) -> Self {
        Self { session: (xxh3_64(session_id.as_bytes()) >> 40) as u32, event }
    }

    /// The event's id.
    pub fn event(self) -> EventId {
        self.event
    }

    /// Whether this could name an event of that session. Two sessions in 16 million look alike.
    pub fn may_be_in(self, session_id: &str) -> bool {
        self == Self::new(session_id, self.event)
    }
}

impl fmt::Display for EventRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:06x}:{:012x}", self.session, self.event.0)
    }
}

impl Serialize for EventRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The text given is not an [`EventRef`].
#[derive(Debug, thiserror::Error)]
#[error("expected a ref such as 9c41e7:03b2a6d1f54e")]
pub struct InvalidRef;

impl FromStr for EventRef {
    type Err = InvalidRef;

    fn from_str(text: &str) -> Result<Self, InvalidRef> {
        let parts = text.split_once(':').filter(|(a, b)| a.len() == 6 && b.len() == 12);
        let (session, event) = parts.ok_or(InvalidRef)?;
        Ok(Self {
            session: u32::from_str_radix(session, 16).map_err(|_| InvalidRef)?,
            event: EventId(u64::from_str_radix(event, 16).map_err(|_| InvalidRef)?),
        })
    }
}
