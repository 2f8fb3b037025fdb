//! Naming an event, and finding it again.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sidx_secrets::textless;
use xxhash_rust::xxh3::xxh3_64;

/// Where an event is in its file, so that it can be read again without the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The offset of the event's line, in uncompressed bytes.
    pub offset: u64,
    /// The event's index among the events of that line.
    pub nth: u32,
}

/// A 48-bit hash of an event's native id, or else of its content and what came before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(u64);

impl EventId {
    /// The id with the low 48 bits of `bits`.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits & ((1 << 48) - 1))
    }

    /// The id as a number.
    pub fn bits(self) -> u64 {
        self.0
    }
}

/// A short name for one event of one session, such as `9c41e7:03b2a6d1f54e`. It survives appends
/// and rebuilds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventRef {
    session: u32,
    event: EventId,
}

impl EventRef {
    /// Names `event` in the session `session_id`.
    pub fn new(session_id: &str, event: EventId) -> Self {
        Self { session: (xxh3_64(session_id.as_bytes()) >> 40) as u32, event }
    }

    /// The event's id.
    pub fn event(self) -> EventId {
        self.event
    }

    /// Whether this ref could name an event of the session `session_id`. It holds only a 24-bit
    /// hash of the id, so another session may match by chance.
    pub fn may_be_in(self, session_id: &str) -> bool {
        self == Self::new(session_id, self.event)
    }
}

impl fmt::Display for EventRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:06x}:{:012x}", self.session, self.event.0)
    }
}

impl Serialize for EventRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The text given is not an [`EventRef`].
#[derive(Debug, thiserror::Error)]
#[error("expected a ref such as 9c41e7:03b2a6d1f54e")]
#[non_exhaustive]
pub struct InvalidRef;

impl FromStr for EventRef {
    type Err = InvalidRef;

    fn from_str(text: &str) -> Result<Self, InvalidRef> {
        let parts = text.split_once(':').filter(|(a, b)| a.len() == 6 && b.len() == 12);
        let (session, event) = parts.ok_or(InvalidRef)?;
        Ok(Self {
            session: u32::from_str_radix(session, 16).map_err(|_| InvalidRef)?,
            event: EventId(u64::from_str_radix(event, 16).map_err(|_| InvalidRef)?),
        })
    }
}

impl<'de> Deserialize<'de> for EventRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

textless!(EventId, EventRef);
