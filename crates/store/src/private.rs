//! Files and folders that only their owner can read.
//!
//! On Windows they inherit their folder's access list, which under a user's profile is private.

use std::{
    fs::{DirBuilder, OpenOptions},
    io,
    path::Path,
};

/// Creates a folder and its missing parents. An existing folder is made private only if it is
/// empty, since one that holds other things is not ours to change.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
        builder.mode(0o700);
        let is_open = path.metadata().is_ok_and(|meta| meta.permissions().mode() & 0o277 > 0o200);
        if is_open && path.read_dir()?.next().is_none() {
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o700))?;
        }
    }
    builder.recursive(true).create(path)
}

/// Options that open a file for writing, and create it if it is missing.
pub fn file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
