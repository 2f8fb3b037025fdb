//! Each method's parameters. Their doc comments are what an agent reads in the tool's schema.

use std::path::PathBuf;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Agent, Children, Error, FileQuery, FilesQuery, Filter, Index, Kind, ListQuery, LogQuery,
    Operation, Paging, Result, Search, ShowQuery, Sort, Syntax, Timestamp, parse_since,
    parse_until, paths,
};

const MAX_TEXT_CHARS: usize = 500;
const MAX_PATH_CHARS: usize = 4096;
const MAX_EXCLUDED: usize = 100;

#[cfg(feature = "schema")]
pub(super) use schemars::JsonSchema as Schema;
#[cfg(not(feature = "schema"))]
pub(super) use std::any::Any as Schema;

pub(super) trait Params: DeserializeOwned + Schema {
    /// Checks the parameters, and only then queries.
    fn run(self, index: &Index) -> Result<impl Serialize>;
}

/// Declares a method's parameters. `filter` adds those that pick sessions, and a method that makes
/// a [`Filter`] of them; serde cannot both flatten a shared struct and refuse unknown fields.
macro_rules! params {
    ($(#[$doc:meta])* struct $name:ident: filter { $($fields:tt)* }) => {
        params! {
            $(#[$doc])*
            struct $name {
                $($fields)*
                /// Only sessions that worked in this absolute folder, or inside it.
                cwd: Option<String>,
                /// Only sessions of this agent: claude, codex, pi, step, gemini, qwen, cursor, copilot or droid.
                #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
                agent: Option<Agent>,
                /// Only sessions that were on this git branch.
                branch: Option<String>,
                /// Only sessions active since then: 3d, yesterday, 2026-03-11, RFC 3339 or epoch milliseconds.
                since: Option<Time>,
                /// Only sessions active up to then.
                until: Option<Time>,
                /// Ids of sessions to leave out, such as the caller's own.
                #[serde(default)]
                exclude_sessions: Vec<String>,
                /// Sub-agents' sessions: "fold" under their parent, "list" apart, or "skip".
                #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
                children: Option<Children>,
            }
        }

        impl $name {
            fn filter(&self, usual: Children) -> Result<Filter> {
                if self.exclude_sessions.len() > MAX_EXCLUDED {
                    return Err(Error::invalid(format!("excludeSessions may have at most {MAX_EXCLUDED} ids")));
                }
                Ok(Filter {
                    agents: self.agent.into_iter().collect(),
                    cwd: absolute("cwd", self.cwd.clone())?,
                    here: None,
                    branch: self.branch.clone(),
                    since: self.since.as_ref().map(|time| time.read(parse_since)).transpose()?,
                    until: self.until.as_ref().map(|time| time.read(parse_until)).transpose()?,
                    exclude_sessions: self.exclude_sessions.clone(),
                    children: self.children.unwrap_or(usual),
                })
            }
        }
    };
    ($(#[$doc:meta])* struct $name:ident { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub(super) struct $name {
            $($fields)*
            /// The most results to give.
            limit: Option<usize>,
            /// The `next` of the previous page, to go on from there.
            cursor: Option<String>,
        }

        impl $name {
            fn paging(&self, usual: usize, max: usize) -> Result<Paging> {
                let limit = self.limit.unwrap_or(usual);
                if !(1..=max).contains(&limit) {
                    return Err(Error::invalid(format!("limit must be from 1 to {max}")));
                }
                Paging { limit, cursor: self.cursor.clone() }.checked()
            }
        }
    };
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "a time must be text or epoch milliseconds")]
enum Time {
    Text(String),
    Millis(i64),
}

impl Time {
    fn read(&self, parse: fn(&str) -> Result<Timestamp>) -> Result<Timestamp> {
        match self {
            Self::Text(time) => parse(&text("a time", time, MAX_TEXT_CHARS)?),
            Self::Millis(millis) => Timestamp::from_millis(*millis)
                .ok_or_else(|| Error::invalid("the time is out of range")),
        }
    }
}

fn text(name: &str, text: &str, max_chars: usize) -> Result<String> {
    if text.trim().is_empty() || text.chars().nth(max_chars).is_some() {
        return Err(Error::invalid(format!("{name} must have 1 to {max_chars} characters")));
    }
    Ok(text.to_owned())
}

fn absolute(name: &str, path: Option<String>) -> Result<Option<String>> {
    match path {
        Some(path) if !paths::is_absolute(&path) => {
            Err(Error::invalid(format!("{name} must be an absolute path")))
        }
        path => path.map(|path| text(name, &path, MAX_PATH_CHARS)).transpose(),
    }
}

params! {
    /// Searches past coding-agent sessions: prompts, replies, reasoning, tool calls and their
    /// output. Gives each session's best match, with a ref that opens it.
    struct SearchParams: filter {
        /// Words, of 1 to 500 characters in all. Each must occur somewhere in a session, as a
        /// substring in any case. "Two words" in quotes is one literal.
        q: String,
        /// Only these kinds of text: title, prompt, reply, thinking, summary, tool-call, tool-result.
        #[serde(default)]
        #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
        entry_types: Vec<Kind>,
        /// Take all of q as one literal.
        #[serde(default)]
        literal: bool,
        /// Take q as a regular expression.
        #[serde(default)]
        regex: bool,
        /// Respect case.
        #[serde(default)]
        case_sensitive: bool,
        /// Match only whole words.
        #[serde(default)]
        whole_words: bool,
        /// One word is enough.
        #[serde(default)]
        any: bool,
        /// One result for each matching entry, rather than for each session.
        #[serde(default)]
        hits: bool,
        /// Only sessions that touched a path with this text.
        file: Option<String>,
        /// Only calls and results of this tool.
        tool: Option<String>,
        /// "relevance" or "recent".
        #[serde(default)]
        #[cfg_attr(feature = "schema", schemars(with = "String"))]
        sort: Sort,
    }
}

impl Params for SearchParams {
    fn run(self, index: &Index) -> Result<impl Serialize> {
        let syntax = match (self.literal, self.regex) {
            (true, true) => return Err(Error::invalid("literal and regex exclude each other")),
            (true, _) => Syntax::Literal,
            (_, true) => Syntax::Regex,
            _ => Syntax::Words,
        };
        let (filter, paging) = (self.filter(Children::Skip)?, self.paging(20, 100)?);
        let Self {
            case_sensitive,
            whole_words,
            any,
            hits,
            file,
            tool,
            sort,
            entry_types: kinds,
            ..
        } = self;
        let usual = Search::new(text("q", &self.q, MAX_TEXT_CHARS)?);
        index.search(&Search {
            syntax,
            case_sensitive,
            whole_words,
            any,
            kinds,
            file,
            tool,
            sort,
            hits,
            filter,
            paging,
            ..usual
        })
    }
}

params! {
    /// Lists coding-agent sessions, the most recently active first.
    struct ListParams: filter {}
}

impl Params for ListParams {
    fn run(self, index: &Index) -> Result<impl Serialize> {
        index.list(&ListQuery {
            filter: self.filter(Children::Skip)?,
            paging: self.paging(50, 200)?,
        })
    }
}

params! {
    /// Lists the files that one session read and wrote, in order.
    struct FilesParams {
        /// The session's id, or a unique prefix.
        session: String,
        /// Only "read" or only "write".
        #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
        operation: Option<Operation>,
        /// Also calls that failed or were denied.
        #[serde(default)]
        failed: bool,
    }
}

impl Params for FilesParams {
    fn run(self, index: &Index) -> Result<impl Serialize> {
        let usual = FilesQuery::from(text("session", &self.session, MAX_TEXT_CHARS)?);
        index.files(FilesQuery {
            operation: self.operation,
            failed: self.failed,
            paging: self.paging(100, 1000)?,
            ..usual
        })
    }
}

params! {
    /// Reads a session's transcript, or the events around a ref from another result.
    struct ShowParams {
        /// A session's id or unique prefix, or a ref.
        target: String,
        /// For a ref, how many events on each side of it; 3 by default.
        context: Option<usize>,
    }
}

impl Params for ShowParams {
    fn run(self, index: &Index) -> Result<impl Serialize> {
        index.show(ShowQuery {
            target: text("target", &self.target, MAX_TEXT_CHARS)?,
            context: self.context,
            paging: self.paging(50, 200)?,
        })
    }
}

params! {
    /// Finds the sessions that read or wrote a file, those that wrote it first.
    struct ByFileParams: filter {
        /// A path, or any part of one.
        path: String,
        /// The absolute folder that a relative path is taken from.
        folder: Option<String>,
        /// Only "read" or only "write".
        #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
        operation: Option<Operation>,
        /// Only that very file, in any worktree of its repository.
        #[serde(default)]
        exact: bool,
        /// Also its names before renames.
        #[serde(default)]
        follow: bool,
    }
}

impl Params for ByFileParams {
    fn run(self, index: &Index) -> Result<impl Serialize> {
        let (filter, paging) = (self.filter(Children::Fold)?, self.paging(50, 200)?);
        let Self { path: text, operation, exact, follow, .. } = self;
        index.by_file(&FileQuery {
            text,
            folder: absolute("folder", self.folder)?.map(PathBuf::from),
            operation,
            exact,
            follow,
            filter,
            paging,
        })
    }
}

params! {
    /// Lists the edits of a file by any session, newest first, each with the prompt behind it.
    struct LogParams: filter {
        /// The file.
        path: String,
        /// The absolute folder that a relative path is taken from.
        folder: Option<String>,
        /// Include each edit's old and new text.
        #[serde(default)]
        patch: bool,
        /// Only edits that add or remove this text.
        contains: Option<String>,
        /// Also its names before renames.
        #[serde(default)]
        follow: bool,
    }
}

impl Params for LogParams {
    fn run(self, index: &Index) -> Result<impl Serialize> {
        let (filter, paging) = (self.filter(Children::Fold)?, self.paging(20, 200)?);
        let pickaxe =
            self.contains.map(|needle| text("contains", &needle, MAX_TEXT_CHARS)).transpose()?;
        let folder = absolute("folder", self.folder)?.map(PathBuf::from);
        let mut page = index.log(&LogQuery {
            file: self.path,
            folder,
            follow: self.follow,
            pickaxe,
            filter,
            paging,
        })?;
        page.results
            .iter_mut()
            .for_each(|entry| entry.hunks = entry.hunks.take().filter(|_| self.patch));
        Ok(page)
    }
}

/// Says what is indexed, and what could not be read.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct StatusParams {}

impl Params for StatusParams {
    fn run(self, index: &Index) -> Result<impl Serialize> {
        index.status()
    }
}
