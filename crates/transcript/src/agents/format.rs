use std::path::Path;

use super::context::Context;
use crate::{json::Json, side::SideCache};

/// Reads one agent's records. What it must remember between them, it keeps in `self`.
pub(super) trait Format {
    /// Whether `record` is one that only this format has.
    fn recognises(record: &Json<'_>, path: &Path) -> bool
    where
        Self: Sized;

    /// Gives the record's events to `cx`, and notes there what it says of the session.
    fn read<'a>(&mut self, record: Json<'a>, cx: &mut Context<'_, 'a>);

    /// Whether no later record can change the session's id.
    fn has_final_id(&self) -> bool {
        true
    }

    /// Whether appended records can be read on their own, since none changes an earlier one.
    fn can_resume(&self) -> bool {
        true
    }

    /// Runs at the present end of the file, which may be more than once.
    fn finish(&mut self, _cx: &mut Context<'_, '_>, _cache: &mut SideCache) {}
}
