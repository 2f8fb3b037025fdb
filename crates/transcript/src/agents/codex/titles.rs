//! A side file that lists the titles of many sessions, a line for each, as Codex keeps one.

use std::path::Path;

use crate::{agent::Agent, disk, json::Json};

/// The agent whose sessions are listed.
pub const AGENT: Agent = Agent::Codex;

pub(super) const FILE_NAME: &str = "session_index.jsonl";

/// Whether the file at `path`, which may be compressed, is a list of titles.
pub fn is_list(path: &Path) -> bool {
    disk::compressed(path).file_name() == disk::compressed(FILE_NAME.as_ref()).file_name()
}

/// The session's id and the title that a line gives. Of two lines for one id, the later holds.
pub fn parse_line(line: &str) -> Option<(String, String)> {
    let record = Json::parse(line)?;
    Some((record["id"].filled()?.to_owned(), record["thread_name"].filled()?.to_owned()))
}
