//! A session's part in a commit or a pull request, and how that is told.

use foldhash::HashSet;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::{maskable, textless};
use sidx_transcript::{Agent, EventRef, SessionKey, Timestamp};

use super::reason::Reasons;
use crate::{
    corpus::{
        conversation::LastReply,
        deeds::Done,
        filter::Filter,
        ix::{Owner, SourceIx},
        page::{Page, Paging},
        view::{View, timestamp},
    },
    error::Result,
    git::commit::Commit,
    queries::{
        query::Query,
        search::request::{Search, Syntax},
    },
};

/// A session behind a commit or a pull request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Contributor {
    /// The agent's own id for the session.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// The session's title.
    pub title: Option<String>,
    /// The id of the folded sub-agent that did the work, if one did.
    pub via: Option<String>,
    /// The key of the sub-agent that `via` names.
    pub via_key: Option<SessionKey>,
    /// The commit's hash: whole if the repository has it, and otherwise as Git printed it.
    pub commit: Option<String>,
    /// The commit's subject.
    pub subject: Option<String>,
    /// The URL of the pull request, for the session that opened it.
    pub pull_request: Option<String>,
    /// What the session did.
    pub relation: Relation,
    /// How that is known.
    pub evidence: Trace,
    /// The ref of the call that made the commit or opened the pull request, or of the largest edit.
    pub r#ref: EventRef,
    /// When that event happened.
    pub timestamp: Option<Timestamp>,
    /// The index of that event's turn: in the sub-agent's session, if `via` names one.
    pub turn: usize,
    /// The prompt behind the work, as in [`LogEntry::prompt`](crate::LogEntry::prompt).
    pub prompt: Option<String>,
    /// The agent's last sentence before the event.
    pub note: Option<String>,
    /// How the turn ended, if the agent replied in it.
    pub answer: Option<LastReply>,
}

/// What a session did for a commit or a pull request, the closest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Relation {
    /// It opened the pull request.
    Opened,
    /// It ran the command that made the commit.
    Made,
    /// Its edits are in the commit.
    Wrote,
    /// It has the hash or the URL somewhere, and no more is known.
    Mentioned,
}

/// What in a transcript shows a [`Relation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Trace {
    /// Git printed the commit's hash as it made it.
    Hash,
    /// The session made a commit with this subject. Its hash was not printed, or has changed since.
    Subject,
    /// The session made a commit at the very time that this one was authored.
    Time,
    /// The commit has lines that the session's edits wrote or removed.
    Lines,
    /// The session changed most of the commit's files shortly before it: by commands, or by edits that
    /// were then mostly reworded.
    Files,
    /// The call that opened the pull request printed its URL.
    Url,
    /// The agent linked the session to the pull request.
    Link,
    /// The session's text has the hash or the URL.
    Text,
}

textless!(Relation, Trace);

/// A [`Contributor`] that is yet to be described.
#[derive(Clone)]
pub(super) struct Contribution {
    pub(super) owner: Owner,
    pub(super) source: SourceIx,
    pub(super) ordinal: u32,
    pub(super) event: EventRef,
    pub(super) time: Option<Timestamp>,
    pub(super) relation: Relation,
    pub(super) trace: Trace,
    /// The hash of the commit, or the URL of a pull request that was opened.
    pub(super) name: Option<String>,
    pub(super) subject: Option<String>,
}

impl Contribution {
    pub(super) fn of_deed(view: &View<'_>, owner: Owner, done: Done<'_>, trace: Trace) -> Self {
        let Done { source, deed } = done;
        Self {
            owner,
            source,
            ordinal: deed.ordinal(),
            event: view.event_ref(source, deed.event()),
            time: timestamp(deed.period().map(|[start, _]| start)),
            relation: if done.is_commit() { Relation::Made } else { Relation::Opened },
            trace,
            name: deed.name().map(str::to_owned),
            subject: deed.subject().map(str::to_owned),
        }
    }

    /// The same, with the hash and the subject that the commit has now.
    pub(super) fn to(self, commit: &Commit) -> Self {
        Self { name: Some(commit.hash.clone()), subject: Some(commit.subject()), ..self }
    }

    /// The sessions whose text matches a regex.
    pub(super) fn mentions(view: &View<'_>, regex: &str, filter: &Filter) -> Result<Vec<Self>> {
        let search = Search::new(regex).syntax(Syntax::Regex).filter(filter.clone()).limit(0);
        let mut mentions = Vec::new();
        for hit in search.plan()?(view)?.results {
            let owner = Owner(view.resolve(hit.session_key.as_str())?);
            let session = hit.via_key.map_or(Ok(owner.0), |child| view.resolve(child.as_str()))?;
            let (mut source, mut ordinal) = (view.sessions[session].first_source(), 0);
            for other in view.sessions[session].sources() {
                (source, ordinal) = view
                    .ordinal_of(other, hit.r#ref.event())?
                    .map_or((source, ordinal), |at| (other, at));
            }
            let (event, time, relation, trace) =
                (hit.r#ref, hit.timestamp, Relation::Mentioned, Trace::Text);
            mentions.push(Self {
                owner,
                source,
                ordinal,
                event,
                time,
                relation,
                trace,
                name: None,
                subject: None,
            });
        }
        Ok(mentions)
    }

    /// A page with each session's closest contribution. Equally close ones stay in their order.
    pub(super) fn page(
        view: &View<'_>,
        mut all: Vec<Self>,
        paging: &Paging,
    ) -> Result<Page<Contributor>> {
        let mut seen = HashSet::default();
        all.sort_by_key(|contribution| contribution.relation);
        all.retain(|contribution| seen.insert(contribution.owner));
        let (page, next) = paging.cut_list('c', all)?;
        let mut reasons = Reasons::default();
        let results =
            page.into_iter().map(|contribution| contribution.describe(view, &mut reasons));
        Ok(view.page(results.collect::<Result<_>>()?, next))
    }

    fn describe<'a>(self, view: &View<'a>, reasons: &mut Reasons<'a>) -> Result<Contributor> {
        let Self { owner, source, ordinal, relation, .. } = self;
        // A mention may be in the prompt itself.
        let reason =
            reasons.before(view, source, ordinal + u32::from(relation == Relation::Mentioned))?;
        let ((turn, answer), via) =
            (reasons.turn_at(view, source, ordinal)?, view.via(owner, source));
        let (commit, pull_request) =
            if relation == Relation::Opened { (None, self.name) } else { (self.name, None) };
        Ok(Contributor {
            session_id: view.id(owner).to_owned(),
            session_key: view.key(owner),
            agent: view.agent(owner),
            title: view.title(owner),
            via: via.as_ref().map(|key| key.id().to_owned()),
            via_key: via,
            commit,
            subject: self.subject,
            pull_request,
            relation,
            evidence: self.trace,
            r#ref: self.event,
            timestamp: self.time,
            turn,
            prompt: reason.prompt,
            note: reason.note,
            answer,
        })
    }
}
