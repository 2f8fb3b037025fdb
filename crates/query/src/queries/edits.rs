use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use sidx_transcript::{Edit, EventRef, Outcome};

use super::query::Query;
use crate::{
    corpus::{
        ix::SessionIx,
        marks::Mark,
        page::{Page, Paging},
        view::View,
    },
    error::Result,
};

request! {
    /// Lists a session's edits with their old and new text. Edits that it copied from another
    /// session are left out.
    #[derive(Default)]
    pub struct EditsQuery {
        /// The session's key, its id, or a unique prefix of its id.
        #[setters(into)]
        pub session: String,
        /// Also list edits that failed or were denied.
        pub failed: bool,
        /// Only the edits before or after an event.
        pub window: Option<Window>,
        /// Which page of results to give. All results, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

made_from!(EditsQuery.session);
paged!(EditsQuery);

/// The edits on one side of an event. If the event is gone, there are none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
#[non_exhaustive]
pub enum Window {
    /// The edits before an event, newest first.
    Before {
        /// The ref of the event.
        #[cfg_attr(feature = "schema", schemars(with = "String"))]
        anchor: EventRef,
        /// How many whole turns to include before the event's own.
        turns: usize,
    },
    /// The edits of one file after an event, oldest first.
    After {
        /// The ref of the event.
        #[cfg_attr(feature = "schema", schemars(with = "String"))]
        anchor: EventRef,
        /// The file's path, exactly as recorded.
        file: String,
        /// How many whole turns to include after the event's own.
        turns: usize,
    },
}

impl Query for EditsQuery {
    type Answer = Page<Edit>;

    fn served() -> Self {
        Self::default().limit(20)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        Ok(move |view: &View<'_>| {
            let session = view.resolve(&self.session)?;
            let activity = view.outline(session, usize::MAX)?;
            let edits = match &self.window {
                None => activity.edits().collect(),
                Some(Window::Before { anchor, turns }) => activity.edits_before(*anchor, *turns),
                Some(Window::After { anchor, file, turns }) => {
                    activity.edits_after(*anchor, file, *turns)
                }
            };
            let copied = copied_events(view, session)?;
            let is_wanted = |edit: &&Edit| {
                (self.failed || edit.outcome != Outcome::Failed)
                    && !copied.contains(&edit.r#ref.event().bits())
            };
            let (edits, next) = self.paging.cut_list('e', edits.into_iter().filter(is_wanted))?;
            Ok(view.page(edits.into_iter().cloned().collect(), next))
        })
    }
}

/// The events that a session's files have, but that are credited to another session.
fn copied_events(view: &View<'_>, session: SessionIx) -> Result<HashSet<u64>> {
    let (mut copied, mut own) = (HashSet::default(), HashSet::default());
    let sources = || view.sessions[session].sources();
    if sources().all(|source| view.credit.copies(source).is_empty()) {
        return Ok(copied);
    }
    for source in sources() {
        for (ordinal, mark) in
            (0..).zip(Mark::load(view.reader, view.sessions.sources[source].node)?)
        {
            if view.credit.is_copy(source, ordinal) { &mut copied } else { &mut own }
                .insert(mark.event);
        }
    }
    Ok(&copied - &own)
}
