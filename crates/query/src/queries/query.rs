use serde::{Serialize, de::DeserializeOwned};
use sidx_secrets::Maskable;

use crate::{corpus::view::View, error::Result};

/// A request, and how it is answered.
pub(crate) trait Query: Serialize + DeserializeOwned {
    /// The query's answer. It is masked whole as it leaves, so a new field cannot leak. Text that
    /// is cut before then must go through [`View::shown`] first, since a cut could halve a secret.
    type Answer: Maskable + Serialize;

    /// The highest `limit` that the service accepts.
    const MAX_SERVED: usize = 200;

    /// The request with the service's default for each parameter. A parameter that is an empty
    /// string here is required.
    fn served() -> Self;

    /// Checks the request before the index is touched, and returns a closure that answers it. The
    /// closure runs again if the index proves damaged.
    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>>;
}
