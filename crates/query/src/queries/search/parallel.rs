use rayon::prelude::*;

use crate::error::Result;

/// Maps in parallel, unless there is too little to share out.
pub(super) fn map_all<T: Sync, U: Send>(
    items: &[T],
    each: impl Fn(&T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    if items.len() < 3 {
        items.iter().map(each).collect()
    } else {
        items.par_iter().map(each).collect()
    }
}
