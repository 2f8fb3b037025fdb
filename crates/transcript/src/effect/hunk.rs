//! One replacement of text, and its diff.

use serde::{Deserialize, Serialize};
use sidx_secrets::{Maskable, Masker};
use similar::{Algorithm, DiffTag};

/// Text before and after an edit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hunk {
    /// The text before the edit; empty when a whole file is written.
    pub old: String,
    /// The text after the edit.
    pub new: String,
    /// The lines of `new`, counted from 0, that changed although masking may make them look the
    /// same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masked_changes: Vec<usize>,
}

impl Hunk {
    /// The hunk that replaces `old` with `new`.
    pub fn new(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { old: old.into(), new: new.into(), masked_changes: Vec::new() }
    }
}

/// One line of a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum DiffLine<'a> {
    /// A line that is in both texts.
    Same(&'a str),
    /// A line that is only in the old text.
    Removed(&'a str),
    /// A line that is only in the new text.
    Added(&'a str),
}

impl Hunk {
    /// The hunk as a line-by-line diff.
    pub fn diff(&self) -> Vec<DiffLine<'_>> {
        let [old, new] = [&self.old, &self.new].map(|text| text.lines().collect::<Vec<_>>());
        let mut lines = Vec::with_capacity(old.len().max(new.len()));
        // A line whose secret changed equals no old line, however the two look once they are
        // masked.
        let before: Vec<_> = old.iter().map(|&line| (line, false)).collect();
        let is_changed = |nth| self.masked_changes.binary_search(&nth).is_ok();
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
}

/// Masking diffs the hunk first, so that a changed secret is still a change.
impl Maskable for Hunk {
    fn mask(&mut self, masker: &Masker) {
        let [old, new] = [&self.old, &self.new].map(|text| masker.mask(text));
        if old == self.old && new == self.new {
            return;
        }
        let present = self.diff().into_iter().filter(|line| !matches!(line, DiffLine::Removed(_)));
        let is_hidden_change = |(line, masked): &(DiffLine<'_>, &str)| matches!(line, DiffLine::Added(text) if text != masked);
        let changes =
            present.zip(new.lines()).enumerate().filter(|(_, pair)| is_hidden_change(pair));
        let changes = changes.map(|(nth, _)| nth).collect();
        *self = Self::new(old, new);
        self.masked_changes = changes;
    }
}
