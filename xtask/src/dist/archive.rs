//! Packs a target's files in the format that its system opens unaided.

use std::{
    fs::File,
    io::Write,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::contents::Entry;
use crate::target::{System, Target};

/// Writes an archive in `out`. It unpacks to one folder, which has its name.
pub(super) fn write(out: &Path, target: Target, entries: &[Entry]) -> Result<()> {
    let folder = format!("sidx-{}-{target}", env!("CARGO_PKG_VERSION"));
    let create = |ending: &str| File::create(out.join(format!("{folder}.{ending}")));
    match target.system() {
        System::Linux | System::Mac => write_tar(create("tar.gz")?, &folder, entries),
        System::Windows => write_zip(create("zip")?, &folder, entries),
    }
}

fn write_tar(file: File, folder: &str, entries: &[Entry]) -> Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
    let mut tar = tar::Builder::new(GzEncoder::new(file, Compression::best()));
    for Entry { name, mode, bytes } in entries {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(bytes.len() as u64);
        header.set_mode(*mode);
        header.set_mtime(now);
        header.set_uid(0);
        header.set_gid(0);
        tar.append_data(&mut header, format!("{folder}/{name}"), &bytes[..])?;
    }
    tar.into_inner()?.finish()?;
    Ok(())
}

fn write_zip(file: File, folder: &str, entries: &[Entry]) -> Result<()> {
    let mut zip = ZipWriter::new(file);
    for Entry { name, mode, bytes } in entries {
        let options = SimpleFileOptions::default().unix_permissions(*mode);
        zip.start_file(format!("{folder}/{name}"), options)?;
        zip.write_all(bytes)?;
    }
    zip.finish()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    /// The name of the archive of one small program, and that archive.
    fn packed(target: Target) -> (String, File) {
        let out = tempfile::tempdir().unwrap();
        let program = Entry { name: "sidx", mode: 0o755, bytes: b"code".into() };
        write(out.path(), target, &[program]).unwrap();
        let file = out.path().read_dir().unwrap().next().unwrap().unwrap();
        (file.file_name().into_string().unwrap(), File::open(file.path()).unwrap())
    }

    #[test]
    fn a_tar_has_an_executable_in_a_folder_of_its_name() {
        let (name, file) = packed(Target::MacArm);
        let mut tar = tar::Archive::new(flate2::read::GzDecoder::new(file));
        let program = tar.entries().unwrap().next().unwrap().unwrap();
        assert_eq!(program.path().unwrap(), Path::new(&name.replace(".tar.gz", "/sidx")));
        assert_eq!(program.header().mode().unwrap(), 0o755);
        assert_eq!(io::read_to_string(program).unwrap(), "code");
    }

    #[test]
    fn windows_gets_a_zip() {
        let (name, file) = packed(Target::WindowsX86);
        let mut zip = zip::ZipArchive::new(file).unwrap();
        let program = zip.by_name(&name.replace(".zip", "/sidx")).unwrap();
        assert_eq!(io::read_to_string(program).unwrap(), "code");
    }
}
