//! Turns a thread's running total of tokens into what each request added.

use serde::{Deserialize, Serialize};

use crate::{agents::context::Context, event::usage::Usage, json::Json};

const KEYS: [&str; 4] =
    ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tokens {
    model: String,
    total: Option<[u64; 4]>,
}

impl Tokens {
    pub(super) fn read_turn_context(&mut self, context: &Json<'_>) {
        if let Some(model) = context["model"].filled() {
            model.clone_into(&mut self.model);
        }
    }

    /// `is_derived` says that the thread's first total may have another thread's in it.
    pub(super) fn read_count(
        &mut self,
        info: &Json<'_>,
        is_derived: bool,
        cx: &mut Context<'_, '_>,
    ) {
        if !info["total_token_usage"].is_object() {
            return cx.spend(Usage::of(&self.model));
        }
        let [total, last] = ["total_token_usage", "last_token_usage"]
            .map(|key| Usage::read(&self.model, &info[key], KEYS));
        let added = match self.total.replace(total.counts()) {
            None if !is_derived => total,
            Some([input, output, cache_read, cache_write])
                if total.input >= input && total.output >= output =>
            {
                Usage {
                    input: total.input - input,
                    output: total.output - output,
                    cache_read: total.cache_read.saturating_sub(cache_read),
                    cache_write: total.cache_write.saturating_sub(cache_write),
                    ..total
                }
            }
            // Older releases count from nothing again when a thread is resumed.
            _ => last,
        };
        cx.spend(added.less_cached());
    }
}
