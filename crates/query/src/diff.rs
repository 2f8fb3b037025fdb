//! A hunk, line by line.

use serde::Serialize;
use similar::{Algorithm, DiffTag};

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
    // A line whose secret changed equals no old line, however the two look once they are masked.
    let before: Vec<_> = old.iter().map(|&line| (line, false)).collect();
    let is_changed = |nth| hunk.masked_changes.binary_search(&nth).is_ok();
    let after: Vec<_> =
        new.iter().enumerate().map(|(nth, &line)| (line, is_changed(nth))).collect();
    for op in similar::capture_diff_slices(Algorithm::Myers, &before, &after) {
        if op.tag() == DiffTag::Equal {
            lines.extend(old[op.old_range()].iter().copied().map(DiffLine::Same));
        } else {
            lines.extend(old[op.old_range()].iter().copied().map(DiffLine::Removed));
            lines.extend(new[op.new_range()].iter().copied().map(DiffLine::Added));
        }
    }
    lines
}
