//! Which sessions a query looks at, and under which row each one's work shows.

use std::{borrow::Cow, cmp::Reverse, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    Agent, Error, Result, Timestamp, file::Project, local::slashed, name, paths, view::View,
};

/// Which sessions a query looks at. A session passes if it meets every condition that is set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// It is of one of these agents.
    pub agents: Vec<Agent>,
    /// Its working directory is this absolute one, or lies inside.
    pub cwd: Option<String>,
    /// It worked in the repository that this folder is in, or in any of its worktrees.
    pub here: Option<PathBuf>,
    /// It was on this branch at some time.
    pub branch: Option<String>,
    /// It was active at or after this time.
    pub since: Option<Timestamp>,
    /// It was active at or before this time; with `since`, between the two.
    pub until: Option<Timestamp>,
    /// Neither it nor an ancestor has one of these keys or ids, or an id that starts so.
    pub exclude_sessions: Vec<String>,
    /// What becomes of sub-agents' sessions.
    pub children: Children,
}

/// What becomes of sub-agents' sessions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Children {
    /// Their work shows under their top parent, marked `via`. An orphan stands for itself.
    #[default]
    Fold,
    /// They have rows of their own.
    List,
    /// They are left out.
    Skip,
}

/// Reads the start of a window: `3d`, `yesterday`, `2026-03-11` in local time, or RFC 3339.
pub fn parse_since(text: &str) -> Result<Timestamp> {
    parse_time(text, jiff::civil::Time::MIN)
}

/// Like [`parse_since`], but a day stands for its last moment.
pub fn parse_until(text: &str) -> Result<Timestamp> {
    parse_time(text, jiff::civil::Time::MAX)
}

fn parse_time(text: &str, time_of_day: jiff::civil::Time) -> Result<Timestamp> {
    if let Ok(instant) = text.parse() {
        return Ok(instant);
    }
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
    let local = |time: jiff::civil::DateTime| {
        Some(time.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    let day = match text {
        "today" => Some(now.date()),
        "yesterday" => now.date().yesterday().ok(),
        _ => text.parse().ok().filter(|_| text.len() == "2026-03-11".len()),
    };
    let instant = match (day, text.parse::<jiff::Span>()) {
        (Some(day), _) => local(day.to_datetime(time_of_day)),
        (None, Ok(span)) => now.checked_sub(span.abs()).ok().map(|time| time.timestamp()),
        (None, Err(_)) => text.parse().ok().and_then(local),
    };
    instant.and_then(|instant| Timestamp::from_millis(instant.as_millisecond())).ok_or_else(|| {
        Error::invalid(format!(
            "{text:?} is no time; try 3d, 12h, yesterday, 2026-03-11 or 2026-03-11T09:30:00Z"
        ))
    })
}

/// A filter, applied. Rows are numbered as their sessions are.
pub(crate) struct Rows {
    /// For each session, the row that its work shows under, if any.
    of_session: Vec<Option<u32>>,
    /// For each row, the last time of any session under it.
    last_active: Vec<i64>,
}

/// Orders rows: the most recent first, and then by id.
pub(crate) type RowKey<'a> = (Reverse<i64>, Cow<'a, str>, u32);

impl Rows {
    pub(crate) fn new(view: &View<'_>, filter: &Filter) -> Result<Self> {
        let table = view.sessions;
        let test = Test::new(view, filter);
        let mut rows =
            Self { of_session: vec![None; table.len()], last_active: vec![i64::MIN; table.len()] };
        let mut passes = vec![false; table.len()];
        for session in 0..table.len() {
            let row = match filter.children {
                Children::Skip if table[session].is_child => continue,
                Children::Fold => table[session].top,
                _ => session,
            };
            if is_excluded(view, filter, session) {
                continue;
            }
            rows.of_session[session] = Some(row as u32);
            rows.last_active[row] =
                rows.last_active[row].max(table[session].period.map_or(i64::MIN, |[_, end]| end));
            passes[row] = passes[row] || test.passes(session)?;
        }
        rows.retain(|row| passes[row]);
        Ok(rows)
    }

    pub(crate) fn of_session(&self, session: usize) -> Option<usize> {
        self.of_session[session].map(|row| row as usize)
    }

    pub(crate) fn of_source(&self, view: &View<'_>, source: usize) -> Option<usize> {
        self.of_session(view.session_of(source))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.of_session.len()).filter(|&session| self.of_session(session) == Some(session))
    }

    /// Drops the rows that `keep` refuses.
    pub(crate) fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        self.of_session.iter_mut().for_each(|row| *row = row.filter(|&row| keep(row as usize)));
    }

    pub(crate) fn last_active(&self, row: usize) -> i64 {
        self.last_active[row]
    }

    pub(crate) fn key<'a>(&self, view: &View<'a>, row: usize) -> RowKey<'a> {
        view.key_at(self.last_active[row], row)
    }
}

impl<'a> View<'a> {
    /// Applies a filter. In the view that comes with the rows, a fork whose original is filtered out
    /// has the credit for what they share.
    pub(crate) fn select(&self, filter: &Filter) -> Result<(Self, Rows)> {
        let rows = Rows::new(self, filter)?;
        let credit = self
            .credit
            .among(self.sessions, self.reader, |session| rows.of_session(session).is_some())?;
        Ok((
            Self { credit: credit.map_or_else(|| self.credit.clone(), Arc::new), ..self.clone() },
            rows,
        ))
    }

    /// The nodes of the sessions that `filter` leaves out. A sub-agent stays if it passes or
    /// an ancestor does; a parent does not stay for its sub-agent's sake.
    pub(crate) fn nodes_outside(&self, filter: &Filter) -> Result<Vec<usize>> {
        let table = self.sessions;
        let apart = Rows::new(self, &Filter { children: Children::List, ..filter.clone() })?;
        let is_outside = |&session: &usize| {
            (filter.children == Children::Skip && table[session].is_child)
                || is_excluded(self, filter, session)
                || table.ancestry(session).all(|session| apart.of_session(session).is_none())
        };
        Ok((0..table.len()).filter(is_outside).flat_map(|session| table.nodes(session)).collect())
    }

    /// The key of a row, for a list that is ordered by some time of its own.
    pub(crate) fn key_at(&self, time: i64, row: usize) -> RowKey<'a> {
        let id = self.id(row);
        let n_namesakes = (0..row).rev().take_while(|&before| self.id(before) == id).count();
        (Reverse(time), id.into(), n_namesakes as u32)
    }
}

fn is_excluded(view: &View<'_>, filter: &Filter, session: usize) -> bool {
    let keys = || {
        view.sessions
            .ancestry(session)
            .map(|session| view.sessions.key(view.reader.catalog, session))
    };
    filter.exclude_sessions.iter().any(|name| keys().any(|key| name::may_name(name, key)))
}

struct Test<'a> {
    view: &'a View<'a>,
    filter: &'a Filter,
    cwd: Option<String>,
    project: Option<Project>,
}

impl<'a> Test<'a> {
    fn new(view: &'a View<'a>, filter: &'a Filter) -> Self {
        let cwd = filter.cwd.as_deref().map(|cwd| slashed(&paths::resolve(cwd, None)));
        Self { view, filter, cwd, project: filter.here.as_deref().map(Project::at) }
    }

    fn passes(&self, session: usize) -> Result<bool> {
        let Self { view, filter, .. } = self;
        let cwds = || view.summaries(session).filter_map(|summary| summary.cwd.as_deref());
        let is_under = |folder: &String| {
            let mut spellings = cwds().flat_map(|cwd| [slashed(cwd), view.reach.localize(cwd)]);
            spellings.any(|cwd| paths::strip_folder(&cwd, folder).is_some())
        };
        let is_in =
            |project: &Project| cwds().any(|cwd| project.locate(view, session, cwd).is_some());
        Ok((filter.agents.is_empty() || filter.agents.contains(&view.sessions[session].agent))
            && self.cwd.as_ref().is_none_or(is_under)
            && self.project.as_ref().is_none_or(is_in)
            && filter
                .branch
                .as_ref()
                .is_none_or(|branch| view.branches(session).any(|known| known == branch))
            && self.was_active(session)?)
    }

    fn was_active(&self, session: usize) -> Result<bool> {
        let Filter { since, until, .. } = self.filter;
        let window =
            since.map_or(i64::MIN, Timestamp::millis)..=until.map_or(i64::MAX, Timestamp::millis);
        let Some([start, end]) = self.view.sessions[session].period else {
            return Ok(since.or(*until).is_none());
        };
        if start >= *window.start() || end <= *window.end() {
            return Ok(window.contains(&start) || window.contains(&end));
        }
        // The session began before the window and ended after it, but may have slept through it.
        for source in self.view.sessions[session].sources.clone() {
            for (span, entry) in self.view.entries(source) {
                if span.segment.row(entry)?.time.is_some_and(|time| window.contains(&time)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
