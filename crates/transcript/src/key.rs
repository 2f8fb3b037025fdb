//! What tells one session from every other.

use std::{fmt, str::FromStr};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sidx_secrets::textless;

use crate::agent::Agent;

/// Ids come from transcripts and could hold anything, so these characters are percent-encoded.
const RESERVED: &AsciiSet = &CONTROLS.add(b'/').add(b'%').add(b' ');

/// Names one session. Its id alone may not: two agents can use the same one, and a sub-agent's is
/// unique only under its parent.
///
/// As text it is `AGENT/ID`, or `AGENT/PARENT/ID` for a sub-agent, and every query that takes a
/// session takes that.
///
/// ```
/// use sidx_transcript::{Agent, SessionKey};
///
/// let key: SessionKey = "claude/3f2a9c10/a71c04e9".parse()?;
/// assert_eq!((key.agent(), key.parent(), key.id()), (Agent::Claude, Some("3f2a9c10"), "a71c04e9"));
/// assert_eq!(SessionKey::new(Agent::Pi, None, "a/b").as_str(), "pi/a%2Fb");
/// # Ok::<(), sidx_transcript::InvalidKey>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionKey {
    id: String,
    agent: Agent,
    parent: Option<String>,
    text: String,
}

/// A [`SessionKey`] that borrows its parts. Keys are ordered by their ids first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyRef<'a> {
    /// The agent's own id for the session.
    pub id: &'a str,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// For a sub-agent, the id of the session that it works for.
    pub parent: Option<&'a str>,
}

impl SessionKey {
    /// The key of the session `id`, which is a sub-agent's if it has a `parent`.
    pub fn new(agent: Agent, parent: Option<&str>, id: &str) -> Self {
        let mut text = agent.name().to_owned();
        for part in parent.into_iter().chain([id]) {
            text.push('/');
            text.extend(utf8_percent_encode(part, RESERVED));
        }
        Self { id: id.to_owned(), agent, parent: parent.map(str::to_owned), text }
    }

    /// The agent that wrote the session.
    pub fn agent(&self) -> Agent {
        self.agent
    }

    /// For a sub-agent, the id of the session that it works for.
    pub fn parent(&self) -> Option<&str> {
        self.parent.as_deref()
    }

    /// The agent's own id for the session.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The key as text.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl<'a> From<&'a SessionKey> for KeyRef<'a> {
    fn from(key: &'a SessionKey) -> Self {
        Self { id: &key.id, agent: key.agent, parent: key.parent() }
    }
}

impl From<KeyRef<'_>> for SessionKey {
    fn from(key: KeyRef<'_>) -> Self {
        Self::new(key.agent, key.parent, key.id)
    }
}

impl AsRef<str> for SessionKey {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for SessionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// The text given is not a [`SessionKey`].
#[derive(Debug, thiserror::Error)]
#[error("expected a session's key, such as claude/ID or claude/PARENT/ID")]
#[non_exhaustive]
pub struct InvalidKey;

impl FromStr for SessionKey {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let parts: Vec<_> =
            text.split('/').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
        let (agent, parent, id) = match &parts[..] {
            [agent, id] => (agent, None, id),
            [agent, parent, id] => (agent, Some(&**parent), id),
            _ => return Err(InvalidKey),
        };
        Ok(Self::new(agent.parse().map_err(|_| InvalidKey)?, parent, id))
    }
}

impl Serialize for SessionKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for SessionKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

textless!(SessionKey);
