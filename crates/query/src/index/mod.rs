//! The handle that a host holds.

mod archiving;
mod builder;
mod forgetting;
mod refresh;
mod restoring;
mod update;
mod worker;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use sidx_store::Store;

pub(crate) use self::refresh::Mode;
pub use self::{
    archiving::{Archived, ArchivedSession},
    builder::IndexBuilder,
    forgetting::{Doomed, Forgotten},
    restoring::Restored,
    update::Built,
    worker::Persisted,
};
use crate::{
    Error, Filter, Result,
    config::ConfigSource,
    local::absolute,
    outgoing::Secrecy,
    policy::{Reach, Roots},
};

/// A handle on the transcripts under some roots, and on their index.
///
/// Clones are cheap and share everything but their [freshness](Self::with_freshness),
/// [cancellation](Self::with_cancel), [masking](Self::revealing) and
/// [confinement](Self::confined_to). Any number of handles and processes can use one index at once. No method lets a panic escape.
#[derive(Clone)]
pub struct Index {
    shared: Arc<Shared>,
    /// The worker's own handle has none, so that it stops when the host's last one is dropped.
    worker: Option<Arc<worker::Worker>>,
    freshness: Freshness,
    /// Its queries neither read nor write the index.
    scans: bool,
    cancel: CancelToken,
    pub(crate) secrecy: Secrecy,
    /// A session exists for this handle only if it passes all of these.
    pub(crate) confines: Arc<[Filter]>,
}

type ProgressFn = dyn Fn(Progress) + Send + Sync;

struct Shared {
    /// `None` if there is no folder for one.
    store: Option<Store>,
    data: Option<PathBuf>,
    config: ConfigSource,
    maps: bool,
    on_progress: Option<Box<ProgressFn>>,
    is_closed: AtomicBool,
    roots: Mutex<Roots>,
    /// Files that a host said were rewritten, until that is committed.
    rewritten: Mutex<Vec<PathBuf>>,
    known: Mutex<refresh::Known>,
}

/// Whether queries look for changes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Freshness {
    /// They do, so their answers are current.
    #[default]
    Current,
    /// They answer from the index as it is, and their coverage is never complete.
    Stored,
}

/// How far the reading of transcripts has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Another process is writing the index, and a build is waiting for it.
    Waiting,
    /// Transcripts are being read.
    Reading {
        /// The bytes read so far.
        done: u64,
        /// About how many there are.
        total: u64,
    },
    /// The reading is over.
    Finished,
}

/// Stops the queries and builds of the handles that it was given to.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// Makes what is running, and all that follows, end with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

impl Index {
    /// Starts from the defaults: every agent's folders, and the user's index and configuration.
    pub fn builder() -> IndexBuilder {
        IndexBuilder::default()
    }

    /// A handle whose queries have this freshness.
    #[must_use]
    pub fn with_freshness(&self, freshness: Freshness) -> Self {
        Self { freshness, ..self.clone() }
    }

    /// A handle that `token` can stop.
    #[must_use]
    pub fn with_cancel(&self, token: &CancelToken) -> Self {
        Self { cancel: token.clone(), ..self.clone() }
    }

    /// A handle whose results have secrets as they are, not masked.
    #[must_use]
    pub fn revealing(&self) -> Self {
        Self { secrecy: Secrecy::Revealed, ..self.clone() }
    }

    /// A handle for which only the sessions that pass `filter` exist, with their sub-agents. No query
    /// of it can name, count or show another, so it suits a [`Service`](crate::Service) for one project.
    #[must_use]
    pub fn confined_to(&self, filter: Filter) -> Self {
        let confines = self
            .confines
            .iter()
            .cloned()
            .chain([filter])
            .filter(|filter| *filter != Filter::default());
        Self { confines: confines.collect(), ..self.clone() }
    }

    pub(crate) fn guarded(&self) -> Self {
        Self { secrecy: Secrecy::Guarded, ..self.clone() }
    }

    /// The folders and files that are read, whether or not they exist, without the archive.
    pub fn roots(&self) -> Vec<PathBuf> {
        let settings = self.shared.config.now().unwrap_or_default();
        lock(&self.shared.roots)
            .with_configured(&settings)
            .into_iter()
            .map(|root| root.path)
            .collect()
    }

    /// Reads this folder or file too, from the next query on.
    pub fn add_root(&self, path: impl AsRef<Path>) -> Result<()> {
        lock(&self.shared.roots).add(absolute(path.as_ref())?);
        self.wake_worker();
        Ok(())
    }

    /// A recorded path as it is on this machine, through the configured aliases.
    pub fn local_path(&self, recorded: &str) -> PathBuf {
        self.shared.config.now().unwrap_or_default().rules.localize(recorded).into()
    }

    pub(crate) fn store(&self) -> Option<&Store> {
        self.shared.store.as_ref().filter(|_| !self.scans)
    }

    pub(crate) fn data_folder(&self) -> Result<&Path> {
        self.shared
            .data
            .as_deref()
            .ok_or_else(|| Error::invalid("there is no home folder; set SIDX_DATA"))
    }

    pub(crate) fn reach(&self) -> Result<Reach> {
        let roots = lock(&self.shared.roots).clone();
        Reach::now(roots, self.shared.data.as_deref(), self.shared.config.now()?)
    }

    fn is_cancelled(&self) -> bool {
        self.cancel.0.load(Relaxed) || self.shared.is_closed.load(Relaxed)
    }

    pub(crate) fn check_cancel(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn report(&self, progress: Progress) {
        if let Some(on_progress) = &self.shared.on_progress {
            on_progress(progress);
        }
    }
}

impl std::fmt::Debug for Index {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Index")
            .field("roots", &self.roots())
            .field("store", &self.shared.store)
            .finish_non_exhaustive()
    }
}

/// Nothing that these mutexes guard can be left half-changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a panic from reaching the host.
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(|text| &**text)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(message.unwrap_or("a panic").to_owned()))
    })
}
