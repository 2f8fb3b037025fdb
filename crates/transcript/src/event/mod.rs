//! The one event model that every format yields.

pub(crate) mod form;
pub(crate) mod header;
pub(crate) mod id;
pub(crate) mod pairing;
pub(crate) mod usage;

use std::borrow::Cow;

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::{Maskable, Masker, maskable, textless};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use self::{id::EventId, usage::Usage};
use crate::{
    agent::Agent,
    dialect::Dialect,
    json::{Json, owned},
    time::Timestamp,
};

/// One thing that happened in a session: a message, a tool call or its result.
///
/// Events borrow from the transcript's bytes; [`Event::into_owned`] frees them from it.
#[derive(Clone, Debug, PartialEq)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Names the event, in its session and in every fork that copies it.
    pub id: EventId,
    /// When the event happened, if the transcript says.
    pub timestamp: Option<Timestamp>,
    /// Whether the transcript marks the event as a copy of another session's.
    pub inherited: bool,
    /// What happened.
    pub body: Body<'a>,
}

/// The content of an [`Event`].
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
        /// The file's path, as recorded.
        path: Cow<'a, str>,
        /// The working directory at the time.
        cwd: Option<String>,
    },
    /// The model and the tokens of a reply, which come after it.
    Usage(Usage),
    /// A bookkeeping record, with no text to search or show.
    Other,
}

/// A message in the user's role, with what the transcript says of its origin.
#[derive(Clone, Debug, Default, PartialEq)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct UserMessage<'a> {
    /// The whole text, the harness's tags included.
    pub text: Cow<'a, str>,
    /// Whether the harness injected the message.
    pub meta: bool,
    /// Whether the message is a report by a hook, a background task or another agent. Its text
    /// counts as output.
    pub notice: bool,
    /// Whether the message belongs to a sub-agent's conversation, or comes from another agent.
    pub sidechain: bool,
    /// Whether the message is the summary that follows a compaction.
    pub compact_summary: bool,
    /// Whether the record is flagged as an interruption.
    pub interrupted: bool,
    /// Whether the message was sent in the middle of a turn.
    pub queued: bool,
    /// Whose harness wrapped the text. Without one, it is read as Claude Code's.
    pub(crate) agent: Option<Agent>,
}

/// A call of a tool. [`ToolCall::typed`] says what it asks for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ToolCall<'a> {
    /// Pairs the call with its result. Empty if the format has no such ids.
    pub id: Cow<'a, str>,
    /// The tool's name, as recorded.
    pub name: Cow<'a, str>,
    /// The tool's arguments.
    pub input: Json<'a>,
    /// The working directory at the time.
    pub cwd: Option<String>,
    /// The agent's usual shell on Windows, if the tool's name does not tell it.
    #[serde(skip)]
    pub(crate) windows_shell: Option<Dialect>,
    /// Whether other calls count the files that this one's commands touch: those of a script's
    /// commands, or that of a command's script.
    #[serde(skip)]
    pub(crate) is_counted_elsewhere: bool,
}

/// The result of a [`ToolCall`].
#[derive(Clone, Debug, PartialEq)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ToolResult<'a> {
    /// The [`ToolCall::id`] that this answers.
    pub call_id: Cow<'a, str>,
    /// How the call ended.
    pub status: CallStatus,
    /// What the model was shown, or the whole output if it was spilled to a side file.
    pub text: Cow<'a, str>,
    /// The structured result, if the format keeps one.
    pub details: Json<'a>,
}

/// How a call ended, as far as its result tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum CallStatus {
    /// The call succeeded.
    Ok,
    /// The call ran and failed, perhaps halfway.
    Failed,
    /// The call was denied or rejected, and never ran.
    Refused,
    /// The call is still running, or was stopped while it ran. A later result may tell more.
    Running,
}

/// Whether a call or a file access took effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The call or access took effect.
    Ok,
    /// The call failed or was denied.
    Failed,
    /// There is no result, or it does not tell whether this part of a command line ran.
    Unknown,
}

impl From<CallStatus> for Outcome {
    fn from(status: CallStatus) -> Self {
        match status {
            CallStatus::Ok => Self::Ok,
            CallStatus::Failed | CallStatus::Refused => Self::Failed,
            CallStatus::Running => Self::Unknown,
        }
    }
}

/// The kinds of searchable text in a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumString, IntoStaticStr, VariantArray)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// The session's title.
    Title,
    /// What the user typed, or the task that a sub-agent was given.
    Prompt,
    /// The agent's visible text.
    Reply,
    /// The agent's reasoning.
    Thinking,
    /// A summary of earlier history.
    Summary,
    /// A tool's arguments.
    ToolCall,
    /// A tool's output.
    ToolResult,
}

impl Kind {
    /// Every kind, in the order of the variants.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name used in flags and JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

textless!(CallStatus, Kind, Outcome);

impl Maskable for Body<'_> {
    fn mask(&mut self, masker: &Masker) {
        match self {
            Self::User(message) => message.mask(masker),
            Self::Reply(text) | Self::Thinking(text) | Self::Summary(text) => text.mask(masker),
            Self::Call(call) => call.mask(masker),
            Self::Result(result) => result.mask(masker),
            Self::Mention { path, cwd } => {
                path.mask(masker);
                cwd.mask(masker);
            }
            Self::Usage(usage) => usage.mask(masker),
            Self::Other => {}
        }
    }
}

impl<'a> UserMessage<'a> {
    /// A message with this text, and no flag set.
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Event<'_> {
    /// Copies whatever the event borrows, so that it can outlive the transcript's bytes.
    pub fn into_owned(self) -> Event<'static> {
        let body = match self.body {
            Body::User(user) => Body::User(UserMessage { text: owned(user.text), ..user }),
            Body::Reply(text) => Body::Reply(owned(text)),
            Body::Thinking(text) => Body::Thinking(owned(text)),
            Body::Summary(text) => Body::Summary(owned(text)),
            Body::Call(call) => Body::Call(ToolCall {
                id: owned(call.id),
                name: owned(call.name),
                input: call.input.into_owned(),
                cwd: call.cwd,
                windows_shell: call.windows_shell,
                is_counted_elsewhere: call.is_counted_elsewhere,
            }),
            Body::Result(result) => Body::Result(ToolResult {
                call_id: owned(result.call_id),
                status: result.status,
                text: owned(result.text),
                details: result.details.into_owned(),
            }),
            Body::Mention { path, cwd } => Body::Mention { path: owned(path), cwd },
            Body::Usage(usage) => Body::Usage(usage),
            Body::Other => Body::Other,
        };
        Event { id: self.id, timestamp: self.timestamp, inherited: self.inherited, body }
    }
}
