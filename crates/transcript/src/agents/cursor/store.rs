//! The store of one chat of `cursor-agent`, and the lines that it becomes.
//!
//! ```text
//! {"cursor":"chat","id":"c1","parent":null,"folder":"/app","title":"Hi","created":1,"model":"gpt-5"}
//! {"cursor":"message","data":{"role":"user","content":"Hello"}}
//! ```
//!
//! The store holds blobs by their SHA-256. Its root lists those that are the chat's messages.

use std::{io, path::Path};

use prost::Message;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::schema::is_cursors;
use crate::{
    agents::editors::path_of,
    disk::folder_name,
    json::Json,
    layout::{
        Layout, Revision,
        sqlite::{self, ReadTransaction},
    },
    side,
};

/// The fields that matter of `agent.v1.ConversationStateStructure`.
#[derive(Message)]
struct Root {
    /// The messages that the model still sees.
    #[prost(bytes = "vec", repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
    #[prost(string, repeated, tag = "9")]
    workspaces: Vec<String>,
    #[prost(bytes = "vec", repeated, tag = "13")]
    archives: Vec<Vec<u8>>,
}

/// The messages that one compaction took out.
#[derive(Message)]
struct Archive {
    #[prost(bytes = "vec", repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
}

pub(super) struct Store;

/// The chat's description, as JSON. `None` if the store has no chat yet.
fn description(database: &dyn ReadTransaction, path: &Path) -> io::Result<Option<String>> {
    match is_cursors(database, path, "blobs")? {
        true => {
            database.first("SELECT coalesce(unhex(value), value) FROM meta WHERE key = '0'", &[])
        }
        false => Ok(None),
    }
}

fn id_of<'j>(chat: &'j Json<'_>, path: &'j Path) -> &'j str {
    chat["agentId"].filled().or(folder_name(path, 1)).unwrap_or("chat")
}

fn parse(description: &str) -> io::Result<Json<'_>> {
    Json::parse(description)
        .ok_or_else(|| io::Error::other("its description of the chat is not JSON"))
}

impl Layout for Store {
    fn is_named(&self, name: &[u8]) -> bool {
        name == b"store.db"
    }

    fn companions(&self) -> &'static [&'static str] {
        sqlite::COMPANIONS
    }

    fn sessions(&self, path: &Path, only: Option<&str>) -> io::Result<Vec<(String, Revision)>> {
        let Some(text) = sqlite::read(path, |database| description(database, path))? else {
            return Ok(Vec::new());
        };
        let chat = parse(&text)?;
        // The description names the root, which changes with every message.
        let modified = (chat["createdAt"].as_i64().unwrap_or_default() / 1000) as u32;
        let session = (
            id_of(&chat, path).to_owned(),
            Revision { version: xxh3_64(text.as_bytes()), modified },
        );
        Ok(Some(session).filter(|(id, _)| only.is_none_or(|only| only == id)).into_iter().collect())
    }

    fn render(&self, path: &Path, id: &str) -> io::Result<Option<Vec<u8>>> {
        sqlite::read(path, |database| {
            let Some(text) = description(database, path)? else { return Ok(None) };
            let chat = parse(&text)?;
            let blob = |id: &[u8]| {
                let id: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
                blob_named(database, &id)
            };
            let root =
                chat["latestRootBlobId"].filled().map(|id| blob_named(database, id)).transpose()?;
            let root = Root::decode(&*root.unwrap_or_default())?;
            let mut ids = Vec::new();
            for archive in &root.archives {
                ids.extend(Archive::decode(&*blob(archive)?)?.messages);
            }
            ids.extend(root.messages);
            if ids.is_empty() {
                return Ok(Some(Vec::new()));
            }
            let meta = side::read(&path.with_file_name("meta.json")).unwrap_or_default();
            let folder = Json::parse(&meta).and_then(|meta| Some(meta["cwd"].filled()?.to_owned()));
            let header = json!({
                "cursor": "chat",
                "id": id,
                "parent": chat["subagentInfo"]["parentAgentId"].filled(),
                "folder": folder.or_else(|| path_of(&Json::Text(root.workspaces.first()?.into()))),
                "title": chat["name"].filled().filter(|&name| name != "New Agent"),
                "created": chat["createdAt"],
                "model": chat["lastUsedModel"].filled(),
            });
            let mut lines = format!("{header}\n");
            for id in ids {
                // In JSON, a line break can only be white space.
                let message = String::from_utf8_lossy(&blob(&id)?).replace('\n', " ");
                lines.extend(["{\"cursor\":\"message\",\"data\":", &message, "}\n"]);
            }
            Ok(Some(lines.into_bytes()))
        })
    }
}

fn blob_named(database: &dyn ReadTransaction, id: &str) -> io::Result<Vec<u8>> {
    let blob = database.first_bytes("SELECT data FROM blobs WHERE id = ?1", &[id])?;
    blob.ok_or_else(|| io::Error::other("a part of the chat is missing from its store"))
}
