//! Where transcripts are kept, and which files in a folder may be one.

use std::{
    collections::HashSet,
    fs, io,
    path::{self, Path, PathBuf},
};

use crate::{agents::profiles, container::Container};

fn is_separator(byte: &u8) -> bool {
    path::is_separator((*byte).into())
}

/// A file's name without what compressing it added. An archive may hold an earlier version of a
/// transcript as `NAME.longest.zst`.
fn uncompressed(name: &[u8]) -> &[u8] {
    name.strip_suffix(b".longest.zst").or(name.strip_suffix(b".zst")).unwrap_or(name)
}

/// Whether the file at `path` is worth opening, going by its name and its folder's. Its content
/// decides whose it is.
pub fn may_be_transcript(path: &[u8]) -> bool {
    let mut steps = path.rsplit(is_separator);
    let name = uncompressed(steps.next().unwrap_or_default());
    if name.last_chunk::<6>().is_some_and(|ending| ending.eq_ignore_ascii_case(b".jsonl")) {
        let is_named = |other: &&str| {
            name == other.as_bytes() || (other.starts_with('.') && name.ends_with(other.as_bytes()))
        };
        return !profiles().any(|profile| profile.other_files.iter().any(is_named));
    }
    let folder = steps.next().unwrap_or_default();
    profiles().any(|profile| (profile.is_transcript)(folder, name))
}

/// Whether a file at `path` may be a transcript or a container of them, going by its name.
pub fn may_be_source(path: &Path) -> bool {
    may_be_transcript(path.as_os_str().as_encoded_bytes()) || Container::named(path).is_some()
}

/// Whether `path` is in a part of an agent's folder that holds no transcripts.
pub fn is_fenced_off(path: &[u8]) -> bool {
    let steps: Vec<_> = path.split(is_separator).collect();
    profiles().filter_map(|profile| profile.fence.as_ref()).any(|fence| fence.shuts_out(&steps))
}

/// Whether a folder of this name is worth listing.
pub fn may_hold_transcripts(name: &[u8]) -> bool {
    let mut outputs = profiles().filter_map(|profile| profile.outputs.as_ref());
    !matches!(name, b".git" | b"node_modules")
        && outputs.all(|outputs| outputs.name.as_bytes() != name)
}

/// Whether the file is one JSON document rather than a record a line, going by its name.
pub fn is_document(path: &Path) -> bool {
    uncompressed(path.as_os_str().as_encoded_bytes()).ends_with(b".json")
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
        if is_fenced_off(path.as_os_str().as_encoded_bytes()) {
            continue;
        }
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
