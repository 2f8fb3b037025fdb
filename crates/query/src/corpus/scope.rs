//! Which transcripts count: the roots, less what is excluded or forgotten.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use sidx_projector::{Absence, Root, Scope, Screening, Screens, path_bytes};
use sidx_store::Catalog;
use sidx_transcript::{Agent, FolderHint, KeyRef, Placement, file, is_lent, writer_of};

use crate::{
    archive::{denylist::DenyList, excluded::Visits, layout::Archive},
    config::{live::Settings, rules::Excludes},
    error::Result,
};

/// The roots that a handle was given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roots {
    /// The folders that the agents write to on this machine.
    pub(crate) homes: Vec<(Agent, PathBuf)>,
    /// Whether the `homes` are read, and the configured roots and the whole archive with them.
    pub(crate) reads_homes: bool,
    pub(crate) given: Vec<PathBuf>,
}

impl Roots {
    pub(crate) fn add(&mut self, path: PathBuf) {
        if !self.given.contains(&path) {
            self.given.push(path);
        }
    }

    pub(crate) fn with_configured(&self, settings: &Settings) -> Vec<Root> {
        let homes = self.homes.iter().map(|(_, path)| (path, Absence::Usual));
        let usual = homes.chain(settings.roots.iter().map(|path| (path, Absence::Problem)));
        let given = self.given.iter().map(|path| (path, Absence::Problem));
        let all = usual.filter(|_| self.reads_homes).chain(given);
        all.map(|(path, absence)| Root { path: path.clone(), absence }).collect()
    }
}

/// All that decides which transcripts count, as of one query.
pub(crate) struct CurrentScope {
    pub(crate) roots: Vec<Root>,
    pub(crate) archive: Option<Archive>,
    forgotten: DenyList,
    /// `None` if nothing is excluded, or there is no data folder.
    visits: Option<Visits>,
    pub(crate) settings: Arc<Settings>,
    excludes: Option<Excludes>,
    named: Roots,
}

impl CurrentScope {
    /// Reads the scope as it is now. Another process may have made the archive or forgotten a
    /// session, so both are looked up each time.
    pub(crate) fn now(roots: Roots, data: Option<&Path>, settings: Arc<Settings>) -> Result<Self> {
        let mut list = roots.with_configured(&settings);

        let excludes = Excludes::now(&settings.rules, list.iter().map(|root| &*root.path));
        let archive = data.map(Archive::new).filter(Archive::exists);
        if let Some(archive) = &archive {
            for root in list.iter_mut().filter(|root| archive.mirror(&root.path).exists()) {
                root.absence = Absence::Harmless;
            }
            let paths = if roots.reads_homes {
                vec![archive.folder().to_owned()]
            } else {
                let trees = archive.versions().into_iter().chain([archive.clone()]);
                let copies = |tree: Archive| {
                    roots.given.iter().flat_map(move |root| {
                        [tree.mirror(root), tree.copy_of(root), tree.longest_of(root)]
                    })
                };
                trees.flat_map(copies).collect()
            };
            list.extend(
                paths
                    .into_iter()
                    .filter(|path| path.exists())
                    .map(|path| Root { path, absence: Absence::Harmless }),
            );
        }
        let forgotten = data.map(DenyList::load).transpose()?.unwrap_or_default();
        let visits = data.filter(|_| excludes.is_some()).map(Visits::load).transpose()?;
        Ok(Self { roots: list, archive, forgotten, visits, settings, excludes, named: roots })
    }

    /// Screens a catalog, and remembers the sessions that it shows in excluded folders.
    pub(crate) fn screen(&self, catalog: &Catalog) -> Screening {
        let screening = Screening::of(catalog, self);
        if let Some(visits) = &self.visits {
            // This answer is right without the note, so a read-only data folder must not fail it.
            let _ = visits.extend(&screening.visits);
        }
        screening
    }

    /// Where the agent wrote the file that `path` is an archived copy of.
    pub(crate) fn original_of(&self, path: &Path) -> Option<PathBuf> {
        self.archive.as_ref()?.original_of(path)
    }

    /// Where the plain file is, or was, that `path` is a compressed copy of.
    pub(crate) fn uncompressed(&self, path: &Path) -> Option<PathBuf> {
        file::is_compressed(path)
            .then(|| self.original_of(path).unwrap_or_else(|| path.with_extension("")))
    }

    fn homes_of(&self, agent: Agent) -> impl Iterator<Item = &Path> {
        self.named.homes.iter().filter(move |(owner, _)| *owner == agent).map(|(_, path)| &**path)
    }

    /// The agent in whose folder `path` is.
    pub(crate) fn agent_at(&self, path: &Path) -> Option<Agent> {
        self.named.homes.iter().find(|(_, home)| path.starts_with(home)).map(|&(agent, _)| agent)
    }

    /// Where a transcript goes on this machine, for its agent to find it.
    pub(crate) fn place(&self, placement: &Placement<'_>) -> Option<PathBuf> {
        placement.among(self.homes_of(placement.key.agent))
    }

    /// Whether a transcript of `agent` belongs at `path`: in the agent's own folder, or under a
    /// root that this handle was given.
    pub(crate) fn is_at_home(&self, agent: Agent, path: &Path) -> bool {
        self.homes_of(agent)
            .chain(self.named.given.iter().map(|root| &**root))
            .any(|root| path.starts_with(root))
    }

    /// A recorded path as it is on this machine, with forward slashes.
    pub(crate) fn localize(&self, recorded: &str) -> String {
        self.settings.rules.localize(recorded)
    }

    /// Whether the configuration says where a recorded path is.
    pub(crate) fn is_aliased(&self, recorded: &str) -> bool {
        self.settings.rules.is_aliased(recorded)
    }

    /// Whether a file at `path` would be found under a root.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root.covers_file(&path_bytes(path)))
    }
}

impl Scope for CurrentScope {
    fn roots(&self) -> &[Root] {
        &self.roots
    }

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

    fn excludes_placed(&self, placement: &Placement<'_>) -> bool {
        self.place(placement).is_some_and(|path| self.excludes_file(&path))
    }

    fn excludes_folder(&self, folder: &str) -> bool {
        self.excludes
            .as_ref()
            .is_some_and(|excludes| excludes.covers_folder(&self.settings.rules, folder))
    }

    fn past_visits(&self) -> Vec<(KeyRef<'_>, &str)> {
        let visits = self.visits.iter().flat_map(Visits::iter);
        let excluded = visits.filter(|(_, folder)| self.excludes_folder(folder));
        excluded.map(|(key, folder)| (key.into(), &**folder)).collect()
    }

    fn excludes_hinted(&self, hint: FolderHint<'_>) -> bool {
        self.excludes
            .as_ref()
            .is_some_and(|excludes| excludes.covers_hinted(&self.settings.rules, hint))
    }

    fn is_forgotten(&self, key: KeyRef<'_>, path: &Path) -> bool {
        self.forgotten.covers(key, path)
    }

    fn agent_of(&self, format: Agent, path: &Path) -> Agent {
        if !is_lent(format) {
            return format;
        }
        let original = self.original_of(path);
        let path = original.as_deref().unwrap_or(path);
        writer_of(format, path, |agent| self.homes_of(agent).any(|root| path.starts_with(root)))
    }

    fn twins_of(&self, path: &Path) -> Vec<PathBuf> {
        let Some(plain) = self.uncompressed(path) else { return Vec::new() };
        let packed = file::compressed(&plain);
        [plain, packed].into_iter().filter(|twin| twin != path && self.covers(twin)).collect()
    }
}
