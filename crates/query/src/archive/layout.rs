use std::{
    fs,
    io::{self, Write},
    path::{Component, Path, PathBuf, Prefix},
};

use foldhash::HashMap;
use sidx_projector::is_absence;
use sidx_transcript::file;

use super::lock::DataLock;

const VERSIONS: &str = ".versions";

/// A tree of compressed files, each at its original's absolute path. This is either the archive,
/// which need not exist, or the folder of one earlier version inside it.
#[derive(Clone, Debug)]
pub(crate) struct Archive {
    folder: PathBuf,
}

impl Archive {
    pub(crate) fn new(data: &Path) -> Self {
        Self { folder: data.join("archive") }
    }

    pub(crate) fn exists(&self) -> bool {
        self.folder.is_dir()
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder for the earlier version of a transcript that has this hash.
    pub(super) fn version(&self, hash: u64) -> Self {
        Self { folder: self.folder.join(VERSIONS).join(format!("{hash:016x}")) }
    }

    /// The folders of all earlier versions, of any transcript.
    pub(crate) fn versions(&self) -> Vec<Self> {
        let entries = self.folder.join(VERSIONS).read_dir().into_iter().flatten().flatten();
        let mut versions: Vec<_> = entries.map(|entry| Self { folder: entry.path() }).collect();
        versions.sort_by(|a, b| a.folder.cmp(&b.folder));
        versions
    }

    /// The version that the file at `path` is part of, if it is in one.
    pub(super) fn version_of(&self, path: &Path) -> Option<Self> {
        let versions = self.folder.join(VERSIONS);
        Some(Self { folder: versions.join(path.strip_prefix(&versions).ok()?.iter().next()?) })
    }

    /// The place in the archive that stands for an absolute path.
    pub(crate) fn mirror(&self, path: &Path) -> PathBuf {
        let mut mirror = self.folder.clone();
        for component in path.components() {
            match component {
                Component::Normal(name) => mirror.push(name),
                Component::Prefix(prefix) => match prefix.kind() {
                    Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => {
                        mirror.push(char::from(letter).to_string())
                    }
                    Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
                        mirror.extend(["UNC".as_ref(), server, share])
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        mirror
    }

    pub(crate) fn copy_of(&self, file: &Path) -> PathBuf {
        file::compressed(&self.mirror(file))
    }

    /// Where release 0.1 kept the longest earlier version of a transcript.
    pub(crate) fn longest_of(&self, file: &Path) -> PathBuf {
        self.copy_of(file).with_extension("longest.zst")
    }

    /// The path of the uncompressed original of `copy`, which may be in an earlier version's
    /// folder.
    pub(crate) fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        let inside = copy.strip_prefix(&self.folder).ok()?;
        let mut steps = inside.iter();
        if inside.starts_with(VERSIONS) {
            steps.nth(1);
        }
        let root = match cfg!(windows).then(|| steps.next()?.to_str()).flatten() {
            None => "/".to_owned(),
            Some("UNC") => format!(r"\\{}\{}\", steps.next()?.display(), steps.next()?.display()),
            Some(letter) => format!(r"{letter}:\"),
        };
        let mut path = Path::new(&root).join(steps.as_path());
        for ending in ["zst", "longest"] {
            if path.extension().is_some_and(|extension| extension == ending) {
                path.set_extension("");
            }
        }
        Some(path)
    }

    /// Every file in this tree.
    pub(super) fn files(&self) -> io::Result<Vec<PathBuf>> {
        files_under(&self.folder)
    }

    /// For each file that has earlier versions, by its uncompressed original, those versions.
    pub(super) fn versions_by_original(&self) -> io::Result<HashMap<PathBuf, Vec<Self>>> {
        let mut versions: HashMap<_, Vec<_>> = HashMap::default();
        for file in files_under(&self.folder.join(VERSIONS))? {
            if let Some((original, version)) = self.original_of(&file).zip(self.version_of(&file)) {
                versions.entry(original).or_default().push(version);
            }
        }
        Ok(versions)
    }

    /// The roots that joined the archive on request. Builds keep their copies current, as they do
    /// those of the agents' folders and the configured roots.
    pub(crate) fn joined_roots(&self) -> io::Result<Vec<PathBuf>> {
        match fs::read_to_string(self.folder.with_file_name("roots")) {
            Err(error) if is_absence(&error) => Ok(Vec::new()),
            text => Ok(text?.lines().filter(|line| !line.is_empty()).map(PathBuf::from).collect()),
        }
    }

    pub(crate) fn join_roots(&self, lock: &DataLock, roots: &[PathBuf]) -> io::Result<()> {
        let joined = self.joined_roots()?;
        let new: Vec<_> = roots.iter().filter(|root| !joined.contains(root)).collect();
        if new.is_empty() {
            return Ok(());
        }
        lock.replace(&self.folder.with_file_name("roots"), |file| {
            joined.iter().chain(new).try_for_each(|root| writeln!(file, "{}", root.display()))
        })
    }
}

/// Every file in or below `folder`, in order.
pub(super) fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) =
        (Vec::new(), Vec::from_iter(folder.is_dir().then(|| folder.to_owned())));
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            if entry.file_type()?.is_dir() { &mut folders } else { &mut files }.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
