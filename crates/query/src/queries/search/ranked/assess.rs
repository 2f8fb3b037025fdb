//! What can be said of one session: first from postings alone, and then for certain.

use sidx_store::TextCache;

use super::{
    clues::{Clue, Clues},
    grade::{Grade, Grader},
    keyword::KeywordIx,
    leads::{Lead, Leads},
    nearness::Passage,
    question::Token,
};
use crate::{corpus::view::View, error::Result, queries::search::searched::LiveSpan};

/// What the postings allow. The text may allow less, never more.
pub(super) struct Prospect {
    /// `None` if the session has too little of the question.
    pub(super) score: Option<f32>,
    /// Whether it may have every word as typed.
    pub(super) may_be_exact: bool,
    /// Whether one of its own entries may.
    pub(super) may_have_phrase: bool,
}

/// A session that has enough of the question.
pub(super) struct Assessment<'a> {
    /// Its best turns, the best first. There is at least one.
    pub(super) turns: Vec<Contender<'a>>,
    /// For each keyword that the session has, whether it has it as typed.
    pub(super) keywords: Vec<Option<bool>>,
}

pub(super) struct Contender<'a> {
    /// The session's score, going by this turn.
    pub(super) score: f32,
    /// A clue in the entry to show.
    pub(super) shown: Clue<'a>,
    pub(super) passages: Vec<Passage<'a>>,
}

pub(super) struct Assessor<'s> {
    view: &'s View<'s>,
    pub(super) leads: &'s Leads<'s>,
}

impl<'s> Assessor<'s> {
    pub(super) fn new(view: &'s View<'s>, leads: &'s Leads<'s>) -> Self {
        Self { view, leads }
    }

    /// `spans` are all those of one owner, in the order of their sources.
    pub(super) fn prospect<'a>(&self, spans: &[&'a LiveSpan<'a>]) -> Result<Prospect> {
        let question = self.leads.spotter.question;
        let clues = self.clues(spans)?;
        let has_all = |entry: &[Clue<'_>]| {
            entry[0].is_own && self.leads.may_be_phrase(entry.iter().map(|clue| &clue.lead))
        };
        Ok(Prospect {
            score: Grader::new(question).grades(&clues).first().map(|grade| grade.score),
            may_be_exact: self.may_be_exact(&self.keywords(&clues)),
            may_have_phrase: self.leads.may_be_phrase([].iter())
                || clues.list.chunk_by(Clue::shares_entry).any(has_all),
        })
    }

    /// Whether a session with these [keywords](Assessment::keywords) may have every word as typed.
    pub(super) fn may_be_exact(&self, keywords: &[Option<bool>]) -> bool {
        let mut all = KeywordIx::range(0..keywords.len()).zip(keywords);
        all.all(|(nth, &is_typed)| is_typed == Some(true) || !self.leads.is_complete(nth))
    }

    /// `None` if the session has too little of the question.
    pub(super) fn assess<'a>(&self, spans: &[&'a LiveSpan<'a>]) -> Result<Option<Assessment<'a>>> {
        let mut clues = self.clues(spans)?;
        let grades = self.confirmed_grades(&mut clues)?;
        let passage = |entry| {
            let clues: &[Clue<'a>] = &clues.list[entry];
            Passage { clue: clues[0], strength: clues.iter().map(Clue::strength).sum() }
        };
        let contender = |grade: &Grade| Contender {
            score: grade.score,
            shown: clues.list[grade.shown.start],
            passages: grade.passages(&clues).into_iter().map(passage).collect(),
        };
        let turns: Vec<_> = grades.iter().map(contender).collect();
        Ok((!turns.is_empty()).then(|| Assessment { turns, keywords: self.keywords(&clues) }))
    }

    fn clues<'a>(&self, spans: &[&'a LiveSpan<'a>]) -> Result<Clues<'a>> {
        self.view.check_cancel()?;
        if spans.iter().all(|live| self.leads.within(live).is_empty()) {
            return Ok(Clues::default());
        }
        Clues::gather(self.view, self.leads, spans)
    }

    fn keywords(&self, clues: &Clues<'_>) -> Vec<Option<bool>> {
        let mut keywords = vec![None; self.leads.spotter.question.keywords.len()];
        for Clue { lead, .. } in &clues.list {
            keywords[lead.keyword] = keywords[lead.keyword].max(Some(lead.is_typed));
        }
        keywords
    }

    /// Postings prove their leads, but do not know which are in secrets. So a guarded query reads
    /// the entries that a grade rests on, corrects their clues, and grades again until none changes.
    fn confirmed_grades(&self, clues: &mut Clues<'_>) -> Result<Vec<Grade>> {
        let mut grader = Grader::new(self.leads.spotter.question);
        let mut texts = TextCache::default();
        loop {
            let grades = grader.grades(clues);
            if self.view.guard().is_none() || grades.is_empty() {
                return Ok(grades);
            }
            let mut witnesses = grader.witnesses(clues, &grades);
            witnesses.sort_unstable();
            let mut has_changed = false;
            for at in witnesses {
                if !clues.list[at].is_confirmed {
                    has_changed |= self.confirm_entry(&mut clues.list, at, &mut texts)?;
                }
            }
            if !has_changed {
                return Ok(grades);
            }
            // One secret is often repeated many times, so grading after each would be quadratic.
            for at in 0..clues.list.len() {
                if !clues.list[at].is_confirmed {
                    self.confirm_entry(&mut clues.list, at, &mut texts)?;
                }
            }
            clues.list.retain(|clue| clue.lead.frequency > 0);
        }
    }

    /// Lowers the clues of one entry to what it has outside secrets, and returns whether any changed.
    /// A clue that is wholly in secrets is left with a frequency of 0.
    fn confirm_entry(
        &self,
        clues: &mut [Clue<'_>],
        at: usize,
        texts: &mut TextCache,
    ) -> Result<bool> {
        self.view.check_cancel()?;
        let witness = clues[at];
        let is_own = |clue: &&Clue<'_>| clue.shares_entry(&witness);
        let start = at - clues[..at].iter().rev().take_while(is_own).count();
        let end = at + clues[at..].iter().take_while(is_own).count();
        let clues = &mut clues[start..end];
        let found = texts.with_text(witness.live.span.segment, witness.lead.entry, |text| {
            // Looking for secrets is slow, and one clear occurrence mostly settles a clue.
            let (mut found, mut secrets) =
                (Vec::new(), self.view.guard().map(|guard| guard.nearby(text)));
            let mut open: Vec<_> = clues.iter().map(|clue| clue.lead).collect();
            let keywords: Vec<_> = open.iter().map(|lead| lead.keyword).collect();
            for occurrence in self.leads.spotter.occurrences_of(text, &keywords) {
                let is_its = |lead: &Lead| occurrence.token == Token::Keyword(lead.keyword);
                if open.iter().any(is_its)
                    && secrets
                        .as_mut()
                        .is_none_or(|secrets| secrets.overlapping(&occurrence.place).is_empty())
                {
                    open.retain(|lead| {
                        !is_its(lead)
                            || (occurrence.form < lead.form
                                || lead.is_typed && !occurrence.is_typed)
                    });
                    found.push(occurrence);
                }
            }
            found
        })?;
        let mut has_changed = false;
        for clue in clues {
            let lead = &mut clue.lead;
            let keyword = Token::Keyword(lead.keyword);
            let clear = || found.iter().filter(|occurrence| occurrence.token == keyword);
            let form = clear().map(|occurrence| occurrence.form).max().min(Some(lead.form));
            let is_typed = lead.is_typed && clear().any(|occurrence| occurrence.is_typed);
            has_changed |= (form, is_typed) != (Some(lead.form), lead.is_typed);
            match form {
                Some(form) => (lead.form, lead.is_typed) = (form, is_typed),
                None => lead.frequency = 0,
            }
            clue.worth = clue.worth.min(self.leads.worth(lead.keyword, lead.form));
            clue.is_confirmed = true;
        }
        Ok(has_changed)
    }
}
