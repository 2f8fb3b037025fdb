//! The calls that touched a file in order, and the way back from one of them to a whole copy.
//!
//! Each worktree or clone has its own copy of the file, so edits are replayed only on the path that
//! they were made at. Records are read from the newest back, and no further than is needed.

use std::rc::Rc;

use foldhash::HashMap;
use rayon::prelude::*;
use sidx_projector::is_absence;
use sidx_transcript::{Action, Exchange, Position, Step, paths};

use super::{
    draft::{Draft, Revision},
    gap::GapKind,
};
use crate::{
    corpus::{
        ix::SourceIx,
        owners::Owners,
        repository::Locator,
        touches::{Closeness, Identity, Touch, Touches},
        view::View,
    },
    error::{Error, Result},
};

/// Orders the calls of all sessions: by time, and then as their transcript has them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub(super) time: i64,
    pub(super) source: SourceIx,
    pub(super) ordinal: u32,
}

impl Moment {
    /// An entry with no time of its own counts as at the end of its session.
    pub(super) fn new(view: &View<'_>, source: SourceIx, ordinal: u32, time: Option<i64>) -> Self {
        let end = || Some(view.sessions[view.session_of(source)].period?[1]);
        Self { time: time.or_else(end).unwrap_or(i64::MIN), source, ordinal }
    }

    pub(super) fn of(view: &View<'_>, touch: &Touch) -> Self {
        Self::new(view, touch.source, touch.ordinal, touch.time)
    }
}

pub(super) struct Timeline<'l, 'a> {
    locator: &'l Locator<'a>,
    owners: &'l Owners,
    /// Oldest first, and one for each call and path.
    touches: Touches,
    revisions: HashMap<(SourceIx, u32, String), Rc<Revision>>,
    /// The last two chains that were replayed, with what each gave.
    replayed: Vec<(Vec<Rc<Revision>>, Draft)>,
}

impl<'l, 'a> Timeline<'l, 'a> {
    /// `touches` are all of one file, or of files that may stand for it.
    pub(super) fn new(locator: &'l Locator<'a>, owners: &'l Owners, touches: Touches) -> Self {
        let (revisions, replayed) = Default::default();
        let mut timeline = Self { locator, owners, touches, revisions, replayed };
        timeline.tidy();
        timeline
    }

    fn tidy(&mut self) {
        let (view, Touches { list, paths }) = (self.locator.view, &mut self.touches);
        list.retain(|touch| {
            touch.op.action() != Action::Search
                && self.owners.of_source(view, touch.source).is_some()
        });
        // Of a call that both reads and writes the file, the write is kept.
        list.sort_by_key(|touch| (Moment::of(view, touch), &paths[touch.path], !touch.op.writes()));
        list.dedup_by_key(|touch| (touch.source, touch.ordinal, &paths[touch.path]));
    }

    pub(super) fn path_of(&self, touch: &Touch) -> &str {
        &self.touches.paths[touch.path]
    }

    /// The touches that `admits` accepts, the newest first.
    pub(super) fn back(&self, admits: impl Fn(Moment, &str) -> bool) -> Vec<Touch> {
        let (view, all) = (self.locator.view, self.touches.list.iter().rev());
        all.filter(|it| admits(Moment::of(view, it), self.path_of(it))).copied().collect()
    }

    /// Reads the records of `touches` in order, up to the first that `is_last` accepts.
    pub(super) fn read_until(
        &mut self,
        touches: &[Touch],
        is_last: impl Fn(&Revision) -> bool,
    ) -> Result<Vec<Rc<Revision>>> {
        let mut read = Vec::new();
        for (at, touch) in touches.iter().enumerate() {
            // Some transcripts can only be parsed whole, so each batch is larger than the last.
            if !self.revisions.contains_key(&self.key(touch)) {
                self.load(&touches[at..touches.len().min(3 * at + 2)])?;
            }
            read.extend(self.revisions.get(&self.key(touch)).cloned());
            if read.last().is_some_and(|revision| is_last(revision)) {
                break;
            }
        }
        Ok(read)
    }

    /// The file at `path` after the calls that `admits` accepts.
    pub(super) fn rebuild(&mut self, path: &str, admits: &dyn Fn(Moment) -> bool) -> Result<Draft> {
        let chain = self.chain(path, admits)?;
        let mut draft = self.resume(&chain);
        // A new worktree starts as some other copy was, but nothing records which.
        if draft.text.is_none()
            && let Some(first) = chain.iter().rfind(|revision| revision.touch.op.writes())
        {
            let start = Moment::of(self.locator.view, &first.touch);
            let mut earlier = self.back(|moment, _| moment < start);
            earlier.retain(|touch| touch.closeness == Closeness::Same);
            if let Some(other) = self.read_until(&earlier, Revision::is_whole)?.pop() {
                let path = self.path_of(&other.touch).to_owned();
                draft = Self::replay(draft, &self.chain(&path, &|moment| moment < start)?);
                draft.is_deleted = false;
                draft.doubt(first, GapKind::OtherCopy);
                draft = Self::replay(draft, &chain);
            }
        }
        Ok(draft)
    }

    /// Replays a chain from where an earlier one left off. A log asks before and after each edit.
    fn resume(&mut self, chain: &[Rc<Revision>]) -> Draft {
        let begins_with = |done: &[Rc<Revision>]| {
            done.len() <= chain.len()
                && done.iter().rev().zip(chain.iter().rev()).all(|(a, b)| Rc::ptr_eq(a, b))
        };
        let known = self.replayed.iter().filter(|(done, _)| begins_with(done));
        let (n_done, start) = known
            .max_by_key(|(done, _)| done.len())
            .map(|(done, draft)| (done.len(), draft.clone()))
            .unwrap_or_default();
        let draft = Self::replay(start, &chain[..chain.len() - n_done]);
        self.replayed.truncate(1);
        self.replayed.insert(0, (chain.to_vec(), draft.clone()));
        draft
    }

    fn replay(mut draft: Draft, chain: &[Rc<Revision>]) -> Draft {
        chain.iter().rev().for_each(|revision| draft.replay(revision));
        draft
    }

    /// The calls back to the last whole copy, through any moves, the newest first.
    fn chain(&mut self, path: &str, admits: &dyn Fn(Moment) -> bool) -> Result<Vec<Rc<Revision>>> {
        let (view, mut chain) = (self.locator.view, Vec::new());
        let (mut path, mut moved) = (path.to_owned(), None);
        loop {
            let own = self.back(|moment, recorded| {
                moved.map_or(admits(moment), |moved| moment < moved)
                    && paths::is_same(recorded, &path)
            });
            let read = self.read_until(&own, |it| it.is_whole() || it.renamed_from.is_some())?;
            let arrival = read.last().filter(|last| !last.is_whole()).cloned();
            chain.extend(read);
            let Some((touch, old)) =
                arrival.and_then(|it| Some((it.touch, it.renamed_from.clone()?)))
            else {
                return Ok(chain);
            };
            let relative = self.locator.locate(view.session_of(touch.source), &old)?;
            let file = Identity { absolute: view.scope.localize(&old), relative };
            let until = touch.time.unwrap_or(i64::MAX);
            // Under the old name only this one path is the file, so no other may stand in for it.
            self.touches.gather_same(self.locator, &file, until, Closeness::Partial)?;
            self.tidy();
            (path, moved) = (old, Some(Moment::of(view, &touch)));
        }
    }

    fn key(&self, touch: &Touch) -> (SourceIx, u32, String) {
        (touch.source, touch.ordinal, self.path_of(touch).to_owned())
    }

    fn load(&mut self, touches: &[Touch]) -> Result<()> {
        let (view, paths) = (self.locator.view, &self.touches.paths);
        let mut touches = touches.to_vec();
        touches.sort_by_key(|touch| touch.source);
        let by_source = touches.par_chunk_by(|a, b| a.source == b.source);
        let read: Vec<_> = by_source.map(|own| read(view, paths, own)).collect::<Result<_>>()?;
        for revision in read.into_iter().flatten() {
            self.revisions.insert(self.key(&revision.touch), Rc::new(revision));
        }
        Ok(())
    }
}

/// Reads the records of some touches of one source.
fn read(view: &View<'_>, paths: &[String], touches: &[Touch]) -> Result<Vec<Revision>> {
    view.check_cancel()?;
    let source = touches[0].source;
    let mut wanted: HashMap<_, _> = touches
        .iter()
        .map(|it| ((it.ordinal, it.op.0, paths[it.path.get()].clone()), *it))
        .collect();
    let (mut found, mut positions) = (Vec::new(), Vec::new());
    view.all_accesses(source, |access| {
        let is_near = touches.iter().any(|touch| touch.ordinal == access.ordinal());
        let key = || (access.ordinal(), access.op(), access.resolved().to_owned());
        if let Some(touch) = is_near.then(|| wanted.remove(&key())).flatten() {
            let revision = Revision {
                touch,
                r#ref: view.event_ref(source, access.event()),
                tool: access.tool().to_owned(),
                renamed_from: access.renamed_from().map(str::to_owned),
                steps: Vec::new(),
            };
            found.push((revision, access.path().to_owned()));
            positions.push(Position { offset: access.offset(), nth: access.nth() });
        }
    })?;
    let (file, agent) = (view.source_path(source), view.agent(view.session_of(source)));
    let exchanges = match Exchange::all_at(&file, agent, &positions) {
        Err(error) if is_absence(&error) => positions.iter().map(|_| Exchange::default()).collect(),
        other => other.map_err(Error::io(&file))?,
    };
    let complete = |((revision, path), exchange): ((Revision, String), Exchange)| {
        let steps: Vec<Step> = if revision.touch.op.writes() {
            exchange.writing(&path)
        } else {
            exchange.reading(agent, &path).into_iter().collect()
        };
        Revision { steps, ..revision }
    };
    Ok(found.into_iter().zip(exchanges).map(complete).collect())
}
