//! The text of an event that is worth searching or reading, and what kind of text it is.

use std::borrow::Cow;

use crate::{
    agents::harness::UserParts,
    event::{Body, CallStatus, Event, Kind},
};

/// A piece of an event's text, without the harness's boilerplate. It may be blank.
#[derive(Debug)]
pub struct Passage<'e> {
    /// The kind of text, such as a prompt or a tool's output.
    pub kind: Kind,
    /// The passage's text.
    pub text: Cow<'e, str>,
}

impl Event<'_> {
    /// The event's text. `tool` is the name of the call that a result answers.
    ///
    /// Most events have one passage. A message can have what was typed and then what a command
    /// printed, and a result what the tool printed and then what the user said in answer.
    pub fn passages(&self, tool: &str) -> impl Iterator<Item = Passage<'_>> {
        let of = |kind, text| Some(Passage { kind, text });
        let passages = match &self.body {
            Body::User(user) if user.compact_summary => {
                [of(Kind::Summary, Cow::from(&*user.text)), None]
            }
            Body::User(user) => {
                let UserParts { typed, output } = user.parts();
                [of(Kind::Prompt, typed.into()), of(Kind::ToolResult, output.into())]
            }
            Body::Reply(text) => [of(Kind::Reply, Cow::from(&**text)), None],
            Body::Thinking(text) => [of(Kind::Thinking, Cow::from(&**text)), None],
            Body::Summary(text) => [of(Kind::Summary, Cow::from(&**text)), None],
            Body::Mention { path, .. } => [of(Kind::ToolCall, Cow::from(&**path)), None],
            Body::Call(call) => [of(Kind::ToolCall, call.input.flattened().into()), None],
            Body::Result(result) => match result.user_text(tool) {
                Some(said) => [of(Kind::ToolResult, "".into()), of(Kind::Prompt, said.into())],
                None => [of(Kind::ToolResult, result.plain_text(tool)), None],
            },
            Body::Usage(_) | Body::Other => [None, None],
        };
        passages.into_iter().flatten()
    }

    /// Whether the event is only bookkeeping or boilerplate.
    pub(crate) fn is_silent(&self) -> bool {
        let may_be_silent = match &self.body {
            // A session that is started from a plan opens with the denial that ended the last.
            Body::Result(result) => result.status == CallStatus::Refused,
            body => matches!(body, Body::Other | Body::Usage(_) | Body::User(_)),
        };
        may_be_silent && self.passages("").all(|passage| passage.text.is_empty())
    }
}
