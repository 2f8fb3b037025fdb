//! The tokens of a reply, which each of its lines repeats as far as they were known by then.

use serde::Deserialize;

use crate::{event::usage::Usage, json::Json};

/// Most lines have these among much else, so no tree is built of them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
}

/// The usage in an `assistant` record's `message`.
pub(super) fn of_reply(message: &Json<'_>) -> Usage {
    let counts: Option<Counts> = match &message["usage"] {
        Json::Raw(text) => serde_json::from_str(text).ok(),
        parsed => serde_json::to_value(parsed).and_then(serde_json::from_value).ok(),
    };
    let (counts, count) =
        (counts.unwrap_or_default(), |count: Option<u32>| count.unwrap_or(0).into());
    // Claude Code writes some replies itself.
    let model =
        message["model"].filled().filter(|&model| model != "<synthetic>").unwrap_or_default();
    Usage {
        input: count(counts.input_tokens),
        output: count(counts.output_tokens),
        cache_read: count(counts.cache_read_input_tokens),
        cache_write: count(counts.cache_creation_input_tokens),
        ..Usage::of(model).for_request(message["id"].filled())
    }
}
