use std::{
    fmt,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use sidx_store::Store;

use super::handle::{Index, Progress, ProgressFn, Shared};
use crate::{
    config::{file::Config, folders::Folders, live::ConfigSource},
    corpus::{scope::Roots, view::Secrecy},
    error::Result,
    local::absolute,
};

/// Says what an [`Index`] reads, and where it keeps its files.
#[derive(Default)]
#[must_use]
pub struct IndexBuilder {
    roots: Vec<PathBuf>,
    state: Option<PathBuf>,
    index: Option<PathBuf>,
    config: Option<Config>,
    config_file: Option<PathBuf>,
    scans: bool,
    maps: bool,
    on_progress: Option<Box<ProgressFn>>,
}

impl Index {
    /// Starts from the defaults: every agent's folders, and the user's index and configuration.
    pub fn builder() -> IndexBuilder {
        IndexBuilder::default()
    }
}

impl fmt::Debug for IndexBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IndexBuilder")
            .field("roots", &self.roots)
            .field("state_dir", &self.state)
            .field("index_dir", &self.index)
            .field("config_file", &self.config_file)
            .finish_non_exhaustive()
    }
}

impl IndexBuilder {
    /// Reads this folder or file. With any root, neither the agents' default folders nor the
    /// configured ones are read.
    pub fn root(mut self, path: impl Into<PathBuf>) -> Self {
        self.roots.push(path.into());
        self
    }

    /// Keeps the index in this folder, rather than in `$SIDX_INDEX` or the user's cache folder.
    pub fn index_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.index = Some(folder.into());
        self
    }

    /// Shares nothing with the user's `sidx`: the index, the archive, the forgotten sessions and
    /// `config.toml` are all in this folder.
    pub fn state_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.state = Some(folder.into());
        self
    }

    /// Reads the configuration from this file, which must exist. Like the usual one, it is read
    /// again whenever it changes.
    pub fn config_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.config_file = Some(file.into());
        self
    }

    /// Uses this configuration in place of a file. A handle that shares the user's index still
    /// leaves out what the user's file excludes, or it would write that text there.
    pub fn config(mut self, config: Config) -> Self {
        self.config = Some(config);
        self
    }

    /// Scans the transcripts, and neither reads nor writes an index. The answers are the same.
    /// [`Index::forget`] still clears an index that is there.
    pub fn no_index(mut self) -> Self {
        self.scans = true;
        self
    }

    /// Reads large transcripts through memory maps, on Unix.
    ///
    /// The first map installs a handler for SIGBUS in the process, so that a transcript which is
    /// truncated meanwhile only ends early. Other faults go on to the handler that was there.
    pub fn mmap(mut self) -> Self {
        self.maps = true;
        self
    }

    /// Maps no transcript into memory, which is the default.
    pub fn no_mmap(mut self) -> Self {
        self.maps = false;
        self
    }

    /// Calls `report` during long reads, whether by a build, a query or the background worker.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.on_progress = Some(Box::new(report));
        self
    }

    /// Opens the handle. The index is not touched yet, and its state never makes this fail; only a
    /// bad configuration or path can.
    pub fn open(self) -> Result<Index> {
        let folders = self.state.as_deref().map_or_else(Folders::of_user, Folders::under);
        let shares_index = self.state.is_none() && self.index.is_none();
        let usual_file = folders.config_file.filter(|_| self.config.is_none() || shares_index);
        let is_required = self.config_file.is_some();
        let file = self.config_file.or(usual_file).map(|file| absolute(&file)).transpose()?;
        let config = ConfigSource::new(file, is_required, self.config);
        config.now()?;
        let homes =
            sidx_transcript::homes().into_iter().map(|(agent, path)| Ok((agent, absolute(&path)?)));
        let roots = Roots {
            homes: homes.collect::<Result<_>>()?,
            reads_homes: self.roots.is_empty(),
            given: self.roots.iter().map(|path| absolute(path)).collect::<Result<_>>()?,
        };
        let index = self.index.or(folders.index);
        let shared = Shared {
            store: index
                .map(|folder| absolute(&folder))
                .transpose()?
                .map(|folder| Store::new(&folder)),
            data: folders.data.map(|folder| absolute(&folder)).transpose()?,
            config,
            maps: self.maps,
            on_progress: self.on_progress,

            roots: Mutex::new(roots),
            rewritten: Mutex::default(),
            known: Mutex::default(),
        };
        Ok(Index {
            shared: Arc::new(shared),
            worker: Some(Arc::default()),
            freshness: Default::default(),
            scans: self.scans,
            cancellation: Default::default(),
            secrecy: Secrecy::Masked,
            confines: Arc::default(),
        })
    }
}
