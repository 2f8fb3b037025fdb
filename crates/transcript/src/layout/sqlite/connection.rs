use std::{
    borrow::Cow,
    fs, io,
    path::{self, Path},
    time::{Duration, SystemTime},
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, OptionalExtension, params_from_iter, types::ValueRef};

use super::{COMPANIONS, ReadTransaction, Row};
use crate::layout::beside;

/// How long a lock is waited for. With a write-ahead log, an agent takes one that shuts readers
/// out only for a moment, as it opens or closes the database.
const PATIENCE: Duration = Duration::from_millis(250);

pub(super) fn read<T>(
    path: &Path,
    task: impl Fn(&dyn ReadTransaction) -> io::Result<T>,
) -> io::Result<T> {
    // Even a read-only connection creates the log and its index if they are missing, and leaves
    // them behind. So a database that nobody has open is read without locks, and the result counts
    // only if nobody came meanwhile.
    if let Some(before) = at_rest(path) {
        let outcome = open(path, "immutable=1").and_then(|connection| task(&connection));
        if at_rest(path) == Some(before) {
            return outcome;
        }
    }
    task(&open(path, "mode=ro")?)
}

/// The length and time of a database that is all in its one file.
fn at_rest(path: &Path) -> Option<(u64, SystemTime)> {
    let is_alone = beside(path, COMPANIONS).all(|companion| !companion.exists());
    let meta = fs::metadata(path).ok().filter(|_| is_alone)?;
    Some((meta.len(), meta.modified().ok()?))
}

/// A connection inside a transaction, which ends when it is dropped.
fn open(path: &Path, option: &str) -> io::Result<Connection> {
    let path = path::absolute(path)?;
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connect = || {
        let connection = Connection::open_with_flags(format!("file:{name}?{option}"), flags)?;
        connection.busy_timeout(PATIENCE)?;
        // Sorting must not spill a session's text into a temporary file.
        connection.execute_batch("PRAGMA trusted_schema = 0; PRAGMA temp_store = MEMORY; BEGIN")?;
        Ok(connection)
    };
    connect().map_err(describe)
}

impl ReadTransaction for Connection {
    fn query(
        &self,
        sql: &str,
        parameters: &[&str],
        each: &mut dyn FnMut(&Row<'_>),
    ) -> io::Result<()> {
        let mut run = || {
            let mut statement = self.prepare(sql)?;
            let n_columns = statement.column_count();
            let mut rows = statement.query(params_from_iter(parameters))?;
            while let Some(row) = rows.next()? {
                let values = (0..n_columns).map(|column| row.get_ref(column).map(text));
                each(&values.collect::<Result<Vec<_>, _>>()?);
            }
            Ok(())
        };
        run().map_err(describe)
    }

    fn first_bytes(&self, sql: &str, parameters: &[&str]) -> io::Result<Option<Vec<u8>>> {
        let bytes = |row: &rusqlite::Row<'_>| {
            Ok(row.get_ref(0)?.as_bytes_or_null()?.unwrap_or_default().to_vec())
        };
        self.query_row(sql, params_from_iter(parameters), bytes).optional().map_err(describe)
    }
}

fn text(value: ValueRef<'_>) -> Cow<'_, str> {
    match value {
        ValueRef::Null => "".into(),
        ValueRef::Integer(number) => number.to_string().into(),
        ValueRef::Real(number) => number.to_string().into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes),
    }
}

fn describe(error: rusqlite::Error) -> io::Error {
    io::Error::other(match error {
        // The rest of this error is the query, which would tell a user nothing.
        rusqlite::Error::SqlInputError { msg, .. } => format!("its schema is not known: {msg}"),
        error => error.to_string(),
    })
}
