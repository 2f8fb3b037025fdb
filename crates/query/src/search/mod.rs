//! Full-text search. The index narrows, and the text decides.
//!
//! 1. [`word`] turns the query into words, each with a matcher and the terms that it needs.
//! 2. [`candidates`] finds the entries with those terms, and scores them from postings alone.
//! 3. [`rank`] goes through them best first, and stops once the page cannot change. Where the
//!    terms do not prove a match, [`confirm`] reads the text.
//! 4. [`snippet`] cuts out what is shown.

mod candidates;
mod confirm;
mod need;
mod rank;
mod snippet;
mod word;

use std::{ops::Range, path::PathBuf};

use foldhash::HashSet;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};

use self::{candidates::Candidates, confirm::Texts, rank::Ranking};
use crate::{
    Agent, EventRef, Filter, Index, Kind, Page, Paging, Result, SessionKey, Timestamp,
    file::Target,
    outgoing::outgoing,
    page::{self, builder_methods},
    view::timestamp,
};

/// Asks where something was said.
///
/// A session matches when each word occurs somewhere in it as a substring, ignoring case, the form
/// of accents and the curl of quotes. `"two words"` is one word. Punctuation is text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Search {
    /// At most 4,096 characters and 64 words.
    pub query: String,
    /// How the query is read.
    pub syntax: Syntax,
    /// Case matters.
    pub case_sensitive: bool,
    /// A match must not be part of a longer word.
    pub whole_words: bool,
    /// One word is enough; those with more come first.
    pub any: bool,
    /// Only entries of these kinds; all, if it is empty.
    pub kinds: Vec<Kind>,
    /// Only sessions that touched a path with this text, as in [`FileQuery`](crate::FileQuery).
    pub file: Option<String>,
    /// The folder that `file` is taken from; by default, the working directory.
    pub folder: Option<PathBuf>,
    /// Only calls and results of this tool, ignoring case.
    pub tool: Option<String>,
    /// The order.
    pub sort: Sort,
    /// One result for each entry that holds the whole query, rather than for each session.
    pub hits: bool,
    /// Also earlier queries of sidx and their output, which only repeat other history.
    pub own_output: bool,
    /// Which sessions.
    pub filter: Filter,
    /// The first 20, by default.
    pub paging: Paging,
}

/// How a query is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// As words and quoted literals.
    #[default]
    Words,
    /// As one literal.
    Literal,
    /// As a regular expression, in which `^` and `$` match at each line.
    Regex,
}

/// The order of search results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    /// By score, and then the most recently active session first.
    #[default]
    Relevance,
    /// The most recently active session first; for hits, the latest entry.
    Recent,
}

impl Search {
    /// Asks for the 20 sessions that best match these words.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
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

    /// Reads the query in this way.
    #[must_use]
    pub fn syntax(self, syntax: Syntax) -> Self {
        Self { syntax, ..self }
    }
}

builder_methods!(Search, filter);

/// A session with its best match, or one matching entry.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct Hit {
    /// The agent's own id for the session.
    pub session_id: String,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: SessionKey,
    /// Who wrote it.
    pub agent: Agent,
    /// Its title.
    pub title: Option<String>,
    /// The folder that it worked in.
    pub cwd: Option<String>,
    /// What kind of entry matched.
    pub kind: Kind,
    /// The tool, if that is a call or a result.
    pub tool_name: Option<String>,
    /// When it was written.
    pub timestamp: Option<Timestamp>,
    /// Names its event, for [`Index::show`].
    pub r#ref: EventRef,
    /// The folded child that it is in, if it is in one.
    pub via: Option<String>,
    /// The key of the child that `via` names.
    pub via_key: Option<SessionKey>,
    /// The text around the match. It may have line ends and control characters.
    pub snippet: String,
    /// Where the matches are in the snippet, in UTF-8 bytes.
    pub matches: Vec<Range<usize>>,
    /// Higher is better. Scores compare only within one query.
    pub score: f32,
}

impl Index {
    /// Searches titles, prompts, replies, reasoning, summaries, tool calls and their results.
    pub fn search(&self, search: &Search) -> Result<Page<Hit>> {
        let words = word::parse(search, self.secrecy)?;
        let target = search
            .file
            .as_deref()
            .map(|file| Target::new(file, search.folder.as_deref()))
            .transpose()?;
        // The cursor keeps the terms' weights, so that a session's score does not change between
        // pages when other sessions do.
        let (weights, after) = search.paging.after::<(Vec<u8>, rank::Key<'_>)>('s')?.unzip();
        self.answer(|view| {
            let (ref view, mut rows) = view.select(&search.filter)?;
            if let Some(target) = &target {
                let touches = target.matches(view, false)?.list;
                let touching: HashSet<_> =
                    touches.iter().filter_map(|touch| rows.of_source(view, touch.source)).collect();
                rows.retain(|row| touching.contains(&row));
            }
            let candidates = Candidates::find(view, &rows, search, &words, weights.clone())?;
            let texts = Texts::new(view, &words);
            let ranking = Ranking {
                view,
                rows: &rows,
                search,
                candidates: &candidates,
                texts: &texts,
                after: after.as_ref(),
            };
            let (found, is_cut) = ranking.page()?;
            let next = found
                .last()
                .filter(|_| is_cut)
                .map(|last| page::cursor('s', &(&candidates.weights, ranking.key(last))));
            let describe = |found: &rank::Found| {
                let span = &candidates.spans[found.span];
                let row = span.span.segment.row(found.entry)?;
                let block = texts.block(span.span.id.segment, row.place)?;
                let (snippet, matches) = snippet::cut(block.get(row.place.slot())?, &words, view);
                let via = view.via(span.row, span.source);
                Ok(Hit {
                    session_id: view.id(span.row).to_owned(),
                    session_key: view.key(span.row),
                    agent: view.sessions[span.row].agent,
                    title: view.title(span.row),
                    cwd: view.cwd(span.row).map(str::to_owned),
                    kind: crate::view::class_of(&span.span, found.entry)?.kind(),
                    tool_name: Some(row.tool).filter(|tool| !tool.is_empty()).map(str::to_owned),
                    timestamp: timestamp(row.time),
                    r#ref: view.event_ref(span.source, row.event),
                    via: via.as_ref().map(|key| key.id().to_owned()),
                    via_key: via,
                    snippet,
                    matches,
                    score: found.score,
                })
            };
            Ok(view.page(map_all(&found, describe)?, next))
        })
    }
}

/// Maps in parallel, unless there is too little to share out.
fn map_all<T: Sync, U: Send>(
    items: &[T],
    each: impl Fn(&T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    use rayon::prelude::*;
    if items.len() < 3 {
        items.iter().map(each).collect()
    } else {
        items.par_iter().map(each).collect()
    }
}
