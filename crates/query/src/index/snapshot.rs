//! The queries as methods: of an [`Index`], which catches up for each, and of a [`Snapshot`], which
//! did so once.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use sidx_secrets::Maskable;
use sidx_transcript::{ActivityLift, Edit, SessionActivity, SessionKey};

use super::{
    handle::{Freshness, Index, contained},
    refresh::Intent,
};
use crate::{
    corpus::{
        page::Page,
        repository::Repository,
        touches::standing_in,
        view::{Corpus, View},
    },
    error::{Error, Result},
    queries::{query::Query, *},
};

/// The sessions as they were at one moment, for several queries that must agree.
///
/// A snapshot answers without looking at the disk for changes. `show`, `turns`, `edits` and the
/// diffs of `log` still read the transcripts that it names. While it lives the index cannot reuse
/// freed space, so keep it briefly. If the index proves damaged meanwhile, a query falls back on a
/// current answer.
pub struct Snapshot {
    index: Index,
    corpus: Corpus,
}

impl Index {
    /// Catches up with the transcripts once, for several queries.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut opened = None;
        self.until_answered(Intent::Maintain, &mut |corpus| {
            opened = Some(corpus);
            Ok(())
        })?;
        Ok(Snapshot { index: self.clone(), corpus: opened.ok_or(Error::Cancelled)? })
    }
}

impl Snapshot {
    fn answer<T: Maskable>(&self, run: impl Fn(&View<'_>) -> Result<T>) -> Result<T> {
        let view = self.corpus.view();
        view.check_cancel()?;
        match contained(|| {
            run(&view).map(|answer| self.index.masked(answer, &view.sessions.masker))
        }) {
            Err(Error::Index(_)) => self.index.answer(run),
            outcome => outcome,
        }
    }

    /// For each session, the shortest prefix of its id that has at least `min_chars` characters and
    /// names no other session. If another session has the same id, it is the whole key.
    pub fn abbreviate(&self, keys: &[&SessionKey], min_chars: usize) -> Result<Vec<String>> {
        let view = self.corpus.view();
        contained(|| Ok(keys.iter().map(|key| view.abbreviation(key, min_chars)).collect()))
    }
}

impl Index {
    /// Where the working directory of a session is in the clone that `folder` is in. It is `None` if the
    /// session is not known to have worked on that repository.
    pub fn cwd_in_clone(&self, session: impl AsRef<str>, folder: &Path) -> Result<Option<PathBuf>> {
        let repository = Repository::at(&standing_in(Some(folder)));
        self.query(|view| view.cwd_in_clone(session.as_ref(), &repository))
    }

    /// Like [`Snapshot::abbreviate`], on the stored index as it is, without catching up.
    pub fn abbreviate(&self, keys: &[&SessionKey], min_chars: usize) -> Result<Vec<String>> {
        self.with_freshness(Freshness::Stored).snapshot()?.abbreviate(keys, min_chars)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("coverage", &self.corpus.view().coverage())
            .finish_non_exhaustive()
    }
}

macro_rules! methods {
    (for $handle:ty: $($(#[$doc:meta])* $method:ident($query:ty) -> $answer:ty, $name:literal, $tool:literal;)*) => {
        impl $handle {
            $(
                $(#[$doc])*
                pub fn $method(&self, query: impl Into<$query>) -> Result<$answer> {
                    self.answer(query.into().plan()?)
                }
            )*

            /// Describes the session with this key, id or unique prefix.
            pub fn session(&self, name: impl AsRef<str>) -> Result<SessionInfo> {
                self.answer(|view| view.session_info(name.as_ref()))
            }

            /// Lifts the session with this key, id or unique prefix into turns, tool uses and
            /// edits.
            pub fn activity(&self, name: impl AsRef<str>) -> Result<SessionActivity> {
                self.answer(|view| {
                    let session = view.resolve(name.as_ref())?;
                    view.lift(session, ActivityLift::new(view.id(session)), usize::MAX)
                })
            }
        }
    };
    ($($queries:tt)*) => {
        methods!(for Index: $($queries)*);
        methods!(for Snapshot: $($queries)*);
    };
}
each_query!(methods);
