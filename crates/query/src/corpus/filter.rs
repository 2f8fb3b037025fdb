//! The conditions that pick sessions.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use sidx_transcript::{Agent, Timestamp};

use super::times::{since, until};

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
        /// monday, last week, 2026-03, 2026-03-11, RFC 3339 or epoch milliseconds.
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
