//! What a transcript holds, however its bytes are laid out.

use std::{
    io::{self, BufRead, BufReader},
    path::Path,
};

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use sidx_transcript::{Body, CallStatus, Event, Timestamp, discover, file, for_each_event};
use xxhash_rust::xxh3::xxh3_64;

/// A transcript's events, with what its side files add to them.
#[derive(Debug)]
pub(crate) struct Contents {
    /// How often it has each event, by kind, time and a hash of its text. Ids are left out, since
    /// an agent that converts a file may issue new ones.
    events: HashMap<(u8, Option<Timestamp>, u64), u32>,
    /// Hashes of what is worth keeping and is no event: attachments, and lines that are not JSON.
    extras: HashSet<u64>,
    title: Option<String>,
    folder: Option<String>,
}

impl Contents {
    /// It is an error if the transcript or a side file cannot be read to its end.
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        let mut events = HashMap::default();
        let header = for_each_event(path, |event, _| {
            if let Some((kind, hash)) = fingerprint(&event) {
                *events.entry((kind, event.timestamp, hash)).or_default() += 1;
            }
        })?;
        Ok(Self {
            events,
            extras: extras(path)?,
            title: header.title().map(str::to_owned),
            folder: header.cwd,
        })
    }

    /// Whether nothing would be lost if this took the place of `other`.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        (other.title.is_none() || self.title == other.title)
            && (other.folder.is_none() || self.folder == other.folder)
            && self.extras.is_superset(&other.extras)
            && other.events.iter().all(|(event, count)| self.events.get(event) >= Some(count))
    }
}

/// The members in which agents keep an image or a document, as base64 or as a data URL.
const ATTACHMENTS: [&str; 4] = ["data", "base64", "image_url", "url"];

fn extras(path: &Path) -> io::Result<HashSet<u64>> {
    fn attachments(value: &Value, hashes: &mut HashSet<u64>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| attachments(item, hashes)),
            Value::Object(members) => {
                let payloads = ATTACHMENTS.iter().filter_map(|&name| members.get(name)?.as_str());
                hashes.extend(payloads.map(|payload| xxh3_64(payload.as_bytes())));
                members.values().for_each(|member| attachments(member, hashes));
            }
            _ => {}
        }
    }
    // JSON has no NUL, so a document is one record.
    let separator = if discover::is_document(path) { b'\0' } else { b'\n' };
    let mut hashes = HashSet::default();
    for record in BufReader::new(file::open(path)?).split(separator) {
        let record = record?;
        match serde_json::from_slice(&record) {
            Ok(value) => attachments(&value, &mut hashes),
            Err(_) if record.trim_ascii().is_empty() => {}
            Err(_) => hashes.extend([xxh3_64(record.trim_ascii())]),
        }
    }
    Ok(hashes)
}

fn fingerprint(event: &Event<'_>) -> Option<(u8, u64)> {
    let hash = |text: &str| xxh3_64(text.as_bytes());
    Some(match &event.body {
        Body::User(message) => (0, hash(&message.text)),
        Body::Reply(text) => (1, hash(text)),
        Body::Thinking(text) => (2, hash(text)),
        Body::Summary(text) => (3, hash(text)),
        Body::Mention { path, .. } => (4, hash(path)),
        Body::Call(call) => (5, hash(&call.name) ^ hash(&call.input.flattened())),
        // An agent that rewrites its file fills this in once the call has ended.
        Body::Result(result) if result.status == CallStatus::Running && result.text.is_empty() => {
            return None;
        }
        Body::Result(result) => (6, hash(&result.text)),
        _ => return None,
    })
}
