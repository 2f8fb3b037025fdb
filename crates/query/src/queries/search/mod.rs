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
mod parallel;
mod rank;
pub(crate) mod request;
mod snippet;
mod word;

use std::ops::Range;

use foldhash::HashSet;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Agent, EventRef, Kind, SessionKey, Timestamp};

use self::{
    candidates::Candidates, confirm::Texts, parallel::map_all, rank::Ranking, request::Search,
};
use super::query::Query;
use crate::{
    corpus::{
        filter::{Children, Filter},
        page::{Page, cursor},
        touches::NamedFile,
        view::{View, class_of, timestamp},
    },
    error::Result,
};

/// A session with its best match, or one matching entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Hit {
    /// The agent's own id for the session.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// The session's title.
    pub title: Option<String>,
    /// The session's working directory.
    pub cwd: Option<String>,
    /// What kind of entry matched.
    pub kind: Kind,
    /// The tool's name, if the matching entry is a tool call or its result.
    pub tool_name: Option<String>,
    /// When the matching entry was written.
    pub timestamp: Option<Timestamp>,
    /// The ref of the matching entry's event, for [`Index::show`](crate::Index::show).
    pub r#ref: EventRef,
    /// The id of the folded sub-agent that has the match, if one does.
    pub via: Option<String>,
    /// The key of the sub-agent that `via` names.
    pub via_key: Option<SessionKey>,
    /// The text around the match. It may have line ends and control characters.
    pub snippet: String,
    /// Where the matches are in the snippet, in UTF-8 bytes.
    pub matches: Vec<Range<usize>>,
    /// The relevance of the result; higher is better. Scores compare only within one query.
    pub score: f32,
}

impl Query for Search {
    type Answer = Page<Hit>;
    const MAX_SERVED: usize = 100;

    fn served() -> Self {
        Self::default().filter(Filter::default().children(Children::Skip))
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let words = word::parse(self)?;
        let target = self
            .file
            .as_deref()
            .map(|file| NamedFile::new(file, self.folder.as_deref()))
            .transpose()?;
        // The cursor keeps the terms' weights, so that a session's score does not change between
        // pages when other sessions do.
        let (weights, after) = self.paging.after::<(Vec<u8>, rank::Key<'_>)>('s')?.unzip();
        Ok(move |view: &View<'_>| {
            let (mut view, mut owners) = view.select(&self.filter)?;
            if let Some(target) = &target {
                let touches = target.matches(&view, false)?.list;
                let touching: HashSet<_> = touches
                    .iter()
                    .filter_map(|touch| owners.of_source(&view, touch.source))
                    .collect();
                owners.retain(|owner| touching.contains(&owner));
                view = view.among(|session| owners.of_session(session).is_some())?;
            }
            let view = &view;
            let candidates = Candidates::find(view, &owners, self, &words, weights.clone())?;
            let texts = Texts::new(view, &words);
            let ranking = Ranking {
                view,
                owners: &owners,
                search: self,
                candidates: &candidates,
                texts: &texts,
                after: after.as_ref(),
            };
            let (found, is_cut) = ranking.page()?;
            let next = found
                .last()
                .filter(|_| is_cut)
                .map(|last| cursor('s', &(&candidates.weights, ranking.key(last))));
            let describe = |found: &rank::Found| {
                let span = &candidates.spans[found.span];
                let row = span.span.segment.row(found.entry)?;
                let block = texts.block(span.span.id.segment, row.place)?;
                let (snippet, matches) = snippet::cut(block.get(row.place.slot())?, &words, view);
                let via = view.via(span.owner, span.source);
                Ok(Hit {
                    session_id: view.id(span.owner).to_owned(),
                    session_key: view.key(span.owner),
                    agent: view.agent(span.owner),
                    title: view.title(span.owner),
                    cwd: view.cwd(span.owner).map(str::to_owned),
                    kind: class_of(&span.span, found.entry)?.kind(),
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
