//! Globs over recorded paths, which match a Windows path under any of its spellings.

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet};
use sidx_transcript::paths;

#[derive(Debug, Default)]
pub(super) struct PathGlobs {
    patterns: Vec<String>,
    as_written: GlobSet,
    /// The same patterns, for [folded](paths::fold_windows) paths. Most machines never need them.
    folded: OnceLock<GlobSet>,
    names_windows: bool,
}

impl PathGlobs {
    /// Compiles patterns that have forward slashes.
    pub(super) fn new(patterns: Vec<String>) -> Result<Self, globset::Error> {
        let as_written = glob_set(&patterns)?;
        let names_windows = patterns.iter().any(|pattern| paths::is_windows(pattern));
        Ok(Self { patterns, as_written, folded: OnceLock::new(), names_windows })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub(super) fn is_match(&self, path: &str) -> bool {
        let is_windows = paths::is_windows(path);
        let folded =
            (is_windows || self.names_windows).then(|| paths::fold_windows(path)).flatten();
        self.as_written.is_match(path)
            || folded.is_some_and(|folded| {
                // Only a pattern from Windows makes `/c/x` a path from there.
                let matching = self.folded().matches(folded);
                matching.into_iter().any(|nth| is_windows || paths::is_windows(&self.patterns[nth]))
            })
    }

    fn folded(&self) -> &GlobSet {
        self.folded.get_or_init(|| {
            let fold = |pattern: &String| {
                let folded = paths::fold_windows(pattern).unwrap_or_else(|| pattern.to_lowercase());
                // A range such as `[Z-a]` is none once it is folded.
                if glob(&folded).is_ok() { folded } else { pattern.clone() }
            };
            glob_set(&self.patterns.iter().map(fold).collect::<Vec<_>>())
                .unwrap_or_else(|_| self.as_written.clone())
        })
    }
}

pub(super) fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

pub(super) fn glob_set(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    GlobSet::new(patterns.iter().map(|pattern| glob(pattern)).collect::<Result<Vec<_>, _>>()?)
}
