use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Edit, EventRef, Kind, Outcome, SessionKey, Timestamp};

/// One event, without the harness's boilerplate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ShownEvent {
    /// The id of the session that the event is in.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The event's ref.
    pub r#ref: EventRef,
    /// Whether this is the event that was asked for.
    pub is_target: bool,
    /// The kind of the event's text.
    pub kind: Kind,
    /// The index of the event's turn.
    pub turn: usize,
    /// When the event happened.
    pub timestamp: Option<Timestamp>,
    /// The tool's name, if the event is a tool call or its result.
    pub tool_name: Option<String>,
    /// The agent's id for the call, if the event is a tool call or its result. A result answers the
    /// latest call with its id, which need not be the event before it.
    pub call_id: Option<String>,
    /// How the call ended, if the event is a tool call or its result.
    pub outcome: Option<Outcome>,
    /// The event's text. For a call, this is the path, the command or else all its arguments.
    pub text: String,
    /// The edits that the event asked for, if it is a tool call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// Whether events before this one were left out, to get to what came of a ref's event.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_gap: bool,
}
