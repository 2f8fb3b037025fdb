//! Reads an agent's SQLite database as a guest: it never writes, and never keeps a writer waiting
//! on a database with a write-ahead log.
//!
//! Only this module knows whether the `sqlite` feature is on. A build without it finds the same
//! databases, and reports each as unreadable.

#[cfg(feature = "sqlite")]
mod connection;

use std::{borrow::Cow, io, path::Path};

/// The files that hold a commit before, or while, it reaches the database.
pub(crate) const COMPANIONS: &[&str] = &["-wal", "-journal"];

/// The values of a row as text. `NULL` is empty.
pub(crate) type Row<'a> = [Cow<'a, str>];

/// A database as it was at one moment.
pub(crate) trait ReadTransaction {
    /// Calls `each` with the rows of a query.
    fn query(
        &self,
        sql: &str,
        parameters: &[&str],
        each: &mut dyn FnMut(&Row<'_>),
    ) -> io::Result<()>;

    /// The first value of a query's first row, which must be text or a blob. `NULL` is empty.
    fn first_bytes(&self, sql: &str, parameters: &[&str]) -> io::Result<Option<Vec<u8>>>;

    /// The first value of a query's first row, as text.
    fn first(&self, sql: &str, parameters: &[&str]) -> io::Result<Option<String>> {
        let mut first = None;
        self.query(&format!("{sql} LIMIT 1"), parameters, &mut |row| {
            first = Some(row[0].to_string())
        })?;
        Ok(first)
    }

    /// Whether a query gives any row.
    fn finds(&self, sql: &str, parameters: &[&str]) -> io::Result<bool> {
        Ok(self.first(sql, parameters)?.is_some())
    }

    fn has_table(&self, name: &str) -> io::Result<bool> {
        self.finds("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1", &[name])
    }
}

/// Runs `task` on a transaction of the database at `path`, perhaps more than once.
pub(crate) fn read<T>(
    path: &Path,
    task: impl Fn(&dyn ReadTransaction) -> io::Result<T>,
) -> io::Result<T> {
    #[cfg(feature = "sqlite")]
    return connection::read(path, task);
    #[cfg(not(feature = "sqlite"))]
    {
        let _ = (path, task);
        Err(io::Error::other("it is a database, and sidx was built without the `sqlite` feature"))
    }
}
