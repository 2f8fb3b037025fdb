//! `history.jsonl`, in which Claude Code and Codex list every prompt for the up arrow. It outlives
//! their transcripts, and is read as a container with a member for each session.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use memchr::memmem::FinderRev;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::context::Context;
use crate::{
    disk::MAX_LINE_BYTES,
    event::form::Form,
    json::Json,
    layout::{Layout, Revision},
    time::Timestamp,
};

pub(super) const FILE_NAME: &str = "history.jsonl";

/// Gives the event of one line.
pub(super) fn read<'a>(
    session: &str,
    millis: Option<i64>,
    text: Cow<'a, str>,
    cx: &mut Context<'_, 'a>,
) {
    session.clone_into(&mut cx.header().id);
    cx.header().form = Form::Prompts;
    cx.begin(None, millis.and_then(Timestamp::from_millis));
    cx.user(text);
}

pub(super) struct PromptList;

/// Where one session's lines are.
#[derive(Default)]
struct Lines {
    places: Vec<Range<u64>>,
    hash: u64,
}

/// The lines of one state of a list, by session. One that names none, as Claude Code's did not
/// until late 2025, is left out: no transcript could replace it, and no `forget` remove it.
struct Contents {
    path: PathBuf,
    state: (u64, SystemTime),
    sessions: BTreeMap<String, Lines>,
}

/// The lists that were last read. Without these, reading each session would take the whole file.
static RECENT: Mutex<Vec<Arc<Contents>>> = Mutex::new(Vec::new());
const MAX_RECENT: usize = 4;

fn state_of(path: &Path) -> io::Result<(u64, SystemTime)> {
    let meta = fs::metadata(path)?;
    Ok((meta.len(), meta.modified()?))
}

impl Contents {
    fn read(path: &Path) -> io::Result<Arc<Self>> {
        let mut contents =
            Self { path: path.to_owned(), state: state_of(path)?, sessions: BTreeMap::new() };
        let keys = [&b"\"sessionId\""[..], b"\"session_id\""].map(FinderRev::new);
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let (mut line, mut start) = (Vec::new(), 0);
        while let len @ 1.. =
            file.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)?
        {
            // This runs after every prompt, so the line is not parsed. Inside a string, the key's
            // closing quote would be escaped.
            let id = keys.iter().find_map(|key| {
                let after = &line[key.rfind(&line)? + key.needle().len()..];
                let value = after
                    .trim_ascii_start()
                    .strip_prefix(b":")?
                    .trim_ascii_start()
                    .strip_prefix(b"\"")?;
                str::from_utf8(&value[..memchr::memchr(b'"', value)?]).ok()
            });
            if let Some(id) = id.filter(|id| !id.is_empty()) {
                let lines = contents.sessions.entry(id.to_owned()).or_default();
                lines.places.push(start..start + len as u64);
                lines.hash = xxh3_64_with_seed(&line, lines.hash);
            }
            start += len as u64;
            line.clear();
        }
        let contents = Arc::new(contents);
        let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        recent.retain(|other| other.path != path);
        recent.truncate(MAX_RECENT - 1);
        recent.insert(0, contents.clone());
        Ok(contents)
    }

    fn recall(path: &Path) -> io::Result<Arc<Self>> {
        let state = state_of(path)?;
        let recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent.iter().find(|it| it.path == path && it.state == state).cloned();
        drop(recent);
        known.map_or_else(|| Self::read(path), Ok)
    }
}

impl Layout for PromptList {
    fn is_named(&self, name: &[u8]) -> bool {
        name == FILE_NAME.as_bytes()
    }

    fn companions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sessions(&self, path: &Path, only: Option<&str>) -> io::Result<Vec<(String, Revision)>> {
        let describe = |(id, lines): (&String, &Lines)| {
            // Lines have times, but only parsing would tell them, so a part of the hash stands in.
            (id.clone(), Revision { version: lines.hash, modified: (lines.hash >> 40) as u32 })
        };
        Ok(match only {
            Some(id) => Contents::recall(path)?
                .sessions
                .get_key_value(id)
                .map(describe)
                .into_iter()
                .collect(),
            None => Contents::read(path)?.sessions.iter().map(describe).collect(),
        })
    }

    fn render(&self, path: &Path, id: &str) -> io::Result<Option<Vec<u8>>> {
        let contents = Contents::recall(path)?;
        let Some(lines) = contents.sessions.get(id) else { return Ok(None) };
        let (mut file, mut text, mut hash) = (File::open(path)?, Vec::new(), 0);
        for place in &lines.places {
            let start = text.len();
            file.seek(SeekFrom::Start(place.start))?;
            file.by_ref().take(place.end - place.start).read_to_end(&mut text)?;
            hash = xxh3_64_with_seed(&text[start..], hash);
        }
        if hash != lines.hash {
            return Err(io::Error::other("it was rewritten while it was read"));
        }
        // Someone who only started the agent and left it had no session.
        let is_bare_command = |line: &str| {
            let record = Json::parse(line).unwrap_or_default();
            let typed = record["display"].str().trim();
            typed.starts_with('/') && !typed.contains(char::is_whitespace)
        };
        let has_prompt = !String::from_utf8_lossy(&text).lines().all(is_bare_command);
        Ok(Some(if has_prompt { text } else { Vec::new() }))
    }
}
