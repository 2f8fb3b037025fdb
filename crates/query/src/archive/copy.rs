use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use rayon::prelude::*;
use serde::Serialize;
use sidx_projector::{change_time, is_absence};
use sidx_transcript::{SideFile, discover};

use super::{Archive, DataLock, DenyList, forget};
use crate::{Error, Freshness, Index, Result, index::contained, list::lossy};

const ZSTD_LEVEL: i32 = 3;

/// What bringing the archive up to date did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Archived {
    /// The archive's folder.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The transcripts and side files that were new or had changed.
    pub copied: usize,
    /// Those whose copies were current.
    pub unchanged: usize,
    /// The size of the new copies.
    pub bytes_written: u64,
}

impl Index {
    /// Keeps a compressed copy of every transcript, with its side files, in the user's data folder.
    ///
    /// From then on the archive is read too, and [`Index::build`] keeps it current. A copy counts
    /// only once its original is gone. Nothing but [`Index::forget`] ever removes one.
    pub fn archive(&self) -> Result<Archived> {
        contained(|| {
            let data = self.data_folder()?;
            let (lock, archive) = (DataLock::acquire(data)?, Archive::new(data));
            let mut files = self.with_freshness(Freshness::Current).query(|view| {
                let mut files = Vec::new();
                // A file that cannot be read to its end must not replace a good copy.
                for source in (0..view.sessions.sources.len())
                    .filter(|&source| view.source_summary(source).error.is_none())
                {
                    let path = view.source_path(source);
                    files.extend(
                        view.source_summary(source)
                            .sides
                            .iter()
                            .map(|side| (false, SideFile::locate(&path, &side.relative))),
                    );
                    files.push((true, path));
                }
                Ok(files)
            })?;
            files.retain(|(_, path)| !path.starts_with(archive.folder()));
            files.sort_unstable();
            files.dedup();
            sidx_store::private::create_folder(archive.folder())
                .map_err(Error::io(archive.folder()))?;

            let forgotten = DenyList::load(data)?;
            let copy = |(is_transcript, path): &(bool, PathBuf)| {
                self.check_cancel()?;
                match update(&lock, path, &archive.copy_of(path), *is_transcript, &forgotten) {
                    Err(error) if is_absence(&error) => Ok(None),
                    other => other.map(Some).map_err(Error::io(path)),
                }
            };
            // Side files go first, so that no copy of a transcript is ever without them.
            let (sides, transcripts) =
                files.split_at(files.partition_point(|(is_transcript, _)| !is_transcript));
            let mut outcomes: Vec<_> = sides.par_iter().map(copy).collect();
            outcomes.par_extend(transcripts.par_iter().map(copy));
            let sizes: Vec<_> =
                outcomes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            let copied = sizes.iter().flatten().count();
            Ok(Archived {
                path: archive.folder,
                copied,
                unchanged: sizes.len() - copied,
                bytes_written: sizes.iter().flatten().sum(),
            })
        })
    }
}

/// Copies `file` unless `copy` is current, and returns the new copy's size.
///
/// A copy's modification time is its original's time of change, and that is all the state there is.
fn update(
    lock: &DataLock,
    file: &Path,
    copy: &Path,
    is_transcript: bool,
    forgotten: &DenyList,
) -> io::Result<Option<u64>> {
    let stat = || if is_transcript { fs::metadata(file) } else { fs::symlink_metadata(file) };
    let mut meta = stat()?;
    if !meta.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    if change_time(&meta).is_none() {
        std::thread::sleep(Duration::from_millis(25));
        meta = stat()?;
    }
    let changed = change_time(&meta);
    if changed.is_some() && fs::metadata(copy).and_then(|copy| copy.modified()).ok() == changed {
        return Ok(None);
    }
    if is_transcript && !discover::is_compressed(file) {
        keep_if_longer(copy, meta.len())?;
    }
    lock.replace(copy, |out| {
        if !is_transcript && forget::lists_sessions(file) {
            zstd::stream::copy_encode(&*forget::scrub(forgotten, file)?, &mut *out, ZSTD_LEVEL)?;
        } else if discover::is_compressed(file) {
            io::copy(&mut File::open(file)?, out)?;
        } else {
            let mut encoder = zstd::Encoder::new(&mut *out, ZSTD_LEVEL)?;
            encoder.include_checksum(true)?;
            encoder.set_pledged_src_size(Some(meta.len()))?;
            io::copy(&mut File::open(file)?.take(meta.len()), &mut encoder)?;
            encoder.finish()?;
        }
        out.set_modified(changed.unwrap_or(UNIX_EPOCH))
    })?;
    Ok(Some(fs::metadata(copy)?.len()))
}

/// Where the longest earlier version of a transcript that shrank is kept. It is not indexed.
pub(super) fn longest_version(copy: &Path) -> PathBuf {
    copy.with_extension("longest.zst")
}

/// A transcript that was emptied or begun again would otherwise take its history with it.
fn keep_if_longer(copy: &Path, new_len: u64) -> io::Result<()> {
    let plain_len = |path: &Path| {
        let mut head = Vec::new();
        File::open(path).ok()?.take(32).read_to_end(&mut head).ok()?;
        zstd::zstd_safe::get_frame_content_size(&head).ok()?
    };
    let longest = longest_version(copy);
    if plain_len(copy) > Some(new_len).max(plain_len(&longest)) {
        fs::copy(copy, longest)?;
    }
    Ok(())
}
