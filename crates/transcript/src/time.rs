use std::{fmt, str::FromStr, time::SystemTime};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sidx_secrets::textless;

use crate::json::Json;

/// An instant, to the millisecond. It prints and parses as RFC 3339, and always prints in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The instant `millis` after the Unix epoch, if it falls in the years 0 to 9999.
    pub fn from_millis(millis: i64) -> Option<Self> {
        (-62_167_219_200_000..253_402_000_000_000).contains(&millis).then_some(Self(millis))
    }

    /// Milliseconds since the Unix epoch.
    pub fn millis(self) -> i64 {
        self.0
    }

    /// Reads a field that agents write as RFC 3339 or as epoch milliseconds.
    pub(crate) fn from_json(value: &Json<'_>) -> Option<Self> {
        match value.as_str() {
            Some(text) => text.parse().ok(),
            None => Self::from_millis(value.as_i64()?),
        }
    }
}

textless!(Timestamp);

/// The text or instant given is not a valid [`Timestamp`].
#[derive(Debug, thiserror::Error)]
#[error("expected an RFC 3339 time in the years 0 to 9999")]
#[non_exhaustive]
pub struct InvalidTimestamp(#[source] Option<jiff::Error>);

impl TryFrom<jiff::Timestamp> for Timestamp {
    type Error = InvalidTimestamp;

    fn try_from(instant: jiff::Timestamp) -> Result<Self, InvalidTimestamp> {
        Self::from_millis(instant.as_millisecond()).ok_or(InvalidTimestamp(None))
    }
}

impl TryFrom<SystemTime> for Timestamp {
    type Error = InvalidTimestamp;

    fn try_from(time: SystemTime) -> Result<Self, InvalidTimestamp> {
        jiff::Timestamp::try_from(time).map_err(|error| InvalidTimestamp(Some(error)))?.try_into()
    }
}

impl From<Timestamp> for jiff::Timestamp {
    fn from(time: Timestamp) -> Self {
        Self::from_millisecond(time.0).expect("jiff's range includes the years 0 to 9999")
    }
}

/// This can fail, since not every system's clock goes back to the year 0.
impl TryFrom<Timestamp> for SystemTime {
    type Error = InvalidTimestamp;

    fn try_from(time: Timestamp) -> Result<Self, InvalidTimestamp> {
        jiff::Timestamp::from(time).try_into().map_err(|error| InvalidTimestamp(Some(error)))
    }
}

impl FromStr for Timestamp {
    type Err = InvalidTimestamp;

    fn from_str(text: &str) -> Result<Self, InvalidTimestamp> {
        text.parse::<jiff::Timestamp>().map_err(|error| InvalidTimestamp(Some(error)))?.try_into()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", jiff::Timestamp::from(*self))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            Self::from_millis(i64::deserialize(deserializer)?)
                .ok_or_else(|| de::Error::custom("year out of range"))
        }
    }
}
