//! Marks the `exec` scripts whose commands Codex also records one by one, so that they count once.
//!
//! The header does not tell: a file that was migrated to the paginated format says the same as one
//! that was written in it, and lacks those records.

use serde::{Deserialize, Serialize};

use crate::{
    effect::{call::SCRIPT_TOOL, pending::ITEMISED},
    event::{Body, Event},
    json::Json,
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Scripts {
    /// Whether the file has recorded the end of a command that had no call of its own.
    itemises: bool,
    /// The last script that began before that was known. Its result is marked in its place.
    unmarked: Option<String>,
}

impl Scripts {
    pub(super) fn mark(&mut self, events: &mut [Event<'_>]) {
        for event in events {
            match &mut event.body {
                Body::Call(call) if call.name == SCRIPT_TOOL => {
                    call.is_itemised = self.itemises;
                    self.unmarked = (!self.itemises).then(|| call.id.to_string());
                }
                // The model's own calls of this tool have a `cmd`.
                Body::Call(call) if call.name == "exec_command" => {
                    self.itemises |= !call.input["command"].is_null()
                }
                Body::Result(result)
                    if self.itemises && self.unmarked.as_deref() == Some(&result.call_id) =>
                {
                    result.details = Json::object([(ITEMISED, Json::Bool(true))]);
                }
                _ => {}
            }
        }
    }
}
