//! Marks the `exec` scripts whose commands Codex also records one by one, so that they count once.
//!
//! The header does not tell: a file that was migrated to the paginated format says the same as one
//! that was written in it, and lacks those records.

use serde::{Deserialize, Serialize};

use crate::{
    effect::{call::SCRIPT_TOOL, pending::ITEMISED, shell},
    event::{Body, Event},
    json::Json,
    time::Timestamp,
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Scripts {
    /// Whether the file has recorded the end of a command that had no call of its own.
    itemises: bool,
    /// The last script with commands that began before that was known. Its result is marked in its
    /// place.
    unmarked: Option<String>,
    /// When the last such script answered with no mark. A command can outlast its script, and one
    /// that had begun by then is already counted from the script's text.
    counted_until: Option<Timestamp>,
}

impl Scripts {
    /// Marks the events of one record. `began_at` is when the call that it ends began, in
    /// milliseconds.
    pub(super) fn mark(&mut self, events: &mut [Event<'_>], began_at: Option<i64>) {
        for event in events {
            match &mut event.body {
                Body::Call(call) if call.name == SCRIPT_TOOL => {
                    call.is_counted_elsewhere = self.itemises;
                    if !self.itemises && shell::runs_commands(call.input.str()) {
                        self.unmarked = Some(call.id.to_string());
                    }
                }
                // The model's own calls of this tool have a `cmd`.
                Body::Call(call)
                    if call.name == "exec_command" && !call.input["command"].is_null() =>
                {
                    self.itemises = true;
                    let times = began_at.zip(self.counted_until);
                    call.is_counted_elsewhere =
                        times.is_some_and(|(began, until)| began <= until.millis());
                }
                Body::Result(result) if self.unmarked.as_deref() == Some(&result.call_id) => {
                    if self.itemises {
                        result.details = Json::object([(ITEMISED, Json::Bool(true))]);
                    } else {
                        self.counted_until = event.timestamp;
                    }
                }
                _ => {}
            }
        }
    }
}
