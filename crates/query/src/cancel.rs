//! Stopping work that is under way.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::error::{Error, Result};

/// Stops the queries and builds of the handles that it was given to.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// Makes running and later calls of those handles end with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

/// The two tokens that can stop one handle's work.
#[derive(Clone, Default)]
pub(crate) struct Cancellation {
    /// The host's token for this handle.
    pub(crate) token: CancelToken,
    /// Shared by all handles on the index, and cancelled when that is closed.
    pub(crate) closed: CancelToken,
}

impl Cancellation {
    pub(crate) fn is_cancelled(&self) -> bool {
        self.token.0.load(Relaxed) || self.closed.0.load(Relaxed)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
