//! Applies a filter: which sessions a query looks at, and under which owner each one's work shows.

use std::{borrow::Cow, cmp::Reverse, sync::Arc};

use serde::{Deserialize, Serialize};
use sidx_store::NodeIx;
use sidx_transcript::{Timestamp, paths};

use super::{
    automated::Automation,
    filter::{Children, Filter},
    ix::{Owner, SessionIx, SourceIx},
    name,
    repository::{Locator, Repository},
    touches::standing_in,
    view::View,
};
use crate::{error::Result, local::slashed};

/// The result of applying a filter: the owner of each session that passes.
pub(crate) struct Owners {
    /// For each session, the owner that its work shows under, if any.
    of_session: Vec<Option<Owner>>,
    /// For each owner, when any session under it was last active.
    last_active: Vec<i64>,
}

/// Orders owners, the most recent first and then by id. Unlike an [`Owner`], it means the same in a
/// later corpus, so a cursor can hold it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct OwnerKey<'a> {
    time: Reverse<i64>,
    id: Cow<'a, str>,
    /// How many sessions with the same id come before this owner.
    nth: u32,
}

impl Owners {
    pub(crate) fn new(view: &View<'_>, filter: &Filter) -> Result<Self> {
        let table = view.sessions;
        let repository =
            filter.here.as_deref().map(|here| Repository::at(&standing_in(Some(here))));
        let test = Test::new(view, filter, repository.as_ref());
        let mut owners =
            Self { of_session: vec![None; table.len()], last_active: vec![i64::MIN; table.len()] };
        let mut passes = vec![false; table.len()];
        for session in table.all() {
            let owner = match filter.children {
                Children::Skip if table[session].is_child => continue,
                Children::Fold => table[session].top,
                _ => session,
            };
            if is_excluded(view, filter, session) {
                continue;
            }
            owners.of_session[session] = Some(Owner(owner));
            owners.last_active[owner] = owners.last_active[owner]
                .max(table[session].period.map_or(i64::MIN, |[_, end]| end));
            passes[owner] = passes[owner] || test.passes(session)?;
        }
        owners.retain(|owner| passes[owner.0]);
        Ok(owners)
    }

    pub(crate) fn of_session(&self, session: SessionIx) -> Option<Owner> {
        self.of_session[session]
    }

    pub(crate) fn of_source(&self, view: &View<'_>, source: SourceIx) -> Option<Owner> {
        self.of_session(view.session_of(source))
    }

    /// For each owner, by its session, the sub-agents that are folded under it.
    pub(crate) fn folded(&self, view: &View<'_>) -> Vec<Vec<SessionIx>> {
        let mut folded = vec![Vec::new(); view.sessions.len()];
        for child in view.sessions.all() {
            if let Some(owner) = self.of_session(child).filter(|owner| owner.0 != child) {
                folded[owner.0].push(child);
            }
        }
        folded
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Owner> {
        SessionIx::range(0..self.of_session.len())
            .map(Owner)
            .filter(|&owner| self.of_session(owner.0) == Some(owner))
    }

    /// Drops the owners that `keep` refuses.
    pub(crate) fn retain(&mut self, keep: impl Fn(Owner) -> bool) {
        self.of_session.iter_mut().for_each(|owner| *owner = owner.filter(|&owner| keep(owner)));
    }

    pub(crate) fn last_active(&self, owner: Owner) -> i64 {
        self.last_active[owner.0]
    }

    pub(crate) fn key<'a>(&self, view: &View<'a>, owner: Owner) -> OwnerKey<'a> {
        view.key_at(self.last_active(owner), owner)
    }
}

impl<'a> View<'a> {
    /// Applies a filter, and returns the owners with a view to match. In that view, a fork whose
    /// original is filtered out has the credit for the events that the two share.
    pub(crate) fn select(&self, filter: &Filter) -> Result<(Self, Owners)> {
        let owners = Owners::new(self, filter)?;
        Ok((self.among(|session| owners.of_session(session).is_some())?, owners))
    }

    /// A view in which only the sessions that `counts` accepts compete for credit.
    pub(crate) fn among(&self, counts: impl Fn(SessionIx) -> bool) -> Result<Self> {
        let credit = self.credit.among(self.sessions, self.reader, counts)?;
        Ok(Self { credit: credit.map_or_else(|| self.credit.clone(), Arc::new), ..self.clone() })
    }

    /// The nodes of the sessions that `filter` leaves out. A sub-agent stays if it passes or
    /// an ancestor does; a parent does not stay for its sub-agent's sake.
    pub(crate) fn nodes_outside(&self, filter: &Filter) -> Result<Vec<NodeIx>> {
        let table = self.sessions;
        let apart = Owners::new(self, &Filter { children: Children::List, ..filter.clone() })?;
        let is_outside = |&session: &SessionIx| {
            (filter.children == Children::Skip && table[session].is_child)
                || is_excluded(self, filter, session)
                || table.ancestry(session).all(|session| apart.of_session(session).is_none())
        };
        Ok(table.all().filter(is_outside).flat_map(|session| table.nodes(session)).collect())
    }

    /// The sort key of an owner, for a list that is ordered by `time` rather than by last activity.
    pub(crate) fn key_at(&self, time: i64, owner: Owner) -> OwnerKey<'a> {
        let id = self.id(owner);
        let nth = SessionIx::range(0..owner.0.get())
            .rev()
            .take_while(|&before| self.id(before) == id)
            .count();
        OwnerKey { time: Reverse(time), id: id.into(), nth: nth as u32 }
    }
}

fn is_excluded(view: &View<'_>, filter: &Filter, session: SessionIx) -> bool {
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
    locator: Option<Locator<'a>>,
    automation: Option<Automation<'a>>,
}

impl<'a> Test<'a> {
    fn new(view: &'a View<'a>, filter: &'a Filter, here: Option<&'a Repository>) -> Self {
        let cwd = filter.cwd.as_deref().map(|cwd| slashed(&paths::resolve(cwd, None)));
        let automation = filter.skip_automated.then(|| Automation::new(view));
        Self {
            view,
            filter,
            cwd,
            automation,
            locator: here.map(|repository| repository.locator(view)),
        }
    }

    fn passes(&self, session: SessionIx) -> Result<bool> {
        let Self { view, filter, .. } = self;
        let cwds = || view.summaries(session).filter_map(|summary| summary.cwd());
        let is_under = |folder: &String| {
            let mut spellings = cwds().flat_map(|cwd| [slashed(cwd), view.scope.localize(cwd)]);
            spellings.any(|cwd| paths::strip_folder(&cwd, folder).is_some())
        };
        let has_model = |wanted: &String| {
            let wanted = wanted.to_lowercase();
            view.models(session).any(|model| model.to_lowercase().contains(&wanted))
        };
        let is_here = || -> Result<bool> {
            let Some(locator) = &self.locator else { return Ok(true) };
            let mut places = cwds().filter_map(|cwd| locator.locate(session, cwd).transpose());
            Ok(places.next().transpose()?.is_some())
        };
        Ok((filter.agents.is_empty() || filter.agents.contains(&view.sessions[session].agent))
            && self.cwd.as_ref().is_none_or(is_under)
            && filter
                .branch
                .as_ref()
                .is_none_or(|branch| view.branches(session).any(|known| known == branch))
            && !self
                .automation
                .as_ref()
                .is_some_and(|automation| automation.is_automated(view.sessions[session].top))
            && filter.model.as_ref().is_none_or(has_model)
            && self.was_active(session)?
            && is_here()?)
    }

    fn was_active(&self, session: SessionIx) -> Result<bool> {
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
        for source in self.view.sessions[session].sources() {
            for (span, entry) in self.view.entries(source) {
                if span.segment.row(entry)?.time.is_some_and(|time| window.contains(&time)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
