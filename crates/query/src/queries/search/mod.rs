//! Full-text search.
//!
//! [`word`] turns the query into words, each with a matcher and the terms that it needs. [`exact`]
//! finds them among the [`searched`] entries, the [`pager`] puts the results in order, and [`hit`]
//! describes those of the page.

mod exact;
pub(crate) mod hit;
mod need;
mod pager;
mod parallel;
pub(crate) mod request;
mod searched;
mod snippet;
mod word;

use foldhash::HashSet;

use self::{
    exact::{Copies, Exact},
    hit::Hit,
    pager::{Cursor, Pager, Rarities},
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
        let words = word::parse(self)?;
        let target = self
            .file
            .as_deref()
            .map(|file| NamedFile::new(file, self.folder.as_deref()))
            .transpose()?;
        let cursor = Cursor::of(self)?;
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
            let searched = Searched::new(&view, &owners, self);
            let pager = Pager::new(&searched, self, cursor.as_ref());
            let scoring = |n_words, score: f32| match self.any {
                // The number of words comes first, and the score only settles ties.
                true => Some(n_words as f32 + 0.99 * (1.0 - 1.0 / (1.0 + score))),
                false => (n_words == words.len()).then_some(score),
            };
            let exact = Exact {
                words: &words,
                copies: if words.len() > 1 && !self.hits {
                    Copies::SomeWords
                } else {
                    Copies::Nothing
                },
                scoring: &scoring,
                rarities: cursor.as_ref().map_or(&[], |cursor| &cursor.rarities.typed),
            };
            let (results, typed) = exact.find(&searched, &searched.spans(|_| true), pager)?;
            let (results, next) = pager.cut(results, Rarities { typed });
            Ok(view.page(hit::describe(&searched, &results, !self.hits)?, next))
        })
    }
}
