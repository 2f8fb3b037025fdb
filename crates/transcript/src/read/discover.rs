//! Where transcripts are kept, and which files in a folder may be one.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use crate::{
    agents::{profile::Storage, profiles},
    container::Container,
};

/// How the file of this name holds its records, if it is worth opening. Its content decides whose
/// it is.
pub fn storage_of(name: &[u8]) -> Option<Storage> {
    // An archive may hold an earlier version of a transcript as `NAME.longest.zst`.
    let name = name.strip_suffix(b".longest.zst").or(name.strip_suffix(b".zst")).unwrap_or(name);
    if name.last_chunk::<6>().is_some_and(|ending| ending.eq_ignore_ascii_case(b".jsonl")) {
        let is_named = |other: &&str| {
            name == other.as_bytes() || (other.starts_with('.') && name.ends_with(other.as_bytes()))
        };
        return (!profiles().any(|profile| profile.other_files.iter().any(is_named)))
            .then_some(Storage::Lines);
    }
    profiles().find_map(|profile| (profile.storage_of)(name))
}

/// Whether a file of this name is worth opening.
pub fn may_be_transcript(name: &[u8]) -> bool {
    storage_of(name).is_some()
}

/// Whether a file at `path` may be a transcript or a container of them, going by its name.
pub fn may_be_source(path: &Path) -> bool {
    path.file_name().is_some_and(|name| may_be_transcript(name.as_encoded_bytes()))
        || Container::named(path).is_some()
}

/// Whether a folder of this name is worth listing.
pub fn may_hold_transcripts(name: &[u8]) -> bool {
    let mut outputs = profiles().filter_map(|profile| profile.outputs.as_ref());
    !matches!(name, b".git" | b"node_modules")
        && outputs.all(|outputs| outputs.name.as_bytes() != name)
}

/// Whether the file is one JSON document rather than a record a line, going by its name.
pub fn is_document(path: &Path) -> bool {
    path.file_name().and_then(|name| storage_of(name.as_encoded_bytes())) == Some(Storage::Document)
}

/// What one folder holds.
#[derive(Debug, Default)]
pub struct Listing {
    /// Regular files that may be transcripts or containers, and links to such files.
    pub files: Vec<PathBuf>,
    /// Folders that may hold more.
    pub folders: Vec<PathBuf>,
    /// Links to such folders, and broken links, which may come to lead to either.
    pub links: Vec<PathBuf>,
}

/// Lists a folder.
pub fn list(folder: &Path) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        // An entry can vanish while the folder is read.
        let Ok(own) = entry.file_type() else { continue };
        let kind = if own.is_symlink() {
            fs::metadata(&path).map(|target| target.file_type()).ok()
        } else {
            Some(own)
        };
        let name = name.as_encoded_bytes();
        match kind {
            None => listing.links.push(path),
            Some(kind) if kind.is_file() && may_be_source(&path) => listing.files.push(path),
            Some(kind) if kind.is_dir() && may_hold_transcripts(name) => {
                if own.is_symlink() { &mut listing.links } else { &mut listing.folders }.push(path)
            }
            Some(_) => {}
        }
    }
    Ok(listing)
}

/// The folders that a walk has entered, at a root or through a link, as they really are. Following
/// only the links that lead elsewhere keeps folders that link to each other from being walked by
/// every path.
#[derive(Debug, Default)]
pub struct Entered(HashSet<PathBuf>);

impl Entered {
    /// Notes that the walk goes on at `folder`, unless it comes there anyway. Returns whether it should go on.
    pub fn enter(&mut self, folder: &Path) -> bool {
        let Ok(real) = folder.canonicalize() else { return false };
        let is_walked = |step: &Path| {
            step.file_name().is_none_or(|name| may_hold_transcripts(name.as_encoded_bytes()))
        };
        let n_walked = real.ancestors().take_while(|&step| is_walked(step)).count();
        let is_new = !real.ancestors().take(n_walked + 1).any(|above| self.0.contains(above));
        is_new && self.0.insert(real)
    }
}

/// Every file or member at or under `root` that may be a transcript. Unreadable folders and
/// containers are passed over.
pub fn walk(root: &Path) -> Vec<PathBuf> {
    if root.is_file() {
        return transcripts_in(root.to_owned());
    }
    let (mut files, mut folders, mut entered) =
        (Vec::new(), vec![root.to_owned()], Entered::default());
    entered.enter(root);
    while let Some(folder) = folders.pop() {
        let listing = list(&folder).unwrap_or_default();
        files.extend(listing.files.into_iter().flat_map(transcripts_in));
        folders.extend(listing.folders);
        folders.extend(listing.links.into_iter().filter(|link| entered.enter(link)));
    }
    files.sort();
    files
}

/// The members of a container, or else the file itself.
fn transcripts_in(file: PathBuf) -> Vec<PathBuf> {
    let Some(container) = Container::named(&file) else { return vec![file] };
    container.members().unwrap_or_default().into_iter().map(|(path, _)| path).collect()
}
