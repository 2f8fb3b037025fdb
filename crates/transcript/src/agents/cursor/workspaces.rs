//! Finds the folder of an editor's chat, which each version of Cursor records in another place.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

/// The name of the editor's database, and of each workspace's.
pub(super) const FILE_NAME: &str = "state.vscdb";

use foldhash::HashMap;

use crate::{
    agents::editors::{path_of, workspace_folder},
    json::Json,
    layout::sqlite::{self, ReadTransaction},
    side,
};

/// How long the workspaces' lists of chats are trusted to lack a chat. Reading them takes every
/// workspace's database, which is too much to do for each chat of a build.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn folder_of(
    database: &dyn ReadTransaction,
    path: &Path,
    id: &str,
    chat: &Json<'_>,
    messages: &[String],
) -> io::Result<Option<String>> {
    let storage = path.parent().and_then(Path::parent).unwrap_or(path).join("workspaceStorage");
    let stated = |chat: &Json<'_>| {
        let workspace = &chat["workspaceIdentifier"];
        let hash = workspace["id"].filled().filter(|id| id.chars().all(char::is_alphanumeric));
        path_of(&workspace["uri"]).or_else(|| folder_at(&storage.join(hash?)))
    };
    if let Some(folder) = stated(chat) {
        return Ok(Some(folder));
    }
    let head = match database.has_table("composerHeaders")? {
        true => database.first("SELECT value FROM composerHeaders WHERE composerId = ?1", &[id])?,
        false => None,
    };
    let in_message = || {
        let mut naming =
            messages.iter().filter(|message| message.contains("\"workspaceUris\":[\""));
        naming.find_map(|message| path_of(Json::parse(message)?["workspaceUris"].items().first()?))
    };
    let folder = head.and_then(|head| stated(&Json::parse(&head)?)).or_else(in_message);
    if let Some(folder) = folder.or_else(|| listed_in(&storage, id)) {
        return Ok(Some(folder));
    }
    let sql = "SELECT value FROM cursorDiskKV WHERE key >= ?1 || ':' AND key < ?1 || ';' AND instr(value, 'absPath')";
    let context =
        database.first(sql, &[&format!("messageRequestContext:{id}")])?.unwrap_or_default();
    let layouts = Json::parse(&context).unwrap_or_default().take("projectLayouts").into_items();
    let layout = layouts.into_iter().next().unwrap_or_default().unwrapped();
    Ok(layout["listDirV2Result"]["directoryTreeRoot"]["absPath"].filled().map(str::to_owned))
}

fn folder_at(workspace: &Path) -> Option<String> {
    workspace_folder(&side::read(&workspace.join("workspace.json")).ok()?)
}

/// The folder of the workspace whose own database lists the chat, as it did before Cursor 3.
fn listed_in(storage: &Path, id: &str) -> Option<String> {
    struct Lists {
        storage: PathBuf,
        read_at: Instant,
        folders: HashMap<String, String>,
    }
    static LAST: Mutex<Option<Lists>> = Mutex::new(None);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    last.take_if(|it| {
        it.storage != storage || (!it.folders.contains_key(id) && it.read_at.elapsed() > PATIENCE)
    });
    let lists = last.get_or_insert_with(|| {
        let workspaces = fs::read_dir(storage).into_iter().flatten().flatten();
        let folders = workspaces.filter_map(|entry| chats_of(&entry.path())).flatten().collect();
        Lists { storage: storage.to_owned(), read_at: Instant::now(), folders }
    });
    lists.folders.get(id).cloned()
}

/// Each chat of one workspace, with that workspace's folder.
fn chats_of(workspace: &Path) -> Option<Vec<(String, String)>> {
    let folder = folder_at(workspace)?;
    // The table has credentials too, under other keys.
    let sql = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'";
    let text =
        sqlite::read(&workspace.join(FILE_NAME), |database| database.first(sql, &[])).ok()??;
    let list = Json::parse(&text)?;
    let listed = list["allComposers"].items().iter().map(|chat| &chat["composerId"]);
    let ids = listed.chain(list["selectedComposerIds"].items()).filter_map(Json::filled);
    Some(ids.map(|id| (id.to_owned(), folder.clone())).collect())
}
