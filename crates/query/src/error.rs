use std::{
    io,
    path::{Path, PathBuf},
};

use sidx_projector::Halt;
use sidx_store::StoreError;
use sidx_transcript::{EventRef, SessionError, TranscriptExpired};

/// The result of anything that an [`Index`](crate::Index) does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query or another call on an index failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The query is empty, malformed or past a limit.
    #[error("{0}")]
    InvalidQuery(String),
    /// No session has this key, id or prefix.
    #[error("no session matches {0:?}; an old one may have expired in its agent's clean-up")]
    UnknownSession(String),
    /// Several sessions match the id or prefix that was given.
    #[error("{prefix:?} is ambiguous; it matches {}", candidates.join(", "))]
    AmbiguousSession {
        /// The id or prefix that was given.
        prefix: String,
        /// An unambiguous name for each of the first twenty sessions that match.
        candidates: Vec<String>,
    },
    /// No session has the event that this ref names.
    #[error("no event is named {0}; its transcript may have been rewritten or deleted")]
    UnknownRef(EventRef),
    /// The session's transcript vanished after it was indexed.
    #[error(transparent)]
    Expired(#[from] TranscriptExpired),
    /// The configuration file cannot be used.
    #[error("{}: {reason}", path.display())]
    Config {
        /// The path of the configuration file.
        path: PathBuf,
        /// What is wrong with the file.
        reason: String,
    },
    /// A file other than the index could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The path of the file.
        path: PathBuf,
        /// The operating system's error.
        #[source]
        cause: io::Error,
    },
    /// The writer that a [feed](crate::Index::feed) was given failed.
    #[error("cannot write the feed: {0}")]
    Output(#[source] io::Error),
    /// The call needs an index or a data folder, and the handle has none.
    #[error("{0}")]
    Unavailable(&'static str),
    /// The index cannot be written. Queries never fail for this: they scan instead.
    #[error("cannot update the index: {0}")]
    Index(#[source] IndexError),
    /// A [`CancelToken`](crate::CancelToken) was cancelled, or the index was closed.
    #[error("cancelled")]
    Cancelled,
    /// sidx or a dependency panicked.
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

/// Why the index could not be read or written. [`IndexError::kind`] classifies it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct IndexError(pub(crate) StoreError);

/// The kind of an [`IndexError`], for deciding whether to try again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexErrorKind {
    /// Another process holds the index for now.
    Busy,
    /// A file with the index's name belongs to another program, and is left alone.
    Foreign,
    /// The index is damaged. The next query or build replaces it.
    Damaged,
    /// An I/O operation failed, as when the disk is full.
    Io(io::ErrorKind),
}

impl IndexError {
    /// What kind of failure this is.
    pub fn kind(&self) -> IndexErrorKind {
        match &self.0 {
            StoreError::Busy => IndexErrorKind::Busy,
            StoreError::Foreign(_) => IndexErrorKind::Foreign,
            StoreError::Damaged(_) => IndexErrorKind::Damaged,
            StoreError::Io(error) => IndexErrorKind::Io(error.kind()),
        }
    }
}

impl Error {
    pub(crate) fn invalid(reason: impl ToString) -> Self {
        Self::InvalidQuery(reason.to_string())
    }

    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn is_damage(&self) -> bool {
        matches!(self, Self::Index(IndexError(StoreError::Damaged(_))))
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Index(IndexError(error))
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Cancelled => Self::Cancelled,
            Halt::Store(error) => error.into(),
        }
    }
}

impl From<SessionError> for Error {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Expired(expired) => Self::Expired(expired),
            SessionError::Unreadable { path, source } => Self::Io { path, cause: source },
            other => Self::Internal(other.to_string()),
        }
    }
}
