//! Brings the archive up to date, and never drops an event in doing so.
//!
//! A copy that its original merely extends is replaced. Before any other change, the transcript's
//! copy and side files are set aside as a version, which is deleted again only if the new copy
//! proves to have all its events. So each step can be the last.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sidx_projector::{Seal, begins_with, change_time, is_absence, path_bytes};

use sidx_transcript::{SideFile, container::Member, file, titles::is_list};
use xxhash_rust::xxh3::Xxh3;

use super::{
    compress::{encoder, original_len, verify},
    contents::Contents,
    layout::{Archive, files_under},
    lock::{DataLock, Partial, create_folder, folder_of},
    titles::Titles,
};
use crate::error::{Error, Result};

/// A live transcript.
pub(crate) struct Original {
    pub(crate) path: PathBuf,
    pub(crate) session_id: String,
    /// Its side files, from its folder. They need not exist.
    pub(crate) sides: Vec<String>,
}

/// How copies are checked for damage.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check {
    /// By their times, which show that something wrote to them.
    Times,
    /// By decompressing every one.
    Contents,
}

/// What was done.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) copied: usize,
    pub(crate) unchanged: usize,
    pub(crate) bytes_written: u64,
    /// Each file that could not be archived, or whose copy is damaged past mending.
    pub(crate) failures: Vec<(PathBuf, String)>,
}

impl Tally {
    fn add(mut self, other: Self) -> Self {
        self.copied += other.copied;
        self.unchanged += other.unchanged;
        self.bytes_written += other.bytes_written;
        self.failures.extend(other.failures);
        self
    }
}

/// A new copy, not yet in its place.
struct Staged {
    partial: Partial,
    copy: PathBuf,
    /// The copy that is there now may have something that this lacks.
    diverges: bool,
}

pub(crate) struct Keeper<'a> {
    pub(crate) lock: &'a DataLock,
    pub(crate) archive: &'a Archive,
    pub(crate) check: Check,
    pub(crate) check_cancel: &'a (dyn Fn() -> Result<()> + Sync),
}

impl Keeper<'_> {
    /// One file that fails keeps no other out of the archive.
    pub(crate) fn keep_all(&self, originals: &[Original]) -> Result<Tally> {
        let folder = self.archive.folder();
        create_folder(folder).map_err(Error::io(folder))?;
        let mut damaged = self.damaged_copies()?;
        let titles = self.keep_titles(originals);
        self.retire_outlived(originals).map_err(Error::io(folder))?;
        let versions = self.archive.versions_by_original().map_err(Error::io(folder))?;
        let keep = |original: &Original| {
            (self.check_cancel)()?;
            let mut tally = Tally::default();
            if let Err(error) = self.keep(original, &damaged, &versions, &mut tally) {
                tally.failures.push((original.path.clone(), error.to_string()));
            }
            Ok::<_, Error>(tally)
        };
        let tally =
            originals.par_iter().map(keep).try_reduce(Tally::default, |a, b| Ok(a.add(b)))?;
        let mut tally = tally.add(titles);
        if !damaged.is_empty() {
            damaged = self.damaged_copies()?;
        }
        let describe = |error| format!("the copy is damaged, and no original can mend it: {error}");
        tally.failures.extend(damaged.into_iter().map(|(copy, error)| (copy, describe(error))));
        Ok(tally)
    }

    fn damaged_copies(&self) -> Result<HashMap<PathBuf, io::Error>> {
        if self.check == Check::Times {
            return Ok(HashMap::default());
        }
        let files = self.archive.files().map_err(Error::io(self.archive.folder()))?;
        let copies = files.into_par_iter().filter(|file| file::is_compressed(file));
        let damaged: Vec<_> =
            copies.filter_map(|copy| verify(&copy).err().map(|error| (copy, error))).collect();
        Ok(damaged.into_iter().collect())
    }

    /// Makes a version of each expired transcript that shares a side file which is about to change,
    /// and deletes its copy. Gemini CLI, for one, gives a new project the folder of a deleted one.
    fn retire_outlived(&self, originals: &[Original]) -> io::Result<()> {
        let shared = originals.iter().flat_map(|Original { path, sides, .. }| {
            let outside =
                sides.iter().filter(|side| side.starts_with("../") && !is_list(side.as_ref()));
            outside.filter_map(|side| SideFile::find(path, side))
        });
        for side in shared.collect::<HashSet<_>>() {
            let copy = self.archive.copy_of(&side);
            let is_extended = || begins_with(file::open(&side)?, file::open(&copy)?);
            let is_current = || {
                Some(
                    fs::metadata(&copy).ok()?.modified().ok()
                        == change_time(&fs::metadata(&side).ok()?),
                )
            };
            if is_current() != Some(false) || is_extended().unwrap_or(true) {
                continue;
            }
            for user in files_under(folder_of(&copy))? {
                let original = self.archive.original_of(&user).unwrap_or_default();
                if user == self.archive.copy_of(&original)
                    && !original.exists()
                    && sides_of(&user).contains(&copy)
                {
                    self.set_aside(&original)?;
                    fs::remove_file(user)?;
                }
            }
        }
        Ok(())
    }

    fn keep_titles(&self, originals: &[Original]) -> Tally {
        let mut lists: HashMap<PathBuf, HashSet<&str>> = HashMap::default();
        for Original { path, session_id, sides } in originals {
            let listed = sides.iter().filter(|side| is_list(side.as_ref()));
            for list in listed.filter_map(|side| SideFile::find(path, side)) {
                lists.entry(list).or_default().insert(session_id);
            }
        }
        let mut tally = Tally::default();
        for (list, ids) in lists {
            let copy = self.archive.copy_of(&list);
            let ((live, unread), (kept, damage)) = (Titles::read(&list), Titles::read(&copy));
            let mut merged = kept.clone();
            merged.0.extend(live.0.into_iter().filter(|(id, _)| ids.contains(&**id)));
            // What the system refuses now may be read later, so only what zstd refuses is replaced.
            let outcome = match &damage {
                None if merged == kept => {
                    tally.unchanged += 1;
                    Ok(())
                }
                Some(error) if error.raw_os_error().is_some() => Ok(()),
                _ => merged.write(self.lock, &copy).and_then(|()| count(&copy, &mut tally)),
            };
            let errors = [(&list, unread), (&copy, damage), (&copy, outcome.err())];
            tally.failures.extend(
                errors
                    .into_iter()
                    .filter_map(|(path, error)| Some((path.clone(), error?.to_string()))),
            );
        }
        tally
    }

    fn keep(
        &self,
        original: &Original,
        damaged: &HashMap<PathBuf, io::Error>,
        versions: &HashMap<PathBuf, Vec<Archive>>,
        tally: &mut Tally,
    ) -> io::Result<()> {
        let (mut staged, mut copies) = (Vec::new(), HashSet::default());
        let sides = original.sides.iter().filter(|side| !is_list(side.as_ref()));
        // Side files go first, so that no copy of a transcript is ever without them.
        for file in sides
            .filter_map(|side| SideFile::find(&original.path, side))
            .chain([original.path.clone()])
        {
            let copy = self.archive.copy_of(&file);
            if !copies.insert(copy.clone()) {
                continue;
            }
            match self.stage(&file, &copy, damaged.contains_key(&copy)) {
                Ok(Some(new)) => staged.push(new),
                Ok(None) => tally.unchanged += 1,
                Err(error) if is_absence(&error) && !file.exists() => {}
                Err(error) => tally.failures.push((file, error.to_string())),
            }
        }
        let current = self.archive.copy_of(&original.path);
        let diverges = current.exists() && staged.iter().any(|new| new.diverges);
        let version = diverges.then(|| self.set_aside(&original.path)).transpose()?;
        for Staged { partial, copy, .. } in staged {
            partial.replace(&copy)?;
            count(&copy, tally)?;
        }
        if let Some(version) = &version {
            let contents = Contents::of(&current)?;
            let earlier = versions.get(&self.archive.original_of(&current).unwrap_or_default());
            for version in earlier.into_iter().flatten().chain([version]) {
                if Contents::of(&version.copy_of(&original.path))
                    .is_ok_and(|old| contents.includes(&old))
                {
                    fs::remove_dir_all(version.folder())?;
                }
            }
        }
        Ok(())
    }

    /// Compresses `file`, unless `copy` has all of it.
    ///
    /// A copy's modification time is its original's time of change, and that is all the state there is.
    fn stage(&self, file: &Path, copy: &Path, is_damaged: bool) -> io::Result<Option<Staged>> {
        let (len, changed) = settled(file)?;
        let copied = match fs::metadata(copy) {
            Err(error) if is_absence(&error) => None,
            meta => Some(meta?.modified()?),
        };
        // Windows need not move a file's time until its writer closes it.
        let has_grown = || {
            cfg!(windows) && file::is_plain(file) && original_len(copy).is_some_and(|old| old < len)
        };
        let is_of_this_content = changed.is_some() && copied == changed && !has_grown();
        if is_of_this_content && !is_damaged {
            return Ok(None);
        }
        let partial = Partial::write(self.lock.folder(), |out| {
            let len = Some(len).filter(|_| file::is_plain(file));
            let mut encoder = encoder(out, len)?;
            io::copy(&mut file::open(file)?.take(len.unwrap_or(u64::MAX)), &mut encoder)?;
            encoder.finish()?.set_modified(changed.unwrap_or(UNIX_EPOCH))
        })?;
        // The file may have changed again by now, so it is the new copy that is compared.
        let new = || zstd::Decoder::new(File::open(partial.path())?);
        let diverges = copied.is_some()
            && !is_of_this_content
            && match begins_with(new()?, file::open(copy)?) {
                Ok(true) => false,
                Err(error) if error.raw_os_error().is_some() => return Err(error),
                Ok(false) if verify(copy).is_ok() => {
                    if begins_with(file::open(copy)?, new()?)? {
                        return Ok(None);
                    }
                    true
                }
                // The copy is damaged. Its seal may yet show that it had nothing that the file lacks,
                // or else all that is left of it agrees with a file that is no shorter than it was.
                outcome => {
                    let seal = Seal::of(copy);
                    let fits = seal.is_some_and(|seal| seal.fits(file).unwrap_or(false));
                    !(fits || (outcome.is_err() && seal.is_none_or(|seal| seal.len <= len)))
                }
            };
        Ok(Some(Staged { partial, copy: copy.to_owned(), diverges }))
    }

    /// Makes a version of what the archive has for a transcript.
    fn set_aside(&self, original: &Path) -> io::Result<Archive> {
        let current = self.archive.copy_of(original);
        let sides = sides_of(&current)
            .into_iter()
            .filter(|side| !is_list(side) && side.starts_with(self.archive.folder()));
        let files: Vec<_> = sides.chain([current.clone()]).collect();
        // Named by its content, a version that a kill cut short is finished by the next run.
        let mut hasher = Xxh3::new();
        hasher.update(&path_bytes(original));
        files
            .iter()
            .try_for_each(|file| io::copy(&mut File::open(file)?, &mut hasher).map(drop))?;
        let version = self.archive.version(hasher.digest());
        for file in files {
            let inside = file.strip_prefix(self.archive.folder()).map_err(io::Error::other)?;
            self.lock.replace(&version.folder().join(inside), |out| {
                io::copy(&mut File::open(&file)?, out).map(drop)
            })?;
        }
        Ok(version)
    }
}

/// The side files that an archived transcript has, as far as it can be read.
pub(super) fn sides_of(copy: &Path) -> Vec<PathBuf> {
    let header = sidx_transcript::Header::scan(copy);
    header.sides.iter().filter_map(|side| SideFile::find(copy, side.relative())).collect()
}

fn count(copy: &Path, tally: &mut Tally) -> io::Result<()> {
    tally.copied += 1;
    tally.bytes_written += fs::metadata(copy)?.len();
    Ok(())
}

/// A file's length and time of change. One that was written this instant gets a moment to settle,
/// or the next run would have to copy it again.
fn settled(file: &Path) -> io::Result<(u64, Option<SystemTime>)> {
    if let Some(member) = Member::at(file) {
        // Only reading it would tell its length.
        return Ok((0, Some(member.revision()?.as_time())));
    }
    let mut meta = fs::metadata(file)?;
    if change_time(&meta).is_none() {
        std::thread::sleep(Duration::from_millis(25));
        meta = fs::metadata(file)?;
    }
    Ok((meta.len(), change_time(&meta)))
}
