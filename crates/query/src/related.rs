use std::{cmp::Reverse, path::PathBuf};

use foldhash::{HashMap, HashSet};
use macro_rules_attribute::macro_rules_derive;
use serde::Serialize;

use crate::{
    Action, Agent, Filter, Index, Page, Paging, Result, SessionKey, Timestamp,
    file::{Project, Touches, standing_in},
    filter::Rows,
    outgoing::outgoing,
    page::builder_methods,
    view::timestamp,
};

/// Asks for the sessions that share files with one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RelatedQuery {
    /// The session's id, or a unique prefix.
    pub session: String,
    /// A folder in the repository whose worktrees count as one; by default, the working directory.
    pub folder: Option<PathBuf>,
    /// Which other sessions.
    pub filter: Filter,
    /// All, by default.
    pub paging: Paging,
}

impl RelatedQuery {
    /// Asks about this session.
    pub fn new(session: impl Into<String>) -> Self {
        Self {
            session: session.into(),
            folder: None,
            filter: Filter::default(),
            paging: Paging::default(),
        }
    }
}

builder_methods!(RelatedQuery, filter);

/// A session that shares files with another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[macro_rules_derive(outgoing!)]
#[non_exhaustive]
pub struct RelatedSession {
    /// The agent's own id for it.
    pub session_id: String,
    /// Names the session in any later query, even if another has the same id.
    pub session_key: SessionKey,
    /// Who wrote it.
    pub agent: Agent,
    /// Its title.
    pub title: Option<String>,
    /// The folder that it worked in.
    pub cwd: Option<String>,
    /// When it was last active.
    pub ended_at: Option<Timestamp>,
    /// The files that both touched, the rarest first.
    pub shared_files: Vec<String>,
    /// The sum over those of 1 / n, where n other sessions touched the file.
    pub score: f64,
}

impl Index {
    /// Finds the sessions that read or wrote the same files as one, rare files counting most.
    pub fn related(&self, query: &RelatedQuery) -> Result<Page<RelatedSession>> {
        let project = Project::at(&standing_in(query.folder.as_deref()));
        self.answer(|view| {
            let own: HashSet<_> = view.with_descendants(view.resolve(&query.session)?).collect();
            let rows = Rows::new(view, &query.filter)?;
            let touches = Touches::all(view)?;
            let files = touches.list.iter().filter(|touch| touch.op.action() != Action::Search);
            let pairs: HashSet<_> =
                files.map(|touch| (touch.path, view.session_of(touch.source))).collect();
            let file = |&(path, session): &(usize, usize)| {
                project.unify(view, session, &touches.paths[path])
            };
            let (ours, theirs): (Vec<_>, Vec<_>) =
                pairs.into_iter().partition(|(_, session)| own.contains(session));
            let mut others: HashMap<String, HashSet<usize>> =
                ours.iter().map(|pair| (file(pair), HashSet::default())).collect();
            for pair in &theirs {
                if let Some(others) = others.get_mut(&file(pair)) {
                    others.extend(rows.of_session(pair.1));
                }
            }
            let mut shared: HashMap<usize, Vec<(usize, &String)>> = HashMap::default();
            for (path, others) in &others {
                others
                    .iter()
                    .for_each(|&row| shared.entry(row).or_default().push((others.len(), path)));
            }
            let keyed = shared.into_iter().map(|(row, mut files)| {
                files.sort_unstable();
                let score: f64 = files.iter().map(|&(n_sessions, _)| 1.0 / n_sessions as f64).sum();
                ((Reverse(score.to_bits()), rows.key(view, row)), (row, files, score))
            });
            let (page, next) = query.paging.cut('r', keyed.collect())?;
            let results = page.into_iter().map(|(row, files, score)| RelatedSession {
                session_id: view.id(row).to_owned(),
                session_key: view.key(row),
                agent: view.sessions[row].agent,
                title: view.title(row),
                cwd: view.cwd(row).map(str::to_owned),
                ended_at: timestamp(Some(rows.last_active(row))),
                shared_files: files.into_iter().map(|(_, path)| path.clone()).collect(),
                score,
            });
            Ok(view.page(results.collect(), next))
        })
    }
}
