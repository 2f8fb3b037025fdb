//! Full-text search.
//!
//! The [`plan`] says how a query is matched: as it was typed, by [`exact`], or loosely, by [`ranked`].
//! Both look at the [`searched`] entries. The [`pager`] puts their results in order, and [`hit`]
//! describes those of the page.

mod exact;
pub(crate) mod hit;
mod need;
mod pager;
mod parallel;
mod plan;
mod ranked;
pub(crate) mod request;
mod searched;
mod snippet;
mod spelling;
mod stem;
mod suggest;
mod word;

use foldhash::HashSet;

use self::{
    hit::Hit,
    pager::{Cursor, Onward},
    plan::Plan,
    request::Search,
    searched::Searched,
};
use super::query::Query;
use crate::{
    corpus::{
        filter::{Children, Filter},
        page::Page,
        touches::NamedFile,
        view::View,
    },
    error::Result,
};

impl Query for Search {
    type Answer = Page<Hit>;
    const MAX_SERVED: usize = 100;

    fn served() -> Self {
        Self::default().filter(Filter::default().children(Children::Skip))
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let plan = Plan::of(self)?;
        let target = self
            .file
            .as_deref()
            .map(|file| NamedFile::new(file, self.folder.as_deref()))
            .transpose()?;
        let cursor = Cursor::of(self)?;
        Ok(move |view: &View<'_>| {
            let (mut view, mut owners) = view.select(&self.filter)?;
            if let Some(target) = &target {
                let touches = target.matches(&view, None)?.list;
                let touching: HashSet<_> = touches
                    .iter()
                    .filter_map(|touch| owners.of_source(&view, touch.source))
                    .collect();
                owners.retain(|owner| touching.contains(&owner));
                view = view.among(|session| owners.of_session(session).is_some())?;
            }
            let searched = Searched::new(&view, &owners, self);
            let (hits, Onward { next, cursors }) = plan.run(&searched, self, cursor.as_ref())?;
            let mut page = Page { cursors, ..view.page(hits, next) };
            // A ranked search has tried other spellings already.
            if page.results.is_empty() && cursor.is_none() && matches!(plan, Plan::Exact(_)) {
                page.suggestion =
                    suggest::suggestion(&Searched::new(&view.guarded(), &owners, self), self)?;
            }
            Ok(page)
        })
    }
}
