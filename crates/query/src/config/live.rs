//! Reloads the configuration when its file changes, so that a long-lived handle stays current.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use sidx_projector::is_absence;

use super::{
    file::{Config, Price},
    rules::Rules,
};
use crate::{
    error::{Error, Result},
    local::{absolute, expand_home},
};

/// A configuration with its roots resolved and its globs compiled.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) rules: Rules,
    prices: BTreeMap<String, Price>,
}

impl Settings {
    pub(crate) fn price_of(&self, model: &str) -> Option<Price> {
        let fits =
            |name: &str| name.strip_suffix('*').is_some_and(|start| model.starts_with(start));
        let closest =
            || self.prices.iter().filter(|(name, _)| fits(name)).max_by_key(|(name, _)| name.len());
        self.prices.get(model).or_else(|| Some(closest()?.1)).copied()
    }
}

/// Where a handle's configuration comes from.
#[derive(Debug, Default)]
pub(crate) struct ConfigSource {
    file: Option<PathBuf>,
    /// The user named the file, so it must be there.
    is_required: bool,
    /// The configuration that a host gave in place of the file. The file then adds only its
    /// excludes.
    given: Option<Config>,
    /// The file's text when it was last read, and the settings that it gave.
    last: Mutex<Option<(String, Arc<Settings>)>>,
}

impl ConfigSource {
    pub(crate) fn new(file: Option<PathBuf>, is_required: bool, given: Option<Config>) -> Self {
        Self { file, is_required, given, last: Mutex::default() }
    }

    /// The current settings. A file that has become unusable is an error, since going on could show
    /// what it excludes.
    pub(crate) fn now(&self) -> Result<Arc<Settings>> {
        let path = self.file.clone().unwrap_or_default();
        let text = match self.file.as_ref().map(fs::read_to_string).transpose() {
            Err(error) if is_absence(&error) && !self.is_required => String::new(),
            text => text.map_err(Error::io(&path))?.unwrap_or_default(),
        };
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, settings)) = last.as_ref().filter(|(known, _)| *known == text) {
            return Ok(settings.clone());
        }
        let mut config = Config::parse(&text, &path)?;
        if let Some(given) = &self.given {
            config = Config {
                excludes: [&given.excludes[..], &config.excludes].concat(),
                ..given.clone()
            };
        }
        let roots = config.roots.iter().map(|root| absolute(expand_home(root).as_ref()));
        let settings = Arc::new(Settings {
            roots: roots.collect::<Result<_>>()?,
            rules: Rules::new(&config)
                .map_err(|error| Error::Config { path, reason: error.to_string() })?,
            prices: config.prices,
        });
        *last = Some((text, settings.clone()));
        Ok(settings)
    }
}
