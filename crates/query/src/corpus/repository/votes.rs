//! The votes on one folder, kept in the order of time so that a session's nearest are found by search.

use std::cell::Cell;

use super::visits::{Proof, Testimony};
use crate::{
    corpus::{ix::SessionIx, view::View},
    error::Result,
};

/// Says whether a session's files refute its testimony against a folder.
pub(super) type Hearing<'h> = &'h dyn Fn(&str, SessionIx, Testimony) -> Result<bool>;

/// What some visits say of one folder.
pub(super) struct Finding {
    pub(super) folder: String,
    /// Whether files show that the folder is the top of its repository, and not some way below.
    pub(super) is_top: bool,
    /// In the order in which their sessions began. All are for the folder, or all against it.
    votes: Vec<Vote>,
    /// For each vote, which of those up to it has the session that ended last.
    last_ended: Vec<usize>,
    /// The strongest proof among them.
    pub(super) best: Option<Proof>,
}

pub(super) struct Vote {
    /// `None` if the vote is that of the folder as it is on disk.
    pub(super) session: Option<SessionIx>,
    /// `None` for a vote against.
    pub(super) proof: Option<Proof>,
    standing: Cell<Standing>,
}

/// Whether a vote counts. Comparing a session's files is most of the work, so it waits for a vote
/// that would decide something.
#[derive(Clone, Copy)]
enum Standing {
    Counts,
    Refuted,
    /// It is against a folder that Git vouches for, and counts unless the session's files refute it.
    Unheard(Testimony),
}

impl Vote {
    pub(super) fn new(session: Option<SessionIx>, proof: Option<Proof>) -> Self {
        Self { session, proof, standing: Cell::new(Standing::Counts) }
    }

    /// A vote against, which the session's files may yet refute.
    pub(super) fn unheard(session: SessionIx, testimony: Testimony) -> Self {
        Self {
            session: Some(session),
            proof: None,
            standing: Cell::new(Standing::Unheard(testimony)),
        }
    }
}

impl Finding {
    pub(super) fn new(view: &View<'_>, folder: &str, is_top: bool, mut votes: Vec<Vote>) -> Self {
        votes.sort_by_key(|vote| place_in_time(view, vote.session));
        let best = votes.iter().filter_map(|vote| vote.proof).min();
        let end = |at: usize| Some(view.sessions[votes[at].session?].period?[1]);
        let last_ended = (0..votes.len()).scan(0, |last, at| {
            *last = if end(at) >= end(*last) { at } else { *last };
            Some(*last)
        });
        Self { folder: folder.to_owned(), is_top, last_ended: last_ended.collect(), votes, best }
    }

    /// The session's own vote, if it has one that counts.
    pub(super) fn own_vote(
        &self,
        view: &View<'_>,
        session: SessionIx,
        hear: Hearing<'_>,
    ) -> Result<Option<&Vote>> {
        let (_, later) = self.split_at(view, session);
        self.first_counting(later.first().filter(|vote| vote.session == Some(session)), hear)
    }

    /// The votes that count and may be nearest to a session: of those begun before it, the last to
    /// end and the last to begin; and the first from after it.
    pub(super) fn votes_around(
        &self,
        view: &View<'_>,
        session: SessionIx,
        hear: Hearing<'_>,
    ) -> Result<[Option<&Vote>; 3]> {
        let (earlier, later) = self.split_at(view, session);
        let last_ended = self.last_ended[..earlier.len()].last().map(|&at| &earlier[at]);
        Ok([
            self.first_counting(last_ended, hear)?,
            self.first_counting(earlier.iter().rev(), hear)?,
            self.first_counting(later, hear)?,
        ])
    }

    fn split_at(&self, view: &View<'_>, session: SessionIx) -> (&[Vote], &[Vote]) {
        let own = place_in_time(view, Some(session));
        let is_earlier = |vote: &Vote| place_in_time(view, vote.session) < own;
        self.votes.split_at(self.votes.partition_point(is_earlier))
    }

    fn first_counting<'v>(
        &self,
        votes: impl IntoIterator<Item = &'v Vote>,
        hear: Hearing<'_>,
    ) -> Result<Option<&'v Vote>> {
        for vote in votes {
            if let (Standing::Unheard(testimony), Some(session)) =
                (vote.standing.get(), vote.session)
            {
                let is_refuted = hear(&self.folder, session, testimony)?;
                vote.standing.set(if is_refuted { Standing::Refuted } else { Standing::Counts });
            }
            if matches!(vote.standing.get(), Standing::Counts) {
                return Ok(Some(vote));
            }
        }
        Ok(None)
    }
}

fn place_in_time(view: &View<'_>, session: Option<SessionIx>) -> impl Ord + use<> {
    session.map(|session| (view.sessions[session].period, session))
}
