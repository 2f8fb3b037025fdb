//! Picks the copy of a file and the moment that were asked for, and rebuilds that.

use std::{fs, rc::Rc};

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Agent, EventRef, Exposed, SessionKey, Step, Timestamp, paths};

use super::{
    draft::{Draft, Revision},
    gap::{Gap, GapKind},
    sweeps::Exposure,
    timeline::{Moment, Timeline},
};
use crate::{
    corpus::{
        ix::SessionIx,
        owners::Owners,
        repository::Locator,
        touches::{Closeness, NamedFile, Touch, Touches},
        view::{View, timestamp},
    },
    error::Result,
};

/// A file, rebuilt from transcripts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct RecoveredFile {
    /// The file's text, or the last that it had if it was deleted. `None` if no transcript has a
    /// whole copy to start from.
    pub content: Option<String>,
    /// Whether nothing in the transcripts casts doubt on `content`. They cannot show what was done
    /// outside any session.
    pub complete: bool,
    /// Why it is not complete, oldest first.
    pub gaps: Vec<Gap>,
    /// Whether masking changed `content`.
    pub masked: bool,
    /// Whether the file had been deleted or moved away.
    pub deleted: bool,
    /// The recorded path of the copy that was rebuilt, which may be in another worktree or clone.
    pub resolved_path: String,
    /// The id of the session that last changed the file or showed all of it, or of the one that it
    /// is folded under.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// The ref of that call.
    pub r#ref: EventRef,
    /// When that call was made.
    pub timestamp: Option<Timestamp>,
}

/// Which file is asked for, and as of when.
pub(super) struct Wanted<'a> {
    pub(super) target: &'a NamedFile,
    /// Whether the path was given whole, and so picks one worktree's copy if that was touched.
    pub(super) names_copy: bool,
    pub(super) until: i64,
    pub(super) event: Option<Moment>,
    pub(super) session: Option<SessionIx>,
}

impl Wanted<'_> {
    pub(super) fn recover(
        &self,
        view: &View<'_>,
        owners: &Owners,
    ) -> Result<Option<RecoveredFile>> {
        let family: Vec<_> =
            self.session.iter().flat_map(|&it| view.with_descendants(it)).collect();
        let locator = self.target.repository.locator(view);
        let mut timeline = Timeline::new(&locator, owners, self.touches(&locator)?);
        // Other sessions share the disk, so their edits count until the one asked for leaves off.
        let (last, left) = if family.is_empty() {
            (self.last_revision(view, &mut timeline)?, None)
        } else {
            // Among these alone, a fork has the credit for the calls that it copied.
            let own = &view.among(|session| family.contains(&session))?;
            let locator = self.target.repository.locator(own);
            let mut touches = self.touches(&locator)?;
            touches.list.retain(|touch| family.contains(&view.session_of(touch.source)));
            let mut timeline = Timeline::new(&locator, owners, touches);
            let left = timeline.back(|moment, _| self.admits(moment)).first().copied();
            (self.last_revision(own, &mut timeline)?, left.map(|it| Moment::of(view, &it).time))
        };
        let Some((last, path)) = last else { return Ok(None) };
        let Some(owner) = owners.of_source(view, last.touch.source) else { return Ok(None) };
        let admits = |moment: Moment| {
            self.admits(moment)
                && (left.is_none_or(|left| moment.time <= left)
                    || family.contains(&view.session_of(moment.source)))
        };
        let mut draft = timeline.rebuild(&path, &admits)?;
        if draft.text.is_none() {
            draft.gaps = vec![last.gap(GapKind::NoCopy)];
        }
        let own = timeline.back(|_, recorded| paths::is_same(recorded, &path));
        let relative = locator.locate(view.session_of(last.touch.source), &path)?;
        let root = relative.filter(|_| self.target.repository.git.is_some());
        let root = root.and_then(|it| path.get(..path.len().checked_sub(it.len() + 1)?));
        let involved: Vec<_> = own.iter().map(|touch| view.session_of(touch.source)).collect();
        let writes = own.iter().filter(|touch| touch.op.writes());
        let recorded: Vec<_> = writes.map(|touch| Moment::of(view, touch)).collect();
        let sweep: Sweep<'_> = &|start, end, admits| {
            let file = Exposed { path: &path, root };
            Exposure { file, start, end, involved: &involved, recorded: &recorded, admits }
                .first_sweep(view)
        };
        // What is recovered of a deleted file is its last text, which nothing later can change.
        let removal = draft.is_deleted.then(|| Moment::of(view, &last.touch));
        if let Some(base) = draft.base {
            let ends = [self.event, removal].into_iter().flatten().map(|moment| moment.time);
            let is_open = |moment| admits(moment) && removal.is_none_or(|removal| moment < removal);
            draft.add(sweep(Moment::of(view, &base), ends.fold(self.until, i64::min), &is_open)?);
        }
        if !draft.gaps.is_empty() && removal.is_none() {
            let later = own.into_iter().rev().filter(|it| !admits(Moment::of(view, it)));
            look_ahead(
                view,
                &mut timeline,
                &mut draft,
                (&last, &Vec::from_iter(later)),
                &admits,
                sweep,
            )?;
        }
        if draft.text.as_ref().is_some_and(|text| text.contains("REDACTED")) {
            draft.doubt(&last, GapKind::Redacted);
        }
        let shown = draft.text.as_deref().map(|text| view.shown(text));
        Ok(Some(RecoveredFile {
            masked: shown.as_deref() != draft.text.as_deref(),
            content: shown.map(String::from),
            complete: draft.gaps.is_empty(),
            gaps: draft.gaps,
            deleted: draft.is_deleted,
            resolved_path: path,
            session_id: view.id(owner).to_owned(),
            session_key: view.key(owner),
            agent: view.agent(owner),
            r#ref: last.r#ref,
            timestamp: timestamp(last.touch.time),
        }))
    }

    fn admits(&self, moment: Moment) -> bool {
        moment.time <= self.until
            && self.event.is_none_or(|event| match moment.source == event.source {
                true => moment.ordinal <= event.ordinal,
                false => moment.time <= event.time,
            })
    }

    /// The touches of the file, or else of those that end like it, as `log` has them.
    fn touches(&self, locator: &Locator<'_>) -> Result<Touches> {
        let mut touches = self.target.touches(locator, None)?;
        // In `sidx cat lost.rs > lost.rs`, the shell has made an empty file first.
        let is_known = touches.list.iter().any(|touch| touch.closeness == Closeness::Same)
            || fs::metadata(&self.target.file.absolute).is_ok_and(|meta| meta.len() > 0);
        let wanted = if is_known { Closeness::Same } else { Closeness::SameEnding };
        touches.list.retain(|touch| touch.closeness == wanted);
        Ok(touches)
    }

    /// The call that picks the copy to rebuild, with that copy's path: the last to change the file
    /// or show all of it, or else the last to touch it.
    fn last_revision(
        &self,
        view: &View<'_>,
        timeline: &mut Timeline<'_, '_>,
    ) -> Result<Option<(Rc<Revision>, String)>> {
        let mut touches = timeline.back(|moment, _| self.admits(moment));
        let is_named = |touch: &Touch| {
            self.names_copy && paths::is_same(timeline.path_of(touch), &self.target.file.absolute)
        };
        let named = touches.iter().find(|touch| is_named(touch));
        let at_event = || {
            touches.iter().find(|it| {
                self.event.is_some_and(|event| {
                    view.session_of(event.source) == view.session_of(it.source)
                })
            })
        };
        if let Some(chosen) = named.or_else(at_event).map(|touch| timeline.path_of(touch)) {
            touches.retain(|touch| paths::is_same(timeline.path_of(touch), chosen));
        }
        let read = timeline.read_until(&touches, Revision::is_telling)?;
        let last = read.last().filter(|last| last.is_telling()).or(read.first());
        Ok(last.map(|last| (last.clone(), timeline.path_of(&last.touch).to_owned())))
    }
}

/// The first command after `start` that may have changed the file, of those up to `end` that
/// `admits` accepts.
type Sweep<'a> = &'a dyn Fn(Moment, i64, &dyn Fn(Moment) -> bool) -> Result<Option<Gap>>;

/// Puts the next whole copy in the place of a doubtful draft, if the session of the `last` call
/// took one before anything is seen to change the file again. `later` are the touches that
/// follow the moment, oldest first.
fn look_ahead(
    view: &View<'_>,
    timeline: &mut Timeline<'_, '_>,
    draft: &mut Draft,
    (last, later): (&Revision, &[Touch]),
    admits: &dyn Fn(Moment) -> bool,
    sweep: Sweep<'_>,
) -> Result<()> {
    let Some(next) = timeline.read_until(later, Revision::is_telling)?.pop() else { return Ok(()) };
    let end = Moment::of(view, &next.touch);
    if let [Step::Holds(text), ..] = &*next.steps
        && next.touch.source == last.touch.source
        && draft.text.as_ref() != Some(text)
        && sweep(Moment::of(view, &last.touch), end.time, &|it| !admits(it) && it < end)?.is_none()
    {
        (draft.text, draft.gaps) = (Some(text.clone()), vec![next.gap(GapKind::LaterCopy)]);
    }
    Ok(())
}
