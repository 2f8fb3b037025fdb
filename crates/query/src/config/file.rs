use std::{collections::BTreeMap, fs, path::Path};

use serde::Deserialize;

use crate::{
    dollars::Dollars,
    error::{Error, Result},
    local::expand_home,
};

/// What `config.toml` holds. In every path, `~` is the home folder.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// Folders of transcripts to read besides the agents' default ones.
    pub roots: Vec<String>,
    /// Globs of what must not be indexed. A session and its sub-agents are left out if a glob
    /// matches its transcript, any working directory that it has had, or a folder above either.
    pub excludes: Vec<String>,
    /// Mappings from folders as transcripts recorded them to folders on this machine.
    pub aliases: Vec<Alias>,
    /// The price of each model, for requests whose cost the agent did not record. A name that ends
    /// in `*` stands for every model that starts so, and the longest that fits counts.
    pub prices: BTreeMap<String, Price>,
}

/// What a million tokens of each kind cost.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// The price of input that is not cached.
    pub input: Dollars,
    /// The price of output.
    pub output: Dollars,
    /// The price of input that is read from a cache; by default, that of `input`.
    pub cache_read: Option<Dollars>,
    /// The price of input that is written to a cache; by default, that of `input`.
    pub cache_write: Option<Dollars>,
}

/// Says that paths recorded under `from` are the files now under `to`.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Alias {
    /// A folder as transcripts recorded it, or a glob for several.
    pub from: String,
    /// The folder on this machine that `from` stands for.
    pub to: String,
}

impl Config {
    /// Reads a configuration file. Relative roots in it are taken from its folder.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&fs::read_to_string(path).map_err(Error::io(path))?, path)
    }

    /// Parses the text of the file at `path`.
    pub(super) fn parse(text: &str, path: &Path) -> Result<Self> {
        let mut config: Self = toml::from_str(text)
            .map_err(|error| Error::Config { path: path.to_owned(), reason: error.to_string() })?;
        for root in &mut config.roots {
            *root = path.with_file_name(expand_home(root)).to_string_lossy().into_owned();
        }
        Ok(config)
    }
}
