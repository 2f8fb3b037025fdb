//! The user's configuration file, and the folders that sidx keeps its own files in.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;
use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use sidx_projector::is_absence;

use crate::{Error, Result, paths};

/// What `config.toml` holds. In every path, `~` is the home folder.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// Folders to read besides the agents' default ones.
    pub roots: Vec<String>,
    /// Globs. A session is left out if one matches its transcript, its working directory, or a
    /// folder above either.
    pub excludes: Vec<String>,
    /// Places that are the same as others.
    pub aliases: Vec<Alias>,
}

/// Says that paths recorded under `from` are the files now under `to`.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Alias {
    /// A folder as transcripts have it, or a glob for several.
    pub from: String,
    /// The folder on this machine.
    pub to: String,
}

impl Config {
    /// Reads a configuration file. Relative roots in it are taken from its folder.
    pub fn load(path: &Path) -> Result<Self> {
        let invalid = |reason: String| Error::Config { path: path.to_owned(), reason };
        let text = fs::read_to_string(path).map_err(Error::io(path))?;
        let mut config: Self = toml::from_str(&text).map_err(|error| invalid(error.to_string()))?;
        for root in &mut config.roots {
            *root = path.with_file_name(expand_home(root)).to_string_lossy().into_owned();
        }
        Rules::new(&config).map_err(|error| invalid(error.to_string()))?;
        Ok(config)
    }

    pub(crate) fn load_if_present(path: &Path) -> Result<Self> {
        match Self::load(path) {
            Err(Error::Io { cause, .. }) if is_absence(&cause) => Ok(Self::default()),
            other => other,
        }
    }
}

/// Replaces a leading `~` with the home folder.
pub(crate) fn expand_home(path: &str) -> String {
    match (paths::strip_folder(path, "~"), env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest).to_string_lossy().into_owned(),
        _ => path.to_owned(),
    }
}

/// A configuration's globs, compiled.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    excludes: Vec<GlobMatcher>,
    aliases: Vec<(GlobMatcher, String)>,
}

impl Rules {
    pub(crate) fn new(config: &Config) -> Result<Self, globset::Error> {
        let alias = |alias: &Alias| Ok((compile(&alias.from)?, slashed(&expand_home(&alias.to))));
        Ok(Self {
            excludes: config.excludes.iter().map(|glob| compile(glob)).collect::<Result<_, _>>()?,
            aliases: config.aliases.iter().map(alias).collect::<Result<_, globset::Error>>()?,
        })
    }

    pub(crate) fn has_excludes(&self) -> bool {
        !self.excludes.is_empty()
    }

    pub(crate) fn excludes(&self, path: &str) -> bool {
        self.excludes.iter().any(|glob| matching_folder(glob, &slashed(path)).is_some())
    }

    /// A recorded path as it is compared: with forward slashes, and through the first alias that fits.
    pub(crate) fn localize(&self, path: &str) -> String {
        let path = slashed(&expand_home(path));
        let moved = self.aliases.iter().find_map(|(from, to)| {
            Some(format!("{}{}", to.trim_end_matches('/'), &path[matching_folder(from, &path)?..]))
        });
        moved.unwrap_or(path)
    }
}

fn compile(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    let pattern = slashed(&expand_home(pattern));
    // As in `.gitignore`, a bare name matches at any depth.
    let anywhere =
        if paths::is_absolute(&pattern) || pattern.starts_with("**") { "" } else { "**/" };
    let pattern = format!("{anywhere}{}", pattern.trim_end_matches("/**").trim_end_matches('/'));
    Ok(GlobBuilder::new(&pattern).literal_separator(true).build()?.compile_matcher())
}

pub(crate) fn slashed(path: &str) -> String {
    path.replace('\\', "/")
}

/// The length of the shortest run of leading components of `path` that `glob` matches.
fn matching_folder(glob: &GlobMatcher, path: &str) -> Option<usize> {
    path.match_indices('/')
        .map(|(at, _)| at)
        .chain([path.len()])
        .find(|&end| glob.is_match(&path[..end]))
}

/// Where sidx keeps its own files.
pub(crate) struct Folders {
    pub(crate) index: Option<PathBuf>,
    pub(crate) data: Option<PathBuf>,
    pub(crate) config_file: Option<PathBuf>,
}

impl Folders {
    pub(crate) fn of_user() -> Self {
        let base = etcetera::choose_base_strategy().ok();
        let var = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        Self {
            index: var("SIDX_INDEX").or_else(|| Some(base.as_ref()?.cache_dir().join("sidx"))),
            data: var("SIDX_DATA").or_else(|| Some(base.as_ref()?.data_dir().join("sidx"))),
            config_file: var("SIDX_CONFIG")
                .or_else(|| Some(base.as_ref()?.config_dir().join("sidx/config.toml"))),
        }
    }

    pub(crate) fn under(state: &Path) -> Self {
        let [index, data, config_file] =
            ["index", "data", "config.toml"].map(|name| Some(state.join(name)));
        Self { index, data, config_file }
    }
}
