use std::path::PathBuf;

use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;

use super::view::View;

/// A root, folder, file or line that could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Problem {
    /// The path of the root, folder or file.
    #[serde(serialize_with = "crate::local::lossy")]
    pub path: PathBuf,
    /// The number of the line, from 1, if only one line was skipped.
    pub line: Option<u64>,
    /// What went wrong, as a message.
    pub reason: String,
}

impl View<'_> {
    /// The roots, folders and files that could not be read to their end.
    pub(crate) fn unreadable(&self) -> Vec<Problem> {
        let unreachable =
            self.unreachable().iter().map(|place| (place.path.clone(), &*place.reason));
        let records = self.sessions.unreadable.iter().map(|&node| self.reader.catalog.latest(node));
        let failed = records
            .filter_map(|record| Some((record.file().into_owned(), record.summary()?.error()?)));
        unreachable
            .chain(failed)
            .map(|(path, reason)| Problem { path, line: None, reason: reason.to_owned() })
            .collect()
    }
}
