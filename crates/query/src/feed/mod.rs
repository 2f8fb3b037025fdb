//! Every session, event and access as JSON lines, for an engine that holds several machines' history.
//!
//! The feed mirrors three tables. Each line sets or deletes the row that has its key, and of two
//! lines with one key the higher version wins. So loading a line twice, or late, does no harm.
//!
//! | Module | The question it answers |
//! |---|---|
//! | `rows` | Which rows does a session have now? |
//! | `track` | Which rows of a list may differ from those at some version? |
//! | `ledger` | What did each version hold, and which version does a cursor name? |
//! | `shelf` | Where are the ledgers and the label kept, and how are they replaced? |
//! | `lines` | What does a row look like as JSON? |
//! | `stream` | How are lines made in parallel, and written in order? |

mod end;
mod ledger;
mod lines;
mod rows;
mod shelf;
mod stream;
mod track;

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use serde::Serialize;
use sidx_transcript::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

pub use self::end::FeedEnd;
use self::{ledger::Ledger, lines::Lines, rows::Rows, shelf::Shelf, stream::Stream};
use crate::{
    corpus::{filter::Filter, view::View},
    error::{Error, Result},
};

const MAX_LABEL_BYTES: usize = 200;

request! {
    /// Asks [`Index::feed`](crate::Index::feed) for all sessions, or for what has changed.
    #[derive(Default)]
    pub struct Feed {
        /// The label that tells this machine's lines from others'. By default it is a random one,
        /// which is kept in the data folder.
        #[setters(into)]
        pub machine: Option<String>,
        /// The [cursor](FeedEnd::cursor) of an earlier feed with the same label and filter. Only
        /// what has changed since then is given, deletions included.
        #[setters(into)]
        pub after: Option<String>,
        /// Which sessions to give. One that stops passing is deleted.
        #[serde(flatten)]
        pub filter: Filter,
    }
}

/// What decides the lines of a feed, besides the request.
#[derive(Serialize)]
pub(crate) struct Origin<'a> {
    /// The data folder.
    #[serde(skip)]
    pub(crate) data: &'a Path,
    pub(crate) reads_homes: bool,
    #[serde(serialize_with = "crate::local::all_lossy")]
    pub(crate) roots: Vec<PathBuf>,
    /// The filters that confine the handle.
    #[serde(skip)]
    pub(crate) confines: &'a [Filter],
    pub(crate) reveals: bool,
}

impl Feed {
    /// Refuses a malformed request before the index is touched.
    pub(crate) fn check(&self) -> Result<()> {
        let is_label = |label: &str| {
            (1..=MAX_LABEL_BYTES).contains(&label.len()) && !label.contains(char::is_control)
        };
        if !self.machine.as_deref().is_none_or(is_label) {
            return Err(Error::invalid(format!(
                "a machine's label must have 1 to {MAX_LABEL_BYTES} bytes, and no control characters"
            )));
        }
        self.after.as_deref().map(ledger::parse_cursor).transpose().map(drop)
    }

    pub(crate) fn write(
        &self,
        view: &View<'_>,
        origin: &Origin<'_>,
        out: &mut dyn Write,
    ) -> Result<FeedEnd> {
        // Damage that showed halfway would have the lines so far written again.
        if self.after.is_none() {
            view.reader.verify()?;
        }
        let (view, owners) = &view.select(&self.filter)?;
        let rows = Rows { view, owners };

        // The ledger is saved before the first line, so that it knows of every row that an engine
        // may hold, even from a feed that was cut short.
        let shelf = Shelf::new(origin.data);
        let machine = self.machine.clone().map_or_else(|| shelf.label(), Ok)?;
        let identity = self.identity(&machine, origin)?;
        let (ledger, after) = Ledger::update(&shelf, identity, self.after.as_deref(), rows)?;

        let lines = Lines { rows, machine: &machine, version: ledger.version() };
        let mut stream = Stream::new(lines, out);
        for session in rows.sessions() {
            let key = view.key(session);
            let tracks = ledger.tracks(key.as_str());
            stream.session(session, tracks.map(|track| track.due(after)))?;
        }
        for (key, tracks) in ledger.sessions() {
            stream.deletions(key, tracks.each_ref().map(|track| track.deleted(after)))?;
        }
        let end = FeedEnd { cursor: ledger.cursor(), coverage: view.coverage() };
        stream.finish(&end)?;
        Ok(end)
    }

    /// Tells this feed from those with other options, whose cursors it cannot go on from.
    fn identity(&self, machine: &str, origin: &Origin<'_>) -> Result<u64> {
        let mut options = Vec::new();
        for filter in origin.confines.iter().chain([&self.filter]) {
            // `30d` is another time at each run, and yet the same feed.
            let [since, until] =
                [filter.since, filter.until].map(|time| time.and(Timestamp::from_millis(0)));
            options.push(Filter { since, until, ..filter.clone() });
        }
        let json = serde_json::to_vec(&(machine, origin, options)).map_err(Error::invalid)?;
        Ok(xxh3_64(&json))
    }
}
