use std::io;

use crate::error::Error;

/// Why a call has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServiceError {
    /// There is no method of that name. The index was not touched.
    #[error("there is no such method; the methods are {}", known.join(", "))]
    #[non_exhaustive]
    UnknownMethod {
        /// The names of the methods that there are.
        known: Vec<&'static str>,
    },
    /// The parameters are malformed or out of range.
    #[error("{0}")]
    InvalidParams(String),
    /// The call was well-formed, but failed.
    #[error("{}", sidx_secrets::mask(&.0.to_string()))]
    Failed(Error),
}

/// The kind of a [`ServiceError`]. It displays as its name in snake case, and equals that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// There is no such method.
    UnknownMethod,
    /// The parameters are malformed or out of range.
    InvalidParams,
    /// There is no such session, event or file, or its transcript has expired.
    NotFound,
    /// Several sessions have that id or prefix.
    Ambiguous,
    /// The call was cancelled, or the index was closed.
    Cancelled,
    /// Any other failure.
    Internal,
}

impl PartialEq<&str> for ErrorCode {
    fn eq(&self, name: &&str) -> bool {
        <&str>::from(self) == *name
    }
}

impl ServiceError {
    /// What kind of failure this is.
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::UnknownMethod { .. } => ErrorCode::UnknownMethod,
            Self::InvalidParams(_) => ErrorCode::InvalidParams,
            Self::Failed(Error::UnknownSession(_) | Error::UnknownRef(_) | Error::Expired(_)) => {
                ErrorCode::NotFound
            }
            Self::Failed(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => {
                ErrorCode::NotFound
            }
            Self::Failed(Error::AmbiguousSession { .. }) => ErrorCode::Ambiguous,
            Self::Failed(Error::Cancelled) => ErrorCode::Cancelled,
            Self::Failed(_) => ErrorCode::Internal,
        }
    }
}

impl From<Error> for ServiceError {
    fn from(error: Error) -> Self {
        match error {
            Error::InvalidQuery(reason) => Self::InvalidParams(reason),
            other => Self::Failed(other),
        }
    }
}
