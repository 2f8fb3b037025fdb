use std::path::PathBuf;

use foldhash::HashSet;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_projector::form_of;
use sidx_secrets::maskable;
use sidx_transcript::{Agent, Form, SessionKey, Timestamp};

use super::query::Query;
use crate::{
    corpus::{
        deeds::{CommitInfo, PullRequestInfo},
        filter::{Children, Filter},
        ix::{SessionIx, SourceIx},
        owners::Owners,
        page::{Page, Paging},
        tokens::ModelUsage,
        view::{View, timestamp},
    },
    error::Result,
};

request! {
    /// Lists sessions of coding agents, the most recently active first.
    pub struct ListQuery {
        /// Which sessions to look at.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which results to give. The first 50, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

paged!(ListQuery);

impl Default for ListQuery {
    fn default() -> Self {
        Self { filter: Filter::default(), paging: Paging::first(50) }
    }
}

/// A summary of one session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct SessionInfo {
    /// The agent's own id for the session.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// The session's stored title, or else one taken from its first meaningful prompt.
    pub title: Option<String>,
    /// The session's working directory.
    pub cwd: Option<String>,
    /// The Git branches that the session was on.
    pub branches: Vec<String>,
    /// The time of the session's first record.
    pub started_at: Option<Timestamp>,
    /// The time of the session's last record, or of a folded sub-agent's.
    pub ended_at: Option<Timestamp>,
    /// The number of the session's own prompts; at least 1 for a sub-agent, which has a task
    /// instead.
    pub turns: usize,
    /// The number of distinct files that the session and its folded sub-agents wrote.
    pub files_written: usize,
    /// The commits that the session and its folded sub-agents made.
    pub commits: Vec<CommitInfo>,
    /// The pull requests that they opened.
    pub pull_requests: Vec<PullRequestInfo>,
    /// The models that they used, the session's own first.
    pub models: Vec<String>,
    /// Their tokens, by model, if the agent recorded any.
    pub usage: Vec<ModelUsage>,
    /// The path of the session's transcript; of several, the newest that is not an archived copy.
    #[serde(serialize_with = "crate::local::lossy")]
    pub source_path: PathBuf,
    /// Whether the transcript is gone, and only the prompts are left, in the agent's list of them.
    pub prompts_only: bool,
    /// Whether only an archived copy of the transcript is left.
    #[serde(skip)]
    pub is_archived: bool,
    /// For a sub-agent, the id of the session that started it.
    pub parent_id: Option<String>,
    /// The key of the session that `parent_id` names, unless that is gone.
    pub parent_key: Option<SessionKey>,
}

impl View<'_> {
    /// Describes the session that `name` picks out, with all its descendants folded in.
    pub(crate) fn session_info(&self, name: &str) -> Result<SessionInfo> {
        let session = self.resolve(name)?;
        self.info(session, &self.with_descendants(session).skip(1).collect::<Vec<_>>())
    }

    /// The shortest prefix of a session's id that has `min_chars` characters and names no other
    /// session, or its key if another has the same id.
    pub(crate) fn abbreviation(&self, key: &SessionKey, min_chars: usize) -> String {
        let (id, catalog) = (key.id(), self.reader.catalog);
        let n_same = self.sessions.with_id(catalog, id).len();
        if n_same > 1 {
            return key.to_string();
        }
        let mut prefixes = id.char_indices().skip(min_chars).map(|(end, _)| &id[..end]);
        prefixes
            .find(|prefix| self.sessions.with_prefix(catalog, prefix).len() == n_same)
            .unwrap_or(id)
            .to_owned()
    }

    pub(crate) fn info(&self, session: SessionIx, children: &[SessionIx]) -> Result<SessionInfo> {
        let own = &self.sessions[session];
        let members = || children.iter().chain([&session]).map(|&member| &self.sessions[member]);
        let mut seen = HashSet::default();
        let n_prompts =
            own.sources().map(|source| self.n_prompts(source)).sum::<Result<usize>>()?;
        let form = self.form(session);
        let records = self.sessions.nodes(session).map(|node| self.reader.catalog.latest(node));
        let fullest = records.filter(|record| record.summary().map(form_of) == Some(form));
        let paths = fullest.map(|record| record.file().into_owned());
        let source_path =
            paths.max_by_key(|path| self.scope.original_of(path).is_none()).unwrap_or_default();
        let named_parent =
            || self.summaries(session).find_map(|s| s.parent()).filter(|id| !id.is_empty());
        let sources: Vec<_> = members().flat_map(|member| member.sources()).collect();
        let mut deeds: Vec<_> = sources.iter().flat_map(|&source| self.deeds(source)).collect();
        deeds.sort_by_key(|done| done.deed.period());
        let (commits, pull_requests) = self.describe_deeds(deeds.into_iter());
        let mut models = Vec::new();
        for model in [session].iter().chain(children).flat_map(|&member| self.models(member)) {
            models.extend((!models.contains(&model)).then_some(model));
        }
        Ok(SessionInfo {
            session_id: self.id(session).to_owned(),
            session_key: self.key(session),
            agent: own.agent,
            title: self.title(session),
            cwd: self.cwd(session).map(str::to_owned),
            branches: self
                .branches(session)
                .filter(|&branch| seen.insert(branch))
                .map(str::to_owned)
                .collect(),
            started_at: timestamp(own.period.map(|[start, _]| start)),
            ended_at: timestamp(
                members().filter_map(|member| member.period).map(|[_, end]| end).max(),
            ),
            turns: n_prompts.max(own.is_child.into()),
            files_written: self.n_written(&sources)?,
            commits,
            pull_requests,
            models: models.into_iter().map(str::to_owned).collect(),
            usage: self.usage(session, children)?,
            prompts_only: form == Form::Prompts,
            is_archived: self.scope.original_of(&source_path).is_some(),
            source_path,
            parent_key: own.parent.map(|parent| self.key(parent)),
            parent_id: own
                .parent
                .map(|parent| self.id(parent))
                .or_else(named_parent)
                .map(str::to_owned),
        })
    }

    fn n_written(&self, sources: &[SourceIx]) -> Result<usize> {
        let spans =
            sources.iter().flat_map(|&source| self.spans(source).map(move |span| (source, span)));
        let writing: Vec<_> = spans.filter(|(_, span)| span.n_written() > 0).collect();
        match writing[..] {
            [] => Ok(0),
            [(source, span)] if span.is_latest && self.credit.copies(source).is_empty() => {
                Ok(span.n_written() as usize)
            }
            _ => {
                let mut written = HashSet::default();
                for &source in sources {
                    self.accesses(source, |access| {
                        written.extend(access.writes().then(|| access.resolved().to_owned()))
                    })?;
                }
                Ok(written.len())
            }
        }
    }
}

impl Query for ListQuery {
    type Answer = Page<SessionInfo>;

    fn served() -> Self {
        Self::default().filter(Filter::default().children(Children::Skip))
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        Ok(move |view: &View<'_>| {
            let owners = Owners::new(view, &self.filter)?;
            let (page, next) = self
                .paging
                .cut('l', owners.iter().map(|owner| (owners.key(view, owner), owner)).collect())?;
            let folded = owners.folded(view);
            Ok(view.page(
                page.into_iter()
                    .map(|owner| view.info(owner.0, &folded[owner.0]))
                    .collect::<Result<_>>()?,
                next,
            ))
        })
    }
}
