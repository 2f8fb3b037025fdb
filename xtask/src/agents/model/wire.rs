//! What the wire protocols have in common.

use serde_json::Value;

/// One provider's API, as far as an agent needs it.
pub(in crate::agents) trait Protocol: Sync {
    /// `None` if this is no request for the model to speak.
    fn read(&self, url: &str, body: &Value) -> Option<Request>;

    fn write(&self, answer: &Answer, request: &Request) -> Body;
}

pub(in crate::agents) struct Request {
    /// Agents offer no tools when they want a title or the like.
    pub(super) has_tools: bool,
    pub(super) wants_stream: bool,
    /// The messages in the user's role, as JSON.
    pub(super) user_messages: String,
}

pub(in crate::agents) struct Answer {
    /// Unique within a trial. The ids of messages and calls are made from it.
    pub(super) serial: usize,
    pub(super) speech: Speech,
    /// How much of the context is said to be in use.
    pub(super) input_tokens: u32,
}

pub(in crate::agents) enum Speech {
    Text(String),
    Call(Call),
}

pub(in crate::agents) struct Call {
    pub(in crate::agents) namespace: Option<&'static str>,
    pub(in crate::agents) name: &'static str,
    /// An object, or a string for a tool that takes free text.
    pub(in crate::agents) input: Value,
}

impl Call {
    pub(in crate::agents) fn new(name: &'static str, input: Value) -> Self {
        Self { namespace: None, name, input }
    }
}

pub(in crate::agents) enum Body {
    Json(Value),
    /// Server-sent events.
    Events(String),
}

impl Body {
    /// Events that are each named after their `type`.
    pub(super) fn named_events(events: &[Value]) -> Self {
        let event = |data: &Value| {
            format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default())
        };
        Self::Events(events.iter().map(event).collect())
    }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn user_messages(messages: &Value) -> String {
    items(messages).iter().filter(|it| it["role"] == "user").map(Value::to_string).collect()
}
