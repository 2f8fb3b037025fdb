use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sidx_transcript::Kind;

use crate::{
    corpus::{filter::Filter, page::Paging},
    error::Result,
};

request! {
    /// Searches past sessions of coding agents: titles, prompts, replies, reasoning, tool calls and
    /// their output. Gives each session's best match, with a ref that opens it.
    pub struct Search {
        /// Up to 64 words. Each must occur somewhere in a session as a substring, ignoring case,
        /// Unicode normalisation and curly quotes. "Two words" in quotes is one phrase. Punctuation
        /// is matched as text.
        #[serde(rename = "q")]
        #[setters(into)]
        pub query: String,
        /// Whether the query is read as words, as one literal or as a regular expression.
        #[serde(flatten)]
        #[cfg_attr(feature = "schema", schemars(with = "SyntaxFlags"))]
        pub syntax: Syntax,
        /// Match case exactly.
        pub case_sensitive: bool,
        /// A match must not be part of a longer word.
        pub whole_words: bool,
        /// Match sessions that have any of the words, rather than all. Those with more come first.
        pub any: bool,
        /// Search only these kinds of text. If the list is empty, all kinds are searched.
        #[serde(rename = "entryTypes")]
        #[setters(into)]
        pub kinds: Vec<Kind>,
        /// Only sessions that touched a path which contains this text.
        #[setters(into)]
        pub file: Option<String>,
        /// The folder that a relative path is taken from; by default, the working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Search only the calls and results of the tool with this name, ignoring case.
        #[setters(into)]
        pub tool: Option<String>,
        /// The order of the results.
        pub sort: Sort,
        /// One result for each entry that holds the whole query, rather than for each session.
        pub hits: bool,
        /// Also search earlier sidx queries and their output, which only repeat other history.
        pub own_output: bool,
        /// Which sessions to look at.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which results to give. The first 20, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(Search.query);
paged!(Search);

impl Default for Search {
    fn default() -> Self {
        Self {
            query: String::new(),
            syntax: Syntax::Words,
            case_sensitive: false,
            whole_words: false,
            any: false,
            kinds: Vec::new(),
            file: None,
            folder: None,
            tool: None,
            sort: Sort::Relevance,
            hits: false,
            own_output: false,
            filter: Filter::default(),
            paging: Paging::first(20),
        }
    }
}

/// How a query is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "SyntaxFlags", try_from = "SyntaxFlags")]
#[non_exhaustive]
pub enum Syntax {
    /// The query is words and quoted literals.
    #[default]
    Words,
    /// The whole query is one literal.
    Literal,
    /// The query is a regular expression, in which `^` and `$` match at each line.
    Regex,
}

/// The order of search results.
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
pub enum Sort {
    /// By score, and then the most recently active session first.
    #[default]
    Relevance,
    /// The most recently active session first; for hits, the latest entry.
    Recent,
}

/// A [`Syntax`] in JSON, where it is two flags as it is on the command line.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
struct SyntaxFlags {
    /// Take the whole query as one literal.
    literal: bool,
    /// Take the query as a regular expression.
    regex: bool,
}

impl From<Syntax> for SyntaxFlags {
    fn from(syntax: Syntax) -> Self {
        Self { literal: syntax == Syntax::Literal, regex: syntax == Syntax::Regex }
    }
}

impl TryFrom<SyntaxFlags> for Syntax {
    type Error = &'static str;

    fn try_from(flags: SyntaxFlags) -> Result<Self, Self::Error> {
        match (flags.literal, flags.regex) {
            (true, true) => Err("literal and regex exclude each other"),
            (true, false) => Ok(Self::Literal),
            (false, true) => Ok(Self::Regex),
            (false, false) => Ok(Self::Words),
        }
    }
}
