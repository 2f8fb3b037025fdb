//! OpenCode's tables, and the lines that a session's rows become.
//!
//! ```text
//! {"opencode":"session","id":"ses_1","parent":null,"origin":null,"directory":"/app","title":"Hi","created":1}
//! {"opencode":"message","id":"msg_1","type":null,"data":{"role":"user","time":{"created":2}}}
//! {"opencode":"part","id":"prt_1","data":{"type":"text","text":"Hello"}}
//! ```
//!
//! `data` is the row's own JSON, as it is. Version 2 has no parts, and gives each message a `type`.
//! The first line of another agent's session has that agent's name in `by`. The database also holds credentials, in tables that no query here names.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use xxhash_rust::xxh3::xxh3_64;

use crate::{
    agent::Agent,
    agents::profile::{home_folder, variable},
    layout::{
        Layout, Revision,
        sqlite::{self, ReadTransaction},
    },
};

/// The tables of one version of OpenCode.
struct Schema {
    sessions: &'static str,
    /// The session that this one is a fork of, if the table has a column for that.
    origin: Option<&'static str>,
    /// The tables that hold a session's records.
    tables: &'static [&'static str],
    /// The records of the session `?1` in order: the start of each line, and its `data`.
    records: &'static str,
}

/// Version 2 copies the sessions of version 1 and leaves the old rows, so it comes first.
const SCHEMAS: [Schema; 2] = [
    Schema {
        sessions: "session_v2",
        origin: Some("fork_session_id"),
        tables: &["session_message"],
        records: "
            SELECT json_object('opencode', 'message', 'id', id, 'type', type), data
            FROM session_message WHERE session_id = ?1 ORDER BY seq",
    },
    Schema {
        sessions: "session",
        origin: None,
        tables: &["message", "part"],
        records: "
            SELECT json_object('opencode', 'message', 'id', id, 'type', NULL), data,
                time_created, id, ''
            FROM message WHERE session_id = ?1
            UNION ALL
            SELECT json_object('opencode', 'part', 'id', part.id), part.data,
                message.time_created, message.id, part.id
            FROM message JOIN part ON part.message_id = message.id WHERE message.session_id = ?1
            ORDER BY 3, 4, 5",
    },
];

/// The database of OpenCode, or of an agent that is built on it.
pub(in crate::agents) struct Database {
    agent: Agent,
    /// The variable that names another file.
    variable: &'static str,
    /// The name of that file.
    chosen: OnceLock<Option<OsString>>,
}

impl Database {
    pub(in crate::agents) const fn new(agent: Agent, variable: &'static str) -> Self {
        Self { agent, variable, chosen: OnceLock::new() }
    }

    /// The file that the variable names, or else the usual one.
    pub(in crate::agents) fn path(&self) -> Option<PathBuf> {
        let agent = self.agent.name();
        let name = variable(self.variable).unwrap_or_else(|| format!("{agent}.db").into());
        // An absolute name replaces the folder.
        home_folder("XDG_DATA_HOME", ".local/share", Path::new(agent).join(name))
    }

    /// An expression for the session that one was copied from.
    fn origin(&self, schema: &Schema, database: &dyn ReadTransaction) -> io::Result<&'static str> {
        if let Some(column) = schema.origin {
            return Ok(column);
        }
        let has_slug = "SELECT 1 FROM pragma_table_info(?1) WHERE name = 'slug'";
        // Kilo Code imports its extension's tasks, each with the task's id as its slug.
        let imports = self.agent == Agent::Kilo && database.finds(has_slug, &[schema.sessions])?;
        Ok(if imports { "CASE WHEN id GLOB 'ses_migrated_*' THEN slug END" } else { "NULL" })
    }
}

impl Layout for Database {
    fn is_named(&self, name: &[u8]) -> bool {
        let chosen = || Some(variable(self.variable)?.file_name()?.to_owned());
        // Each channel of preview builds has its own `opencode-CHANNEL.db`.
        (name.ends_with(b".db") && name.starts_with(self.agent.name().as_bytes()))
            || self
                .chosen
                .get_or_init(chosen)
                .as_ref()
                .is_some_and(|it| it.as_encoded_bytes() == name)
    }

    fn companions(&self) -> &'static [&'static str] {
        sqlite::COMPANIONS
    }

    fn sessions(&self, path: &Path, only: Option<&str>) -> io::Result<Vec<(String, Revision)>> {
        sqlite::read(path, |database| {
            let has_counter = database.has_table("event_sequence")?;
            let filter = if only.is_some() { "WHERE id = ?1" } else { "" };
            let mut sessions = BTreeMap::new();
            for schema in schemas(database)? {
                let Schema { sessions: table, .. } = schema;
                let (origin, progress) =
                    (self.origin(schema, database)?, schema.progress(has_counter));
                let sql = format!(
                    "SELECT id, time_updated / 1000, concat_ws(char(0), '{table}', parent_id, {origin},
                        directory, title, time_created, time_updated, {progress})
                    FROM {table} AS s {filter}"
                );
                database.query(&sql, only.as_slice(), &mut |row| {
                    sessions.entry(row[0].to_string()).or_insert_with(|| Revision {
                        version: xxh3_64(row[2].as_bytes()),
                        modified: row[1].parse().unwrap_or_default(),
                    });
                })?;
            }
            Ok(sessions.into_iter().collect())
        })
    }

    fn render(&self, path: &Path, id: &str) -> io::Result<Option<Vec<u8>>> {
        sqlite::read(path, |database| {
            for schema in schemas(database)? {
                let mut lines = String::new();
                let header = header(self.agent, self.origin(schema, database)?);
                let sql = format!("SELECT {header} FROM {} WHERE id = ?1", schema.sessions);
                database.query(&sql, &[id], &mut |row| lines.extend([&row[0], "\n"]))?;
                if lines.is_empty() {
                    continue;
                }
                database.query(schema.records, &[id], &mut |row| {
                    let start = row[0].strip_suffix('}').unwrap_or_default();
                    // In JSON, a line break can only be white space.
                    lines.extend([start, ",\"data\":", &row[1].replace('\n', " "), "}\n"]);
                })?;
                return Ok(Some(lines.into_bytes()));
            }
            Ok(None)
        })
    }
}

/// The schemas that a database has: at least one.
fn schemas(database: &dyn ReadTransaction) -> io::Result<Vec<&'static Schema>> {
    let mut present = Vec::new();
    for schema in &SCHEMAS {
        present.extend(database.has_table(schema.sessions)?.then_some(schema));
    }
    // Release 2.2 makes this table and leaves it empty. One that fills it has text that is not read.
    let is_newer =
        database.has_table("session_part")? && database.finds("SELECT 1 FROM session_part", &[])?;
    if present.is_empty() || is_newer {
        return Err(io::Error::other("its schema is not that of any known version of OpenCode"));
    }
    Ok(present)
}

/// An expression for a session's first line.
fn header(agent: Agent, origin: &str) -> String {
    let by = if agent == Agent::OpenCode { String::new() } else { format!(", 'by', '{agent}'") };
    format!(
        "json_object('opencode', 'session', 'id', id, 'parent', parent_id, 'origin', {origin},
            'directory', directory, 'title', title, 'created', time_created{by})"
    )
}

impl Schema {
    /// An expression that changes whenever a record of the session `s` does.
    ///
    /// OpenCode counts each session's changes. For a session from before it did, the rows are
    /// summed up, since their latest time alone would not show a deletion.
    fn progress(&self, has_counter: bool) -> String {
        let sum_up = |table| {
            format!(
                "(SELECT json_array(count(*), sum(time_updated), sum(octet_length(data)))
                FROM {table} WHERE session_id = s.id)"
            )
        };
        let sums = self.tables.iter().map(sum_up).collect::<Vec<_>>().join(" || ");
        if has_counter {
            format!("coalesce((SELECT seq FROM event_sequence WHERE aggregate_id = s.id), {sums})")
        } else {
            sums
        }
    }
}
