//! What a transcript holds, however its bytes are laid out.

use std::{io, path::Path};

use foldhash::HashMap;
use sidx_transcript::{Body, CallStatus, Event, Timestamp, for_each_event};
use xxhash_rust::xxh3::xxh3_64;

/// A transcript's events, with what its side files add to them.
#[derive(Debug)]
pub(crate) struct Contents {
    /// How often it has each event, by kind, time and a hash of its text. Ids are left out, since
    /// an agent that converts a file may issue new ones.
    events: HashMap<(u8, Option<Timestamp>, u64), u32>,
    has_title: bool,
    has_folder: bool,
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
        Ok(Self { events, has_title: header.title().is_some(), has_folder: header.cwd.is_some() })
    }

    /// Whether nothing would be lost if this took the place of `other`.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        self.has_title >= other.has_title
            && self.has_folder >= other.has_folder
            && other.events.iter().all(|(event, count)| self.events.get(event) >= Some(count))
    }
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
