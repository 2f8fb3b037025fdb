//! A file's history across sessions: what each edit changed, and why.

mod blame;
mod log;
mod reason;
mod rewind;

use serde::Serialize;
use similar::{Algorithm, DiffTag};

pub use self::{
    blame::{BlameQuery, BlameRun},
    log::{LogEntry, LogQuery},
};
use crate::Hunk;

/// One line of a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum DiffLine<'a> {
    /// It is in both texts.
    Same(&'a str),
    /// It is only in the old one.
    Removed(&'a str),
    /// It is only in the new one.
    Added(&'a str),
}

/// A hunk, line by line.
pub fn diff(hunk: &Hunk) -> Vec<DiffLine<'_>> {
    let [old, new] = [&hunk.old, &hunk.new].map(|text| text.lines().collect::<Vec<_>>());
    let mut lines = Vec::with_capacity(old.len().max(new.len()));
    for op in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        if op.tag() == DiffTag::Equal {
            lines.extend(old[op.old_range()].iter().copied().map(DiffLine::Same));
        } else {
            lines.extend(old[op.old_range()].iter().copied().map(DiffLine::Removed));
            lines.extend(new[op.new_range()].iter().copied().map(DiffLine::Added));
        }
    }
    lines
}
