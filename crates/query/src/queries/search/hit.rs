//! Describes a result: its session, its snippet, and how its turn ended.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use macro_rules_attribute::macro_rules_derive;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sidx_projector::TITLE_EVENT;
use sidx_secrets::maskable;
use sidx_store::TextCache;
use sidx_transcript::{Agent, EventRef, Form, Kind, SessionKey, Timestamp};

use super::{
    pager::Found,
    searched::Searched,
    snippet::{Marker, Snippet},
};
use crate::{
    corpus::{
        conversation::{Conversation, LastReply},
        view::{class_of, timestamp},
    },
    error::Result,
};

/// How many replies of a turn are tried for a snippet, in place of a log.
const MAX_REPLIES_TRIED: usize = 3;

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
    /// Whether the transcript is gone, and only the prompts are left, in the agent's list of them.
    pub prompts_only: bool,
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
    /// Whether the result has every word of the query as it was typed.
    pub exact: bool,
    /// The words of the query that the result lacks in any form.
    pub missing: Vec<String>,
    /// The index of the matching entry's turn: in the sub-agent's session, if `via` names one.
    pub turn: usize,
    /// How that turn ended, if the agent replied in it.
    pub answer: Option<LastReply>,
}

/// How a result matches the query.
pub(super) struct Match<'q> {
    pub(super) is_exact: bool,
    pub(super) missing: Vec<&'q str>,
    pub(super) marker: &'q dyn Marker,
}

/// Describes each result. With `prefers_discussion`, a reply that has the words in a sentence is
/// shown in place of a log or of code in the same turn.
pub(super) fn describe(
    searched: &Searched<'_>,
    results: &[Found<'_, Match<'_>>],
    prefers_discussion: bool,
) -> Result<Vec<Hit>> {
    let view = searched.view;
    let sources: HashSet<_> = results.iter().map(|found| found.live.source).collect();
    let load = |source| Ok((source, Conversation::of(view, source)?));
    let conversations: HashMap<_, _> = sources.into_iter().map(load).collect::<Result<_>>()?;
    let described =
        results.par_iter().with_min_len(2).map_init(TextCache::default, |texts, found| {
            let conversation = &conversations[&found.live.source];
            Describer { searched, conversation, prefers_discussion, texts }.hit(found)
        });
    described.collect()
}

struct Describer<'d> {
    searched: &'d Searched<'d>,
    conversation: &'d Conversation<'d>,

    prefers_discussion: bool,
    texts: &'d mut TextCache,
}

impl Describer<'_> {
    fn hit(&mut self, found: &Found<'_, Match<'_>>) -> Result<Hit> {
        let Found { live, score, detail: Match { is_exact, missing, marker }, .. } = found;
        let (view, conversation) = (self.searched.view, self.conversation);
        view.check_cancel()?;
        // A title is stored last, but is about how the session began.
        let is_title = live.span.segment.row(found.entry)?.event == TITLE_EVENT;
        let turn = conversation.turn_at(if is_title {
            conversation.start()
        } else {
            live.span.ordinal(found.entry)
        });

        let (mut span, mut entry) = (live.span, found.entry);
        let mut snippet =
            self.texts.with_text(span.segment, entry, |text| Snippet::cut(text, *marker, view))?;
        if self.prefers_discussion && !is_title && !snippet.is_prose {
            for &ordinal in turn.replies.iter().rev().take(MAX_REPLIES_TRIED) {
                let (reply_span, reply) = conversation.locate(ordinal);
                if view.credit.is_copy(live.source, ordinal)
                    || !self.searched.admits(&reply_span, reply, class_of(&reply_span, reply)?.0)?
                {
                    continue;
                }
                let other = self.texts.with_text(reply_span.segment, reply, |text| {
                    Snippet::cut(text, *marker, view)
                })?;
                if other.is_prose && other.n_words >= snippet.n_words.max(1) {
                    (span, entry, snippet) = (reply_span, reply, other);
                    break;
                }
            }
        }

        let (row, via) = (span.segment.row(entry)?, view.via(live.owner, live.source));
        Ok(Hit {
            session_id: view.id(live.owner).to_owned(),
            session_key: view.key(live.owner),
            agent: view.agent(live.owner),
            title: view.title(live.owner),
            cwd: view.cwd(live.owner).map(str::to_owned),
            prompts_only: view.form(live.owner) == Form::Prompts,
            kind: class_of(&span, entry)?.kind(),
            tool_name: Some(row.tool).filter(|tool| !tool.is_empty()).map(str::to_owned),
            timestamp: timestamp(row.time),
            r#ref: view.event_ref(live.source, row.event),
            via: via.as_ref().map(|key| key.id().to_owned()),
            via_key: via,
            snippet: snippet.text,
            matches: snippet.matches,
            score: *score,
            exact: *is_exact,
            missing: missing.iter().map(|&word| word.to_owned()).collect(),
            turn: view.turn_number(live.source, &turn)?,
            answer: conversation.last_reply(view, live.source, &turn, self.texts)?,
        })
    }
}
