//! A file's text as it is rebuilt, one call at a time.

use sidx_transcript::{EventRef, Outcome, Step};

use super::gap::{Gap, GapKind};
use crate::corpus::{touches::Touch, view::timestamp};

/// One call that touched the file, with what it tells of the content.
pub(super) struct Revision {
    pub(super) touch: Touch,
    pub(super) r#ref: EventRef,
    pub(super) tool: String,
    /// The resolved path that the file was moved here from.
    pub(super) renamed_from: Option<String>,
    pub(super) steps: Vec<Step>,
}

impl Revision {
    /// Whether the file's text after the call is known without any earlier one.
    pub(super) fn is_whole(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Holds(_) | Step::Write(_)))
    }

    /// Whether the call changed the file, or showed all of it.
    pub(super) fn is_telling(&self) -> bool {
        self.touch.op.writes() || matches!(*self.steps, [Step::Holds(_) | Step::Lists(_)])
    }

    pub(super) fn gap(&self, kind: GapKind) -> Gap {
        let timestamp = timestamp(self.touch.time);
        Gap { kind, by: self.tool.clone(), r#ref: self.r#ref, timestamp }
    }
}

#[derive(Clone, Default)]
pub(super) struct Draft {
    /// The text, or the last that a deleted file had. `None` until there is a whole copy.
    pub(super) text: Option<String>,
    pub(super) is_deleted: bool,
    /// The call that last showed or wrote the whole file.
    pub(super) base: Option<Touch>,
    /// The reasons for doubt since then.
    pub(super) gaps: Vec<Gap>,
}

impl Draft {
    pub(super) fn replay(&mut self, revision: &Revision) {
        revision.steps.iter().for_each(|step| self.take(step, revision));
        if revision.touch.op.outcome() == Outcome::Unknown && revision.touch.op.writes() {
            self.doubt(revision, GapKind::UnknownOutcome);
        }
    }

    /// The text of the file, if it exists.
    pub(super) fn present(&self) -> Option<&str> {
        self.text.as_deref().filter(|_| !self.is_deleted)
    }

    /// Whether the text lacks what a call did.
    pub(super) fn misses(&self, call: EventRef) -> bool {
        let is_miss = |gap: &Gap| matches!(gap.kind, GapKind::DoesNotApply | GapKind::Unrecorded);
        self.gaps.iter().any(|gap| gap.r#ref == call && is_miss(gap))
    }

    pub(super) fn doubt(&mut self, revision: &Revision, kind: GapKind) {
        let gap = revision.gap(kind);
        // Once the text is known to be off, every later look at it would say so again.
        let is_news = kind != GapKind::Differs
            || self.gaps.iter().all(|known| {
                !matches!(
                    known.kind,
                    GapKind::Differs | GapKind::DoesNotApply | GapKind::Unrecorded
                )
            });
        if is_news && !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    /// Adds a gap in its place in time, unless its call is doubted already.
    pub(super) fn add(&mut self, gap: Option<Gap>) {
        let gap = gap.filter(|gap| self.gaps.iter().all(|known| known.r#ref != gap.r#ref));
        self.gaps.extend(gap);
        self.gaps.sort_by_key(|gap| gap.timestamp);
    }

    fn restart(&mut self, text: String, revision: &Revision) {
        *self = Self { text: Some(text), base: Some(revision.touch), ..Self::default() };
    }

    fn take(&mut self, step: &Step, revision: &Revision) {
        match (step, &mut self.text) {
            (Step::Holds(text) | Step::Write(text), _) => self.restart(text.clone(), revision),
            (Step::Lists(listed), Some(text)) if text.trim().lines().eq(listed.trim().lines()) => {
                let mut gaps = std::mem::take(&mut self.gaps);
                gaps.retain(|gap| gap.kind == GapKind::Inexact);
                (self.gaps, self.base, self.is_deleted) = (gaps, Some(revision.touch), false);
            }
            (Step::Lists(listed), _) => {
                let end = if listed.ends_with('\n') { "" } else { "\n" };
                self.restart(format!("{listed}{end}"), revision);
                self.doubt(revision, GapKind::Inexact);
            }
            (Step::Remove, _) => self.is_deleted = true,
            (Step::Append(added), _) if self.is_deleted => self.restart(added.clone(), revision),
            (_, None) => {}
            (Step::Append(added), Some(text)) => text.push_str(added),
            (Step::Includes { line, text: shown }, Some(text)) => {
                if self.is_deleted || !includes(text, *line, shown) {
                    self.doubt(revision, GapKind::Differs);
                }
            }
            (Step::Rewrite(rewrite), Some(text)) => {
                let was_deleted = std::mem::take(&mut self.is_deleted);
                let Some(done) = rewrite.apply(text) else {
                    return self.doubt(revision, GapKind::DoesNotApply);
                };
                *text = done.text;
                if done.is_shifted || was_deleted {
                    self.doubt(revision, GapKind::Differs);
                }
                if done.assumes_line_ends {
                    self.doubt(revision, GapKind::Inexact);
                }
            }
            (Step::Unrecorded, _) => {
                self.is_deleted = false;
                self.doubt(revision, GapKind::Unrecorded);
            }
        }
    }
}

/// Whether `text` goes on as `shown` from a line, white space aside.
fn includes(text: &str, line: usize, shown: &str) -> bool {
    let mut words = text.lines().skip(line).flat_map(str::split_whitespace);
    shown.split_whitespace().all(|word| words.next() == Some(word))
}
