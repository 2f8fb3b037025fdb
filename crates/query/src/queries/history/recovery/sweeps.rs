//! Finds a command that may have changed a file without naming it, from the text in the index.

use sidx_store::TextCache;
use sidx_transcript::{Exposed, Kind};

use super::{
    gap::{Gap, GapKind},
    timeline::Moment,
};
use crate::{
    corpus::{
        ix::{SessionIx, SourceIx},
        view::{View, class_of, timestamp},
    },
    error::Result,
};

/// The time in which a file lay open to commands.
pub(super) struct Exposure<'a> {
    pub(super) file: Exposed<'a>,
    /// The call that last showed or wrote the whole file.
    pub(super) start: Moment,
    /// No call after this time counts.
    pub(super) end: i64,
    /// The sessions that touched the file, which may reach it wherever they started.
    pub(super) involved: &'a [SessionIx],
    /// The calls that are known to write the file.
    pub(super) recorded: &'a [Moment],
    pub(super) admits: &'a dyn Fn(Moment) -> bool,
}

impl Exposure<'_> {
    /// The first such command of the earliest session that has one. One is enough to doubt the
    /// file, and to find all would be to read every later session.
    pub(super) fn first_sweep(&self, view: &View<'_>) -> Result<Option<Gap>> {
        let overlaps = |[first, last]: [i64; 2]| first <= self.end && last >= self.start.time;
        let mut sessions: Vec<_> = (view.sessions.all())
            .filter(|&it| {
                view.sessions[it].period.is_some_and(overlaps) || self.involved.contains(&it)
            })
            .collect();
        let own = view.session_of(self.start.source);
        sessions.sort_by_key(|&session| (session != own, view.sessions[session].period));
        for session in sessions {
            let cwd = view.cwd(session);
            let near = cwd.filter(|cwd| self.file.is_near(cwd));
            let afar = self.file.root.or(cwd).filter(|_| self.involved.contains(&session));
            let Some(folder) = near.or(afar) else { continue };
            for source in view.sessions[session].sources() {
                if let Some(gap) = self.sweep_in(view, source, folder)? {
                    return Ok(Some(gap));
                }
            }
        }
        Ok(None)
    }

    fn sweep_in(&self, view: &View<'_>, source: SourceIx, folder: &str) -> Result<Option<Gap>> {
        view.check_cancel()?;
        let mut texts = TextCache::default();
        for (span, entry) in view.entries(source) {
            let ordinal = span.ordinal(entry);
            let is_earlier = source == self.start.source && ordinal < self.start.ordinal;
            if is_earlier || class_of(&span, entry)?.kind() != Kind::ToolCall {
                continue;
            }
            let row = span.segment.row(entry)?;
            let moment = Moment::new(view, source, ordinal, row.time);
            if !Exposed::is_run_by(row.tool) || moment < self.start || !(self.admits)(moment) {
                continue;
            }
            let is_recorded =
                self.recorded.iter().any(|it| (it.source, it.ordinal) == (source, ordinal));
            let sweep = |script: &str| self.file.swept_by(script, folder, is_recorded);
            if let Some(by) = texts.with_text(span.segment, entry, sweep)? {
                let (r#ref, timestamp) = (view.event_ref(source, row.event), timestamp(row.time));
                return Ok(Some(Gap { kind: GapKind::Command, by, r#ref, timestamp }));
            }
        }
        Ok(None)
    }
}
