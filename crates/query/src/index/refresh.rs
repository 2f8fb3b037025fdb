//! The one path of a query, whether the index is current, stale or damaged. Every query sees the
//! stored segments, plus segments in memory for whatever those lack. With no usable index, all
//! segments are in memory.

use std::sync::Arc;

use sidx_projector::{Depth, ProjectOptions, Survey, Unreachable};
use sidx_secrets::{Maskable, Masker};
use sidx_store::{
    Catalog, CatalogReader, NodeIx, Segment, Spill, Store, StoreResult, StoreSnapshot, limits,
};

use super::{
    handle::{Freshness, Index, Progress, contained},
    known::Known,
    sync::lock,
};
use crate::{
    corpus::{
        scope::CurrentScope,
        view::{Corpus, Secrecy, View},
    },
    error::{Error, Result},
};

/// How many times the usual work builds up before a query commits, while a container is being
/// written to. Its members are fetched whole, so one message is already the usual work.
const FLUX_PATIENCE: u64 = 16;

/// What a query may do to the index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    /// Commit what it projects, and rebuild a damaged index.
    Maintain,
    /// Change nothing, and check every part of the index.
    Inspect,
}

impl Index {
    /// Catches up with the transcripts, runs a query, and masks its answer.
    pub(crate) fn answer<T: Maskable>(&self, run: impl Fn(&View<'_>) -> Result<T>) -> Result<T> {
        self.query(|view| run(view).map(|answer| self.masked(answer, &view.sessions.masker)))
    }

    /// Runs a maintenance task, and masks its report.
    pub(crate) fn report_of<T: Maskable>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        contained(|| work().map(|report| self.masked(report, &Masker::default())))
    }

    pub(super) fn masked<T: Maskable>(&self, mut value: T, masker: &Masker) -> T {
        if self.secrecy != Secrecy::Revealed {
            value.mask(masker);
        }
        value
    }

    /// Runs a query without masking its result, which must stay inside this crate.
    pub(crate) fn query<T>(&self, run: impl Fn(&View<'_>) -> Result<T>) -> Result<T> {
        self.query_in(Intent::Maintain, run)
    }

    pub(crate) fn query_in<T>(
        &self,
        intent: Intent,
        run: impl Fn(&View<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut answer = None;
        // `dyn` avoids monomorphising the code that catches up for each type of answer.
        self.until_answered(intent, &mut |corpus| {
            run(&corpus.view()).map(|found| answer = Some(found))
        })?;
        answer.ok_or(Error::Cancelled)
    }

    /// Calls `run` with the current corpus. If opening the corpus or `run` finds the index
    /// unusable, the index is rebuilt once or else left out, and `run` is called again.
    pub(super) fn until_answered(
        &self,
        intent: Intent,
        run: &mut dyn FnMut(Corpus) -> Result<()>,
    ) -> Result<()> {
        let scope = Arc::new(contained(|| self.scope())?);
        let mut attempt =
            Attempt { index: self, scope: &scope, intent, store: self.store(), degraded: None };
        let mut may_rebuild = intent == Intent::Maintain && self.freshness == Freshness::Current;
        loop {
            self.check_cancel()?;
            let (error, store) = match (contained(|| run(attempt.open()?)), attempt.store) {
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
        reader: CatalogReader<'_>,
        scope: &CurrentScope,
        compresses: bool,
        sink: &mut dyn FnMut(Vec<Segment>) -> StoreResult<()>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<u64> {
        let options = ProjectOptions {
            scope,
            maps: self.shared.maps,
            compresses,
            is_cancelled: &|| self.cancellation.is_cancelled(),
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
    scope: &'a Arc<CurrentScope>,
    intent: Intent,
    /// The stored index. `None` if the handle scans, or once the index has proved unusable.
    store: Option<&'a Store>,
    degraded: Option<String>,
}

/// A catalog that is as current as was asked for.
struct Refreshed {
    snapshot: Option<StoreSnapshot>,
    known: Known,
    /// The nodes that are barred or outside the scope's roots, in order.
    hidden: Vec<NodeIx>,
    /// The roots and folders that could not be listed. `None` if the disk was not checked for
    /// changes.
    unreachable: Option<Vec<Unreachable>>,
}

impl Attempt<'_> {
    fn open(&mut self) -> Result<Corpus> {
        let Refreshed { snapshot, mut known, mut hidden, unreachable } = self.refresh()?;
        if self.intent == Intent::Inspect {
            CatalogReader::new(&known.catalog, snapshot.as_ref()).verify()?;
        }
        let mut corpus = Corpus {
            grouping: known.grouping(snapshot.as_ref(), self.scope, &hidden)?,
            stored: snapshot,
            catalog: known.catalog.clone(),
            scope: self.scope.clone(),
            unreachable,
            degraded: self.degraded.clone(),
            memos: self.index.store().filter(|_| self.intent == Intent::Maintain).cloned(),
            secrecy: self.index.secrecy,
            cancellation: self.index.cancellation.clone(),
        };
        // To a confined handle the other sessions do not exist, so no query can come upon them.
        for filter in self.index.confines.iter() {
            hidden.extend(corpus.view().nodes_outside(filter)?);
            hidden.sort_unstable();
            corpus.grouping = known.grouping(corpus.stored.as_ref(), self.scope, &hidden)?;
        }
        *lock(&self.index.shared.known) = known;
        Ok(corpus)
    }

    fn refresh(&mut self) -> Result<Refreshed> {
        let (index, scope) = (self.index, &**self.scope);
        let mut writable = self.store.filter(|_| self.intent == Intent::Maintain);
        let mut may_readmit = true;
        loop {
            let snapshot = self.store.map(Store::snapshot).transpose()?.flatten();
            let mut known = self.known_for(snapshot.as_ref())?;
            let catalog = known.catalog.clone();
            let mut screening = scope.screen(&catalog);
            if index.freshness == Freshness::Stored && self.store.is_some() {
                return Ok(Refreshed {
                    snapshot,
                    known,
                    hidden: screening.barred,
                    unreachable: None,
                });
            }
            let rewritten = lock(&index.shared.rewritten).clone();
            // While another thread looks for changes, this one groups the sessions as if there were
            // none.
            let (grouped, survey) = rayon::join(
                || {
                    if known.has_grouping() {
                        Ok(())
                    } else {
                        known.grouping(snapshot.as_ref(), scope, &screening.barred).map(drop)
                    }
                },
                || Survey::new(&catalog, scope, &screening, &rewritten, Depth::Answers),
            );
            grouped?;
            let is_urgent = snapshot.is_none() || !rewritten.is_empty();
            let enough =
                limits().worth_committing * if survey.is_in_flux() { FLUX_PATIENCE } else { 1 };
            let is_large = |known: &Known, more| known.uncommitted + more >= enough;
            if !survey.is_empty() {
                if (is_urgent || is_large(&known, survey.cost()))
                    && self.try_commit(writable.take())?
                {
                    continue;
                }
                self.extend(&mut known, &survey, snapshot.as_ref())?;
                screening = scope.screen(&known.catalog);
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
            let unreached = survey
                .hidden
                .iter()
                .filter_map(|&node| known.catalog.find(catalog.latest(node).path()));
            let mut hidden: Vec<_> = unreached.chain(screening.barred).collect();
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
    fn known_for(&self, snapshot: Option<&StoreSnapshot>) -> Result<Known> {
        let known = lock(&self.index.shared.known).clone();
        Ok(match snapshot {
            Some(snapshot) if snapshot.is_base_of(&known.catalog) => known,
            Some(snapshot) => Known::new(snapshot.catalog(&known.catalog)?, 0),
            None if known.catalog.segments().iter().any(|segment| segment.is_stored()) => {
                Known::default()
            }
            None => known,
        })
    }

    /// Brings the stored index up to date, unless another writer holds the lock. Returns whether
    /// the index may have changed.
    fn try_commit(&mut self, store: Option<&Store>) -> Result<bool> {
        let Some(store) = store else { return Ok(false) };
        let outcome = match store.try_lock() {
            Ok(None) => return Ok(false),
            Ok(Some(lock)) => self.index.update(&lock, self.scope, &mut |_| {}).map(drop),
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

    /// Projects what `survey` found lacking into segments in memory, and adds them to `known`.
    fn extend(
        &self,
        known: &mut Known,
        survey: &Survey,
        snapshot: Option<&StoreSnapshot>,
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
        let reader = CatalogReader::new(&known.catalog, snapshot);
        let compresses = survey.cost() >= limits().worth_compressing;
        let n_bytes =
            self.index.project(survey, reader, self.scope, compresses, &mut sink, &mut |_| {})?;

        // A long-lived handle that cannot commit would otherwise gain a segment with each query.
        let is_first = known.catalog.segments().iter().all(|segment| segment.is_stored());
        let n_stored = catalog.segments().iter().filter(|segment| segment.is_stored()).count();
        while !is_first && let Some(run) = sidx_store::plan_merge(&catalog, n_stored) {
            let merged =
                sidx_store::merge(CatalogReader::new(&catalog, snapshot), run.clone(), |_| true)?;
            let mut segments = catalog.segments().to_vec();
            segments.splice(run, [Arc::new(merged)]);
            catalog = segments.into_iter().collect();
        }
        let uncommitted = known.uncommitted + survey.cost().max(n_bytes);
        *known = Known::new(catalog, uncommitted);
        Ok(())
    }
}
