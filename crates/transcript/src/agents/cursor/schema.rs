use std::{io, path::Path};

use crate::layout::sqlite::ReadTransaction;

/// Whether the database at `path` is Cursor's, going by a table that it must have.
///
/// Other programs give their databases the same names, so one without the table is an error only in
/// a folder of Cursor's.
pub(super) fn is_cursors(
    database: &dyn ReadTransaction,
    path: &Path,
    table: &str,
) -> io::Result<bool> {
    let is_at_home =
        path.iter().any(|step| step == "Cursor" || step == ".cursor" || step == "cursor");
    match database.has_table(table)? {
        false if is_at_home => {
            Err(io::Error::other("its schema is not that of any known version of Cursor"))
        }
        has_table => Ok(has_table),
    }
}
