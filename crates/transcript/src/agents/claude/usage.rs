//! The tokens of a reply, which each of its lines repeats as far as they were known by then.
//!
//! Most lines have them, so only the members that are wanted are built.

use std::borrow::Cow;

use memchr::memmem;
use serde::Deserialize;

use crate::{event::usage::Usage, json::Json};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    id: Option<Cow<'a, str>>,
    #[serde(borrow)]
    model: Cow<'a, str>,
    usage: Counts,
}

#[derive(Deserialize)]
struct Wrapped<T> {
    message: T,
}

impl Reply<'_> {
    fn usage(self) -> Usage {
        let count = |count: Option<u32>| count.unwrap_or(0).into();
        // Claude Code writes some replies itself.
        let model = if self.model == "<synthetic>" { "" } else { &self.model };
        Usage {
            input: count(self.usage.input_tokens),
            output: count(self.usage.output_tokens),
            cache_read: count(self.usage.cache_read_input_tokens),
            cache_write: count(self.usage.cache_creation_input_tokens),
            ..Usage::of(model).for_request(self.id.as_deref())
        }
    }
}

/// That of an `assistant` record's `message`.
pub(super) fn of_reply(message: &Json<'_>) -> Usage {
    let usage = match &message["usage"] {
        Json::Raw(text) => serde_json::from_str(text).ok(),
        parsed => serde_json::to_value(parsed).and_then(serde_json::from_value).ok(),
    };
    let (id, model) = (message["id"].filled().map(Cow::from), message["model"].str().into());
    Reply { id, model, usage: usage.unwrap_or_default() }.usage()
}

/// That of a sub-agent's reply in a `progress` record's `data`. Its own file may be gone.
pub(super) fn of_progress(data: &Json<'_>) -> Option<Usage> {
    let Json::Raw(text) = data else { return None };
    memmem::find(text.as_bytes(), b"\"usage\"")?;
    let progress: Wrapped<Wrapped<Reply<'_>>> = serde_json::from_str(text).ok()?;
    Some(progress.message.message.usage())
}
