//! VS Code and its forks, in whose folders several agents keep their history.

use std::{env, path::PathBuf};

use percent_encoding::percent_decode_str;

use super::profile::{application_folder, variable};
use crate::{json::Json, paths};

const FORKS: &[&str] = &[
    "Code - Insiders",
    "Code - OSS",
    "VSCodium",
    "Cursor",
    "Windsurf",
    "Antigravity",
    "Kiro",
    "Positron",
    "Trae",
];

/// Where an editor keeps its data on a remote host or in a sandbox, from the home folder.
const ELSEWHERE: &[&str] = &[
    ".vscode-server/data",
    ".vscode-server-insiders/data",
    ".vscode-remote/data",
    ".cursor-server/data",
    ".local/share/code-server",
    ".var/app/com.visualstudio.code/config/Code",
];

/// The `User` folder of VS Code, and then that of each other editor which this machine has.
///
/// Every query looks at every root, so those of editors that are not installed are left out.
pub(super) fn user_folders() -> Vec<PathBuf> {
    let applications = variable("VSCODE_APPDATA").or_else(application_folder);
    let usual = applications.iter().map(|folder| folder.join("Code"));
    let forks = applications.iter().flat_map(|folder| FORKS.iter().map(|name| folder.join(name)));
    let home = env::home_dir();
    let elsewhere = home.iter().flat_map(|home| ELSEWHERE.iter().map(|inner| home.join(inner)));
    let portable = variable("VSCODE_PORTABLE").map(|folder| folder.join("user-data"));
    let others = forks.chain(elsewhere).chain(portable).filter(|folder| folder.is_dir());
    usual.chain(others).map(|folder| folder.join("User")).collect()
}

/// The path that a URI has on its own host, such as `c:/app` for `file:///c%3A/app`.
///
/// The URI is text, or an object as the editor writes one. That has an `fsPath` too, but in the
/// style of the system that shows the window, which may not be the file's.
pub(super) fn path_of(uri: &Json<'_>) -> Option<String> {
    let (scheme, host, path) = match uri.as_str() {
        Some(text) => {
            let (scheme, rest) = text.split_once("://")?;
            let (host, path) = rest.split_at(rest.find('/')?);
            (scheme, host, percent_decode_str(path).decode_utf8_lossy())
        }
        None => {
            let path = uri["path"].filled().or(uri["fsPath"].filled())?;
            (uri["scheme"].str(), uri["authority"].str(), path.into())
        }
    };
    Some(match path.strip_prefix('/') {
        _ if scheme == "file" && !host.is_empty() => format!("//{host}{path}"),
        Some(on_drive) if paths::is_windows(on_drive) => on_drive.to_owned(),
        _ => path.into_owned(),
    })
}

/// The folder that the text of a `workspace.json` names. For a workspace of several folders, it is
/// the one in which that was saved.
pub(super) fn workspace_folder(text: &str) -> Option<String> {
    let workspace = Json::parse(text)?;
    path_of(&workspace["folder"]).or_else(|| {
        let file = path_of(&workspace["workspace"])?;
        Some(file.strip_suffix(".code-workspace")?.rsplit_once('/')?.0.to_owned())
    })
}
