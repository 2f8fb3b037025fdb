//! Files beside a transcript that hold part of its session.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::disk::{self, MAX_LINE_BYTES};

/// A file that reading a transcript consulted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SideFile {
    /// The file's path from the transcript's folder, so that it holds when both are moved.
    relative: String,
    /// Whether events depend on the file. Otherwise it holds only a title or the like, which
    /// [`Parser::finish`](crate::Parser::finish) reads anew each time.
    pub shapes_events: bool,
}

impl SideFile {
    /// The side file's path, for the transcript at `transcript`.
    pub fn path(&self, transcript: &Path) -> PathBuf {
        Self::locate(transcript, &self.relative)
    }

    /// The side file's path from the transcript's folder.
    pub fn relative(&self) -> &str {
        &self.relative
    }

    /// Where the side file at `relative` is, if it is there and no link leads to it. A link could
    /// point anywhere.
    pub(crate) fn find_any(transcript: &Path, relative: &str) -> Option<PathBuf> {
        let path = Self::locate(transcript, relative);
        (path.is_file() && !leaves_by_link(&path, relative)).then_some(path)
    }

    /// Joins a [`SideFile::relative`] path to a transcript's folder, without touching the disk.
    pub fn locate(transcript: &Path, relative: &str) -> PathBuf {
        let mut path = transcript.parent().unwrap_or(transcript).to_owned();
        for component in Path::new(relative).components() {
            if component != Component::ParentDir || !path.pop() {
                path.push(component);
            }
        }
        path
    }
}

/// A side file that is there, but could not be read.
#[derive(Debug)]
pub struct UnreadSide {
    /// The side file.
    pub side: SideFile,
    /// The error from reading it.
    pub error: io::Error,
}

/// What a list of many sessions says of one.
#[derive(Clone, Default)]
pub(crate) struct Listed {
    pub(crate) title: Option<String>,
    pub(crate) folder: Option<String>,
}

/// Keeps the lists that many transcripts share, so that a run over them parses each once.
#[derive(Default)]
pub struct SideCache {
    pub(crate) lists: HashMap<PathBuf, HashMap<String, Listed>>,
}

/// Finds a side file, and notes in `consulted` each place that was tried.
pub(crate) fn find(
    transcript: &Path,
    relative: &str,
    shapes_events: bool,
    consulted: &mut BTreeSet<SideFile>,
) -> Option<SideFile> {
    // An archived transcript has its side files compressed like itself.
    let suffixes: &[_] = if disk::is_compressed(transcript) { &["", ".zst"] } else { &[""] };
    suffixes.iter().find_map(|suffix| {
        let side = SideFile { relative: format!("{relative}{suffix}"), shapes_events };

        consulted.insert(side.clone());
        SideFile::find_any(transcript, &side.relative).map(|_| side)
    })
}

/// Whether any step of `relative`, which led to `path`, is a link that could point anywhere.
fn leaves_by_link(path: &Path, relative: &str) -> bool {
    let steps = relative.split('/').filter(|&step| step != "..").count();
    let is_link = |step: &Path| fs::symlink_metadata(step).is_ok_and(|meta| meta.is_symlink());
    path.ancestors().take(steps).any(is_link)
}

/// The text of a side file, up to the limit on a line.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    disk::open(path)?.take(MAX_LINE_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes)).into_owned())
}

/// The name of the file that `recorded` points to, if it lies directly in a folder whose path ends
/// in `folder`. Only that name is ever used, so a transcript cannot make a reader look elsewhere.
pub(crate) fn name_within<'a>(recorded: &'a str, folder: [&str; 2]) -> Option<&'a str> {
    let mut steps = recorded.trim().rsplit(['/', '\\']);
    let name = steps.next().filter(|name| !name.starts_with('.') && !name.contains(':'))?;
    (steps.next()? == folder[1] && steps.next()? == folder[0]).then_some(name)
}
