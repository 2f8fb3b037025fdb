//! The handle that a host holds.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use sidx_store::Store;

use super::{known::Known, sync::lock, worker_thread::WorkerThread};
use crate::{
    cancel::{CancelToken, Cancellation},
    config::live::ConfigSource,
    corpus::{
        filter::Filter,
        scope::{CurrentScope, Roots},
        view::Secrecy,
    },
    error::{Error, Result},
    local::absolute,
};

/// A handle on the transcripts under some roots, and on their index.
///
/// Clones are cheap and share everything but their [freshness](Self::with_freshness),
/// [cancellation](Self::with_cancel), [masking](Self::revealing) and
/// [confinement](Self::confined_to). Any number of handles and processes can use one index at once.
/// No method lets a panic escape.
#[derive(Clone)]
pub struct Index {
    pub(super) shared: Arc<Shared>,
    /// The background thread. The worker's own handle has `None`, so that the thread stops when the
    /// host's last handle is dropped.
    pub(super) worker: Option<Arc<WorkerThread>>,
    pub(super) freshness: Freshness,
    /// Whether this handle's queries scan the transcripts, and neither read nor write the index.
    pub(super) scans: bool,
    pub(super) cancellation: Cancellation,
    pub(crate) secrecy: Secrecy,
    /// A session exists for this handle only if it passes all of these.
    pub(crate) confines: Arc<[Filter]>,
}

pub(super) type ProgressFn = dyn Fn(Progress) + Send + Sync;

pub(super) struct Shared {
    /// The stored index, or `None` if there is no folder for one.
    pub(super) store: Option<Store>,
    pub(super) data: Option<PathBuf>,
    pub(super) config: ConfigSource,
    pub(super) maps: bool,
    pub(super) on_progress: Option<Box<ProgressFn>>,

    pub(super) roots: Mutex<Roots>,
    /// Files that a host said were rewritten, until that is committed.
    pub(super) rewritten: Mutex<Vec<PathBuf>>,
    pub(super) known: Mutex<Known>,
}

/// Whether queries look for changes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Freshness {
    /// Queries first catch up with the transcripts, so their answers are current.
    #[default]
    Current,
    /// Queries answer from the index as it is, and their coverage is never complete.
    Stored,
}

/// How far the reading of transcripts has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// Another process is writing the index, and a build is waiting for it.
    Waiting,
    /// Transcripts are being read.
    Reading {
        /// The bytes read so far.
        done: u64,
        /// An estimate of the bytes to be read in all.
        total: u64,
    },
    /// The reading is over.
    Finished,
}

impl Index {
    /// A handle whose queries have this freshness.
    #[must_use]
    pub fn with_freshness(&self, freshness: Freshness) -> Self {
        Self { freshness, ..self.clone() }
    }

    /// A handle that `token` can stop.
    #[must_use]
    pub fn with_cancel(&self, token: &CancelToken) -> Self {
        let cancellation = Cancellation { token: token.clone(), ..self.cancellation.clone() };
        Self { cancellation, ..self.clone() }
    }

    /// A handle whose results have secrets as they are, not masked.
    #[must_use]
    pub fn revealing(&self) -> Self {
        Self { secrecy: Secrecy::Revealed, ..self.clone() }
    }

    /// A handle for which only the sessions that pass `filter` exist, with their sub-agents. No
    /// query of it can name, count or show another, so it suits a [`Service`](crate::Service) for
    /// one project.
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

    /// The roots that this handle reads, whether or not they exist. The archive is not among them.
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
        self.worker.iter().for_each(|worker| worker.wake());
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
            .ok_or(Error::Unavailable("there is no home folder; set SIDX_DATA"))
    }

    pub(crate) fn scope(&self) -> Result<CurrentScope> {
        let roots = lock(&self.shared.roots).clone();
        CurrentScope::now(roots, self.shared.data.as_deref(), self.shared.config.now()?)
    }

    pub(crate) fn check_cancel(&self) -> Result<()> {
        self.cancellation.check()
    }

    pub(super) fn report(&self, progress: Progress) {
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
