//! The [feed](crate::feed) as a method of an index.

use std::io::Write;

use super::{
    handle::{Freshness, Index},
    refresh::Intent,
    sync::lock,
};
use crate::{
    corpus::view::Secrecy,
    error::{Error, Result},
    feed::{Feed, FeedEnd, Origin},
};

impl Index {
    /// Writes a line of JSON for each session, event and access, or for each that has changed, and
    /// last of all one with the cursor. Each write is of whole lines, so `out` needs no buffer.
    ///
    /// It always catches up first, whatever the handle's [`Freshness`]: what a stale index lacks
    /// would count as deleted. It notes what it gave in the data folder.
    ///
    /// ```
    /// use sidx_query::{Feed, Index};
    ///
    /// # let home = tempfile::tempdir()?;
    /// # let index = Index::builder().root(home.path().join("none")).state_dir(home.path()).open()?;
    /// let feed = Feed::default().machine("laptop");
    /// let end = index.feed(&feed, std::io::sink())?;
    ///
    /// let mut news = Vec::new();
    /// index.feed(&feed.after(end.cursor), &mut news)?;
    /// assert!(news.starts_with(br#"{"type":"cursor""#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn feed(&self, feed: &Feed, mut out: impl Write) -> Result<FeedEnd> {
        feed.check()?;
        let roots = lock(&self.shared.roots).clone();
        let origin = Origin {
            data: self.data_folder()?,
            reads_homes: roots.reads_homes,
            roots: roots.given,
            confines: &self.confines,
            reveals: self.secrecy == Secrecy::Revealed,
        };
        let mut end = None;
        self.with_freshness(Freshness::Current).until_answered(
            Intent::Maintain,
            &mut |corpus| {
                feed.write(&corpus.view(), &origin, &mut out).map(|ended| end = Some(ended))
            },
        )?;
        end.ok_or(Error::Cancelled)
    }
}
