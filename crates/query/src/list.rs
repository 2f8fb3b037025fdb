use std::path::{Path, PathBuf};

use foldhash::HashSet;
use macro_rules_attribute::macro_rules_derive;
use serde::{Serialize, Serializer};
use sidx_projector::path_of;

use crate::{
    Agent, Filter, Index, Page, Paging, Result, SessionKey, Timestamp,
    filter::Rows,
    outgoing::outgoing,
    page::builder_methods,
    view::{View, timestamp},
};

/// Asks for sessions, the most recently active first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListQuery {
    /// Which sessions.
    pub filter: Filter,
    /// The first 50, by default.
    pub paging: Paging,
}

impl Default for ListQuery {
    fn default() -> Self {
        Self { filter: Filter::default(), paging: Paging::first(50) }
    }
}

builder_methods!(ListQuery, filter);

/// One session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct SessionInfo {
    /// The agent's own id for it.
    pub session_id: String,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: SessionKey,
    /// Who wrote it.
    pub agent: Agent,
    /// Its stored title, or else one from its first prompt that says something.
    pub title: Option<String>,
    /// The folder that it worked in.
    pub cwd: Option<String>,
    /// The git branches that it was on.
    pub branches: Vec<String>,
    /// The time of its first record.
    pub started_at: Option<Timestamp>,
    /// The time of its last record, or of a folded child's.
    pub ended_at: Option<Timestamp>,
    /// The number of its own prompts; at least 1 for a sub-agent, which has a task instead.
    pub turns: usize,
    /// The number of distinct files that it wrote, with its folded children.
    pub files_written: usize,
    /// Its transcript; of several, the newest that is not an archived copy.
    #[serde(serialize_with = "lossy")]
    pub source_path: PathBuf,
    /// Only an archived copy of its transcript is left.
    #[serde(skip)]
    pub is_archived: bool,
    /// For a sub-agent, the session that started it.
    pub parent_id: Option<String>,
    /// The key of that session, unless it is gone.
    pub parent_key: Option<SessionKey>,
}

/// serde refuses a path that is not UTF-8.
pub(crate) fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Index {
    /// Lists sessions.
    pub fn list(&self, query: &ListQuery) -> Result<Page<SessionInfo>> {
        self.answer(|view| {
            let rows = Rows::new(view, &query.filter)?;
            let (page, next) = query
                .paging
                .cut('l', rows.iter().map(|row| (rows.key(view, row), row)).collect())?;
            let mut folded = vec![Vec::new(); view.sessions.len()];
            for child in 0..view.sessions.len() {
                if let Some(row) = rows.of_session(child).filter(|&row| row != child) {
                    folded[row].push(child);
                }
            }
            Ok(view.page(
                page.into_iter().map(|row| view.info(row, &folded[row])).collect::<Result<_>>()?,
                next,
            ))
        })
    }

    /// For each session, the shortest start of its id that has at least `min_chars` characters and
    /// names no other session. If another has the same id, it is the whole key.
    pub fn abbreviate(&self, keys: &[&SessionKey], min_chars: usize) -> Result<Vec<String>> {
        self.with_freshness(crate::Freshness::Stored).query(|view| {
            let catalog = view.reader.catalog;
            let shorten = |key: &&SessionKey| {
                let (id, same) = (key.id(), view.sessions.with_id(catalog, key.id()));
                if same.len() > 1 {
                    return key.to_string();
                }
                let mut prefixes = id.char_indices().skip(min_chars).map(|(end, _)| &id[..end]);
                let is_unique = |prefix: &&str| view.sessions.with_prefix(catalog, prefix) == same;
                prefixes.find(is_unique).unwrap_or(id).to_owned()
            };
            Ok(keys.iter().map(shorten).collect())
        })
    }

    /// Describes the session with this key, id or unique prefix.
    pub fn session(&self, name: impl AsRef<str>) -> Result<SessionInfo> {
        self.answer(|view| {
            let session = view.resolve(name.as_ref())?;
            view.info(session, &view.with_descendants(session).skip(1).collect::<Vec<_>>())
        })
    }
}

impl View<'_> {
    fn info(&self, session: usize, children: &[usize]) -> Result<SessionInfo> {
        let own = &self.sessions[session];
        let members = || children.iter().chain([&session]).map(|&member| &self.sessions[member]);
        let mut seen = HashSet::default();
        let n_prompts =
            own.sources.clone().map(|source| self.n_prompts(source)).sum::<Result<usize>>()?;
        let paths = self
            .sessions
            .nodes(session)
            .map(|node| path_of(self.reader.catalog.latest(node)).into_owned());
        let source_path =
            paths.max_by_key(|path| self.reach.original_of(path).is_none()).unwrap_or_default();
        let named_parent = || {
            self.summaries(session).find_map(|s| s.parent.as_deref()).filter(|id| !id.is_empty())
        };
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
            files_written: self.n_written(
                &members().flat_map(|member| member.sources.clone()).collect::<Vec<_>>(),
            )?,
            is_archived: self.reach.original_of(&source_path).is_some(),
            source_path,
            parent_key: own.parent.map(|parent| self.key(parent)),
            parent_id: own
                .parent
                .map(|parent| self.id(parent))
                .or_else(named_parent)
                .map(str::to_owned),
        })
    }

    fn n_written(&self, sources: &[usize]) -> Result<usize> {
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
                        written.extend(access.writes.then(|| access.resolved.to_string()))
                    })?;
                }
                Ok(written.len())
            }
        }
    }
}
