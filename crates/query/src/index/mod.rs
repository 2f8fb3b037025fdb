//! The life of an index: opening it, catching up with the transcripts, and keeping it and the
//! archive.

pub(crate) mod archiving;
pub(crate) mod builder;
pub(crate) mod feeding;
pub(crate) mod forgetting;
pub(crate) mod handle;
pub(crate) mod known;
pub(crate) mod refresh;
pub(crate) mod restoring;
pub(crate) mod snapshot;
pub(crate) mod status;
pub(crate) mod sync;
pub(crate) mod update;
pub(crate) mod worker;
pub(crate) mod worker_thread;
