//! Finds a question's tokens in a text, by the same rules as the postings are looked up by.

use std::ops::Range;

use foldhash::HashMap;
use memchr::memmem::Finder;
use sidx_secrets::Masker;
use sidx_store::text::{self, Case, Unfolder};

use super::{
    keyword::{Form, KeywordIx},
    question::{Question, Token},
};
use crate::queries::search::snippet::{Mark, Marker};

pub(super) struct Occurrence {
    /// In the text as it is, not folded.
    pub(super) place: Range<usize>,
    pub(super) token: Token,
    pub(super) form: Form,
    /// Whether the term has the token as it was typed.
    pub(super) is_typed: bool,
}

pub(super) struct Spotter<'q> {
    pub(super) question: &'q Question,
    /// The keywords that may be inside longer terms, each with a finder of its trace.
    traces: Vec<(KeywordIx, Finder<'q>)>,
    /// The terms of the index that some keywords may be misspellings of.
    pub(super) respellings: HashMap<String, Vec<KeywordIx>>,
}

impl<'q> Spotter<'q> {
    pub(super) fn new(question: &'q Question) -> Self {
        let traces = question
            .numbered()
            .filter_map(|(nth, keyword)| Some((nth, Finder::new(keyword.trace()?))));
        Self { question, traces: traces.collect(), respellings: HashMap::default() }
    }

    /// The keywords in a folded term, each in its best form. Misspellings are left out.
    pub(super) fn forms_in(&self, term: &str) -> impl Iterator<Item = (KeywordIx, Form)> {
        let traced = self.traces.iter().filter(|(_, trace)| trace.find(term.as_bytes()).is_some());
        let inner = traced
            .filter_map(move |&(nth, _)| Some((nth, self.question.keywords[nth].form_in(term)?)));
        inner.chain(self.untraced(term).and_then(Token::keyword).map(|nth| (nth, Form::Whole)))
    }

    /// The token that is exactly this term, if it can be found in no other.
    fn untraced(&self, term: &str) -> Option<Token> {
        let is_traced = |nth: KeywordIx| self.question.keywords[nth].trace().is_some();
        self.question.token(term).filter(|token| !token.keyword().is_some_and(is_traced))
    }

    /// The occurrences in order. With a `guard`, those in secrets are left out.
    pub(super) fn occurrences(&self, text: &str, guard: Option<&Masker>) -> Vec<Occurrence> {
        Self::spot(text, guard, |folded, found| {
            self.find_whole(folded, found);
            for (keyword, trace) in &self.traces {
                self.find_traced(folded, *keyword, trace, found);
            }
        })
    }

    /// The occurrences of these keywords in order, secret or not, and perhaps some others.
    pub(super) fn occurrences_of(&self, text: &str, keywords: &[KeywordIx]) -> Vec<Occurrence> {
        let is_only_traced = |nth: &KeywordIx| {
            self.question.keywords[*nth].trace().is_some()
                && self.respellings.values().all(|meant| !meant.contains(nth))
        };
        Self::spot(text, None, |folded, found| {
            // Going through every term takes longer than all the traces do.
            if !keywords.iter().all(is_only_traced) {
                self.find_whole(folded, found);
            }
            for (keyword, trace) in self.traces.iter().filter(|(nth, _)| keywords.contains(nth)) {
                self.find_traced(folded, *keyword, trace, found);
            }
        })
    }

    /// What `find` finds in the folded text, with its places in the text as it is.
    fn spot(
        text: &str,
        guard: Option<&Masker>,
        find: impl FnOnce(&str, &mut Vec<Occurrence>),
    ) -> Vec<Occurrence> {
        let (mut folded, mut found) = (String::new(), Vec::new());
        text::fold_into(text, Case::Ignore, &mut folded);
        find(&folded, &mut found);
        found.sort_by_key(|occurrence| occurrence.place.start);

        let mut unfolder = Unfolder::new(text, Case::Ignore);
        let mut secrets = guard.map(|guard| guard.nearby(text));
        found.retain_mut(|Occurrence { place, .. }| {
            // Places may overlap, and an unfolder only goes forward.
            *place = unfolder.unfold(place.start)..unfolder.clone().unfold(place.end);
            secrets.as_mut().is_none_or(|secrets| secrets.overlapping(place).is_empty())
        });
        found
    }

    /// Finds the tokens that can only be whole terms, and the respellings.
    fn find_whole(&self, folded: &str, found: &mut Vec<Occurrence>) {
        text::for_each_term(folded, |place| {
            let term = &folded[place.clone()];
            if let Some(token) = self.untraced(term) {
                found.push(Occurrence {
                    place: place.clone(),
                    token,
                    form: Form::Whole,
                    is_typed: true,
                });
            }
            for &keyword in self.respellings.get(term).into_iter().flatten() {
                let token = Token::Keyword(keyword);
                found.push(Occurrence {
                    place: place.clone(),
                    token,
                    form: Form::Misspelt,
                    is_typed: false,
                });
            }
        });
    }

    fn find_traced(
        &self,
        folded: &str,
        nth: KeywordIx,
        trace: &Finder<'_>,
        found: &mut Vec<Occurrence>,
    ) {
        let (keyword, mut from) = (&self.question.keywords[nth], 0);
        while let Some(gap) = trace.find(&folded.as_bytes()[from..]) {
            let around = term_around(folded, from + gap..from + gap + trace.needle().len());
            let term = &folded[around.clone()];
            found.extend(keyword.form_in(term).map(|form| {
                let inner = keyword.place_in(term, form);
                let place = around.start + inner.start..around.start + inner.end;
                Occurrence {
                    place,
                    token: Token::Keyword(nth),
                    form,
                    is_typed: term.contains(&keyword.text),
                }
            }));
            from = around.end;
        }
    }
}

impl Marker for Spotter<'_> {
    fn marks(&self, text: &str, guard: Option<&Masker>) -> Vec<Mark> {
        let mark =
            |Occurrence { place, token, .. }| Some(Mark { place, word: token.keyword()?.get() });
        self.occurrences(text, guard).into_iter().filter_map(mark).collect()
    }
}

/// Widens `place` to the term that it is in.
fn term_around(folded: &str, place: Range<usize>) -> Range<usize> {
    let Some(own) = folded[place.clone()].chars().next() else { return place };
    let before = folded[..place.start].trim_end_matches(|c| text::joins(own, c));
    let after = folded[place.end..].trim_start_matches(|c| text::joins(own, c));
    before.len()..folded.len() - after.len()
}
