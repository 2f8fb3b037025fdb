//! Which transcripts count: the roots, less what is excluded or forgotten.

use std::{
    fs::Metadata,
    path::{Path, PathBuf},
    sync::Arc,
};

use sidx_projector::{Absence, Policy, Root, Scope, Screens, path_bytes};
use sidx_transcript::{KeyRef, discover};

use crate::{
    Agent, Result,
    archive::{Archive, DenyList},
    config::{Excludes, Settings},
};

/// The roots that a handle was given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roots {
    pub(crate) list: Vec<Root>,
    /// They are the agents' own folders, so the whole archive goes with them.
    pub(crate) are_default: bool,
    /// Folders in which a file in pi's format is Step's.
    pub(crate) of_step: Vec<PathBuf>,
}

impl Roots {
    pub(crate) fn with_configured(&self, settings: &Settings) -> Vec<Root> {
        let configured = settings.roots.iter().filter(|_| self.are_default);
        let configured =
            configured.map(|path| Root { path: path.clone(), absence: Absence::Problem });
        self.list.iter().cloned().chain(configured).collect()
    }
}

/// All that decides which transcripts count, as of one query.
pub(crate) struct Reach {
    pub(crate) roots: Vec<Root>,
    pub(crate) archive: Option<Archive>,
    forgotten: DenyList,
    settings: Arc<Settings>,
    excludes: Option<Excludes>,
    of_step: Vec<PathBuf>,
}

impl Reach {
    /// Another process may have made the archive or forgotten a session, so both are looked up.
    pub(crate) fn now(roots: Roots, data: Option<&Path>, settings: Arc<Settings>) -> Result<Self> {
        let mut list = roots.with_configured(&settings);
        let Roots { are_default, of_step, .. } = roots;
        let excludes = Excludes::now(&settings.rules, list.iter().map(|root| &*root.path));
        let archive = data.map(Archive::new).filter(Archive::exists);
        if let Some(archive) = &archive {
            for root in list.iter_mut().filter(|root| archive.mirror(&root.path).exists()) {
                root.absence = Absence::Harmless;
            }
            let copies = |root: &Root| [archive.mirror(&root.path), archive.copy_of(&root.path)];
            let paths = if are_default {
                vec![archive.folder().to_owned()]
            } else {
                list.iter().flat_map(copies).collect()
            };
            list.extend(
                paths
                    .into_iter()
                    .filter(|path| path.exists())
                    .map(|path| Root { path, absence: Absence::Harmless }),
            );
        }
        let forgotten = data.map(DenyList::load).transpose()?.unwrap_or_default();
        Ok(Self { roots: list, archive, forgotten, settings, excludes, of_step })
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { roots: &self.roots, policy: self }
    }

    /// Where the agent wrote the file that `path` is an archived copy of.
    pub(crate) fn original_of(&self, path: &Path) -> Option<PathBuf> {
        self.archive.as_ref()?.original_of(path)
    }

    /// Where the plain file is, or was, that `path` is a compressed copy of.
    fn uncompressed(&self, path: &Path) -> Option<PathBuf> {
        discover::is_compressed(path)
            .then(|| self.original_of(path).unwrap_or_else(|| path.with_extension("")))
    }

    /// A recorded path as it is on this machine, with forward slashes.
    pub(crate) fn localize(&self, recorded: &str) -> String {
        self.settings.rules.localize(recorded)
    }

    /// Whether a file at `path` would be found under a root.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root.covers(&path_bytes(path), false))
    }
}

impl Policy for Reach {
    fn screens(&self) -> Screens {
        match self.excludes {
            Some(_) => Screens::Folders,
            None if self.forgotten.is_empty() => Screens::Nothing,
            None => Screens::Keys,
        }
    }

    fn excludes_file(&self, path: &Path) -> bool {
        let Some(excludes) = &self.excludes else { return false };
        let covers = |path: &Path| excludes.covers(&self.settings.rules, &path.to_string_lossy());
        covers(path) || self.uncompressed(path).is_some_and(|plain| covers(&plain))
    }

    fn excludes_folder(&self, folder: &str) -> bool {
        self.excludes
            .as_ref()
            .is_some_and(|excludes| excludes.covers_folder(&self.settings.rules, folder))
    }

    fn is_forgotten(&self, key: KeyRef<'_>, path: &Path) -> bool {
        self.forgotten.covers(key, path)
    }

    fn agent_of(&self, format: Agent, path: &Path) -> Agent {
        if format != Agent::Pi {
            return format;
        }
        let original = self.original_of(path);
        let path = original.as_deref().unwrap_or(path);
        let is_steps = self.of_step.iter().any(|root| path.starts_with(root))
            || path.iter().any(|step| step == ".stepcode" || step == ".step-harness");
        if is_steps { Agent::Step } else { Agent::Pi }
    }

    fn twin_of(&self, path: &Path) -> Option<(PathBuf, Metadata)> {
        let plain = self.uncompressed(path)?;
        let packed = discover::compressed(&plain);
        let mut twins =
            [plain, packed].into_iter().filter(|twin| twin != path && self.covers(twin));
        twins.find_map(|twin| {
            twin.metadata().ok().filter(Metadata::is_file).map(|meta| (twin, meta))
        })
    }
}
