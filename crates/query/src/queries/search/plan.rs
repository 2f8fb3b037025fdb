//! Whether a query is matched as it was typed, or ranked.

use sidx_store::text;

use super::{
    exact::{Copies, Exact},
    hit::{self, Hit},
    pager::{Cursor, Onward, Pager, Rarities},
    ranked::{self, paste, question::Question},
    request::{Search, Syntax},
    searched::Searched,
    word::{self, Words},
};
use crate::error::{Error, Result};

pub(super) enum Plan {
    Exact(Words),
    Ranked(Question),
    /// One run of a script without spaces may be a word or a whole sentence. It is ranked if nothing
    /// has it as it is.
    Either(Words, Question),
}

impl Plan {
    pub(super) fn of(search: &Search) -> Result<Self> {
        if search.all && search.any {
            return Err(Error::invalid("all and any exclude each other"));
        }
        let is_strict =
            search.all || search.any || search.hits || search.case_sensitive || search.whole_words;
        match search.syntax {
            Syntax::Pasted if !is_strict => return paste::read(&search.query).map(Self::Ranked),
            Syntax::Words if !is_strict => {}
            _ => return word::parse(search).map(Self::Exact),
        }
        let words = word::parse(search)?;
        let is_plain = words.iter().any(|word| !word.is_quoted);
        let may_be_sentence = search.query.chars().filter(|&c| text::stands_alone(c)).count() > 2;
        let is_loose = is_plain && (words.len() > 1 || may_be_sentence);
        Ok(match is_loose.then(|| Question::typed(&search.query)).flatten() {
            Some(question) if words.len() > 1 => Self::Ranked(question),
            Some(question) => Self::Either(words, question),
            None => Self::Exact(words),
        })
    }

    /// A page of results, and the cursor of the next.
    pub(super) fn run<'a>(
        &self,
        searched: &'a Searched<'a>,
        search: &Search,
        cursor: Option<&'a Cursor<'a>>,
    ) -> Result<(Vec<Hit>, Onward)> {
        let pager = Pager::new(searched, search, cursor);
        let earlier = cursor.map(|cursor| cursor.rarities.clone()).unwrap_or_default();
        let exact = |words: &Words| {
            let scoring = |n_words, score: f32| match search.any {
                // The number of words comes first, and the score only settles ties.
                true => Some(n_words as f32 + 0.99 * (1.0 - 1.0 / (1.0 + score))),
                false => (n_words == words.len()).then_some(score),
            };
            let copies = if search.hits { Copies::Nothing } else { Copies::for_words(words.len()) };
            let exact = Exact { words, copies, scoring: &scoring, rarities: &earlier.typed };
            let (results, typed) = exact.find(searched, &searched.spans(|_| true), pager)?;
            let (results, onward) = pager.cut(results, Rarities { typed, keywords: Vec::new() });
            Ok((hit::describe(searched, &results, !search.hits)?, onward))
        };
        let ranked = |question| ranked::search(searched, question, pager, &earlier);
        match self {
            Self::Exact(words) => exact(words),
            Self::Ranked(question) => ranked(question),
            Self::Either(_, question) if !earlier.keywords.is_empty() => ranked(question),
            Self::Either(words, question) => match exact(words)? {
                (hits, _) if hits.is_empty() && cursor.is_none() => ranked(question),
                page => Ok(page),
            },
        }
    }
}
