//! The one way out for text: every answer is [`Outgoing`], and is masked whole as it leaves.
//!
//! [`outgoing!`] covers each field of a struct, so a new field is masked or does not compile. Text
//! that is cut before it leaves must also be masked before the cut, which could halve a secret.

use std::{borrow::Cow, collections::BTreeMap, ops::Range, path::PathBuf};

use sidx_secrets::{MASK, Masker, is_secret_member};
use sidx_transcript::{
    Body, Event, Json, Status, ToolCall, ToolResult, UserMessage,
    activity::{Edit, SessionActivity, ToolUse, Turn},
};

use crate::{
    Action, Agent, DiffLine, EventRef, Evidence, Hunk, Kind, Operation, Outcome, SessionKey,
    Timestamp, diff,
};

/// What a handle does about secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Secrecy {
    Revealed,
    /// They are masked in results.
    Masked,
    /// Nor can a query match them, or its hits would spell them out.
    Guarded,
}

pub(crate) trait Outgoing {
    fn mask(&mut self, masker: &Masker);
}

/// Implements [`Outgoing`] for a struct, given its definition or else its name and all its fields.
macro_rules! outgoing {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty,)* }) => {
        $crate::outgoing::outgoing!($name { $($field),* });
    };
    ($name:ty { $($field:ident),* }) => {
        impl $crate::outgoing::Outgoing for $name {
            fn mask(&mut self, masker: &sidx_secrets::Masker) {
                let Self { $($field),* } = self;
                $($crate::outgoing::Outgoing::mask($field, masker);)*
            }
        }
    };
}
pub(crate) use outgoing;

/// Implements [`Outgoing`] for types that hold no free text.
macro_rules! textless {
    ($($type:ty),*) => {$(
        impl $crate::outgoing::Outgoing for $type {
            fn mask(&mut self, _: &sidx_secrets::Masker) {}
        }
    )*};
}
pub(crate) use textless;

textless!(bool, usize, u64, i64, f32, f64, Range<usize>, Timestamp, EventRef, SessionKey);
textless!(Action, Agent, Evidence, Kind, Operation, Outcome, Status);

impl Outgoing for Cow<'_, str> {
    fn mask(&mut self, masker: &Masker) {
        if let Cow::Owned(masked) = masker.mask(self) {
            *self = Cow::Owned(masked);
        }
    }
}

impl Outgoing for String {
    fn mask(&mut self, masker: &Masker) {
        if let Cow::Owned(masked) = masker.mask(self) {
            *self = masked;
        }
    }
}

impl Outgoing for PathBuf {
    fn mask(&mut self, masker: &Masker) {
        if let Cow::Owned(masked) = masker.mask(&self.to_string_lossy()) {
            *self = masked.into();
        }
    }
}

impl<T: Outgoing> Outgoing for Option<T> {
    fn mask(&mut self, masker: &Masker) {
        self.iter_mut().for_each(|value| value.mask(masker));
    }
}

impl<T: Outgoing> Outgoing for Vec<T> {
    fn mask(&mut self, masker: &Masker) {
        self.iter_mut().for_each(|item| item.mask(masker));
    }
}

impl<V: Outgoing> Outgoing for BTreeMap<String, V> {
    fn mask(&mut self, masker: &Masker) {
        let mask = |(mut key, mut value): (String, V)| {
            key.mask(masker);
            value.mask(masker);
            (key, value)
        };
        *self = std::mem::take(self).into_iter().map(mask).collect();
    }
}

/// The diff comes first, so that a changed secret is still a change.
impl Outgoing for Hunk {
    fn mask(&mut self, masker: &Masker) {
        let [old, new] = [&self.old, &self.new].map(|text| masker.mask(text));
        if old == self.old && new == self.new {
            return;
        }
        let present = diff(self).into_iter().filter(|line| !matches!(line, DiffLine::Removed(_)));
        let is_hidden_change = |(line, masked): &(DiffLine<'_>, &str)| matches!(line, DiffLine::Added(text) if text != masked);
        let changes =
            present.zip(new.lines()).enumerate().filter(|(_, pair)| is_hidden_change(pair));
        let changes = changes.map(|(nth, _)| nth).collect();
        *self = Self::new(old, new);
        self.masked_changes = changes;
    }
}

/// A member's name, or the word before it in a list of arguments, may be all that tells a secret.
impl Outgoing for Json<'_> {
    fn mask(&mut self, masker: &Masker) {
        if let Json::Raw(_) = self {
            *self = self.parsed().into_owned().into_owned();
        }
        let members = self.members().into_iter();
        let secret: Vec<_> = members
            .filter(|(key, value)| {
                value.as_str().is_some_and(|text| is_secret_member(self.name_of(key), text))
            })
            .map(|(key, _)| key.to_owned())
            .collect();
        match self {
            Json::Text(text) => text.mask(masker),
            Json::Array(items) => {
                let words: Option<Vec<_>> = items
                    .iter()
                    .map(|item| item.as_str().filter(|word| !word.contains('\n')))
                    .collect();
                match words.map(|words| masker.mask(&words.join("\n")).into_owned()) {
                    Some(masked) => items
                        .iter_mut()
                        .zip(masked.split('\n'))
                        .for_each(|(item, word)| *item = Json::Text(word.to_owned().into())),
                    None => items.mask(masker),
                }
            }
            Json::Object(members) => {
                for (key, value) in members {
                    if secret.iter().any(|name| name == key) {
                        *value = Json::Text(MASK.into());
                    }
                    key.mask(masker);
                    value.mask(masker);
                }
            }
            _ => {}
        }
    }
}

impl Outgoing for Event<'_> {
    fn mask(&mut self, masker: &Masker) {
        match &mut self.body {
            Body::User(UserMessage { text, .. })
            | Body::Reply(text)
            | Body::Thinking(text)
            | Body::Summary(text) => text.mask(masker),
            Body::Call(call) => call.mask(masker),
            Body::Result(result) => result.mask(masker),
            Body::Mention { path, cwd } => {
                path.mask(masker);
                cwd.mask(masker);
            }
            // What is not known here to be free of secrets does not leave.
            body => *body = Body::Other,
        }
    }
}

outgoing!(ToolCall<'_> { id, name, input, cwd });
outgoing!(ToolResult<'_> { call_id, status, text, details });
outgoing!(SessionActivity { session_id, turns });
outgoing!(Turn { index, prompt, started_at, ended_at, events, tool_uses });
outgoing!(ToolUse { r#ref, call, result, result_ts, edits, turn_index, ts });
outgoing!(Edit { file_path, hunks, tool, r#ref, turn_index, ts, outcome, inherited });
