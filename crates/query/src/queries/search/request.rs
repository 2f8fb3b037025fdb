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
        /// A question, or up to 64 words. Sessions come best first, and need not have every word: other
        /// forms of a word, parts of identifiers and typos match too. "Two words" in quotes is
        /// required exactly. One word alone is matched as a substring, ignoring case.
        #[serde(rename = "q")]
        #[setters(into)]
        pub query: String,
        /// How the query is read.
        #[serde(flatten)]
        #[cfg_attr(feature = "schema", schemars(with = "SyntaxFlags"))]
        pub syntax: Syntax,
        /// Match case exactly.
        pub case_sensitive: bool,
        /// A match must not be part of a longer word.
        pub whole_words: bool,
        /// Only sessions that have every word as it is typed, as a substring.
        pub all: bool,
        /// Match sessions that have any of the words, as typed. Those with more come first.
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
        /// Also give a cursor for each result, so that the page can be cut short without asking again.
        pub cursors: bool,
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
            all: false,
            any: false,
            kinds: Vec::new(),
            file: None,
            folder: None,
            tool: None,
            sort: Sort::Relevance,
            hits: false,
            own_output: false,
            cursors: false,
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
    /// The query is an error or a paragraph, pasted whole. It finds similar text, although numbers,
    /// paths and hashes differ.
    Pasted,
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

/// A [`Syntax`] in JSON, where it is flags, as on the command line.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
struct SyntaxFlags {
    /// Take the whole query as one literal.
    literal: bool,
    /// Take the query as a regular expression.
    regex: bool,
    /// The query is an error or a paragraph pasted whole, of up to 1 MiB. Finds where it occurred before.
    pasted: bool,
}

impl From<Syntax> for SyntaxFlags {
    fn from(syntax: Syntax) -> Self {
        Self {
            literal: syntax == Syntax::Literal,
            regex: syntax == Syntax::Regex,
            pasted: syntax == Syntax::Pasted,
        }
    }
}

impl TryFrom<SyntaxFlags> for Syntax {
    type Error = &'static str;

    fn try_from(flags: SyntaxFlags) -> Result<Self, Self::Error> {
        match (flags.literal, flags.regex, flags.pasted) {
            (false, false, false) => Ok(Self::Words),
            (true, false, false) => Ok(Self::Literal),
            (false, true, false) => Ok(Self::Regex),
            (false, false, true) => Ok(Self::Pasted),
            _ => Err("literal, regex and pasted exclude each other"),
        }
    }
}
