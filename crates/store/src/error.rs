use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
};

/// The result of a store operation.
pub type StoreResult<T> = std::result::Result<T, StoreError>;

/// Why the index cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The index file is sidx's own but damaged, and must be rebuilt.
    #[error("the index is damaged: {0}")]
    Damaged(String),
    /// A file with the index's name belongs to another program, and is left alone.
    #[error("{} is not a sidx index; move it away, or choose another folder", .0.display())]
    Foreign(PathBuf),
    /// Another process holds the index in a way that shuts this one out for now.
    #[error("the index is being repaired, or is held by an incompatible program")]
    Busy,
    /// An I/O operation failed.
    #[error("{0}")]
    Io(#[from] io::Error),
}

impl StoreError {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub(crate) fn from_redb(error: impl Into<redb::Error>) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        match error.into() {
            redb::Error::Io(error)
                if !matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) =>
            {
                Self::Io(error)
            }
            error @ (redb::Error::PreviousIo | redb::Error::Unsupported) => {
                Self::Io(io::Error::other(error.to_string()))
            }
            redb::Error::DatabaseAlreadyOpen
            | redb::Error::LockProtocolMismatch
            | redb::Error::RepairAborted => Self::Busy,
            error => Self::damaged(error),
        }
    }
}

/// Runs a call into redb, which trusts its file and may panic if that is damaged.
pub(crate) fn catching<T>(call: impl FnOnce() -> StoreResult<T>) -> StoreResult<T> {
    catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|_| Err(StoreError::damaged("its pages are inconsistent")))
}
