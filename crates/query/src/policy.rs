//! Which transcripts count: the roots, less what is excluded, forgotten or a copy of a live file.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use sidx_projector::{Absence, Policy, Root, Scope, path_bytes};
use sidx_transcript::discover;

use crate::{
    Agent, Result,
    archive::{Archive, DenyList},
    config::Rules,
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

/// All that decides which transcripts count, as of one query.
pub(crate) struct Reach {
    pub(crate) roots: Vec<Root>,
    pub(crate) archive: Option<Archive>,
    pub(crate) forgotten: DenyList,
    pub(crate) rules: Arc<Rules>,
    of_step: Vec<PathBuf>,
}

impl Reach {
    /// Another process may have made the archive or forgotten a session, so both are looked up.
    pub(crate) fn now(roots: Roots, data: Option<&Path>, rules: Arc<Rules>) -> Result<Self> {
        let Roots { mut list, are_default, of_step } = roots;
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
        Ok(Self { roots: list, archive, forgotten, rules, of_step })
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { roots: &self.roots, policy: self }
    }

    /// Where the agent wrote the file that `path` is an archived copy of.
    pub(crate) fn original_of(&self, path: &Path) -> Option<PathBuf> {
        self.archive.as_ref()?.original_of(path)
    }

    /// Whether the file at `path`, which is in pi's format, is pi's or Step's.
    pub(crate) fn pi_or_step(&self, path: &Path) -> Agent {
        let original = self.original_of(path);
        let path = original.as_deref().unwrap_or(path);
        let is_steps = self.of_step.iter().any(|root| path.starts_with(root))
            || path.iter().any(|step| step == ".stepcode" || step == ".step-harness");
        if is_steps { Agent::Step } else { Agent::Pi }
    }
}

impl Policy for Reach {
    fn admits_file(&self, path: &Path) -> bool {
        let is_excluded =
            |path: &Path| self.rules.has_excludes() && self.rules.excludes(&path.to_string_lossy());
        if !discover::is_compressed(path) {
            return !is_excluded(path);
        }
        // A copy would only repeat a live file, and is indexed once that is gone.
        let is_live = |twin: &Path| {
            self.roots.iter().any(|root| root.covers(&path_bytes(twin), false)) && twin.is_file()
        };
        let plain = self.original_of(path).unwrap_or_else(|| path.with_extension(""));
        let packed = plain.with_added_extension("zst");
        !(is_excluded(path)
            || is_excluded(&plain)
            || is_live(&plain)
            || (packed != path && is_live(&packed)))
    }

    fn screens_sessions(&self) -> bool {
        self.rules.has_excludes() || !self.forgotten.is_empty()
    }

    fn admits_session(&self, id: &str, parent: Option<&str>, cwd: Option<&str>) -> bool {
        !self.forgotten.covers(id, parent) && !cwd.is_some_and(|cwd| self.rules.excludes(cwd))
    }
}
