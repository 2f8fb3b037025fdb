//! The conditions that pick sessions, and the times that they are given in.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use sidx_transcript::{Agent, Timestamp};

use crate::error::{Error, Result};

request! {
    /// Which sessions a query looks at. A session passes if it meets every condition that is set.
    #[derive(Default)]
    pub struct Filter {
        /// Only sessions of these agents.
        #[serde(rename = "agent", deserialize_with = "one_or_many")]
        #[cfg_attr(feature = "schema", schemars(with = "Vec<Agent>"))]
        #[setters(into)]
        pub agents: Vec<Agent>,
        /// Only sessions whose working directory is this absolute folder, or is inside it.
        #[setters(into)]
        pub cwd: Option<String>,
        /// Only sessions that worked in the Git repository that contains this folder, in any of its
        /// worktrees or clones.
        #[setters(into)]
        pub here: Option<PathBuf>,
        /// Only sessions that were on this git branch at some time.
        #[setters(into)]
        pub branch: Option<String>,
        /// Only sessions that used a model with this in its name, in any case.
        #[setters(into)]
        pub model: Option<String>,
        /// Only sessions that were active at or after this time. In JSON it is 3d, yesterday,
        /// 2026-03-11, RFC 3339 or epoch milliseconds.
        #[serde(deserialize_with = "since")]
        #[cfg_attr(feature = "schema", schemars(with = "String", extend("type" = ["string", "integer"])))]
        pub since: Option<Timestamp>,
        /// Only sessions that were active at or before this time; with `since`, between the two.
        #[serde(deserialize_with = "until")]
        #[cfg_attr(feature = "schema", schemars(with = "String", extend("type" = ["string", "integer"])))]
        pub until: Option<Timestamp>,
        /// Sessions to leave out with their sub-agents, such as the caller's own. Each is a key, an
        /// id or a prefix of an id.
        #[setters(into)]
        pub exclude_sessions: Vec<String>,
        /// Leave out scripted runs and warm-ups.
        pub skip_automated: bool,
        /// Whether sub-agents' sessions are folded under their parent, listed apart or skipped.
        pub children: Children,
    }
}

/// How a query treats sub-agents' sessions.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Children {
    /// A sub-agent's work shows under its topmost ancestor, marked by `via`. One whose parent is
    /// gone is listed by itself.
    #[default]
    Fold,
    /// Sub-agents are listed as sessions of their own.
    List,
    /// Sub-agents are left out.
    Skip,
}

/// Parses the start of a time range: `3d`, `yesterday`, `2026-03-11` in local time, or RFC 3339.
pub fn parse_since(text: &str) -> Result<Timestamp> {
    parse_time(text, jiff::civil::Time::MIN)
}

/// Like [`parse_since`], but a day stands for its last moment.
pub fn parse_until(text: &str) -> Result<Timestamp> {
    parse_time(text, jiff::civil::Time::MAX)
}

fn parse_time(text: &str, time_of_day: jiff::civil::Time) -> Result<Timestamp> {
    if let Ok(instant) = text.parse() {
        return Ok(instant);
    }
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
    let local = |time: jiff::civil::DateTime| {
        Some(time.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    let day = match text {
        "today" => Some(now.date()),
        "yesterday" => now.date().yesterday().ok(),
        _ => text.parse().ok().filter(|_| text.len() == "2026-03-11".len()),
    };
    let instant = match (day, text.parse::<jiff::Span>()) {
        (Some(day), _) => local(day.to_datetime(time_of_day)),
        (None, Ok(span)) => now.checked_sub(span.abs()).ok().map(|time| time.timestamp()),
        (None, Err(_)) => text.parse().ok().and_then(local),
    };
    instant.and_then(|instant| Timestamp::from_millis(instant.as_millisecond())).ok_or_else(|| {
        Error::invalid(format!(
            "{text:?} is no time; try 3d, 12h, yesterday, 2026-03-11 or 2026-03-11T09:30:00Z"
        ))
    })
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Agent>, D::Error> {
    // Parsing the names afterwards gives an error that lists the agents.
    let names = match OneOrMany::deserialize(from)? {
        OneOrMany::One(name) => vec![name],
        OneOrMany::Many(names) => names,
    };
    names.iter().map(|name| name.parse().map_err(D::Error::custom)).collect()
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a time must be text or epoch milliseconds")]
enum Time {
    /// A time such as 3d, yesterday, 2026-03-11 or RFC 3339.
    Text(String),
    /// Milliseconds since the Unix epoch.
    Millis(i64),
}

impl Time {
    fn read<'de, D: Deserializer<'de>>(
        from: D,
        parse: fn(&str) -> Result<Timestamp>,
    ) -> Result<Option<Timestamp>, D::Error> {
        let read = |time| match time {
            Self::Text(text) => parse(&text),
            Self::Millis(millis) => Timestamp::from_millis(millis)
                .ok_or_else(|| Error::invalid("the time is out of range")),
        };
        Option::deserialize(from)?.map(read).transpose().map_err(D::Error::custom)
    }
}

fn since<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    Time::read(from, parse_since)
}

fn until<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    Time::read(from, parse_until)
}
