//! The queries as JSON in and out, for callers that are not trusted.

mod params;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use self::params::{
    ByFileParams, FilesParams, ListParams, LogParams, Params, SearchParams, ShowParams,
    StatusParams,
};
use crate::{Error, Index};

/// Answers calls by name. It chooses no transport; `sidx serve` and `sidx mcp` are two.
///
/// Its methods only read. Secrets are always masked, and a query cannot match one either.
///
/// ```
/// use serde_json::json;
/// use sidx_query::{Index, Service};
///
/// # let folder = tempfile::tempdir()?;
/// # let index = Index::builder().root(folder.path()).state_dir(folder.path().join("state")).open()?;
/// let service = Service::new(&index);
/// let page = service.call("search.query", json!({"q": "deadlock", "limit": 5}))?;
/// assert_eq!(page["results"], json!([]));
///
/// let refusal = service.call("search.query", json!({"q": ""})).unwrap_err();
/// assert_eq!(refusal.code(), "invalid_params");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Service {
    index: Index,
}

/// One of the [`Service`]'s methods.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Method {
    /// What it is called.
    pub name: &'static str,
    /// The JSON Schema of its parameters, with a description of the method.
    #[cfg(feature = "schema")]
    pub schema: fn() -> Value,
    call: fn(&Index, Value) -> Result<Value, ServiceError>,
}

/// Why a call has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServiceError {
    /// There is no method of that name. The index was not touched.
    #[error("there is no such method; the methods are {}", Service::METHODS.map(|method| method.name).join(", "))]
    UnknownMethod,
    /// The parameters are malformed or out of range. The index was not touched.
    #[error("{0}")]
    InvalidParams(String),
    /// The call was well-formed, but failed.
    #[error("{}", crate::mask(&.0.to_string()))]
    Failed(Error),
}

impl ServiceError {
    /// `unknown_method`, `invalid_params`, `not_found`, `cancelled` or `internal`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownMethod => "unknown_method",
            Self::InvalidParams(_) => "invalid_params",
            Self::Failed(
                Error::UnknownSession(_)
                | Error::AmbiguousSession { .. }
                | Error::UnknownRef(_)
                | Error::Expired(_),
            ) => "not_found",
            Self::Failed(Error::Cancelled) => "cancelled",
            Self::Failed(_) => "internal",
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

impl Method {
    const fn new<P: Params>(name: &'static str) -> Self {
        Self {
            name,
            #[cfg(feature = "schema")]
            schema: || schemars::schema_for!(P).into(),
            call: |index, params| to_json(&from_json::<P>(params)?.run(index)?),
        }
    }
}

fn from_json<P: DeserializeOwned>(params: Value) -> Result<P, ServiceError> {
    let params = match params {
        Value::Null => Value::Object(Default::default()),
        Value::Object(_) => params,
        _ => {
            return Err(ServiceError::InvalidParams("the parameters must be an object".to_owned()));
        }
    };
    // serde quotes the value that it refuses, which may be huge.
    serde_json::from_value(params)
        .map_err(|error| ServiceError::InvalidParams(error.to_string().chars().take(500).collect()))
}

fn to_json(result: &impl Serialize) -> Result<Value, ServiceError> {
    Ok(serde_json::to_value(result).map_err(|error| Error::Internal(error.to_string()))?)
}

impl Service {
    /// Every method.
    pub const METHODS: [Method; 7] = [
        Method::new::<SearchParams>("search.query"),
        Method::new::<ListParams>("sessions.list"),
        Method::new::<FilesParams>("sessions.files"),
        Method::new::<ShowParams>("sessions.show"),
        Method::new::<ByFileParams>("files.sessions"),
        Method::new::<LogParams>("files.log"),
        Method::new::<StatusParams>("index.status"),
    ];

    /// Serves `index`, masking secrets even if that handle reveals them.
    pub fn new(index: &Index) -> Self {
        Self { index: index.guarded() }
    }

    /// Calls a method. `params` is an object, or null for none.
    pub fn call(&self, method: &str, params: Value) -> Result<Value, ServiceError> {
        let method = Self::METHODS
            .iter()
            .find(|known| known.name == method)
            .ok_or(ServiceError::UnknownMethod)?;
        (method.call)(&self.index, params)
    }
}
