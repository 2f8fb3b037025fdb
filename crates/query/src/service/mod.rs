//! The queries as JSON in and out, for callers that are not trusted.

pub(crate) mod error;
mod params;
#[cfg(feature = "schema")]
mod schema;

#[cfg(not(feature = "schema"))]
use std::any::Any as Schema;

#[cfg(feature = "schema")]
use schemars::JsonSchema as Schema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::error::ServiceError;
use crate::{
    error::{Error, Result},
    index::handle::Index,
    queries::{query::Query, *},
};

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
    /// The method's name, as [`Service::call`] takes it.
    pub name: &'static str,
    /// The method's name as an MCP tool, which may have no dot.
    pub tool: &'static str,
    /// Gives the JSON Schema of the method's parameters, with a description of the method.
    #[cfg(feature = "schema")]
    pub schema: fn() -> Value,
    call: fn(&Index, Value) -> Result<Value>,
}

impl Method {
    const fn new<Q: Query + Schema>(name: &'static str, tool: &'static str) -> Self {
        Self {
            name,
            tool,
            #[cfg(feature = "schema")]
            schema: || schema::of(&Q::served(), Q::MAX_SERVED),
            call: |index, params| {
                let query = params::read(params, &Q::served(), Q::MAX_SERVED)?;
                to_json(&index.answer(query.plan()?)?)
            },
        }
    }

    /// The one method that asks about the index, and not about sessions.
    const STATUS: Self = Self {
        name: "index.status",
        tool: "status",
        #[cfg(feature = "schema")]
        schema: || schema::of(&StatusParams {}, 0),
        call: |index, params| {
            params::read(params, &StatusParams {}, 0)?;
            to_json(&index.status()?)
        },
    };
}

/// Says what is indexed, and what could not be read.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct StatusParams {}

fn to_json(result: &impl Serialize) -> Result<Value> {
    serde_json::to_value(result).map_err(|error| Error::Internal(error.to_string()))
}

macro_rules! methods {
    ($($(#[$doc:meta])* $method:ident($query:ty) -> $answer:ty, $name:literal, $tool:literal;)*) => {
        &[$(Method::new::<$query>($name, $tool),)* Method::STATUS]
    };
}

impl Service {
    /// Every method that the service has.
    pub const METHODS: &[Method] = each_query!(methods);

    /// Serves `index`, masking secrets even if that handle reveals them.
    pub fn new(index: &Index) -> Self {
        Self { index: index.guarded() }
    }

    /// Calls a method. `params` is an object, or null for none.
    pub fn call(&self, method: &str, params: Value) -> Result<Value, ServiceError> {
        let Some(method) = Self::METHODS.iter().find(|known| known.name == method) else {
            return Err(ServiceError::UnknownMethod {
                known: Self::METHODS.iter().map(|known| known.name).collect(),
            });
        };
        Ok((method.call)(&self.index, params)?)
    }
}
