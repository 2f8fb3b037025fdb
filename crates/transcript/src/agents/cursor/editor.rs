//! The editor's database, and the lines that a chat's rows become.
//!
//! ```text
//! {"cursor":"chat","id":"c1","parent":null,"folder":"/app","title":"Hi","created":1,"updated":2,"model":"gpt-5"}
//! {"cursor":"bubble","before":null,"after":null,"data":{"type":1,"text":"Hello"}}
//! ```
//!
//! `data` is a message as it is, and `before` and `after` are the file that it edited. A chat's own
//! row has encryption keys, so only these members of it are taken.

use std::{collections::BTreeMap, io, path::Path};

use foldhash::{HashMap, HashSet};
use serde_json::json;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    schema::is_cursors,
    workspaces::{self, FILE_NAME},
};
use crate::{
    json::Json,
    layout::{
        Layout, Revision,
        sqlite::{self, ReadTransaction},
    },
};

const TABLE: &str = "cursorDiskKV";

/// The row of each chat, and its length, which costs no reading of its text.
const CHATS: &str = "
    SELECT substr(key, 14), rowid, octet_length(value) FROM cursorDiskKV
    WHERE key >= 'composerData:' || ?1 AND key < 'composerData' || ?2";

/// Cursor changes a message in place while it streams or awaits approval, and may leave the chat's
/// row as it is. There can be millions of messages, so only the newest are watched for that. The
/// bound moves in steps, since a chat is read again when it passes.
const NEWEST_MESSAGES: &str = "
    SELECT substr(key, 10), octet_length(value) FROM cursorDiskKV
    WHERE rowid >= ((SELECT max(rowid) FROM cursorDiskKV) / 512 - 1) * 512 AND +key GLOB 'bubbleId:*'";

pub(super) struct Database;

impl Layout for Database {
    fn is_named(&self, name: &[u8]) -> bool {
        name == FILE_NAME.as_bytes()
    }

    fn companions(&self) -> &'static [&'static str] {
        sqlite::COMPANIONS
    }

    fn sessions(&self, path: &Path, only: Option<&str>) -> io::Result<Vec<(String, Revision)>> {
        sqlite::read(path, |database| {
            let mut chats = BTreeMap::new();
            if !is_cursors(database, path, TABLE)? {
                return Ok(Vec::new());
            }
            let end = only.map_or(";".to_owned(), |id| format!(":{id}\u{1}"));
            database.query(CHATS, &[only.unwrap_or_default(), &end], &mut |row| {
                // Rows are numbered as they are made, which is enough to put recent work first.
                let revision = Revision {
                    version: xxh3_64(row[2].as_bytes()),
                    modified: row[1].parse().unwrap_or_default(),
                };
                chats.insert(row[0].to_string(), revision);
            })?;
            let mut active = HashSet::default();
            let mut mix = |id: &str, text: &str| {
                if let Some(Revision { version, .. }) = chats.get_mut(id) {
                    *version = xxh3_64_with_seed(text.as_bytes(), *version);
                }
            };
            database.query(NEWEST_MESSAGES, &[], &mut |row| {
                let id = row[0].split(':').next().unwrap_or_default();
                mix(id, &row[1]);
                if !active.contains(id) && only.is_none_or(|only| only == id) {
                    active.insert(id.to_owned());
                }
            })?;
            for id in active {
                mix(&id, &value(database, &format!("composerData:{id}"))?.unwrap_or_default());
            }
            Ok(chats.into_iter().collect())
        })
    }

    fn render(&self, path: &Path, id: &str) -> io::Result<Option<Vec<u8>>> {
        sqlite::read(path, |database| {
            let Some(text) = value(database, &format!("composerData:{id}"))? else {
                return Ok(None);
            };
            // Cursor leaves `NULL` in the rows of some chats that it deleted.
            let chat = Json::parse(if text.is_empty() { "null" } else { &text })
                .ok_or_else(|| io::Error::other("its row is not JSON"))?;
            let messages = messages(database, id, &chat)?;
            // An empty tab is no session.
            if messages.is_empty() {
                return Ok(Some(Vec::new()));
            }
            let child = &chat["subagentInfo"];
            let header = json!({
                "cursor": "chat",
                "id": id,
                "parent": child["parentComposerId"].filled(),
                "folder": workspaces::folder_of(database, path, id, &chat, &messages)?,
                "title": chat["name"].filled(),
                "created": chat["createdAt"],
                "updated": chat["lastUpdatedAt"],
                "model": chat["modelConfig"]["modelName"].filled(),
            });
            let mut lines = format!("{header}\n");
            for message in &messages {
                let [before, after] = edited_file(database, message)?.map(|text| json!(text));
                // In JSON, a line break can only be white space.
                let data = message.replace('\n', " ");
                lines += &format!(
                    "{{\"cursor\":\"bubble\",\"before\":{before},\"after\":{after},\"data\":{data}}}\n"
                );
            }
            Ok(Some(lines.into_bytes()))
        })
    }
}

fn value(database: &dyn ReadTransaction, key: &str) -> io::Result<Option<String>> {
    database.first("SELECT value FROM cursorDiskKV WHERE key = ?1", &[key])
}

/// A chat's messages in order. One that the chat no longer lists, since a prompt was edited, comes
/// after the listed one that was made before it.
fn messages(database: &dyn ReadTransaction, id: &str, chat: &Json<'_>) -> io::Result<Vec<String>> {
    let inline = chat["conversation"].items();
    if !inline.is_empty() {
        return inline.iter().map(|message| Ok(serde_json::to_string(message)?)).collect();
    }
    let headers = chat["fullConversationHeadersOnly"].items().iter();
    let places: HashMap<_, usize> =
        headers.map(|header| header["bubbleId"].str()).zip(1..).collect();
    let (mut messages, mut place) = (Vec::new(), 0);
    let sql = "
        SELECT substr(key, length(?1) + 2), value FROM cursorDiskKV
        WHERE key >= ?1 || ':' AND key < ?1 || ';' AND length(value) > 0 ORDER BY rowid";
    database.query(sql, &[&format!("bubbleId:{id}")], &mut |row| {
        place = places.get(&*row[0]).copied().unwrap_or(place);
        messages.push((place, row[1].to_string()));
    })?;
    messages.sort_by_key(|&(place, _)| place);
    Ok(messages.into_iter().map(|(_, message)| message).collect())
}

/// The file before and after an edit whose message names only the rows that hold them.
fn edited_file(database: &dyn ReadTransaction, message: &str) -> io::Result<[Option<String>; 2]> {
    if !message.contains("afterContentId") {
        return Ok([None, None]);
    }
    let result =
        Json::parse(message).unwrap_or_default().take("toolFormerData").take("result").unwrapped();
    let content =
        |key| match result[key].filled().filter(|row| row.starts_with("composer.content.")) {
            Some(row) => value(database, row),
            None => Ok(None),
        };
    Ok([content("beforeContentId")?, content("afterContentId")?])
}
