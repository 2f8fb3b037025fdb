use std::path::PathBuf;

use sidx_transcript::{EventRef, Timestamp, paths};

use super::{
    timeline::Moment,
    wanted::{RecoveredFile, Wanted},
};
use crate::{
    corpus::{filter::Filter, page::Page, times::parse_until, touches::NamedFile, view::View},
    error::{Error, Result},
    queries::query::Query,
};

request! {
    /// Rebuilds a file as the transcripts last knew it, or as it was at some point, even if it is
    /// gone. If `complete` is false, `gaps` says why it may differ from the real one.
    #[derive(Default)]
    pub struct CatQuery {
        /// The path of the file, in any worktree or clone of its repository. If there is no such file and no
        /// session touched one, any path that ends in this stands for it.
        #[serde(rename = "path")]
        #[setters(into)]
        pub file: String,
        /// The folder that a relative path is taken from; by default, the working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// As it was just after the event with this ref, or at this time: 3d, 2026-03-11 or RFC 3339.
        #[setters(into)]
        pub at: Option<String>,
        /// As this session and its sub-agents left it.
        #[setters(into)]
        pub session: Option<String>,
        /// Which sessions to go by.
        #[serde(flatten)]
        pub filter: Filter,
    }
}

made_from!(CatQuery.file);

impl Query for CatQuery {
    type Answer = Page<RecoveredFile>;

    fn served() -> Self {
        Self::default()
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let target = NamedFile::new(&self.file, self.folder.as_deref())?;
        let event = self.at.as_deref().and_then(|at| at.parse::<EventRef>().ok());
        let time = self.at.as_deref().filter(|_| event.is_none()).map(|at| {
            parse_until(at).map_err(|error| Error::invalid(format!("{error}, or a ref")))
        });
        let until = time.transpose()?.into_iter().chain(self.filter.until).min();
        Ok(move |view: &View<'_>| {
            let (view, owners) = &view.select(&self.filter)?;
            let wanted = Wanted {
                target: &target,
                names_copy: paths::is_absolute(&self.file),
                until: until.map_or(i64::MAX, Timestamp::millis),
                event: event.map(|event| moment_of(view, event)).transpose()?,
                session: self.session.as_deref().map(|name| view.resolve(name)).transpose()?,
            };
            Ok(view.page(wanted.recover(view, owners)?.into_iter().collect(), None))
        })
    }
}

fn moment_of(view: &View<'_>, event: EventRef) -> Result<Moment> {
    for source in view.sessions[view.resolve_ref(event)?].sources() {
        let mut time = None;
        for span in view.spans(source) {
            for entry in span.entries() {
                let row = span.segment.row(entry)?;
                time = row.time.or(time);
                if row.event == event.event().bits() {
                    return Ok(Moment::new(view, source, span.ordinal(entry), time));
                }
            }
        }
    }
    Err(Error::invalid(format!("{event} is a title, which has no time")))
}
