//! One path for fresh, stale and broken: every query sees the stored segments, plus segments in
//! memory of whatever those lack. With no usable index, they lack everything.

use std::sync::Arc;

use sidx_projector::{Options, Root, Screening, Survey, Unreachable};
use sidx_secrets::Masker;
use sidx_store::{Catalog, Reader, Segment, Snapshot, Spill, Store};

use super::{Freshness, Index, Progress, contained, lock};
use crate::{
    Error, Result,
    outgoing::{Outgoing, Secrecy},
    policy::Reach,
    sessions::Sessions,
    view::View,
};

/// Work, in bytes parsed, that is cheaper to commit than to repeat in every query. A commit takes
/// a dozen `fsync`s.
const WORTH_COMMITTING: u64 = 256 << 10;

/// Segments in memory of less work than this are not compressed.
const WORTH_COMPRESSING: u64 = 4 << 20;

/// What a handle keeps between queries.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub(super) catalog: Arc<Catalog>,
    /// The work that went into the segments that are only in memory.
    uncommitted: u64,
    /// The latest tables of sessions: all of them, and those that a confined handle sees.
    sessions: Vec<(SessionsKey, Arc<Sessions>)>,
}

/// What the sessions of one catalog depend on: the roots, and the nodes that are hidden.
type SessionsKey = (Vec<Root>, Vec<usize>);

impl Known {
    /// The sessions of the catalog, which `reader` reads.
    fn sessions(
        &mut self,
        reader: Reader<'_>,
        reach: &Reach,
        hidden: Vec<usize>,
    ) -> Result<Arc<Sessions>> {
        let key = (reach.roots.clone(), hidden);
        let sessions = match self.sessions.iter().position(|(known, _)| *known == key) {
            Some(at) => self.sessions.remove(at).1,
            None => Arc::new(Sessions::new(reader, reach, &key.1)?),
        };
        self.sessions.insert(0, (key, sessions.clone()));
        self.sessions.truncate(2);
        Ok(sessions)
    }
}

/// What a query may do to the index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Commit what it projects, and rebuild a damaged index.
    Maintain,
    /// Change nothing, and check every part of the index.
    Inspect,
}

impl Index {
    /// Runs a query on what is true now, and masks its answer.
    pub(crate) fn answer<T: Outgoing>(&self, run: impl Fn(&View<'_>) -> Result<T>) -> Result<T> {
        self.query(|view| run(view).map(|answer| self.masked(answer, &view.sessions.masker)))
    }

    /// Runs some upkeep, and masks what it reports.
    pub(crate) fn report_of<T: Outgoing>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        contained(|| work().map(|report| self.masked(report, &Masker::default())))
    }

    fn masked<T: Outgoing>(&self, mut value: T, masker: &Masker) -> T {
        if self.secrecy != Secrecy::Revealed {
            value.mask(masker);
        }
        value
    }

    /// Runs a query whose result stays inside this crate.
    pub(crate) fn query<T>(&self, run: impl Fn(&View<'_>) -> Result<T>) -> Result<T> {
        self.query_in(Mode::Maintain, run)
    }

    pub(crate) fn query_in<T>(
        &self,
        mode: Mode,
        run: impl Fn(&View<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut answer = None;
        // One copy of what follows serves every type of answer.
        contained(|| {
            self.until_answered(mode, &mut |view| run(view).map(|found| answer = Some(found)))
        })?;
        answer.ok_or(Error::Cancelled)
    }

    fn until_answered(
        &self,
        mode: Mode,
        run: &mut dyn FnMut(&View<'_>) -> Result<()>,
    ) -> Result<()> {
        let reach = self.reach()?;
        let mut attempt =
            Attempt { index: self, reach: &reach, mode, store: self.store(), degraded: None };
        let mut may_rebuild = mode == Mode::Maintain && self.freshness == Freshness::Current;
        loop {
            self.check_cancel()?;
            let (error, store) = match (attempt.run(run), attempt.store) {
                (Err(error @ Error::Index(_)), Some(store)) => (error, store),
                (outcome, _) => return outcome,
            };
            let clear =
                || store.try_lock().is_ok_and(|lock| lock.is_some_and(|lock| lock.clear().is_ok()));
            if !(error.is_damage() && std::mem::take(&mut may_rebuild) && clear()) {
                (attempt.store, attempt.degraded) = (None, Some(reason(&error)));
            }
        }
    }

    /// Projects what `survey` found lacking, reporting progress if it takes long.
    pub(super) fn project(
        &self,
        survey: &Survey,
        reader: Reader<'_>,
        reach: &Reach,
        compresses: bool,
        sink: &mut dyn FnMut(Vec<Segment>) -> sidx_store::Result<()>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<u64> {
        let options = Options {
            scope: reach.scope(),
            maps: self.shared.maps,
            compresses,
            is_cancelled: &|| self.is_cancelled(),
        };
        let total = survey.n_bytes();
        let mut report = |event| {
            self.report(event);
            progress(event);
        };
        report(Progress::Reading { done: 0, total });
        let mut reading = |done: u64| report(Progress::Reading { done: done.min(total), total });
        let outcome = sidx_projector::project(survey, reader, options, sink, &mut reading);
        report(Progress::Finished);
        Ok(outcome?)
    }
}

fn reason(error: &Error) -> String {
    match error {
        Error::Index(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

struct Attempt<'a> {
    index: &'a Index,
    reach: &'a Reach,
    mode: Mode,
    /// `None` once the index has proved unusable.
    store: Option<&'a Store>,
    degraded: Option<String>,
}

/// A catalog that is as current as was asked for.
struct Refreshed {
    snapshot: Option<Snapshot>,
    known: Known,
    /// The nodes that are barred or out of reach, in order.
    hidden: Vec<usize>,
    /// `None` if nothing was checked.
    unreachable: Option<Vec<Unreachable>>,
}

impl Attempt<'_> {
    fn run(&mut self, run: &mut dyn FnMut(&View<'_>) -> Result<()>) -> Result<()> {
        let Refreshed { snapshot, mut known, mut hidden, unreachable } = self.refresh()?;
        let catalog = known.catalog.clone();
        let reader = Reader { catalog: &catalog, snapshot: snapshot.as_ref() };
        if self.mode == Mode::Inspect {
            reader.verify()?;
        }
        let (refreshed, unreachable) = (unreachable.is_some(), unreachable.unwrap_or_default());
        let degraded = self.degraded.as_deref();
        let (index, reach, unreachable) = (self.index, self.reach, &*unreachable);
        let mut sessions = known.sessions(reader, reach, hidden.clone())?;
        let with = |sessions: &Sessions, run: &mut dyn FnMut(&View<'_>) -> Result<()>| {
            let credit = sessions.credit.clone();
            run(&View { index, reader, reach, sessions, credit, unreachable, refreshed, degraded })
        };
        // To a confined handle the other sessions do not exist, so no query can come upon them.
        for filter in index.confines.iter() {
            with(&sessions, &mut |view| {
                view.nodes_outside(filter).map(|nodes| hidden.extend(nodes))
            })?;
            hidden.sort_unstable();
            sessions = known.sessions(reader, reach, hidden.clone())?;
        }
        *lock(&index.shared.known) = known;
        with(&sessions, run)
    }

    fn refresh(&mut self) -> Result<Refreshed> {
        let (index, reach) = (self.index, self.reach);
        let mut writable = self.store.filter(|_| self.mode == Mode::Maintain);
        let mut may_readmit = true;
        loop {
            let snapshot = self.store.map(Store::snapshot).transpose()?.flatten();
            let mut known = self.known_for(snapshot.as_ref())?;
            let catalog = known.catalog.clone();
            let mut screening = Screening::of(&catalog, reach.scope());
            if index.freshness == Freshness::Stored && self.store.is_some() {
                return Ok(Refreshed {
                    snapshot,
                    known,
                    hidden: screening.barred,
                    unreachable: None,
                });
            }
            let rewritten = lock(&index.shared.rewritten).clone();
            let reader = Reader { catalog: &catalog, snapshot: snapshot.as_ref() };
            // Another thread takes a while to wake. Meanwhile this one expects that nothing changed.
            let (grouped, survey) = rayon::join(
                || match known.sessions[..] {
                    [] => known.sessions(reader, reach, screening.barred.clone()).map(drop),
                    _ => Ok(()),
                },
                || Survey::new(&catalog, reach.scope(), &screening, &rewritten),
            );
            grouped?;
            let is_urgent = snapshot.is_none() || !rewritten.is_empty();
            let is_large = |known: &Known, more| known.uncommitted + more >= WORTH_COMMITTING;
            if !survey.is_empty() {
                if (is_urgent || is_large(&known, survey.cost()))
                    && self.try_commit(writable.take())?
                {
                    continue;
                }
                self.extend(&mut known, &survey, snapshot.as_ref())?;
                screening = Screening::of(&known.catalog, reach.scope());
            }
            // A file that seemed only to have grown may have had to be read from its start.
            let has_grown_large = !survey.is_empty() && is_large(&known, 0);
            let is_tainted = screening
                .tainted
                .iter()
                .any(|&segment| known.catalog.segments()[segment].is_stored());
            if (has_grown_large || is_tainted) && self.try_commit(writable.take())? {
                continue;
            }
            // What was just read may lift the bar on other files, such as a session's sub-agents.
            if screening.has_readmitted && std::mem::take(&mut may_readmit) {
                *lock(&index.shared.known) = known;
                continue;
            }
            if self.store.is_none() {
                lock(&index.shared.rewritten).retain(|path| !rewritten.contains(path));
            }
            // Merging segments in memory may have numbered the nodes anew.
            let out_of_reach = survey
                .hidden
                .iter()
                .filter_map(|&node| known.catalog.find(&catalog.latest(node).path));
            let mut hidden: Vec<_> = out_of_reach.chain(screening.barred).collect();
            hidden.sort_unstable();
            return Ok(Refreshed {
                snapshot,
                known,
                hidden,
                unreachable: Some(survey.unreachable),
            });
        }
    }

    /// What the handle knows, if that builds on `snapshot`, or else the snapshot alone.
    fn known_for(&self, snapshot: Option<&Snapshot>) -> Result<Known> {
        let known = lock(&self.index.shared.known).clone();
        Ok(match snapshot {
            Some(snapshot) if snapshot.is_base_of(&known.catalog) => known,
            Some(snapshot) => {
                Known { catalog: Arc::new(snapshot.catalog(&known.catalog)?), ..Known::default() }
            }
            None if known.catalog.segments().iter().any(|segment| segment.is_stored()) => {
                Known::default()
            }
            None => known,
        })
    }

    /// Brings the index up to date unless another is writing it. Returns whether it may have changed.
    fn try_commit(&mut self, store: Option<&Store>) -> Result<bool> {
        let Some(store) = store else { return Ok(false) };
        let outcome = match store.try_lock() {
            Ok(None) => return Ok(false),
            Ok(Some(lock)) => self.index.update(&lock, self.reach, &mut |_| {}).map(drop),
            Err(error) => Err(error.into()),
        };
        lock(&self.index.shared.known).uncommitted = 0;
        match outcome {
            // What is stored can still be read, and the rest is made up in memory.
            Err(error @ Error::Index(_)) if !error.is_damage() => {
                self.degraded = Some(format!("the index cannot be written: {}", reason(&error)));
                Ok(true)
            }
            other => other.map(|()| true),
        }
    }

    /// Projects what is lacking into memory.
    fn extend(
        &self,
        known: &mut Known,
        survey: &Survey,
        snapshot: Option<&Snapshot>,
    ) -> Result<()> {
        let mut catalog = Catalog::clone(&known.catalog);
        let mut spill = Spill::default();
        let mut sink = |segments: Vec<Segment>| {
            for mut segment in segments {
                spill.admit(&mut segment);
                catalog.push(Arc::new(segment));
            }
            Ok(())
        };
        let reader = Reader { catalog: &known.catalog, snapshot };
        let compresses = survey.cost() >= WORTH_COMPRESSING;
        let n_bytes =
            self.index.project(survey, reader, self.reach, compresses, &mut sink, &mut |_| {})?;

        // A long-lived handle that cannot commit would otherwise gain a segment with each query.
        let is_first = known.catalog.segments().iter().all(|segment| segment.is_stored());
        let n_stored = catalog.segments().iter().filter(|segment| segment.is_stored()).count();
        while !is_first && let Some(run) = sidx_store::plan_merge(&catalog, n_stored) {
            let merged =
                sidx_store::merge(Reader { catalog: &catalog, snapshot }, run.clone(), |_| true)?;
            let mut segments = catalog.segments().to_vec();
            segments.splice(run, [Arc::new(merged)]);
            catalog = segments.into_iter().collect();
        }
        let uncommitted = known.uncommitted + survey.cost().max(n_bytes);
        *known = Known { catalog: Arc::new(catalog), uncommitted, sessions: Vec::new() };
        Ok(())
    }
}
