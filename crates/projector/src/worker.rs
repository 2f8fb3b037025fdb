//! The options and state of the workers that project files.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use foldhash::HashMap;
use sidx_store::{Builder, CatalogReader, Segment, StoreError};
use sidx_transcript::{Header, SideCache};

use crate::{scope::Scope, screen::Screen, stamp::Clock, survey::work::Job};

/// How a projection runs.
#[derive(Clone, Copy)]
pub struct ProjectOptions<'a> {
    /// The scope that was surveyed.
    pub scope: &'a dyn Scope,
    /// Whether large transcripts are memory-mapped, rather than read.
    pub maps: bool,
    /// Whether the segments are worth compressing.
    pub compresses: bool,
    /// Says when to stop early.
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// Why a projection stopped early. The segments given so far hold on their own.
#[derive(Debug)]
pub enum Halt {
    /// The projection was cancelled.
    Cancelled,
    /// A checkpoint could not be read, or a segment could not be taken.
    Store(StoreError),
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

/// What the workers share.
pub(crate) struct Crew<'a> {
    pub(crate) reader: CatalogReader<'a>,
    pub(crate) options: ProjectOptions<'a>,

    /// Decides which files are barred. `None` if the scope bars nothing.
    pub(crate) screen: Option<Screen<'a>>,
    /// The headers that were read before any file was indexed, to make the screen.
    pub(crate) headers: &'a HashMap<&'a Path, Header>,
    /// The weight at which a worker's segment is full.
    pub(crate) segment_weight: u64,
    /// A file with this many bytes to read is parsed on a thread of its own.
    pub(crate) relayed_bytes: u64,
    /// From before any side file was cached. What has changed since then is not trusted.
    pub(crate) began: Clock,
    pub(crate) bytes_read: AtomicU64,
    pub(crate) jobs: &'a [Job],
    pub(crate) next_job: AtomicUsize,
    pub(crate) has_failed: AtomicBool,
}

/// One worker's state.
pub(crate) struct Worker<'a, 'e> {
    pub(crate) crew: &'a Crew<'a>,
    pub(crate) builder: Builder,
    pub(crate) sides: SideCache,
    pub(crate) emit: &'e mut dyn FnMut(Segment) -> Result<(), Halt>,
}

impl Worker<'_, '_> {
    pub(crate) fn check_halt(&self) -> Result<(), Halt> {
        let stops = self.crew.has_failed.load(Relaxed) || (self.crew.options.is_cancelled)();
        if stops { Err(Halt::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn finish_segment(&mut self) -> Result<(), Halt> {
        let full = std::mem::replace(&mut self.builder, Builder::new(self.crew.options.compresses));
        (self.emit)(full.finish())
    }
}
